"""The one number that `diff`, `check` and `duplicates` take from a model, whatever its labels are called."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np

from ..modeling.errors import InputError
from ..modeling.graph import Graph
from ..modeling.judge_features import encoder_features
from ..modeling.language import NOT_ENGLISH
from ..modeling.match_evidence import evidence_of, judge_evidence
from ..modeling.match_family_keywords import KEYWORDS
from ..modeling.match_lexicon import load_lexicon
from ..modeling.match_pairing import match_texts
from ..modeling.prediction import SINGLE_LABEL, Prediction, probabilities
from ..modeling.verifier_marks import NO_CLAIM
from .classifier import Classifier
from .loading import Device, Model, as_classifier, choose_device
from .ready import is_ready

_AGREEING = ("same", "supported", "duplicate", "entailment", "paraphrase", "faithful")
_PROBES = ("The tenant pays the rent in May.", "No river ever flowed through these 12 hills.", "Why is the sky blue?")


class PairScorer:
    """The probability that a pair's texts agree: that they mean the same, or that the first supports the second."""

    def __init__(self, classifier: Classifier) -> None:
        if not classifier.config.sentence_pair or classifier.problem_type != SINGLE_LABEL:
            raise InputError(f"{classifier.config.name_or_path} does not put pairs of texts into classes")
        if classifier.config.needs_graphs and classifier.predictor.parser is None:
            raise InputError(f"{classifier.config.name_or_path} carries no parser, so it cannot take raw text")
        self.classifier = classifier
        named = [index for index, label in enumerate(classifier.labels) if label.lower() in _AGREEING]
        self.labels = named if len(named) == 1 else [self._label_of_copies()]
        if classifier.config.is_verifier:  # what claims nothing contradicts nothing
            self.labels.append(classifier.labels.index(NO_CLAIM))

    def _label_of_copies(self) -> int:
        """The one that a text gets with itself more than with another."""
        found = self.classifier.predict_proba(_PROBES * 2, _PROBES + _PROBES[1:] + _PROBES[:1])
        return int((found[: len(_PROBES)] - found[len(_PROBES) :]).sum(axis=0).argmax())

    def predict(
        self, firsts: Sequence[str], seconds: Sequence[str], graphs: Sequence[Sequence[Graph]] = ()
    ) -> Iterator[tuple[float, Prediction]]:
        """A pair that the model cannot read whole is cut, and its prediction says so."""
        for prediction in self.classifier.run_checked([firsts, seconds], graphs):
            yield float(probabilities(prediction.logits, SINGLE_LABEL)[self.labels].sum()), prediction

    @cached_property
    def needs_only_embeddings(self) -> bool:
        """Whether it is a judge that weighs neither its NLI encoder nor a graph, so that `score_embedded` holds."""
        config, predictor = self.classifier.config, self.classifier.predictor
        if not config.is_judge or config.evidence_families != [KEYWORDS.name]:
            return False
        evidence = judge_evidence((KEYWORDS.name,))
        by_band = (evidence.banded_features(kind, side) for kind in evidence.kinds for side in (None, 0, 1))
        of_nli = (block for name, block in predictor.layout.blocks.items() if name.startswith("nli"))
        return not (
            any(np.ptp(predictor.matcher_head.weight[features], axis=0).any() for features in by_band)
            or any(predictor.judge_head.weight[block].any() for block in of_nli)
        )

    def score_embedded(self, pairs: Sequence[Sequence[str]], embeddings: np.ndarray) -> np.ndarray:
        """What `predict` gives, from [pair, text, hidden] and with no encoder run."""
        config, predictor = self.classifier.config, self.classifier.predictor
        unread = np.zeros((len(pairs), 2, 2 + predictor.layout.nli_width), np.float32)
        logits = predictor.judge_head.logits(encoder_features(unread, embeddings))
        evidence, lexicon, head = evidence_of(config), load_lexicon(config.lexicon), predictor.matcher_head
        logits += [evidence.logits(match_texts(texts, lexicon), head) for texts in pairs]
        return probabilities(logits, SINGLE_LABEL)[:, self.labels].sum(axis=1)

    def why_unread(self, prediction: Prediction, both_ways: bool = False) -> str:
        """Empty if the model has read all of the pair. If it has not, a job must not let the pair pass."""
        first, second = prediction.example.texts
        if self.classifier.is_foreign([first, second]) or (both_ways and self.classifier.is_foreign([second, first])):
            return NOT_ENGLISH
        return self.classifier.truncation_note if prediction.truncated else ""


def load_scorer(model: Model, device: Device = None, precision: str | None = None) -> PairScorer:
    """A ready model stays loaded, for a loop of calls."""
    if not (isinstance(model, str) and is_ready(model)):
        return PairScorer(as_classifier(model, device=device, precision=precision))
    return _ready(model, choose_device(device), precision)


@lru_cache(maxsize=3)
def _ready(name: str, device: str, precision: str | None) -> PairScorer:
    return PairScorer(as_classifier(name, device=device, precision=precision))

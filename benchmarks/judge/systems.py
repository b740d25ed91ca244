"""The rows of the tables."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from sift_hf.modeling.config_options import NLI_ENCODER, SENTENCE_ENCODER

from . import finetuned, unfinetuned
from .bertscore import bertscore
from .frozen import LARGE_NLI_ENCODER
from .heads import CONTROLS
from .scoring import Candidate
from .sets import Row
from .splits import Split


class System(NamedTuple):
    candidates: Callable[[Split, Sequence[Row], int], Iterable[Candidate]]  # from the training rows and a seed
    needs_labels: bool = True
    takes_single_texts: bool = False
    stops_early: bool = False


_BOTH_ENCODERS = partial(unfinetuned.under_head, NLI_ENCODER, SENTENCE_ENCODER)

SYSTEMS = {
    "judge": System(partial(_BOTH_ENCODERS, graph_control="none"), takes_single_texts=True),
    "judge-edgeless": System(partial(_BOTH_ENCODERS, graph_control="edgeless")),
    "judge-no-evidence": System(_BOTH_ENCODERS),
    **{control: System(partial(unfinetuned.ready, control), needs_labels=False) for control in CONTROLS},
    "cosine": System(unfinetuned.cosine, needs_labels=False),
    "nli": System(unfinetuned.nli, needs_labels=False),
    "bertscore": System(bertscore, needs_labels=False),
    "large-nli": System(unfinetuned.large_nli, needs_labels=False),
    "sentence-head": System(partial(unfinetuned.under_head, None, SENTENCE_ENCODER), takes_single_texts=True),
    "nli-head": System(partial(unfinetuned.under_head, NLI_ENCODER, None), takes_single_texts=True),
    "large-nli-head": System(partial(unfinetuned.under_head, LARGE_NLI_ENCODER, None)),
    "setfit": System(finetuned.setfit, takes_single_texts=True, stops_early=True),
    "cross-encoder": System(finetuned.cross_encoder, stops_early=True),
}

"""The ready models, which need no labels. Their own weights are in the package, and their encoders are downloaded."""

import json
import re
import zlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from huggingface_hub import hf_hub_download

from ..modeling.config_options import NLI_ENCODER, PINNED_REVISIONS, SENTENCE_ENCODER, SENTENCE_POOLING, SENTENCE_WINDOW
from ..modeling.errors import InputError, first_line, loading
from ..modeling.judge_features import FeatureLayout
from ..modeling.match_evidence import FAMILIES, JudgeEvidence, judge_evidence
from ..modeling.match_lexicon import word_lists
from ..modeling.prediction import SINGLE_LABEL
from ..parsers.bundled import FINGERPRINTS, bundled_folder
from ..preprocessing.output import write_text
from .onnx.bundle import OnnxBundle
from .onnx.cache import cached_bundle
from .onnx.predictor import head_bundle
from .onnx.weights import StoredModel, Weights

_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")

SAME_MEANING, SUPPORTED, SAME_QUESTION = READY_JUDGES = ("same-meaning", "supported", "same-question")
GROUNDED = "grounded"  # a verifier
READY_MODELS = (*READY_JUDGES, GROUNDED)
# The heads that a new judge starts near, over encoders as they are downloaded: for a symmetric task, and for any other.
SYMMETRIC_PRIOR = "symmetric-prior"
PRIOR_HEADS = (SYMMETRIC_PRIOR, SUPPORTED)
FOLDER = Path(__file__).with_name("ready_models")
# What the heads were fitted on.
PARSER, LEXICON = "dm:2", "1"


class PinnedEncoder(NamedTuple):
    name: str
    revision: str
    window: int
    megabytes: int
    prefix: str  # of its weights in a judge

    @property
    def fetch_command(self) -> str:
        return f"hf download {self.name} {' '.join(_FILES)} --revision {self.revision}"


NLI = PinnedEncoder(NLI_ENCODER, PINNED_REVISIONS[NLI_ENCODER], 512, 292, "judge.nli.")
SENTENCE = PinnedEncoder(SENTENCE_ENCODER, PINNED_REVISIONS[SENTENCE_ENCODER], SENTENCE_WINDOW, 91, "judge.sentence.")


class DownloadError(InputError):
    """A command that can do without a model adds how."""


def fetch(encoder: PinnedEncoder, **hub_options: Any) -> Path:
    """Its folder in the Hub's cache. Once it is there, nothing is asked of the network."""
    try:
        paths = [hf_hub_download(encoder.name, file, revision=encoder.revision, **hub_options) for file in _FILES]
    except Exception as error:  # the HTTP client's are no OSError
        raise DownloadError(
            f"the ready models need two encoders ({NLI.megabytes + SENTENCE.megabytes} MB), and {encoder.name} cannot "
            f"be downloaded: {first_line(error)}\nWhere the Hub can be reached, run these, and bring the Hub's cache "
            f"folder here:\n  {NLI.fetch_command}\n  {SENTENCE.fetch_command}"
        ) from error
    return Path(paths[0]).parent


def is_ready(name: object) -> bool:
    """A model's folder of the same name comes first."""
    return name in READY_MODELS and not Path(str(name), "config.json").exists()


def head_file(name: str) -> Path:
    return FOLDER / f"{name}.json"


def adapter_file(name: str) -> Path:
    return FOLDER / f"{name}.safetensors"


def own_files(name: str) -> list[Path]:
    """Its head or its settings, and its adapter if it has one."""
    return [file for file in (head_file(name), adapter_file(name)) if file.exists()]


class ReadyHead(NamedTuple):
    """Weights by name, in log-odds, as `benchmarks/ready` writes them."""

    labels: list[str]  # the weights are for the second against the first
    bias: float
    encoders: dict[str, float]  # by block of the `FeatureLayout`
    findings: dict[str, dict[str, Any]]  # by side and kind: of log(1 + count), or one for each band of overlap
    families: Sequence[str] = tuple(FAMILIES)

    @classmethod
    def load(cls, name: str) -> Self:
        return cls.read(head_file(name))

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text(encoding="utf-8")))

    def save(self, path: Path) -> None:
        """With each list on one line."""
        text = re.sub(r"\[[^]]*]", lambda found: json.dumps(json.loads(found[0])), json.dumps(self._asdict(), indent=2))
        write_text(path, text + "\n")

    def weights(self, layout: FeatureLayout, evidence: JudgeEvidence, turned: bool = False) -> np.ndarray:
        """For the encoders' features and then the evidence's, as far as they go. `turned` swaps the two texts."""
        weights = np.zeros(layout.width + evidence.num_features)
        for name in self.encoders.keys() & layout.blocks.keys():
            weights[layout.blocks[name]] = self.encoders[name] * (-1 if turned and name.endswith("difference") else 1)
        sides = {"either": None, "first": int(turned), "second": int(not turned)}
        for side, kinds in self.findings.items():
            for kind in kinds.keys() & evidence.kinds.keys():
                weights[layout.width + np.array(evidence.banded_features(kind, sides[side]))] = kinds[kind]
        return weights

    def tensors(self, judge_config: dict[str, Any]) -> dict[str, np.ndarray]:
        """As a checkpoint names them."""
        layout = FeatureLayout(
            judge_config["nli"]["hidden_size"], judge_config["sentence"]["hidden_size"], has_pairs=True
        )
        evidence = judge_evidence(tuple(self.families))
        weights, bias = np.outer(self.weights(layout, evidence), [-0.5, 0.5]), np.array([-0.5, 0.5]) * self.bias
        tensors = {
            "judge.out_proj.weight": weights[: layout.width].T,
            "judge.out_proj.bias": bias,
            "matcher.weight": weights[layout.width :],
            "matcher.bias": np.zeros(2),
        }
        return {name: np.ascontiguousarray(tensor, np.float32) for name, tensor in tensors.items()}


def ready_model(name: str, **hub_options: Any) -> StoredModel:
    """A ready model as a checkpoint would hold it, which both backends start from."""
    if name == GROUNDED:
        return _ready_verifier(_read(fetch(NLI, **hub_options)), name)
    nli, sentence = (_read(fetch(encoder, **hub_options)) for encoder in (NLI, SENTENCE))
    (parser_config, parser), head = _stored_parser(PARSER), ReadyHead.load(name)
    packed = np.frombuffer(zlib.compress(sentence.tokenizer.encode()), np.uint8)
    judge_config: dict[str, Any] = {"nli": nli.config, "sentence": sentence.config, "pooling": SENTENCE_POOLING}
    judge_config |= {"nli_window": NLI.window, "sentence_window": SENTENCE.window, "tokenizer_bytes": len(packed)}
    config = {
        "sift_variant": "judge",
        "id2label": dict(enumerate(head.labels)),
        "label2id": {label: index for index, label in enumerate(head.labels)},
        "problem_type": SINGLE_LABEL,
        "sentence_pair": True,
        "evidence_families": list(head.families),
        "lexicon": word_lists(LEXICON),
        "graph_control": "none",
        "base_model": NLI.name,
        "encoder_config": nli.config | {"architectures": None},
        "judge_config": judge_config,
        "parser_config": parser_config,
        **{field: parser_config[field] for field in ("formalism", "relations")},
    }
    arrays = {**head.tensors(judge_config), "judge.tokenizer_data": packed}
    readers: dict[str, Callable[[], np.ndarray]] = {key: array.copy for key, array in arrays.items()}
    for prefix, weights in {NLI.prefix: nli.weights, SENTENCE.prefix: sentence.weights, "parser.": parser}.items():
        readers |= {prefix + key: read for key, read in weights.readers.items()}
    return StoredModel(config, _adapted(Weights(readers), _adapter(name)), nli.tokenizer)


def _adapter(name: str) -> Weights:
    """By a checkpoint's names: whole tensors, and for the encoders' matrices two factors of what is added to each."""
    file = adapter_file(name)
    return Weights.of_files([file] if file.exists() else [])


def _adapted(weights: Weights, adapter: Weights) -> Weights:
    def read(key: str) -> np.ndarray:
        if f"{key}.left" not in adapter:
            return (adapter if key in adapter else weights)[key]
        return weights[key] + adapter[f"{key}.left"].astype(np.float32) @ adapter[f"{key}.right"].astype(np.float32)

    keys = {*weights, *(key for key in adapter if not key.endswith((".left", ".right")))}
    return Weights({key: partial(read, key) for key in sorted(keys)})


def _ready_verifier(encoder: StoredModel, name: str) -> StoredModel:
    config = json.loads(head_file(name).read_text(encoding="utf-8"))
    config |= {"lexicon": word_lists(config["lexicon"]), "encoder_config": encoder.config | {"architectures": None}}
    weights = Weights({f"backbone.{key}": read for key, read in encoder.weights.readers.items()})
    return StoredModel(config, _adapted(weights, _adapter(name)), encoder.tokenizer)


def _checksum(name: str) -> str:
    """Of its settings as well as its weights, since a cached bundle holds both."""
    return f"{zlib.crc32(b''.join(file.read_bytes() for file in own_files(name))):08x}"


def _cache_name(encoder: PinnedEncoder, name: str, in_int8: bool) -> str:
    """The ready judges that leave an encoder as it is share one copy of it."""
    own = f"-{_checksum(name)}" if _adapter(name).under(encoder.prefix) else ""
    return f"{Path(encoder.name).name}-{encoder.revision[:8]}{own}{'-int8' * in_int8}"


def ready_bundle(name: str, in_int8: bool, **hub_options: Any) -> OnnxBundle:
    def convert_verifier() -> OnnxBundle:
        from .onnx.build import model_bundle  # onnx takes a second to import

        return model_bundle(ready_model(name, **hub_options), in_int8)

    def convert_nli() -> OnnxBundle:
        from .onnx.build import nli_bundle

        config, weights, tokenizer = ready_model(name, **hub_options)
        nli = nli_bundle(config["judge_config"]["nli"], weights.under(NLI.prefix), tokenizer, True, in_int8)
        return nli | head_bundle(config, {}, in_int8)

    if name == GROUNDED:
        return cached_bundle(f"{name}-{_checksum(name)}{'-int8' * in_int8}", convert_verifier)
    nli, head = cached_bundle(_cache_name(NLI, name, in_int8), convert_nli), ReadyHead.load(name)
    own = {"id2label": dict(enumerate(head.labels)), "evidence_families": list(head.families), "lexicon": LEXICON}
    config = nli.settings["model"] | own
    others = sentence_encoder_bundle(name, in_int8, **hub_options) | bundled_parser_bundle(PARSER, in_int8)
    return nli | others | head_bundle(config, head.tensors(config["judge_config"]), in_int8)


def sentence_encoder_bundle(name: str = SAME_MEANING, in_int8: bool = False, **hub_options: Any) -> OnnxBundle:
    """As that ready judge has it."""

    def convert() -> OnnxBundle:
        from .onnx.build import sentence_bundle

        config, weights, tokenizer = _read(fetch(SENTENCE, **hub_options))
        return sentence_bundle(config, _adapted(weights, _adapter(name).under(SENTENCE.prefix)), tokenizer, in_int8)

    return cached_bundle(_cache_name(SENTENCE, name, in_int8), convert)


def bundled_parser_bundle(name: str, in_int8: bool = False) -> OnnxBundle:
    def convert() -> OnnxBundle:
        from .onnx.build import parser_bundle

        return parser_bundle(*_stored_parser(name), in_int8)

    return cached_bundle(FINGERPRINTS[name] + "-int8" * in_int8, convert)


def _stored_parser(name: str) -> tuple[dict[str, Any], Weights]:
    folder = bundled_folder(name)
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    return config, Weights.of_files(folder.glob("model*.safetensors"))


def _read(folder: Path) -> StoredModel:
    with loading(f"the download in {folder}, which is fetched again if you delete it"):
        return StoredModel.read(folder)

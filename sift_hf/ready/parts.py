"""A ready model, for ONNX Runtime."""

import json
from pathlib import Path
from typing import Any

from ..converting.cache import cached_parts
from ..converting.head import head_parts
from ..converting.weights import Weights
from ..modeling.errors import loading
from ..modeling.judge_features import FeatureLayout
from ..modeling.match_evidence import judge_evidence
from ..parsers.quick import bundled_parts
from ..runtime.parts import Parts
from .encoders import NLI, SENTENCE, fetch
from .heads import FAMILIES, PARSER, ReadyHead


def config_fields(head: ReadyHead) -> dict[str, Any]:
    return {
        "sift_variant": "judge",
        "id2label": dict(enumerate(head.labels)),
        "problem_type": "single_label_classification",
        "sentence_pair": True,
        "text_columns": None,
        "evidence_families": list(FAMILIES),
        "graph_control": "none",
        "formalism": "dm",
    }


def ready_parts(name: str, in_int8: bool, **hub_options: Any) -> Parts:
    key = f"encoders-{NLI.revision[:8]}-{SENTENCE.revision[:8]}{'-int8' * in_int8}"
    encoders = cached_parts(key, lambda: _convert(fetch(NLI, **hub_options), fetch(SENTENCE, **hub_options), in_int8))
    head, settings = ReadyHead.load(name), encoders.settings["judge_config"]
    layout = FeatureLayout(settings["nli"]["hidden_size"], settings["sentence"]["hidden_size"], has_pairs=True)
    config = config_fields(head) | {"base_model": NLI.name, "judge_config": settings}
    tensors = head.tensors(layout, judge_evidence(FAMILIES))
    return encoders | bundled_parts(PARSER, in_int8) | head_parts(config, tensors, in_int8)


def _convert(nli: Path, sentence: Path, in_int8: bool) -> Parts:
    from ..converting.encoders import nli_parts, sentence_parts  # onnx takes a second to import

    of_nli, of_sentence = _read(nli), _read(sentence)
    windows = {"nli_window": NLI.window, "sentence_window": SENTENCE.window}
    settings = {"judge_config": {"nli": of_nli[0], "sentence": of_sentence[0], "pooling": "mean", **windows}}
    return Parts(settings) | nli_parts(*of_nli, True, in_int8) | sentence_parts(*of_sentence, in_int8)


def _read(folder: Path) -> tuple[dict[str, Any], Weights, str]:
    with loading(f"the download in {folder}, which is fetched again if you delete it"):
        config, tokenizer = ((folder / f"{name}.json").read_text(encoding="utf-8") for name in ("config", "tokenizer"))
        json.loads(tokenizer)  # so that no damaged one is cached
        return json.loads(config), Weights([folder / "model.safetensors"]), tokenizer

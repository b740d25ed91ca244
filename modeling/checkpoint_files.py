"""Which files in a folder are its model's. A save replaces these and a push sends them; all others are the user's."""

import filecmp
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard
from tokenizers import Tokenizer
from transformers.dynamic_module_utils import get_relative_imports

RUN_FILE = "_run.json"
INT8_FOLDER = "int8"
HANDLER = "handler.py"
CARD = "README.md"
_SECOND_CARD = "MODEL_CARD.md"  # where the README is the user's own
_CONFIGS = ("config.json", "processor_config.json")  # nothing loads without one of these
_TOKENIZER = ("tokenizer.json", "tokenizer_config.json")
_OTHER_TOKENIZER_FILES = ("special_tokens_map.json", "added_tokens.json", "vocab.json", "vocab.txt", "merges.txt")
_EXPORTED = ("model.onnx", "model.onnx.data", "parser.safetensors")
_ENTRY_MODULES = ("configuration_sift", "modeling_sift", "processing_sift", "pipeline_sift")
_VARIANTS = (None, "int8", "fp16", "bf16", "fp32")
# As release 0.1.0 wrote it. It breaks the Inference Endpoints toolkit.
_OLD_REQUIREMENTS = ["torch>=2.7", "torch-geometric>=2.8", "transformers>=5.27,<6"]


def model_files(folder: Path) -> list[str]:
    """All that the model or parser in `folder` needs in order to load."""
    config = _read(folder / "config.json")
    modules = [*_ENTRY_MODULES, *(name.rpartition(".")[0] for name in config.get("auto_map", {}).values())]
    weights = {name for name in weights_among(_names(folder)) if "safetensors" in name} or _EXPORTED
    return sorted({*_CONFIGS, *_TOKENIZER, *weights, *_code(folder, modules)} & _names(folder))


def replaced_files(folder: Path, new: Path, variant: str | None, is_retrained: bool) -> list[str]:
    """What leaves `folder` when the model in `new` moves in, the configurations first."""
    present = _names(folder)
    names = _names(new) | weights_among(present, [variant])
    if "config.json" in present:
        names |= _code(folder, _ENTRY_MODULES)
        if (new / "tokenizer.json").exists() or not keeps_tokenizer(folder, new):
            is_ours = str(_read(folder / "config.json").get("model_type")).startswith("sift")
            names |= {*_TOKENIZER, *(() if is_ours else _OTHER_TOKENIZER_FILES)}
        if is_retrained or not _is_same_model(folder, new, variant):
            names |= {*_CONFIGS, "training_args.bin", *weights_among(present), *run_results(folder)}
            names |= {name for name in (CARD, _SECOND_CARD) if is_our_card(folder / name)}
    requirements = folder / "requirements.txt"
    if requirements.is_file() and requirements.read_text("latin-1").split() == _OLD_REQUIREMENTS:
        names.add(requirements.name)
    return [*(name for name in _CONFIGS if name in names), *sorted(names - set(_CONFIGS))]


def weights_among(names: Iterable[str], variants: Iterable[str | None] = _VARIANTS) -> set[str]:
    """Whole files, shards and their indexes, as transformers names them."""
    variant = "|".join(re.escape(f".{name}") if name else "" for name in variants)
    shard = rf"({variant})(-\d{{5}}-of-\d{{5}})?"
    kinds = (("model", "safetensors"), ("pytorch_model", "bin"))
    pattern = "|".join(rf"{stem}({shard}\.{suffix}|\.{suffix}\.index({variant})\.json)" for stem, suffix in kinds)
    return {name for name in names if re.fullmatch(pattern, name)}


def keeps_tokenizer(folder: Path, new: Path) -> bool:
    """Whether `folder` has a tokenizer that suits the model in `new`. It may have been saved a moment before."""
    if not (folder / "tokenizer.json").is_file():
        return False
    configs = [_read(place / "config.json") for place in (folder, new)]
    if not configs[0]:
        return True
    old_size, size = ((config.get("encoder_config") or config).get("vocab_size") for config in configs)
    if old_size != size:
        return Tokenizer.from_file(str(folder / "tokenizer.json")).get_vocab_size() == size
    return configs[0].get("base_model") == configs[1].get("base_model")


def has_users_handler(folder: Path) -> bool:
    return (folder / HANDLER).exists() and HANDLER not in _code(folder, _ENTRY_MODULES)


def card_file(folder: Path) -> Path:
    return folder / (CARD if is_our_card(folder / CARD) or not (folder / CARD).exists() else _SECOND_CARD)


def is_our_card(path: Path) -> bool:
    try:
        return "sift" in ModelCard(path.read_text(encoding="utf-8"), ignore_metadata_errors=True).data["tags"]
    except Exception:  # it is missing, or has no metadata that YAML can read
        return False


def run_results(folder: Path) -> list[str]:
    """What a training job wrote about the model."""
    record = _read(folder / RUN_FILE)
    if "settings" not in record:
        return []
    is_parser = "train_files" in record["settings"]
    unlisted = ["scores.json", INT8_FOLDER] if is_parser else ["train_results.json", "eval_results.json"]
    return ["trainer_state.json", *record.get("results", unlisted)]  # release 0.1.0 kept no list


def _is_same_model(folder: Path, new: Path, variant: str | None) -> bool:
    """Saved again, or as one more variant, a model keeps its card and its results."""
    old_labels, labels = (_read(place / "config.json").get("id2label") for place in (folder, new))
    weights = weights_among(_names(folder), [variant])
    if not weights and variant is None and weights_among(_names(folder), ["int8"]):
        return False
    return old_labels == labels and len(filecmp.cmpfiles(folder, new, weights, shallow=False)[0]) == len(weights)


def _code(folder: Path, modules: Iterable[str]) -> set[str]:
    """These modules, what they import from the folder, and a handler that is still a copy of one of them."""
    present, found, waiting = _names(folder), set(), [f"{module}.py" for module in modules]
    while waiting:
        if (name := waiting.pop()) in present and name not in found:
            found.add(name)
            waiting += [f"{module}.py" for module in get_relative_imports(folder / name)]
    if HANDLER in present and any(filecmp.cmp(folder / HANDLER, folder / name, shallow=False) for name in found):
        found.add(HANDLER)
    return found


def _names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()}


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}

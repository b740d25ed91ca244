"""Load a parser from its name, and choose one for training, prediction and pictures."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from transformers import PreTrainedConfig
from transformers.utils import cached_file

from ..console import without_weight_bars
from ..modeling.checkpoint_damage import naming_damage
from ..modeling.checkpoint_names import hub_id, public_name
from ..modeling.checkpoint_saving import saving_model
from ..modeling.configuration_parser import BiaffineParserConfig
from ..modeling.errors import InputError, loading
from ..modeling.graph import Parser
from ..modeling.modeling_parser import BiaffineParser, shrink
from ..preprocessing.formats.redwoods import is_profile
from ..preprocessing.parsers.amrlib_parser import AmrlibParser
from ..preprocessing.parsers.graph_lookup import GraphLookup
from ..preprocessing.parsers.spacy_parser import SpacyParser
from .bundled import FINGERPRINTS, NEWEST, bundled_among, bundled_folder, names_no_version

_GRAPH_SUFFIXES = (".gz", ".mrp", ".sdp", ".conllu", ".amr", ".txt", ".jsonl")

ParserName = str | os.PathLike[str]

INT8_WEIGHTS = "model.int8.safetensors"


def load_parser(
    source: ParserName | Sequence[ParserName] | Parser = "dm",
    *more_files: ParserName,
    token: str | None = None,
    cache_dir: str | None = None,
    precision: str = "float32",
) -> Any:
    """Load a parser.

    Args:
        source: "dm" (the newest bundled parser), "dm:N" (a certain one), a trained parser's folder or Hub id,
            "amrlib" or "amrlib:DIR", "spacy:NAME", or graph files to look texts up in. A parser is returned as it is.
        more_files: Further graph files.
        token, cache_dir: For a Hub id.
        precision: "auto", "bfloat16" or "int8" makes the bundled or a trained parser faster on a CPU.

    Returns:
        A callable that takes a list of texts and gives a list of graphs.
    """
    if callable(source):
        parser = source
    else:
        sources = [source] if isinstance(source, str | os.PathLike) else source
        parser = _load([os.fspath(name) for name in (*sources, *more_files)], token, cache_dir)
    if precision != "float32":
        if not isinstance(parser, BiaffineParser):
            raise InputError("only the bundled parser and those from `sift-hf train-parser` take a precision")
        parser.set_precision(precision)
    return parser


def _load(names: list[str], token: str | None, cache_dir: str | None) -> Any:
    if len(names) != 1:
        return GraphLookup([Path(name) for name in names])
    [name] = names
    kind, _, rest = name.partition(":")
    path = Path(name)
    if name == "dm" or name in FINGERPRINTS:
        return _load_biaffine(str(bundled_folder(name)))
    if kind == "amrlib":
        return AmrlibParser(Path(rest).expanduser() if rest else None)
    if kind == "spacy":
        return SpacyParser(rest)
    if path.is_file() or is_profile(path):
        return GraphLookup([path])
    if path.is_dir() or (hub_id(name) and "/" in name and path.suffix not in _GRAPH_SUFFIXES):
        return _load_biaffine(name, token=token, cache_dir=cache_dir)
    raise InputError(
        f"there is no parser {name!r}: give dm, {', '.join(FINGERPRINTS)}, a folder, a Hub id, amrlib[:DIR], "
        "spacy:NAME or graph files"
    )


def on_device(parser: Parser, device: Any) -> Any:
    """Graph files and spaCy have no device."""
    return parser.to(device) if hasattr(parser, "to") else parser


def describe_parser(names: Sequence[str] | Parser | None) -> str:
    """A parser's source, for a card."""
    if callable(names):
        return f"a parser given in Python ({getattr(names, 'fingerprint', None) or 'with no fingerprint'})"
    names = [NEWEST] if not names or names_no_version(names) else names
    if len(names) == 1 and names[0] in FINGERPRINTS:
        return f"the bundled DM parser of sift_hf ({names[0]})"
    return ", ".join(map(public_name, names))


def _load_biaffine(name: str, **hub_options: str | None) -> BiaffineParser:
    with loading(f"the parser {name}"), naming_damage(name, **hub_options):
        config, _ = PreTrainedConfig.get_config_dict(name, **hub_options)
        if config.get("model_type") != BiaffineParserConfig.model_type:
            raise InputError(f"{name} is not a parser from `sift-hf train-parser`; to use graph files, name each file")
        int8_weights = cached_file(name, INT8_WEIGHTS, _raise_exceptions_for_missing_entries=False, **hub_options)
        with without_weight_bars():
            if int8_weights:
                return load_int8(Path(int8_weights).parent)
            return BiaffineParser.from_pretrained(name, use_safetensors=True, **hub_options)


def choose_parser(asked: Any, carried: Any = None, *, bundled: str | None = None, **hub_options: Any) -> Any:
    """The parser that was `asked` for, as `load_parser` takes it; else the one that a model carries; else "dm".

    "dm" without a version is `bundled`, such as "dm:1"; else the bundled version that `carried` is; else the newest.
    """
    if callable(asked):
        return asked
    if not names_no_version(asked):
        return load_parser(asked, **hub_options)
    if not asked and carried is not None:
        return carried
    return load_parser(bundled or (carried is not None and bundled_among([carried.fingerprint])) or "dm")


def save_int8(parser: BiaffineParser, folder: Path) -> None:
    with saving_model(folder, "int8") as new:
        parser.config.save_pretrained(new)
        save_file(shrink(parser.state_dict()), new / INT8_WEIGHTS)


def load_int8(folder: Path) -> BiaffineParser:
    return BiaffineParser.from_stored(BiaffineParserConfig.from_pretrained(folder), load_file(folder / INT8_WEIGHTS))

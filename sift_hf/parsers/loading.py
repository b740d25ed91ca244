"""Load a parser from its name."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from transformers import PreTrainedConfig
from transformers.utils import cached_file

from ..jobs.console import without_weight_bars
from ..modeling.configuration_parser import BiaffineParserConfig
from ..modeling.errors import InputError, loading
from ..modeling.graph import Parser
from ..modeling.hub_damage import naming_damage
from ..modeling.hub_markdown import hub_id, public_name
from ..modeling.modeling_parser import BiaffineParser
from ..preprocessing.formats.redwoods import is_profile
from ..preprocessing.parsers.amrlib_parser import AmrlibParser
from ..preprocessing.parsers.graph_lookup import GraphLookup
from ..preprocessing.parsers.spacy_parser import SpacyParser
from .bundled import FINGERPRINTS, NEWEST, bundled_folder, names_no_version
from .int8 import INT8_WEIGHTS, load_int8

_GRAPH_SUFFIXES = (".gz", ".mrp", ".sdp", ".conllu", ".amr", ".txt", ".jsonl")

Source = str | os.PathLike[str]


def load_parser(
    source: Source | Sequence[Source] | Parser = "dm",
    *more_files: Source,
    token: str | None = None,
    cache_dir: str | None = None,
    precision: str = "float32",
) -> Any:
    """Return a callable that takes a list of texts and gives a list of graphs.

    `source` is "dm" (the newest bundled parser), "dm:N" (a certain one), a trained parser's folder or Hub id, "amrlib"
    or "amrlib:DIR", "spacy:NAME", or one or more graph files to look texts up in. `token` and `cache_dir` are for a
    Hub id. A parser is returned as it is.
    `precision` ("auto", "bfloat16" or "int8") makes the bundled or a trained parser faster on a CPU.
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


def on_device(parser: Any, device: Any) -> Any:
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

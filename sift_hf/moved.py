"""Modules that release 0.1.0 had under other names. Importing one by its old name gives the new module."""

import sys
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_INTO = {
    "commands": {"predict_command": "predict", "parse_command": "parse", "export_command": "export"}
    | {"drawing.command": "draw", "diagnostics.command": "diagnose"},
    "jobs": {name: name for name in ("flags", "trainer", "runs", "studies", "parse_splits")},
    "data": {name: name for name in ("glue", "sources", "dataset_card", "text_columns")},
}
_INTO_PREPROCESSING = {
    "tables": {"table_writing": "writing"} | {name: name for name in ("delimited", "header", "records")},
    "formats": {name: name for name in ("amr", "conll_u", "dm", "graph_files", "mrp", "redwoods", "sdp")},
    "parsers": {name: name for name in ("amr_alignment", "amrlib_parser", "graph_cache", "graph_lookup")}
    | {name: name for name in ("shared_parsing", "spacy_parser")},
    "columns": {
        "graph_columns": "graphs",
        "encoding": "inputs",
        "labels": "labels",
        "encoder_states": "encoder_states",
    },
}
MOVED = {
    f"{package}.{old}": f"{package}.{folder}.{new}"
    for package, folders in (("sift_hf", _INTO), ("sift_hf.preprocessing", _INTO_PREPROCESSING))
    for folder, names in folders.items()
    for old, new in names.items()
}


class _OldNames(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: object, **__: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(MOVED[module.__name__])


sys.meta_path.append(_OldNames())

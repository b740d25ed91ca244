"""Classify and compare texts by their semantic graphs, with Hugging Face models. Each name is imported on first use."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

__version__ = "0.4.0"

# Before any library imports ONNX Runtime, which starts its telemetry as it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# An installed package holds `modeling` and `preprocessing`; in a checkout they stand beside it.
if not (Path(__file__).parent / "modeling").is_dir():
    __path__.append(str(Path(__file__).parent.parent))

_WITHOUT_PYTORCH = {
    "Graph": ".modeling.graph",
    "InputError": ".modeling.errors",
    "check": ".tasks.check.check",
    "diff": ".tasks.diff.diff",
    "draw": ".drawing.drawing",
    "find_duplicates": ".tasks.duplicates.duplicates",
    "load_model": ".inference.loading",
    "read_graphs": ".preprocessing.formats.graph_files",
    "read_table": ".preprocessing.tables.reading",
    "to_networkx": ".preprocessing.graph_libraries",
    "write_graphs": ".preprocessing.formats.graph_files",
}
_WITH_PYTORCH = {
    "Faithfulness": ".tasks.check.metric",
    "RobertaForSemanticGraphClassification": ".modeling.modeling_sift",
    "SemanticGraphCollator": ".modeling.inputs_collator",
    "SemanticGraphConfig": ".modeling.configuration_sift",
    "SemanticGraphForSequenceClassification": ".modeling.modeling_sift",
    "SemanticGraphProcessor": ".modeling.processing_sift",
    "add_encoder_states": ".preprocessing.columns.frozen_outputs",
    "add_graphs": ".preprocessing.columns.graphs",
    "collect_relations": ".preprocessing.columns.graphs",
    "compare": ".studies.compare.job",
    "encode": ".preprocessing.columns.inputs",
    "finetune": ".training.finetuning.job",
    "load_parser": ".parsers.loading",
    "register_auto_classes": ".hub.auto_classes",
    "to_pyg": ".preprocessing.graph_libraries",
}
__all__ = sorted(_WITHOUT_PYTORCH | _WITH_PYTORCH)

if TYPE_CHECKING:  # for editors and type checkers
    from .drawing.drawing import draw as draw
    from .hub.auto_classes import register_auto_classes as register_auto_classes
    from .inference.loading import load_model as load_model
    from .modeling.configuration_sift import SemanticGraphConfig as SemanticGraphConfig
    from .modeling.errors import InputError as InputError
    from .modeling.graph import Graph as Graph
    from .modeling.inputs_collator import SemanticGraphCollator as SemanticGraphCollator
    from .modeling.modeling_sift import RobertaForSemanticGraphClassification as RobertaForSemanticGraphClassification
    from .modeling.modeling_sift import SemanticGraphForSequenceClassification as SemanticGraphForSequenceClassification
    from .modeling.processing_sift import SemanticGraphProcessor as SemanticGraphProcessor
    from .parsers.loading import load_parser as load_parser
    from .preprocessing.columns.frozen_outputs import add_encoder_states as add_encoder_states
    from .preprocessing.columns.graphs import add_graphs as add_graphs
    from .preprocessing.columns.graphs import collect_relations as collect_relations
    from .preprocessing.columns.inputs import encode as encode
    from .preprocessing.formats.graph_files import read_graphs as read_graphs
    from .preprocessing.formats.graph_files import write_graphs as write_graphs
    from .preprocessing.graph_libraries import to_networkx as to_networkx
    from .preprocessing.graph_libraries import to_pyg as to_pyg
    from .preprocessing.tables.reading import read_table as read_table
    from .studies.compare.job import compare as compare
    from .tasks.check.check import check as check
    from .tasks.check.metric import Faithfulness as Faithfulness
    from .tasks.diff.diff import diff as diff
    from .tasks.duplicates.duplicates import find_duplicates as find_duplicates
    from .training.finetuning.job import finetune as finetune


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name in _WITH_PYTORCH:
        import_module(".hub.auto_classes", __name__).register_auto_classes()
    globals()[name] = value = getattr(import_module((_WITHOUT_PYTORCH | _WITH_PYTORCH)[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return __all__


if sys.modules.get("transformers"):  # a program that has paid for that import may go on to use its Auto classes
    __getattr__("register_auto_classes")

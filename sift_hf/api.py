"""The public interface. Importing it also tells the Auto classes of transformers about our models."""

from .checking.check import check
from .checking.metric import Faithfulness
from .comparison.job import compare
from .deduplicating.duplicates import find_duplicates
from .diffing.diff import diff
from .drawing.drawing import draw
from .finetuning.job import finetune
from .jobs.auto_classes import register_auto_classes
from .modeling.configuration_sift import SemanticGraphConfig
from .modeling.errors import InputError
from .modeling.graph import Graph
from .modeling.inputs_collator import SemanticGraphCollator
from .modeling.modeling_sift import RobertaForSemanticGraphClassification, SemanticGraphForSequenceClassification
from .modeling.processing_sift import SemanticGraphProcessor
from .parsers.loading import load_parser
from .prediction.loading import load_model
from .preprocessing.columns.encoder_states import add_encoder_states
from .preprocessing.columns.graphs import add_graphs, collect_relations
from .preprocessing.columns.inputs import encode
from .preprocessing.formats.graph_files import read_graphs
from .preprocessing.formats.writing import write_graphs
from .preprocessing.networkx_graphs import to_networkx
from .preprocessing.pyg import to_pyg
from .preprocessing.tables.reading import read_table

__all__ = [
    "Faithfulness",
    "Graph",
    "InputError",
    "RobertaForSemanticGraphClassification",
    "SemanticGraphCollator",
    "SemanticGraphConfig",
    "SemanticGraphForSequenceClassification",
    "SemanticGraphProcessor",
    "add_encoder_states",
    "add_graphs",
    "check",
    "collect_relations",
    "compare",
    "diff",
    "draw",
    "encode",
    "find_duplicates",
    "finetune",
    "load_model",
    "load_parser",
    "read_graphs",
    "read_table",
    "to_networkx",
    "to_pyg",
    "write_graphs",
]

register_auto_classes()

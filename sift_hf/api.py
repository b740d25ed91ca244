"""The public interface. Importing it also tells the Auto classes of transformers about our model."""

from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoProcessor

from .comparison.job import compare
from .diffing.diff import diff
from .drawing.drawing import draw
from .finetuning.job import finetune
from .modeling.collator import SemanticGraphCollator
from .modeling.configuration_sift import SemanticGraphConfig
from .modeling.errors import InputError
from .modeling.graph import Graph
from .modeling.modeling_sift import RobertaForSemanticGraphClassification
from .modeling.processing_sift import SemanticGraphProcessor
from .parsers import load_parser
from .preprocessing.columns.encoder_states import add_encoder_states
from .preprocessing.columns.graphs import add_graphs, collect_relations
from .preprocessing.columns.inputs import encode
from .preprocessing.formats.graph_files import read_graphs
from .preprocessing.pyg import to_pyg
from .preprocessing.tables.reading import read_table

__all__ = [
    "Graph",
    "InputError",
    "RobertaForSemanticGraphClassification",
    "SemanticGraphCollator",
    "SemanticGraphConfig",
    "SemanticGraphProcessor",
    "add_encoder_states",
    "add_graphs",
    "collect_relations",
    "compare",
    "diff",
    "draw",
    "encode",
    "finetune",
    "load_parser",
    "read_graphs",
    "read_table",
    "to_pyg",
]

AutoConfig.register(SemanticGraphConfig.model_type, SemanticGraphConfig, exist_ok=True)
AutoModel.register(SemanticGraphConfig, RobertaForSemanticGraphClassification, exist_ok=True)
AutoModelForSequenceClassification.register(SemanticGraphConfig, RobertaForSemanticGraphClassification, exist_ok=True)
AutoProcessor.register(SemanticGraphConfig, SemanticGraphProcessor, exist_ok=True)

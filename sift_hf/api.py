"""The public interface. Importing it also tells the Auto classes of transformers about our models."""

from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoProcessor

from .comparison.job import compare
from .diffing.diff import diff
from .drawing.drawing import draw
from .finetuning.job import finetune
from .modeling.configuration_sift import SemanticGraphConfig
from .modeling.errors import InputError
from .modeling.graph import Graph
from .modeling.inputs_collator import SemanticGraphCollator
from .modeling.modeling_sift import RobertaForSemanticGraphClassification, SemanticGraphForSequenceClassification
from .modeling.processing_sift import SemanticGraphProcessor
from .parsers.loading import load_parser
from .prediction.classifier import load_model
from .preprocessing.columns.encoder_states import add_encoder_states
from .preprocessing.columns.graphs import add_graphs, collect_relations
from .preprocessing.columns.inputs import encode
from .preprocessing.formats.graph_files import read_graphs
from .preprocessing.formats.writing import write_graphs
from .preprocessing.networkx_graphs import to_networkx
from .preprocessing.pyg import to_pyg
from .preprocessing.tables.reading import read_table

__all__ = [
    "Graph",
    "InputError",
    "RobertaForSemanticGraphClassification",
    "SemanticGraphCollator",
    "SemanticGraphConfig",
    "SemanticGraphForSequenceClassification",
    "SemanticGraphProcessor",
    "add_encoder_states",
    "add_graphs",
    "collect_relations",
    "compare",
    "diff",
    "draw",
    "encode",
    "finetune",
    "load_model",
    "load_parser",
    "read_graphs",
    "read_table",
    "to_networkx",
    "to_pyg",
    "write_graphs",
]

for _model_class in (SemanticGraphForSequenceClassification, RobertaForSemanticGraphClassification):
    _config_class = _model_class.config_class
    AutoConfig.register(_config_class.model_type, _config_class, exist_ok=True)
    AutoModel.register(_config_class, _model_class, exist_ok=True)
    AutoModelForSequenceClassification.register(_config_class, _model_class, exist_ok=True)
    AutoProcessor.register(_config_class, SemanticGraphProcessor, exist_ok=True)

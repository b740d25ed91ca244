"""Tell the Auto classes of transformers about our models, so that they need no remote code."""

from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoProcessor

from ..modeling.checkpoint_saving import SavedWhole
from ..modeling.modeling_sift import RobertaForSemanticGraphClassification, SemanticGraphForSequenceClassification
from ..modeling.processing_sift import SemanticGraphProcessor
from .pushing import push_model


def register_auto_classes() -> None:
    """Let `AutoModel` and its like load our checkpoints with the installed code, and without `trust_remote_code`."""
    # A checkpoint's code needs no cards in order to run, so they are added here.
    SavedWhole.push_to_hub = push_model
    for model_class in (SemanticGraphForSequenceClassification, RobertaForSemanticGraphClassification):
        config_class = model_class.config_class
        AutoConfig.register(config_class.model_type, config_class, exist_ok=True)
        AutoModel.register(config_class, model_class, exist_ok=True)
        AutoModelForSequenceClassification.register(config_class, model_class, exist_ok=True)
        AutoProcessor.register(config_class, SemanticGraphProcessor, exist_ok=True)

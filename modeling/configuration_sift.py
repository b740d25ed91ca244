"""The classifier's configuration."""

import logging
from dataclasses import field
from typing import Any

from transformers import RobertaConfig

from .errors import InputError

logger = logging.getLogger(__name__)

CHECKPOINT_FORMAT_VERSION = 1
ENCODER_TYPES = ("roberta", "xlm-roberta")
VARIANTS = ("sift", "baseline")
UNALIGNED_NODES = ("concept", "zero")
# These mean nothing to a variant without graph layers.
GRAPH_OPTIONS = (
    "graph_dim",
    "num_bases",
    "num_graph_layers",
    "num_composition_layers",
    "graph_dropout",
    "final_dropout",
    "unaligned_nodes",
)


class SemanticGraphConfig(RobertaConfig):
    """RoBERTa's configuration, and:

    Args:
        relations: The known edge labels, with ids from 1. Id 0 is for rare and unseen ones.
        formalism: The kind of graph that the model was trained on, such as "dm". It refuses any other.
        sentence_pair: Whether an example is two texts or one.
        text_columns: The columns that it was trained on, which the commands look for first in a new file.
        max_seq_length: The most wordpieces in an example.
        sift_variant: "sift", or "baseline" for RoBERTa's own classifier, which reads no graph.
        graph_dim: The width of a node's state.
        num_bases: The basis matrices that the relations share, when there are more relations than that.
        num_graph_layers: Graph layers over each text's own graph.
        num_composition_layers: Graph layers after the attention between a pair's graphs.
        graph_dropout: Dropout between graph layers.
        final_dropout: Dropout on the pooled graphs.
        unaligned_nodes: A node with no anchor starts from its "concept" (AMRv1) or from "zero" (AMRv0).
        chunk_by_length: Encode a batch in chunks of similar length. `None` does so on CPU only.
        base_model: The pretrained encoder that finetuning began from.
        parser_config: The configuration of the parser that the model carries, if any; see `set_parser`.
    """

    model_type = "sift"

    relations: list[str] = field(default_factory=list)
    formalism: str | None = None
    sentence_pair: bool = True
    text_columns: list[str] | None = None
    max_seq_length: int = 256
    sift_variant: str = "sift"
    graph_dim: int = 256
    num_bases: int = 20
    num_graph_layers: int = 2
    num_composition_layers: int = 2
    graph_dropout: float = 0.0
    final_dropout: float = 0.0
    unaligned_nodes: str = "concept"
    chunk_by_length: bool | None = None
    base_model: str | None = None
    parser_config: dict[str, Any] | None = None
    format_version: int = CHECKPOINT_FORMAT_VERSION

    @property
    def uses_graphs(self) -> bool:
        return self.sift_variant != "baseline"

    @property
    def is_finetuned(self) -> bool:
        """Whether this was saved with our classifier's weights, and not with an encoder's."""
        return self.architectures == ["RobertaForSemanticGraphClassification"]

    @classmethod
    def get_config_dict(
        cls, pretrained_model_name_or_path: Any, **kwargs: Any
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Read our own configuration, or a RoBERTa encoder's as the start of one."""
        values, kwargs = super().get_config_dict(pretrained_model_name_or_path, **kwargs)
        model_type = values.get("model_type")
        if model_type in ENCODER_TYPES:
            values = {**values, "model_type": cls.model_type, "base_model": str(pretrained_model_name_or_path)}
        elif model_type is None:
            raise InputError(f"{pretrained_model_name_or_path} holds no model: it has no config.json with a model_type")
        elif model_type != cls.model_type:
            # Its weights would not match ours by name, and the encoder would silently stay random.
            raise InputError(f"{pretrained_model_name_or_path} is a {model_type!r} model; SIFT needs RoBERTa or XLM-R")
        return values, kwargs

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        """Trained weights are tied to their relation and label ids, so a checkpoint's own order wins."""
        trained_relations = config_dict.get("relations")
        if trained_relations and list(kwargs.pop("relations", trained_relations)) != trained_relations:
            logger.warning("The checkpoint keeps its own relations; any others count as unknown.")
        trained_labels = set((config_dict.get("id2label") or {}).values())
        if trained_labels and trained_labels == set((kwargs.get("id2label") or {}).values()):
            kwargs = {name: value for name, value in kwargs.items() if name not in ("id2label", "label2id")}
        return super().from_dict(config_dict, **kwargs)

    def check(self) -> None:
        """Called by the model, because `from_pretrained` sets fields after the configuration is built."""
        if self.format_version > CHECKPOINT_FORMAT_VERSION:
            raise InputError(f"this checkpoint has format version {self.format_version}; upgrade sift_hf to load it")
        for name, choices in (("sift_variant", VARIANTS), ("unaligned_nodes", UNALIGNED_NODES)):
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
        for name, least in (("graph_dim", 1), ("num_bases", 1), ("num_graph_layers", 0), ("num_composition_layers", 0)):
            if getattr(self, name) < least:
                raise InputError(f"{name} must be at least {least}, not {getattr(self, name)}")
        for name in ("graph_dropout", "final_dropout"):
            if not 0 <= getattr(self, name) < 1:
                raise InputError(f"{name} must be at least 0 and below 1, not {getattr(self, name)}")
        if self.max_seq_length < 6:
            raise InputError(f"max_seq_length must be at least 6, not {self.max_seq_length}")
        if len(set(self.relations)) != len(self.relations):
            raise InputError("relations must not repeat")
        changed = [name for name in GRAPH_OPTIONS if getattr(self, name) != getattr(type(self), name)]
        if changed and not self.uses_graphs:
            raise InputError(
                f"the {self.sift_variant} variant has no graph layers, so it takes no {', '.join(changed)}"
            )


SemanticGraphConfig.register_for_auto_class()

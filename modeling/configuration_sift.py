"""The classifier's configuration."""

import logging
from dataclasses import field
from typing import Any

from transformers import RobertaConfig

from .errors import InputError

logger = logging.getLogger(__name__)

CHECKPOINT_FORMAT_VERSION = 1
ENCODER_TYPES = ("roberta", "xlm-roberta")
CHOICES = {
    "sift_variant": ("sift", "light", "baseline", "hidden", "parallel", "matcher"),
    "encoder_mode": ("finetune", "frozen", "static"),
    "graph_layer": ("rgcn", "gcn", "gat"),
    "unaligned_nodes": ("concept", "zero"),
    "graph_control": ("none", "shuffled", "edgeless", "chain"),
}
GRAPH_VARIANTS = ("sift", "light", "parallel")
_VARIANTS_OF_MODE = {"frozen": ("sift", "baseline", "hidden"), "static": ("sift",)}
# The variants that each option means something to. The others refuse it.
GRAPH_OPTIONS: dict[str, tuple[str, ...]] = {
    "graph_layer": GRAPH_VARIANTS,
    "graph_control": (*GRAPH_VARIANTS, "matcher"),
    "unaligned_nodes": GRAPH_VARIANTS,
    "graph_dim": GRAPH_VARIANTS,
    "num_bases": GRAPH_VARIANTS,
    "num_graph_layers": GRAPH_VARIANTS,
    "num_composition_layers": GRAPH_VARIANTS,
    "graph_dropout": GRAPH_VARIANTS,
    "final_dropout": GRAPH_VARIANTS,
    "pair_attention": GRAPH_VARIANTS,
    "concat_first_token": ("sift",),
    "graph_loss_weight": ("light",),
    "graph_matching": ("sift", "baseline"),
}


def takes_option(name: str, variant: str, graph_matching: bool) -> bool:
    """Matching gives the baseline graphs, and so a use for their controls."""
    return variant in GRAPH_OPTIONS.get(name, [variant]) or (name == "graph_control" and graph_matching)


class SemanticGraphConfig(RobertaConfig):
    """RoBERTa's configuration, and:

    Args:
        relations: The known edge labels, with ids from 1. Id 0 is for rare and unseen ones.
        formalism: The kind of graph that the model was trained on, such as "dm". It refuses any other.
        sentence_pair: Whether an example is two texts or one.
        text_columns: The columns that it was trained on, which the commands look for first in a new file.
        max_seq_length: The most wordpieces in an example.
        sift_variant: Which vectors reach the classifier.
            "sift": the first token's and the graphs'.
            "baseline": the first token's alone, in RoBERTa's own head.
            "light": the same, but training adds a second classifier over the graphs.
            "hidden": the first token's and the pooled states of the model's parser.
            "parallel": as "sift", but nodes start from word embeddings and not from the encoder's states.
            "matcher": none. A linear model weighs what matching a pair's graphs finds, and there is no encoder.
        graph_matching: Mark what matching finds on the encoder's input, and mix the logits with a matcher's.
        encoder_mode: "finetune", "frozen", or "static" for frozen word embeddings and no transformer.
        graph_layer: "rgcn", or "gcn" or "gat", which read no edge labels and have no bases.
        graph_control: "none", or have the processor make each graph "shuffled", "edgeless" or a "chain".
        graph_dim: The width of a node's state.
        num_bases: The basis matrices that the relations share, when there are more relations than that.
        num_graph_layers: Graph layers over each text's own graph.
        num_composition_layers: Graph layers after the attention between a pair's graphs.
        graph_dropout: Dropout between graph layers.
        final_dropout: Dropout on the pooled graphs.
        graph_loss_weight: The graph classifier's share of the "light" variant's loss.
        pair_attention: Whether a pair's graphs attend to each other and go through the composition layers.
        concat_first_token: Whether the first token's vector joins the graphs'.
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
    graph_matching: bool = False
    encoder_mode: str = "finetune"
    graph_layer: str = "rgcn"
    graph_control: str = "none"
    graph_dim: int = 256
    num_bases: int = 20
    num_graph_layers: int = 2
    num_composition_layers: int = 2
    graph_dropout: float = 0.0
    final_dropout: float = 0.0
    graph_loss_weight: float = 0.2
    pair_attention: bool = True
    concat_first_token: bool = True
    unaligned_nodes: str = "concept"
    chunk_by_length: bool | None = None
    base_model: str | None = None
    parser_config: dict[str, Any] | None = None
    format_version: int = CHECKPOINT_FORMAT_VERSION

    @property
    def has_encoder(self) -> bool:
        return self.sift_variant != "matcher"

    @property
    def has_graph_layers(self) -> bool:
        return self.sift_variant in GRAPH_VARIANTS

    @property
    def has_matcher(self) -> bool:
        return self.graph_matching or self.sift_variant == "matcher"

    @property
    def has_marks(self) -> bool:
        """An encoder that is not finetuned could not learn to read them."""
        return self.graph_matching and self.encoder_mode == "finetune"

    @property
    def uses_graphs(self) -> bool:
        """Whether the model trains on graphs."""
        return self.has_graph_layers or self.has_matcher

    @property
    def needs_graphs(self) -> bool:
        """Whether it needs graphs to predict as well."""
        return self.has_matcher or (self.has_graph_layers and not self.has_plain_classifier)

    @property
    def has_plain_classifier(self) -> bool:
        """Whether its encoder's logits come from RoBERTa's own head."""
        return self.sift_variant in ("baseline", "light")

    @property
    def fuses_first_token(self) -> bool:
        return self.concat_first_token and self.encoder_mode != "static" and not self.has_plain_classifier

    @property
    def num_texts(self) -> int:
        return 2 if self.sentence_pair else 1

    @property
    def max_wordpieces(self) -> int:
        """`max_seq_length`, unless the encoder has fewer positions."""
        return min(self.max_seq_length, self.max_position_embeddings - self.pad_token_id - 1)

    @property
    def options(self) -> dict[str, Any]:
        """The choices that mean something to this variant."""
        names = ["sift_variant", "encoder_mode", "max_seq_length"] if self.has_encoder else ["sift_variant"]
        names += [name for name in GRAPH_OPTIONS if takes_option(name, self.sift_variant, self.graph_matching)]
        # Studies are compared by these, and the ones that were saved without matching do not name it.
        return {name: getattr(self, name) for name in names if name != "graph_matching" or self.graph_matching}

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
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {getattr(self, name)!r}")
        for name, least in (("graph_dim", 1), ("num_bases", 1), ("num_graph_layers", 0), ("num_composition_layers", 0)):
            if getattr(self, name) < least:
                raise InputError(f"{name} must be at least {least}, not {getattr(self, name)}")
        for name in ("graph_dropout", "final_dropout", "graph_loss_weight"):
            if not 0 <= getattr(self, name) < 1:
                raise InputError(f"{name} must be at least 0 and below 1, not {getattr(self, name)}")
        if self.max_seq_length < 6:
            raise InputError(f"max_seq_length must be at least 6, not {self.max_seq_length}")
        if len(set(self.relations)) != len(self.relations):
            raise InputError("relations must not repeat")
        self._check_combination()

    def _check_combination(self) -> None:
        variant, mode = self.sift_variant, self.encoder_mode
        if variant not in _VARIANTS_OF_MODE.get(mode, [variant]):
            raise InputError(
                f"encoder_mode {mode} goes only with sift_variant {', '.join(_VARIANTS_OF_MODE[mode])}, not {variant}"
            )
        unfit = [
            name
            for name in GRAPH_OPTIONS
            if not takes_option(name, variant, self.graph_matching) and getattr(self, name) != getattr(type(self), name)
        ]
        if "graph_matching" in unfit:
            raise InputError(f"graph_matching goes only with sift_variant sift or baseline, not {variant}")
        if unfit:
            reason = "" if self.has_graph_layers else " has no graph layers, so it"
            raise InputError(f"the {variant} variant{reason} takes no {', '.join(unfit)}")
        if self.has_matcher and not self.sentence_pair:
            raise InputError("matching compares the graphs of two texts, so it takes pairs and not single texts")


SemanticGraphConfig.register_for_auto_class()

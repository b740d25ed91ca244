"""The classifiers' configurations: one that holds any encoder's, and one that extends RoBERTa's."""

import logging
from dataclasses import field
from pathlib import Path
from typing import Any

# First, to tell an older transformers that it is too old. That one copies only the files that are named here.
from .checkpoint_requirements import OLDEST_TRANSFORMERS  # noqa: F401
from .checkpoint_swap import finish_swap  # noqa: F401
from .config_options import VARIANTS  # noqa: F401

# isort: split
from transformers import AutoConfig, PreTrainedConfig, RobertaConfig

from .checkpoint_damage import naming_damage
from .checkpoint_names import without_folders
from .config_options import ModelOptions
from .encoder_backbone import refuse_unfit_encoder
from .errors import InputError
from .migration import CHECKPOINT_FORMAT

logger = logging.getLogger(__name__)

MAX_MATCHER_LABELS = 200  # it has a weight for each label and each of over 100,000 features
ROBERTA_TYPES = ("roberta", "xlm-roberta")
_TASK_FIELDS = ("id2label", "label2id", "problem_type")


class SiftConfigBase(ModelOptions, PreTrainedConfig):
    """The `ModelOptions`, and:

    Args:
        relations: The known edge labels, with ids from 1. Id 0 is for rare and unseen ones.
        formalism: The kind of graph that the model was trained on, such as "dm". It refuses any other.
        sentence_pair: Whether an example is two texts or one.
        text_columns: The columns that it was trained on, which the commands look for first in a new file.
        evidence_families: What a matcher weighs, in the order of its weights. A new one takes all but "keywords".
        lexicon: The word lists and unit tables that matching reads. A new matcher saves the package's newest.
        chunk_by_length: Spare the encoder a batch's padding. `None` does so on CPU only.
        base_model: The pretrained encoder that finetuning began from.
        keeps_head: Whether that was a finetuned classifier whose logits are part of ours. `None` keeps one that fits.
        parser_config: The configuration of the parser that the model carries, if any; see `set_parser`.
        judge_config: The configurations and windows of a judge's encoders. `from_pretrained` fills it in.

    The defaults of these are the authors' code. Only the migration of an old checkpoint sets others.
        prefix_space: Put a space before each text, if the tokenizer marks words by it.
        shared_pair_scores: Two nodes have one attention score, whichever of them attends.
        small_relation_init: Start the relations' matrices at DGL's scale, not PyG's.
        dropout_after_last_layer: Apply `graph_dropout` after the last graph layer too.
        light_head_norm: Give SIFT-Light's graph head a LayerNorm, and its plain head a second dropout.
        keep_lone_tops: A top with no edge is a node.
        fast_training_kernels: Train on a CPU with packing and our kernels, which draw other dropout masks.
        requires_saved_class: Refuse to load as any other class than the one that saved it.
    """

    relations: list[str] = field(default_factory=list)
    formalism: str | None = None
    sentence_pair: bool = True
    text_columns: list[str] | None = None
    evidence_families: list[str] | None = None
    lexicon: dict[str, Any] | str | None = None
    chunk_by_length: bool | None = None
    base_model: str | None = None
    keeps_head: bool | None = None
    parser_config: dict[str, Any] | None = None
    judge_config: dict[str, Any] | None = None
    prefix_space: bool = True
    shared_pair_scores: bool = True
    small_relation_init: bool = True
    dropout_after_last_layer: bool = True
    light_head_norm: bool = False
    keep_lone_tops: bool = False
    fast_training_kernels: bool = True
    requires_saved_class: bool = True
    format_version: int = CHECKPOINT_FORMAT.version

    def __post_init__(self, **kwargs: Any) -> None:
        if "custom_pipelines" in kwargs:
            kwargs["custom_pipelines"] = PipelineTasks(kwargs["custom_pipelines"])
        CHECKPOINT_FORMAT.migrate(self)
        super().__post_init__(**kwargs)

    @property
    def encoder_settings(self) -> Any:
        """The configuration that the encoder is built from."""
        raise NotImplementedError

    @property
    def max_positions(self) -> int:
        """The most wordpieces that the encoder can take."""
        raise NotImplementedError

    @property
    def has_encoder(self) -> bool:
        return self.variant_spec.has_encoder

    @property
    def has_graph_layers(self) -> bool:
        return self.variant_spec.has_graph_layers

    @property
    def has_matcher(self) -> bool:
        weighs_evidence = self.is_judge and self.sentence_pair and self.evidence_families != []
        return self.graph_matching or self.variant_spec.has_matcher or weighs_evidence

    @property
    def is_judge(self) -> bool:
        return self.variant_spec.is_judge

    @property
    def is_verifier(self) -> bool:
        return self.variant_spec.judges_words

    @property
    def has_marks(self) -> bool:
        """An encoder that is not finetuned could not learn to read them."""
        return self.is_verifier or (self.graph_matching and self.encoder_mode == "finetune")

    @property
    def matches_graphs(self) -> bool:
        return self.has_matcher or (self.is_verifier and self.graph_control != "edgeless")

    @property
    def has_lexicon(self) -> bool:
        return self.has_matcher or self.is_verifier

    @property
    def has_plain_classifier(self) -> bool:
        """Whether its encoder's logits come from a head that reads no graphs."""
        return self.variant_spec.has_plain_head

    @property
    def uses_graphs(self) -> bool:
        """Whether the model trains on graphs."""
        return self.has_graph_layers or self.matches_graphs

    @property
    def needs_graphs(self) -> bool:
        """Whether it needs graphs to predict as well."""
        return self.matches_graphs or (self.has_graph_layers and self.variant_spec.training_head is None)

    @property
    def fuses_first_token(self) -> bool:
        return self.concat_first_token and self.encoder_mode != "static" and not self.has_plain_classifier

    @property
    def takes_token_types(self) -> bool:
        return False

    @property
    def adds_prefix_space(self) -> bool:
        """As the authors do, so that a node is the same wordpieces anywhere. A kept head is used to its own."""
        return self.prefix_space and self.has_graph_layers and not self.keeps_head

    @property
    def head_dropout(self) -> float:
        return getattr(self.encoder_settings, "hidden_dropout_prob", 0.1)

    @property
    def num_texts(self) -> int:
        return 2 if self.sentence_pair else 1

    @property
    def max_wordpieces(self) -> int:
        """`max_seq_length`, unless the encoder has fewer positions."""
        return min(self.max_seq_length, self.max_positions)

    @property
    def is_finetuned(self) -> bool:
        """Whether this was saved with our classifier's weights, and not made from an encoder's."""
        return bool(self.architectures)

    @classmethod
    def get_config_dict(
        cls, pretrained_model_name_or_path: Any, **kwargs: Any
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Read our own configuration, or an encoder's as the start of one."""
        values, kwargs = super().get_config_dict(pretrained_model_name_or_path, **kwargs)
        name = str(pretrained_model_name_or_path)
        if values.get("model_type") is None:
            raise InputError(f"{name} holds no model: it has no config.json with a model_type")
        if values["model_type"] != cls.model_type:
            values = {**cls._from_encoder_values(name, values), "model_type": cls.model_type, "base_model": name}
        return values, kwargs

    @classmethod
    def _from_encoder_values(cls, name: str, values: dict[str, Any]) -> dict[str, Any]:
        raise NotImplementedError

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

    def to_dict(self) -> dict[str, Any]:
        """What is saved gets published, so it names none of the user's folders."""
        values = {**super().to_dict(), "sentence_encoder": without_folders(self.sentence_encoder)}
        for part in (values, values["parser_config"], values.get("encoder_config")):
            if part and part.get("base_model"):
                part["base_model"] = without_folders(part["base_model"])
            if part and "_name_or_path" in part:
                part["_name_or_path"] = ""
        return values

    def check(self) -> None:
        """Called by the model, because `from_pretrained` sets fields after the configuration is built."""
        self.check_options()
        if len(set(self.relations)) != len(self.relations):
            raise InputError("relations must not repeat")
        if self.has_lexicon and not self.sentence_pair:
            raise InputError("matching compares the graphs of two texts, so it takes pairs and not single texts")
        if not self.is_finetuned:
            self.check_matcher_size(self.num_labels)

    def check_matcher_size(self, num_labels: int) -> None:
        if (self.has_matcher or self.is_judge) and num_labels > MAX_MATCHER_LABELS:
            raise InputError(
                f"matching takes {MAX_MATCHER_LABELS} labels at most, and there are {num_labels:,}: "
                "check the label column, or train another model than a matcher or a judge"
            )


class SemanticGraphAnyEncoderConfig(SiftConfigBase):
    """For `SemanticGraphForSequenceClassification`.

    Args:
        encoder_config: Any text encoder's configuration.
        has_stock_head: Whether the encoder is held as its architecture's own sequence classifier.
        reserved_positions: Positions that no token gets, as in RoBERTa. The model reads this off its encoder.
    """

    model_type = "sift-any-encoder"
    sub_configs = {"encoder_config": AutoConfig}  # noqa: RUF012

    encoder_config: Any = None
    has_stock_head: bool = False
    reserved_positions: int = 0

    def __post_init__(self, **kwargs: Any) -> None:
        if isinstance(self.encoder_config, dict):
            self.encoder_config = AutoConfig.for_model(**self.encoder_config)
        super().__post_init__(**kwargs)

    @property
    def encoder_settings(self) -> Any:
        return self.encoder_config

    @property
    def hidden_size(self) -> int:
        return self.encoder_config.hidden_size

    @property
    def max_positions(self) -> int:
        positions = getattr(self.encoder_config, "max_position_embeddings", None) or 0
        return positions - self.reserved_positions if positions > 0 else 10**9

    @property
    def takes_token_types(self) -> bool:
        return (getattr(self.encoder_config, "type_vocab_size", None) or 0) > 1

    @classmethod
    def _from_encoder_values(cls, name: str, values: dict[str, Any]) -> dict[str, Any]:
        refuse_unfit_encoder(name, values)
        task = {key: values[key] for key in _TASK_FIELDS if key in values}
        return {**task, "encoder_config": {**values, "architectures": None}}

    @classmethod
    def from_dict(cls, config_dict: dict[str, Any], **kwargs: Any) -> Any:
        """Arguments that only the encoder's configuration has, such as its dropout, go to that."""
        if isinstance(encoder := config_dict.get("encoder_config"), dict):
            known, ours = AutoConfig.for_model(encoder["model_type"]), cls()
            names = [name for name in kwargs if name in vars(known) and name not in vars(ours)]
            config_dict = {**config_dict, "encoder_config": encoder | {name: kwargs.pop(name) for name in names}}
        return super().from_dict(config_dict, **kwargs)


class SemanticGraphConfig(SiftConfigBase, RobertaConfig):
    """For `RobertaForSemanticGraphClassification`: RoBERTa's fields and ours, side by side."""

    model_type = "sift"
    has_stock_head = False  # `PlainHead` is RoBERTa's own

    @property
    def encoder_settings(self) -> Any:
        return self

    @property
    def max_positions(self) -> int:
        return self.max_position_embeddings - self.pad_token_id - 1

    @classmethod
    def _from_encoder_values(cls, name: str, values: dict[str, Any]) -> dict[str, Any]:
        if values["model_type"] not in ROBERTA_TYPES:
            # Its weights would not match ours by name, and the encoder would silently stay random.
            raise InputError(
                f"{name} is a {values['model_type']!r} model, and this class needs RoBERTa or XLM-R: "
                "use SemanticGraphForSequenceClassification"
            )
        refuse_unfit_encoder(name, values)
        return {**values, "architectures": None}


def read_config(name: str, **hub_options: Any) -> SiftConfigBase:
    """The configuration of one of our models, or of a new one over the encoder `name`, in the class that fits it."""
    with naming_damage(name, **hub_options):
        model_type = PreTrainedConfig.get_config_dict(name, **hub_options)[0].get("model_type")
    return config_class_for(model_type).from_pretrained(name, **hub_options)


def config_class_for(model_type: str | None) -> type[SiftConfigBase]:
    is_roberta = model_type in (SemanticGraphConfig.model_type, *ROBERTA_TYPES)
    return SemanticGraphConfig if is_roberta else SemanticGraphAnyEncoderConfig


class PipelineTasks(dict):
    """`pipeline` does not resolve an alias among custom tasks, and with two entries it could not infer the task."""

    def __contains__(self, task: object) -> bool:
        return super().__contains__("text-classification" if task == "sentiment-analysis" else task)

    def __getitem__(self, task: str) -> dict[str, Any]:
        # A copy, because `pipeline` writes classes into it, which could not be saved.
        entry = dict(super().__getitem__("text-classification" if task == "sentiment-analysis" else task))
        # The installed config and model need the installed pipeline: a checkpoint's own may be of another release.
        if __package__ == "sift_hf.modeling" and entry["impl"].startswith("pipeline_sift."):
            entry["impl"] = _InThisFolder(f"{Path(__file__).parent}--{entry['impl']}")
        return entry


class _InThisFolder(str):
    """transformers splits "FOLDER--module.Class" at every "--", and a folder's own name may have one."""

    def split(self, sep: str | None = None, maxsplit: Any = -1) -> list[str]:
        return self.rsplit(sep, 1)


SemanticGraphAnyEncoderConfig.register_for_auto_class()
SemanticGraphConfig.register_for_auto_class()

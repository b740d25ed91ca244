"""The biaffine parser's configuration."""

from dataclasses import field
from typing import Any

from transformers import AutoConfig, PreTrainedConfig

from .checkpoint_names import without_folders
from .errors import InputError
from .migration import PARSER_FORMAT


class BiaffineParserConfig(PreTrainedConfig):
    """
    Args:
        encoder_config: Any transformer encoder's configuration.
        base_model: The pretrained encoder that training began from.
        relations: The edge labels that the parser can give.
        single_relations: Those that a head has once at most in a graph, such as "ARG1".
        formalism: The name that its graphs carry, such as "dm" or "ud".
        structure: "graph" keeps the confident edges; "tree" gives each word one head and the sentence one root.
        arc_dim, label_dim: The widths of the layers under the arc and the label scorer. `None` leaves a layer out.
        surface_features: Give the parser each word's letter case, and the distance between two words.
        head_dropout: Dropout above the encoder.
        max_wordpieces: The longest input that the encoder takes.
        tokenizer_bytes: The size of the compressed tokenizer, which is stored among the weights.
    """

    model_type = "sift-parser"
    sub_configs = {"encoder_config": AutoConfig}  # noqa: RUF012

    encoder_config: Any = None
    base_model: str | None = None
    relations: list[str] = field(default_factory=list)
    single_relations: list[str] = field(default_factory=list)
    formalism: str = "dm"
    structure: str = "graph"
    arc_dim: int | None = 256
    label_dim: int | None = 96
    surface_features: bool = True
    head_dropout: float = 0.1
    max_wordpieces: int = 512
    tokenizer_bytes: int = 0
    format_version: int = PARSER_FORMAT.version

    def __post_init__(self, **kwargs: Any) -> None:
        PARSER_FORMAT.migrate(self)
        if self.structure not in ("graph", "tree"):
            raise InputError(f"structure must be 'graph' or 'tree', not {self.structure!r}")
        if isinstance(self.encoder_config, dict):
            self.encoder_config = AutoConfig.for_model(**self.encoder_config)
        super().__post_init__(**kwargs)

    def to_dict(self) -> dict[str, Any]:
        """What is saved gets published, so it names none of the user's folders."""
        return {**super().to_dict(), "base_model": self.base_model and without_folders(self.base_model)}

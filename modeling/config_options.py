"""The model's variants and options, each declared once. The config's fields, flags and checks come from here."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from .checkpoint_names import without_folders
from .errors import InputError

NLI_ENCODER = "cross-encoder/nli-deberta-v3-xsmall"  # the judge's, unless others are named
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# What the ready heads were fitted on. A new judge takes the same files, so one download serves both, offline too.
PINNED_REVISIONS = {
    NLI_ENCODER: "a150876415327c80daeff35ca6f68f5ed8cf5c24",
    SENTENCE_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
SENTENCE_POOLING, SENTENCE_WINDOW = "mean", 256  # of that revision


@dataclass(frozen=True)
class Variant:
    summary: str  # for its card; "{encoder}" becomes the encoder's name
    head: str  # gives its predictions; a key of the model's `HEADS`
    training_head: str | None = None  # reads the graphs in its place, for a second loss
    encoder_modes: tuple[str, ...] = ("finetune",)
    has_encoder: bool = True  # one under its head, which could be finetuned
    has_graph_layers: bool = False
    has_static_nodes: bool = False  # its nodes start from word embeddings, and not from the encoder's states
    reads_parser_states: bool = False
    judges_words: bool = False
    can_match: bool = False
    can_leave_out_first_token: bool = False

    @property
    def has_plain_head(self) -> bool:
        return self.head == "classifier"

    @property
    def has_matcher(self) -> bool:
        return self.head == "matcher"

    @property
    def is_judge(self) -> bool:
        return self.head == "judge"

    @property
    def reads_graphs(self) -> bool:
        return self.has_graph_layers or self.has_matcher or self.is_judge or self.judges_words


VARIANTS = {
    "sift": Variant(
        "SIFT, which adds a graph network to {encoder}",
        "fusion_head",
        encoder_modes=("finetune", "frozen", "static"),
        has_graph_layers=True,
        can_match=True,
        can_leave_out_first_token=True,
    ),
    "light": Variant(
        "SIFT-Light, which is trained beside a graph network and predicts with a plain classifier over {encoder}",
        "classifier",
        training_head="fusion_head",
        has_graph_layers=True,
    ),
    "baseline": Variant(
        "A plain classifier over {encoder}, which reads no graphs",
        "classifier",
        encoder_modes=("finetune", "frozen"),
        can_match=True,
    ),
    "hidden": Variant(
        "A classifier that adds a parser's pooled states to {encoder}",
        "fusion_head",
        encoder_modes=("finetune", "frozen"),
        reads_parser_states=True,
    ),
    "parallel": Variant(
        "SIFT with a graph network over word embeddings, beside {encoder}",
        "fusion_head",
        has_graph_layers=True,
        has_static_nodes=True,
    ),
    "matcher": Variant(
        "A matcher, which compares two texts' semantic graphs edge by edge and runs no transformer encoder",
        "matcher",
        has_encoder=False,
    ),
    "judge": Variant(
        "A judge: one linear head over the frozen {encoder}, a frozen sentence encoder and, for pairs, a matcher",
        "judge",
        has_encoder=False,
    ),
    "verifier": Variant(
        "A verifier: {encoder}, finetuned to judge a claim and each of its words against evidence",
        "classifier",
        encoder_modes=("finetune", "frozen"),
        judges_words=True,
    ),
}


@dataclass(frozen=True)
class Option:
    default: Any
    help: str
    choices: Sequence[str] | None = None
    least: int | None = None
    is_share: bool = False  # at least 0 and below 1
    needs: str | None = None  # the attribute of `Variant` without which it means nothing, and is refused
    shapes_weights: bool = False  # so a trained model keeps its value

    def fits(self, variant: Variant, graph_matching: bool) -> bool:
        if self.needs == "reads_graphs" and graph_matching:
            return True
        return self.needs is None or bool(getattr(variant, self.needs))

    def check(self, name: str, value: Any) -> None:
        if self.choices is not None and value not in self.choices:
            raise InputError(f"{name} must be one of {', '.join(self.choices)}, not {value!r}")
        if self.least is not None and value < self.least:
            raise InputError(f"{name} must be at least {self.least}, not {value}")
        if self.is_share and not 0 <= value < 1:
            raise InputError(f"{name} must be at least 0 and below 1, not {value}")


def _option(default: Any, help: str, **rules: Any) -> Any:
    return field(default=default, metadata={"option": Option(default, help, **rules)})


def _graph_option(default: Any, help: str, **rules: Any) -> Any:
    return _option(default, help, needs="has_graph_layers", **rules)


@dataclass(kw_only=True, repr=False, eq=False)
class ModelOptions:
    max_seq_length: int = _option(256, "The most wordpieces that the encoder reads of an example.", least=6)
    sift_variant: str = _option(
        "sift",
        "judge is for few labels, verifier for `check`, baseline is the plain encoder, matcher has none, and the "
        "others are the papers'.",
        choices=tuple(VARIANTS),
        shapes_weights=True,
    )
    graph_matching: bool = _option(
        False,
        "For pairs: mark on the encoder's input what matching the graphs finds, and mix it with a matcher.",
        needs="can_match",
        shapes_weights=True,
    )
    sentence_encoder: str = _option(
        SENTENCE_ENCODER, "The judge's sentence-transformers model.", needs="is_judge", shapes_weights=True
    )
    encoder_mode: str = _option(
        "finetune",
        "static uses the frozen word embeddings and no transformer.",
        choices=("finetune", "frozen", "static"),
    )
    graph_layer: str = _graph_option(
        "rgcn", "gcn and gat read no edge labels.", choices=("rgcn", "gcn", "gat"), shapes_weights=True
    )
    graph_control: str = _option(
        "none",
        "Rewire each graph's edges at random, remove them, or chain its nodes in the order of the text.",
        choices=("none", "shuffled", "edgeless", "chain"),
        needs="reads_graphs",
    )
    unaligned_nodes: str = _graph_option(
        "concept", "What a node with no anchor starts from: AMRv1 or AMRv0.", choices=("concept", "zero")
    )
    graph_dim: int = _graph_option(256, "The width of a node's state.", least=1, shapes_weights=True)
    num_bases: int = _graph_option(20, "Basis matrices that the relations share.", least=1, shapes_weights=True)
    num_graph_layers: int = _graph_option(2, "Graph layers over each text's graph.", least=0, shapes_weights=True)
    num_composition_layers: int = _graph_option(
        2, "Graph layers after the pair attention.", least=0, shapes_weights=True
    )
    graph_dropout: float = _graph_option(0.0, "Dropout after each graph layer.", is_share=True)
    final_dropout: float = _graph_option(0.0, "Dropout on the pooled graphs.", is_share=True)
    pair_attention: bool = _graph_option(
        True, "false leaves out the attention between two graphs, and the layers after it.", shapes_weights=True
    )
    concat_first_token: bool = _option(
        True, "false classifies the pooled graphs alone.", needs="can_leave_out_first_token", shapes_weights=True
    )
    graph_loss_weight: float = _option(
        0.2, "The graph classifier's share of light's loss.", is_share=True, needs="training_head"
    )

    @property
    def variant_spec(self) -> Variant:
        """Not named `variant`: `from_pretrained` has that argument, and would try to set it here."""
        return VARIANTS[self.sift_variant]

    @property
    def options(self) -> dict[str, Any]:
        """The choices that mean something to this variant."""
        names = [name for name, option in OPTIONS.items() if option.fits(self.variant_spec, self.graph_matching)]
        if not self.variant_spec.has_encoder:
            names = [name for name in names if name not in ("encoder_mode", "max_seq_length")]
        values = {name: getattr(self, name) for name in names}
        return (
            values | {"sentence_encoder": without_folders(self.sentence_encoder)}
            if "sentence_encoder" in names
            else values
        )

    def check_options(self) -> None:
        for name, option in OPTIONS.items():
            option.check(name, getattr(self, name))
        name, mode = self.sift_variant, self.encoder_mode
        if mode not in self.variant_spec.encoder_modes:
            fitting = [other for other, variant in VARIANTS.items() if mode in variant.encoder_modes]
            raise InputError(f"encoder_mode {mode} goes only with sift_variant {', '.join(fitting)}, not {name}")
        if self.graph_matching and not self.variant_spec.can_match:
            fitting = [other for other, variant in VARIANTS.items() if variant.can_match]
            raise InputError(f"graph_matching goes only with sift_variant {' or '.join(fitting)}, not {name}")
        unfit = [
            field_name
            for field_name, option in OPTIONS.items()
            if not option.fits(self.variant_spec, self.graph_matching) and getattr(self, field_name) != option.default
        ]
        if unfit:
            reason = "" if self.variant_spec.has_graph_layers else " has no graph layers, so it"
            raise InputError(f"the {name} variant{reason} takes no {', '.join(unfit)}")


OPTIONS: dict[str, Option] = {item.name: item.metadata["option"] for item in fields(ModelOptions)}

"""The one table of what each `sift_variant` has and needs. No other code asks for a variant by name."""

from dataclasses import dataclass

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
        return self.has_graph_layers or self.has_matcher or self.is_judge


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
}

"""What a family of evidence is, and what it finds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .graph import Span
from .match_sides import Side


class Finding(NamedTuple):
    """One fact about one text, against the other."""

    kind: str
    nodes: Sequence[int] = ()  # an edge's head and dependent, or the words concerned
    edge: int | None = None  # its place among the graph's edges
    relation: str = ""
    word: str = ""
    value: int = 1  # how much it counts: above 1 for a matter of degree, such as a percentage
    span: Span | None = None  # its characters in this text
    other_span: Span | None = None  # and what stands for them in the other: an empty span at the place, if nothing
    bands: tuple[int, int] = (0, 0)  # for a judge: how far the text that overlaps less does, and how far the other


@dataclass(frozen=True)
class Family:
    """Kinds of finding that share a block of the matcher's features.

    A finding counts under its kind, again with its relation and again with its word, so that a rare relation or word
    stays near the weight of its kind. Those two are hashed, so no vocabulary is collected or saved.

    Saved weights are tied to all of this, and to what `find` finds. To change a released family, add another.
    """

    name: str  # as a config lists it
    kinds: Mapping[str, str]  # each, in order, with the part of an explanation that it adds to
    find: Callable[[Side], Iterable[Finding]]
    relation_features: int = 0
    word_features: int = 0
    weighty: frozenset[str] = frozenset()  # the kinds that a reader should see, whatever a model makes of the pair

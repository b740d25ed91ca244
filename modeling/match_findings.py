"""What a family of evidence is, what it finds, and the marks that its findings leave for an encoder."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from .graph import Span
from .match_pairing import Side


class Kind(StrEnum):
    """Of finding, by family. A family's features are laid out in this order, so a new kind needs a new family."""

    # structure
    WORD_UNMATCHED = "word unmatched"
    WORD_OF_NEGATION_UNMATCHED = "word of negation unmatched"
    EDGE_KEPT = "edge kept"
    EDGE_CHANGED = "edge changed"  # the other text has both words and not the edge; the next four say what it has
    EDGE_RELABELLED = "edge relabelled"
    EDGE_REVERSED = "edge reversed"
    EDGE_NEAR = "edge near"  # two steps apart at most
    EDGE_FAR = "edge far"
    EDGE_RIVAL = "edge rival"  # there the head gives the role to another word that both texts have
    EDGE_LACKS_HEAD = "edge lacks head"
    EDGE_LACKS_DEPENDENT = "edge lacks dependent"
    EDGE_LACKS_DEPENDENT_RIVAL = "edge lacks dependent, rival"
    EDGE_KEPT_BY_STAND_IN = "edge kept by stand-in"
    EDGE_CHANGED_BY_STAND_IN = "edge changed by stand-in"
    EDGE_EMBEDS_TOP = "edge embeds top"  # the other text asserts what this one puts under "if" or "denied"
    ORDER_KEPT = "order kept"  # as for edges, between neighbouring words
    ORDER_CHANGED = "order changed"
    ORDER_RELABELLED = "order relabelled"
    ORDER_REVERSED = "order reversed"
    ORDER_NEAR = "order near"
    ORDER_FAR = "order far"
    ORDER_RIVAL = "order rival"
    ORDER_LACKS_HEAD = "order lacks head"
    ORDER_LACKS_DEPENDENT = "order lacks dependent"
    ORDER_LACKS_DEPENDENT_RIVAL = "order lacks dependent, rival"
    ORDER_KEPT_BY_STAND_IN = "order kept by stand-in"
    ORDER_CHANGED_BY_STAND_IN = "order changed by stand-in"
    ORDER_TURNS_PHRASES = "order turns phrases"  # "A B" against "B A"
    ORDER_TURNS_CONJUNCTS = "order turns conjuncts"
    ORDER_TURNS_LIKE_PHRASES = "order turns like phrases"
    ORDER_CROSSES = "order crosses"  # "A x B" against "B x A"; the finding is about x
    ORDER_CROSSES_LIKE_PHRASES = "order crosses like phrases"
    ORDER_CROSSES_EVEN_PHRASES = "order crosses even phrases"
    ORDER_CROSSES_WORD = "order crosses word"

    # quantities
    NUMBER_CHANGED = "number changed"
    UNIT_CHANGED = "unit changed"
    BOUND_CHANGED = "bound changed"
    DATE_CHANGED = "date changed"
    NUMBER_UNMATCHED = "number unmatched"
    NUMBERS_SWAPPED = "numbers swapped"
    NUMBER_RESPELLED = "number respelled"

    # grammar
    MODAL_CHANGED = "modal changed"
    NEGATION_CHANGED = "negation changed"
    QUANTIFIER_CHANGED = "quantifier changed"
    CONDITION_CHANGED = "condition changed"
    CONJUNCTION_CHANGED = "conjunction changed"
    PREPOSITION_CHANGED = "preposition changed"
    TENSE_CHANGED = "tense changed"
    VOICE_REVERSES_ROLES = "voice reverses roles"
    DOUBT_DROPPED = "doubt dropped"
    VOICE_CHANGED = "voice changed"
    PLURAL_CHANGED = "plural changed"
    FUNCTION_WORD_CHANGED = "function word changed"

    # names
    NAME_CHANGED = "name changed"
    NAME_UNMATCHED = "name unmatched"
    NAMES_SWAPPED = "names swapped"
    MENTION_CHANGED = "mention changed"

    # wording
    OPPOSITE = "opposite"
    SYNONYM = "synonym"
    SPELLING_CHANGED = "spelling changed"
    WORDING_REPLACED = "wording replaced"
    WORDING_UNMATCHED = "wording unmatched"
    INFLECTION_CHANGED = "inflection changed"
    WORDING_SWAPPED = "wording swapped"
    WORDING_MOVED = "wording moved"
    MORE_WORDS = "more words"

    # surface
    CASE_CHANGED = "case changed"
    PUNCTUATION_CHANGED = "punctuation changed"
    TEXT_DIFFERS = "text differs"
    TEXT_IDENTICAL = "text identical"

    # keywords
    KEYWORDS_SAME = "keywords same"
    KEYWORD_SHARED = "keyword shared"
    KEYWORD_MISSPELT = "keyword misspelt"
    KEYWORD_ADDED = "keyword added"  # the other text has none of its own
    KEYWORD_REPLACED = "keyword replaced"  # each text has one of its own
    KEYWORD_UNMATCHED = "keyword unmatched"
    KEYWORD_OPPOSED = "keyword opposed"
    DIRECTION_OPPOSED = "direction opposed"  # on and off, or to and from
    KEYWORDS_SWAPPED = "keywords swapped"
    NEGATION_UNMATCHED = "negation unmatched"
    ONLY_POLARITY_DIFFERS = "only polarity differs"
    OTHER_IDENTIFIER = "other identifier"
    IDENTIFIER_UNMATCHED = "identifier unmatched"
    OTHER_NAME = "other name"
    OTHER_QUESTION_WORD = "other question word"


def kinds_between(first: Kind, last: Kind) -> list[Kind]:
    kinds = list(Kind)
    return kinds[kinds.index(first) : kinds.index(last) + 1]


class Finding(NamedTuple):
    """One fact about one text, against the other."""

    kind: Kind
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
    kinds: Mapping[Kind, str]  # each, in order, with the part of an explanation that it adds to
    find: Callable[[Side], Iterable[Finding]]
    relation_features: int = 0
    word_features: int = 0


# Which of a finding's nodes get a mark on the encoder's input, and its number, to which saved weights are tied.
_HEAD, _DEPENDENT, _ALL = slice(1), slice(1, 2), slice(None)
_MARKS = {
    Kind.WORD_UNMATCHED: [(_ALL, 0)],
    Kind.EDGE_CHANGED: [(_HEAD, 1), (_DEPENDENT, 2)],
    Kind.EDGE_RIVAL: [(_HEAD, 3), (_DEPENDENT, 4)],
    Kind.ORDER_CHANGED: [(_HEAD, 5), (_DEPENDENT, 6)],
    Kind.ORDER_RIVAL: [(_HEAD, 7), (_DEPENDENT, 8)],
    Kind.ORDER_CROSSES: [(_ALL, 9)],
}
NUM_MARKS = 10


def list_marks(findings: Sequence[Sequence[Finding]], pieces: Sequence[Mapping[int, Span]]) -> list[list[int]]:
    """Rows of a wordpiece's position and a mark. `pieces` has the positions of each text's nodes that were not cut."""
    marked = {
        (pieces[side][node], mark)
        for side, found in enumerate(findings)
        for finding in found
        for nodes, mark in _MARKS.get(finding.kind, [])
        for node in finding.nodes[nodes]
        if node in pieces[side]
    }
    return [list(row) for row in sorted({(position, mark) for span, mark in marked for position in range(*span)})]

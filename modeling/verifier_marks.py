"""What a verifier is told about each word, and how its wordpieces' outputs become verdicts on words.

A verifier's first text is the evidence. Its second is a claim, or "context ⟹ claim", in which the context is read and
not judged: a question, a lead-in or an earlier sentence.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto
from fractions import Fraction
from itertools import combinations, pairwise

import numpy as np

from .graph import Graph, Span
from .inputs_wordpieces import align_nodes
from .match_lexicon import load_lexicon
from .match_pairing import match_for
from .match_quantities import DATE, Quantity
from .match_terms import Term, read_terms
from .prediction import ModelConfig

UNSUPPORTED, SUPPORTED, NO_CLAIM = VERIFIER_LABELS = ("unsupported", "supported", "no claim")
CONTEXT_END = "⟹"
NO_WORD_LOGIT = -20.0  # of a wordpiece outside the claim
_WORD = re.compile(r"\S*\w\S*(?<![.,;:!?])")
_MAX_SUMMANDS = 24  # of more amounts, some two would add up to nearly anything

Pieces = Sequence[Sequence[tuple[int, Span]]]  # for each text, each wordpiece's position and characters


class Mark(IntEnum):
    """Checkpoints have a vector for each, in this order."""

    CLAIM = 0
    CONTEXT = auto()
    SHARED_WITH_CLAIM = auto()  # on the evidence
    IN_EVIDENCE = auto()
    IN_CONTEXT = auto()
    BIGRAM_IN_EVIDENCE = auto()  # which ends with this word
    FOUR_GRAM_IN_EVIDENCE = auto()
    WORD_ABSENT = auto()
    NAME_ABSENT = auto()
    AMOUNT_ABSENT = auto()
    AMOUNT_EQUAL = auto()
    AMOUNT_IN_OTHER_UNIT = auto()  # the same number, as in "5 days" for "5 weeks"
    AMOUNT_WITHIN = auto()  # a range or a bound that an amount of the evidence keeps
    AMOUNT_DERIVED = auto()  # a sum or a difference
    EDGE_KEPT = auto()
    EDGE_CHANGED = auto()
    EDGE_MISSING = auto()


_OF_EDGES = {"kept": Mark.EDGE_KEPT, "changed": Mark.EDGE_CHANGED, "unmatched": Mark.EDGE_MISSING}
_OF_ABSENT = {"word": Mark.WORD_ABSENT, "name": Mark.NAME_ABSENT}
_LOWER_BOUNDS, _UPPER_BOUNDS = {"more than", "at least"}, {"less than", "at most"}


def claim_start(text: str) -> int:
    return text.rfind(CONTEXT_END) + 1


def mark_wordpieces(
    config: ModelConfig, texts: Sequence[str], graphs: Sequence[Graph], pieces: Pieces
) -> list[list[int]]:
    """Rows of a position and a mark. Without `graphs` there are none for edges."""
    start = claim_start(texts[1])
    of_claim = [((0, start), Mark.CONTEXT), ((start, len(texts[1])), Mark.CLAIM)]
    evidence, second = read_terms(load_lexicon(config.lexicon), *texts)
    context, claim = [term for term in second if term.start < start], [term for term in second if term.start >= start]
    of_claim += _word_marks(claim, evidence, context)
    if graphs:
        _, side = match_for(config, texts, graphs)
        for (*nodes, _), status in zip(side.own.edges, side.statuses(), strict=True):
            spans = [side.own.spans[node] for node in nodes]
            of_claim += [(span, _OF_EDGES[status]) for span in spans if min(spans)[0] >= start]
    claimed = {key for term in claim for key in _keys(term)}
    of_evidence = [
        (term.span, Mark.SHARED_WITH_CLAIM) for term in evidence if _is_content(term) and claimed & _keys(term)
    ]
    rows = set()
    for marks, its_pieces in zip((of_evidence, of_claim), pieces, strict=True):
        for (_, mark), positions in zip(marks, _positions([span for span, _ in marks], its_pieces), strict=True):
            rows |= {(position, int(mark)) for position in positions}
    return [list(row) for row in sorted(rows)]


def _positions(spans: Sequence[Span], pieces: Sequence[tuple[int, Span]]) -> list[range]:
    return [range(*found or (0, 0)) for found in align_nodes(spans, pieces, truncated=False)]


def _is_content(term: Term) -> bool:
    return term.group in ("word", "name", "quantity", "negation")


def _keys(term: Term) -> set[object]:
    return _numbers(term.quantity) if term.quantity else {term.key}


def _word_marks(claim: list[Term], evidence: list[Term], context: list[Term]) -> Iterator[tuple[Span, Mark]]:
    claim, evidence = ([term for term in terms if term.group != "punctuation"] for terms in (claim, evidence))
    keys, known = [term.key for term in claim], [term.key for term in evidence]
    ngrams = {tuple(known[start : start + size]) for size in (1, 2, 4) for start in range(len(known))}
    # "Wi Fi" has "wifi", and "5 days" has "days".
    spellings = {one.word + other.word for one, other in pairwise(evidence)}
    spellings |= {word for term in evidence for word in term.word.split()}
    quantities, in_context = [term.quantity for term in evidence if term.quantity], {term.key for term in context}
    for index, term in enumerate(claim):
        if (term.key,) in ngrams or term.word in spellings:
            yield term.span, Mark.IN_EVIDENCE
        elif term.key in in_context:
            yield term.span, Mark.IN_CONTEXT
        elif term.group in _OF_ABSENT:
            yield term.span, _OF_ABSENT[term.group]
        if term.quantity:
            yield term.span, compare_amounts(term.quantity, quantities)
        for size, mark in ((2, Mark.BIGRAM_IN_EVIDENCE), (4, Mark.FOUR_GRAM_IN_EVIDENCE)):
            if index + 1 >= size and tuple(keys[index + 1 - size : index + 1]) in ngrams:
                yield term.span, mark


def _numbers(quantity: Quantity) -> set[object]:
    """As written. A date is its parts, so that "14 March 2026" has both "March 14" and "2026"."""
    if quantity.unit != DATE or not (date := re.fullmatch(r"(\d*)-(\d+)-(\d+)", str(quantity.values[0]))):
        return set(quantity.values)
    return {f"month {date[2]}", *(Fraction(part) for part in (date[1], date[3]) if part.strip("0"))}


def compare_amounts(claimed: Quantity, given: Sequence[Quantity]) -> Mark:
    """How a quantity of the claim stands to those of the evidence."""
    if claimed.unit == DATE:
        return Mark.AMOUNT_EQUAL if any(_numbers(claimed) <= _numbers(one) for one in given) else Mark.AMOUNT_ABSENT
    unit = claimed.unit.base
    alike = [one for one in given if _may_be_alike(unit, one.unit.base)]
    amounts = {amount for one in alike for amount in one.amounts}
    plain = {number for one in alike if not unit or one.unit.base != unit for number in _numbers(one)}
    if set(claimed.amounts) <= amounts or set(claimed.values) <= plain:
        return Mark.AMOUNT_EQUAL
    if set(claimed.values) <= {number for one in given for number in _numbers(one)}:
        return Mark.AMOUNT_IN_OTHER_UNIT
    numbers = sorted(amount for amount in amounts if isinstance(amount, Fraction))
    low, high = claimed.amounts[0], claimed.amounts[-1]
    if isinstance(low, str) or isinstance(high, str):
        return Mark.AMOUNT_ABSENT
    # "Up to 32 kg" is true of a bag of 23 kg, but misstates a limit of "up to 23 kg".
    measured = [one for one in alike if not {claimed.bound, one.bound} <= _LOWER_BOUNDS | _UPPER_BOUNDS]
    if any(all(_is_within(amount, low, high, claimed.bound) for amount in one.amounts) for one in measured):
        return Mark.AMOUNT_WITHIN
    groups = (group for size in (2, 3) for group in combinations(numbers[:_MAX_SUMMANDS], size))
    is_derived = low == high and any(low in (sum(group), group[1] - group[0]) for group in groups)
    return Mark.AMOUNT_DERIVED if is_derived else Mark.AMOUNT_ABSENT


def _may_be_alike(one: str, other: str) -> bool:
    """Records and tables give a unit, or its "per month", in a key or not at all."""
    return one in ("", other, other.partition("/")[0]) or other in ("", one.partition("/")[0])


def _is_within(number: Fraction | str, low: Fraction, high: Fraction, bound: str) -> bool:
    if isinstance(number, str):
        return False
    if bound in _LOWER_BOUNDS:
        return low < number <= 2 * low
    if bound in _UPPER_BOUNDS:
        return high / 2 <= number < high
    margin = abs(high) / 10 if bound else 0  # "about"
    return low - margin <= number <= high + margin


def word_targets(text: str, spans: Sequence[Span] | None, pieces: Pieces) -> list[list[int]]:
    """Rows of a position in the claim, and 1 if it is in one of the unsupported `spans`. None if they are not known."""
    if spans is None:
        return []
    whole, *unsupported = _positions([(claim_start(text), len(text)), *spans], pieces[1])
    return [[position, int(any(position in found for found in unsupported))] for position in whole]


def word_verdicts(text: str, word_logits: np.ndarray, pieces: Pieces) -> list[tuple[Span, float]]:
    """Each word of the claim that was read, and the probability that it is unsupported."""
    spans = [word.span() for word in _WORD.finditer(text, claim_start(text))]
    probabilities = np.exp(word_logits - np.logaddexp(word_logits, 0))
    found = zip(spans, _positions(spans, pieces[1]), strict=True)
    return [(span, float(probabilities[positions].max())) for span, positions in found if positions]

"""What differs between two wordings of one passage, in a reader's terms."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from ...modeling.graph import Graph, Span
from ...modeling.match_evidence import FAMILIES
from ...modeling.match_findings import Finding, Kind
from ...modeling.match_lexicon import load_lexicon
from ...modeling.match_pairing import Side, match
from ...preprocessing.anchors import hull
from ...preprocessing.documents.cleaning import tokens_of
from ...preprocessing.documents.document import CELL_BORDER, UNREAD

# A reader sees these whatever the model says. Of two that are about the same words, the first is named.
NEVER_FOLDED = {
    Kind.NUMBERS_SWAPPED: "number",
    Kind.NAMES_SWAPPED: "party",
    Kind.VOICE_REVERSES_ROLES: "party",
    Kind.DATE_CHANGED: "date",
    **dict.fromkeys([Kind.NUMBER_CHANGED, Kind.UNIT_CHANGED, Kind.BOUND_CHANGED, Kind.NUMBER_UNMATCHED], "number"),
    Kind.NEGATION_CHANGED: "negation",
    Kind.MODAL_CHANGED: "modal",
    Kind.CONDITION_CHANGED: "condition",
    Kind.DOUBT_DROPPED: "condition",
    Kind.NAME_CHANGED: "party",
    Kind.NAME_UNMATCHED: "party",
}
# So with these where they are the whole of an edit. Inside a stretch that was rewritten, they mostly come by chance.
SIGNIFICANT_IF_ONLY_EDIT = {
    Kind.OPPOSITE: "opposite",
    Kind.QUANTIFIER_CHANGED: "quantifier",
    Kind.CONJUNCTION_CHANGED: "and/or",
    Kind.PREPOSITION_CHANGED: "preposition",
    Kind.TENSE_CHANGED: "tense",
    Kind.PLURAL_CHANGED: "plural",
    Kind.WORDING_SWAPPED: "order",
}
_HARMLESS = {
    Kind.NUMBER_RESPELLED: "spelling",
    Kind.SPELLING_CHANGED: "spelling",
    Kind.CASE_CHANGED: "case",
    Kind.PUNCTUATION_CHANGED: "punctuation",
}
_UNEXPLAINED = (Kind.WORDING_REPLACED, Kind.WORDING_UNMATCHED)
_WHOLE_TEXT_KINDS = (Kind.TEXT_DIFFERS, Kind.MORE_WORDS)
_MOST_LONE_EDITS, _SHORT_EDIT_WORDS = 2, 3
_TEXT_FAMILIES = [family for name, family in FAMILIES.items() if name != "structure"]

_LITERAL = regex.compile(
    rf"""(?P<unread>{UNREAD.pattern})
    | (?P<address>(?<![\w.+-])(?:[\w.+-]++@|https?://|www\.)\w[^\s<>"]*(?<![.,;:!?)\]'])
        | (?<![\w.-])(?:[\w-]++\.)+(?:com|org|net|gov|edu|io)\b)
    | (?P<numbering>^\(?(?:\d+(?:\.\d+)*|\w)[.)](?=\ ))
    | (?P<symbol>\[[\ xX]\] | (?!{CELL_BORDER})[\p{{So}}\p{{Sm}}\p{{Co}}] | (?<![\w)]\ ?)-(?=\ ?\p{{Sc}}|\ \d))""",
    regex.VERBOSE,
)
_AMOUNT = re.compile(r"\(?[$€£¥]?\d[\d,.]*(?<!\D)%?\)?")
_AGENTS, _PATIENTS = ("ARG1", "nsubj"), ("ARG2", "ARG3", "obj", "iobj")
# These say the same either way round, or are no verbs. The rules for the texts see what else is swapped.
_NO_DIRECTION = re.compile(r"(?i)be|is|are|was|were|been|'s|of|and|or|with|in|on|at|to|from|for|by|as|than|\W+")


class Change(NamedTuple):
    kind: str
    old_span: Span  # empty, at its place, where one side has nothing
    new_span: Span
    is_decisive: bool = False
    description: str = ""  # where "old → new" would not say it

    @property
    def spans(self) -> tuple[Span, Span]:
        return self.old_span, self.new_span


class Differences(NamedTuple):
    changes: list[Change]  # the decisive ones first
    edits: list[tuple[Span, Span]]  # every run of words that differs
    has_other_words: bool  # which no rule knows to mean the same


def compare_wordings(texts: Sequence[str], graphs: Sequence[Graph]) -> Differences:
    sides, edits = match(texts, graphs), list(word_edits(*texts))
    findings = list(_findings(sides))
    decisive: list[Change] = []
    _add(decisive, list(_literal_changes(texts, edits)))
    _add(decisive, [Change("party", *spans, True, description) for description, spans in reversed_roles(sides)])
    for name, kind in NEVER_FOLDED.items():
        _add(decisive, [_decisive(texts, name, kind, spans) for found, spans in findings if found == name])
    if len(edits) <= _MOST_LONE_EDITS:
        lone = [edit for edit in edits if _is_short(texts, edit)]
        alone = [(name, spans) for name, spans in findings if any(_overlap(spans, edit) for edit in lone)]
        _add(
            decisive,
            [
                _decisive(texts, name, SIGNIFICANT_IF_ONLY_EDIT[name], spans)
                for name, spans in alone
                if name in SIGNIFICANT_IF_ONLY_EDIT
            ],
        )
        _add(decisive, [Change("defined term", *edit, True) for edit in lone if _is_defined_term(texts, edit)])
    widened: list[Change] = []
    _add(widened, [_widened(texts, change, edits) for change in decisive])
    decisive = widened
    rest = [Change(_minor_kind(texts, edit, findings), *edit) for edit in edits if not _is_covered(edit, decisive)]
    changes = [*sorted(decisive, key=lambda change: change.new_span), *rest]
    return Differences(changes, edits, any(name in _UNEXPLAINED for name, _ in findings))


def _literal_changes(texts: Sequence[str], edits: list[tuple[Span, Span]]) -> Iterator[Change]:
    """Edits in what is not language, so that no model can know it to mean the same."""
    literals = [list(_LITERAL.finditer(text)) for text in texts]
    for edit in edits:
        old, new = (
            [one for one in found if one.start() < end and start < one.end()]
            for found, (start, end) in zip(literals, edit, strict=True)
        )
        if [one[0] for one in old] != [one[0] for one in new]:
            spans = hull([one.span() for one in old] or [edit[0]]), hull([one.span() for one in new] or [edit[1]])
            yield Change(str((old + new)[0].lastgroup), *spans, True)
    if re.sub("[()]", "", texts[0]).split() == re.sub("[()]", "", texts[1]).split():
        for one, other in zip(*map(_AMOUNT.finditer, texts), strict=False):
            if one[0] != other[0]:  # in accounts, (500) is -500
                yield Change("number", one.span(), other.span(), True)


def word_edits(old: str, new: str) -> Iterator[tuple[Span, Span]]:
    """The runs of words that differ."""
    tokens = [tokens_of(old), tokens_of(new)]
    blocks = Indel.opcodes(*([token[0] for token in side] for side in tokens)).as_matching_blocks()
    ends = [0, 0]
    for number, (*starts, size) in enumerate(blocks):
        is_inside = 0 < number < len(blocks) - 1 and (blocks[number + 1].a, blocks[number + 1].b) != (
            starts[0] + 1,
            starts[1] + 1,
        )
        if size == 1 and is_inside and len(tokens[0][starts[0]][0]) < 3:
            continue  # a comma or an "of" would cut a rewritten stretch to pieces
        if starts != ends:
            yield _span(tokens[0], ends[0], starts[0]), _span(tokens[1], ends[1], starts[1])
        ends = [start + size for start in starts]


def _span(tokens: list, first: int, stop: int) -> Span:
    place = tokens[first - 1].end() if first else 0
    return (tokens[first].start(), tokens[stop - 1].end()) if first < stop else (place, place)


def _findings(sides: Sequence[Side]) -> Iterator[tuple[Kind, tuple[Span, Span]]]:
    """Each with its spans in the old text and the new."""
    for number, side in enumerate(sides):
        found: list[Finding] = [finding for family in _TEXT_FAMILIES for finding in family.find(side)]
        for finding in found:
            if finding.span and finding.other_span:
                yield finding.kind, (finding.other_span, finding.span) if number else (finding.span, finding.other_span)


def _decisive(texts: Sequence[str], name: Kind, kind: str, spans: tuple[Span, Span]) -> Change:
    old, new = (text[slice(*span)] for text, span in zip(texts, spans, strict=True))
    description = f'"{old}" now bears on other words' if old.lower() == new.lower() and kind != "party" else ""
    return Change(
        kind, *spans, True, "who acts on whom is reversed" if name == Kind.VOICE_REVERSES_ROLES else description
    )


def _widened(texts: Sequence[str], change: Change, edits: list[tuple[Span, Span]]) -> Change:
    """To the edit that it is part of, where that says more: "will obtain → has obtained", and not that "will" is gone.

    In a stretch that was rewritten, a capitalised word alone says little, and words of two edits pair only by chance.
    """
    touched = [edit for edit in edits if _overlap(change.spans, edit)]
    if (
        not touched
        or change.kind in _LITERAL.groupindex
        or (change.description and (change.kind == "party" or len(edits) <= _MOST_LONE_EDITS))
    ):
        return change
    is_inside = _is_covered(change.spans, [Change("", *touched[0])])
    is_by_chance = len(touched) > 1 and len(edits) > _MOST_LONE_EDITS and not _is_short(texts, touched[0])
    if is_by_chance or (is_inside and (change.kind == "party" or _is_short(texts, touched[0]))):
        return Change(change.kind, *touched[0], is_decisive=True)
    return change


def _is_short(texts: Sequence[str], edit: tuple[Span, Span]) -> bool:
    return all(len(text[slice(*span)].split()) <= _SHORT_EDIT_WORDS for text, span in zip(texts, edit, strict=True))


def _add(changes: list[Change], candidates: list[Change]) -> None:
    """Both texts report most findings, and a swap is a change of each of its parties too."""
    for candidate in candidates:
        if not any(_overlap(candidate.spans, change.spans) for change in changes):
            changes.append(candidate)


def _overlap(one: Sequence, other: Sequence) -> bool:
    return any(max(a[0], b[0]) < min(a[1], b[1]) for a, b in zip(one, other, strict=True))


def _is_covered(edit: tuple[Span, Span], changes: list[Change]) -> bool:
    return all(
        start == end or any(span[0] <= start and end <= span[1] for span in (change.spans[side] for change in changes))
        for side, (start, end) in enumerate(edit)
    )


def _is_defined_term(texts: Sequence[str], edit: tuple[Span, Span]) -> bool:
    """Inside a sentence, "Confidential Information" is something else than "confidential information"."""
    old, new = (text[slice(*span)] for text, span in zip(texts, edit, strict=True))
    is_inside = all(text[max(start - 2, 0) : start][:1].islower() for text, (start, _) in zip(texts, edit, strict=True))
    return is_inside and old.lower() == new.lower() and (old.istitle() or new.istitle())


def _minor_kind(texts: Sequence[str], edit: tuple[Span, Span], findings: list[tuple[Kind, tuple[Span, Span]]]) -> str:
    if not any(character.isalnum() for text, span in zip(texts, edit, strict=True) for character in text[slice(*span)]):
        return "punctuation"
    kinds = {_HARMLESS.get(name) for name, spans in findings if name not in _WHOLE_TEXT_KINDS and _overlap(spans, edit)}
    return (kinds.pop() if len(kinds) == 1 else None) or "wording"


def reversed_roles(sides: Sequence[Side]) -> Iterator[tuple[str, tuple[Span, Span]]]:
    """A description, and the words from one party to the other in each text."""
    old, new, partners = sides[0].own, sides[0].other, sides[0].pairing.partners

    def parties(head: int, roles: Sequence[str]) -> list[int]:
        return [node for role in roles for node in old.dependents.get((head, role), []) if node in partners]

    def has(head: int, party: int, roles: Sequence[str]) -> bool:
        return any(new.has(partners[head], partners[party], role) for role in roles)

    for head in sorted(partners):
        for agent in parties(head, _AGENTS):
            for patient in parties(head, _PATIENTS):
                is_swapped = (
                    has(head, agent, _PATIENTS) and has(head, patient, _AGENTS) and not has(head, agent, _AGENTS)
                )
                if is_swapped and not _NO_DIRECTION.fullmatch(old.words[head]):
                    nodes = [head, agent, patient]
                    spans = hull([old.spans[at] for at in nodes]), hull([new.spans[partners[at]] for at in nodes])
                    yield f"who {_third_person(old.words[head], new.words[partners[head]])} whom is reversed", spans


def _third_person(*forms: str) -> str:
    """Of a verb, if one of its forms is the plain one. "paid" reads well as it is."""
    is_inflected = load_lexicon().is_inflected
    verb = min(forms, key=is_inflected).lower()
    if is_inflected(verb):
        return f"is {verb}" if verb.endswith("ing") else verb
    return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")

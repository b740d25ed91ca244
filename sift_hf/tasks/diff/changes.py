"""What differs between two wordings of one passage, in a reader's terms."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product, takewhile
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from ...modeling.graph import Graph, Span
from ...modeling.match_alignment import alignment_of
from ...modeling.match_evidence import FAMILIES
from ...modeling.match_findings import Finding, Kind
from ...modeling.match_lexicon import load_lexicon
from ...modeling.match_pairing import Side, match
from ...modeling.match_terms import WORDS, Term
from ...preprocessing.anchors import hull
from ...preprocessing.documents.cleaning import tokens_of
from ...preprocessing.documents.document import CELL_BORDER, UNREAD
from .wordiness import EMPTY_WORDS, FALSE_SYNONYMS, LIGHT_VERBS, wordy_spans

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
_MOST_LONE_EDITS, _SHORT_EDIT_WORDS, _LONGEST_NAMED = 2, 3, 6
REWRITTEN = "rewritten"
_LIGHT_KEYS = set(map(load_lexicon().word_key, LIGHT_VERBS))
_FALSE_SYNONYM_KEYS = set(map(load_lexicon().word_key, FALSE_SYNONYMS))
_DERIVED = re.compile("(?<=...)(?:ment|ation|ion|ance|ence|al|ly|ness)$")
_STAND_INS = ("auxiliary", "pronoun", "filler")
_OPENS_CLAUSE = ("which", "who", "whom", "whose", "that", "where")
_ENDS_IN_LIST = re.compile(r"\b(?:and|or)(?: [\w'-]+){1,3}$")
_PHRASE_AFTER_LIST = re.compile(r"ing, \w+ing (?:for|of|in|to)(?: [\w'-]+){1,3}$")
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
_BEFORE_VERB = re.compile(r"\b(?:shall|must|may|will|can|should|to|not)(?: \w+ly)? $")
_AGENTS, _PATIENTS = ("ARG1", "nsubj"), ("ARG2", "ARG3", "obj", "iobj")
# These say the same either way round, or are no verbs. The rules for the texts see what else is swapped.
_NO_DIRECTION = re.compile(r"(?i)be|is|are|was|were|been|'s|of|and|or|with|in|on|at|to|from|for|by|as|than|\W+")


Edit = tuple[Span, Span]  # in the old text and the new


class Change(NamedTuple):
    kind: str
    old_span: Span  # empty, at its place, where one side has nothing
    new_span: Span
    is_decisive: bool = False
    description: str = ""  # where "old → new" would not say it

    @property
    def spans(self) -> Edit:
        return self.old_span, self.new_span


class Differences(NamedTuple):
    changes: list[Change]  # the decisive ones first
    edits: list[Edit]  # every run of words that differs
    has_synonyms: bool  # by the lexicon
    has_other_words: bool  # which no rule knows to mean the same


def compare_wordings(texts: Sequence[str], graphs: Sequence[Graph]) -> Differences:
    sides, edits, wordy = match(texts, graphs), list(word_edits(*texts)), wordy_spans(texts)
    findings = [(name, spans) for name, spans in _findings(sides) if not is_inside(spans, wordy)]
    terms = [_Terms(alignment_of(side).terms) for side in sides]
    unexplained = _unexplained_words(terms, edits)
    unmatched = list(_unmatched_words(terms, edits, unexplained, findings))
    synonyms = [spans for name, spans in findings if name == Kind.SYNONYM]
    decisive: list[Change] = []
    _add(decisive, list(_literal_changes(texts, edits)))
    _add(decisive, [Change("party", *spans, True, description) for description, spans in reversed_roles(sides)])
    for name, kind in NEVER_FOLDED.items():
        _add(decisive, [_decisive(texts, name, kind, spans) for found, spans in findings if found == name])
    if len(edits) <= _MOST_LONE_EDITS:
        lone = [edit for edit in edits if _is_short(texts, edit)]
        for name, spans in findings:
            if name in SIGNIFICANT_IF_ONLY_EDIT and any(_overlap(spans, edit) for edit in lone):
                _add(decisive, [_decisive(texts, name, SIGNIFICANT_IF_ONLY_EDIT[name], spans)])
        _add(decisive, [Change("defined term", *edit, True) for edit in lone if _is_defined_term(texts, edit)])
    _add(decisive, [Change("content", *spans, True) for spans in unmatched])
    _add(decisive, [Change("content", *spans, True) for spans in synonyms if _has_false_synonym(terms, spans)])
    _add(decisive, [Change("comma", *edit, True) for edit in edits if _is_attaching_comma(texts, edit)])
    changes = _by_edit(texts, decisive, edits)
    changes += [Change(_minor_kind(texts, edit, findings), *edit) for edit in edits if not _is_covered(edit, changes)]
    described = [
        change._replace(description=change.description or _describe(texts, terms, change)) for change in changes
    ]
    replaced = [spans for name, spans in findings if name in _UNEXPLAINED]
    others = [(side, term) for pair in replaced for side in (0, 1) for term in terms[side].within(pair[side])]
    return Differences(described, edits, bool(synonyms), any(unexplained(side, term) for side, term in others))


class _Terms:
    def __init__(self, terms: Sequence[Term]) -> None:
        self.all = [term for term in terms if term.group != "punctuation"]
        self._ends = [term.end for term in self.all]

    def within(self, span: Span) -> list[Term]:
        following = islice(self.all, bisect_right(self._ends, span[0]), None) if span[0] < span[1] else ()
        return list(takewhile(lambda term: term.start < span[1], following))


def _unexplained_words(terms: Sequence[_Terms], edits: list[Edit]) -> Callable[[int, Term], bool]:
    """A test of a side's word: it is neither empty, a light verb in a phrase, nor related to one in the other text."""
    by_edit = [[terms[side].within(edit[side]) for edit in edits] for side in (0, 1)]
    in_phrase = [{term.span for found in side if len(found) > 1 for term in found} for side in by_edit]

    def is_unexplained(side: int, term: Term) -> bool:
        return not (
            term.word in EMPTY_WORDS
            or (term.key in _LIGHT_KEYS and term.span in in_phrase[side])
            or any(_are_related(term, one) for found in by_edit[1 - side] for one in found if one.word != term.word)
        )

    return is_unexplained


def _unmatched_words(
    terms: Sequence[_Terms],
    edits: list[Edit],
    is_unexplained: Callable[[int, Term], bool],
    findings: list[tuple[Kind, Edit]],
) -> Iterator[Edit]:
    """Edits that add or drop a content word which nothing in the other text stands for."""
    spans = [spans for name, spans in findings if name == Kind.WORDING_UNMATCHED]
    alone = [[term for pair in spans for term in terms[side].within(pair[side])] for side in (0, 1)]
    keys = [{term.key for term in terms[side].all} for side in (0, 1)]
    for edit in edits:
        for side in (0, 1):
            own, other = terms[side].within(edit[side]), terms[1 - side].within(edit[1 - side])
            words = [term for term in own if term in alone[side] and is_unexplained(side, term)]
            # "is" stands for "constitutes", and "it" for what the other text has named before.
            stand_ins = [term for term in other if term.group in _STAND_INS and term.key not in ("the", "a")]
            if len(words) > len(stand_ins) and not (stand_ins and all(term.key in keys[1 - side] for term in words)):
                yield edit


def _are_related(one: Term, other: Term) -> bool:
    """As "commencement" is to "start", and "payment" to "pay"."""
    stems = [{term.word, _DERIVED.sub("", term.word), _DERIVED.sub("e", term.word)} for term in (one, other)]
    return any(one.lexicon.relation_of(*pair) == "synonym" or pair[0] == pair[1] for pair in product(*stems))


def _has_false_synonym(terms: Sequence[_Terms], spans: Edit) -> bool:
    return any(term.key in _FALSE_SYNONYM_KEYS for side in (0, 1) for term in terms[side].within(spans[side]))


def _is_attaching_comma(texts: Sequence[str], edit: Edit) -> bool:
    """One that decides whether a phrase belongs to the last item or to all, or whether a clause narrows its noun."""
    if sorted(text[slice(*span)].strip() for text, span in zip(texts, edit, strict=True)) != ["", ","]:
        return False
    before, after = texts[1][: edit[1][0]], texts[1][edit[1][1] :].split() or [""]
    word, lexicon = after[0].lower(), load_lexicon()
    is_preposition = lexicon.function_words.get((word,), ("",))[0] == "preposition"
    if word in ("and", "or"):  # "storing, packing for shipment(,) or distribution"
        return bool(_PHRASE_AFTER_LIST.search(before))
    follows_list = bool(_ENDS_IN_LIST.search(before))
    return word in _OPENS_CLAUSE or (word.endswith("ed") and word.isalpha()) or (is_preposition and follows_list)


def _by_edit(texts: Sequence[str], decisive: list[Change], edits: list[Edit]) -> list[Change]:
    """Each as the whole of its edit: "will obtain → has obtained", and not that "will" is gone.

    Words that a rule has paired across edits do not correspond, so each of those edits is a change of its own.
    """
    changes: list[Change] = []
    for change in decisive:
        touched = [edit for edit in edits if _overlap(change.spans, edit)]
        is_whole = all(_is_covered(edit, [change]) for edit in touched)
        crosses_cells = any(CELL_BORDER in texts[side][slice(*edit[side])] for edit in touched for side in (0, 1))
        if is_whole or crosses_cells or change.description or change.kind in _LITERAL.groupindex:
            _add(changes, [change])
        elif len(touched) == 1:
            old, new = (
                hull([one, own] if own[0] < own[1] else [one]) for one, own in zip(*touched, change.spans, strict=True)
            )
            _add(changes, [Change(change.kind, old, new, True)])
        else:
            _add(changes, [Change(change.kind, *edit, True) for edit in touched])
    return sorted(changes, key=lambda change: change.new_span)


def _describe(texts: Sequence[str], terms: Sequence[_Terms], change: Change) -> str:
    """Empty where "old → new" says it, which is where the two sides are short and of a kind."""
    old, new = (side.within(span) for side, span in zip(terms, change.spans, strict=True))
    if not (old and new) or change.kind in _LITERAL.groupindex:
        return ""
    if max(len(old), len(new)) > _LONGEST_NAMED:
        return REWRITTEN
    groups = [{"word" if term.group in WORDS else term.group for term in side} for side in (old, new)]
    if groups[0] & groups[1] or (len(old) == len(new) == 1 and "word" in groups[0] | groups[1]) or change.is_decisive:
        return ""
    removed, added = (texts[at][side[0].start : side[-1].end] for at, side in enumerate((old, new)))
    return f'removed "{removed}", added "{added}"'


def _literal_changes(texts: Sequence[str], edits: list[Edit]) -> Iterator[Change]:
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


def word_edits(old: str, new: str) -> Iterator[Edit]:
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


def _findings(sides: Sequence[Side]) -> Iterator[tuple[Kind, Edit]]:
    """Each with its spans in the old text and the new."""
    for number, side in enumerate(sides):
        found: list[Finding] = [finding for family in _TEXT_FAMILIES for finding in family.find(side)]
        for finding in found:
            if finding.span and finding.other_span:
                yield finding.kind, (finding.other_span, finding.span) if number else (finding.span, finding.other_span)


def _decisive(texts: Sequence[str], name: Kind, kind: str, spans: Edit) -> Change:
    old, new = (text[slice(*span)] for text, span in zip(texts, spans, strict=True))
    description = f'"{old}" now bears on other words' if old.lower() == new.lower() and kind != "party" else ""
    return Change(
        kind, *spans, True, "who acts on whom is reversed" if name == Kind.VOICE_REVERSES_ROLES else description
    )


def is_inside(spans: Edit, regions: Sequence[Sequence[Span]]) -> bool:
    return all(
        start == end or any(first <= start and end <= last for first, last in side)
        for (start, end), side in zip(spans, regions, strict=True)
    )


def _is_short(texts: Sequence[str], edit: Edit) -> bool:
    return all(len(text[slice(*span)].split()) <= _SHORT_EDIT_WORDS for text, span in zip(texts, edit, strict=True))


def _add(changes: list[Change], candidates: list[Change]) -> None:
    """Both texts report most findings, and a swap is a change of each of its parties too."""
    for candidate in candidates:
        if not any(_overlap(candidate.spans, change.spans) for change in changes):
            changes.append(candidate)


def _overlap(one: Sequence, other: Sequence) -> bool:
    return any(max(a[0], b[0]) < min(a[1], b[1]) for a, b in zip(one, other, strict=True))


def _is_covered(edit: Edit, changes: list[Change]) -> bool:
    return is_inside(edit, [[change.spans[side] for change in changes] for side in (0, 1)])


def _is_defined_term(texts: Sequence[str], edit: Edit) -> bool:
    """Inside a sentence, "Confidential Information" is something else than "confidential information"."""
    old, new = (text[slice(*span)] for text, span in zip(texts, edit, strict=True))
    is_inside = all(text[max(start - 2, 0) : start][:1].islower() for text, (start, _) in zip(texts, edit, strict=True))
    return is_inside and old.lower() == new.lower() and (old.istitle() or new.istitle())


def _minor_kind(texts: Sequence[str], edit: Edit, findings: list[tuple[Kind, Edit]]) -> str:
    if not any(character.isalnum() for text, span in zip(texts, edit, strict=True) for character in text[slice(*span)]):
        return "punctuation"
    kinds = {_HARMLESS.get(name) for name, spans in findings if name not in _WHOLE_TEXT_KINDS and _overlap(spans, edit)}
    return (kinds.pop() if len(kinds) == 1 else None) or "wording"


def reversed_roles(sides: Sequence[Side]) -> Iterator[tuple[str, Edit]]:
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
                    yield _reversal(old.text[: old.spans[head][0]], old.words[head], new.words[partners[head]]), spans


def _reversal(before: str, *forms: str) -> str:
    """A plain form is a verb only after a modal or "to": "liable" is none. "paid" reads well as it is."""
    is_inflected = load_lexicon().is_inflected
    verb = min(forms, key=is_inflected).lower()
    if is_inflected(verb):
        verb = f"is {verb}" if verb.endswith("ing") else verb
    elif any(map(is_inflected, forms)) or _BEFORE_VERB.search(before):
        verb = re.sub(r"(?<=[^aeiou])y$", "ie", verb) + ("es" if verb.endswith(("s", "sh", "ch", "x", "o")) else "s")
    else:
        return f'the parties to "{verb}" are swapped'
    return f"who {verb} whom is reversed"

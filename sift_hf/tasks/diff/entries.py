"""Passages as every report shows them: with a place, a headline and marked words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...preprocessing.documents.cleaning import shortened
from ...preprocessing.documents.document import UNREAD, BlockKind
from ..reports import Piece, mark
from .changes import REWRITTEN
from .consequences import consequence
from .passages import Passage

_MOST_NAMED, _MOST_PLACES = 3, 12
_FIRM_KINDS = ("number", "date", "modal", "negation", "condition")  # which are named even in a rewritten passage
_TERM_KINDS = {"party", "defined term", "wording", "spelling", "case", "plural", "content", "address"}


class Entry(NamedTuple):
    """One passage, or a run of passages that were added, removed, moved or left as they were."""

    status: str  # a passage's, or "moved"
    passages: list[Passage]

    @property
    def matters(self) -> bool:
        return self.status in ("changed", "added", "removed")

    @property
    def place(self) -> str:
        """A section that was added or removed goes by its own heading."""
        return self.passages[min(len(self.passages) - 1, _opens_section(self.passages[0]))].place

    @property
    def headline(self) -> str:
        """The first few changes, which are those that a rule has found."""
        passage = self.passages[0]
        if self.status not in ("changed", "reworded"):
            return f"{len(self.passages)} sentences" if len(self.passages) > 1 else ""
        changes = [
            change for change in passage.changes if change.is_decisive or change.kind not in ("punctuation", "link")
        ] or passage.changes
        # The edits would only repeat a description.
        if any(change.is_decisive and change.description not in ("", REWRITTEN) for change in changes):
            changes = [change for change in changes if change.is_decisive]
        named = list(dict.fromkeys(map(passage.describe, changes)))
        if REWRITTEN in named or _is_heavy(passage):
            firm = [one for one in changes if one.kind in _FIRM_KINDS or (one.is_decisive and one.description)]
            named = list(dict.fromkeys([REWRITTEN, *map(passage.describe, firm)]))
        more = [f"and {len(named) - _MOST_NAMED} more"] * (len(named) > _MOST_NAMED)
        return "; ".join(named[:_MOST_NAMED] + more + ["moved"] * passage.link.is_moved)

    @property
    def remarks(self) -> list[str]:
        """What every report says under the text."""
        passage = self.passages[0]
        remarks = [one.description for one in passage.changes if one.kind == "link" and not one.is_decisive]
        if used_in := list(dict.fromkeys(place for one in self.passages for place in one.used_in)):
            remarks.append(f"The term is used in {listed_places(used_in, ', ')}.")
        if any(one.is_untracked for one in self.passages):
            remarks.append("Untracked: the new file tracks other edits, and not all of this one.")
        return remarks + [passage.note] * bool(passage.note)

    @property
    def lead(self) -> str:
        """For a list that does not show the text."""
        text = self.passages[0].texts[self.status != "removed"]
        return (
            self.headline
            if self.status == "changed" and self.headline != REWRITTEN
            else shortened(text, 90) + f" ({self.headline})" * bool(self.headline)
        )

    def side(self, side: int) -> list[Piece]:
        """The old or the new text, with the words that differ marked, and with its paragraphs."""
        if self.status in ("changed", "reworded"):
            return mark(self.passages[0].texts[side], [edit[side] for edit in self.passages[0].edits])
        parts = [
            ("\n" if passage.sentences(side)[0].opens_block else " ") + passage.texts[side]
            for passage in self.passages
            if passage.texts[side]
        ]
        return [Piece("".join(parts).strip(), False)] if parts else []

    def redline(self) -> Iterator[tuple[str, str]]:
        """One text in pieces, each "kept", "removed" or "added"."""
        if self.status not in ("changed", "reworded"):
            [piece] = self.side(self.status != "removed")
            lines = piece.text.split("\n")
            yield (
                "kept",
                " ".join(lines[len(lines) > 1 and _opens_section(self.passages[0]) :]),
            )  # the place has the heading
            return
        (old, new), position = self.passages[0].texts, 0
        for old_span, (start, end) in self.passages[0].edits:
            removed = old[slice(*old_span)]
            yield "kept", new[position:start] + " " * (start == end > 0 and old[old_span[0] - 1] == " ")
            yield from (("removed", removed), ("added", new[start:end]))
            yield "kept", " " * (start == end == 0 and bool(removed))
            position = max(position, end)
        yield "kept", new[position:]


def _is_heavy(passage: Passage) -> bool:
    """More than a few edits, which take in over a third of the text."""
    edited = sum(end - start for edit in passage.edits for start, end in edit)
    return len(passage.edits) > _MOST_NAMED and 3 * edited > sum(map(len, passage.texts))


def listed_places(places: Sequence[str], joint: str) -> str:
    more = [f"and {len(places) - _MOST_PLACES} more"] * (len(places) > _MOST_PLACES)
    return joint.join([*places[:_MOST_PLACES], *more])


def list_entries(passages: Sequence[Passage]) -> list[Entry]:
    """In the new text's order."""
    entries: list[Entry] = []
    for passage in passages:
        status = "moved" if passage.status == "same" and passage.link.is_moved else passage.status
        if entries and entries[-1].status == status and _goes_on(entries[-1], passage):
            entries[-1].passages.append(passage)
        else:
            entries.append(Entry(status, [passage]))
    return entries


def _goes_on(entry: Entry, passage: Passage) -> bool:
    """A new section is an entry of its own."""
    if entry.status not in ("added", "removed"):
        return entry.status in ("same", "moved")
    side = int(entry.status == "added")
    last, sentence = entry.passages[-1].sentences(side)[-1], passage.sentences(side)[0]
    is_same_section = sentence.block.headings == last.block.headings and not _opens_section(passage)
    return (is_same_section or _opens_section(entry.passages[-1])) and passage.note == entry.passages[-1].note


def _opens_section(passage: Passage) -> bool:
    return passage.sentences(int(bool(passage.link.new)))[0].block.kind == BlockKind.HEADING


def by_weight(entries: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """Those that matter, the most important first, and those that are folded."""
    folded = [entry for entry in entries if entry.status in ("reworded", "moved")]
    return sorted(
        (entry for entry in entries if entry.matters), key=lambda entry: consequence(entry.passages), reverse=True
    ), folded


def with_repeats(entries: Sequence[Entry]) -> list[list[Entry]]:
    """A term that is replaced throughout is one change to a reader."""
    groups: dict[object, list[Entry]] = {}
    for entry in entries:
        passage = entry.passages[0]
        edits = {
            tuple(text[slice(*span)] for text, span in zip(passage.texts, edit, strict=True)) for edit in passage.edits
        }
        is_term = bool(edits) and {change.kind for change in passage.changes} <= _TERM_KINDS and not entry.remarks
        groups.setdefault((entry.status, frozenset(edits)) if is_term else id(entry), []).append(entry)
    return list(groups.values())


def summarise(entries: Sequence[Entry]) -> str:
    counts, passages = Counter(entry.status for entry in entries), [one for entry in entries for one in entry.passages]
    listed = ", ".join(f"{counts[status]:,} {status}" for status in ("changed", "added", "removed") if counts[status])
    folded = ", ".join(f"{counts[status]:,} {status}" for status in ("reworded", "moved") if counts[status])
    verdict = f"{listed or 'No change of meaning'}; {folded}." if folded else f"{listed or 'No change'}."
    one_sided = defaultdict(list)
    for passage in passages:
        if passage.status == "same" and passage.note:
            one_sided[passage.note].append("".join(passage.texts))
    notes = [f'{note}: "{shortened(" ".join(texts), 200)}".' for note, texts in one_sided.items()]
    if untracked := sum(any(one.is_untracked for one in entry.passages) for entry in entries):
        notes.append(f"The new file has tracked changes, and leaves {untracked:,} of these untracked.")
    if any(UNREAD.search(text) for passage in passages for text in passage.texts):
        notes.append("Pictures and objects are unread, and were compared by checksum.")
    return " ".join([verdict, *notes])

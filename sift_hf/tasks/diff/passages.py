"""A passage: some sentences of the old text, what stands for them in the new, and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NotRequired, TypedDict

from ...modeling.graph import Graph, Span
from ...preprocessing.documents.cleaning import BREAK, Cleaned, resolve_hyphenation, shortened
from ...preprocessing.documents.document import FURNITURE, Block, BlockKind
from ...preprocessing.documents.sentences import Sentence, Sentences
from .alignment import Link
from .changes import Change


class ChangeResult(TypedDict):
    kind: str
    old: str
    new: str
    old_span: list[int]
    new_span: list[int]
    description: str


class PassageResult(TypedDict):
    status: str  # "same", "reworded", "changed", "added" or "removed"
    score: float  # the model's probability that the meaning changed; 0 or 1 where no model is asked
    rule: str | None  # what makes it "changed" whatever the score
    old_spans: list[list[int]]  # one for each sentence
    new_spans: list[list[int]]
    moved: bool
    place: str
    changes: list[ChangeResult]
    used_in: NotRequired[list[str]]  # of a definition: the clauses that use its term
    untracked: NotRequired[bool]  # the new Word file tracks other edits, and not this one
    note: NotRequired[str]  # why the model's verdict was not taken


@dataclass
class Passage:
    versions: tuple[Sentences, Sentences]
    link: Link
    status: str = "same"
    score: float = 0.0
    is_scored: bool = False  # by a model
    rule: str | None = None
    changes: list[Change] = field(default_factory=list)  # their spans point into `texts`, as do those of `edits`
    edits: list[tuple[Span, Span]] = field(default_factory=list)
    graphs: Sequence[Graph] = ()
    note: str = ""  # why the model's verdict was not taken
    used_in: Sequence[str] = ()
    is_untracked: bool = False

    def sentences(self, side: int) -> list[Sentence]:
        return [self.versions[side].items[index] for index in self.link.sides[side]]

    @cached_property
    def texts(self) -> list[str]:
        """The old and the new, without their layout."""
        joined = [" ".join(sentence.text for sentence in self.sentences(side)) for side in (0, 1)]
        return [one.text for one in self.cleaned] if any(BREAK in text for text in joined) else joined

    @cached_property
    def cleaned(self) -> list[Cleaned]:
        old, new = self.versions[0].cleaned(self.link.old), self.versions[1].cleaned(self.link.new)
        return [resolve_hyphenation(old, new.text), resolve_hyphenation(new, old.text)]

    @property
    def formats_differ(self) -> bool:
        return self.versions[0].document.format != self.versions[1].document.format

    def force_changed(self, rule: str) -> None:
        self.status, self.rule = "changed", rule
        self.score = self.score if self.is_scored else 1.0

    def add_changes(self, changes: Sequence[Change]) -> None:
        """Those that no model is asked about. The decisive ones come first."""
        decisive = [change for change in changes if change.is_decisive]
        self.changes = [*decisive, *self.changes, *(change for change in changes if not change.is_decisive)]
        if decisive:
            self.force_changed(decisive[0].kind)
        elif changes and self.status == "same":
            self.status = "reworded"

    def block_at(self, side: int, span: Span) -> Block:
        """Of a span in `texts`."""
        return self.versions[side].block_at(self.cleaned[side].source_span(span)[0])

    @property
    def place(self) -> str:
        """Its heading, clause, cell and page or line, as far as they are known."""
        side = int(bool(self.link.new))
        sentence = self.sentences(side)[0]
        block = sentence.block
        heading = block.headings[-1] if block.headings else ""
        is_named = not block.label or f"{heading} ".startswith(f"{block.label} ")
        parts = [
            shortened(heading, 80),
            "" if is_named else f"clause {block.label}" if block.label[0].isdecimal() else block.label,
        ]
        parts.append(block.kind if block.kind in (*FURNITURE, BlockKind.NOTE, BlockKind.COMMENT) else "")
        cell = self.block_at(side, self.changes[0].spans[side]).cell if self.changes else block.cell
        if cell and cell.columns and cell.row_header:
            parts.append(f'row "{shortened(cell.row_header, 30)}"')
            if self.changes and len(cell.table_columns) > 2:
                parts.append(f'column "{shortened(" and ".join(cell.columns), 30)}"')
        if block.page or sentence.line:
            parts.append("old " * (not side) + (f"page {block.page}" if block.page else f"line {sentence.line}"))
        return ", ".join(filter(None, parts))

    def describe(self, change: Change) -> str:
        old, new = (shortened(text[slice(*span)]) for text, span in zip(self.texts, change.spans, strict=True))
        return change.description or (
            f"{old} → {new}" if old and new else f'added "{new}"' if new else f'removed "{old}"'
        )

    def as_dict(self) -> PassageResult:
        result: PassageResult = {
            "status": self.status,
            "score": round(self.score, 6),
            "rule": self.rule,
            "old_spans": [list(sentence.span) for sentence in self.sentences(0)],
            "new_spans": [list(sentence.span) for sentence in self.sentences(1)],
            "moved": self.link.is_moved,
            "place": self.place,
            "changes": list(map(self._change_as_dict, self.changes)),
        }
        if self.used_in:
            result["used_in"] = list(self.used_in)
        if self.is_untracked:
            result["untracked"] = True
        return {**result, "note": self.note} if self.note else result

    def _change_as_dict(self, change: Change) -> ChangeResult:
        old_span, new_span = (
            self.cleaned[0].source_span(change.old_span),
            self.cleaned[1].source_span(change.new_span),
        )
        return {
            "kind": change.kind,
            "old": self.versions[0].document.text[slice(*old_span)],
            "new": self.versions[1].document.text[slice(*new_span)],
            "old_span": list(old_span),
            "new_span": list(new_span),
            "description": self.describe(change),
        }

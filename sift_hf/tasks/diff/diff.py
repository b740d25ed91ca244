"""`diff`, and the comparison that it returns."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ...inference.explanations import EdgeResult
from ...inference.graphs import complete_graphs
from ...inference.loading import Device, Model
from ...inference.pair_scorer import PairScorer, load_scorer
from ...inference.ready import SAME_MEANING, DownloadError
from ...modeling.errors import InputError
from ...modeling.graph import Graph, Parser
from ...preprocessing.documents.document import Document
from ...preprocessing.documents.reading import as_document
from ...preprocessing.documents.sentences import Sentences
from ...preprocessing.output import RESULTS_FORMAT_VERSION, write_json, write_text, written_whole
from ..reports import framed
from .edges import EdgeDiff
from .entries import Entry, list_entries, summarise
from .passages import Passage, PassageResult
from .reports import as_html, as_markdown, for_terminal
from .verdicts import Progress, judge_passages, show_progress

OUTPUT_SUFFIXES = (".html", ".md", ".json", ".docx", ".svg")


class Diff:
    """Each part is computed when it is first asked for, so `edges` and `svg` need no model.

    Spans point into `old` and `new`, the texts as they were read.
    """

    def __init__(
        self,
        documents: Sequence[Document],
        graphs: Sequence[Graph | None],
        parser: Parser | str | Sequence[str] | None,
        model: Model | None,
        **options: Any,
    ) -> None:
        self.old, self.new = (document.text for document in documents)
        self._documents, self._graphs, self._parser = documents, graphs, parser
        self._model, self._options = model, options
        self.progress: Progress = show_progress
        self._judged: list[Passage] | None = None

    @property
    def passages(self) -> list[PassageResult]:
        """Every sentence of both texts, once, in the new text's order."""
        return [passage.as_dict() for passage in self._passages]

    @property
    def has_changes(self) -> bool:
        """Of meaning: whether a passage was changed, added or removed."""
        return any(entry.matters for entry in self._entries)

    @property
    def edges(self) -> list[EdgeResult]:
        return self.edge_diff.edges

    @property
    def svg(self) -> str:
        return self.edge_diff.svg

    @property
    def html(self) -> str:
        return as_html(self._entries, self._title, self._names)

    @property
    def markdown(self) -> str:
        return as_markdown(self._entries, self._title)

    @property
    def redline(self) -> bytes:
        """A Word file with tracked changes."""
        from .redline import as_redline  # and with it the Word reader

        return as_redline(self._documents, self._entries)

    @property
    def summary(self) -> str:
        return summarise(self._entries)

    def as_dict(self) -> dict[str, Any]:
        return {
            "format_version": RESULTS_FORMAT_VERSION,
            "passages": self.passages,
            "old": self.old,
            "new": self.new,
        }

    def as_text(self, has_colour: bool = False, shows_all: bool = False) -> str:
        return for_terminal(self._entries, has_colour, shows_all)

    def save(self, path: str | os.PathLike[str]) -> None:
        """By its suffix: the page, Markdown, JSON, a Word redline, or else the picture of the graphs."""
        suffix = Path(path).suffix.lower()
        if suffix == ".json":
            write_json(Path(path), self.as_dict())
        elif suffix == ".docx":
            with written_whole(Path(path)) as scratch:
                scratch.write_bytes(self.redline)
        else:
            write_text(Path(path), self.html if suffix == ".html" else self.markdown if suffix == ".md" else self.svg)

    @property
    def judged_pairs(self) -> list[Sequence[str]]:
        return [one.texts for one in self._passages if one.graphs]

    def __repr__(self) -> str:
        return self.as_text(shows_all=True)

    def _repr_html_(self) -> str:
        return framed(self.html, self._title)

    @cached_property
    def edge_diff(self) -> EdgeDiff:
        texts = [self.old, self.new]
        return EdgeDiff(texts, complete_graphs(texts, self._graphs, self._parser))

    @property
    def _passages(self) -> list[Passage]:
        # No `cached_property`: in Python 3.11 its one lock would make every thread wait for the longest comparison.
        if self._judged is None:
            old, new = map(Sentences, self._documents)
            self._judged = judge_passages(old, new, self._load_model, self.progress)
        return self._judged

    @property
    def _entries(self) -> list[Entry]:
        return list_entries(self._passages)

    @property
    def _names(self) -> list[str]:
        old, new = (document.name for document in self._documents)
        return [old, new] if old and new and old != new else ["old", "new"]

    @property
    def _title(self) -> str:
        names = dict.fromkeys(document.name for document in self._documents if document.name)
        return " → ".join(names) or "What changed"

    def _load_model(self) -> PairScorer | None:
        try:
            return None if self._model is None else load_scorer(self._model, **self._options)
        except DownloadError as error:
            raise InputError(f"{error}\nOr do without: --model none, or in Python model=None.") from error


def diff(
    text: str | os.PathLike[str] | Document,
    text_pair: str | os.PathLike[str] | Document,
    graph: Graph | None = None,
    graph_pair: Graph | None = None,
    *,
    model: Model | None = SAME_MEANING,
    parser: Parser | str | Sequence[str] | None = None,
    encoding: str | None = None,
    device: Device = None,
    precision: str | None = None,
) -> Diff:
    """Find what changed in meaning between two versions.

    Args:
        text, text_pair: The old and the new, each a string or the `Path` of a file.
        graph, graph_pair: Their graphs, for `edges` and `svg`.
        model: What `load_model` takes or gives, or `None` for the rules alone.
        parser: As `load_parser` takes it, for a graph that is not given.
        encoding: Of text files. By default it is detected.
        device, precision: As `load_model` takes them.

    Returns:
        A `Diff`, with `passages` and `has_changes`.
    """
    documents = [as_document(given, encoding) for given in (text, text_pair)]
    result = Diff(documents, [graph, graph_pair], parser, model, device=device, precision=precision)
    if graph is not None or graph_pair is not None or parser:
        _ = result.edge_diff  # so that a fault in them shows here
    return result

"""Parse each text once: graphs are kept on disk, by parser and text."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

from ...modeling.batching import batched
from ...modeling.errors import InputError, at, excerpt
from ...modeling.graph import GRAPH_FORMAT_VERSION, Graph, Parser, check_graph
from ..cache import Store

_LISTS = ("starts", "ends", "concepts", "sources", "targets", "relations", "tops")


class CachedParser:
    """Wraps a parser. Its graphs come out checked, and with every field filled in.

    The store outlives the process if the parser has a `fingerprint`, so a second or an interrupted run parses only what
    is new. Unlike the cache of `datasets.map`, it also serves in-memory datasets and streams.
    """

    def __init__(self, parser: Parser) -> None:
        if not callable(parser):
            raise InputError(f"expected a parser, such as load_parser('dm'), got {excerpt(parser)}")
        self.parser = parser
        self.fingerprint: str | None = getattr(parser, "fingerprint", None) or None
        self.cache_key: str | None = getattr(parser, "cache_key", self.fingerprint)
        self.batch_size: int = getattr(parser, "batch_size", 1000)
        self.parsed = 0  # texts that the store did not have
        name = self.cache_key and f"graphs{GRAPH_FORMAT_VERSION}-{text_hash(self.cache_key).hex()}"
        self._store = Store(name, json.loads)

    @classmethod
    def of(cls, parser: Parser) -> "CachedParser":
        return parser if isinstance(parser, cls) else cls(parser)

    def __call__(self, texts: list[str]) -> list[Graph]:
        found = {text: self._store.get(text_hash(text)) for text in texts}
        for batch in batched([text for text, graph in found.items() if graph is None], self.batch_size):
            answer = self.parser(batch)
            if not isinstance(answer, Iterable):
                raise InputError(f"a parser returns a list of graphs, not {type(answer).__name__}")
            graphs = list(answer)
            if len(graphs) != len(batch):
                raise InputError(f"the parser returned {len(graphs)} graphs for {len(batch)} texts")
            parsed = {text: self._complete(text, graph) for text, graph in zip(batch, graphs, strict=True)}
            self.store(parsed)
            self.parsed += len(parsed)
            found.update(parsed)
        return [cast(Graph, found[text]) for text in texts]

    def require(self, texts: Iterable[str]) -> None:
        """Let a parser that knows only some texts refuse the others, all at once."""
        if hasattr(self.parser, "require"):
            self.parser.require(texts)

    def store(self, graphs: Mapping[str, Graph]) -> None:
        self._store.put(
            {text_hash(text): json.dumps(graph, separators=(",", ":")).encode() for text, graph in graphs.items()}
        )

    def _complete(self, text: str, graph: Any) -> Graph:
        with at(f"the parser's graph for {excerpt(text)}"):
            check_graph(graph, text)
        fields: dict[str, Any] = {name: _plain(graph.get(name)) for name in _LISTS}
        fields["formalism"] = graph.get("formalism") or getattr(self.parser, "formalism", None)
        return cast(
            Graph, {**fields, "parser": self.fingerprint or graph.get("parser"), "format_version": GRAPH_FORMAT_VERSION}
        )


def text_hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:16]


def _plain(values: Sequence[Any] | None) -> list[Any]:
    return [str(value) if isinstance(value, str) else int(value) for value in ([] if values is None else values)]

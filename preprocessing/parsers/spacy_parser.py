"""A spaCy pipeline as a parser."""

import hashlib
from collections.abc import Sequence
from typing import Any

from ...modeling.errors import InputError
from ...modeling.graph import Graph, make_graph
from ..extras import import_extra


class SpacyParser:
    formalism = "spacy"  # not "ud": the English pipelines have labels of their own

    def __init__(self, name: str) -> None:
        spacy = import_extra("spacy", "spacy", "Parsing with spaCy")
        try:
            self._nlp = spacy.load(name)
        except OSError as error:
            raise InputError(f"there is no spaCy pipeline {name!r}; try: python -m spacy download {name}") from error
        if not self._nlp("This is a test.").has_annotation("DEP"):
            raise InputError(f"the spaCy pipeline {name!r} has no dependency parser")
        self.fingerprint = f"spacy1-{hashlib.sha256(self._nlp.to_bytes(exclude=['vocab'])).hexdigest()[:16]}"

    def __call__(self, texts: Sequence[str]) -> list[Graph]:
        return [self._graph(doc) for doc in self._nlp.pipe(texts)]

    def _graph(self, doc: Any) -> Graph:
        words = [token for token in doc if not token.is_space]
        node_of = {token.i: node for node, token in enumerate(words)}
        edges, tops = [], []
        for node, token in enumerate(words):
            head = next((ancestor for ancestor in token.ancestors if not ancestor.is_space), None)
            if head is None:
                tops.append(node)
            else:
                edges.append((node_of[head.i], node, token.dep_))
        spans = [(token.idx, token.idx + len(token)) for token in words]
        return make_graph(spans, [token.text for token in words], edges, tops, self.formalism)

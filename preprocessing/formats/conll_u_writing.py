"""Write CoNLL-U: a dependency tree in HEAD and DEPREL, and any other graph over words in DEPS."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from ...modeling.graph import Graph, edges_of
from ..anchors import collapsed
from .conll_u import ABOUT_COMMENT
from .word_rows import BLANK, About, list_words


def write_conllu(number: int, text: str, graph: Graph) -> Iterator[str]:
    words = list_words(text, graph)
    ids = {word.node: position for position, word in enumerate(words, start=1)}
    heads: dict[int | None, list[tuple[int, str]]] = defaultdict(list, {top: [(0, "root")] for top in graph["tops"]})
    for source, target, relation in edges_of(graph):
        heads[target].append((ids[source], relation))
    is_tree = graph.get("formalism") in ("ud", "spacy") and all(len(heads[word.node]) == 1 for word in words)
    yield from (f"# sent_id = {number}", f"# text = {collapsed(text)}", f"{ABOUT_COMMENT}{About.of(text, graph)}")
    for (_, end), group in groupby(enumerate(words, start=1), key=lambda item: item[1].span):
        token, misc = list(group), "SpaceAfter=No" if text[end : end + 1].strip() else BLANK
        if len(token) > 1:  # "du" for "de le"
            yield _row(f"{token[0][0]}-{token[-1][0]}", token[0][1].form, BLANK, [BLANK] * 3, misc)
            token = [
                (position, word._replace(form=graph["concepts"][word.node or 0], lemma=BLANK))
                for position, word in token
            ]
            misc = BLANK
        for position, word in token:
            deps = "|".join(f"{head}:{relation}" for head, relation in sorted(heads[word.node]))
            arcs = [*map(str, heads[word.node][0]), BLANK] if is_tree else [BLANK, BLANK, deps or BLANK]
            yield _row(str(position), word.form, word.lemma, arcs, misc)
    yield ""


def _row(token_id: str, form: str, lemma: str, arcs: list[str], misc: str) -> str:
    return "\t".join([token_id, form, lemma, BLANK, BLANK, BLANK, *arcs, misc])

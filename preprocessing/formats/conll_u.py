"""Read and write CoNLL-U and CoNLL-U Plus: the basic trees, or in a file without heads the graphs in DEPS."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Any

from conllu.exceptions import ParseException
from conllu.parser import parse_id_value, parse_int_value

from ...modeling.errors import InputError, excerpt
from ...modeling.graph import Edge, Graph, Span, check_graph, check_text, edges_of, graph_over_words, make_graph
from ..anchors import collapsed
from .entries import Entry, attempt, read_blocks
from .sdp import formalism_of
from .word_rows import BLANK, About, find_words, list_words, with_lemmas

COLUMNS_COMMENT = re.compile(r"#\s*global\.columns\s*=(.*)")
ABOUT_COMMENT = "# sift_hf = "
_TEXT_COMMENT = re.compile(r"#\s*text\s*=(.*)")
_COLUMNS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC".split()

Token = dict[str, Any]  # a row's cells, by column


def read_conllu(path: Path) -> Iterator[Entry]:
    """In a tree every word is a node. Empty nodes belong to the enhanced graph only and are left out."""
    formalism = "ud"
    if all(token.get("HEAD", "_") == "_" for *_, tokens in _read_rows(path) for token in tokens):
        formalism = formalism_of(label for *_, tokens in _read_rows(path) for row in tokens for _, label in _deps(row))
    for number, about, text, tokens in _read_rows(path):
        if about:
            yield attempt(f"{path}, line {number}", about.text, _read_own_sentence, about, tokens)
            continue
        known_text = text or " ".join(token.get("FORM", "") for token in tokens if token.get("ID", "").isdecimal())
        yield attempt(f"{path}, line {number}", known_text, partial(_read_sentence, formalism), text, tokens)


def _read_rows(path: Path) -> Iterator[tuple[int, About | None, str | None, list[Token]]]:
    """Each sentence's first line, our comment, its text and its rows."""
    columns = _COLUMNS
    for first_line, lines in read_blocks(path):
        text, tokens = None, []
        for number, line in enumerate(lines, first_line):
            if match := COLUMNS_COMMENT.match(line):
                columns = match[1].upper().split()
            elif match := _TEXT_COMMENT.match(line):
                text = text or match[1].strip()
            elif line[0] != "#":
                cells = [" ".join(cell.split()) for cell in line.rstrip().split("\t")]
                fault = len(cells) != len(columns) and f"line {number} has not {len(columns)} columns between tabs"
                tokens.append({**dict(zip(columns, cells, strict=False)), "fault": fault})
        about = About.find(line for line in lines if line.startswith(ABOUT_COMMENT))
        if tokens or about:
            yield first_line, about, text, tokens


def _deps(token: Token) -> list[tuple[str, str]]:
    parts = (part.partition(":") for part in token.get("DEPS", "_").split("|") if part != "_")
    return [(head, label) for head, _, label in parts]


def _parse_words(tokens: list[Token]) -> list[Token]:
    """The tokens that are words, with ids and heads as numbers."""
    try:
        for token in tokens:
            if token["fault"]:
                raise InputError(token["fault"])
            token.update(
                ID=parse_id_value(token["ID"]), FORM=token["FORM"], HEAD=parse_int_value(token.get("HEAD", "_"))
            )
    except (ParseException, KeyError, ValueError) as error:
        raise InputError(f"not a CoNLL-U sentence: {error}") from error
    words = [token for token in tokens if isinstance(token["ID"], int)]
    if [word["ID"] for word in words] != list(range(1, len(words) + 1)):
        raise InputError("the sentence's words are not numbered 1, 2, 3…; is a blank line missing?")
    return words


def _read_own_sentence(about: About, tokens: list[Token]) -> tuple[str, Graph]:
    words = _parse_words(tokens)
    surface = _surface_tokens(tokens, words)
    found = find_words(about.text, [token["FORM"] for token, _ in surface])
    spans = [span for span, (_, forms) in zip(found, surface, strict=True) for _ in forms]
    if any(word["HEAD"] is not None for word in words):
        graph: Graph = {**_tree(words, spans), "formalism": about.formalism}
    else:
        graph = graph_over_words(about.text, spans, *_arcs(words), about.formalism)
    return about.text, with_lemmas(graph, zip(spans, (word["LEMMA"] for word in words), strict=True))


def _read_sentence(formalism: str, text: str | None, tokens: list[Token]) -> tuple[str, Graph]:
    words = _parse_words(tokens)
    surface = _surface_tokens(tokens, words)
    if text is None:
        gaps = ("" if "SpaceAfter=No" in token.get("MISC", "").split("|") else " " for token, _ in surface)
        text = "".join((token["FORM"] or " ") + gap for (token, _), gap in zip(surface, gaps, strict=True)).strip()
    check_text(text)
    spans = _find_words(text, surface)
    graph = _tree(words, spans) if formalism == "ud" else graph_over_words(text, spans, *_arcs(words), formalism)
    check_graph(graph, text)
    return text, graph


def _tree(words: list[Token], spans: list[Span]) -> Graph:
    """spaCy makes tokens of extra white space. They are no nodes, and their dependents go to their heads."""
    for word in words:
        if word["HEAD"] is None or not 0 <= word["HEAD"] <= len(words) or word["HEAD"] == word["ID"]:
            raise InputError(f"word {word['ID']} ({excerpt(word['FORM'])}) needs another word, or 0, as its head")
    for space in (word for word in words if not word["FORM"]):
        for word in words:
            word["HEAD"] = space["HEAD"] if word["HEAD"] == space["ID"] else word["HEAD"]
    kept = [word for word in words if word["FORM"]]
    node_of = {word["ID"]: node for node, word in enumerate(kept)}
    edges = [
        (node_of[word["HEAD"]], node_of[word["ID"]], word.get("DEPREL", "_"))
        for word in kept
        if word["HEAD"] in node_of
    ]
    tops = [node_of[word["ID"]] for word in kept if word["HEAD"] == 0]
    return make_graph([spans[word["ID"] - 1] for word in kept], [word["FORM"] for word in kept], edges, tops, "ud")


def _arcs(words: list[Token]) -> tuple[list[Edge], list[int]]:
    """The edges and tops in DEPS, between word indices."""
    edges, tops = [], []
    for index, word in enumerate(words):
        for head, label in _deps(word):
            if not (re.fullmatch(r"\d{1,9}(\.\d+)?", head, re.ASCII) and label and float(head) < len(words) + 1):
                raise InputError(f"word {word['ID']} needs HEAD:LABEL pairs in DEPS, not {excerpt(word['DEPS'])}")
            if float(head) == 0:
                tops.append(index)
            elif "." not in head:
                edges.append((int(head) - 1, index, label))
    return edges, tops


def _surface_tokens(tokens: list[Token], words: list[Token]) -> list[tuple[Token, list[str]]]:
    """Each token as it is written, with its words: several for a multiword token such as "don't"."""
    ranges = {token["ID"][0]: token for token in tokens if isinstance(token["ID"], tuple) and token["ID"][1] == "-"}
    surface, first = [], 1
    while first <= len(words):
        last = max(first, ranges[first]["ID"][2] if first in ranges else first)
        surface.append((ranges.get(first, words[first - 1]), [word["FORM"] for word in words[first - 1 : last]]))
        first = last + 1
    return surface


def _find_words(text: str, surface: list[tuple[Token, list[str]]]) -> list[Span]:
    spans: list[Span] = []
    end, plain = 0, text.translate({0xA0: " "})
    for token, forms in surface:
        start = plain.find(token["FORM"], end)
        if start < 0 or text[end:start].strip():
            raise InputError(f"the token {excerpt(token['FORM'])} does not come next in the text {excerpt(text)}")
        end = start + len(token["FORM"])
        if "".join(forms) == token["FORM"]:
            spans += pairwise(accumulate(map(len, forms), initial=start))
        else:  # "du" for "de le": the words share the token
            spans += [(start, end)] * len(forms)
    return spans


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

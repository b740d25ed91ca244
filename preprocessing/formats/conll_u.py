"""Read the basic dependency trees of a CoNLL-U file."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import conllu
from conllu.exceptions import ParseException

from ...modeling.errors import InputError, at, excerpt
from ...modeling.graph import Graph, Span, check_graph, check_text, make_graph
from ..text_files import read_blocks

_COLUMNS = 10
_TEXT_COMMENT = re.compile(r"#\s*text\s*=(.*)")


def read_conllu(path: Path) -> Iterator[tuple[str, Graph]]:
    """Every word is a node. Empty nodes belong to the enhanced graph only and are left out."""
    for first_line, lines in read_blocks(path):
        rows = [line for line in lines if line[0] != "#"]
        for number, line in enumerate(lines, first_line):
            if line[0] != "#" and line.rstrip().count("\t") != _COLUMNS - 1:
                raise InputError(f"{path}, line {number}: CoNLL-U has {_COLUMNS} columns between tabs")
        if rows:
            text = next((match[1].strip() for line in lines if (match := _TEXT_COMMENT.match(line))), None)
            with at(f"{path}, line {first_line}"):
                yield _read_sentence(text, rows)


def _read_sentence(text: str | None, rows: list[str]) -> tuple[str, Graph]:
    try:
        tokens = [token for row in rows for token in conllu.parse_token_and_metadata(_only_what_we_read(row))]
    except (ParseException, ValueError) as error:
        raise InputError(f"not a CoNLL-U sentence: {error}") from error
    words = [token for token in tokens if isinstance(token["id"], int)]
    if [word["id"] for word in words] != list(range(1, len(words) + 1)):
        raise InputError("the sentence's words are not numbered 1, 2, 3…; is a blank line missing?")
    for word in words:
        if word["head"] is None or not 0 <= word["head"] <= len(words) or word["head"] == word["id"]:
            raise InputError(f"word {word['id']} ({excerpt(word['form'])}) needs another word, or 0, as its head")
    surface = _surface_tokens(tokens, words)
    if text is None:
        glued = [(token["misc"] or {}).get("SpaceAfter") == "No" for token, _ in surface]
        text = "".join(
            token["form"] + ("" if glue else " ") for (token, _), glue in zip(surface, glued, strict=True)
        ).strip()
    check_text(text)
    edges = [(word["head"] - 1, word["id"] - 1, word["deprel"]) for word in words if word["head"] > 0]
    tops = [word["id"] - 1 for word in words if word["head"] == 0]
    graph = make_graph(_find_words(text, surface), [word["form"] for word in words], edges, tops, "ud")
    check_graph(graph, text)
    return text, graph


def _only_what_we_read(row: str) -> str:
    """`conllu` also splits at two spaces, and would refuse a row for a field that we do not use."""
    number, form, _, _, _, _, head, relation, _, misc = (" ".join(cell.split()) for cell in row.rstrip().split("\t"))
    return "\t".join([number, form or "_", "_", "_", "_", "_", head, relation, "_", misc])


def _surface_tokens(tokens: list[Any], words: list[Any]) -> list[tuple[Any, list[str]]]:
    """Each token as it is written, with its words: several for a multiword token such as "don't"."""
    ranges = {token["id"][0]: token for token in tokens if isinstance(token["id"], tuple) and token["id"][1] == "-"}
    surface, first = [], 1
    while first <= len(words):
        last = ranges[first]["id"][2] if first in ranges else first
        surface.append((ranges.get(first, words[first - 1]), [word["form"] for word in words[first - 1 : last]]))
        first = max(first, last) + 1
    return surface


def _find_words(text: str, surface: list[tuple[Any, list[str]]]) -> list[Span]:
    spans: list[Span] = []
    end = 0
    for token, forms in surface:
        start = text.find(token["form"], end)
        if start < 0:
            start = text.translate({0xA0: " "}).find(token["form"], end)
        if start < 0 or text[end:start].strip():
            raise InputError(f"the token {excerpt(token['form'])} does not come next in the text {excerpt(text)}")
        end = start + len(token["form"])
        if "".join(forms) == token["form"]:
            spans += pairwise(accumulate(map(len, forms), initial=start))
        else:  # "du" for "de le": the words share the token
            spans += [(start, end)] * len(forms)
    return spans

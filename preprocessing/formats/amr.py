"""Read AMR graphs in PENMAN notation."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import penman
from penman.models.amr import model as amr_model

from ...modeling.errors import InputError, excerpt
from ...modeling.graph import Graph, check_text
from ..text_files import read_lines
from .amr_alignment import align_amr
from .amr_anchors import file_anchors
from .amr_nodes import Amr
from .entries import Entry, attempt

MAX_DEPTH = 200

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"|[()]')
_ALIGNED_ATOM = re.compile(r"(.*?)(?:~(?:[a-zA-Z]\.?)?(\d{1,9}(?:,\d{1,9})*))?", re.DOTALL)
# A text runs to the end of its line, whatever "::" it holds; other fields end where the next one starts.
_FIELD = re.compile(r"(?<!\S)::(?:(snt|tok|tokens)(?!\S)(.*)|(\S+)(.*?)(?=\s::|$))")
_TABLE_LINE = re.compile(r"::(node|edge)\s")


@dataclass
class _Block:
    """A graph's comments and lines."""

    first_line: int = 0  # of the graph, or until that starts, of its last comment
    fields: dict[str, str] = field(default_factory=dict)
    tables: list[list[str]] = field(default_factory=list)  # the cells of its ::node and ::edge lines
    lines: list[str] = field(default_factory=list)
    depth: int = 0

    @property
    def text(self) -> str | None:
        return self.fields.get("snt", self.fields.get("tok"))


def read_penman(path: Path) -> Iterator[Entry]:
    """Alignments in the file are used; a graph without any is aligned here."""
    for block in _read_blocks(path):
        if block.lines or "snt" in block.fields:
            yield attempt(f"{path}, line {block.first_line}", block.text, _read_graph, block)


def _read_graph(block: _Block) -> tuple[str, Graph]:
    if not block.lines:
        raise InputError("the sentence has no graph; is the file cut short?")
    if not block.lines[0].lstrip().startswith("("):
        raise InputError(f"expected a comment or a graph, got {excerpt(block.lines[0].strip())}")
    if block.depth > 0:
        raise InputError("the graph's brackets are never closed")
    if (text := block.text) is None:
        raise InputError('the graph has no "# ::snt" line, the text that it is matched by')
    check_text(text)
    if ")" not in block.lines[-1]:
        raise InputError(f"the graph goes on after its last bracket, with {excerpt(block.lines[-1].strip())}")
    amr = decode_amr("".join(block.lines))
    anchors = file_anchors(amr, text, block.fields, block.tables)
    return text, amr.graph(anchors) if anchors else align_amr(text, amr.graph())


def _read_blocks(path: Path) -> Iterator[_Block]:
    """A graph ends where the next one's fields start, so that its faults stay its own."""
    block = _Block()
    for number, line in enumerate(read_lines(path), start=1):
        content = line.strip()
        if content.startswith("#"):
            content = content.lstrip("# \t")
            found = {(match[1] or match[3]): (match[2] or match[4] or "").strip() for match in _FIELD.finditer(content)}
            if (found and block.lines) or ("snt" in found and "snt" in block.fields):
                yield block
                block = _Block()
            if _TABLE_LINE.match(content):
                block.tables.append(content[2:].split("\t" if "\t" in content else None))
            block.fields.update(found)
            block.first_line = block.first_line if block.lines else number
        elif content:
            if block.lines and block.depth <= 0 and content.startswith("("):
                yield block
                block = _Block()
            block.first_line = block.first_line if block.lines else number
            block.lines.append(line)
            brackets = _STRING_OR_BRACKET.findall(line)
            block.depth += brackets.count("(") - brackets.count(")")
    yield block


def decode_amr(notation: str) -> Amr:
    depth, closed = 0, False
    for token in _STRING_OR_BRACKET.findall(notation):
        depth += (token == "(") - (token == ")")
        if depth > MAX_DEPTH:
            raise InputError(f"the graph is nested deeper than the limit of {MAX_DEPTH}")
        if closed or depth < 0:
            raise InputError("the graph goes on after its last bracket")
        closed = depth == 0
    try:
        tree = penman.parse(notation)
    except penman.DecodeError as error:
        raise InputError(f"not a PENMAN graph: {error.message}") from error
    amr = Amr()
    if tree.node[0] is not None:
        variables = [variable for variable, _ in tree.nodes()]
        if len(set(variables)) < len(variables):
            raise InputError(f"the variable {max(variables, key=variables.count)!r} is defined twice")
        nodes: dict[Any, int] = {}
        edges: list[tuple[Any, Any, str]] = []
        _walk(tree.node, ("1", "0"), set(variables), nodes, edges, amr)
        amr.variables = {variable: nodes[variable] for variable in variables}
        amr.edges = [(nodes[source], nodes[target], role) for source, target, role in edges]
    return amr


def _walk(
    node: Any, addresses: tuple[str, str], variables: set[str], nodes: dict[Any, int], edges: list[Any], amr: Amr
) -> None:
    def add(key: Any, atom: str, places: tuple[str, str]) -> None:
        concept, tokens = _split_alignment(atom)
        nodes[key] = len(amr.concepts)
        amr.addresses.update(dict.fromkeys(places, nodes[key]))
        amr.concepts.append(concept)
        amr.tokens.append(tokens)

    variable, branches = node
    add(variable, dict(branches).get("/") or "", addresses)
    # ISI's addresses count every branch from 1; JAMR's count from 0 and skip references to other nodes.
    new_children = 0
    for position, (marked_role, target) in enumerate((branch for branch in branches if branch[0] != "/"), start=1):
        role, _ = _split_alignment(marked_role)
        places = (f"{addresses[0]}.{position}", f"{addresses[1]}.{new_children}")
        if target is None or target[0] is None:
            raise InputError(f"the role {role} of {variable!r} has no value")
        if isinstance(target, str) and _split_alignment(target)[0] in variables:
            child = _split_alignment(target)[0]
        else:
            new_children += 1
            if isinstance(target, str):
                add(child := places[0:1], target, places)  # type: ignore[assignment]
            else:
                child = target[0]
                _walk(target, places, variables, nodes, edges, amr)
        if amr_model.is_role_inverted(role):
            edges.append((child, variable, amr_model.invert_role(role)[1:]))
        else:
            edges.append((variable, child, role[1:]))


def _split_alignment(atom: str) -> tuple[str, list[int]]:
    name, marker = _ALIGNED_ATOM.fullmatch(atom).groups()  # type: ignore[union-attr]
    return name, [int(token) for token in marker.split(",")] if marker else []

"""Read AMR graphs in PENMAN notation, and anchor their nodes in the text."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import penman
from penman.models.amr import model as amr_model

from ...modeling.errors import InputError, excerpt
from ...modeling.graph import Edge, Graph, Span, check_text, make_graph
from ..anchors import hull
from ..text_files import read_lines
from .amr_alignment import align_amr
from .entries import Entry, attempt

MAX_DEPTH = 200

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"|[()]')
_ALIGNED_ATOM = re.compile(r"(.*?)(?:~(?:[a-zA-Z]\.?)?(\d{1,9}(?:,\d{1,9})*))?", re.DOTALL)
# A text runs to the end of its line, whatever "::" it holds; other fields end where the next one starts.
_FIELD = re.compile(r"(?<!\S)::(?:(snt|tok|tokens)(?!\S)(.*)|(\S+)(.*?)(?=\s::|$))")
_TABLE_LINE = re.compile(r"::(node|edge)\s")

_ISI_ALIGNMENT = re.compile(r"(\d{1,9})-(1(?:\.\d+)*)")
_JAMR_ALIGNMENT = re.compile(r"(\d{1,9})-(\d{1,9})\|(\S+)")
_TOKEN_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})")


@dataclass
class Amr:
    """Concepts and constants are nodes, in the order they are written, and no edge is inverted."""

    concepts: list[str] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)
    tokens: list[list[int]] = field(default_factory=list)  # per node, from markers such as "~e.3"
    addresses: dict[str, int] = field(default_factory=dict)  # a node's place in the tree, as aligners write it
    variables: dict[str, int] = field(default_factory=dict)

    def graph(self, spans: list[Span] | None = None) -> Graph:
        return make_graph(
            spans or [(0, 0)] * len(self.concepts), self.concepts, self.edges, [0][: len(self.concepts)], "amr"
        )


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


def file_anchors(amr: Amr, text: str, fields: dict[str, str], tables: list[list[str]]) -> list[Span] | None:
    """From markers such as "~e.3", or else an ::alignments field, or else `tables`, the ::node and ::edge lines."""
    if not any(amr.tokens):
        _read_alignment_field(amr, fields.get("alignments", ""))
    if not any(amr.tokens):
        _read_node_lines(amr, tables)
    return _anchor(amr, text, _tokens(fields, text)) if any(amr.tokens) else None


def _read_node_lines(amr: Amr, tables: list[list[str]]) -> None:
    """A line's id may be a variable, an address or a mere number. Nodes of one concept are then told by their edges."""
    listed_edges: dict[str, Counter[tuple[str, str]]] = defaultdict(Counter)
    for _, source, role, target, source_id, target_id in (cells[:6] for cells in tables if len(cells) > 5):
        listed_edges[source_id][role.lstrip(":").removesuffix("-of"), target.strip('"')] += 1
        listed_edges[target_id][role.lstrip(":").removesuffix("-of"), source.strip('"')] += 1
    concepts = [concept.strip('"') for concept in amr.concepts]
    edges: list[Counter[tuple[str, str]]] = [Counter() for _ in concepts]
    for head, dependent, role in amr.edges:
        edges[head][role.removesuffix("-of"), concepts[dependent]] += 1
        edges[dependent][role.removesuffix("-of"), concepts[head]] += 1
    free = defaultdict(list)
    for node, concept in enumerate(concepts):
        free[concept].append(node)
    for _, name, concept, *rest in (cells for cells in tables if cells[0] == "node" and len(cells) > 2):
        if candidates := free[concept.strip('"')]:
            named = amr.variables.get(name, amr.addresses.get(name) if "." in name else None)
            node = max(candidates, key=lambda node: (node == named, (edges[node] & listed_edges[name]).total()))
            candidates.remove(node)
            if rest and (match := _TOKEN_RANGE.fullmatch(rest[0])):
                amr.tokens[node] = [int(match[1]), int(match[2]) - 1]


def _read_alignment_field(amr: Amr, alignments: str) -> None:
    for item in alignments.split():
        if match := _ISI_ALIGNMENT.fullmatch(item):
            tokens, addresses = [int(match[1])], [match[2]]
        elif match := _JAMR_ALIGNMENT.fullmatch(item):
            tokens, addresses = [int(match[1]), int(match[2]) - 1], match[3].split("+")
        else:  # an aligned role
            continue
        for address in addresses:
            if address in amr.addresses:
                amr.tokens[amr.addresses[address]] += tokens


def _tokens(fields: dict[str, str], text: str) -> list[str]:
    if "tok" in fields or "tokens" not in fields:
        return fields.get("tok", text).split()
    try:
        return [str(token) for token in json.loads(fields["tokens"])]  # as amrlib writes them
    except (ValueError, TypeError, RecursionError):
        return fields["tokens"].split()


def _lower(text: str) -> str:
    """Lower case that keeps every offset."""
    return "".join(character.lower()[0] for character in text)


def _anchor(amr: Amr, text: str, tokens: list[str]) -> list[Span]:
    spans: list[Span] = []
    end = 0
    lowered = _lower(text)  # some corpora lower-case their tokens
    for token in tokens:
        # Tokenisers write a split hyphen as "@-@" and respell some marks; a token that is not found anchors nothing.
        spellings = [_lower(token), _lower(token).strip("@")]
        found = [(lowered.find(word, end, end + len(word) + 20), word) for word in spellings if word]
        start, word = min([place for place in found if place[0] >= 0], default=(end, ""))
        end = start + len(word)
        spans.append((start, end))
    if not all(0 <= token < len(spans) for aligned in amr.tokens for token in aligned):
        raise InputError(f"an alignment points past the sentence's {len(spans)} tokens")
    anchors = [hull([spans[token] for token in aligned]) for aligned in amr.tokens]
    if all(start == end for start, end in anchors):
        raise InputError(f"the aligned tokens are not in the text {excerpt(text)}")
    return anchors

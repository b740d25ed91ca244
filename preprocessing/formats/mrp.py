"""The MRP interchange format, which is JSON Lines: read versions 0.9 to 1.1, and write 1.1."""

import json
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any

from ...modeling.errors import InputError
from ...modeling.graph import Graph, check_graph, check_text, edges_of, make_graph, spans_of
from ..anchors import hull
from ..text_files import parse_json_object, read_lines
from .amr_alignment import align_amr
from .entries import BadGraph, Entry, attempt

_FLAVORS = {"dm": 0, "psd": 0, "pas": 0, "ud": 0, "spacy": 0, "amr": 2}  # nodes are words, or free of them; else 1


def read_mrp(path: Path) -> Iterator[Entry]:
    for number, line in enumerate(read_lines(path), start=1):
        if line.strip():
            try:
                record = parse_json_object(line, path, number)
            except InputError as error:
                yield BadGraph(None, str(error))
            else:
                text = record["input"] if isinstance(record.get("input"), str) else None
                yield attempt(f"{path}, line {number}", text, _read_graph, text, record)


def _read_graph(text: str | None, record: dict[str, Any]) -> tuple[str, Graph]:
    if text is None:
        raise InputError('the graph has no "input", the text that it is matched by')
    check_text(text)
    try:
        graph = _convert(text, record)
    except KeyError as error:
        raise InputError(f"not an MRP graph: it lacks the field or node {error}") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"not an MRP graph: {error}") from error
    check_graph(graph, text)
    needs_anchors = graph["formalism"] == "amr" and graph["starts"] == graph["ends"]
    return text, align_amr(text, graph) if needs_anchors else graph


def _convert(text: str, record: dict[str, Any]) -> Graph:
    formalism = record["framework"].lower()
    nodes, edges, tops = (record.get(name) or [] for name in ("nodes", "edges", "tops"))
    if len({node["id"] for node in nodes}) < len(nodes):
        raise ValueError("two nodes have the same id")
    if formalism == "dm":
        connected = {edge[end] for edge in edges for end in ("source", "target")}.union(tops)
        nodes = [node for node in nodes if node["id"] in connected]
    index = {node["id"]: position for position, node in enumerate(nodes)}
    spans = [hull([(anchor["from"], anchor["to"]) for anchor in node.get("anchors") or []]) for node in nodes]
    concepts = [str(node.get("label") or text[start:end]) for node, (start, end) in zip(nodes, spans, strict=True)]
    triples = []
    for edge in edges:
        source, target, label = index[edge["source"]], index[edge["target"]], edge.get("label") or ""
        inverted = edge.get("normal") and label.endswith("-of")
        triples.append((target, source, edge["normal"]) if inverted else (source, target, label))
    if formalism == "amr":  # MRP keeps AMR's constants as properties of a node
        for position, node in enumerate(nodes):
            for role, value in zip(node.get("properties") or [], node.get("values") or [], strict=True):
                triples.append((position, len(concepts), role))
                concepts.append(str(value))
                spans.append((0, 0))
    return make_graph(spans, concepts, triples, [index[top] for top in tops], formalism)


def write_mrp(number: int, text: str, graph: Graph) -> Iterator[str]:
    formalism = graph.get("formalism") or "unknown"
    nodes: list[dict[str, Any]] = [{"id": node, "label": concept} for node, concept in enumerate(graph["concepts"])]
    for node, (start, end) in zip(nodes, spans_of(graph), strict=True):
        if start < end:
            node["anchors"] = [{"from": start, "to": end}]
    about = {"id": str(number), "flavor": _FLAVORS.get(formalism, 1), "framework": formalism, "version": 1.1}
    about["time"] = date.today().isoformat()  # mtool ignores a graph without one
    edges = [{"source": source, "target": target, "label": label} for source, target, label in edges_of(graph)]
    yield json.dumps({**about, "input": text, "tops": graph["tops"], "nodes": nodes, "edges": edges})

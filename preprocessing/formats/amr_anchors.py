"""Anchor an AMR's nodes by the alignments that its file gives, in any of the aligners' notations."""

import json
import re
from collections import Counter, defaultdict

from ...modeling.errors import InputError, excerpt
from ...modeling.graph import Span
from ..anchors import hull
from .amr_nodes import Amr

_ISI_ALIGNMENT = re.compile(r"(\d{1,9})-(1(?:\.\d+)*)")
_JAMR_ALIGNMENT = re.compile(r"(\d{1,9})-(\d{1,9})\|(\S+)")
_TOKEN_RANGE = re.compile(r"(\d{1,9})-(\d{1,9})")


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

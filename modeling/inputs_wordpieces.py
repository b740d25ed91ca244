"""Tokenise texts, and align their graphs' nodes with the wordpieces."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from threading import Lock
from typing import Any, NamedTuple

from tokenizers.pre_tokenizers import ByteLevel

from .errors import InputError, first_line
from .graph import Graph, Span, edges_of

# A fast tokenizer keeps each call's truncation as state, so two threads would cut each other's texts.
TOKENIZER_LOCK = Lock()

_SENSE = re.compile(r"(?<=\D)-\d\d+$")


class Wordpieces(NamedTuple):
    """Of one example."""

    input_ids: list[int]
    token_type_ids: list[int]
    pieces: list[list[tuple[int, Span]]]  # for each text, each wordpiece's position and characters
    is_truncated: bool

    def kept_span(self, side: int) -> Span:
        return _hull(self.pieces[side])


def tokenise(
    tokenizer: Any, columns: Sequence[Sequence[str]], truncation: bool | str, max_length: int, prefix_space: bool
) -> list[Wordpieces]:
    """`columns` are the examples' first texts, and for pairs their second."""
    prefix_space = prefix_space and marks_words_by_space(tokenizer)
    shifts = [[int(prefix_space and text[:1] not in ("", " ")) for text in column] for column in columns]
    spaced = [
        [" " * shift + text for shift, text in zip(*column, strict=True)]
        for column in zip(shifts, columns, strict=True)
    ]
    limit = {"truncation": truncation, "max_length": max_length} if truncation else {"verbose": False}
    examples = []
    for row, encoding in enumerate(encode_texts(tokenizer, *spaced, **limit).encodings):
        pieces = pieces_of(encoding, [column[row] for column in shifts])
        is_cut = len(encoding) == max_length and (
            any(map(_lost_text, (column[row] for column in columns), pieces))
            # A last character of several wordpieces, such as an emoji, may have kept only its first.
            or _length(tokenizer, [column[row].rstrip() for column in spaced]) > max_length
        )
        examples.append(Wordpieces(encoding.ids, encoding.type_ids, pieces, is_cut))
    return examples


def pieces_of(encoding: Any, shifts: Sequence[int]) -> list[list[tuple[int, Span]]]:
    """`shifts` are the characters that were put before each text."""
    pieces: list[list[tuple[int, Span]]] = [[] for _ in shifts]
    for position, (side, (start, end)) in enumerate(zip(encoding.sequence_ids, encoding.offsets, strict=True)):
        if side is not None:
            pieces[side].append((position, (max(start - shifts[side], 0), max(end - shifts[side], 0))))
    return pieces


def marks_words_by_space(tokenizer: Any) -> bool:
    """Such a tokenizer, RoBERTa's for one, spells a text's first word otherwise than the same word later on."""
    return isinstance(tokenizer.backend_tokenizer.pre_tokenizer, ByteLevel)


def encode_texts(tokenizer: Any, *columns: Sequence[str], **options: Any) -> Any:
    # A lone surrogate, which the tokenizer refuses, becomes one "?", so offsets hold. A literal "</s>" is text.
    texts = ([text.encode(errors="replace").decode() for text in column] for column in columns)
    try:
        with TOKENIZER_LOCK:
            return tokenizer(*texts, split_special_tokens=True, **options)
    except Exception as error:  # the tokenizers library raises nothing narrower, as when only_first cannot cut enough
        raise InputError(f"cannot tokenise: {first_line(error)}") from error


def _length(tokenizer: Any, texts: Sequence[str]) -> int:
    return len(encode_texts(tokenizer, *([text] for text in texts), verbose=False).input_ids[0])


def _hull(pieces: Sequence[tuple[int, Span]]) -> Span:
    return (pieces[0][1][0], pieces[-1][1][1]) if pieces else (0, 0)


def _lost_text(text: str, pieces: Sequence[tuple[int, Span]]) -> bool:
    start, end = _hull(pieces)
    return bool((text[:start] + text[end:]).strip())


def align_nodes(nodes: Sequence[Span], pieces: Sequence[tuple[int, Span]], truncated: bool) -> list[Span | None]:
    """For each node, the range of positions whose wordpieces overlap it: empty if none do, `None` if it was cut off.

    `pieces` are the position and the character span of each wordpiece of the node's text.
    """
    pieces = [
        (position, (start, end)) for position, (start, end) in pieces if start < end
    ]  # extra spaces have no width
    starts, ends = [span[0] for _, span in pieces], [span[1] for _, span in pieces]
    aligned: list[Span | None] = []
    for start, end in nodes:
        first, stop = bisect_right(ends, start), bisect_left(starts, end)
        if start < end and first < stop:
            aligned.append((pieces[first][0], pieces[stop - 1][0] + 1))
        elif start < end and truncated and (first == len(pieces) or stop == 0):
            aligned.append(None)
        else:
            aligned.append((0, 0))
    return aligned


def concept_text(concept: str) -> str:
    """How a concept is spelled for its embedding: "want-01" as "want", a name without quotes, "-" as "not"."""
    if concept.startswith('"'):
        return concept.strip('"')
    return "not" if concept == "-" else _SENSE.sub("", concept)


def concept_texts(graph: Graph) -> list[str]:
    """Each node's `concept_text`. In AMR's `:wiki -` the dash says that there is no page, and negates nothing."""
    pages = {target for _, target, relation in edges_of(graph) if relation == "wiki"}
    concepts = enumerate(graph["concepts"])
    return [concept if concept == "-" and node in pages else concept_text(concept) for node, concept in concepts]

"""Read DM graphs from a Redwoods treebank profile. Needs PyDelphin."""

import logging
import re
import warnings
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from ...modeling.errors import InputError
from ...modeling.graph import Graph, Span
from ..extras import import_extra
from .dm import EdsNode, derive_dm

logger = logging.getLogger(__name__)

# Wikipedia profiles write a link as ⌊>text>⌋ and a heading as ⌊=text¦2=⌋: a marker inside each bracket.
_MARKUP = re.compile(r"⌊.|(?:¦[^⌊⌋]*|[^⌊])⌋")
_LEAF = re.compile(r'\("(?:[^"\\]|\\.)*"((?: \d+ "[^"\\]*(?:\\.[^"\\]*)*")+)\)')
_TOKEN_OFFSET = re.compile(r'\+(?:FROM|TO) (?:#\d+=)?\\"(\d+)\\"')


def is_profile(path: Path) -> bool:
    return (path / "relations").is_file()


def read_redwoods(profile: Path) -> Iterator[tuple[str, Graph]]:
    """Yield each annotated sentence, without markup, and the DM graph derived from its gold MRS."""
    delphin_error = import_extra("delphin.exceptions", "redwoods", "Reading a Redwoods profile").PyDelphinException
    from delphin import tsdb

    unreadable = []
    try:
        database = tsdb.Database(profile)
        texts = dict(database.select_from("item", ("i-id", "i-input")))
        for item, derivation, mrs in database.select_from("result", ("parse-id", "derivation", "mrs")):
            try:
                yield _convert(texts[item], derivation or "", mrs or "")
            except (delphin_error, KeyError, IndexError, StopIteration):
                unreadable.append(item)
    except (delphin_error, OSError, EOFError, UnicodeError, KeyError, IndexError) as error:
        raise InputError(f"{profile}: not a readable Redwoods profile: {error}") from error
    if unreadable:
        logger.warning(
            "%s: left out %d items with an ill-formed MRS: %s", profile, len(unreadable), " ".join(unreadable)
        )


def _convert(marked_text: str, derivation: str, mrs: str) -> tuple[str, Graph]:
    from delphin import eds
    from delphin.codecs import simplemrs

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # PyDelphin warns of each analysis without a usable top
        reduced = eds.from_mrs(simplemrs.decode(mrs), predicate_modifiers=True)
    text, new_offset = strip_markup(marked_text)

    def moved(start: int, end: int) -> Span:
        return new_offset[min(max(start, 0), len(marked_text))], new_offset[min(max(end, 0), len(marked_text))]

    nodes = {node.id: EdsNode(node.predicate, moved(node.cfrom, node.cto), node.edges) for node in reduced.nodes}
    leaf_offsets = ([int(offset) for offset in _TOKEN_OFFSET.findall(leaf)] for leaf in _LEAF.findall(derivation))
    leaves = [moved(min(offsets), max(offsets)) for offsets in leaf_offsets if offsets]
    return text, derive_dm(text, nodes, reduced.top, leaves)


def strip_markup(text: str) -> tuple[str, list[int]]:
    """Return the plain text, and the new position of each old offset."""
    kept = [True] * len(text)
    for match in _MARKUP.finditer(text):
        kept[match.start() : match.end()] = [False] * len(match[0])
    plain = "".join(character for character, keep in zip(text, kept, strict=True) if keep)
    return plain, list(accumulate(kept, initial=0))

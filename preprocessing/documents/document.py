"""The document model that every reader fills: one text, and its blocks."""

import hashlib
import re
from enum import StrEnum, auto
from typing import NamedTuple

from ...modeling.errors import InputError
from ...modeling.graph import Span

MAX_CHARACTERS = 5_000_000
MAX_MARKUP = 20 * MAX_CHARACTERS
CELL_BORDER = "│"  # not "|", which is a character of the text wherever it parts no cells
UNREAD = re.compile(r"\[unread\s[a-z]+\s[0-9a-f]{12}\]")


class BlockKind(StrEnum):
    HEADING = auto()
    PARAGRAPH = auto()
    ITEM = auto()
    CELL = auto()
    CODE = auto()
    NOTE = auto()
    HEADER = auto()
    FOOTER = auto()
    COMMENT = auto()
    FIELD = auto()  # of a form or a record


FURNITURE = (BlockKind.HEADER, BlockKind.FOOTER)


class Marker(NamedTuple):
    """The bullet or the number that opens a block."""

    text: str
    depth: int = 0  # from 1 in a list that the format knows, and 0 if it was typed
    is_inline: bool = False  # of a list that runs inside a paragraph
    style: str = ""  # the same for the markers of one list
    is_first: bool = False
    is_next: bool = False  # whether it counts on from the last one of its style


class Cell(NamedTuple):
    table: int  # these two tell tables and rows apart, and mean nothing else
    row: int
    row_header: str = ""
    columns: tuple[str, ...] = ()  # the headers of those that it covers
    table_columns: tuple[str, ...] = ()
    is_repeat: bool = False  # of a cell above, which covers this row too


class Inline(NamedTuple):
    """Part of a block. Its value is a link's target, a note's name, or code, which is placed at its end."""

    span: Span
    kind: str  # "link", "code" or "note"
    value: str
    checksum: str = ""  # of a linked picture, if its file is at hand


class Block(NamedTuple):
    kind: BlockKind
    span: Span  # without its markers
    markers: tuple[Marker, ...] = ()
    level: int = 0  # of a heading that the format knows
    page: int = 0  # these two count from 1, and are 0 if they are not known
    line: int = 0
    cell: Cell | None = None
    anchor: int | None = None  # the offset that a note or a comment is attached to
    label: str = ""  # of its clause, such as "7.2(b)"
    headings: tuple[str, ...] = ()  # above it, the outermost first
    parent: int | None = None  # the block that it stands under: a heading, a clause, a lead-in or a table's first


class Document(NamedTuple):
    """Every offset points into `text`."""

    text: str
    bare: str  # as long as `text`, with spaces for rules and page numbers, and `CELL_BORDER` between cells
    blocks: tuple[Block, ...]
    inlines: tuple[Inline, ...] = ()  # in the text's order
    format: str = "text"
    name: str = ""
    word_file: bytes = b""  # if it was read from one


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def unread(what: str, content: bytes) -> str:
    """Stands in the text for a picture or an object, so that another one is another text."""
    return f"[unread {what} {checksum(content)}]"


def check_size(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(f"the text is over the limit of {MAX_CHARACTERS:,} characters: split it into parts")

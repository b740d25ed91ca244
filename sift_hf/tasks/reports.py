"""What the jobs' reports share. Users' text stays text in all of them."""

import heapq
import io
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from hashlib import sha256
from html import escape
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from ..modeling.errors import visible

_WIDEST = 110


def write_to_label(path: Path, pairs: Iterable[Sequence[str]], count: int) -> int:
    """A fixed random sample, which teaches a judge more than the pairs that the model is least sure of.

    The table has no score, which would sway the labels.
    """
    from ..preprocessing.tables.writing import TO_LABEL_COLUMNS, write_table  # Arrow takes a while to import

    chosen = heapq.nsmallest(count, pairs, key=lambda pair: sha256(ascii(list(pair)).encode()).digest())
    rows = list(dict.fromkeys((first, second, None) for first, second in chosen))
    write_table(path, TO_LABEL_COLUMNS, rows)
    return len(rows)


class Piece(NamedTuple):
    text: str
    is_marked: bool


def mark(text: str, spans: Iterable[tuple[int, int]]) -> list[Piece]:
    """The spans may be empty, and may overlap."""
    pieces, position = [], 0
    for start, end in sorted(spans):
        start, end = max(start, position), max(end, position)
        pieces += [Piece(text[position:start], False), Piece(text[start:end], True)]
        position = end
    return [piece for piece in [*pieces, Piece(text[position:], False)] if piece.text]


def render(template: str, **values: Any) -> str:
    """`template` is a path in this package."""
    loader = FileSystemLoader(Path(__file__).parents[1])
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    return visible(environment.get_template(template).render(**values))


def framed(page: str, title: str, height: str = "36rem") -> str:
    """For a notebook or the app. The page and its host cannot reach each other."""
    style = f"width: 100%; height: {height}; border: 1px solid #8884; border-radius: 6px"
    return f'<iframe title="{escape(title)}" sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'


def styled(text: str, style: str = "") -> Text:
    """Everything that is printed comes through here."""
    return Text(visible(text).replace("\n", " "), style=style)


def hanging(label: Text, body: Iterable[Text], indent: int) -> Table:
    """Paragraphs that wrap to the right of a label."""
    table = Table.grid()
    table.add_column(width=indent, no_wrap=True)
    table.add_column(overflow="fold")
    table.add_row(label, Text("\n").join(body))
    return table


def for_console(blocks: Iterable[RenderableType], has_colour: bool) -> str:
    width = max(min(shutil.get_terminal_size((_WIDEST, 0)).columns, _WIDEST), 40)
    colours: Literal["standard"] | None = "standard" if has_colour else None
    console = Console(file=(printed := io.StringIO()), width=width - 1, color_system=colours, force_jupyter=False)
    console.print(Group(*blocks))
    return "\n".join(line.rstrip(" ") for line in printed.getvalue().removesuffix("\n").split("\n"))


def output_has_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR")

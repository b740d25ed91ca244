"""Layouts as one SVG picture."""

from collections.abc import Sequence
from html import escape

from .layout import Arc, Column, Layout, cell_width, wrap

_MAX_CELLS = 100  # about 880 pixels, which fits a page or a notebook
_CELL, _LINE, _LEVEL, _MARGIN = 8.5, 17, 21, 14  # in pixels; a cell holds a 14-pixel monospace character
_INK, _GREY = "#1f2933", "#6b7785"
_FOR, _AGAINST = "#2f7ed8", "#e8701a"
# An arc's colour, and what sets it apart without colour.
_ARC_STYLES = {
    "kept": (_GREY, ""),
    "changed": (_AGAINST, ' stroke-width="2.5"'),
    "unmatched": (_FOR, ' stroke-width="1.5" stroke-dasharray="4 3"'),
}


def to_svg(layouts: Sequence[Layout], caption: Sequence[str] = ()) -> str:
    """One graph below the other. The strongest contribution in any of them has the full shade."""
    strongest = max((abs(column.contribution or 0) for layout in layouts for column in layout.columns), default=0)
    graphs = [wrap(layout, _MAX_CELLS) for layout in layouts]
    layouts, parts, y = [row for rows in graphs for row in rows], [], float(_MARGIN)
    cells = max([layout.width for layout in layouts] + [cell_width(line) * 12 / 14 for line in caption])
    width = round(cells * _CELL + 2 * _MARGIN)
    for layout in layouts:
        if len(layouts) > len(graphs) and any(layout is rows[0] for rows in graphs[1:]):  # or they would run together
            parts.append(f'<path d="M{_MARGIN} {y:g}H{width - _MARGIN}" stroke="{_GREY}"/>')
            y += _MARGIN
        y += layout.levels * _LEVEL + 6
        lines = 2 if any(column.word and column.concept for column in layout.columns) else 1
        parts += [_arc(arc, y) for arc in layout.arcs]
        parts += [_label(arc, y) for arc in layout.arcs]
        parts += [_column(column, y, lines, strongest) for column in layout.columns]
        y += (lines + 1) * _LINE + _MARGIN
    for line in caption:
        y += _LINE
        parts.append(_text(line, _MARGIN, y - 6, f'font-size="12" fill="{_GREY}" text-anchor="start"'))
    height = round(y)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'role="img" font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="14" text-anchor="middle" '
        f'fill="{_INK}">\n<title>A graph, drawn as arcs over its words</title>\n'
        f'<rect width="{width}" height="{height}" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _x(cell: float) -> float:
    return _MARGIN + (cell + 0.5) * _CELL


def _text(content: str, x: float, y: float, style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" {style}>{escape(content)}</text>'


def _arc(arc: Arc, base: float) -> str:
    start, end, top = _x(arc.start), _x(arc.end), base - arc.level * _LEVEL
    bend = 7 if end > start else -7
    path = f"M{start:g} {base:g}V{top + 7:g}q0 -7 {bend} -7H{end - bend:g}q{bend} 0 {bend} 7V{base - 6:g}"
    colour, style = _ARC_STYLES[arc.status]
    arrowhead = f'<path d="M{end:g} {base:g}l-3.5 -7h7z" fill="{colour}"/>'
    return f'<path d="{path}" fill="none" stroke="{colour}"{style}/>{arrowhead}'


def _label(arc: Arc, base: float) -> str:
    x, y, width = _x((arc.start + arc.end) / 2), base - arc.level * _LEVEL, cell_width(arc.label) * 6.7 + 4
    backing = f'<rect x="{x - width / 2:g}" y="{y - 6:g}" width="{width:g}" height="12" fill="white"/>'
    return backing + _text(arc.label, x, y + 4, 'font-size="11"')


def _column(column: Column, top: float, lines: int, strongest: float) -> str:
    middle = _x(column.left + (column.width - 1) / 2)
    if column.node is None:
        return _text(column.word, middle, top + _LINE, f'fill="{_GREY}"')
    share = (column.contribution or 0) / (strongest or 1)
    width, dashes = column.width * _CELL + 8, "" if column.word else ' stroke-dasharray="3 3"'
    parts = [
        f'<rect x="{middle - width / 2:g}" y="{top:g}" width="{width:g}" height="{lines * _LINE + 7}" rx="4" '
        f'fill="{_FOR if share > 0 else _AGAINST}" fill-opacity="{0.6 * abs(share):.2f}" stroke="{_GREY}"{dashes}/>'
    ]
    if column.word:
        parts.append(_text(column.word, middle, top + _LINE))
    if column.concept:
        parts.append(_text(column.concept, middle, top + lines * _LINE, 'font-style="italic"'))
    if column.note:
        parts.append(_text(column.note, middle, top + (lines + 1) * _LINE + 3, f'font-size="11" fill="{_GREY}"'))
    return "".join(parts)

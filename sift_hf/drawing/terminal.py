"""A layout as lines of text."""

from .layout import Layout, cell_width, wrap


def to_text(layout: Layout, max_width: int) -> str:
    return "\n\n".join(_row_to_text(row, max_width) for row in wrap(layout, max_width))


def _row_to_text(layout: Layout, max_width: int) -> str:
    """One word can have more heads than fit. Then the drawing is cut between words, and goes on below."""
    top = layout.levels
    rows = [[" "] * layout.width for _ in range(top + 4)]  # the arcs' levels, their ends, and three of text
    for arc in layout.arcs:
        left, right = sorted((arc.start, arc.end))
        rows[top - arc.level][left : right + 1] = "╭" + "─" * (right - left - 1) + "╮"
    for arc in layout.arcs:
        for row in rows[top - arc.level + 1 : top]:
            row[arc.start] = row[arc.end] = "│"
        rows[top][arc.start], rows[top][arc.end] = "│", "▼"
    for arc in layout.arcs:
        _write(rows[top - arc.level], arc.label, min(arc.start, arc.end), abs(arc.end - arc.start) + 1)
    for column in layout.columns:
        for row, text in zip(rows[top + 1 :], (column.word or "∅", column.concept, column.note), strict=True):
            _write(row, text, column.left, column.width)
    cuts = [0]
    for column in layout.columns[1:]:
        if column.left + column.width - cuts[-1] > max_width:
            cuts.append(column.left)
    parts = [
        [line for row in rows if (line := "".join(row[start:stop]).rstrip())]
        for start, stop in zip(cuts, [*cuts[1:], layout.width], strict=True)
    ]
    return "\n\n".join(map("\n".join, parts))


def _write(row: list[str], text: str, left: int, room: int) -> None:
    """Centre `text`. It all goes into its first cell, since a character may take two cells or none."""
    if width := cell_width(text):
        start = left + (room - width) // 2
        row[start : start + width] = [text, *[""] * (width - 1)]

"""Break a layout into rows, as a text is broken into lines."""

from collections import defaultdict
from dataclasses import replace

from .layout import Arc, Column, Layout, arrange


def wrap(layout: Layout, max_width: int) -> list[Layout]:
    """An arc is drawn in its dependent's row. A head from another row is repeated there, as ↑word or ↓word."""
    if layout.width <= max_width:
        return [layout]
    arcs_into = defaultdict(list)
    for arc in layout.arcs:
        arcs_into[arc.dependent].append(arc)
    rows, start, count = [], 0, len(layout.columns)
    while start < count:
        stop, row = start + 1, _row(layout.columns, arcs_into, range(start, start + 1))
        while stop < count and (longer := _row(layout.columns, arcs_into, range(start, stop + 1))).width <= max_width:
            stop, row = stop + 1, longer
        rows.append(row)
        start = stop
    return rows


def _row(columns: list[Column], arcs_into: dict[int, list[Arc]], own: range) -> Layout:
    arcs = [arc for index in own for arc in arcs_into[index]]
    shown = sorted({*own, *(arc.head for arc in arcs)})
    place = {index: position for position, index in enumerate(shown)}
    return arrange(
        [columns[index] if index in own else _repeated(columns[index], index < own.start) for index in shown],
        [replace(arc, head=place[arc.head], dependent=place[arc.dependent]) for arc in arcs],
    )


def _repeated(column: Column, is_above: bool) -> Column:
    return Column(("↑" if is_above else "↓") + (column.word or column.concept))

"""The one check of a row's texts, graphs and label."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ...modeling.errors import InputError
from ...modeling.graph import check_graph, check_text


class Fault(NamedTuple):
    row: int  # from 0
    column: str
    cause: str

    def __str__(self) -> str:
        return f"row {self.row + 1}, column {self.column!r}: {self.cause}"


class RowCheck(NamedTuple):
    text_columns: Sequence[str]
    graph_columns: Sequence[str] = ()  # one for each text column, or none
    label_column: str | None = None
    read_label: Callable[[Any], object] | None = None  # raises for a bad one

    @property
    def columns(self) -> list[str]:
        return [*self.text_columns, *self.graph_columns, *filter(None, [self.label_column])]

    def faults(self, batch: Mapping[str, Sequence[Any]], rows: Sequence[int]) -> Iterator[Fault]:
        for index, row in enumerate(rows):
            for column, check, arguments in self._checks({name: batch[name][index] for name in self.columns}):
                try:
                    check(*arguments)
                except InputError as error:
                    yield Fault(row, column, str(error))

    def _checks(self, row: Mapping[str, Any]) -> Iterator[tuple[str, Callable[..., object], list[Any]]]:
        for side, column in enumerate(self.text_columns):
            yield column, check_text, [row[column]]
            if self.graph_columns and isinstance(row[column], str):
                yield self.graph_columns[side], check_graph, [row[self.graph_columns[side]], row[column]]
        if self.label_column and self.read_label:
            yield self.label_column, self.read_label, [row[self.label_column]]

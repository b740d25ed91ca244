"""A job's rows, with their columns and labels."""

from dataclasses import dataclass

from datasets import Dataset, IterableDataset

from ..data.sources import role_of
from ..modeling.configuration_sift import SiftConfigBase
from ..preprocessing.columns.access import graph_column
from ..preprocessing.columns.labels import LabelSet


@dataclass(frozen=True)
class TaskData:
    splits: dict[str, Dataset]  # when streaming, "train" is the stream's first rows
    origins: dict[str, str]
    text_columns: list[str]
    label_column: str
    labels: LabelSet
    group_column: str | None = None
    stream: IterableDataset | None = None

    @property
    def graph_columns(self) -> list[str]:
        return [graph_column(column) for column in self.text_columns]

    def has_graphs(self, name: str) -> bool:
        return set(self.graph_columns) <= set(self.splits[name].column_names)

    def named(self, role: str) -> list[str]:
        return [name for name in self.splits if role_of(name) == role]

    def needing_graphs(self, config: SiftConfigBase) -> list[str]:
        """SIFT-Light reads graphs in training alone, and a judge in pairs alone."""
        if config.is_judge and len(self.text_columns) == 1:
            return []
        return list(self.splits) if config.needs_graphs else self.named("train") if config.uses_graphs else []

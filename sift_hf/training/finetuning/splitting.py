"""Choose the rows that a job holds out, trains on, and mixes on. No split parts a group of rows."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...modeling.errors import InputError
from ...modeling.prediction import REGRESSION, SINGLE_LABEL
from ...preprocessing.columns.access import read_column
from ...preprocessing.columns.label_cells import label_key
from ...preprocessing.columns.labels import class_order, read_labels
from ...preprocessing.parsers.graph_cache import text_hash
from ..records import Conventions
from .task_data import TaskData, group_rows

Group = list[int]  # of rows

_MIXING_SHARE, _MAX_MIXING_ROWS = 0.2, 400


@dataclass(frozen=True)
class Splitter:
    """Of the training rows of `data`."""

    data: TaskData
    conventions: Conventions = field(default_factory=Conventions)

    def group_ids(self) -> np.ndarray:
        return (
            np.arange(len(self.data.splits["train"]))
            if self.conventions.splits_by_row
            else group_rows(self.data, "train")
        )

    def hold_out(self, is_held_out: np.ndarray, limit: int | None = None) -> TaskData:
        """The data with these training rows, or the first `limit` of them, as its validation rows."""
        data, whole = self.data, self.data.splits["train"]
        parts = {
            "train": whole.select(np.flatnonzero(~is_held_out)),
            "validation": whole.select(np.flatnonzero(is_held_out)[:limit]),
        }
        others = {name: split for name, split in data.splits.items() if name not in parts}
        return replace(data, splits=parts | others, origins={**data.origins, "validation": data.origins["train"]})

    def choose_share(self, share: float, seed: int) -> np.ndarray:
        """Whether each row is among about `share` of each class, set of classes or range of scores."""
        labels, generator = self._labels(), random.Random(seed)
        strata = self._strata(labels)
        groups = [group for label in sorted(strata) for group in _shuffled(strata[label], generator)]
        largest = max(share * len(labels), min(map(len, groups)))
        counts = Counter(labels)

        def may_leave_training(group: Group) -> bool:
            takes_a_class = any(
                counts[label] == count for label, count in Counter(labels[row] for row in group).items()
            )
            return len(group) <= largest and not (takes_a_class and self.data.labels.problem_type == SINGLE_LABEL)

        ordered = list(filter(may_leave_training, groups))
        if not ordered or len(groups) < 2:
            raise self._too_few(len(groups), "to hold any out")
        wanted = round(share * len(labels) / (sum(map(len, ordered)) / len(ordered)))
        count = max(min(wanted, len(ordered) - 1), 1)
        # Even steps through the groups, in order of label and size, take from each stratum in proportion.
        offset, is_held_out = generator.random(), np.zeros(len(labels), dtype=bool)
        for step in range(count):
            is_held_out[ordered[int((step + offset) * len(ordered) / count)]] = True
        return is_held_out

    def assign_folds(self, folds: int, seed: int) -> np.ndarray:
        """Each row's fold. Groups are dealt out class by class, or in order of score, so the folds are alike."""
        labels, generator = self._labels(), random.Random(seed)
        strata, are_scores = self._strata(labels), self.data.labels.problem_type == REGRESSION
        order = sorted(strata) if are_scores else list(strata)
        groups = [group for label in order for group in _shuffled(strata[label], generator)]
        if len(groups) < folds:
            raise self._too_few(len(groups), f"for {folds} folds")
        assigned, sizes, turns = np.zeros(len(labels), dtype=int), [0] * folds, list(range(folds))
        for number, group in enumerate(groups):
            if are_scores and number % folds == 0:  # or distinct scores would give every seed the same folds
                turns = generator.sample(range(folds), folds)
            assigned[group] = fold = min(turns, key=sizes.__getitem__)
            sizes[fold] += len(group)
        return assigned

    def rows_for_mixing(self) -> list[int]:
        """Those that --graph_matching keeps from the encoder.

        Their texts decide, so that they stay unseen when a model trains on with another seed or with more rows.
        """
        train, groups = self.data.splits["train"], self._groups()
        if len(groups) < 2:
            raise self._too_few(len(groups), "to hold any out")
        pairs = zip(*(read_column(train, column) for column in self.data.text_columns), strict=True)
        ranks = [text_hash("\n".join(sorted(pair))) for pair in pairs]
        wanted = min(max(round(_MIXING_SHARE * len(train)), 1), _MAX_MIXING_ROWS)
        rows: list[int] = []
        for group in sorted(groups, key=lambda group: min(ranks[row] for row in group)):
            if len(rows) + len(group) <= wanted:
                rows += group
        smallest = min(groups, key=len)
        return sorted(rows or smallest)

    def _labels(self) -> list[Any]:
        """Numbered as the data would number them, since a model that starts from a checkpoint has that one's order."""
        train, column, label_set = self.data.splits["train"], self.data.label_column, self.data.labels
        labels: list[Any] = list(map(label_set.encode, read_labels(train, column)))
        if label_set.problem_type == REGRESSION:
            return labels
        order = list(range(len(label_set.names)))
        if not (self.conventions.splits_by_output_order or label_set.is_unnamed):
            feature = train.features[column]
            declared = list(map(label_key, getattr(getattr(feature, "feature", feature), "names", [])))
            keys = list(map(label_key, label_set.names))
            order.sort(
                key=lambda index: (
                    declared.index(keys[index]) if keys[index] in declared else len(declared),
                    class_order(keys[index]),
                )
            )
        if label_set.problem_type == SINGLE_LABEL:
            return np.argsort(order)[labels].tolist()
        return [tuple(label[index] for index in order) for label in labels]

    def _groups(self) -> list[Group]:
        groups = defaultdict(list)
        for row, group in enumerate(self.group_ids().tolist()):
            groups[group].append(row)
        return list(groups.values())

    def _strata(self, labels: list[Any]) -> dict[Any, list[Group]]:
        """The groups under their commonest label."""
        strata = defaultdict(list)
        for group in self._groups():
            [(label, _)] = Counter(labels[row] for row in group).most_common(1)
            strata[label].append(group)
        return strata

    def _too_few(self, groups: int, purpose: str) -> InputError:
        rows = len(self.data.splits["train"])
        together = "copies of a row" + (
            f" and rows of one {self.data.group_column!r}" if self.data.group_column else ""
        )
        reason = f": {together} stay together, which leaves {groups} of {rows}" if groups < rows else ""
        return InputError(f"{self.data.origins['train']} has too few rows {purpose}{reason}")


def _shuffled(groups: list[Group], generator: random.Random) -> list[Group]:
    """The largest first."""
    return sorted(generator.sample(groups, len(groups)), key=len, reverse=True)


def subsample(data: TaskData, size: int, seed: int) -> TaskData:
    train = data.splits["train"]
    if size > len(train):
        raise InputError(f"--train_subsample {size} is more than the {len(train):,} training rows")
    rows = sorted(random.Random(seed).sample(range(len(train)), size))
    return replace(data, splits={**data.splits, "train": train.select(rows)})

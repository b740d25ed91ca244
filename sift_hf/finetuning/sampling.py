"""Choose the rows that a job trains on, holds out, and mixes on."""

import random
from collections import defaultdict
from typing import Any

import numpy as np
from datasets import Dataset

from ..modeling.errors import InputError
from ..preprocessing.columns.access import read_column
from ..preprocessing.columns.labels import REGRESSION, SINGLE_LABEL, read_labels
from ..preprocessing.parsers.graph_cache import text_hash
from .arguments import Arguments
from .task_data import TaskData

_MIXING_SHARE, _MAX_MIXING_ROWS = 0.2, 400


def rows_for_mixing(data: TaskData) -> set[int]:
    """The training rows that --graph_matching keeps from the encoder.

    Their texts alone decide, so that they stay unseen when a model trains on with another seed or with more rows.
    """
    train = data.splits["train"]
    if len(train) < 2:
        raise InputError(f"{data.origins['train']} has too few rows to hold any out")
    pairs = zip(*(read_column(train, column) for column in data.text_columns), strict=True)
    ranks = [text_hash("\n".join(sorted(pair))) for pair in pairs]
    count = min(max(round(_MIXING_SHARE * len(train)), 1), _MAX_MIXING_ROWS)
    return set(sorted(range(len(train)), key=ranks.__getitem__)[:count])


def sample_rows(data: TaskData, args: Arguments) -> None:
    options, training = args.data, args.training
    seed = training.seed if training.data_seed is None else training.data_seed
    if options.validation_split and "train" in data.splits:
        whole = data.splits.pop("train")
        split_seed = seed if args.split_seed is None else args.split_seed
        held_out = _stratified_sample(data, whole, options.validation_split, random.Random(split_seed))
        parts = {
            "train": [row for row in range(len(whole)) if row not in held_out],
            "validation": sorted(held_out)[: options.max_eval_samples],
        }
        data.splits = {
            **{role: whole.select(rows) for role, rows in parts.items() if role in args.roles},
            **data.splits,
        }
        data.origins["validation"] = data.origins["train"]
    if args.folds:
        whole = data.splits["validation"] = data.splits["train"]
        data.origins["validation"] = data.origins["train"]
        if args.fold is not None:
            is_held_out = assign_folds(data, args.folds, training.seed) == args.fold
            data.splits["train"] = whole.select(np.flatnonzero(~is_held_out))
            data.splits["validation"] = whole.select(np.flatnonzero(is_held_out))
    if options.train_subsample and "train" in data.splits:
        train = data.splits["train"]
        if options.train_subsample > len(train):
            raise InputError(
                f"--train_subsample {options.train_subsample} is more than the {len(train):,} training rows"
            )
        data.splits["train"] = train.select(
            sorted(random.Random(seed).sample(range(len(train)), options.train_subsample))
        )


def assign_folds(data: TaskData, folds: int, seed: int) -> np.ndarray:
    """Each training row's fold. Rows are dealt out class by class, or in order of score, so the folds are alike."""
    strata, generator = _strata(data, data.splits["train"]), random.Random(seed)
    # Classes come as the rows have them, since a system that starts from a checkpoint numbers them in its own way.
    keys = sorted(strata) if data.labels.problem_type == REGRESSION else list(strata)
    ordered = [row for key in keys for row in generator.sample(strata[key], len(strata[key]))]
    dealt = [position % folds for position in range(len(ordered))]
    if data.labels.problem_type == REGRESSION:  # or distinct scores would give every seed the same folds
        dealt = [fold for _ in ordered[::folds] for fold in generator.sample(range(folds), folds)]
    return np.array(dealt)[np.argsort(ordered)]


def _strata(data: TaskData, split: Dataset) -> dict[Any, list[int]]:
    strata = defaultdict(list)
    for row, label in enumerate(map(data.labels.encode, read_labels(split, data.label_column))):
        strata[tuple(label) if isinstance(label, list) else label].append(row)
    return strata


def _stratified_sample(data: TaskData, split: Dataset, share: float, generator: random.Random) -> set[int]:
    """About `share` of each class, set of classes or range of scores. A class's lone example stays in training."""
    strata = _strata(data, split)
    ordered: list[int] = []
    for key in sorted(strata):
        rows = generator.sample(strata[key], len(strata[key]))
        if len(rows) > 1 or data.labels.problem_type != SINGLE_LABEL:
            ordered += rows
    count = min(max(round(share * len(split)), 1), len(ordered) - 1)
    if count < 1:
        raise InputError(f"{data.origins['train']} has too few rows to hold any out")
    # Even steps through the rows in order of label take from each stratum in proportion.
    offset = generator.random()
    return {ordered[int((step + offset) * len(ordered) / count)] for step in range(count)}

"""Folds that keep related rows together. A row that is held out must not be given away by one that is not."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

_FOLDS = 5


def text_groups(*columns: Sequence[Hashable]) -> np.ndarray:
    """A number for each row, the same for rows that a chain of shared values joins."""
    count = len(columns[0])
    values, _ = pd.factorize(pd.Series([value for column in columns for value in column]), use_na_sentinel=False)
    rows, size = np.tile(np.arange(count), len(columns)), count + len(values)
    links = sparse.coo_array((np.ones(len(rows)), (rows, count + values)), shape=(size, size))
    return connected_components(links, directed=False)[1][:count]


def make_folds(groups: np.ndarray, strata: np.ndarray) -> list[np.ndarray]:
    """Masks of the rows to hold out. Groups are dealt out largest first, and among equals by their mean stratum.

    If one group has most of the rows, as when all share a text, new rows will be of it too, and it is not kept whole.
    """
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if sizes.max() > len(groups) / 2:
        groups, sizes = np.arange(len(groups)), np.ones(len(groups), dtype=int)
    fold_of_group, filled = np.zeros(len(sizes), dtype=int), np.zeros(_FOLDS)
    for group in np.lexsort([np.bincount(groups, strata) / sizes, -sizes]):
        fold_of_group[group] = fold = filled.argmin()
        filled[fold] += sizes[group]
    return [fold_of_group[groups] == fold for fold in np.flatnonzero(filled)]

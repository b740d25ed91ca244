"""Join a cross-validation's runs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


def join_folds(runs: Sequence[Mapping[str, Any]], folds: np.ndarray) -> dict[str, Any]:
    """One seed's runs as one, which predicts each row as the run that held it out did. `folds` has each row's."""
    remaining = [iter(run["splits"]["validation"]["predictions"]) for run in runs]
    curves = {
        key: [float(np.mean(values)) for values in zip(*(run[key] or [] for run in runs), strict=False)]
        for key in ("training_loss", "validation_by_epoch")
    }
    predictions = [next(remaining[fold]) for fold in folds]
    return {"labels": runs[0]["labels"], "splits": {"validation": {"predictions": predictions}}, **curves}

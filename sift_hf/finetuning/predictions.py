"""Write the predictions for a test split."""

from pathlib import Path

import numpy as np

from ..data.glue import GlueTask
from ..modeling.prediction_labels import name_predictions
from ..preprocessing.columns.labels import LabelSet, label_key
from ..preprocessing.tables.writing import write_table


def prediction_file(task: GlueTask | None, split_name: str) -> str:
    """The name that GLUE's submission page asks for, or "predictions.tsv"."""
    if task is None:
        return f"predictions{split_name.removeprefix('test')}.tsv"
    return f"{task.name}{'' if task.name != 'MNLI' else '-mm' if split_name.endswith('mismatched') else '-m'}.tsv"


def write_predictions(
    path: Path, logits: np.ndarray, truncated: list[bool], labels: LabelSet, task: GlueTask | None
) -> None:
    """GLUE's page takes two columns and no more."""
    predictions = name_predictions(logits, labels.problem_type, labels.names)
    if task and not task.classes:
        predictions = [f"{score:.3f}" for score in np.clip(predictions, 0, 5)]
    elif task:
        predictions = [
            task.classes.index(label_key(name)) if task.numbered else label_key(name) for name in predictions
        ]
    columns = {"index": range(len(predictions)), "prediction": predictions}
    if any(truncated) and not task:
        columns["truncated"] = truncated
    write_table(path, list(columns), zip(*columns.values(), strict=True))

"""The nine GLUE tasks, and their original TSV files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from datasets import ClassLabel, Dataset, Features, Value

from ..modeling.errors import at
from ..modeling.prediction import REGRESSION, SINGLE_LABEL
from ..preprocessing.cache import map_rows
from ..preprocessing.columns.access import Split, column_names, find_column, graph_column, match_column
from ..preprocessing.columns.labels import LabelSet, name_classes
from ..preprocessing.tables.delimited import split_literal, split_standard
from ..preprocessing.tables.header import NO_HINTS, Hints
from ..preprocessing.tables.reading import read_table_as_written
from ..preprocessing.text_files import file_suffix, plain_or_gzipped, read_lines

HUB_DATASET = "nyu-mll/glue"
_COLA_COLUMNS = ("source", "label", "mark", "sentence")


@dataclass(frozen=True)
class GlueTask:
    name: str  # as in a submission
    texts: dict[str, str]  # each text column's name on the Hub, and in the TSV files
    tsv_label: str
    classes: tuple[str, ...]  # in the Hub's order; none for a regression
    metrics: tuple[str, ...] = ("accuracy",)
    numbered: bool = True  # whether the TSV files and a submission give a class's number or its name

    @property
    def labels(self) -> LabelSet:
        return LabelSet(SINGLE_LABEL, self.classes) if self.classes else LabelSet(REGRESSION, ["score"])

    @property
    def split_files(self) -> dict[str, str]:
        """Each split's name on the Hub, and its file."""
        parts = ("_matched", "_mismatched") if self.name == "MNLI" else ("",)
        held_out = {
            f"{split}{part}": f"{stem}{part}.tsv"
            for split, stem in (("validation", "dev"), ("test", "test"))
            for part in parts
        }
        return {"train": "train.tsv", **held_out}


_SINGLE = {"sentence": "sentence"}
_PAIR = {"sentence1": "sentence1", "sentence2": "sentence2"}
_ENTAILMENT = ("entailment", "not_entailment")
TASKS = {
    "cola": GlueTask("CoLA", _SINGLE, "label", ("unacceptable", "acceptable"), ("matthews_correlation",)),
    "sst2": GlueTask("SST-2", _SINGLE, "label", ("negative", "positive")),
    "mrpc": GlueTask(
        "MRPC",
        {"sentence1": "#1 String", "sentence2": "#2 String"},
        "Quality",
        ("not_equivalent", "equivalent"),
        ("accuracy", "f1"),
    ),
    "stsb": GlueTask("STS-B", _PAIR, "score", (), ("pearson", "spearmanr")),
    "qqp": GlueTask(
        "QQP",
        {"question1": "question1", "question2": "question2"},
        "is_duplicate",
        ("not_duplicate", "duplicate"),
        ("accuracy", "f1"),
    ),
    "mnli": GlueTask(
        "MNLI",
        {"premise": "sentence1", "hypothesis": "sentence2"},
        "gold_label",
        ("entailment", "neutral", "contradiction"),
        numbered=False,
    ),
    "qnli": GlueTask("QNLI", {"question": "question", "sentence": "sentence"}, "label", _ENTAILMENT, numbered=False),
    "rte": GlueTask("RTE", _PAIR, "label", _ENTAILMENT, numbered=False),
    "wnli": GlueTask("WNLI", _PAIR, "label", ("not_entailment", "entailment")),
}


def find_split_file(task: GlueTask, folder: Path, split: str) -> Path | None:
    path = plain_or_gzipped(folder / task.split_files[split])
    return path if path.is_file() else None


def read_glue_file(task: GlueTask, path: Path, hints: Hints = NO_HINTS) -> Dataset:
    """The original files follow known conventions, so nothing about them is guessed. Others are read as any table."""
    hints = hints._replace(expected=[*task.texts, *task.texts.values()])
    if file_suffix(path) != ".tsv":
        return read_table_as_written(path, hints)
    if task.name == "CoLA" and not hints.expects(next(read_lines(path, hints.encoding), "").split("\t")):
        hints = hints._replace(column_names=hints.column_names or _COLA_COLUMNS)
    return read_table_as_written(path, hints, split_standard if task.name == "QQP" else split_literal)


def to_hub_layout(task: GlueTask, split: Split) -> Split:
    """The task's texts under the Hub's names, any graphs of theirs, any `idx`, and `label`: -1 where there is none."""
    columns = column_names(split)
    sources = {name: match_column(columns, name) or find_column(columns, tsv) for name, tsv in task.texts.items()}
    sources |= {graph_column(name): graph_column(old) for name, old in sources.items() if graph_column(old) in columns}
    if "idx" in columns:
        sources["idx"] = "idx"
    label_column = match_column(columns, task.tsv_label) or match_column(columns, "label")
    old_features, labels = split.features or {}, task.labels

    def encode_label(value: Any, row: int) -> Any:
        value = name_classes(value, old_features.get(label_column))
        if labels.is_unlabelled(value) or value == -1:
            return -1
        is_number = task.classes and isinstance(value, str) and value.strip().isdecimal()
        with at(f"row {row + 1}, column {label_column!r}"):
            return labels.encode(int(value) if is_number else value)

    def convert(batch: dict[str, list[Any]], rows: list[int]) -> dict[str, list[Any]]:
        values = batch[label_column] if label_column else [None] * len(rows)
        return {**{name: batch[old] for name, old in sources.items()}, "label": list(map(encode_label, values, rows))}

    label_feature = ClassLabel(names=list(task.classes)) if task.classes else Value("float64")
    features = Features(
        {**{name: old_features.get(old, Value("string")) for name, old in sources.items()}, "label": label_feature}
    )
    options = {"batched": True, "with_indices": True, "remove_columns": columns, "features": features}
    return map_rows(split, convert, [task.name, sources, label_column], **options)

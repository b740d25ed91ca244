"""Score an NLI model on HANS and on the GLUE diagnostic set."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import torch
from datasets import Dataset
from sklearn.metrics import matthews_corrcoef
from tqdm.auto import tqdm
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from ..data.text_columns import choose_text_columns
from ..inference.loading import load_model
from ..inference.tables import input_columns
from ..modeling.batching import batched
from ..modeling.checkpoint_damage import naming_damage
from ..modeling.configuration_sift import SiftConfigBase
from ..modeling.errors import InputError, at, excerpt, loading
from ..modeling.graph import check_text
from ..preprocessing.columns.access import find_column, graph_column, match_column, name_key
from ..preprocessing.columns.label_cells import is_missing
from ..preprocessing.tables.reading import read_table_as_written

TEXT_COLUMNS = ["premise", "hypothesis"]
ENTAILMENT, OTHER = "entailment", "non-entailment"
PHENOMENA = ("Predicate-Argument Structure", "Logic", "Lexical Semantics", "Knowledge")
_WHERE_LABELS_ARE = (
    "GLUE's AX.tsv has none: diagnostic-full.tsv, from gluebenchmark.com/diagnostics, has the same pairs with their "
    "labels. HANS has its own in heuristics_evaluation_set.txt"
)
_SPELLINGS = {
    ENTAILMENT: ("entailment", "entailed", "entails", "entail"),
    "neutral": ("neutral",),
    "contradiction": ("contradiction", "contradictory", "contradicts", "contradict"),
    OTHER: ("nonentailment", "notentailment", "noentailment", "notentailed"),
}

_CLASS_SETS = ({ENTAILMENT, OTHER}, {ENTAILMENT, "neutral", "contradiction"})


class Answer(NamedTuple):
    label: str
    truncated: bool = False


def nli_label(name: object) -> str:
    """The one spelling of an NLI class."""
    for label, spellings in _SPELLINGS.items():
        if name_key(str(name)) in spellings:
            return label
    raise InputError(f"{excerpt(name)} is none of {', '.join(_SPELLINGS)}")


def read_set(path: Path, group_columns: Sequence[str], max_rows: int | None) -> Dataset:
    """The pairs, any graphs of theirs, `label`, and the columns that group the rows."""
    table = read_table_as_written(path)
    with at(path):
        columns = table.column_names
        sources = dict(zip(TEXT_COLUMNS, choose_text_columns(table, None, None), strict=False))
        if len(sources) != 2:
            raise InputError(f"there is no premise and hypothesis among the columns {columns}")
        sources |= {
            graph_column(new): graph_column(old) for new, old in sources.items() if graph_column(old) in columns
        }
        sources["label"] = match_column(columns, "gold_label") or match_column(columns, "label") or ""
        if not sources["label"]:
            raise InputError(f"there are no labels among the columns {columns}. {_WHERE_LABELS_ARE}")
        sources |= {name: find_column(columns, name) for name in group_columns}
        rows = [{new: row[old] for new, old in sources.items()} for row in table]
        for number, row in enumerate(rows, start=1):
            with at(f"row {number}"):
                check_text(row["premise"])
                check_text(row["hypothesis"])
                row["label"] = nli_label(row["label"])
            row.update({name: "" if is_missing(row[name]) else str(row[name]).strip() for name in group_columns})
        if not rows:
            raise InputError("there are no rows")
    return Dataset.from_list(rows if max_rows is None else _sample(rows, group_columns, max_rows))


def _sample(rows: list[dict[str, Any]], group_columns: Sequence[str], count: int) -> list[dict[str, Any]]:
    """A fixed random sample. HANS gets as many rows for each heuristic and label."""
    shuffled = random.Random(0).sample(rows, len(rows))
    strata = defaultdict(list)
    for row in shuffled:
        strata[(row["heuristic"], row["label"]) if "heuristic" in group_columns else None].append(row)
    return [row for row in chain(*zip_longest(*strata.values())) if row is not None][:count]


def score_hans(rows: Dataset, answers: Sequence[Answer]) -> list[dict[str, Any]]:
    """Accuracy by heuristic and label. A prediction of neutral or contradiction counts as non-entailment."""
    groups = defaultdict(list)
    for row, answer in zip(rows, answers, strict=True):
        groups[row["heuristic"], _two_way(row["label"])].append(answer)
    return [
        {
            "heuristic": heuristic,
            "label": label,
            **_counts(group, answers),
            "accuracy": 100 * sum(_two_way(answer.label) == label for answer in group) / len(group),
        }
        for (heuristic, label), group in sorted(groups.items())
    ]


def score_phenomena(rows: Dataset, answers: Sequence[Answer], two_way: bool) -> list[dict[str, Any]]:
    """R3 (Gorodkin 2004), which is Matthews' correlation for three classes, over the rows that show each phenomenon."""
    gold = [_two_way(label) if two_way else label for label in rows["label"]]
    groups = {name: [index for index, value in enumerate(rows[name]) if value] for name in PHENOMENA}
    return [
        {
            "phenomenon": name,
            **_counts([answers[i] for i in chosen], answers),
            "r2" if two_way else "r3": 100
            * matthews_corrcoef([gold[i] for i in chosen], [answers[i].label for i in chosen]),
        }
        for name, chosen in {**groups, "all": list(range(len(gold)))}.items()
        if chosen
    ]


def _counts(group: Sequence[Answer], whole_set: Sequence[Answer]) -> dict[str, int]:
    """A set in which every pair fits has no column of those that were cut."""
    if not any(answer.truncated for answer in whole_set):
        return {"rows": len(group)}
    return {"rows": len(group), "truncated": sum(answer.truncated for answer in group)}


def _two_way(label: str) -> str:
    return ENTAILMENT if label == ENTAILMENT else OTHER


class NliModel:
    def __init__(
        self, name: str, labels: Sequence[str] | None, device: str, parser: list[str] | None, batch_size: int
    ) -> None:
        with loading(f"the model {name}"):
            config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        self.labels = _choose_labels(name, [config.id2label[index] for index in range(config.num_labels)], labels)
        self.is_ours, self.parser, self.batch_size = isinstance(config, SiftConfigBase), parser, batch_size
        if self.is_ours:
            self.classifier = load_model(name, device=device, parser=parser, batch_size=batch_size)
        elif parser:
            raise InputError(f"{name} is a stock model, which reads no graphs, so it takes no --parser")
        else:
            self.model, self.tokenizer = _load_stock(name)
            self.model.to(device)

    def __call__(self, pairs: Dataset) -> list[Answer]:
        if self.is_ours:
            columns = input_columns(self.classifier, pairs, TEXT_COLUMNS, parses_anew=bool(self.parser))
            named, graphs = ({name: pairs[name] for name in names} for names in columns)
            predictions = self.classifier.run(named, graphs, truncation=True)
            return [Answer(self.labels[found.logits.argmax()], found.truncated) for found in predictions]
        texts = [(row["premise"], row["hypothesis"]) for row in pairs]
        order = sorted(range(len(texts)), key=lambda row: sum(map(len, texts[row])))  # for less padding
        answers: dict[int, Answer] = {}
        for rows in batched(tqdm(order, "Predicting", delay=3), self.batch_size):
            answers.update(zip(rows, self._run_stock([texts[row] for row in rows]), strict=True))
        return [answers[row] for row in range(len(texts))]

    @torch.no_grad()
    def _run_stock(self, pairs: list[tuple[str, str]]) -> Iterator[Answer]:
        limit, positions = self.tokenizer.model_max_length, getattr(self.model.config, "max_position_embeddings", 0)
        if 0 < positions < limit:  # the tokenizer names no limit of its own; RoBERTa reserves two positions
            limit = positions - 2
        whole = self.tokenizer(pairs, split_special_tokens=True, verbose=False).input_ids
        options = {"truncation": True, "max_length": min(limit, max(map(len, whole))), "padding": True}
        inputs = self.tokenizer(pairs, split_special_tokens=True, return_tensors="pt", **options)
        best = self.model(**inputs.to(self.model.device)).logits.argmax(dim=1).tolist()
        return (Answer(self.labels[index], len(ids) > limit) for index, ids in zip(best, whole, strict=True))


def _choose_labels(name: str, own: list[str], asked: Sequence[str] | None) -> list[str]:
    try:
        labels = [nli_label(label) for label in asked or own]
    except InputError:
        labels = []
    if set(labels) not in _CLASS_SETS or not len(labels) == len(set(labels)) == len(own):
        raise InputError(
            f"{name} gives {own}. Name them in that order with --labels: entailment, neutral and contradiction, "
            "or entailment and non-entailment"
        )
    return labels


def _load_stock(name: str) -> tuple[Any, Any]:
    with loading(f"the model {name}"), naming_damage(name):
        model, report = AutoModelForSequenceClassification.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if report["missing_keys"]:
        raise InputError(f"{name} is not a finetuned classifier: it has no {min(report['missing_keys'])}")
    return model, tokenizer

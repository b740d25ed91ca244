"""Read each set from its makers' files. Label 1 is the class that keeps the meaning, or is supported, or is positive.

An `as_found.*` is any zip or tar archive that holds the makers' files, such as GitHub's download of their repository.

| under the data folder | from |
| --- | --- |
| meaning/iterater/as_found.zip | vipulraheja/iterater, dataset/human_sent_level.zip |
| meaning/arxivedits/as_found.* | chaojiang06/arXivEdits |
| meaning/condaqa/as_found.* | AbhilashaRavichander/CondaQA |
| meaning/vitaminc/as_found.zip | TalSchuster/talschuster.github.io, static/vitaminc_real.zip |
| meaning/falke/as_found.* | tagoyal/dae-factuality |
| meaning/conjnli/dev.jsonl.gz | swarnaHub/ConjNLI, data/NLI/conj_dev.tsv, as `sentence1`, `sentence2` and `label` |
| glue/QQP/{train.subset.tsv.gz,dev.subset.tsv} | rows of GLUE's files |
| glue/SST-2/{train.tsv.gz,dev.tsv} | GLUE's files |
| pairs/paws/{train,dev,test}.tsv.gz | PAWS-Wiki: its dev set cut in two, and its test set |
| pairs/hans/{train,dev}.tsv.gz | rows from the generator in tommccoy1/hans |
| hans/heuristics_evaluation_set.txt.gz | tommccoy1/hans |
"""

import csv
import json
import random
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd

SIDES = ("train", "dev", "test")


class Row(NamedTuple):
    first: str
    second: str | None
    label: int
    group: str

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.first,) if self.second is None else (self.first, self.second)


Sides = Sequence[list[Row]]  # in the order of SIDES


def _row(first: str, second: str, label: bool, group: object = None) -> Row:
    return Row(first.strip(), second.strip(), int(label), str(first if group is None else group))


def _archived(folder: Path, *patterns: str) -> list[str]:
    """For each pattern, the text of the files that it matches."""
    with TemporaryDirectory() as unpacked:
        shutil.unpack_archive(next(folder.glob("as_found.*")), unpacked)
        matches = [sorted(Path(unpacked).rglob(pattern)) for pattern in patterns]
        return ["\n".join(path.read_text(encoding="utf-8") for path in paths) for paths in matches]


def _json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def read_tsv(path: Path) -> list[Any]:
    return pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, dtype=str, na_filter=False).to_dict("records")


def _divide(rows: Iterable[Row], *shares: float) -> list[list[Row]]:
    """Whole groups, in a seeded order, each to the part that is furthest below its share."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.group, []).append(row)
    parts: list[list[Row]] = [[] for _ in shares]
    for name in random.Random(0).sample(sorted(groups), len(groups)):
        min(zip(parts, shares, strict=True), key=lambda part: len(part[0]) / part[1])[0].extend(groups[name])
    return parts


def iterater(data: Path) -> Sides:
    files = _archived(data / "meaning/iterater", *(f"human_sent_level/{side}.json" for side in SIDES))
    return [
        [_row(r["before_sent"], r["after_sent"], r["labels"] != "meaning-changed", r["doc_id"]) for r in rows]
        for rows in map(_json_lines, files)
    ]


def arxivedits(data: Path) -> Sides:
    def read(text: str) -> Iterable[Row]:
        for r in json.loads(text).values():
            if intentions := {edit["intention"] for edit in r["edits-combination-0"].values()} - {None}:
                yield _row(r["sentence-1"], r["sentence-2"], "Content" not in intentions, r["arxiv-id"])

    return [list(read(text)) for text in _archived(data / "meaning/arxivedits", *(f"edits/{s}.json" for s in SIDES))]


def _differing_sentences(old: str, new: str) -> list[str]:
    first, second = (re.split(r"(?<=[.!?])\s+", passage.strip()) for passage in (old, new))
    for end in (0, -1):
        while first and second and first[end] == second[end]:
            del first[end], second[end]
    return [" ".join(first), " ".join(second)]


def condaqa(data: Path) -> Sides:
    def read(text: str) -> Iterable[Row]:
        passages = {(r["PassageID"], r["PassageEditID"]): r["sentence1"] for r in _json_lines(text)}
        for (passage, edit), edited in passages.items():
            if edit and (passage, 0) in passages:
                old, new = _differing_sentences(passages[passage, 0], edited)
                if old and new:
                    yield _row(old, new, edit == 1, passage)

    dev, test = map(read, _archived(data / "meaning/condaqa", "condaqa_dev.json", "conda_fewshot_test_*.json"))
    train_rows, test_rows = _divide(test, 1, 1)
    return train_rows, list(dev), test_rows


def qqp(data: Path) -> Sides:
    train, test = (
        [_row(r["question1"], r["question2"], r["is_duplicate"] == "1") for r in read_tsv(data / "glue/QQP" / name)]
        for name in ("train.subset.tsv.gz", "dev.subset.tsv")
    )
    return *_divide(train, 1, 1), test


def vitaminc(data: Path) -> Sides:
    rows = _json_lines(*_archived(data / "meaning/vitaminc", "test.jsonl"))
    return _divide((_row(r["evidence"], r["claim"], r["label"] == "SUPPORTS", r["page"]) for r in rows), 1, 1, 1)


def falke(data: Path) -> Sides:
    rows = [
        _row(r["article_sent"], r[summary], summary == "correct_sent", r["article_id"])
        for r in json.loads(_archived(data / "meaning/falke", "summary_pairs.json")[0])
        for summary in ("correct_sent", "incorrect_sent")
    ]
    return _divide(rows, 35, 14, 26)


def paws(data: Path) -> Sides:
    files = (read_tsv(data / f"pairs/paws/{side}.tsv.gz") for side in SIDES)
    return [[_row(r["sentence1"], r["sentence2"], r["label"] == "1") for r in rows] for rows in files]


def hans(data: Path, *, holds_out: bool = False) -> Sides:
    """With `holds_out`, training has every other subcase, and the dev and test rows have the rest."""
    names = ("pairs/hans/train.tsv.gz", "pairs/hans/dev.tsv.gz", "hans/heuristics_evaluation_set.txt.gz")
    files = [read_tsv(data / name) for name in names]
    seen = sorted({r["subcase"] for r in files[0]})[::2]
    return [
        [
            _row(r["sentence1"], r["sentence2"], r.get("gold_label", r.get("label")) == "entailment")
            for r in rows
            if not holds_out or (r["subcase"] in seen) == (side == "train")
        ]
        for side, rows in zip(SIDES, files, strict=True)
    ]


def conjnli(data: Path) -> Sides:
    rows = pd.read_json(data / "meaning/conjnli/dev.jsonl.gz", lines=True).to_dict("records")
    # A sentence comes as the premise of some rows and as the hypothesis of others, always with its conjuncts.
    longer = (max(r["sentence1"], r["sentence2"], key=len) for r in rows)
    pairs = zip(rows, longer, strict=True)
    return _divide((_row(r["sentence1"], r["sentence2"], r["label"] == "entailment", g) for r, g in pairs), 28, 9, 25)


def sst2(data: Path) -> Sides:
    """GLUE's training rows are phrases, and its dev rows sentences, so those give both our dev and our test rows."""
    train, dev = (
        [Row(r["sentence"].strip(), None, int(r["label"]), r["sentence"]) for r in read_tsv(data / "glue/SST-2" / name)]
        for name in ("train.tsv.gz", "dev.tsv")
    )
    return train, *_divide(dev, 3, 5)


class Source(NamedTuple):
    read: Callable[[Path], Sides]
    is_symmetric: bool = False  # only the peers are told
    has_pairs: bool = True


SOURCES = {
    "IteraTeR": Source(iterater, is_symmetric=True),
    "arXivEdits": Source(arxivedits, is_symmetric=True),
    "CondaQA": Source(condaqa, is_symmetric=True),
    "QQP": Source(qqp, is_symmetric=True),
    "VitaminC": Source(vitaminc),
    "Falke": Source(falke),
    "PAWS": Source(paws, is_symmetric=True),
    "HANS": Source(hans),
    "HANS-held-out": Source(lambda data: hans(data, holds_out=True)),
    "ConjNLI": Source(conjnli),
    "SST-2": Source(sst2, has_pairs=False),
}
ORDINARY = list(SOURCES)[:6]  # the sets of real texts, whose mean is reported

"""What `same-meaning` learns from. Its encoder gets most groups of each set, and its head the rest."""

from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..duplicates.lists import by_intent, embed
from ..judge.sets import Row, iterater, paws
from ..judge.splits import load_split
from .contract_pairs import contract_pairs
from .made_pairs import make_pairs
from .tasks import argrewrite, near_misses
from .word_swaps import word_swaps


class Use(NamedTuple):
    finetuning_rows: int  # repeats included
    head_rows: int  # at most
    head_weight: float


USES = {
    "ArgRewrite": Use(1920, 300, 3.0),
    "IteraTeR": Use(1500, 400, 1.5),
    "CondaQA": Use(450, 100, 0.3),
    "PAWS": Use(1500, 400, 1.0),
    "made": Use(2000, 900, 2.0),
    "contracts": Use(750, 250, 1.0),
    "word swaps": Use(1700, 700, 1.0),
    "refutations": Use(400, 100, 0.1),
    "other questions": Use(200, 100, 0.2),
    "Banking77": Use(1150, 300, 0.7),
}
_FOLDS = 4


def _read_sets(data: Path, output: Path) -> dict[str, list[Row]]:
    """Without any row that shares a document or a text with the dev and test rows of `benchmarks.judge`."""

    def unmeasured(name: str, rows: list[Row]) -> list[Row]:
        split = load_split(name, data, output)
        measured = {part for row in split.dev + split.test for part in (row.group, *row.texts)}
        return [row for row in rows if all(row.texts) and measured.isdisjoint((row.group, *row.texts))]

    refuted = pd.read_json(next(data.glob("meaning/wikifactcheck/*.jsonl.gz")), lines=True)
    return {
        "ArgRewrite": argrewrite(data, held_out=False),
        "IteraTeR": unmeasured("IteraTeR", iterater(data)[0]),
        "CondaQA": load_split("CondaQA", data, output).dev,  # its pool is cut from its makers' test split
        "PAWS": unmeasured("PAWS", paws(data)[0]),
        "made": [Row(one.first, one.second, int(one.effect.is_same), one.first) for one in make_pairs(data)],
        "contracts": contract_pairs(data),
        "word swaps": word_swaps(data),
        "refutations": [Row(row.sentence1, row.sentence2, 0, row.sentence1) for row in refuted.itertuples()],
        "other questions": [row._replace(group=row.first) for row in near_misses(data)],
        "Banking77": _loose_paraphrases(data),
    }


def _loose_paraphrases(data: Path) -> list[Row]:
    """A query with its nearest of the same intent, or of another. Edits alone teach that other words are a change."""
    intents = by_intent(data, "Banking77", "train", held_out=False)
    texts, numbers = zip(*((text, number) for number, found in enumerate(intents) for text in found), strict=True)
    embeddings, rows = embed(texts), []
    for at in range(len(texts)):
        is_same, cosines = at % 3 > 0, embeddings @ embeddings[at]
        cosines[at] = -1
        nearest = np.where(np.equal(numbers, numbers[at]) == is_same, cosines, -1).argmax()
        rows.append(Row(texts[at], texts[nearest], int(is_same), str(numbers[at])))
    return rows


def _parts(data: Path, output: Path, for_head: bool) -> dict[str, list[Row]]:
    parts = {}
    for name, rows in _read_sets(data, output).items():
        held_out = set(sorted({row.group for row in rows})[::_FOLDS])
        own = [row for row in rows if (row.group in held_out) == for_head]
        parts[name] = Random(0).sample(own, len(own))
    return parts


def finetuning_rows(data: Path, output: Path) -> list[Row]:
    parts = _parts(data, output, for_head=False)
    return [rows[at % len(rows)] for name, rows in parts.items() for at in range(USES[name].finetuning_rows)]


def head_rows(data: Path, output: Path) -> dict[str, tuple[list[Row], float]]:
    """Each set with its weight."""
    parts = _parts(data, output, for_head=True)
    return {name: (rows[: USES[name].head_rows], USES[name].head_weight) for name, rows in parts.items()}

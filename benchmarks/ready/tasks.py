"""What each ready head is fitted on. No row is of a test split, and every licence lets the result be shipped.

| under the data folder | from |
| --- | --- |
| meaning/counterfactual_snli/train.jsonl.gz | acmi-lab/counterfactually-augmented-data, NLI/ |
| meaning/argrewrite/pairs.jsonl.gz | omidkashefi/ArgRewrite, with the writer in `group` |
| glue/MNLI/dev_mismatched.tsv.gz | GLUE's file |

`made_pairs.py` and `benchmarks/judge/sets.py` name the other files.
"""

from pathlib import Path
from random import Random
from typing import Any

import pandas as pd

from sift_hf.inference.ready import SUPPORTED, SYMMETRIC_PRIOR
from sift_hf.modeling.match_findings import Kind

from ..duplicates.lists import embed, squad_questions
from ..judge.evidence import EVIDENCE
from ..judge.sets import Row, read_tsv
from ..judge.splits import load_split
from .fitting import Task
from .made_pairs import make_pairs, near_word_pairs

MAX_WEIGHTS = {
    **{f"{what} changed": [-3.5] for what in ("number", "unit", "date", "name")},
    Kind.NEGATION_CHANGED: [-5.0],
}
_ABOUT_PREMISE = (
    Kind.DOUBT_DROPPED,
    Kind.EDGE_EMBEDS_TOP,
    Kind.EDGE_RIVAL,
    Kind.CONDITION_CHANGED,
    Kind.NEGATION_CHANGED,
)
# That a claim has words of its own is for the NLI encoder to weigh: a faithful summary has them too.
_OWN_WORDS = (Kind.WORD_UNMATCHED, Kind.WORDING_UNMATCHED, Kind.WORDING_REPLACED, Kind.TEXT_DIFFERS)
_ABOUT_CLAIM = [kind for kind in EVIDENCE.kinds if kind not in _OWN_WORDS and "lacks" not in kind]
TASKS = {
    SYMMETRIC_PRIOR: Task(
        ["changed", "same"],
        dict.fromkeys(["nli entailment", "nli contradiction", "nli gap", "sentence cosine", "sentence distance"]),
        {"either": None},
        {},
        harmless=[Kind.NUMBER_RESPELLED, Kind.SPELLING_CHANGED, Kind.SYNONYM, Kind.VOICE_CHANGED, Kind.WORDING_MOVED],
        num_rows=20_000,
    ),
    SUPPORTED: Task(
        ["unsupported", "supported"],
        {"nli entailment": 0.4, "nli contradiction": -0.18}
        | {"nli entailment difference": 0.4, "nli contradiction difference": -0.18},
        {"second": _ABOUT_CLAIM, "first": _ABOUT_PREMISE},
        {"second": MAX_WEIGHTS, "first": {Kind.DOUBT_DROPPED: [-5.0] * 2}},
    ),
}
# Of a whole set. The others have 1.
_WEIGHTS = {"made": 3.0, "near words": 0.25, "other questions": 0.5}
_WEIGHTS |= {"ArgRewrite": 3.5, "IteraTeR": 1.5, "CondaQA": 0.3}
NATURAL = ("ArgRewrite", "IteraTeR")  # they keep their shares of changes, so that a probability holds for real edits
_INFERENCES, _NEAR_MISSES = 600, 400


def fitting_rows(data: Path, output: Path) -> dict[str, dict[str, tuple[list[Row], float]]]:
    """For each task its sets, each with its weight."""
    made = make_pairs(data)
    directed = [(one.first, one.second, one.effect.forward) for one in made]
    directed += [(one.second, one.first, one.effect.backward) for one in made]
    edited = pd.read_json(data / "meaning/counterfactual_snli/train.jsonl.gz", lines=True).to_dict("records")
    sets = {
        SYMMETRIC_PRIOR: {
            "made": [Row(one.first, one.second, int(one.effect.is_same), "") for one in made],
            "IteraTeR": load_split("IteraTeR", data, output).pool,
            "ArgRewrite": argrewrite(data, held_out=False),
            "other questions": near_misses(data),
            "near words": [Row(old, new, 0, "") for old, new, _ in near_word_pairs(data, _NEAR_MISSES)],
            "PAWS": load_split("PAWS", data, output).pool,
            "CondaQA": load_split("CondaQA", data, output).dev,  # its pool is cut from its makers' test split
        },
        SUPPORTED: {
            "made": [Row(first, second, int(holds), "") for first, second, holds in directed if holds is not None],
            "counterfactual SNLI": _inferences(edited, "label"),
            "MNLI": _inferences(read_tsv(data / "glue/MNLI/dev_mismatched.tsv.gz"), "gold_label"),
        },
    }
    return {task: {name: (rows, _WEIGHTS.get(name, 1.0)) for name, rows in its.items()} for task, its in sets.items()}


def argrewrite(data: Path, held_out: bool) -> list[Row]:
    """Students' revised sentences. The writers with odd numbers are held out."""
    rows = pd.read_json(data / "meaning/argrewrite/pairs.jsonl.gz", lines=True)
    return [
        Row(row.sentence1.strip(), row.sentence2.strip(), int(row.label == "same"), str(row.group))
        for row in rows[rows.group % 2 == held_out].itertuples()
    ]


def near_misses(data: Path) -> list[Row]:
    """Each of SQuAD's questions with its nearest other. Edits alone would not teach that a text must keep its topic."""
    questions = Random(0).sample(squad_questions(data), 5 * _NEAR_MISSES)
    nearest = (embed(questions[:_NEAR_MISSES]) @ embed(questions[_NEAR_MISSES:]).T).argmax(axis=1)
    return [Row(questions[at], questions[_NEAR_MISSES + other], 0, "") for at, other in enumerate(nearest)]


def _inferences(rows: list[Any], label: str) -> list[Row]:
    return [
        Row(row["sentence1"], row["sentence2"], int(row[label] == "entailment"), row["sentence1"])
        for row in Random(0).sample(rows, _INFERENCES)
    ]

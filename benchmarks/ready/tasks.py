"""What each ready head is fitted on. No row is of a test split, and every licence lets the result be shipped.

| under the data folder | from |
| --- | --- |
| meaning/counterfactual_snli/train.jsonl.gz | acmi-lab/counterfactually-augmented-data, NLI/ |
| glue/MNLI/dev_mismatched.tsv.gz | GLUE's file |

`made_pairs.py` and `benchmarks/judge/sets.py` name the other files.
"""

from pathlib import Path
from random import Random
from typing import Any

import pandas as pd

from sift_hf.inference.ready import SAME_MEANING, SUPPORTED
from sift_hf.modeling.match_findings import Kind

from ..judge.evidence import EVIDENCE
from ..judge.sets import Row, read_tsv
from ..judge.splits import load_split
from .fitting import Task
from .made_pairs import make_pairs

MAX_WEIGHTS = {
    **{f"{what} changed": [-3.5] for what in ("number", "unit", "date", "name")},
    Kind.NEGATION_CHANGED: [-5.0],
}
# The NLI encoder overlooks these, and real pairs have too few of them to teach that.
_SMALL_WORDS = {f"{what} changed": [-2.5] * 3 for what in ("modal", "condition", "conjunction", "quantifier")}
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
    SAME_MEANING: Task(
        ["changed", "same"],
        {"nli entailment": 0.45, "nli contradiction": -0.1, "nli gap": -0.1, "sentence distance": -6.5},
        {"either": None},
        {"either": MAX_WEIGHTS | _SMALL_WORDS | {Kind.BOUND_CHANGED: [-3.5], Kind.VOICE_REVERSES_ROLES: [-3.0] * 3}},
    ),
    SUPPORTED: Task(
        ["unsupported", "supported"],
        {"nli entailment": 0.4, "nli contradiction": -0.18}
        | {"nli entailment difference": 0.4, "nli contradiction difference": -0.18},
        {"second": _ABOUT_CLAIM, "first": _ABOUT_PREMISE},
        {"second": MAX_WEIGHTS, "first": {Kind.DOUBT_DROPPED: [-5.0] * 2}},
    ),
}
_WEIGHTS = {"made": 3.0, "CondaQA": 0.5}  # of a whole set; the others have 1
_INFERENCES = 600


def fitting_rows(data: Path, output: Path) -> dict[str, dict[str, tuple[list[Row], float]]]:
    """For each task its sets, each with its weight."""
    made = make_pairs(data)
    directed = [(one.first, one.second, one.effect.forward) for one in made]
    directed += [(one.second, one.first, one.effect.backward) for one in made]
    edited = pd.read_json(data / "meaning/counterfactual_snli/train.jsonl.gz", lines=True).to_dict("records")
    sets = {
        SAME_MEANING: {
            "made": [Row(one.first, one.second, int(one.effect.is_same), "") for one in made],
            "IteraTeR": load_split("IteraTeR", data, output).pool,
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


def _inferences(rows: list[Any], label: str) -> list[Row]:
    return [
        Row(row["sentence1"], row["sentence2"], int(row[label] == "entailment"), row["sentence1"])
        for row in Random(0).sample(rows, _INFERENCES)
    ]

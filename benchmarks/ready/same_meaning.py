"""Fit the head of `same-meaning`, once `finetune` has made its encoder, or score it on test rows.

python -m benchmarks.ready.same_meaning DATA_FOLDER OUTPUT_FOLDER {fit,score}

The scores are also those of a control: a head that is fitted in the same way, without the graphs' edges.
"""

import argparse
from pathlib import Path

import numpy as np

from sift_hf.inference.ready import SAME_MEANING, SYMMETRIC_PRIOR, ReadyHead
from sift_hf.modeling.config_options import SENTENCE_ENCODER
from sift_hf.training.linear.judge_priors import JudgeFeatures

from ..judge.features import features_of
from ..judge.heads import CONTROLS, head_file, probabilities
from ..judge.scoring import auc, calibration_error
from ..judge.sets import SOURCES, Row
from ..judge.splits import load_split
from .fitting import FittingSet, fit_head
from .revisions import head_rows
from .tasks import NATURAL, TASKS, argrewrite

# Without the sentence distance, to which these rows would give a weight that speaks for unrelated texts.
_ENCODERS = dict.fromkeys(["nli entailment", "nli contradiction", "nli gap", "sentence cosine"])
_NUM_ROWS = 300


def _features(output: Path, rows: list[Row], control: str) -> JudgeFeatures:
    encoder = output / SAME_MEANING
    return features_of(encoder, rows, CONTROLS[control], (str(encoder), SENTENCE_ENCODER))[0]


def _fitted(weighted_rows: dict[str, tuple[list[Row], float]], output: Path, control: str) -> ReadyHead:
    """It starts from the prior's findings, since the encoder leaves too few errors to learn them from."""
    known = ReadyHead.read(head_file(SYMMETRIC_PRIOR, control)).findings
    sets = [
        FittingSet(_features(output, rows, control), np.array([row.label for row in rows]), weight, name not in NATURAL)
        for name, (rows, weight) in weighted_rows.items()
    ]
    return fit_head(TASKS[SYMMETRIC_PRIOR]._replace(encoders=_ENCODERS, num_rows=_NUM_ROWS, known=known), sets)


def fit(data: Path, output: Path) -> None:
    weighted_rows = head_rows(data, output)
    head = _fitted(weighted_rows, output, "ready")
    head.save(head_file(SAME_MEANING))
    rows, _ = weighted_rows["word swaps"]
    changed, labels = 1 - probabilities(head, _features(output, rows, "ready")), np.array([row.label for row in rows])
    near, synonyms = changed[labels == 0], changed[labels == 1]
    print(f"Under {near.min():.3f}: none of {len(near)} near words, {np.mean(synonyms < near.min()):.0%} of synonyms")


def score(data: Path, output: Path) -> None:
    edgeless_head = _fitted(head_rows(data, output), output, "ready-edgeless")
    heads = {"ready": ReadyHead.load(SAME_MEANING), "ready-edgeless": edgeless_head}
    sets = {name: load_split(name, data, output).test for name, source in SOURCES.items() if source.is_symmetric}
    for name, rows in {"ArgRewrite": argrewrite(data, held_out=True), **sets}.items():
        found, edgeless = (probabilities(head, _features(output, rows, control)) for control, head in heads.items())
        error = calibration_error(rows, found)
        print(f"{name}: AUC {auc(rows, found):.1f}, without edges {auc(rows, edgeless):.1f}; calibration {error:.1f}%")


def main() -> None:
    parts = {part.__name__: part for part in (fit, score)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("part", choices=parts)
    args = parser.parse_args()
    parts[args.part](args.data, args.output)


if __name__ == "__main__":
    main()

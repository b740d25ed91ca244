"""The ready heads for a set. One that was fitted on the set's labels gives way to one that was fitted without them."""

from pathlib import Path

import numpy as np
from scipy import special

from sift_hf.inference.ready import FOLDER, ReadyHead
from sift_hf.training.linear.judge_priors import JudgeFeatures

# Each with the graphs that it reads. The last has no evidence at all.
CONTROLS = {"ready": "none", "ready-edgeless": "edgeless", "ready-no-evidence": None}
_OTHER_HEADS = Path(__file__).parents[2] / "results/ready/heads"


def head_file(task: str, control: str = "ready", without: str | None = None) -> Path:
    if control == "ready" and without is None:
        return FOLDER / f"{task}.json"
    return _OTHER_HEADS / f"{task}.{control}{f'.without-{without}' if without else ''}.json"


def head_for(task: str, set_name: str, control: str = "ready") -> ReadyHead:
    held_out = head_file(task, control, set_name)
    return ReadyHead.read(held_out if held_out.exists() else head_file(task, control))


def probabilities(head: ReadyHead, features: JudgeFeatures) -> np.ndarray:
    return special.expit(features @ head.weights(features.layout, features.evidence) + head.bias)

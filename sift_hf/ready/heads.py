"""The ready heads. Each is a JSON file of weights by name, in log-odds, which `benchmarks/ready` writes."""

import json
import re
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ..modeling.judge_features import FeatureLayout
from ..modeling.match_evidence import JudgeEvidence
from ..preprocessing.output import write_text

SAME_MEANING, SUPPORTED = READY_MODELS = ("same-meaning", "supported")
FOLDER = Path(__file__).parent
# What the heads were fitted on.
PARSER, FAMILIES = "dm:2", ("structure", "quantities", "grammar", "names", "wording", "surface")


def is_ready(name: object) -> bool:
    """A model's folder of the same name comes first."""
    return name in READY_MODELS and not Path(str(name), "config.json").exists()


class ReadyHead(NamedTuple):
    labels: list[str]  # the weights are for the second against the first
    bias: float
    encoders: dict[str, float]  # by block of the `FeatureLayout`
    findings: dict[str, dict[str, list[float]]]  # by side and kind: of log(1 + count), in each band of overlap

    @classmethod
    def load(cls, name: str) -> Self:
        return cls.read(FOLDER / f"{name}.json")

    @classmethod
    def read(cls, path: Path) -> Self:
        return cls(**json.loads(path.read_text(encoding="utf-8")))

    def save(self, path: Path) -> None:
        """With each list on one line."""
        text = re.sub(r"\[[^]]*]", lambda found: json.dumps(json.loads(found[0])), json.dumps(self._asdict(), indent=2))
        write_text(path, text + "\n")

    def weights(self, layout: FeatureLayout, evidence: JudgeEvidence, turned: bool = False) -> np.ndarray:
        """For the encoders' features and then the evidence's, as far as they go. `turned` swaps the two texts."""
        weights = np.zeros(layout.width + evidence.num_features)
        for name in self.encoders.keys() & layout.blocks.keys():
            weights[layout.blocks[name]] = self.encoders[name] * (-1 if turned and name.endswith("difference") else 1)
        sides = {"either": None, "first": int(turned), "second": int(not turned)}
        for side, kinds in self.findings.items():
            for kind in kinds.keys() & evidence.kinds.keys():
                weights[layout.width + np.array(evidence.banded_features(kind, sides[side]))] = kinds[kind]
        return weights

    def tensors(self, layout: FeatureLayout, evidence: JudgeEvidence) -> dict[str, np.ndarray]:
        """As a checkpoint names them."""
        weights, bias = np.outer(self.weights(layout, evidence), [-0.5, 0.5]), np.array([-0.5, 0.5]) * self.bias
        tensors = {
            "judge.out_proj.weight": weights[: layout.width].T,
            "judge.out_proj.bias": bias,
            "matcher.weight": weights[layout.width :],
            "matcher.bias": np.zeros(2),
        }
        return {name: np.ascontiguousarray(tensor, np.float32) for name, tensor in tensors.items()}

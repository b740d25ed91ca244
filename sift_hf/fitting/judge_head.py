"""The judge's features, and the linear head that reads them."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..modeling.judge_features import FeatureLayout
from ..modeling.match_evidence import JudgeEvidence


class Features(NamedTuple):
    """Of some rows. A head has a weight for each of the encoders' columns, and after those for each of the counts'."""

    layout: FeatureLayout
    encoded: np.ndarray  # [row, layout.width], from `encoder_features`
    evidence: JudgeEvidence
    counts: sparse.csr_array  # [row, evidence.num_features]: log(1 + count)

    def of_rows(self, rows: np.ndarray) -> "Features":
        return self._replace(encoded=self.encoded[rows], counts=self.counts[rows])

    @property
    def width(self) -> int:
        return self.layout.width + self.evidence.num_features

    @property
    def tells_order(self) -> np.ndarray:
        """For each column, whether it can change when the texts are swapped."""
        tells = np.arange(self.width) >= self.layout.width + self.evidence.first_sided
        for name, block in self.layout.blocks.items():
            tells[block] = name.endswith("difference")
        return tells

    def times(self, weight: np.ndarray) -> np.ndarray:
        return self.encoded @ weight[: self.layout.width] + self.counts @ weight[self.layout.width :]


class JudgeHead(NamedTuple):
    weight: np.ndarray  # [column of the features, label]
    bias: np.ndarray

    def logits(self, features: Features) -> np.ndarray:
        return features.times(self.weight) + self.bias

    def is_symmetric(self, features: Features) -> bool:
        return not self.weight[features.tells_order].any()

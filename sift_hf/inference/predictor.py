"""What the classifier and the explanations need of a backend: `TorchPredictor` or `OnnxPredictor`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol

import numpy as np

from ..modeling.graph import Parser
from ..modeling.judge_features import FeatureLayout
from ..modeling.prediction import Example, LinearHead, ModelConfig, Prediction


class Predictor(Protocol):
    """`texts` are one column of texts, or the two of pairs. The last five members are for judges and matchers."""

    @property
    def config(self) -> ModelConfig: ...
    @property
    def parser(self) -> Parser | None: ...
    @property
    def precision_name(self) -> str: ...
    def __call__(
        self, examples: Iterable[Example], batch_size: int = 32, parse_size: int = 0, first_row: int = 1
    ) -> Iterator[Prediction]: ...
    def would_cut(self, texts: Sequence[Sequence[str]]) -> list[bool]: ...

    @property
    def matcher_head(self) -> LinearHead: ...
    @property
    def judge_head(self) -> LinearHead: ...
    @property
    def layout(self) -> FeatureLayout: ...
    def judge_features(self, texts: Sequence[Sequence[str]]) -> np.ndarray: ...
    def embed(self, texts: Sequence[str]) -> np.ndarray: ...

"""The rows of the tables."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from . import finetuned
from .scoring import Candidate
from .sets import Row
from .splits import Split


class System(NamedTuple):
    candidates: Callable[[Split, Sequence[Row], int], Iterable[Candidate]]  # from the training rows and a seed
    needs_labels: bool = True
    takes_single_texts: bool = False
    stops_early: bool = False


SYSTEMS = {
    "setfit": System(finetuned.setfit, takes_single_texts=True, stops_early=True),
    "cross-encoder": System(finetuned.cross_encoder, stops_early=True),
}

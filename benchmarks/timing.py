"""Time several pieces of work side by side."""

import time
from collections.abc import Callable, Mapping

import torch

Work = Callable[[int], object]  # of the round's number, which chooses its rows


def time_interleaved(works: Mapping[str, Work], rounds: int) -> dict[str, float]:
    """Mean seconds over rounds 1 and up; round 0 warms up. They take turns, so that a busy spell slows all alike."""
    seconds = dict.fromkeys(works, 0.0)
    for number in range(rounds + 1):
        for name in list(works)[:: -1 if number % 2 else 1]:
            start = _now()
            works[name](number)
            seconds[name] += (_now() - start) / rounds if number else 0
    return seconds


def _now() -> float:
    if torch.accelerator.is_available():
        torch.accelerator.synchronize()
    return time.perf_counter()

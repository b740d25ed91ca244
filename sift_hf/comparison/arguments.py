"""The flags that `sift-hf compare` adds to those of training."""

from dataclasses import dataclass
from typing import Any

from ..jobs.options import option
from ..modeling.config_variants import VARIANTS
from ..modeling.errors import InputError
from ..ready.heads import READY_MODELS

DEFAULT_SYSTEMS = ("baseline", "sift", "shuffled", "judge")
PRESETS: dict[str, dict[str, Any]] = {
    **{variant: {"sift_variant": variant} for variant in VARIANTS},
    "matched": {"graph_matching": True},
    **{name: {"sift_variant": "judge", "ready_head": name} for name in READY_MODELS},
    "judge-edgeless": {"sift_variant": "judge", "graph_control": "edgeless"},
    "word-order": {"sift_variant": "matcher", "graph_control": "edgeless"},
    **{control: {"graph_control": control} for control in ("shuffled", "edgeless", "chain")},
    **{layer: {"graph_layer": layer} for layer in ("gcn", "gat")},
    **{mode: {"encoder_mode": mode} for mode in ("frozen", "static")},
}


@dataclass
class ComparisonArguments:
    systems: list[str] | None = option(
        None,
        f'Each is one of {", ".join(PRESETS)}, or "NAME=FLAGS" such as "wide=--graph_dim 512". The others are compared '
        f"with the one named baseline, or else the first. Default: {' '.join(DEFAULT_SYSTEMS)} (pairs only).",
    )
    seeds: list[int] | None = option(None, "Train each system once with each. Default: 1 2 3, or 1 with --folds.")
    folds: int | None = option(
        None, "Cross-validate on this many stratified folds of the training rows, for each seed."
    )
    train_sizes: list[int] | None = option(None, "Repeat it all on seeded samples of this many training rows.")
    best_epoch: bool = option(False, "Score each run's best epoch on validation, as the papers did. Optimistic.")

    def __post_init__(self) -> None:
        self.seeds = self.seeds or ([1] if self.folds else [1, 2, 3])
        if self.folds is not None and self.folds < 2:
            raise InputError(f"--folds must be at least 2, not {self.folds}")
        for name, least in (("seeds", 0), ("train_sizes", 1)):
            values = getattr(self, name) or []
            is_list = isinstance(values, list | tuple | range) and all(isinstance(value, int) for value in values)
            if not is_list or len(set(values)) < len(values) or min(values, default=least) < least:
                raise InputError(f"--{name} takes different whole numbers from {least} up, not {values}")

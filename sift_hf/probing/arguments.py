"""The flags of `sift-hf probe`. The defaults are the paper's."""

from dataclasses import dataclass

from ..jobs.options import option
from ..jobs.trainer import JobArguments
from ..modeling.errors import InputError
from ..parser_training.arguments import BankArguments


@dataclass
class ProbeArguments(BankArguments):
    encoder: str = option("FacebookAI/roberta-base", "A pretrained encoder's Hub id or folder.")
    max_train_words: int | None = option(None, "Train on a fixed random sample of sentences with this many words.")
    max_validation_words: int | None = option(None, "The same for validation, which runs after every epoch.")
    batch_tokens: int = option(240, "Wordpieces in a batch; 240 is about eight newspaper sentences.")
    seeds: list[int] | None = option(None, "Train each parser once with each. Default: --seed.")
    probe_epochs: int | None = option(None, "The probe's epochs. Default: --num_train_epochs.")
    probe_learning_rates: list[float] | None = option(
        None, "Train a probe with each, and report the best on validation. Default: --learning_rate."
    )

    def __post_init__(self) -> None:
        for name in ("train_files", "validation_files", "test_files"):
            if not getattr(self, name):
                raise InputError(f"--{name} is required")
        for name in ("max_train_words", "max_validation_words", "batch_tokens", "probe_epochs"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise InputError(f"--{name} must be at least 1")
        if min(self.probe_learning_rates or [1]) <= 0:
            raise InputError("--probe_learning_rates must be above 0")


@dataclass
class ProbeTrainingArguments(JobArguments):
    num_train_epochs: float = option(10.0, "The ceiling's epochs.")
    learning_rate: float = option(2e-5, "The ceiling's peak learning rate.")
    per_device_train_batch_size: int = option(1, "How many batches of --batch_tokens make a step.")
    remove_unused_columns: bool = option(False, "Unused: the parser's batches have no columns.")

    def __post_init__(self) -> None:
        self.eval_strategy = self.logging_strategy = "epoch"
        self.save_strategy = "no"
        super().__post_init__()
        self.refuse_in_study("probe")
        if self.max_steps > 0 or self.num_train_epochs <= 0:
            raise InputError("probe counts in epochs: give --num_train_epochs above 0, and no --max_steps")

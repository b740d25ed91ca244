"""The flags of `sift-hf train-parser`."""

from dataclasses import dataclass

from ...data.sources import COLUMN_NAMES_HELP, ENCODING_HELP
from ...modeling.errors import InputError
from ...modeling.prediction import PRECISIONS
from ...options import option
from ..arguments import JobArguments


@dataclass
class BankArguments:
    train_files: list[str] | None = option(None, "Graph banks to learn from: SDP, MRP, CoNLL-U or Redwoods profiles.")
    validation_files: list[str] | None = option(None, "Graph banks to score after each epoch.")
    test_files: list[str] | None = option(None, "Graph banks to score once, at the end.")
    data_dir: str = option(".", "The folder that the training, validation and test files are in.")
    structure: str | None = option(None, "Default: tree for CoNLL-U, else graph.", choices=["graph", "tree"])


@dataclass
class ParserArguments(BankArguments):
    held_out_files: list[str] | None = option(None, "Like --test_files, and their texts are removed from training.")
    encoder: str = option("sentence-transformers/all-MiniLM-L6-v2", "A pretrained encoder's Hub id or folder.")
    arc_dim: int = option(256, "The width of the arc scorer.")
    label_dim: int = option(96, "The width of the label scorer.")
    batch_tokens: int = option(1000, "Wordpieces in a batch.")
    freeze_word_embeddings: bool = option(True, "Keep the encoder's word embeddings as they are.")
    int8: bool = option(False, "Also write a copy a quarter of the size to OUTPUT_DIR/int8, and score that copy.")
    start_from: str | None = option(
        None, "Go on training this parser, in place of a new one: dm, a folder or a Hub id."
    )
    teacher: str | None = option(None, "A trained parser, whose scores on --unlabelled_files are learnt too.")
    teacher_precision: str | None = option(
        None, "On a CPU, where int8 is the fastest. Default: that of training.", choices=list(PRECISIONS)
    )
    unlabelled_files: list[str] | None = option(None, "For --teacher: tables, or .txt files with one text a line.")
    text_column_names: list[str] | None = option(None, "Of --unlabelled_files. Default: guessed from the names.")
    encoding: str | None = option(None, ENCODING_HELP)
    column_names: list[str] | None = option(None, COLUMN_NAMES_HELP)

    def __post_init__(self) -> None:
        if bool(self.teacher) != bool(self.unlabelled_files):
            raise InputError("--teacher and --unlabelled_files go together: the one scores the texts in the other")
        if self.teacher_precision and not self.teacher:
            raise InputError("--teacher_precision needs a --teacher")
        if not self.train_files and not self.teacher:
            raise InputError("--train_files is required, unless there is a --teacher")
        for name in ("encoder", "arc_dim", "label_dim"):
            if self.start_from and getattr(self, name) != getattr(ParserArguments, name):
                raise InputError(f"--{name} is for a new parser, and --start_from has its own")


@dataclass
class ParserTrainingArguments(JobArguments):
    num_train_epochs: float = option(10.0, "Passes over the training banks.")
    learning_rate: float = option(4e-4, "The encoder's peak learning rate.")
    head_learning_rate: float | None = option(2e-3, "The scorers' peak learning rate.")
    adam_beta2: float = option(0.98, "AdamW's second beta.")
    weight_decay: float = option(0.05, "AdamW's weight decay.")
    warmup_steps: float = option(0.03, "Warm-up steps, or their share of all steps.")
    per_device_train_batch_size: int = option(1, "How many batches of --batch_tokens make a step.")
    remove_unused_columns: bool = option(False, "Unused: the parser's batches have no columns.")

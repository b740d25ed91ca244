"""The flags of the main job. Those that transformers' run_glue.py and run_classification.py have keep their names."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

from ..data.sources import SourceArguments
from ..jobs.flags import from_options, option, parse_flags
from ..jobs.trainer import JobArguments
from ..modeling.configuration_sift import CHOICES, SemanticGraphConfig
from ..modeling.errors import InputError
from .metrics import LOWER_IS_BETTER, METRICS

ROLE_FLAGS = {"train": "do_train", "validation": "do_eval", "test": "do_predict"}


def _choice(name: str, help: str) -> Any:
    return option(None, f"{help} Default: {CHOICES[name][0]}.", choices=CHOICES[name])


@dataclass
class ModelArguments:
    """An option left at `None` keeps a finetuned checkpoint's value, or else takes the default that its help names."""

    model_name_or_path: str = option("FacebookAI/roberta-base", "A RoBERTa or XLM-R encoder, or a finetuned model.")
    tokenizer_name: str | None = option(None, "A tokenizer other than the model's own.")
    model_revision: str = option("main", "A branch, tag or commit of the model.")
    cache_dir: str | None = option(None, "Where downloads are kept.")
    token: str | None = option(None, "A Hub token for private models, parsers and datasets.")
    max_seq_length: int | None = option(None, "The most wordpieces in an example. Default: 256.")
    sift_variant: str | None = _choice("sift_variant", "baseline is plain RoBERTa; matcher has no transformer.")
    graph_matching: bool | None = option(
        None, "With sift or baseline, for pairs: match the graphs edge by edge too.", nargs="?", const=True
    )
    encoder_mode: str | None = _choice("encoder_mode", "static uses the frozen word embeddings and no transformer.")
    graph_layer: str | None = _choice("graph_layer", "gcn and gat read no edge labels.")
    graph_control: str | None = _choice("graph_control", "Rewire the edges at random, remove them, or chain the nodes.")
    unaligned_nodes: str | None = _choice("unaligned_nodes", "What a node with no anchor starts from: AMRv1 or AMRv0.")
    graph_dim: int | None = option(None, "The width of a node's state. Default: 256.")
    num_bases: int | None = option(None, "Basis matrices that the relations share. Default: 20.")
    num_graph_layers: int | None = option(None, "Graph layers over each text's graph. Default: 2.")
    num_composition_layers: int | None = option(None, "Graph layers after the pair attention. Default: 2.")
    graph_dropout: float | None = option(None, "Dropout between graph layers. Default: 0.")
    final_dropout: float | None = option(None, "Dropout on the pooled graphs. Default: 0.")
    graph_loss_weight: float | None = option(None, "The graph classifier's share of light's loss. Default: 0.2.")
    pair_attention: bool | None = option(None, "false leaves out the attention between two graphs. Default: true.")
    concat_first_token: bool | None = option(None, "false classifies the pooled graphs alone. Default: true.")
    graph_bank: list[str] | None = option(None, "With baseline: graph files to train a parsing loss on as well.")
    graph_bank_weight: float = option(0.2, "The weight of that parsing loss, beside the task's 1.")

    def __post_init__(self) -> None:
        if self.graph_bank is not None:
            files = self.graph_bank if isinstance(self.graph_bank, list | tuple) else [self.graph_bank]
            self.graph_bank = [str(file) for file in files]
        elif self.graph_bank_weight != ModelArguments.graph_bank_weight:
            raise InputError("--graph_bank_weight goes with --graph_bank")

    @property
    def config_fields(self) -> dict[str, Any]:
        names = {item.name for item in fields(SemanticGraphConfig)}
        return {name: value for name, value in vars(self).items() if name in names and value is not None}

    @property
    def hub_options(self) -> dict[str, Any]:
        return {"cache_dir": self.cache_dir, "token": self.token}


@dataclass
class DataArguments(SourceArguments):
    label_column_name: str | None = option(None, "The column of classes, scores or lists of classes. Default: label.")
    do_regression: bool | None = option(None, "Whether the labels are scores. Default: if they are not whole numbers.")
    metric_name: str | None = option(None, "One more metric; compare judges by it.", choices=list(METRICS))
    validation_split: float | None = option(None, "Hold this share of the training rows out, stratified by label.")
    train_subsample: int | None = option(None, "Train on a seeded random sample of this many rows.")
    max_train_samples: int | None = option(None, "Use only the first training rows.")
    max_eval_samples: int | None = option(None, "Use only the first validation rows.")
    max_predict_samples: int | None = option(None, "Use only the first test rows.")
    streaming: bool = option(False, "Read and parse the training rows as they are needed. Needs --max_steps.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.validation_split is not None and not 0 < self.validation_split < 1:
            raise InputError(f"--validation_split is a share between 0 and 1, not {self.validation_split}")
        if self.validation_split and self.validation_file:
            raise InputError("give --validation_split or --validation_file, not both")
        for name in ("train_subsample", "max_train_samples", "max_eval_samples", "max_predict_samples"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise InputError(f"--{name} must be at least 1")
        if self.streaming and (self.validation_split or self.train_subsample):
            raise InputError("--validation_split and --train_subsample need all rows at once, so not --streaming")
        if self.task_name and self.label_column_name:
            raise InputError("a GLUE task has its own columns: leave out --label_column_name or --task_name")


@dataclass
class FinetuningArguments(JobArguments):
    """The defaults are the paper's."""

    learning_rate: float = option(2e-5, "AdamW's peak learning rate.")
    weight_decay: float = option(0.1, "AdamW's weight decay.")
    warmup_steps: float = option(0.06, "Warm-up steps, or their share of all steps.")
    per_device_train_batch_size: int = option(32, "Training examples in a batch, on each device.")
    per_device_eval_batch_size: int = option(32, "Evaluation examples in a batch, on each device.")
    greater_is_better: bool | None = option(None, "Of --metric_for_best_model. Default: unless it is a loss or error.")

    def __post_init__(self) -> None:
        if self.prediction_loss_only or self.batch_eval_metrics or not self.eval_do_concat_batches:
            raise InputError(
                "the metrics need all predictions at once: leave out --prediction_loss_only, --batch_eval_metrics "
                "and --eval_do_concat_batches"
            )
        if self.greater_is_better is None and str(self.metric_for_best_model).removeprefix("eval_") in LOWER_IS_BETTER:
            self.greater_is_better = False
        super().__post_init__()


@dataclass
class Arguments:
    model: ModelArguments
    data: DataArguments
    training: FinetuningArguments
    split_seed: int | None = None  # in place of --seed, for --validation_split alone

    def __post_init__(self) -> None:
        if not self.roles:
            raise InputError("there is nothing to do: give --do_train, --do_eval or --do_predict")
        if self.training.eval_on_start and not self.training.do_eval:
            raise InputError("--eval_on_start goes with --do_eval")
        if self.data.streaming and self.training.do_train and self.training.max_steps < 1:
            raise InputError("a stream has no known length: give --max_steps with --streaming")
        if self.training.push_to_hub and not self.training.do_train:
            raise InputError(
                "--push_to_hub pushes the model that --do_train makes; for a saved one use model.push_to_hub"
            )

    @classmethod
    def from_flags(cls, argv: Sequence[str], prog: str | None = None) -> Self:
        return cls(*parse_flags(ARGUMENT_CLASSES, argv, prog))

    @classmethod
    def from_options(cls, options: dict[str, Any]) -> Self:
        return cls(*from_options(ARGUMENT_CLASSES, options))

    @property
    def roles(self) -> list[str]:
        """The kinds of split that the job needs."""
        return [role for role, flag in ROLE_FLAGS.items() if getattr(self.training, flag)]


ARGUMENT_CLASSES = (ModelArguments, DataArguments, FinetuningArguments)

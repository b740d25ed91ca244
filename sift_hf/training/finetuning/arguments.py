"""The flags of the main job. Those that transformers' run_glue.py and run_classification.py have keep their names."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, make_dataclass
from typing import Any, Self

from transformers import PreTrainedConfig, TrainerCallback

from ...data.sources import TABLE_ARGUMENTS, SourceArguments
from ...inference.checkpoints import as_checkpoint
from ...inference.ready import READY_JUDGES
from ...modeling.checkpoint_loading import is_stock_classifier
from ...modeling.config_options import NLI_ENCODER, OPTIONS, PINNED_REVISIONS, Option
from ...modeling.errors import InputError, at, excerpt, loading
from ...modeling.match_evidence import KNOWN_FAMILIES
from ...modeling.prediction import REGRESSION
from ...options import as_list, option, settle
from ...preprocessing.columns.access import split_names
from ...preprocessing.columns.label_cells import label_key
from ...preprocessing.columns.labels import PROBLEM_TYPES
from ...preprocessing.tables.arrow import as_split
from ..arguments import JobArguments
from ..flags import from_options, parse_flags, settings_of
from ..records import Conventions
from .metrics import LOWER_IS_BETTER, METRICS

logger = logging.getLogger(__name__)


ROLE_FLAGS = {"train": "do_train", "validation": "do_eval", "test": "do_predict"}
_LEARNING_RATE, _LORA_LEARNING_RATE = 2e-5, 3e-4


def _flag(declared: Option) -> Any:
    default = str(declared.default).lower() if isinstance(declared.default, bool) else declared.default
    if declared.default is False:  # so that the bare flag turns it on
        return option(None, declared.help, nargs="?", const=True)
    return option(None, f"{declared.help} Default: {default}.", choices=declared.choices)


# A flag for each of the model's options. One that is left at `None` keeps a finetuned checkpoint's value.
OptionFlags: Any = make_dataclass(
    "OptionFlags",
    [(name, type(declared.default) | None, _flag(declared)) for name, declared in OPTIONS.items()],
    frozen=True,
)


@dataclass(frozen=True)
class ModelArguments(OptionFlags):
    model_name_or_path: str = option("FacebookAI/roberta-base", "An encoder, a classifier, or a ready model.")
    nli_encoder: str | None = option(None, f"The judge's NLI classifier. Default: {NLI_ENCODER}.")
    ready_head: str | None = option(
        None, "Fit nothing, and keep this ready model. The rows only say which class is which.", choices=READY_JUDGES
    )
    evidence_families: list[str] | None = option(
        None,
        f"What a new matcher or judge weighs, of {', '.join(KNOWN_FAMILIES)}; or for a judge, none. "
        "Default: all but keywords.",
    )
    tokenizer_name: str | None = option(None, "A tokenizer other than the model's own.")
    model_revision: str = option("main", "A branch, tag or commit of the model.")
    cache_dir: str | None = option(None, "Where downloads are kept.")
    token: str | None = option(None, "A Hub token for private models, parsers and datasets.")
    graph_bank: list[str] | None = option(None, "With baseline: graph files to train a parsing loss on as well.")
    graph_bank_weight: float = option(0.2, "The weight of that parsing loss, beside the task's 1.")

    def __post_init__(self) -> None:
        settle(self, graph_bank=as_list(self.graph_bank), evidence_families=split_names(self.evidence_families))
        if self.ready_head:
            if self.model_name_or_path not in (ModelArguments.model_name_or_path, self.ready_head):
                raise InputError("--ready_head is a model in itself, so it takes no --model_name_or_path")
            settle(self, model_name_or_path=self.ready_head)
        settle(self, model_name_or_path=as_checkpoint(self.model_name_or_path, **self.hub_options))
        if self.sift_variant == "judge":
            settle(self, model_name_or_path=self._start_of_judge())
        elif self.nli_encoder:
            raise InputError("--nli_encoder is for a new model of --sift_variant judge")
        if self.graph_bank is None and self.graph_bank_weight != ModelArguments.graph_bank_weight:
            raise InputError("--graph_bank_weight goes with --graph_bank")

    def _start_of_judge(self) -> str:
        """A judge starts from another judge, or else from its NLI encoder."""
        name = self.model_name_or_path
        if name == ModelArguments.model_name_or_path or name == self.nli_encoder:
            return self.nli_encoder or NLI_ENCODER
        with loading(f"the model {name}"):
            saved, _ = PreTrainedConfig.get_config_dict(name, **self.download_options)
        if "sift_variant" in saved and self.nli_encoder:
            raise InputError(f"{name} is trained already, so it takes no --nli_encoder")
        if "sift_variant" in saved or (is_stock_classifier(saved) and not self.nli_encoder):
            return name
        logger.warning("A judge has encoders of its own, and not %s: see --nli_encoder and --sentence_encoder.", name)
        return self.nli_encoder or NLI_ENCODER

    @property
    def config_fields(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in OPTIONS if getattr(self, name) is not None}
        if self.evidence_families:
            fields["evidence_families"] = [name for name in self.evidence_families if name != "none"]
        return fields

    @property
    def hub_options(self) -> dict[str, Any]:
        return {"cache_dir": self.cache_dir, "token": self.token}

    @property
    def download_options(self) -> dict[str, Any]:
        """For `model_name_or_path`."""
        pinned = PINNED_REVISIONS.get(self.model_name_or_path) if self.model_revision == "main" else None
        return {"revision": pinned or self.model_revision, **self.hub_options}


@dataclass(frozen=True)
class LabelArguments:
    label_column_name: str | None = option(
        None, "The column of classes, scores or lists; or a,b for a column of 0 and 1 for each label. Default: label."
    )
    class_names: list[str] | None = option(None, "The classes that the labels 0, 1, … stand for: a,b.")
    problem_type: str | None = option(None, "Default: told from the labels.", choices=PROBLEM_TYPES)
    skip_unlabelled: bool = option(False, "Leave out the training and validation rows that have no label.")
    do_regression: bool | None = option(None, "Whether the labels are scores. Default: if they are not whole numbers.")
    class_weights: str | None = option(None, "Let each class count as much in the loss.", choices=["balanced"])
    metric_name: str | None = option(None, "One more metric; compare judges by it.", choices=list(METRICS))

    def __post_init__(self) -> None:
        settle(self, class_names=split_names(self.class_names))
        if self.problem_type and self.do_regression not in (None, self.problem_type == REGRESSION):
            raise InputError("--do_regression and --problem_type disagree")
        if self.class_names and (self.do_regression or self.problem_type == REGRESSION):
            raise InputError("--class_names is for classes, not for scores")
        if self.class_names and len(set(map(label_key, self.class_names))) < max(len(self.class_names), 2):
            raise InputError(f"--class_names takes two or more different names, not {self.class_names}")


@dataclass(frozen=True)
class SamplingArguments:
    validation_split: float | None = option(None, "Hold this share of the training rows out, stratified by label.")
    group_column_name: str | None = option(
        None, "Rows with the same value here, such as a document's id, stay on one side of every split and fold."
    )
    train_subsample: int | None = option(None, "Train on a seeded random sample of this many rows.")
    max_train_samples: int | None = option(None, "Use only the first training rows.")
    max_eval_samples: int | None = option(None, "Use only the first validation rows.")
    max_predict_samples: int | None = option(None, "Use only the first test rows.")
    streaming: bool = option(False, "Read and parse the training rows as they are needed. Needs --max_steps.")

    def __post_init__(self) -> None:
        if self.validation_split is not None and not 0 < self.validation_split < 1:
            raise InputError(f"--validation_split is a share between 0 and 1, not {self.validation_split}")
        for name in ("train_subsample", "max_train_samples", "max_eval_samples", "max_predict_samples"):
            if getattr(self, name) is not None and getattr(self, name) < 1:
                raise InputError(f"--{name} must be at least 1")
        if self.streaming and (self.validation_split or self.train_subsample):
            raise InputError("--validation_split and --train_subsample need all rows at once, so not --streaming")

    @property
    def limits(self) -> dict[str, int | None]:
        """The most rows of each kind of split."""
        return {"train": self.max_train_samples, "validation": self.max_eval_samples, "test": self.max_predict_samples}


@dataclass
class FinetuningArguments(JobArguments):
    """The defaults are the paper's."""

    learning_rate: float | None = option(None, "AdamW's peak learning rate. Default: 2e-5, or 3e-4 with --lora_rank.")
    weight_decay: float = option(0.1, "AdamW's weight decay.")
    warmup_steps: float = option(0.06, "Warm-up steps, or their share of all steps.")
    per_device_train_batch_size: int = option(32, "Training examples in a batch, on each device.")
    per_device_eval_batch_size: int = option(32, "Evaluation examples in a batch, on each device.")
    greater_is_better: bool | None = option(None, "Of --metric_for_best_model. Default: unless it is a loss or error.")
    lora_rank: int | None = option(None, "Train LoRA adapters of this rank in place of the encoder's weights.")
    dropout: bool = option(True, "false turns all dropout off, which is quicker and suits one or two epochs.")
    early_stopping_patience: int | None = option(
        None, "Stop after this many evaluations without a better --metric_for_best_model, and keep the best model."
    )

    def __post_init__(self) -> None:
        for name, value in self._own_update_settings.items():
            if value < 1:
                raise InputError(f"--{name} must be at least 1, not {value}")
        if self.learning_rate is None:
            self.learning_rate = _LORA_LEARNING_RATE if self.lora_rank else _LEARNING_RATE
        if self.early_stopping_patience:
            self._keep_best_model()
        if self.prediction_loss_only or self.batch_eval_metrics or not self.eval_do_concat_batches:
            raise InputError(
                "the metrics need all predictions at once: leave out --prediction_loss_only, --batch_eval_metrics "
                "and --eval_do_concat_batches"
            )
        if self.greater_is_better is None and str(self.metric_for_best_model).removeprefix("eval_") in LOWER_IS_BETTER:
            self.greater_is_better = False
        super().__post_init__()

    def _keep_best_model(self) -> None:
        """The Trainer can go back only to a model that it has both scored and saved."""
        by_steps = bool(self.eval_steps) if self.eval_strategy == "no" else self.eval_strategy == "steps"
        self.eval_strategy: str = "steps" if by_steps else "epoch"
        self.save_strategy = self.eval_strategy
        if by_steps:
            self.save_steps = self.eval_steps or self.logging_steps
        self.load_best_model_at_end = self.restore_callback_states_from_checkpoint = True

    @property
    def trains(self) -> bool:
        return self.do_train

    @property
    def _own_update_settings(self) -> dict[str, int]:
        values = {"lora_rank": self.lora_rank, "early_stopping_patience": self.early_stopping_patience}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def update_settings(self) -> dict[str, Any]:
        return {**super().update_settings, **self._own_update_settings, **({} if self.dropout else {"dropout": False})}


@dataclass(frozen=True)
class StudyRun:
    """What a run of `compare` has beyond the flags."""

    split_seed: int  # in place of --seed, for --validation_split alone
    folds: int | None = None  # in a cross-validation, the validation rows come from the training rows
    fold: int | None = None  # the one that is held out; with none, all rows are in both splits
    prints_summary: bool = False
    loaded_judge: dict[str, Any] = field(default_factory=dict)  # which a system's runs share, by its config


@dataclass(frozen=True)
class Arguments:
    """The job's settings. Nothing changes them once they are made, but for `training`, which is the Trainer's."""

    model: ModelArguments
    source: SourceArguments
    labels: LabelArguments
    sampling: SamplingArguments
    training: FinetuningArguments
    callbacks: Sequence[Any] = ()
    conventions: Conventions = field(default_factory=Conventions)
    study: StudyRun | None = None

    def __post_init__(self) -> None:
        """The checks that span two kinds of flag."""
        source, labels, sampling = self.source, self.labels, self.sampling
        source.check_source()
        if sampling.validation_split and source.validation_file:
            raise InputError("give --validation_split or --validation_file, not both")
        if sampling.validation_split and "validation" in source.tables:
            raise InputError("give validation_split or eval_dataset, not both")
        if source.task and (labels.label_column_name or sampling.group_column_name):
            flag = "--label_column_name" if labels.label_column_name else "--group_column_name"
            raise InputError(f"a GLUE task has its own columns: leave out {flag} or --task_name")
        if source.task and (labels.class_names or labels.problem_type not in (None, source.task.labels.problem_type)):
            flag = "--class_names" if labels.class_names else "--problem_type"
            raise InputError(f"a GLUE task has its own labels: leave out {flag} or --task_name")
        if not isinstance(self.callbacks, list | tuple) or not all(map(_is_callback, self.callbacks)):
            raise InputError(f"callbacks takes a list of TrainerCallback, not {excerpt(self.callbacks)}")
        if not self.roles:
            raise InputError("there is nothing to do: give --do_train, --do_eval or --do_predict")
        if self.training.eval_on_start and not self.training.do_eval:
            raise InputError("--eval_on_start goes with --do_eval")
        if sampling.streaming and self.training.do_train and self.training.max_steps < 1:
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
        """The flags, and what only Python can give: tables and callbacks."""
        options = dict(options)
        tables, callbacks = pop_tables(options), options.pop("callbacks", None)
        if isinstance(names := options.get("label_column_name"), list | tuple):
            options["label_column_name"] = ",".join(map(str, names))
        model, source, labels, sampling, training = from_options(ARGUMENT_CLASSES, options)
        settle(source, tables={role: tables[name] for role, name in TABLE_ARGUMENTS.items() if name in tables})
        return cls(model, source, labels, sampling, training, callbacks or ())

    @property
    def flags(self) -> dict[str, Any]:
        """All but the Trainer's."""
        parts = (self.model, self.source, self.labels, self.sampling)
        return {name: value for part in parts for name, value in settings_of(part).items()}

    @property
    def holds_out(self) -> bool:
        """Whether the validation rows come from the training rows."""
        return bool(self.sampling.validation_split or (self.study and self.study.folds))

    @property
    def roles(self) -> list[str]:
        """The kinds of split that the job needs."""
        return [role for role, flag in ROLE_FLAGS.items() if getattr(self.training, flag)]


def pop_tables(options: dict[str, Any]) -> dict[str, Any]:
    """Take the DataFrames and datasets out of `options`, and return them as datasets."""
    tables = {}
    for name in TABLE_ARGUMENTS.values():
        if (table := options.pop(name, None)) is not None:
            with at(name):
                tables[name] = as_split(table)
    return tables


def _is_callback(given: Any) -> bool:
    return issubclass(given if isinstance(given, type) else type(given), TrainerCallback)


ARGUMENT_CLASSES = (ModelArguments, SourceArguments, LabelArguments, SamplingArguments, FinetuningArguments)

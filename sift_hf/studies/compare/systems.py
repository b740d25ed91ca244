"""The systems of a comparison: each is the shared flags with some changed."""

import hashlib
import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ...inference.ready import READY_JUDGES
from ...modeling.config_options import OPTIONS, VARIANTS
from ...modeling.configuration_sift import MAX_MATCHER_LABELS, SiftConfigBase
from ...modeling.errors import InputError, at, excerpt
from ...options import option, split_command
from ...parsers.bundled import bundled_among, names_no_version
from ...preprocessing.cache import content_hash
from ...preprocessing.columns.label_cells import label_key
from ...training.finetuning.arguments import ARGUMENT_CLASSES, Arguments, StudyRun
from ...training.finetuning.config import check_task, start_config
from ...training.finetuning.data import load_data
from ...training.finetuning.graphs import choose_graphs
from ...training.finetuning.task_data import TaskData, group_rows
from ...training.flags import given_flags
from ...training.records import Conventions, hash_columns, hash_model
from ...training.study_folders import model_identity, recorded_settings, study_conventions

logger = logging.getLogger(__name__)


DEFAULT_SYSTEMS = ("baseline", "sift", "shuffled", "judge")
PRESETS: dict[str, dict[str, Any]] = {
    **{variant: {"sift_variant": variant} for variant in VARIANTS if not VARIANTS[variant].judges_words},
    "matched": {"graph_matching": True},
    **{name: {"sift_variant": "judge", "ready_head": name} for name in READY_JUDGES},
    "judge-edgeless": {"sift_variant": "judge", "graph_control": "edgeless"},
    "word-order": {"sift_variant": "matcher", "graph_control": "edgeless"},
    **{control: {"graph_control": control} for control in ("shuffled", "edgeless", "chain")},
    **{layer: {"graph_layer": layer} for layer in ("gcn", "gat")},
    **{mode: {"encoder_mode": mode} for mode in ("frozen", "static")},
}

# Pairing needs these to be the same in every system.
_SHARED_ONLY = (
    "seed",
    "data_seed",
    "train_subsample",
    "group_column_name",
    "validation_split",
    "train_sampling_strategy",
    "metric_name",
    "output_dir",
)
_FIXED_IN_READY = ("nli_encoder", "sentence_encoder", "evidence_families", "graph_control", "parser")
# These say where things are or how to read them; what they give is hashed.
_LOCATIONS = (
    "token cache_dir data_dir dataset_name dataset_config_name train_file validation_file test_file "
    "max_predict_samples train_subsample seed parser graph_bank encoding column_names skip_unlabelled nli_encoder"
).split()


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


@dataclass
class System:
    name: str
    options: dict[str, Any]
    conventions: Conventions
    folds: int | None = None
    begun_in: dict[str, bool] = field(default_factory=dict)  # the precision of its finished runs
    loaded_judge: dict[str, Any] = field(default_factory=dict)

    def arguments(self, fold: int | None = None, prints_summary: bool = False, **changes: Any) -> Arguments:
        """For one run. `--seed` chooses the held-out rows, so that they are the same whatever the run's own seed."""
        fixed = {"do_train": True, "do_eval": True, "eval_strategy": "no", "save_strategy": "no"}
        args = Arguments.from_options(
            {**self.begun_in, **self.options, **fixed, "logging_strategy": "epoch", **changes}
        )
        study = StudyRun(self.options.get("seed", 42), self.folds, fold, prints_summary, self.loaded_judge)
        return replace(args, conventions=self.conventions, study=study)

    @cached_property
    def args(self) -> Arguments:
        """For looking settings up. Made once, because making `TrainingArguments` disturbs a Trainer that is running."""
        return self.arguments()

    @cached_property
    def config(self) -> SiftConfigBase:
        return start_config(self.args)

    @cached_property
    def data(self) -> TaskData:
        """All its rows, before any subsample."""
        return load_data(self.arguments(train_subsample=None), self.config)

    @property
    def training_rows(self) -> int:
        """Before any subsample. With folds, some runs have one more."""
        rows = len(self.data.splits["train"])
        return rows * (self.folds - 1) // self.folds if self.folds else rows

    @cached_property
    def rows_hash(self) -> str:
        return self._hash([*self.data.text_columns, self.data.label_column, *filter(None, [self.data.group_column])])

    @cached_property
    def settings(self) -> dict[str, Any]:
        """All that decides its results, and no path."""
        args = self.args
        settings = {**args.flags, **args.training.update_settings}
        settings = {name: value for name, value in settings.items() if name not in _LOCATIONS and value is not None}
        # Resolved, so that a flag given at its default and one left out are the same.
        settings |= self.config.options
        for name in ("model_name_or_path", "tokenizer_name"):
            if name in settings:
                settings[name] = model_identity(settings[name])
        if args.model.sentence_encoder:
            settings["sentence_encoder"] = model_identity(args.model.sentence_encoder)
        if args.model.graph_bank:
            settings["graph_bank"] = content_hash(map(Path, args.model.graph_bank))
        config, asked = self.config, args.source.parser
        reads_graphs = bool(self.data.needing_graphs(config))
        if not asked and reads_graphs and self.data.has_graphs("train"):
            settings["graphs"] = f"columns-{self._hash(self.data.graph_columns)}"
        elif (reads_graphs or config.variant_spec.reads_parser_states) and (asked or not config.parser_config):
            source = choose_graphs(asked, args.model, config, self.data, self.conventions.bundled_parser)
            settings["graphs"] = getattr(source.parser, "fingerprint", None)
        return settings

    @cached_property
    def details(self) -> dict[str, Any]:
        model, tokenizer = map(hash_model, (self.args.model.model_name_or_path, self.args.model.tokenizer_name))
        return {**self.args.training.update_details, "model content": model, "tokenizer content": tokenizer}

    def _hash(self, columns: list[str]) -> str:
        return hash_columns(self.data.splits.values(), columns)

    def run_name(self, size: int | None, seed: int, fold: int | None = None) -> str:
        name = f"{self.file_stem}.{size or 'all'}.seed{seed}"
        return name if fold is None else f"{name}.fold{fold + 1}"

    @property
    def file_stem(self) -> str:
        return _file_stem(self.name)


def _file_stem(name: str) -> str:
    """A system's name, made fit for any file system."""
    stem = re.sub(r"[^a-z0-9_-]+", "-", name.lower()).strip("-")[:40]
    if stem != name:
        stem += "-" + hashlib.sha256(name.encode(errors="replace")).hexdigest()[:6]
    return stem


def make_systems(
    asked: Iterable[str] | Mapping[str, Any] | None,
    shared: dict[str, Any],
    folds: int | None = None,
) -> list[System]:
    """Checked, and with the one that the others are compared with first."""
    is_default, asked = not asked, asked or DEFAULT_SYSTEMS
    if isinstance(asked, Mapping):
        named = [(str(name), _read_changes(str(name), changes)) for name, changes in asked.items()]
    else:
        named = [read_system(text) for text in ([asked] if isinstance(asked, str) else asked)]
    if len(dict(named)) < len(named):
        raise InputError(f"each system needs a name of its own: {[name for name, _ in named]}")
    if shared.get("graph_bank") or (shared.get("sift_variant") not in (None, "sift") and "sift" in dict(named)):
        raise InputError('--graph_bank and --sift_variant make another system: give them in one, as "NAME=FLAGS"')
    if shared.get("graph_matching"):
        raise InputError('--graph_matching makes another system: name "matched" in --systems, or give "NAME=FLAGS"')
    begun_in, conventions = _precision_in_use(shared, named), _conventions_in_use(shared, named)
    systems: list[System] = []
    for name, changes in sorted(named, key=lambda item: item[0] != "baseline"):
        if is_default and name == "judge" and not _suits_judge(systems[0].data):
            continue
        with at(f"system {excerpt(name)}"):
            if fixed := [option for option in _SHARED_ONLY if option in changes]:
                raise InputError(f"all systems share --{fixed[0]}, so give it outside --systems")
            variant = changes.get("sift_variant") or shared.get("sift_variant") or "sift"
            matching = bool(changes.get("graph_matching"))
            taken = {option: value for option, value in shared.items() if _applies(option, variant, matching)}
            if changes.get("ready_head"):
                taken = {option: value for option, value in taken.items() if option not in _FIXED_IN_READY}
            system = System(name, taken | changes, conventions, folds, begun_in.get(name, {}))
            _check(system)
        for other in systems:
            _check_pair(other, system)
        systems.append(system)
    for flag in shared.keys() - {flag for system in systems for flag in system.options}:
        logger.warning("None of the systems takes --%s.", flag)
    return systems


def _suits_judge(data: TaskData) -> bool:
    return len(data.text_columns) == 2 and len(data.labels.names) <= MAX_MATCHER_LABELS


def _precision_in_use(shared: dict[str, Any], named: list[tuple[str, dict[str, Any]]]) -> dict[str, dict[str, bool]]:
    """An option for each system that names no precision: they go on in the one that they began in, on any hardware."""
    names = [name for name, changes in named if not (shared | changes).keys() & {"bf16", "fp16"}]
    folder = shared.get("output_dir")
    runs = [run for name in names for run in recorded_settings(folder, f"{_file_stem(name)}.*")] if folder else []
    return {name: {"bf16": runs[0]["bf16"]} for name in names} if runs else {}


def _conventions_in_use(shared: dict[str, Any], named: list[tuple[str, dict[str, Any]]]) -> Conventions:
    """Those of the study's finished runs, with what "dm" stood for. A system that names its parser does not tell."""
    if not (folder := shared.get("output_dir")):
        return Conventions()
    names = [name for name, changes in named if not names_no_version((shared | changes).get("parser"))]
    with_own_parser = [run for name in names for run in recorded_settings(folder, f"{_file_stem(name)}.*")]
    runs = recorded_settings(folder)
    for run in with_own_parser:
        runs.remove(run)
    return replace(study_conventions(folder), bundled_parser=bundled_among([run.get("graphs") for run in runs]))


def read_system(text: str) -> tuple[str, dict[str, Any]]:
    name, _, flags = (text, "", text) if text.lstrip().startswith("--") else text.partition("=")
    if text not in PRESETS and not (name.strip() and flags.strip()):
        raise InputError(f'a system is one of {", ".join(PRESETS)}, or "NAME=FLAGS", not {excerpt(text)}')
    return name.strip(), _read_changes(name.strip(), flags)


def _read_changes(name: str, changes: Any) -> dict[str, Any]:
    """Flags or options. A preset's name keeps its meaning beside them."""
    with at(f"system {excerpt(name)}"):
        if isinstance(changes, str):
            try:
                changes = given_flags(ARGUMENT_CLASSES, split_command(changes))
            except ValueError as error:  # such as an open quote
                raise InputError(str(error)) from error
        if not isinstance(changes, Mapping):
            raise InputError(f"expected its flags or a dict of its options, not {excerpt(changes)}")
    return {**PRESETS.get(name, {}), **changes}


def _check_pair(first: System, second: System) -> None:
    kinds = [(one.data.labels.problem_type, set(map(label_key, one.data.labels.names))) for one in (first, second)]
    if first.rows_hash != second.rows_hash or kinds[0] != kinds[1]:
        raise InputError(f"the systems {first.name} and {second.name} must have the same texts and labels")
    if (first.settings, first.details) == (second.settings, second.details):
        raise InputError(f"the systems {first.name} and {second.name} have the same settings")


def _applies(option: str, variant_name: str, graph_matching: bool) -> bool:
    """A shared option goes to the systems that can take it."""
    if variant_name not in VARIANTS:  # which the system's own check reports
        return True
    variant = VARIANTS[variant_name]
    if option == "parser":
        return variant.reads_graphs or variant.reads_parser_states or graph_matching
    if option in ("model_name_or_path", "model_revision", "tokenizer_name", "nli_encoder"):
        return variant.is_judge == (option == "nli_encoder")
    if option == "evidence_families":
        return variant.has_matcher or variant.is_judge or graph_matching
    if option in ("encoder_mode", "lora_rank"):
        return variant.has_encoder
    return option not in OPTIONS or OPTIONS[option].fits(variant, graph_matching)


def _check(system: System) -> None:
    if system.options.get("early_stopping_patience"):
        raise InputError("compare takes no --early_stopping_patience: it would choose on the rows that it scores")
    args = system.args
    args.training.refuse_in_study("compare")
    if args.sampling.streaming or args.training.do_predict:
        raise InputError("compare takes no --streaming or --do_predict")
    if args.training.train_sampling_strategy not in ("random", "sequential"):
        raise InputError("with this --train_sampling_strategy, the systems would not see the rows in the same order")
    check_task(args, system.config, system.data)
    if system.folds:
        for name in ("validation_file", "validation_split", "eval_dataset", "max_eval_samples"):
            if system.options.get(name) is not None:
                raise InputError(f"--folds scores every training row, so it does not go with {name}")
        if (rows := len(system.data.splits["train"])) < 2 * system.folds:
            raise InputError(f"{system.data.origins['train']}: {rows} rows are too few for {system.folds} folds of two")
    for name in system.data.named("validation"):
        if group_rows(system.data, name).max() < 1:
            raise InputError(f"{system.data.origins[name]}: an interval needs two validation rows that are independent")
    if not system.settings.get("graphs", True):
        raise InputError("its parser has no fingerprint, so finished runs could not be told from another's")

"""The job's config: read and checked before the data, and finished once the data is known."""

import copy
import logging

from datasets import DatasetDict
from transformers import PreTrainedConfig

from ...modeling.checkpoint_loading import is_stock_classifier
from ...modeling.config_options import OPTIONS
from ...modeling.configuration_sift import SiftConfigBase, read_config
from ...modeling.errors import InputError, loading
from ...modeling.match_evidence import evidence_of
from ...modeling.prediction import REGRESSION, SINGLE_LABEL
from ...preprocessing.columns.graphs import collect_relations
from ...preprocessing.columns.inputs import first_formalism
from ...preprocessing.columns.labels import LabelSet
from .arguments import Arguments, ModelArguments
from .labels import keeps_every_output
from .lora import import_peft
from .task_data import TaskData

logger = logging.getLogger(__name__)


def start_config(args: Arguments) -> SiftConfigBase:
    """Comes before the data, so that a wrong model or option is refused at once."""
    name, asked, trains = args.model.model_name_or_path, args.model.config_fields, args.training.do_train
    with loading(f"the model {name}"):
        config = read_config(name, **args.model.download_options)
    fixed = [option for option, declared in OPTIONS.items() if declared.shapes_weights] + ["evidence_families"]
    if "static" in (config.encoder_mode, asked.get("encoder_mode")):  # frozen and finetune have the same weights
        fixed.append("encoder_mode")
    for option in fixed:
        if _is_fixed(config, trains) and asked.get(option, getattr(config, option)) != getattr(config, option):
            raise InputError(
                f"{name} was trained with --{option} {getattr(config, option)}, and its weights fit no other"
            )
    config.lexicon = config.lexicon or args.conventions.lexicon
    if not config.is_finetuned:
        if args.model.sift_variant != "judge":  # which is newer than any of them
            config.update(args.conventions.config_fields)
        if not trains and not starts_from_classifier(args.model):
            raise InputError(
                f"{name} is an encoder with no trained head, so its answers would be random: add --do_train"
            )
        if not trains:
            config.sift_variant = "baseline"  # which needs no graphs to give that classifier's answers
    config.update(asked)
    if not (config.has_encoder or config.is_finetuned):  # a classifier's labels go with its head
        config.update(LabelSet(SINGLE_LABEL, ["LABEL_0", "LABEL_1"]).config_fields | {"problem_type": None})
    config.check()
    if asked.get("max_seq_length", 0) > config.max_wordpieces:
        logger.warning("%s takes %d wordpieces at most, so texts are cut there.", name, config.max_wordpieces)
    _refuse_unfit_flags(args, config)
    return config


def check_task(args: Arguments, config: SiftConfigBase, data: TaskData) -> None:
    """What only the data can tell, before it is parsed."""
    is_pair = len(data.text_columns) == 2
    if _is_fixed(config, args.training.do_train) and config.sentence_pair != is_pair:
        takes = "pairs" if config.sentence_pair else "single texts"
        raise InputError(f"{args.model.model_name_or_path} takes {takes}; the data has {data.text_columns}")
    if not is_pair and args.model.pair_attention is False:
        raise InputError("--pair_attention false changes nothing for single texts")
    if data.labels.problem_type == REGRESSION and args.training.label_smoothing_factor:
        raise InputError("--label_smoothing_factor is for classes, and the labels are scores")
    if data.labels.problem_type == REGRESSION and args.labels.class_weights:
        raise InputError("--class_weights is for classes, and the labels are scores")
    if args.training.do_train:
        config.check_matcher_size(len(data.labels.names))


def finish_config(start: SiftConfigBase, data: TaskData, decides_head: bool) -> SiftConfigBase:
    """A copy with all that the data decides. With `decides_head`, also whether a classifier's head may stay."""
    config = copy.deepcopy(start)
    graphs = {name: data.splits[name].select_columns(data.graph_columns) for name in data.needing_graphs(config)}
    if graphs:
        # For a matcher the relations only record that it has seen graphs.
        config.relations = config.relations or collect_relations(DatasetDict(graphs))
        config.formalism = config.formalism or first_formalism(next(iter(graphs.values())), data.graph_columns[0])
    if decides_head and not (start.is_finetuned or keeps_every_output(LabelSet.of_config(start), data.labels)):
        config.keeps_head = False
    config.update({"sentence_pair": len(data.text_columns) == 2, "text_columns": data.text_columns})
    config.update(data.labels.config_fields)
    return config


def starts_from_classifier(model: ModelArguments) -> bool:
    saved, _ = PreTrainedConfig.get_config_dict(model.model_name_or_path, **model.download_options)
    return is_stock_classifier(saved)


def _is_fixed(config: SiftConfigBase, trains: bool) -> bool:
    """Only training can give an encoder or a baseline a head of another shape."""
    has_own_head = (config.is_verifier and config.is_finetuned) or bool(
        config.relations or (config.variant_spec.reads_parser_states and config.parser_config)
    )
    return has_own_head or (config.is_finetuned and not (trains and config.has_encoder))


def _refuse_unfit_flags(args: Arguments, config: SiftConfigBase) -> None:
    variant, bank = config.variant_spec, args.model.graph_bank
    is_plain = variant.has_plain_head and not variant.reads_graphs
    if args.model.evidence_families and not (config.has_matcher or config.is_judge):
        raise InputError("--evidence_families is for a matcher, a judge or --graph_matching")
    if not (evidence_of(config).families or config.is_judge):
        raise InputError("a matcher needs a family of evidence")
    if (config.has_matcher or config.is_judge) and args.sampling.streaming and args.training.do_train:
        raise InputError("a judge or a matcher is fitted on all rows at once, so it does not go with --streaming")
    if config.is_verifier:
        _refuse_for_verifier(args, config)
    if bank and config.graph_matching:
        raise InputError("give --graph_bank or --graph_matching, not both")
    if args.source.parser and is_plain and not config.graph_matching:
        raise InputError("the baseline variant reads no graphs, so it takes no --parser")
    if bank and not (is_plain and config.encoder_mode == "finetune"):
        raise InputError("--graph_bank goes only with --sift_variant baseline and an encoder that is finetuned")
    if bank and args.model.graph_bank_weight <= 0:
        raise InputError("--graph_bank_weight must be above 0")
    if args.training.lora_rank:
        if not config.has_encoder or config.encoder_mode != "finetune":
            raise InputError("--lora_rank goes only with an encoder that is finetuned")
        import_peft()
    if args.training.early_stopping_patience and not config.has_encoder:
        raise InputError(f"the {config.sift_variant} is fitted in one solve, so it takes no --early_stopping_patience")
    if args.training.label_smoothing_factor and args.labels.class_weights:
        raise InputError("with --label_smoothing_factor the Trainer would drop the --class_weights")
    if args.training.label_smoothing_factor and (bank or variant.training_head):
        lost = "the parsing loss of --graph_bank" if bank else "the light variant's graph loss"
        raise InputError(f"with --label_smoothing_factor the Trainer would drop {lost}")


def _refuse_for_verifier(args: Arguments, config: SiftConfigBase) -> None:
    labels, training = args.labels, args.training
    if args.study:
        raise InputError("a verifier has rows and labels of its own, so it cannot be compared with other systems")
    if training.do_predict:
        raise InputError("a verifier takes no --do_predict: use `sift-hf check --file FILE --model FOLDER`")
    if config.encoder_mode == "frozen" and not config.is_finetuned:
        raise InputError("--encoder_mode frozen only calibrates a verifier, so it needs one that is trained")
    unfit = {"streaming": args.sampling.streaming, "label_smoothing_factor": training.label_smoothing_factor}
    unfit |= {name: getattr(labels, name) for name in ("class_names", "problem_type", "do_regression", "class_weights")}
    for name in filter(unfit.get, unfit):
        raise InputError(f"a verifier takes no --{name}")

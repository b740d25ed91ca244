"""The job's model and processor."""

import logging
from typing import Any

import torch
from datasets import DatasetDict
from transformers import AutoTokenizer, PreTrainedConfig, set_seed

from ..modeling.checkpoint_loading import is_stock_classifier
from ..modeling.checkpoint_migration import FORMAT_1_FIELDS
from ..modeling.config_options import OPTIONS
from ..modeling.configuration_sift import SiftConfigBase, read_config
from ..modeling.errors import InputError, loading
from ..modeling.hub_damage import naming_damage
from ..modeling.modeling_parser import BiaffineParser
from ..modeling.modeling_sift import model_class_for
from ..modeling.processing_sift import SemanticGraphProcessor
from ..preprocessing.columns.access import graph_column
from ..preprocessing.columns.graphs import collect_relations
from .arguments import Arguments
from .graphs import GraphSource
from .lora import import_peft
from .task_data import TaskData

logger = logging.getLogger(__name__)


def load_config(args: Arguments) -> SiftConfigBase:
    """Comes before the data, so that a wrong model or option is refused at once."""
    name, asked = args.model.model_name_or_path, args.model.config_fields
    with loading(f"the model {name}"):
        config = read_config(name, **args.model.download_options)
    fixed = [option for option, declared in OPTIONS.items() if declared.shapes_weights]
    if "static" in (config.encoder_mode, asked.get("encoder_mode")):  # frozen and finetune have the same weights
        fixed.append("encoder_mode")
    for option in fixed:
        if _is_fixed(args, config) and asked.get(option, getattr(config, option)) != getattr(config, option):
            raise InputError(
                f"{name} was trained with --{option} {getattr(config, option)}, and its weights fit no other"
            )
    if not config.is_finetuned and args.checkpoint_format == 1:
        config.update(FORMAT_1_FIELDS)
    if not (args.training.do_train or config.is_finetuned) and _is_stock_classifier(args):
        config.sift_variant = "baseline"  # which needs no graphs to give that classifier's answers
    config.update(asked)
    config.check()
    if asked.get("max_seq_length", 0) > config.max_wordpieces:
        logger.warning("%s takes %d wordpieces at most, so texts are cut there.", name, config.max_wordpieces)
    _check_job_options(args, config)
    return config


def _check_job_options(args: Arguments, config: SiftConfigBase) -> None:
    variant, bank = config.variant_spec, args.model.graph_bank
    is_plain = variant.has_plain_head and not variant.reads_graphs
    if config.has_matcher and args.data.streaming and args.training.do_train:
        raise InputError("the matcher is fitted on all rows at once, so matching does not go with --streaming")
    if bank and config.graph_matching:
        raise InputError("give --graph_bank or --graph_matching, not both")
    if args.data.parser and is_plain and not config.graph_matching:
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
        raise InputError("the matcher is fitted in one solve, so it takes no --early_stopping_patience")
    if args.training.label_smoothing_factor and args.data.class_weights:
        raise InputError("with --label_smoothing_factor the Trainer would drop the --class_weights")
    if args.training.label_smoothing_factor and (bank or variant.training_head):
        lost = "the parsing loss of --graph_bank" if bank else "the light variant's graph loss"
        raise InputError(f"with --label_smoothing_factor the Trainer would drop {lost}")


def _is_stock_classifier(args: Arguments) -> bool:
    saved, _ = PreTrainedConfig.get_config_dict(args.model.model_name_or_path, **args.model.download_options)
    return is_stock_classifier(saved)


def _is_fixed(args: Arguments, config: SiftConfigBase) -> bool:
    """Only training can give an encoder or a baseline a head of another shape."""
    has_own_head = bool(config.relations or (config.variant_spec.reads_parser_states and config.parser_config))
    return has_own_head or (config.is_finetuned and not (args.training.do_train and config.has_encoder))


def load_model(
    args: Arguments, config: SiftConfigBase, data: TaskData, graphs: GraphSource
) -> tuple[Any, SemanticGraphProcessor]:
    name, options = args.model.model_name_or_path, args.model.download_options
    is_pair = len(data.text_columns) == 2
    if _is_fixed(args, config) and config.sentence_pair != is_pair:
        raise InputError(
            f"{name} takes {'pairs' if config.sentence_pair else 'single texts'}; the data has {data.text_columns}"
        )
    if config.uses_graphs and not config.relations:  # for a matcher they only record that it has seen graphs
        columns = [graph_column(column) for column in data.text_columns]
        config.relations = collect_relations(
            DatasetDict({name: data.splits[name].select_columns(columns) for name in data.needing_graphs(config)})
        )
    new_outputs = config.num_labels != len(data.labels.names)
    config.update({"sentence_pair": is_pair, "text_columns": data.text_columns, **data.labels.config_fields})
    set_seed(args.training.seed)
    with loading(f"the model {name}"):
        if config.has_encoder or config.is_finetuned:
            model = model_class_for(config).from_pretrained(
                name, config=config, ignore_mismatched_sizes=new_outputs, dtype=torch.float32, **options
            )
        else:  # the encoder's weights need not even be downloaded
            model = model_class_for(config)(config)
    _say_what_is_trained(args, model.config, config.is_finetuned)
    with loading(f"the tokenizer {args.model.tokenizer_name or name}"), naming_damage(args.model.tokenizer_name):
        if args.model.tokenizer_name:
            tokenizer = AutoTokenizer.from_pretrained(args.model.tokenizer_name, **args.model.hub_options)
        else:
            tokenizer = SemanticGraphProcessor.from_pretrained(name, **options).tokenizer
    carries = isinstance(graphs.parser, BiaffineParser) and (
        config.needs_graphs or config.variant_spec.reads_parser_states
    )
    model.set_parser(graphs.parser if carries else None)
    return model, SemanticGraphProcessor.from_config(model.config, tokenizer)


def _say_what_is_trained(args: Arguments, config: SiftConfigBase, is_ours: bool) -> None:
    name, trains = args.model.model_name_or_path, args.training.do_train
    if config.keeps_head and not is_ours:
        logger.info("The head of %s fits the labels, so the model starts with its answers.", name)
    elif not (is_ours or trains):
        logger.warning("%s has no trained head of this kind, so without --do_train its answers are random.", name)
    elif not is_ours and config.has_encoder and _is_stock_classifier(args):
        logger.info("The head of %s does not fit this model or its labels, so a new one is trained.", name)
    if trains and is_ours and config.has_matcher:
        logger.warning("The matcher is fitted anew on these rows alone. To keep what it knew, add its old rows.")

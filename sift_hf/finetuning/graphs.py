"""Decide where a job's graphs come from, and add them."""

from dataclasses import dataclass
from typing import Any

from ..jobs.parse_splits import parse_splits
from ..modeling.configuration_sift import SiftConfigBase
from ..modeling.errors import InputError, at, loading
from ..modeling.graph import check_formalism
from ..modeling.hub_markdown import public_name
from ..modeling.modeling_parser import BiaffineParser, without_precision
from ..modeling.parser_carried import CarriedParser
from ..parsers.bundled import NEWEST, as_in_training, bundled_among, names_no_version
from ..parsers.loading import describe_parser, load_parser
from ..preprocessing.columns.access import graph_column, read_column
from .arguments import Arguments
from .task_data import TaskData


@dataclass
class GraphSource:
    parser: Any = None  # `None` if the graphs came with the data, from a parser that is not at hand
    description: str | None = None


def add_task_graphs(args: Arguments, config: SiftConfigBase, data: TaskData) -> GraphSource:
    """`--parser` if it is given; else the data's graph columns; else a graph model's own parser, or the bundled one."""
    if config.variant_spec.reads_parser_states:
        source = asked_source(args, config) if args.data.parser else _default_source(args, config)
        if not isinstance(source.parser, BiaffineParser):
            raise InputError("the hidden variant reads a parser's states, so --parser must be dm or a trained parser")
        return source
    columns = [graph_column(column) for column in data.text_columns]
    splits = {name: data.splits[name] for name in data.needing_graphs(config)}
    for name in data.splits.keys() - splits.keys():
        data.splits[name] = data.splits[name].remove_columns(sorted({*columns} & {*data.splits[name].column_names}))
    if not splits:
        return GraphSource()
    unparsed = {
        name: split for name, split in splits.items() if args.data.parser or set(columns) - set(split.column_names)
    }
    if args.data.parser:
        source = asked_source(args, config)
    else:
        makers = {
            without_precision(graph.get("parser"))
            for name, split in splits.items()
            if name not in unparsed
            for column in columns
            for graph in read_column(split, column)
        }
        source = _default_source(args, config, bundled_among(makers))
        if source.parser is None and unparsed:
            raise InputError(
                f"{args.model.model_name_or_path} carries no parser: give --parser as in its training, "
                f"or data with {' and '.join(columns)}"
            )
        if source.parser is None or makers - {source.parser.fingerprint}:
            if unparsed:
                raise InputError(
                    f"{data.origins[next(iter(unparsed))]} has no {' and '.join(columns)}, and the other splits' "
                    "graphs come from another parser: give --parser to parse every split alike"
                )
            return GraphSource(None, f"the data's own graph columns (parser: {', '.join(sorted(map(str, makers)))})")
    if unparsed:
        with at("--parser"):
            check_formalism(getattr(source.parser, "formalism", None), config.formalism)
        data.splits |= parse_splits(
            unparsed, data.origins, source.parser, data.text_columns, args.training.distributed_state
        )
    return source


def asked_source(args: Arguments, config: SiftConfigBase) -> GraphSource:
    """--parser, or the bundled one. "dm" is the version that the run, the study or the model began with."""
    names = args.data.parser
    if names_no_version(names):
        names = [args.bundled_parser] if args.bundled_parser else as_in_training(["dm"], _carried_parser(args, config))
    return _named_source(args, names)


def _default_source(args: Arguments, config: SiftConfigBase, made_the_columns: str | None = None) -> GraphSource:
    if config.parser_config:
        return GraphSource(_carried_parser(args, config), f"the parser of {public_name(args.model.model_name_or_path)}")
    # Another parser's graphs would quietly cost a trained model its accuracy, unless it predicts without them.
    if config.relations and (config.needs_graphs or config.formalism != "dm"):
        return GraphSource()
    return _named_source(args, [made_the_columns or args.bundled_parser or NEWEST])


def _named_source(args: Arguments, names: Any) -> GraphSource:
    return GraphSource(load_parser(names, **args.model.hub_options), describe_parser(names))


def _carried_parser(args: Arguments, config: SiftConfigBase) -> CarriedParser | None:
    name = args.model.model_name_or_path
    with loading(f"the parser of {name}"):
        return CarriedParser.of_checkpoint(name, config, **args.model.download_options)

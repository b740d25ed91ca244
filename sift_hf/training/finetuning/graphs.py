"""Decide where a job's graphs come from, and add them."""

from dataclasses import replace
from typing import Any, NamedTuple

from accelerate import PartialState

from ...modeling.checkpoint_names import public_name
from ...modeling.configuration_sift import SiftConfigBase
from ...modeling.errors import InputError, at, loading
from ...modeling.graph import check_formalism
from ...modeling.modeling_parser import BiaffineParser, without_precision
from ...modeling.parser_carried import CarriedParser
from ...parsers.bundled import bundled_among, names_no_version
from ...parsers.loading import choose_parser, describe_parser
from ...parsers.parse_splits import parse_splits
from ...preprocessing.columns.access import read_column
from .arguments import ModelArguments
from .task_data import TaskData


class GraphSource(NamedTuple):
    parser: Any = None  # `None` if the graphs came with the data, from a parser that is not at hand
    description: str | None = None
    unparsed: tuple[str, ...] = ()  # the splits that need it


def choose_graphs(
    asked: Any, model: ModelArguments, config: SiftConfigBase, data: TaskData, bundled: str | None
) -> GraphSource:
    """--parser if it is `asked`; else the data's graph columns; else a graph model's own parser, or the `bundled`."""
    splits = data.needing_graphs(config)
    if not (splits or config.variant_spec.reads_parser_states):
        return GraphSource()
    unparsed = tuple(name for name in splits if asked or not data.has_graphs(name))
    makers = {
        without_precision(graph.get("parser"))
        for name in set(splits).difference(unparsed)
        for column in data.graph_columns
        for graph in read_column(data.splits[name], column)
    }
    parser, description = _parser(asked, model, config, bundled_among(makers) or bundled)
    if config.variant_spec.reads_parser_states and not isinstance(parser, BiaffineParser):
        raise InputError("the hidden variant reads a parser's states, so --parser must be dm or a trained parser")
    columns = " and ".join(data.graph_columns)
    if parser is None and unparsed:
        raise InputError(
            f"{model.model_name_or_path} carries no parser: give --parser as in its training, or data with {columns}"
        )
    if parser is not None and not makers - {getattr(parser, "fingerprint", None)}:
        return GraphSource(parser, description, unparsed)
    if unparsed:
        raise InputError(
            f"{data.origins[unparsed[0]]} has no {columns}, and the other splits' graphs come from another parser: "
            "give --parser to parse every split alike"
        )
    return GraphSource(None, f"the data's own graph columns (parser: {', '.join(sorted(map(str, makers)))})")


def _parser(asked: Any, model: ModelArguments, config: SiftConfigBase, bundled: str | None) -> tuple[Any, str | None]:
    name, carried = model.model_name_or_path, None
    if names_no_version(asked):
        with loading(f"the parser of {name}"):
            carried = CarriedParser.of_checkpoint(name, config, **model.download_options)
    # Another parser's graphs would quietly cost a trained model its accuracy, unless it predicts without them.
    if not asked and carried is None and config.relations and (config.needs_graphs or config.formalism != "dm"):
        return None, None
    parser = choose_parser(asked, carried, bundled=bundled, **model.hub_options)
    if parser is carried:
        return parser, f"the parser of {public_name(name)}"
    if names_no_version(asked):
        asked = [bundled_among([parser.fingerprint])]
    return parser, describe_parser(asked)


def with_graphs(data: TaskData, source: GraphSource, config: SiftConfigBase, state: PartialState) -> TaskData:
    """Each split has graph columns if the model reads its graphs, and none if not."""
    splits = dict(data.splits)
    for name in splits.keys() - data.needing_graphs(config):
        splits[name] = splits[name].remove_columns(sorted({*data.graph_columns} & {*splits[name].column_names}))
    if source.unparsed:
        with at("--parser"):
            check_formalism(getattr(source.parser, "formalism", None), config.formalism)
        unparsed = {name: splits[name] for name in source.unparsed}
        splits |= parse_splits(unparsed, data.origins, source.parser, data.text_columns, state)
    return replace(data, splits=splits)

"""Run a classifier over a file's rows."""

from collections.abc import Iterator, Sequence

from datasets import Dataset

from ..modeling.prediction_running import Prediction
from ..preprocessing.columns.access import graph_column
from ..preprocessing.parsers.graph_cache import CachedParser
from .classifier import Classifier


def cache_graphs(classifier: Classifier) -> None:
    """Keep its parser's graphs on disk, so that a second or an interrupted run parses only what is new."""
    if classifier.config.needs_graphs and classifier.predictor.parser is not None:
        classifier.predictor.parser = CachedParser(classifier.predictor.parser)


def predict_rows(
    classifier: Classifier, table: Dataset, text_columns: Sequence[str], parses_anew: bool
) -> Iterator[Prediction]:
    """With the table's graph columns if it has them, unless it `parses_anew`. Long rows are cut, and flagged."""
    graph_columns = [graph_column(name) for name in text_columns]
    if parses_anew or not classifier.config.needs_graphs or not set(graph_columns) <= set(table.column_names):
        graph_columns = []
    texts, graphs = ({name: table[name] for name in names} for names in (text_columns, graph_columns))
    return classifier.run(texts, graphs, truncation=True)

"""Run a classifier over a file's rows."""

from collections.abc import Iterator, Sequence

from datasets import Dataset

from ..modeling.prediction import Prediction
from ..preprocessing.columns.access import graph_column
from ..preprocessing.mapped_files import release_pages
from .classifier import Classifier


def input_columns(
    classifier: Classifier, table: Dataset, text_columns: Sequence[str], parses_anew: bool
) -> list[list[str]]:
    """The texts' columns, and the graphs' if the table has them and it does not parse anew. Every row is checked."""
    graph_columns = [graph_column(name) for name in text_columns]
    if parses_anew or not classifier.config.needs_graphs or not set(graph_columns) <= set(table.column_names):
        graph_columns = []
    texts, graphs = ({name: table[name] for name in names} for names in (text_columns, graph_columns))
    classifier.check(texts, graphs, truncation=True)
    return [list(text_columns), graph_columns]


def predict_rows(classifier: Classifier, table: Dataset, columns: list[list[str]], rows: range) -> Iterator[Prediction]:
    """`columns` are those of `input_columns`. Long rows are cut, and flagged."""
    batch = table[rows.start : rows.stop]
    release_pages(table)
    texts, graphs = ([batch[name] for name in names] for names in columns)
    return classifier.run_checked(texts, graphs, rows.start + 1)

"""The card of a dataset with graph columns."""

from collections.abc import Mapping, Sequence
from typing import Any

from datasets import Dataset
from huggingface_hub import DatasetCard, DatasetCardData

from ..modeling.checkpoint_names import hub_id, public_name
from ..modeling.graph import GRAPH_FORMAT_VERSION
from ..preprocessing.columns.access import graph_column
from .markdown import escaped, table

_TEMPLATE = """\
---
{{ card_data }}
---

# {{ name }}

{{ source }} with a {{ formalism }} graph for each text. The texts and labels keep the terms of their source.
`sift-hf train --dataset_name` trains on it without parsing again.

{{ splits }}

## Parser

The graphs come from {{ parser }} (fingerprint: {{ fingerprint }}). They were not checked by hand.

## Columns

{{ columns }}

Each graph (format version {{ version }}) has these fields:

| field | one for each | meaning |
| --- | --- | --- |
| `starts`, `ends` | node | its span in the text, in characters; equal if it has no anchor |
| `concepts` | node | its word or concept |
| `sources`, `targets` | edge | the indices of its head node and its dependent node |
| `relations` | edge | its label |
| `tops` | top node | its index |
| `formalism`, `parser`, `format_version` | graph | its kind, its parser's fingerprint, and the version of this layout |
"""


def dataset_card(
    name: str,
    splits: Mapping[str, Dataset],
    files: Mapping[str, str],
    text_columns: Sequence[str],
    source: tuple[str, str | None],
    parser_name: str,
    parser: Any,
) -> DatasetCard:
    features = next(iter(splits.values())).features
    meanings = dict.fromkeys(text_columns, "a text")
    meanings |= {graph_column(column): f"the graph of {column}" for column in text_columns}
    origin = hub_id(source[0])
    metadata = DatasetCardData(
        tags=["sift", "semantic-graphs"],
        task_categories=["text-classification"],
        source_datasets=[origin] if origin else None,
        configs=[
            {"config_name": "default", "data_files": [{"split": split, "path": file} for split, file in files.items()]}
        ],
        dataset_info={"features": features._to_yaml_list()},  # JSON Lines files keep no types
    )
    return DatasetCard.from_template(
        metadata,
        template_str=_TEMPLATE,
        name=escaped(public_name(name)),
        source=escaped(f"{public_name(source[0])} {source[1] or ''}"),
        formalism=escaped(parser.formalism),
        splits=table(["split", "rows"], [(split, len(rows)) for split, rows in splits.items()]),
        parser=escaped(parser_name),
        fingerprint=escaped(parser.fingerprint),
        columns=table(["column", "holds"], [(column, meanings.get(column, "as in the source")) for column in features]),
        version=GRAPH_FORMAT_VERSION,
    )

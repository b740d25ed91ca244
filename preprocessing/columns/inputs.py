"""Turn a dataset of texts, graphs and labels into the model's inputs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from datasets import ClassLabel, Dataset, Features, List, Value
from datasets.fingerprint import Hasher
from transformers import PreTrainedTokenizerBase

from ...modeling.configuration_sift import SiftConfigBase
from ...modeling.errors import InputError, at, excerpt
from ...modeling.graph import check_formalism, check_graph, check_text
from ...modeling.inputs_collator import ROW_WIDTHS
from ...modeling.inputs_wordpieces import TOKENIZER_LOCK
from ...modeling.match_evidence import evidence_of
from ...modeling.match_lexicon import word_lists
from ...modeling.prediction import MULTI_LABEL, REGRESSION, SINGLE_LABEL
from ...modeling.processing_sift import SemanticGraphProcessor
from ...modeling.verifier_marks import word_targets
from ..cache import map_rows
from .access import (
    Split,
    as_text_columns,
    column_names,
    find_column,
    graph_column,
    like,
    match_column,
    read_column,
    splits_of,
)
from .label_cells import says_no_label
from .labels import LabelSet, name_classes, read_labels

AnyDataset = TypeVar("AnyDataset")

# Part of the cache key: raise it when the same rows start to give other inputs.
_ENCODING_VERSION = 2
_INPUT_FEATURES = {
    "input_ids": List(Value("int32")),
    "attention_mask": List(Value("int8")),
    "token_type_ids": List(Value("int8")),
    "truncated": Value("bool"),
    **dict.fromkeys(ROW_WIDTHS, List(List(Value("int32")))),
}
_LABEL_FEATURES = {SINGLE_LABEL: Value("int64"), REGRESSION: Value("float32"), MULTI_LABEL: List(Value("float32"))}


def encode(
    dataset: AnyDataset,
    processor: SemanticGraphProcessor,
    text_columns: str | Sequence[str],
    label_column: str | None = None,
) -> AnyDataset:
    """Turn texts and graphs into the model's inputs.

    Args:
        dataset: A Dataset, an IterableDataset or a dict of either, with graph columns if the model reads them.
        processor: If its config, which is the model's, has no formalism or label names yet, it takes the data's.
        text_columns: One name, or those of a pair.
        label_column: It is replaced by `labels`. A split with no labels at all, such as a GLUE test set, gets none.

    Returns:
        The dataset with the inputs, and `truncated`.
    """
    names, splits, config = as_text_columns(text_columns), splits_of(dataset), processor.config
    if len(names) != config.num_texts:
        raise InputError(
            f"the model has sentence_pair={config.sentence_pair}, which does not fit the text columns {names}"
        )
    train = splits["train"] if "train" in splits else next(iter(splits.values()))
    if config.formalism is None and (graph_columns := _find_graphs(config, column_names(train), names)):
        config.formalism = first_formalism(train, graph_columns[0])
    if label_column is not None:
        _name_labels(config, train, find_column(column_names(train), label_column))
    encoded = {}
    for split_name, split in splits.items():
        with at(split_name):
            encoded[split_name] = encode_split(split, RowEncoder(split, processor, names, label_column))
    return like(dataset, encoded)


def first_formalism(split: Split, column: str) -> str | None:
    graph = next(iter(read_column(split, column)), None)
    return graph.get("formalism") if isinstance(graph, dict) else None


def _has_trained_outputs(config: SiftConfigBase) -> bool:
    return bool(config.is_finetuned or config.keeps_head)


def _name_labels(config: SiftConfigBase, train: Split, column: str) -> None:
    current = LabelSet.of_config(config)
    if not current.is_unnamed or not has_labels(train, column):
        return
    numbered = all(current.is_id(value) and not isinstance(value, bool) for value in read_labels(train, column))
    if numbered and current.problem_type == SINGLE_LABEL:
        return
    found = LabelSet.infer(train, column, current.problem_type == REGRESSION, config.problem_type)
    if len(found.names) != config.num_labels:
        raise InputError(
            f"column {column!r} has {len(found.names)} labels, but the model has num_labels={config.num_labels}"
        )
    feature = (train.features or {}).get(column)
    is_ordered = found.is_unnamed or isinstance(getattr(feature, "feature", feature), ClassLabel)
    if _has_trained_outputs(config) and found.problem_type != REGRESSION and not is_ordered:
        raise InputError(
            f"the model's outputs have only numbers, and column {column!r} has {excerpt(list(found.names))}: "
            "give id2label to from_pretrained, or cast the column to a ClassLabel in the outputs' order"
        )
    config.update(found.config_fields)


def has_labels(split: Split, column: str | None) -> bool:
    """Test sets have no label column, or one that is empty or -1 throughout."""
    found = column and match_column(column_names(split), column)
    return bool(found) and any(
        not says_no_label(value) and value not in (-1, "-1") for value in read_labels(split, str(found))
    )


def _find_graphs(config: SiftConfigBase, columns: list[str], text_columns: list[str]) -> list[str]:
    """The graph columns that the model reads. SIFT-Light needs them only in the split that it trains on."""
    wanted = [graph_column(find_column(columns, name)) for name in text_columns]
    found = [column for name in wanted if (column := match_column(columns, name))]
    if not config.uses_graphs or not (found or config.needs_graphs):
        return []
    if missing := [name for name in wanted if not match_column(columns, name)]:
        raise InputError(f"there is no column {missing[0]!r}: call add_graphs first")
    return found


class RowEncoder:
    """Encodes batches of one split's rows. It checks them first, unless the caller has."""

    def __init__(
        self,
        split: Split,
        processor: SemanticGraphProcessor,
        names: list[str],
        label_column: str | None,
        are_checked: bool = False,
    ) -> None:
        columns, config = column_names(split), processor.config
        self.processor, self.are_checked = processor, are_checked
        self.text_columns = [find_column(columns, name) for name in names]
        self.graph_columns = _find_graphs(config, columns, names)
        self.input_names = processor.input_names(with_graphs=bool(self.graph_columns))
        self.reads_spans = config.is_verifier and "spans" in columns
        self.input_names += ["word_targets"] * self.reads_spans
        self.label_column = match_column(columns, label_column) if label_column else None
        self.label_feature = (split.features or {}).get(self.label_column)
        self.labels = LabelSet.of_config(config) if has_labels(split, self.label_column) else None
        if self.labels and _has_trained_outputs(config) and not are_checked:  # their order need not be the data's
            self.labels = replace(self.labels, has_ids=self.labels.is_unnamed)

    def __call__(self, batch: dict[str, list[Any]], rows: Sequence[int]) -> dict[str, list[Any]]:
        if not self.are_checked:
            label_column = self.label_column if self.labels else None
            check = RowCheck(self.text_columns, self.graph_columns, label_column, self._encode_label)
            for fault in check.faults(batch, rows):
                raise InputError(str(fault))
        for column, its_graphs in zip(self.text_columns, self.graph_columns, strict=False):
            for row, graph in zip(rows, batch[its_graphs], strict=True):
                with at(f"row {row + 1}, column {column!r}"):
                    check_formalism(graph.get("formalism"), self.processor.config.formalism)
        texts, graphs = ([batch[column] for column in columns] for columns in (self.text_columns, self.graph_columns))
        inputs = self.processor.featurise(texts, graphs)
        if self.reads_spans:
            pieces = [example.pieces for example in self.processor.wordpieces(texts)]
            inputs["word_targets"] = list(map(word_targets, texts[1], batch["spans"], pieces))
        if self.labels is not None:
            inputs["labels"] = list(map(self._encode_label, batch[str(self.label_column)]))
        return inputs

    def _encode_label(self, value: Any) -> Any:
        assert self.labels is not None
        labels, name = self.labels, name_classes(value, self.label_feature)
        # A model whose classes have other names than the dataset's can only go by number.
        return labels.encode(value if isinstance(name, str) and labels.is_unnamed else name)


def encode_split(split: Split, encoder: RowEncoder) -> Split:
    processor = encoder.processor
    features = None
    if split.features is not None:
        features = Features({name: feature for name, feature in split.features.items() if name != encoder.label_column})
        features.update({name: _INPUT_FEATURES[name] for name in (*encoder.input_names, "truncated")})
        if encoder.labels is not None:
            features["labels"] = _LABEL_FEATURES[encoder.labels.problem_type]
    options = {"batched": True, "with_indices": True, "features": features, "remove_columns": encoder.label_column}
    if not isinstance(split, Dataset):
        return split.map(encoder, batch_size=64, **options)
    if len(split) == 0:
        return Dataset.from_dict({column: [] for column in features or {}}, features=features)
    config = processor.config
    identity = [
        [_ENCODING_VERSION, encoder.text_columns, encoder.graph_columns, encoder.label_column],
        [processor.max_length, config.relations, config.formalism, config.unaligned_nodes, repr(encoder.labels)],
        [
            encoder.input_names,
            config.is_verifier,
            config.graph_control,
            config.keep_lone_tops,
            config.adds_prefix_space,
        ],
        [[family.name for family in evidence_of(config).families], config.has_lexicon and word_lists(config.lexicon)],
        [config.judge_config, *map(_tokenizer_identity, processor.tokenizers)],
    ]
    return map_rows(split.with_format(None), encoder, identity, **options, desc="Encoding")


def _tokenizer_identity(tokenizer: PreTrainedTokenizerBase) -> str:
    backend = tokenizer.backend_tokenizer
    # Each call leaves its settings in the backend and sets them anew, so they are no part of what the tokenizer is.
    with TOKENIZER_LOCK:
        backend.no_truncation()
        backend.no_padding()
        return Hasher.hash([backend.to_str(), tokenizer.truncation_side])


class Fault(NamedTuple):
    row: int  # from 0
    column: str
    cause: str

    def __str__(self) -> str:
        return f"row {self.row + 1}, column {self.column!r}: {self.cause}"


class RowCheck(NamedTuple):
    text_columns: Sequence[str]
    graph_columns: Sequence[str] = ()  # one for each text column, or none
    label_column: str | None = None
    read_label: Callable[[Any], object] | None = None  # raises for a bad one

    @property
    def columns(self) -> list[str]:
        return [*self.text_columns, *self.graph_columns, *filter(None, [self.label_column])]

    def faults(self, batch: Mapping[str, Sequence[Any]], rows: Sequence[int]) -> Iterator[Fault]:
        for index, row in enumerate(rows):
            for column, check, arguments in self._checks({name: batch[name][index] for name in self.columns}):
                try:
                    check(*arguments)
                except InputError as error:
                    yield Fault(row, column, str(error))

    def _checks(self, row: Mapping[str, Any]) -> Iterator[tuple[str, Callable[..., object], list[Any]]]:
        for side, column in enumerate(self.text_columns):
            yield column, check_text, [row[column]]
            if self.graph_columns and isinstance(row[column], str):
                yield self.graph_columns[side], check_graph, [row[self.graph_columns[side]], row[column]]
        if self.label_column and self.read_label:
            yield self.label_column, self.read_label, [row[self.label_column]]

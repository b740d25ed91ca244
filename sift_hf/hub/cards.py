"""The cards of a finetuned classifier, of a trained parser, and of a dataset with graph columns."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from datasets import Dataset
from huggingface_hub import DatasetCard, DatasetCardData, EvalResult, ModelCard, ModelCardData

from ..modeling.checkpoint_names import hub_id, public_name
from ..modeling.configuration_parser import BiaffineParserConfig
from ..modeling.configuration_sift import SiftConfigBase
from ..modeling.graph import GRAPH_FORMAT_VERSION
from ..preprocessing.columns.access import graph_column
from .markdown import escaped, literal, table

_REMOTE_CODE = "It needs `torch`, `transformers` and `torch-geometric`. The code that runs it is in this repository."
_STOCK = "It is a stock sequence classifier, and needs only `torch` and `transformers`."
_LISTS = ('["Dogs bark."]', '["Cats purr."]')
_GRAPH_EXAMPLE = """\
# Each text needs its graph: character spans for the nodes, and labelled edges between them.
graph = {{"starts": [0, 5], "ends": [4, 9], "sources": [1], "targets": [0], "relations": [{relation}]}}
"""


@dataclass
class TrainingRecord:
    """What a training job knows and a model does not."""

    dataset: str
    dataset_config: str | None = None
    graph_source: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, dict[str, float]] = field(default_factory=dict)  # split → metric → value


def model_card(
    config: SiftConfigBase, repo_id: str, record: TrainingRecord | None = None, exported: bool = False
) -> ModelCard:
    name = public_name(repo_id)
    encoder = public_name(config.base_model or config.encoder_settings.model_type)
    kind = config.variant_spec.summary.format(encoder=escaped(encoder))
    if config.graph_matching:
        kind += ", mixed with a matcher that compares the two graphs edge by edge"
    summary = _purpose(config)
    if record:
        dataset = f"{escaped(public_name(record.dataset))} {escaped(record.dataset_config or '')}"
        summary += f" It learnt that from the examples in {dataset}"
    settings = {**config.options, **(record.settings if record else {})}
    scores = [
        (split, metric, value)
        for split, found in (record.scores if record else {}).items()
        for metric, value in found.items()
    ]
    results = table(["split", "metric", "value"], [(split, metric, f"{value:.4f}") for split, metric, value in scores])
    return ModelCard.from_template(
        _metadata(config, name, record, scores),
        template_path=str(Path(__file__).with_name("model_card.md.jinja")),
        name=escaped(name),
        summary=summary.rstrip(" .") + ".",
        labels=_labels(config),
        kind=kind,
        repo=literal(repo_id),
        needs=_STOCK if exported else _REMOTE_CODE,
        option="truncation=True" if exported else "trust_remote_code=True",
        example=_example(config),
        lists=None if exported or _lacks_parser(config) else ", ".join(_LISTS[: config.num_texts]),
        answer="a score" if config.num_labels == 1 else "a list of labels" if _is_multi_label(config) else "a label",
        graphs=_graph_source(config, record),
        results=results if scores else "None were recorded.",
        settings=table(["setting", "value"], settings.items()),
        limits="\n".join(f"- {limit}" for limit in _limits(config)),
    )


def _purpose(config: SiftConfigBase) -> str:
    reads = "two texts" if config.sentence_pair else "a text"
    if config.text_columns:
        reads += f" ({' and '.join(map(escaped, config.text_columns))})"
    subject = "the pair" if config.sentence_pair else "it"
    if config.num_labels == 1:
        return f"This model reads {reads} and gives {subject} a score."
    how_many = "any number" if _is_multi_label(config) else "one"
    return f"This model reads {reads} and gives {subject} {how_many} of {config.num_labels} labels."


def _labels(config: SiftConfigBase) -> str:
    if config.num_labels == 1:
        return "There are none. The score is a number on the scale of those that the model was trained on."
    reading = (
        "Each has its own probability, from 0 to 1." if _is_multi_label(config) else "Their probabilities add up to 1."
    )
    return "".join(f"- {escaped(label)}\n" for _, label in sorted(config.id2label.items())) + f"\n{reading}"


def _is_multi_label(config: SiftConfigBase) -> bool:
    return config.problem_type == "multi_label_classification"


def _lacks_parser(config: SiftConfigBase) -> bool:
    return config.needs_graphs and not config.parser_config


def _limits(config: SiftConfigBase) -> Iterator[str]:
    if config.has_encoder:
        yield f"The encoder reads no text past {config.max_wordpieces} wordpieces, nor its part of the graph."
    if config.is_judge:
        yield "The encoders read long texts in windows, and a result says so if even those leave something out."
    if config.uses_graphs:
        yield "A parser's mistakes reach the model, and the bundled DM parser knows English only."
    if config.is_verifier:
        yield "It judges one sentence against short evidence, which `sift-hf check` chooses from a whole source."
    if config.has_lexicon:
        yield "Matching's rules for words, numbers and names are English."
    yield "One run cannot show that the graph helps: that takes several seeds, and a control without its edges."
    learnt_from = "parser" if config.variant_spec.has_matcher else "encoder"
    yield f"The model has the biases of its {learnt_from} and of its training data."


def _metadata(
    config: SiftConfigBase, name: str, record: TrainingRecord | None, scores: list[tuple[str, str, float]]
) -> ModelCardData:
    results = [
        EvalResult(
            task_type="text-classification",
            dataset_type=_dataset_type(record.dataset),
            dataset_name=public_name(record.dataset),
            dataset_config=record.dataset_config,
            dataset_split=split,
            metric_type=metric,
            metric_value=value,
        )
        for split, metric, value in scores
        if record
    ]
    dataset = hub_id(record.dataset) if record else None
    return ModelCardData(
        library_name="transformers",
        pipeline_tag="text-classification",
        tags=["sift", "semantic-graphs"],
        base_model=None if config.variant_spec.has_matcher else hub_id(config.base_model),
        datasets=[dataset] if dataset else None,
        model_name=name if results else None,
        eval_results=results or None,
    )


def _dataset_type(dataset: str) -> str:
    """The Hub refuses a card unless this looks like one of its ids."""
    return hub_id(dataset) or re.sub(r"[^\w.-]+", "-", public_name(dataset), flags=re.ASCII) or "data"


def _example(config: SiftConfigBase) -> str:
    example = '"text": "Dogs bark."' + (', "text_pair": "Cats purr."' if config.sentence_pair else "")
    if not _lacks_parser(config):
        return f"print(classify({{{example}}}))"
    example += ', "graph": graph' + (', "graph_pair": graph' if config.sentence_pair else "")
    return _GRAPH_EXAMPLE.format(relation=literal(next(iter(config.relations), ""))) + f"print(classify({{{example}}}))"


def _graph_source(config: SiftConfigBase, record: TrainingRecord | None) -> str:
    if config.variant_spec.reads_parser_states:
        return "This variant reads no graphs, but the states of the parser that it carries, so it takes raw text."
    if not config.uses_graphs:
        return "This variant reads no graphs."
    text = "A text's graph links its words by their roles, such as who did what to whom. "
    text += f"Formalism: {escaped(config.formalism or 'not recorded')}"
    text += f", with {len(config.relations)} known relations." if config.has_graph_layers else "."
    if record and record.graph_source:
        text += f" The training graphs came from {escaped(record.graph_source)}."
    if config.graph_control != "none":
        made = "a chain" if config.graph_control == "chain" else config.graph_control
        text += f" This is a control: the processor makes every graph {made}."
    if not config.needs_graphs:
        return text + " Only training reads graphs, so the model takes raw text."
    if config.parser_config:
        return text + " The model carries its biaffine parser, so it takes raw text."
    return text + " The model carries no parser: give it graphs from the same source."


def parser_card(
    config: BiaffineParserConfig,
    repo_id: str,
    settings: Mapping[str, Any] | None = None,
    scores: Mapping[str, Mapping[str, float]] | None = None,
) -> ModelCard:
    sections = {}
    if scores:
        rows = [(Path(bank).name, *(f"{value:.1f}" for value in found.values())) for bank, found in scores.items()]
        sections["Scores"] = table(["graph bank", *next(iter(scores.values()))], rows)
    if settings:
        sections["Settings"] = table(["setting", "value"], settings.items())
    return ModelCard.from_template(
        ModelCardData(tags=["sift", "dependency-parsing"], base_model=hub_id(config.base_model)),
        template_path=str(Path(__file__).with_name("parser_card.md.jinja")),
        name=escaped(public_name(repo_id)),
        encoder=escaped(public_name(config.base_model or config.encoder_config.model_type)),
        formalism=escaped(config.formalism),
        structure=config.structure,
        relations=len(config.relations),
        repo=literal(repo_id),
        sections=sections,
    )


def default_card(config: SiftConfigBase | BiaffineParserConfig, repo_id: str) -> ModelCard:
    """From the config alone."""
    return parser_card(config, repo_id) if isinstance(config, BiaffineParserConfig) else model_card(config, repo_id)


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
        template_path=str(Path(__file__).with_name("dataset_card.md.jinja")),
        name=escaped(public_name(name)),
        source=escaped(f"{public_name(source[0])} {source[1] or ''}"),
        formalism=escaped(parser.formalism),
        splits=table(["split", "rows"], [(split, len(rows)) for split, rows in splits.items()]),
        parser=escaped(parser_name),
        fingerprint=escaped(parser.fingerprint),
        columns=table(["column", "holds"], [(column, meanings.get(column, "as in the source")) for column in features]),
        version=GRAPH_FORMAT_VERSION,
    )

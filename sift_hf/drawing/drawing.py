"""`draw`, and the picture that it returns."""

import os
import shutil
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..inference.classifier import Classifier
from ..inference.explanations import node_contributions
from ..inference.graphs import complete_graphs
from ..inference.loading import load_model
from ..modeling.errors import InputError
from ..modeling.graph import Graph, Parser, apply_control, edges_of, spans_of
from ..modeling.prediction import REGRESSION, SINGLE_LABEL, Example, Prediction, probabilities
from ..preprocessing.output import write_text
from .layout import Layout, lay_out, printable
from .svg import to_svg
from .terminal import to_text


@dataclass(repr=False)
class Drawing:
    """A notebook shows it as a picture, and `print` as text.

    `truncated` says whether the texts were cut for the model that shaded them.
    """

    _layouts: Sequence[Layout]
    _caption: Sequence[str] = ()
    truncated: bool = False

    @property
    def svg(self) -> str:
        return to_svg(self._layouts, self._caption)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the SVG."""
        write_text(Path(path), self.svg)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        width = shutil.get_terminal_size((100, 0)).columns
        caption = "\n".join(textwrap.fill(line, width) for line in self._caption)
        return "\n\n".join([*(to_text(layout, width) for layout in self._layouts), caption]).rstrip()


def draw(
    text: str,
    graph: Graph | None = None,
    *,
    text_pair: str | None = None,
    graph_pair: Graph | None = None,
    parser: Parser | str | Sequence[str] | None = None,
    model: Any = None,
    processor: Any = None,
) -> Drawing:
    """Draw a text's graph, or a pair's two, as arcs over the words.

    Args:
        text, text_pair: The text, and the second of a pair.
        graph, graph_pair: Their graphs.
        parser: For a graph that is not given. By default the model's, or else the bundled one.
        model: A model, its folder or its Hub id. With it, each node is shaded by its contribution to the prediction.
        processor: For a PyTorch model that was not loaded from a checkpoint.

    Returns:
        A `Drawing`, which a notebook shows, with `svg` and `save`.
    """
    texts, given = ([text], [graph]) if text_pair is None else ([text, text_pair], [graph, graph_pair])
    if model is None:
        return Drawing(list(map(lay_out, texts, complete_graphs(texts, given, parser))))
    classifier = _as_classifier(model, processor)
    config, predictor = classifier.config, classifier.predictor
    if not config.needs_graphs:
        raise InputError(f"the {config.sift_variant} variant predicts without graphs, so no node contributes")
    if len(texts) != config.num_texts:
        raise InputError(f"this model takes {'two texts' if config.sentence_pair else 'one text'}")
    if not (parser or predictor.parser) and any(one is None for one in given):
        raise InputError("this model carries no parser: give the parser of its training, or the graphs")
    graphs = complete_graphs(texts, given, parser, predictor.parser)
    [prediction] = predictor([Example(texts, graphs)])
    contributions = node_contributions(predictor, prediction)
    shown = [
        with_control(config.graph_control, text, graph, list(nodes))
        for text, graph, nodes in zip(texts, graphs, contributions, strict=True)
    ]
    layouts = list(map(lay_out, texts, shown, contributions))
    return Drawing(layouts, _caption(classifier, prediction), prediction.truncated)


def with_control(control: str, text: str, graph: Graph, nodes: Sequence[int]) -> Graph:
    """The graph between `nodes`, as a model with this `graph_control` sees it."""
    kept = set(nodes)
    whole = [edge for edge in edges_of(graph) if kept.issuperset(edge[:2])]
    edges = apply_control(control, text, nodes, whole, spans_of(graph))
    return {
        **graph,
        "sources": [source for source, _, _ in edges],
        "targets": [target for _, target, _ in edges],
        "relations": [relation for _, _, relation in edges],
    }


def _as_classifier(model: Any, processor: Any) -> Classifier:
    if isinstance(model, Classifier):
        return model
    if isinstance(model, str | os.PathLike):
        return load_model(model, device="cpu")
    if not hasattr(getattr(model, "config", None), "sift_variant"):
        raise InputError(f"only a SIFT model can shade nodes, not a {type(model).__name__}")
    from ..modeling.prediction_torch import TorchPredictor  # a caller with such a model has imported PyTorch
    from ..modeling.processing_sift import SemanticGraphProcessor

    if processor is None:
        tokenizer = SemanticGraphProcessor.from_pretrained(model.name_or_path or model.config.base_model).tokenizer
        processor = SemanticGraphProcessor.from_config(model.config, tokenizer)
    return Classifier(TorchPredictor(model, processor))


def _caption(classifier: Classifier, prediction: Prediction) -> list[str]:
    best, kind = prediction.logits.argmax(), classifier.problem_type
    if kind == REGRESSION:
        answer, unit = f"{prediction.logits[0]:.2f}", "score"
    else:
        answer, unit = f"{classifier.labels[best]} ({probabilities(prediction.logits, kind)[best]:.0%})", "log-odds"
        answer = answer if kind == SINGLE_LABEL else f"likeliest label {answer}"
    through = " through the matcher" if classifier.config.graph_matching else ""
    caption = [f"Prediction: {printable(answer)}.", f"Under each node: what it adds to the {unit}{through}."]
    return [*caption, classifier.truncation_note] if prediction.truncated else caption

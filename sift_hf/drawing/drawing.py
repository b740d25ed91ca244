"""`draw`, and the picture that it returns."""

import os
import shutil
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..modeling.errors import InputError
from ..modeling.graph import Graph, Parser, check_graph, check_text, edges_of, spans_of
from ..modeling.graph_controls import apply_control
from ..modeling.processing_sift import SemanticGraphProcessor
from ..parsers.loading import load_parser
from ..prediction.inference import load_finetuned
from ..preprocessing.output import write_text
from .contributions import explain
from .layout import Layout, lay_out, printable
from .svg import to_svg
from .terminal import to_text


@dataclass(repr=False)
class Drawing:
    """A notebook shows it as a picture, and `print` as text."""

    _layouts: Sequence[Layout]
    _caption: Sequence[str] = ()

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
    parser: Parser | str | None = None,
    model: Any = None,
    processor: SemanticGraphProcessor | None = None,
) -> Drawing:
    """Draw a text's graph, or a pair's two, as arcs over the words.

    A graph that is not given comes from `parser`, or else from the model's parser or the bundled one. With a `model`,
    or its folder or Hub id, each node is shaded by its contribution to the prediction.
    """
    if isinstance(model, str | os.PathLike):
        model, processor = load_finetuned(os.fspath(model))
    if model is not None and not hasattr(getattr(model, "config", None), "sift_variant"):
        raise InputError(f"only a SIFT model can shade nodes, not a {type(model).__name__}")
    parse = load_parser(parser) if isinstance(parser, str | os.PathLike) else parser
    examples = [(text, graph)] + ([] if text_pair is None else [(text_pair, graph_pair)])
    texts, graphs = [text for text, _ in examples], []
    for text, graph in examples:
        check_text(text)
        if graph is None:
            parse = parse or _default_parser(model)
            [graph] = parse([text])
        check_graph(graph, text)
        graphs.append(graph)
    if model is None:
        return Drawing(list(map(lay_out, texts, graphs)))
    if len(texts) != model.config.num_texts:
        raise InputError(f"this model takes {'two texts' if model.config.sentence_pair else 'one text'}")
    found = explain(model, processor or _processor_of(model), texts, graphs)
    shown = [
        with_control(model.config.graph_control, text, graph, list(nodes))
        for text, graph, nodes in zip(texts, graphs, found.contributions, strict=True)
    ]
    caption = [f"Prediction: {printable(found.prediction)}.", f"Under each node: what it adds to the {found.unit}."]
    return Drawing(list(map(lay_out, texts, shown, found.contributions)), caption)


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


def _default_parser(model: Any) -> Parser:
    if model is None or not model.config.needs_graphs:
        return load_parser("dm")
    if model.parser is None:
        raise InputError("this model carries no parser: give the parser of its training, or the graphs")
    return model.parser


def _processor_of(model: Any) -> SemanticGraphProcessor:
    tokenizer = SemanticGraphProcessor.from_pretrained(model.name_or_path or model.config.base_model).tokenizer
    return SemanticGraphProcessor.from_config(model.config, tokenizer)

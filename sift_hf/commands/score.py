"""`sift-hf score`: score one graph file against another, by their edges."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..hub.markdown import table
from ..modeling.errors import InputError, at
from ..modeling.graph import Graph, spans_of
from ..options import parse_command, positional, switch
from ..preprocessing.anchors import move_anchors, without_spacing
from ..preprocessing.formats.graph_files import read_graphs
from ..preprocessing.parsers.graph_lookup import GraphLookup
from ..training.parsers.scores import graph_scores

logger = logging.getLogger(__name__)

Bank = list[tuple[str, Graph]]


@dataclass
class ScoreArguments:
    predicted: Path = positional("A graph file.")
    gold: Path = positional("The graph file to score it against. Every text of this one is scored.")
    json: bool = switch("Print the scores as JSON.")


def main(argv: Sequence[str]) -> None:
    args = parse_command(ScoreArguments, argv, "sift-hf score", __doc__)
    gold = _read_anchored(args.gold)
    predicted = _in_order_of(gold, _read_anchored(args.predicted), args.predicted)
    kinds = {graph.get("formalism") for graph in predicted} | {graph.get("formalism") for _, graph in gold}
    if len(kinds) > 1:
        logger.warning("The files hold different kinds of graph: %s.", ", ".join(sorted(map(str, kinds))))
    scores = graph_scores(predicted, [graph for _, graph in gold])
    if args.json:
        print(json.dumps({"graphs": len(gold), **scores}, indent=2))
    else:
        print(table(["graphs", *scores], [[len(gold), *(f"{score:.2f}" for score in scores.values())]]))


def _read_anchored(path: Path) -> Bank:
    bank = list(read_graphs(path))
    for number, (_, graph) in enumerate(bank, start=1):
        if graph.get("formalism") == "amr" or any(start == end for start, end in spans_of(graph)):
            raise InputError(f"{path}, graph {number}: nodes are compared by their anchors. For AMR, use Smatch")
    return bank


def _in_order_of(gold: Bank, predicted: Bank, path: Path) -> list[Graph]:
    """By position if the files have the same texts, so that a text that is repeated keeps each of its graphs."""
    texts = [text for text, _ in gold]
    if list(map(without_spacing, texts)) == [without_spacing(text) for text, _ in predicted]:
        return [move_anchors(graph, old, new) for (old, graph), new in zip(predicted, texts, strict=True)]
    logger.info("%s has %d graphs and the gold file %d, so each text is looked up.", path, len(predicted), len(gold))
    with at(path):
        lookup = GraphLookup([path])
        lookup.require(texts)
        return lookup(texts)

"""Time and memory for preparing a large table of pairs: reading, parsing or looking up, and featurising.

python benchmarks/scale.py GLUE/MNLI/dev_matched.tsv
"""

import argparse
import json
import os
import resource
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from itertools import cycle, islice, pairwise
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from transformers import AutoTokenizer

from sift_hf import (
    SemanticGraphConfig,
    SemanticGraphProcessor,
    add_graphs,
    collect_relations,
    encode,
    load_parser,
    read_table,
)
from sift_hf.hub.markdown import table
from sift_hf.modeling.graph import Graph, edges_of, graph_over_words, spans_of
from sift_hf.preprocessing.anchors import joined
from sift_hf.preprocessing.tables.writing import write_table

COLUMNS = ["sentence1", "sentence2"]
SOURCES = ("dm", "stand-in", "file")


def chain_graph(text: str) -> Graph:
    """Each word linked to the next: at least as many nodes as DM has, at almost no cost."""
    _, words = joined(text.split())
    return graph_over_words(
        text, words, [(word - 1, word, f"ARG{word % 4}") for word in range(1, len(words))], [], "dm"
    )


class StandInParser:
    fingerprint = "chains"

    def __call__(self, texts: list[str]) -> list[Graph]:
        return list(map(chain_graph, texts))


def distinct_pairs(real: Path, size: int) -> Iterator[list[str]]:
    """The table's pairs, over and over, with a number that keeps each text from being found in the cache."""
    rows = read_table(real).select_columns(COLUMNS).to_list()
    for number, row in enumerate(islice(cycle(rows), size)):
        yield [" ".join([*row[column].split(), str(2 * number + side)]) for side, column in enumerate(COLUMNS)]


def as_mrp(text: str) -> str:
    graph = chain_graph(text)
    nodes = [{"id": node, "anchors": [{"from": a, "to": b}]} for node, (a, b) in enumerate(spans_of(graph))]
    edges = [{"source": source, "target": target, "label": label} for source, target, label in edges_of(graph)]
    return json.dumps({"framework": "dm", "input": text, "nodes": nodes, "edges": edges}) + "\n"


def write_inputs(folder: Path, real: Path, size: int, source: str) -> None:
    labelled = ([*pair, number % 3] for number, pair in enumerate(distinct_pairs(real, size)))
    write_table(folder / "pairs.csv", [*COLUMNS, "label"], labelled)
    if source == "file":
        with (folder / "graphs.mrp").open("w", encoding="utf-8") as file:
            file.writelines(as_mrp(text) for pair in distinct_pairs(real, size) for text in pair)


def prepare(folder: Path, source: str, encoder: str) -> list[str]:
    """The seconds of each stage, and the peak of resident memory, which counts the mapped Arrow files too."""
    marks = [time.perf_counter()]
    dataset = read_table(folder / "pairs.csv")
    marks.append(time.perf_counter())
    name = folder / "graphs.mrp" if source == "file" else source
    dataset = add_graphs(dataset, StandInParser() if name == "stand-in" else load_parser(name), COLUMNS)
    marks.append(time.perf_counter())
    relations = collect_relations(dataset)
    config = SemanticGraphConfig.from_pretrained(encoder, relations=relations, num_labels=3)
    processor = SemanticGraphProcessor(AutoTokenizer.from_pretrained(encoder), config)
    encode(dataset, processor, COLUMNS, "label")
    marks.append(time.perf_counter())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return [*(f"{end - start:.1f}" for start, end in pairwise(marks)), f"{peak / 1e9:.2f}"]


def measure(folder: Path, source: str, encoder: str) -> list[str]:
    """In a new process with an empty cache, or it would inherit another's peak and its graphs."""
    os.environ["HF_DATASETS_CACHE"] = str(folder)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        job, private = pool.submit(prepare, folder, source, encoder), 0
        while not private or wait([job], timeout=0.1).not_done:
            memory = process.memory_info()
            private = max(private, memory.rss - getattr(memory, "shared", 0))  # only Linux tells them apart
        return [*job.result(), f"{private / 1e9:.2f}"]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="real pairs, in the columns sentence1 and sentence2")
    parser.add_argument("--sizes", type=int, nargs="+", default=[40_000, 400_000])
    parser.add_argument("--graphs", nargs="+", choices=SOURCES, default=SOURCES[1:], help="where they come from")
    parser.add_argument("--encoder", default="FacebookAI/roberta-base")
    args = parser.parse_args(argv)
    rows = []
    for source in args.graphs:
        for size in args.sizes:
            with TemporaryDirectory() as folder:
                write_inputs(Path(folder), args.table, size, source)
                rows.append([source, f"{size:,}", *measure(Path(folder), source, args.encoder)])
    stages = ["reading, s", "graphs, s", "featurising, s"]
    print(table(["graphs", "pairs", *stages, "peak, GB", "without mapped files, GB"], rows))


if __name__ == "__main__":
    main()

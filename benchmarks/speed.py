"""What the graph costs: each ratio is timed side by side, on random batches of RTE and MRPC training rows.

python benchmarks/speed.py GLUE
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from timing import time_interleaved
from workloads import GRAPH_LAYERS, Workloads

from sift_hf.hub.markdown import table
from sift_hf.inference.loading import choose_device

Row = tuple[str, str, float, float]  # what, against what, and the seconds of each


def inference(work: Workloads, rounds: int) -> Iterator[Row]:
    for what, make in (("inference, graphs given", work.inference), ("inference, raw text", work.inference_from_text)):
        seconds = time_interleaved({name: make(name) for name in ("sift", "baseline")}, rounds)
        yield what, "baseline", seconds["sift"], seconds["baseline"]


def training(work: Workloads, rounds: int) -> Iterator[Row]:
    works = {name: work.training(name) for name in ("sift", "baseline")}
    seconds = time_interleaved({**works, "featurising": work.featurising()}, rounds)
    yield "training step", "baseline", seconds["sift"], seconds["baseline"]
    yield "featurising and collating", "our training step", seconds["featurising"], seconds["sift"]


def layer(work: Workloads, rounds: int) -> Iterator[Row]:
    # FastRGCNConv copies a matrix for each edge, and keeps a gradient for each copy.
    copies = 2 * max(sum(len(graph["sources"]) for side in graphs for graph in side) for graphs in work.graphs)
    fits = 2 * copies * work.head["graph_dim"] ** 2 * 4 < 8e9
    kinds = {name: kind for name, kind in GRAPH_LAYERS.items() if fits or name != "FastRGCNConv"}
    seconds = time_interleaved({name: work.graph_layer(kind) for name, kind in kinds.items()}, min(rounds, 2))
    for name in list(kinds)[1:]:
        yield "one RGCN layer, forward and backward", name, seconds["ours"], seconds[name]


def parsing(work: Workloads, rounds: int) -> Iterator[Row]:
    seconds = time_interleaved({"parse": work.parsing(), "encode": work.encoding()}, rounds)
    yield "DM parsing", "the encoder on the same texts", seconds["parse"], seconds["encode"]


def matching(work: Workloads, rounds: int) -> Iterator[Row]:
    seconds = time_interleaved(work.matching(), rounds)
    yield "matching, featurising and the marks", "a training step with matching", seconds["matching"], seconds["step"]


PARTS = {part.__name__: part for part in (inference, parsing, layer, training, matching)}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("glue", type=Path, help="a folder with GLUE's RTE/ and MRPC/")
    parser.add_argument("--tasks", nargs="+", choices=["rte", "mrpc"], default=["rte", "mrpc"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", type=int, default=5, help="timed batches, after one to warm up")
    parser.add_argument("--encoder", default="FacebookAI/roberta-base")
    parser.add_argument("--graph_dim", type=int, default=512)
    parser.add_argument("--num_bases", type=int, default=80)
    parser.add_argument("--device", help="default: an accelerator if there is one")
    args = parser.parse_args(argv)
    device, head = choose_device(args.device), {"graph_dim": args.graph_dim, "num_bases": args.num_bases}
    rows = []
    for task in args.tasks:
        torch.manual_seed(0)
        work = Workloads(args.glue, task, args.encoder, head, args.rounds, device)
        for part in args.parts:
            for what, reference, ours, theirs in PARTS[part](work, args.rounds):
                rows.append([task, what, reference, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.3f}"])
    print(f"On {device}, with {torch.get_num_threads()} CPU threads.\n")
    print(table(["task", "what", "against", "our seconds", "its seconds", "ratio"], rows))


if __name__ == "__main__":
    main()

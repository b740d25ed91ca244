"""What ten times the input costs, in the three places where a plain method would grow with its square.

python benchmarks/growth.py
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import datasets
import torch
from torch.profiler import profile

from sift_hf import read_table
from sift_hf.hub.markdown import table
from sift_hf.modeling.layers_pair_attention import PairAttention
from sift_hf.modeling.parser_words import split_words

_ROWS, _WIDTH = 100, 256


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def wide_table(columns: int) -> float:
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        datasets.config.HF_DATASETS_CACHE = Path(folder)
        lines = [[f"c{column}" for column in range(columns)], *([str(row)] * columns for row in range(_ROWS))]
        Path(folder, "wide.csv").write_text("\n".join(map(",".join, lines)), encoding="utf-8")
        return seconds(lambda: read_table(Path(folder, "wide.csv")))


def flags(count: int) -> float:
    return seconds(lambda: split_words("🇫🇷" * count))


def pair_attention(nodes: int) -> float:
    """The most megabytes that its tensors take at once, forward and backward."""
    layer, sides = PairAttention(_WIDTH, shares_scores=True), torch.arange(2).repeat_interleave(nodes)[None]
    torch.nn.init.normal_(layer.scorer.weight, std=0.01)
    states = torch.randn(1, 2 * nodes, _WIDTH, requires_grad=True)
    with profile(profile_memory=True) as profiler:
        layer(states, sides, (sides >= 0).nonzero(as_tuple=True), needs_attention=False)[0].sum().backward()
    events = sorted(profiler.profiler.kineto_results.events(), key=lambda event: event.start_ns())
    changes = torch.tensor([event.nbytes() for event in events if event.name() == "[memory]"])
    return changes.cumsum(0).max().item() / 1e6


CASES = [
    (f"a table of {_ROWS} rows: columns", wide_table, 300, "CPU seconds"),
    ("the word splitter: flag emoji", flags, 20_000, "CPU seconds"),
    ("pair attention: nodes in each graph", pair_attention, 1_000, "MB"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="of the inputs' sizes")
    scale, rows = parser.parse_args().scale, []
    for name, measure, size, unit in CASES:
        size = round(scale * size)
        _, small, large = measure(size), measure(size), measure(10 * size)  # the first warms up
        rows.append(
            [name, f"{size:,} and {10 * size:,}", f"{small:.3g} and {large:.3g} {unit}", f"{large / small:.1f}"]
        )
    print(table(["what", "sizes", "cost", "ratio"], rows))


if __name__ == "__main__":
    main()

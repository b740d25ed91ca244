"""Print the share of an AMR corpus's nodes that have an anchor.

python benchmarks/amr_anchors.py FILE...
"""

import sys
from itertools import chain

from sift_hf import read_graphs


def main() -> None:
    graphs = [graph for _, graph in chain.from_iterable(map(read_graphs, sys.argv[1:]))]
    anchored = [start < end for graph in graphs for start, end in zip(graph["starts"], graph["ends"], strict=True)]
    print(f"{len(graphs):,} graphs, {len(anchored):,} nodes, {sum(anchored) / len(anchored):.1%} anchored")


if __name__ == "__main__":
    main()

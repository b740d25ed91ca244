"""The highest-scoring dependency tree with a single root (Chu and Liu 1965; Edmonds 1967)."""

import numpy as np


def best_tree(scores: np.ndarray) -> list[int]:
    """Given `scores[head, dependent]`, where index 0 is the root, return the head of each of the words 1…n."""
    scores = scores.astype(np.float64)
    # Every tree needs one root arc; a penalty larger than any gain rules out a second (Stanojević and Cohen 2021).
    scores[0] -= 1 + len(scores) * np.ptp(scores)
    np.fill_diagonal(scores, -np.inf)
    return _maximum_arborescence(scores)[1:].tolist()


def _maximum_arborescence(scores: np.ndarray) -> np.ndarray:
    heads = scores.argmax(axis=0)
    heads[0] = 0
    cycle = _find_cycle(heads)
    if cycle is None:
        return heads
    # Contract the cycle into one node, placed last. An arc into it replaces one of the cycle's own arcs.
    rest = np.setdiff1d(np.arange(len(scores)), cycle)
    entering = scores[np.ix_(rest, cycle)] - scores[heads[cycle], cycle]
    leaving = scores[np.ix_(cycle, rest)]
    contracted = np.full((len(rest) + 1, len(rest) + 1), -np.inf)
    contracted[:-1, :-1] = scores[np.ix_(rest, rest)]
    contracted[:-1, -1] = entering.max(axis=1)
    contracted[-1, :-1] = leaving.max(axis=0)
    *rest_heads, cycle_head = _maximum_arborescence(contracted)
    for position, head in enumerate(rest_heads):
        heads[rest[position]] = rest[head] if head < len(rest) else cycle[leaving[:, position].argmax()]
    heads[cycle[entering[cycle_head].argmax()]] = rest[cycle_head]
    return heads


def _find_cycle(heads: np.ndarray) -> np.ndarray | None:
    reaches_root = {0}
    for node in range(1, len(heads)):
        path: list[int] = []
        while node not in reaches_root:
            if node in path:
                return np.array(path[path.index(node) :])
            path.append(node)
            node = int(heads[node])
        reaches_root.update(path)
    return None

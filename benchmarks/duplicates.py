"""`find_duplicates` on QQP's questions, pooled, beside the cosine and sentence-transformers' paraphrase mining.

python -m benchmarks.duplicates DATA_FOLDER [--questions 10000] [--split test] [--cross_encoder NAME]

The pool is the questions of the first rows of glue/QQP/dev.subset.tsv, or for `--split dev` of train.subset.tsv.gz.
A pair is right if the rows' labels join it, directly or through others. QQP labels few of the pool's pairs, so right
pairs also count as wrong, for every system alike. Average precision counts the right pairs that a system never finds.
"""

import argparse
import resource
import time
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
from sklearn.neighbors import NearestNeighbors

from sift_hf import find_duplicates, load_model

from .judge.sets import read_tsv

_FILES = {"test": "dev.subset.tsv", "dev": "train.subset.tsv.gz"}
_NEIGHBOURS = 5

Pair = tuple[int, int]


def read_pool(data: Path, split: str, size: int) -> tuple[list[str], set[Pair]]:
    numbers: dict[str, int] = {}
    joined = nx.Graph()
    for row in read_tsv(data / "glue/QQP" / _FILES[split]):
        if len(numbers) <= size - 2:
            pair = [
                numbers.setdefault(" ".join(row[name].split()), len(numbers)) for name in ("question1", "question2")
            ]
            joined.add_edges_from([pair] * (row["is_duplicate"] == "1"))
    return list(numbers), {pair for group in nx.connected_components(joined) for pair in combinations(sorted(group), 2)}


def average_precision(ranked: Iterable[Pair], right: set[Pair]) -> float:
    hits = np.array([pair in right for pair in ranked])
    return 100 * float((hits * hits.cumsum() / np.arange(1, len(hits) + 1)).sum()) / len(right)


def by_cosine(embeddings: np.ndarray) -> list[Pair]:
    distances, nearest = NearestNeighbors(n_neighbors=_NEIGHBOURS).fit(embeddings).kneighbors()
    pairs = {
        (min(row, int(other)), max(row, int(other))): distances[row, rank]
        for (row, rank), other in np.ndenumerate(nearest)
    }
    return sorted(pairs, key=pairs.__getitem__)


def by_cross_encoder(questions: list[str], name: str, count: int) -> list[Pair]:
    """The `count` best mined pairs, by the mean of both directions' entailment, or by the model's one score."""
    from sentence_transformers import CrossEncoder, SentenceTransformer, util

    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    pairs = [(one, other) for _, one, other in util.paraphrase_mining(encoder, questions, top_k=_NEIGHBOURS)[:count]]
    model = CrossEncoder(name)
    scores = model.predict(
        [(questions[one], questions[other]) for pair in pairs for one, other in (pair, pair[::-1])], apply_softmax=True
    )
    if scores.ndim > 1:
        scores = np.log(scores[:, model.model.config.label2id["entailment"]])
    return [(min(pairs[at]), max(pairs[at])) for at in np.argsort(-scores.reshape(-1, 2).mean(axis=1))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--questions", type=int, default=10_000)
    parser.add_argument("--split", choices=_FILES, default="test")
    parser.add_argument("--cross_encoder", help="It needs sentence-transformers.")
    parser.add_argument("--threshold", type=float, default=0.0, help="Default: 0, which ranks every candidate.")
    args = parser.parse_args()
    questions, right = read_pool(args.data, args.split, args.questions)
    started, model = time.monotonic(), load_model("same-meaning")
    found = find_duplicates(questions, model=model, threshold=args.threshold)
    seconds, megabytes = time.monotonic() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    ranked = [(pair["first"], pair["second"]) for pair in found]
    listed = set(ranked[: sum(pair["score"] > 0.5 for pair in found)])
    print(f"{len(questions):,} questions, {len(right):,} right pairs, {len(found):,} found")
    print(f"find_duplicates: AP {average_precision(ranked, right):.1f}, {seconds:.0f} s, {megabytes} MB")
    print(f"  precision {len(listed & right) / len(listed):.1%}, recall {len(listed & right) / len(right):.1%}")
    started, mined = time.monotonic(), by_cosine(model.predictor.embed(questions))
    print(f"cosine: AP {average_precision(mined, right):.1f}, {time.monotonic() - started:.0f} s", flush=True)
    if args.cross_encoder:
        started, mined = time.monotonic(), by_cross_encoder(questions, args.cross_encoder, len(found))
        print(f"{args.cross_encoder}: AP {average_precision(mined, right):.1f}, {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()

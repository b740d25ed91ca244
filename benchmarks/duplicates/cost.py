"""Time and memory of `find_duplicates` beside the cosine alone, and how much its approximate search finds.

python -m benchmarks.duplicates.cost DATA_FOLDER [--size 10000]

The texts are Quora's questions, and beyond those SQuAD's, the intents', FEVER's claims (grounding/fever) and MNLI's
hypotheses (glue/MNLI/dev_matched.tsv).
"""

import argparse
import resource
import time
from pathlib import Path

import numpy as np
import pandas as pd

from sift_hf.inference.graphs import quick_embedder
from sift_hf.inference.pair_scorer import load_scorer
from sift_hf.inference.ready import SAME_QUESTION
from sift_hf.tasks.duplicates.duplicates import NEIGHBOURS, THRESHOLD, Distinct, Duplicates, Search
from sift_hf.tasks.duplicates.search import MOST_EXACT_COSINES, nearest, run_in_memory

from ..judge.sets import read_tsv
from .lists import INTENTS, quora, squad_questions

_CHECKED = 2000  # texts whose exact neighbours are looked for


def read_texts(data: Path, size: int) -> list[str]:
    texts = [*quora(data, "test", size).texts, *quora(data, "dev", size).texts, *squad_questions(data)]
    for name in INTENTS.values():
        texts += list(pd.read_json(data / f"duplicates/{name}.jsonl.gz", lines=True).text)
    texts += list(pd.read_json(data / "grounding/fever.jsonl.gz", lines=True).summary)
    texts += [row["sentence2"] for row in read_tsv(data / "glue/MNLI/dev_matched.tsv")]
    return list(dict.fromkeys(" ".join(text.split()) for text in texts))[:size]


def search_recall(embeddings: np.ndarray, pairs: np.ndarray) -> float:
    """The share of some texts' exact nearest neighbours that were among the candidates."""
    rows = np.random.default_rng(0).permutation(len(embeddings))[:_CHECKED]
    exact = nearest(embeddings[rows], embeddings, NEIGHBOURS + 1, run_in_memory, is_exact=True)
    wanted = {(min(row, other), max(row, other)) for row, found in zip(rows, exact, strict=True) for other in found}
    wanted -= {(row, row) for row in rows}
    return len(wanted.intersection(map(tuple, pairs.tolist()))) / len(wanted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--size", type=int, default=10_000)
    args = parser.parse_args()
    texts, started = read_texts(args.data, args.size), time.monotonic()
    search = Search(has_known=False, groups=False, best=False, threshold=THRESHOLD, neighbours=NEIGHBOURS)
    found = Duplicates(Distinct.of(texts), None, load_scorer(SAME_QUESTION), search)
    count, seconds = len(found.pairs), time.monotonic() - started
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{len(texts):,} texts: {count:,} pairs in {seconds:.0f} s and {megabytes} MB", flush=True)
    if len(texts) ** 2 > MOST_EXACT_COSINES:
        print(f"the search's recall: {search_recall(found.judged.embeddings, found.judged.pairs):.1%}")
        return
    started, embeddings = time.monotonic(), quick_embedder()(texts)
    nearest(embeddings, embeddings, NEIGHBOURS + 1, run_in_memory, is_exact=True)
    print(f"the cosine alone: {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()

"""`find_duplicates` at its default threshold, beside the cosine and sentence-transformers' paraphrase mining.

python -m benchmarks.duplicates DATA_FOLDER [--cross_encoder cross-encoder/stsb-distilroberta-base]

Precision is of the listed pairs. Recall is the share of the texts with a duplicate for which one is listed. Against an
FAQ, each text gets its best match or none. A peer gets the one threshold with the best mean F1 on these very lists.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import numpy as np

from sift_hf import find_duplicates
from sift_hf.hub.markdown import table
from sift_hf.inference.ready import SAME_MEANING, SAME_QUESTION
from sift_hf.tasks.duplicates.duplicates import NEIGHBOURS, THRESHOLD

from .lists import INTENTS, Labelled, bug_reports, by_intent, embed, inbox, quora, tickets

_DRAWS, _QUESTIONS, _BUG_REPORTS = 4, 3000, 500
_THRESHOLDS = np.arange(0.3, 0.95, 0.025)
_LEAST_MINED = 0.5  # in cosine, for the cross-encoder

Scores = dict[tuple[int, int], float]  # by positions in a list's `texts`


def read_sets(data: Path) -> dict[str, list[Labelled]]:
    random, sets = Random(1), {}
    for name in INTENTS:
        intents = by_intent(data, name, "test", held_out=True)
        sets[name] = [inbox(intents, random) for _ in range(2 * _DRAWS)]
        sets[f"{name}, FAQ"] = [tickets(intents, random) for _ in range(_DRAWS)]
    return sets | {"Quora": [quora(data, "test", _QUESTIONS)], "bug reports": [bug_reports(data, _BUG_REPORTS)]}


def ours(labelled: Labelled) -> Scores:
    count = len(labelled.texts) - labelled.num_known
    found: list[Any] = find_duplicates(labelled.texts[:count], labelled.texts[count:] or None)
    return {(pair["first"], pair["second"] + count * bool(labelled.num_known)): pair["score"] for pair in found}


def cosine(labelled: Labelled, model: str = SAME_MEANING) -> Scores:
    embeddings, first_known = embed(labelled.texts, model), -labelled.num_known % len(labelled.texts)
    return {
        (min(one, other), max(one, other)): float(row[other - first_known])
        for one, row in enumerate(embeddings[: first_known or None] @ embeddings[first_known:].T)
        for other in (first_known + np.argsort(-row)[: NEIGHBOURS + (not first_known)]).tolist()
        if one != other
    }


@cache
def _load_cross_encoder(name: str) -> Any:
    from sentence_transformers import CrossEncoder

    return CrossEncoder(name, max_length=192)


def cross_encoder(name: str, labelled: Labelled) -> Scores:
    """It scores the pairs that paraphrase mining gives: each text's nearest by the cosine."""
    mined = [pair for pair, score in cosine(labelled).items() if score > _LEAST_MINED]
    scores = _load_cross_encoder(name).predict([(labelled.texts[one], labelled.texts[two]) for one, two in mined])
    return dict(zip(mined, scores.tolist(), strict=True))


def measure(lists: Sequence[Labelled], scores: Sequence[Scores], threshold: float) -> tuple[float, float, float]:
    """Precision, recall and F1, in percent."""
    right = listed = found = findable = 0
    for (_, labels, num_known), scored in zip(lists, scores, strict=True):
        pairs = sorted((pair for pair in scored if scored[pair] > threshold), key=scored.__getitem__)
        pairs = list(dict(pairs).items()) if num_known else pairs
        hits = [(one, other) for one, other in pairs if labels[one] == labels[other]]
        right, listed = right + len(hits), listed + len(pairs)
        if num_known:
            found += len(hits)
            findable += sum(label in labels[-num_known:] for label in labels[:-num_known])
        else:
            found += len({row for pair in hits for row in pair})
            findable += sum(count for count in Counter(labels).values() if count > 1)
    precision, recall = 100 * right / max(listed, 1), 100 * found / findable
    return precision, recall, 2 * precision * recall / (precision + recall or 1)


def report(name: str, system: Callable[[Labelled], Scores], sets: dict[str, list[Labelled]]) -> list[str]:
    scores = {set_name: list(map(system, lists)) for set_name, lists in sets.items()}
    results = {
        threshold: [measure(sets[set_name], scores[set_name], threshold) for set_name in sets]
        for threshold in ([THRESHOLD] if system is ours else _THRESHOLDS)
    }
    means = {threshold: fmean(f1 for *_, f1 in found) for threshold, found in results.items()}
    best = max(means, key=means.__getitem__)
    cells = [f"{f1:.1f} ({precision:.0f}, {recall:.0f})" for precision, recall, f1 in results[best]]
    return [f"{name}, over {best:.3g}", *cells, f"{means[best]:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cross_encoder", help="It needs sentence-transformers.")
    args = parser.parse_args()
    systems: dict[str, Callable[[Labelled], Scores]] = {
        "duplicates": ours,
        "the cosine": cosine,
        "its finetuned encoder's cosine": partial(cosine, model=SAME_QUESTION),
    }
    if args.cross_encoder:
        systems[args.cross_encoder] = partial(cross_encoder, args.cross_encoder)
    sets = read_sets(args.data)
    print(table(["F1 (precision, recall)", *sets, "mean"], [report(*system, sets) for system in systems.items()]))


if __name__ == "__main__":
    main()

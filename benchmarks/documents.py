"""`diff` on students' revised essays (ArgRewrite; Kashefi et al. 2022), and its cost on long documents.

python -m benchmarks.documents DATA_FOLDER {alignment,verdicts,threshold,replaced_words,growth}

DATA_FOLDER/meaning/argrewrite has documents.jsonl.gz (`writer`, `old` and `new` as sentences, and the annotators'
`alignment`) and pairs.jsonl.gz (`sentence1`, `sentence2` and `label`), from omidkashefi/ArgRewrite.
Writers with even numbers chose the settings and are among `same-meaning`'s rows. The others are held out.
`replaced_words.tsv` is model-written and model-labelled, and nothing was fitted or chosen on it.
"""

import argparse
import random
import re
from collections.abc import Iterable
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein
from sklearn.metrics import roc_auc_score

from sift_hf import diff, load_model
from sift_hf.inference.pair_scorer import load_scorer
from sift_hf.preprocessing.documents.cleaning import clean, wording_key
from sift_hf.tasks.diff.alignment import align

from .judge.scoring import calibration_error
from .judge.sets import read_tsv
from .processes import run_cold
from .ready.tasks import argrewrite
from .ready.word_swaps import near_synonym_swaps

_SENTENCES_ON_100_PAGES = 2500  # about 50,000 words


def alignment(data: Path) -> None:
    essays = pd.read_json(data / "meaning/argrewrite/documents.jsonl.gz", lines=True)
    for name, some in essays.groupby(np.where(essays.writer % 2, "held-out writers", "training writers")):
        right = counted = 0
        for essay in some.itertuples():
            keys = (
                [wording_key(clean(text, [(0, len(text))]).text) for text in side] for side in (essay.old, essay.new)
            )
            found = _differing(essay, ((link.old, link.new) for link in align(*keys)))
            wanted = _differing(essay, ((link["old"], link["new"]) for link in essay.alignment))
            right, counted = right + len(found & wanted), counted + len(found) + len(wanted)
        print(f"{name}: F1 {200 * right / counted:.1f}")


def _differing(essay: Any, links: Iterable[tuple[list[int], list[int]]]) -> set[tuple[int, int]]:
    return {(i, j) for old, new in links for i in old for j in new if essay.old[i] != essay.new[j]}


def verdicts(data: Path) -> None:
    rows, model = argrewrite(data, held_out=True), load_model("same-meaning")
    is_changed, results = np.array([not row.label for row in rows]), [diff(*row[:2], model=model) for row in rows]
    first, second = (model.predictor.embed([row.texts[side] for row in rows]) for side in (0, 1))
    scores = {
        "diff": np.array([max(passage["score"] for passage in result.passages) for result in results]),
        "edit distance": np.array([Levenshtein.normalized_distance(*row.texts) for row in rows]),
        "cosine": -(first * second).sum(axis=1),
    }
    for name, found in scores.items():
        folded = np.mean(found[~is_changed] < np.quantile(found[is_changed], 0.05))
        auc = 100 * roc_auc_score(is_changed, found)
        print(f"{name}: AUC {auc:.1f}; {folded:.1%} folded with 95% of changes in view")
    is_shown = np.array([result.has_changes for result in results])
    print(f"by default: {np.mean(~is_shown[~is_changed]):.1%} folded with {np.mean(is_shown[is_changed]):.1%} in view")
    print(f"{len(rows):,} pairs, calibration error {calibration_error(rows, 1 - scores['diff']):.1f}%")


def threshold(data: Path) -> None:
    """For a replaced word that is no listed synonym."""
    rows = near_synonym_swaps(data)
    scored = load_scorer("same-meaning").predict([row.first for row in rows], [row.second for row in rows])
    changed = [1 - probability for probability, _ in scored]
    print(f"99% of {len(rows):,} near-synonyms have a probability of a change over {np.quantile(changed, 0.01):.3f}")


def replaced_words(_: Path) -> None:
    rows, model = pd.read_table(Path(__file__).with_name("replaced_words.tsv")), load_model("same-meaning")
    for label, texts in rows.groupby("label").text:
        pairs = [[re.sub(r"\[(.*)/(.*)]", side, text) for side in (r"\1", r"\2")] for text in texts]
        folded = sum(not diff(old, new, model=model).has_changes for old, new in pairs)
        print(f"{label}: {folded} of {len(pairs)} folded")


def growth(data: Path) -> None:
    """The whole command, from a cold process. The sentences are those of GLUE's QNLI and MNLI."""
    rows = read_tsv(data / "glue/QNLI/train.subset.tsv.gz") + read_tsv(data / "glue/QNLI/dev.tsv")
    texts = [row["sentence"] for row in rows] + [
        row["sentence1"] for row in read_tsv(data / "glue/MNLI/train.subset.tsv.gz")
    ]
    texts = [text for text in dict.fromkeys(texts) if re.fullmatch(r"[A-Z].{30,220}\.", text)]
    random.Random(0).shuffle(texts)
    cases = [
        ("2% edited", texts, 50, _SENTENCES_ON_100_PAGES),
        ("all alike, 2% edited", texts[:1] * 25_000, 50, _SENTENCES_ON_100_PAGES),
    ]
    for name, source, step, count in [*cases, ("all edited", texts, 1, 50)]:
        for size in (count, 10 * count):
            old = source[:size]
            new = [text if at % step else f"In {at} cases, {text[0].lower()}{text[1:]}" for at, text in enumerate(old)]
            seconds, megabytes = _run_diff(old, new)
            print(
                f"{name}: {size:,} sentences, {len(' '.join(old).split()):,} words: {seconds:.1f} s, {megabytes} MB",
                flush=True,
            )
    for size in (_SENTENCES_ON_100_PAGES, 10 * _SENTENCES_ON_100_PAGES):
        old = [f"In {at} cases, {text[0].lower()}{text[1:]}" for at, text in zip(range(size), cycle(texts))]
        seconds, megabytes = _run_diff(old, random.Random(0).sample(old, size))
        print(f"shuffled: {size:,} sentences: {seconds:.1f} s, {megabytes} MB", flush=True)


def _run_diff(*versions: list[str]) -> tuple[float, int]:
    with TemporaryDirectory() as folder:
        for name, texts in zip(("old.txt", "new.txt"), versions, strict=True):
            Path(folder, name).write_text("\n\n".join(" ".join(texts[at : at + 5]) for at in range(0, len(texts), 5)))
        return run_cold("-m", "sift_hf", "diff", "old.txt", "new.txt", "--output", "diff.html", cwd=folder)


def main() -> None:
    parts = {part.__name__: part for part in (alignment, verdicts, threshold, replaced_words, growth)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=parts)
    args = parser.parse_args()
    parts[args.part](args.data)


if __name__ == "__main__":
    main()

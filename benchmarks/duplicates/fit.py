"""Fit `same-question`: a logistic regression on the embeddings' distance and the `keywords` findings.

python -m benchmarks.duplicates.fit DATA_FOLDER

It takes the intents that the encoder was not finetuned on. lists.py names the files.
No text is of a test split, and none is Quora's or a bug report.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
from sklearn.linear_model import LogisticRegression

from sift_hf.inference.ready import LEXICON, SAME_QUESTION, ReadyHead, head_file
from sift_hf.modeling.judge_features import FeatureLayout, encoder_features
from sift_hf.modeling.match_family_keywords import KEYWORDS
from sift_hf.modeling.match_findings import Kind
from sift_hf.modeling.match_lexicon import load_lexicon
from sift_hf.modeling.match_pairing import match_texts
from sift_hf.tasks.duplicates.duplicates import NEIGHBOURS

from ..judge.sets import Row
from .lists import INTENTS, Labelled, by_intent, embed, inbox, squad_questions, tickets
from .made_pairs import make_pairs

_BLOCKS = ["sentence distance"]  # above its bend the keywords decide, and a weight for the cosine comes out negative
_LISTS, _QUESTIONS, _MADE = 8, 2500, 250
_INVERSE_PENALTY = 3.0
_LEAST_COSINE = 0.4  # farther pairs are nearly all negative, and would only bend the fit where nothing is decided
# "A timer for 5 minutes" has the intent of one for 10, and is no duplicate of it.
_OTHER_THING = [
    Kind.OTHER_IDENTIFIER,
    Kind.OTHER_NAME,
    Kind.ONLY_POLARITY_DIFFERS,
    Kind.DIRECTION_OPPOSED,
    Kind.KEYWORD_OPPOSED,
    Kind.KEYWORDS_SWAPPED,
]


def features(rows: Sequence[Row]) -> np.ndarray:
    """The columns of `_BLOCKS`, and then log(1 + count) of each kind."""
    embeddings = np.stack([embed([row.texts[side] for row in rows], SAME_QUESTION) for side in (0, 1)], axis=1)
    encoded = encoder_features(np.zeros((len(rows), 2, 2)), embeddings)
    blocks, kinds = FeatureLayout(0, embeddings.shape[-1], has_pairs=True).blocks, list(KEYWORDS.kinds)
    counts = np.zeros((len(rows), len(kinds)))
    for at, row in enumerate(rows):
        for finding in (one for side in match_texts(row.texts, load_lexicon(LEXICON)) for one in KEYWORDS.find(side)):
            counts[at, kinds.index(finding.kind)] += finding.value
    return np.column_stack([*(encoded[:, blocks[name]] for name in _BLOCKS), np.log1p(counts)])


def candidates(labelled: Labelled) -> list[Row]:
    """The pairs that `find_duplicates` would score."""
    texts, labels, first_known = labelled.texts, labelled.labels, -labelled.num_known % len(labelled.texts)
    cosines = embed(texts[: first_known or None], SAME_QUESTION) @ embed(texts[first_known:], SAME_QUESTION).T
    pairs = {
        tuple(sorted((one, first_known + int(other))))
        for one, row in enumerate(cosines)
        for other in np.argsort(-row)[: NEIGHBOURS + (not first_known)]
        if row[other] > _LEAST_COSINE and one != first_known + other
    }
    return [Row(texts[one], texts[two], int(labels[one] == labels[two]), "") for one, two in sorted(pairs)]


def fitting_rows(data: Path) -> dict[str, list[Row]]:
    random, questions = Random(0), Random(0).sample(squad_questions(data), _QUESTIONS)
    intents = {name: by_intent(data, name, "train", held_out=True) for name in INTENTS}
    sets = {
        name: [row for draw in (inbox, tickets) * _LISTS for row in candidates(draw(texts, random))]
        for name, texts in intents.items()
    }
    # Crowd workers asked each of these about another fact, often in nearly the same words.
    sets["SQuAD"] = candidates(Labelled(questions, list(questions)))
    return sets | {"made": make_pairs([texts for found in intents.values() for texts in found], questions, _MADE)}


def fit_head(sets: dict[str, list[Row]]) -> ReadyHead:
    names = [*_BLOCKS, *KEYWORDS.kinds]
    columns, labels = [], []
    for name, rows in sets.items():
        columns.append(features(rows))
        is_other_thing = columns[-1][:, list(map(names.index, _OTHER_THING))].any(axis=1) & (name in INTENTS)
        labels.append(np.array([row.label for row in rows]) * ~is_other_thing)
    model = LogisticRegression(C=_INVERSE_PENALTY, max_iter=5000, tol=1e-7)
    model.fit(*map(np.concatenate, (columns, labels)))
    found = dict(zip(names, model.coef_[0].round(3).tolist(), strict=True))
    encoders = {name: found.pop(name) for name in _BLOCKS}
    return ReadyHead(["changed", "same"], round(model.intercept_[0], 3), encoders, {"either": found}, [KEYWORDS.name])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    sets = fitting_rows(args.data)
    print({name: f"{sum(row.label for row in rows):,} of {len(rows):,}" for name, rows in sets.items()})
    fit_head(sets).save(head_file(SAME_QUESTION))


if __name__ == "__main__":
    main()

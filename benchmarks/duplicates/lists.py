"""Lists of texts whose duplicates are known.

The files of `duplicates/` are gzipped JSON Lines of `text`, `label` (the same for texts that belong together) and
`split`. Repositories are on GitHub.

| under the data folder | from |
| --- | --- |
| duplicates/banking77 | PolyAI-LDN/task-specific-datasets; a label is an intent |
| duplicates/clinc150 | clinc/oos-eval; each out-of-scope text has a label of its own |
| duplicates/bugs-hadoop | av9ash/gitbugs, with a `body` and no `split`; the maintainers' links give the labels |
| glue/QQP/{train.subset.tsv.gz,dev.subset.tsv} | rows of GLUE's files |
| glue/QNLI/train.subset.tsv.gz | SQuAD's questions |
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from sift_hf.inference.graphs import quick_embedder
from sift_hf.inference.ready import SAME_MEANING, SAME_QUESTION, adapter_file
from sift_hf.modeling.batching import batched
from sift_hf.preprocessing.cache import Store, content_hash

from ..judge.sets import read_tsv

INTENTS = {"Banking77": "banking77", "CLINC150": "clinc150"}


class Labelled(NamedTuple):
    texts: list[str]
    labels: list[Hashable]
    num_known: int = 0  # the last so many are an FAQ, in which the others are looked for


@cache
def _embeddings(model: str) -> Store:
    own = f"-{content_hash([adapter_file(model)])}" if model == SAME_QUESTION else ""
    return Store(f"benchmark-embeddings{own}", lambda value: np.frombuffer(value, np.float32))


def embed(texts: Sequence[str], model: str = SAME_MEANING) -> np.ndarray:
    """Each text only once, over all runs."""
    store = _embeddings(model)
    for new in batched([text for text in dict.fromkeys(texts) if store.get(text.encode()) is None], 1024):
        store.put({text.encode(): one.tobytes() for text, one in zip(new, quick_embedder(model)(new), strict=True)})
    return np.array([store.get(text.encode()) for text in texts])


def by_intent(data: Path, name: str, split: str, held_out: bool) -> list[list[str]]:
    """At most 30 texts of each. One intent in three is held out from the encoder's finetuning."""
    rows = pd.read_json(data / f"duplicates/{INTENTS[name]}.jsonl.gz", lines=True)
    texts = defaultdict(list)
    for row in rows[rows.split == split].sample(frac=1, random_state=0).itertuples():
        texts[row.label].append(" ".join(row.text.split()))
    names = [name for at, name in enumerate(sorted(texts)) if (at % 3 == 0) == held_out]
    return [list(dict.fromkeys(texts[name]))[:30] for name in names]


def inbox(intents: list[list[str]], random: Random) -> Labelled:
    """Half of the intents come once, and the others up to six times."""
    sizes = (random.choice([1, 1, 1, 1, 2, 3, 4, 6]) for _ in intents)
    drawn = [(text, label) for label, size in enumerate(sizes) for text in random.sample(intents[label], size)]
    return Labelled([text for text, _ in drawn], [label for _, label in drawn])


def tickets(intents: list[list[str]], random: Random) -> Labelled:
    """Three texts of each intent, and an FAQ that has another for two intents in three."""
    drawn = [random.sample(texts, 4) for texts in intents]
    asked = [(text, label) for label, texts in enumerate(drawn) for text in texts[1:]]
    known = [(texts[0], label) for label, texts in enumerate(drawn) if random.random() < 2 / 3]
    return Labelled([text for text, _ in asked + known], [label for _, label in asked + known], len(known))


def quora(data: Path, split: str, size: int) -> Labelled:
    """QQP labels few of a pool's pairs, so right ones also count as wrong, for every system alike."""
    joined = nx.Graph()
    for row in read_tsv(data / "glue/QQP" / ("dev.subset.tsv" if split == "test" else "train.subset.tsv.gz")):
        if len(joined) <= size - 2:
            pair = [" ".join(row[name].split()) for name in ("question1", "question2")]
            joined.add_nodes_from(pair)
            joined.add_edges_from([pair] * (row["is_duplicate"] == "1"))
    labels = {text: label for label, group in enumerate(nx.connected_components(joined)) for text in group}
    return Labelled(list(joined), [labels[text] for text in joined])


def bug_reports(data: Path, size: int) -> Labelled:
    """All that have a duplicate, among random others. A body is cut after 1,000 characters."""
    rows = pd.read_json(data / "duplicates/bugs-hadoop.jsonl.gz", lines=True).sample(frac=1, random_state=0)
    rows = rows.iloc[np.argsort(~rows.label.duplicated(keep=False).to_numpy(), kind="stable")[:size]]
    return Labelled(list(rows.text + "\n" + rows.body.fillna("").str[:1000]), list(rows.label))


def squad_questions(data: Path) -> list[str]:
    return sorted({" ".join(row["question"].split()) for row in read_tsv(data / "glue/QNLI/train.subset.tsv.gz")})

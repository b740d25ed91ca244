"""Pairs made from plain text of several fields, whose labels follow from the edit.

| under the data folder | from |
| --- | --- |
| ud/en_ewt-ud-train.conllu.gz | UD_English-EWT r2.16: blogs, mail, newsgroups, reviews and answers |
| meaning/wikifactcheck/*.jsonl.gz | dmlls/cannot-dataset: Wikipedia's claims, as `sentence1` |
| meaning/iterater/as_found.zip | its training documents: papers, news and Wikipedia |
| meaning/documents/github-tos-2019-04.md | github/site-policy |
| glue/QNLI/train.subset.tsv.gz | SQuAD's questions |
"""

import re
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import NamedTuple

import pandas as pd

from ..judge.sets import iterater, read_tsv
from . import text_edits, tree_edits
from .edits import Edit, Effect
from .trees import Tree, read_trees

_PAIRS_PER_KEEPING_KIND, _PAIRS_PER_OTHER_KIND = 130, 80
_WITH_REWORDING, _IN_CONTEXT, _OLD_IN_CONTEXT = 0.4, 0.1, 0.1  # shares of the pairs


class MadePair(NamedTuple):
    kind: str
    field: str
    first: str
    second: str
    effect: Effect


def read_fields(data: Path, trees: list[Tree]) -> dict[str, list[str]]:
    revisions, *held_out = iterater(data)
    other_documents = {row.group for rows in held_out for row in rows}
    claims = pd.read_json(next(data.glob("meaning/wikifactcheck/*.jsonl.gz")), lines=True)
    terms = (data / "meaning/documents/github-tos-2019-04.md").read_text(encoding="utf-8")
    fields = {
        "web": [tree.text for tree in trees],
        "encyclopedia": list(claims["sentence1"]),
        "papers and news": [row.second or "" for row in revisions if row.group not in other_documents],
        "terms of service": re.split(r"(?<=\.)\s+(?=[A-Z])|\n", terms),
        "questions": [row["question"] for row in read_tsv(data / "glue/QNLI/train.subset.tsv.gz")],
    }
    whole = re.compile(r"[A-Z][^\[\]*|$\\{}]{25,220}[.?]")
    return {name: sorted({text for text in texts if whole.fullmatch(text)}) for name, texts in fields.items()}


def make_pairs(data: Path) -> list[MadePair]:
    random, trees = Random(0), read_trees(data / "ud/en_ewt-ud-train.conllu.gz")
    fields = read_fields(data, trees)
    edits = {kind: _of_trees(editor, trees, random) for kind, editor in tree_edits.EDITORS.items()}
    edits |= {
        kind: _of_texts(editor, fields, random) for kind, editor in (text_edits.KEEPING | text_edits.CHANGING).items()
    }
    pairs = []
    for kind, found in edits.items():
        some = list(islice(found, _PAIRS_PER_KEEPING_KIND))
        for field, edit in some if some[0][1].effect.is_same else some[:_PAIRS_PER_OTHER_KIND]:
            pairs.append(MadePair(kind, field, *_disguised(edit, fields[field], random)))
    return pairs


def near_word_pairs(data: Path, count: int) -> list[Edit]:
    fields, random = read_fields(data, read_trees(data / "ud/en_ewt-ud-train.conllu.gz")), Random(0)
    return random.sample([edit for _, edit in _of_texts(text_edits.near_word, fields, random)], count)


def _of_trees(editor: tree_edits.Editor, trees: list[Tree], random: Random) -> Iterator[tuple[str, Edit]]:
    for tree in random.sample(trees, len(trees)):
        if edits := list(editor(tree, random)):
            yield "web", random.choice(edits)


def _of_texts(editor: text_edits.Editor, fields: dict[str, list[str]], random: Random) -> Iterator[tuple[str, Edit]]:
    """The fields take turns, for as long as each has sentences that the edit applies to."""
    edits = {
        field: filter(None, (editor(text, random) for text in random.sample(texts, len(texts))))
        for field, texts in fields.items()
    }
    for field in islice(cycle(edits), len(edits) * _PAIRS_PER_KEEPING_KIND):
        if edit := next(edits[field], None):
            yield field, edit


def _disguised(edit: Edit, others: list[str], random: Random) -> Edit:
    """Real edits come with harmless ones beside them, and inside longer passages."""
    old, new, effect = edit
    while random.random() < _WITH_REWORDING:
        reworded = random.choice(list(text_edits.KEEPING.values()))(new, random)
        new = reworded.new if reworded and reworded.new != old else new
    if random.random() < _IN_CONTEXT:
        before, after = random.sample(others, 2)
        old, new = f"{before} {old} {after}", f"{before} {new} {after}"
    elif random.random() < _OLD_IN_CONTEXT:
        old, effect = " ".join(random.sample([old, random.choice(others)], 2)), effect._replace(backward=False)
    return Edit(old, new, effect)

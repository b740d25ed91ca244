"""The sentences of a UD treebank, with what editing them needs."""

import gzip
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import conllu

Word = dict[str, Any]
_WORDS = range(6, 31)


class Tree:
    def __init__(self, sentence: Any, forms: Mapping[tuple[str, str], str]) -> None:
        self.text: str = sentence.metadata["text"]
        self.words: list[Word] = [word for word in sentence if isinstance(word["id"], int)]
        self.forms = forms  # by lemma and tag, from the whole treebank
        self.root = next(word for word in self.words if word["head"] == 0)
        end = 0
        for word in self.words:
            word["start"] = self.text.index(word["form"], end)
            word["end"] = end = word["start"] + len(word["form"])

    def children(self, head: Word, *relations: str) -> list[Word]:
        found = [word for word in self.words if word["head"] == head["id"]]
        return [word for word in found if word["deprel"] in relations] if relations else found

    def descendants(self, head: Word) -> list[Word]:
        return [head, *(word for child in self.children(head) for word in self.descendants(child))]

    def span(self, head: Word, without: Iterable[str] = ("punct", "cc")) -> slice:
        """Of the phrase, less its head's dependents with these relations."""
        kept = [
            word for child in self.children(head) if child["deprel"] not in without for word in self.descendants(child)
        ]
        return slice(min(word["start"] for word in [head, *kept]), max(word["end"] for word in [head, *kept]))

    def phrase(self, span: slice) -> str:
        """As it is written inside a sentence."""
        text, first = self.text[span], self.words[0]
        keeps_capital = span.start > 0 or first["upos"] == "PROPN" or first["form"] == "I"
        return text if keeps_capital else text[0].lower() + text[1:]

    def rewritten(self, *changes: tuple[slice, str]) -> str:
        text = self.phrase(slice(0, len(self.text)))
        for span, new in sorted(changes, key=lambda change: -change[0].start):
            text = text[: span.start] + new + text[span.stop :]
        return as_sentence(text)


def as_sentence(text: str) -> str:
    text = (
        " ".join(text.split()).replace(" ,", ",").replace(",,", ",").replace(" .", ".").replace(",.", ".").lstrip(", ")
    )
    return text[:1].upper() + text[1:]


def read_trees(path: Path) -> list[Tree]:
    """Statements that are cleanly written, and of middling length."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        sentences = conllu.parse(file.read())
    forms = {
        (w["lemma"], w["xpos"]): w["form"].lower() for s in sentences for w in s if "Typo" not in (w["feats"] or {})
    }

    def is_clean(text: str) -> bool:
        return (
            text[0].isupper()
            and not text.isupper()
            and text[-1] == "."
            and not set(text) & set('"()<>*:;@')
            and ".." not in text
        )

    return [Tree(one, forms) for one in sentences if len(one) in _WORDS and is_clean(one.metadata["text"])]

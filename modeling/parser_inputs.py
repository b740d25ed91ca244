"""Turn sentences, given as words, into the biaffine parser's inputs."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

from .errors import InputError, excerpt

NUM_SHAPES = 9  # special tokens, then four letter cases for a word's first wordpiece and four for its others
_MAX_PIECES_PER_WORD = 12

_PLAIN_CHARACTERS = str.maketrans({"‘": "'", "’": "'", "`": "'", "“": '"', "”": '"', "«": '"', "»": '"', "‐": "-"})
_PLAIN_WORDS = {
    **{"``": '"', "''": '"', "…": "...", ". . .": "...", "—": "--", "---": "--"},
    **{"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"},
}


def plain_spelling(word: str) -> str:
    """One spelling for each quote, dash and bracket, so that typography cannot change a parse."""
    return _PLAIN_WORDS.get(word.lower()) or word.translate(_PLAIN_CHARACTERS).encode(errors="replace").decode()


def _letter_case(word: str) -> int:
    if word == word.lower():
        return 0
    if word.isupper() and len(word) > 1:
        return 1
    return 2 if word[0].isupper() else 3


class WordEncoder:
    """Tokenises word by word, so that the white space around a word does not matter."""

    def __init__(self, tokenizer: Tokenizer, max_wordpieces: int) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # a literal "[SEP]" is text
        self._tokenizer = tokenizer
        self._max_wordpieces = max_wordpieces
        template = tokenizer.encode("a")
        special = [piece for piece, flag in zip(template.ids, template.special_tokens_mask, strict=True) if flag]
        self._opening = special[:1] if template.special_tokens_mask[0] else []
        self._closing = special[len(self._opening) :]
        self.pieces = lru_cache(maxsize=100_000)(self._pieces)

    def __reduce__(self) -> tuple[type, tuple[Tokenizer, int]]:
        """A data loader's workers get a pickled copy on macOS and Windows, and the cache cannot be pickled."""
        return type(self), (self._tokenizer, self._max_wordpieces)

    def _pieces(self, word: str) -> list[int]:
        # The space marks a word's start for byte-level tokenizers. Others erase some words, such as control characters.
        pieces = self._tokenizer.encode(" " + plain_spelling(word), add_special_tokens=False).ids
        return pieces[:_MAX_PIECES_PER_WORD] or self._tokenizer.encode(" _", add_special_tokens=False).ids

    def length(self, words: Sequence[str]) -> int:
        return min(self._max_wordpieces, 2 + sum(len(self.pieces(word)) for word in words))

    def __call__(self, sentences: Sequence[Sequence[str]]) -> dict[str, np.ndarray]:
        """Each array is [batch, wordpieces]. `word_ids` counts words from 1; 0 is the root and -1 is padding."""
        rows = [self._encode(words) for words in sentences]
        width = max(map(len, rows))
        padded = np.array([row + [(0, -1, 0)] * (width - len(row)) for row in rows], np.int64)
        input_ids, word_ids, shape_ids = padded.transpose(2, 0, 1).copy()
        return {"input_ids": input_ids, "word_ids": word_ids, "shape_ids": shape_ids}

    def _encode(self, words: Sequence[str]) -> list[tuple[int, int, int]]:
        room = self._max_wordpieces - len(self._opening) - len(self._closing)
        if len(words) > room:
            raise InputError(
                f"a sentence has {len(words)} words; this encoder takes {room}: {excerpt(' '.join(words))}"
            )
        # Shorten the longest words rather than lose the last ones.
        keep = _MAX_PIECES_PER_WORD
        while keep > 1 and len(words) * keep > room and sum(len(self.pieces(word)[:keep]) for word in words) > room:
            keep -= 1
        row = [(piece, 0, 0) for piece in self._opening]
        for number, word in enumerate(words, start=1):
            case = _letter_case(word)
            first, *others = self.pieces(word)[:keep]
            row += [(first, number, 1 + case), *((piece, number, 5 + case) for piece in others)]
        return row + [(piece, 0, 0) for piece in self._closing]

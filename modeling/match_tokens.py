"""A text in any script as tokens, with typography and contractions undone."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from .match_lexicon import Lexicon
from .text_patterns import WORD, Pattern

# One character for one, so that offsets hold.
_PLAIN = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}  # full-width forms
    | {char: str(int(char)) for char in map(chr, range(0x660, 0x1100)) if char.isdecimal()}  # other scripts' digits
    | dict.fromkeys("‘’‚ʼ`´", "'")
    | dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‐‑‒–—―﹣", "-")
    | dict.fromkeys("⁻₋➖˗", "−")
    | {"\u2044": "/", "\u00b5": "\u03bc", "\u2126": "\u03a9", "⩽": "≤", "⩾": "≥"}
)
_INVISIBLE = r"\u00ad\u200b-\u200f\u2060\ufeff"
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"  # each character is a token
_LETTER = rf"[\p{{L}}\p{{M}}&&[^{_UNSPACED}]]"
_TOKEN = Pattern(
    rf"""(?x)
    [0-9](?:
        [0-9]{{3}}-[01][0-9]-[0-3][0-9](?![0-9])                # 2020-05-01
      | [0-9]?/[0-9]{{1,2}}/[0-9]{{2,4}}(?![0-9])               # 1/5/2020
      | [0-9]?(?::[0-5][0-9]){{1,2}}(?![0-9])                   # 17:00
      | [0-9]{{0,2}}(?:[,\u202f\u2009][0-9]{{3}}(?![0-9])){{1,9}}(?:\.[0-9]++)?
      | [0-9]*+(?:\.[0-9]++){{0,9}}(?:[eE][-+−]?[0-9]{{1,2}}(?!{WORD}))?
    )
    | (?<![{WORD}.)])\.[0-9]++
    | (?i:(?:ca|wo|sha|do|does|did|is|are|was|were|has|have|had|[cw]ould|should|must|might|need)(?=n't(?!{WORD}))
        | can(?=not(?!{WORD})) | n't(?!{WORD}) | '(?:s|re|ve|ll|d|m)(?!{WORD}) | and/or(?!{WORD}))
    | (?:[A-Za-z]\.){{2,6}}                                     # p.m., U.S.
    | (?i:(?:non|un|anti|pre|post|co|sub)-)?{_LETTER}[{_LETTER}0-9{_INVISIBLE}]*+
    | [<>!]= | \+/- | --+ | '' | [^\s{_INVISIBLE}]
    """
)
_IGNORED_IN_WORDS = re.compile(rf"[-.{_INVISIBLE}]")
_LONGEST_WORD = 60
_CONTRACTED = {"n't": "not", "'re": "are", "'ve": "have", "'ll": "will", "'m": "am", "'d": "would"}
_BEFORE_NOT = {"ca": "can", "wo": "will", "sha": "shall"}
_TAKE_IS = frozenset("it he she that there here what who where how".split())


class Tokens(NamedTuple):
    """Columns. `cased` and `words` end in empty strings, so that a reader may look ahead, or back from the start."""

    text: str
    starts: list[int]
    ends: list[int]
    cased: list[str]
    words: list[str]  # without case
    lexicon: Lexicon

    def starts_line(self, index: int) -> bool:
        return index == 0 or "\n" in self.text[self.ends[index - 1] : self.starts[index]]

    def touches_previous(self, index: int) -> bool:
        return 0 < index < len(self.starts) and self.ends[index - 1] == self.starts[index]


def tokenise(text: str, lexicon: Lexicon) -> Tokens:
    text = text.translate(_PLAIN)
    spans = _TOKEN.spans(text)
    cased = [_plain(token) if len(token := text[start:end]) <= _LONGEST_WORD else token for start, end in spans]
    cased += [""] * 8
    words = [token.casefold() for token in cased]
    for index, word in enumerate(words):
        if word in _CONTRACTED:
            words[index] = "had" if word == "'d" and words[index + 1] == "been" else _CONTRACTED[word]
        elif word in _BEFORE_NOT and words[index + 1] == "n't":
            words[index] = _BEFORE_NOT[word]
        elif word == "'s" and words[index - 1] in _TAKE_IS:
            words[index] = "has" if words[index + 1] in ("been", "got") else "is"
    return Tokens(text, [start for start, _ in spans], [end for _, end in spans], cased, words, lexicon)


@lru_cache(maxsize=50_000)
def _plain(token: str) -> str:
    if token[0].isalpha():
        return unicodedata.normalize("NFKC", _IGNORED_IN_WORDS.sub("", token))
    return "-" if token.startswith("--") else '"' if token == "''" else token

"""Patterns with Unicode's classes. They run on the engine inside `tokenizers`, which every model needs anyway."""

import re

from tokenizers import Regex
from tokenizers.pre_tokenizers import Split

from .graph import Span

WORD = r"[\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\u200c\u200d]"  # Unicode's \w; Oniguruma's own has "½" too
_SURROGATE = re.compile("[\ud800-\udfff]")


class Pattern:
    """In Oniguruma's syntax."""

    def __init__(self, pattern: str) -> None:
        self._matches = Split(Regex(pattern), "removed", invert=True)

    def spans(self, text: str) -> list[Span]:
        return [span for _, span in self._matches.pre_tokenize_str(_SURROGATE.sub("\ufffd", text))]

    def matches(self, text: str) -> bool:
        return self.spans(text) == [(0, len(text))]

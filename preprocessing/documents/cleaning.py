"""Undo what typesetting does to words, and keep track of where each character came from."""

import re
import unicodedata
from collections.abc import Container, Iterable
from typing import NamedTuple

from ...modeling.graph import Span
from .document import CELL_BORDER

BREAK = "\ue000"  # stands for a hyphen at a line's end, which may or may not belong to its word
_PLAIN = {
    **dict.fromkeys("‘’‚‛ʼ", "'"),
    **dict.fromkeys("“”„‟", '"'),
    **dict.fromkeys("‐‑‒–", "-"),
    **dict.fromkeys("—―", " - "),
    **{ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆ…"},
}
_INVISIBLE = "\u00ad\u200b\u2060\ufeff"
_SPECIAL = re.compile(
    rf"""(?P<broken>(?<=[^\W\d])[-‐][^\S\n]*+\n\s*+(?=[^\W\d]))
    | (?P<joined>(?<=\w)[-‐–/][^\S\n]*+\n\s*+(?=\w))
    | (?P<invisible>\u00ad[^\S\n]*+\n\s*+ | [{_INVISIBLE}]+)
    | (?P<space>\s{{2,}} | [^\S ])
    | (?P<typeset>[{"".join(_PLAIN)}] | (?<=\w)--+ | --++(?!\w) | \w[\u0300-\u036f]+)""",
    re.VERBOSE,
)
# A sign or a decimal point is part of its number. Other punctuation is the same wherever its spaces are.
TOKEN = re.compile(rf"(?:(?<![\w)%])[-+−](?=\d))?\d+(?:[.,:]\d+)*(?!\w)|\w+(?:[-'{BREAK}](?=[^\W\d])\w+)*|\S")
_INNER_HYPHEN = re.compile(rf"(?<=[^\W\d])[-{BREAK}] ?(?=[^\W\d])")


class Cleaned(NamedTuple):
    text: str
    starts: list[int]  # of each character, in the source
    ends: list[int]

    def source_span(self, span: Span) -> Span:
        start, end = span
        if start < end:
            return self.starts[start], self.ends[end - 1]
        place = self.ends[start - 1] if start else self.starts[0] if self.starts else 0
        return place, place


def clean(source: str, spans: Iterable[Span], exact: Container[Span] = ()) -> Cleaned:
    """Of these parts of `source`, with a space between them. Those that are `exact` stay as they are."""
    pieces: list[str] = []
    starts: list[int] = []
    ends: list[int] = []

    def add(text: str, start: int, end: int, is_copy: bool) -> None:
        pieces.append(text)
        starts.extend(range(start, end) if is_copy else [start] * len(text))
        ends.extend(range(start + 1, end + 1) if is_copy else [end] * len(text))

    for position, end in spans:
        if ends:
            add(" ", ends[-1], position, False)
        for match in () if (position, end) in exact else _SPECIAL.finditer(source, position, end):
            add(source[position : match.start()], position, match.start(), True)
            add(_replacement(match), *match.span(), False)
            position = match.end()
        add(source[position:end], position, end, True)
    return Cleaned("".join(pieces), starts, ends)


def _replacement(match: re.Match[str]) -> str:
    plain = _plain(match)
    if plain == " - ":  # a dash has one space on either side
        before, after = match.string[match.start() - 1 : match.start()], match.string[match.end() : match.end() + 1]
        return " " * bool(before.strip()) + "-" + " " * bool(after.strip())
    return plain


def _plain(match: re.Match[str]) -> str:
    if match.lastgroup in ("typeset", "joined"):
        found = match[0].rstrip()
        return " - " if found.startswith("--") else _PLAIN.get(found) or unicodedata.normalize("NFC", found)
    return {"broken": BREAK, "invisible": "", "space": " "}[str(match.lastgroup)]


def resolve_hyphenation(cleaned: Cleaned, other: str) -> Cleaned:
    """A word that a line's end broke is spelt as `other` spells it: "non-exclusive", but "landlord"."""
    if BREAK not in cleaned.text:
        return cleaned
    unbroken = other.replace(BREAK, "")
    pieces, starts, ends = [], [], []
    for index, character in enumerate(cleaned.text):
        if character == BREAK:
            before, after = cleaned.text[max(index - 3, 0) : index], cleaned.text[index + 1 : index + 4]
            joints = (joint for joint in ("-", "- ") if before + joint + after in unbroken)
            character = next(joints, "")
        pieces.append(character)
        starts += [cleaned.starts[index]] * len(character)
        ends += [cleaned.ends[index]] * len(character)
    return Cleaned("".join(pieces), starts, ends)


def tokens_of(text: str) -> list[re.Match[str]]:
    """Without the borders of table cells."""
    return [token for token in TOKEN.finditer(text) if token[0] != CELL_BORDER]


def wording_key(text: str) -> str:
    """The same for texts that differ at most in spaces, hyphens inside words, and the borders of table cells."""
    return " ".join(token[0] for token in tokens_of(_INNER_HYPHEN.sub("", text)))


def shortened(text: str, limit: int = 60) -> str:
    return text if len(text) <= limit else text[:limit].rsplit(" ", 1)[0] + " …"

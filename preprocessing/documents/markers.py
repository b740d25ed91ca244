"""The bullets and numbers that open list items and clauses, and the outline that they make."""

import re
from collections.abc import Iterable

Label = tuple[str, ...]  # ("4", "2", "a") for 4.2(a)

_COUNT = r"(?:\d{1,3}|[a-z]|[ivx]{2,5})"
_BEFORE_TEXT = r"(?=[^\S\n]*\n|\s+[^\s|])"
ENUMERATOR = rf"\((?:{_COUNT}|[A-Z])\)"
MARKER = re.compile(
    rf"""(?P<bullet>[-*+](?=\s+[^\d\s]|\s+\d+\s+[^\W\d]) | [•◦▪‣●○■·\uf0a7\uf0b7] | \#{{1,6}}(?=[^\S\n]))
    | (?P<worded>(?i:section|article|clause|§)\s?(?:\d{{1,3}}(?:\.\d{{1,3}})*|[IVX]{{1,5}})
        (?:[.:]|\s[-–—])?(?=\s+[A-Z]))
    | (?P<plain>(?:{ENUMERATOR}|{_COUNT}[.)]|[A-Z]\)|\d{{1,3}}(?:\.\d{{1,3}})+\.){_BEFORE_TEXT})
    | (?P<doubtful>(?:[A-Z]\.|[IVX]{{2,5}}\.|\d{{1,3}}(?:\.\d{{1,3}})+)(?=\s+["'“‘(\[]?[A-Z])
        | \d{{1,2}}(?=[^\S\n]+[A-Z][^\n.|]{{2,60}}$))""",
    re.VERBOSE | re.MULTILINE,
)
_PART = re.compile(r"\d+|[A-Za-z]+")
_ROMAN = "i ii iii iv v vi vii viii ix x xi xii xiii xiv xv xvi xvii xviii xix xx".split()


def parts_of(marker: str) -> Label:
    return tuple(_PART.findall(re.sub(r"(?i)^(?:section|article|clause)", "", marker)))


def neighbours(label: Label) -> Iterable[Label]:
    """The labels that would stand just before or after it."""
    *parents, last = label
    if last.lower() in _ROMAN:
        numerals = [numeral.upper() for numeral in _ROMAN] if last.isupper() else _ROMAN
        place = _ROMAN.index(last.lower())
        yield from ((*parents, near) for near in numerals[max(place - 1, 0) : place + 2] if near != last)
    if last.isdecimal():
        yield from ((*parents, str(int(last) + step)) for step in (-1, 1))
    elif len(last) == 1:
        yield from ((*parents, chr(ord(last) + step)) for step in (-1, 1))
    if parents and last == "1":
        yield tuple(parents)


class Outline:
    """Gives each marker its full label. A marker of a style that is open closes those that were opened since."""

    def __init__(self) -> None:
        self._open: list[tuple[str, Label]] = []

    def enter(self, marker: str) -> Label:
        if not (parts := parts_of(marker)):
            return ()
        style = self._style(marker, parts)
        styles = [open_style for open_style, _ in self._open]
        if style in styles:
            del self._open[styles.index(style) :]
        label = parts if len(parts) > 1 or not self._open else self._open[-1][1] + parts
        self._open.append((style, label))
        return label

    def _style(self, marker: str, parts: Label) -> str:
        last = parts[-1]
        follows_letter = len(last) == 1 and any(label[-1] == chr(ord(last) - 1) for _, label in self._open)
        kind = "9" if last.isdecimal() else "i" if last.lower() in _ROMAN and not follows_letter else "a"
        opening = "(" if marker[0] == "(" else "word" if re.match(r"§|[A-Za-z]{6}", marker) else ""
        return f"{opening} {len(parts)} {kind.upper() if last.isupper() else kind}"

"""The bullets and numbers that open list items and clauses, and how to tell typed ones from content."""

import re
from collections.abc import Iterator, Sequence

from .document import Block, BlockKind, Marker

Label = tuple[str, ...]  # ("4", "2", "a") for 4.2(a)

_COUNT = r"(?:\d{1,3}|[a-z]|[ivx]{2,5})"
_ENUMERATOR = rf"\((?:{_COUNT}|[A-Z])\)"
MARKER = re.compile(
    rf"""(?:(?P<bullet>[-*+](?=\s) | [•◦▪‣●○■·\uf0a7\uf0b7] | \#{{1,6}}(?=[^\S\n]))
    | (?P<worded>(?i:section|article|clause|§)\s?(?:\d{{1,3}}(?:\.\d{{1,3}})*|[IVX]{{1,5}})
        (?:[.:]|\s[-–—])?(?=\s+[A-Z]))
    | (?P<plain>(?:{_ENUMERATOR}|{_COUNT}[.)]|[A-Z]\)|\d{{1,3}}(?:\.\d{{1,3}})+\.)(?=\s))
    | (?P<doubtful>(?:[A-Z]\.|[IVX]{{2,5}}\.|\d{{1,3}}(?:\.\d{{1,3}})+)(?=\s+["'“‘(\[]?[A-Z]))
    | (?P<bare>\d{{1,2}}(?=[^\S\n]+[A-Z][^\n.|]{{2,60}}$)))\s*+(?=\S)""",
    re.VERBOSE | re.MULTILINE,
)
CITING = re.compile(r"(?i)\b(?:sections?|clauses?|articles?|paragraphs?|(?:secs?|nos?|art|fig|mrs?|ms|dr)\.)$")
AMOUNT = re.compile(r"[$€£¥₹]?\s?\d")
_INLINE = re.compile(rf"(?:[.:;]|;\s+(?:and|or))\s+(?:({_ENUMERATOR})\s+(?=\S)|((?:[A-Z]|\d{{1,2}})\.)\s+(?=[A-Z]))")
_PART = re.compile(r"\d+|[^\W\d_]+")
_NUMERALS = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_NUMERALS |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_MAY_BE_MARKED = (BlockKind.PARAGRAPH, BlockKind.HEADING, BlockKind.ITEM, BlockKind.CELL)


def spell_number(number: int, style: str) -> str:
    """In the style of "1", "a", "A", "i" or "I". After "z" comes "aa", and then "bb"."""
    if style == "1" or not 0 < number < 4000:
        return str(number)
    spelt = ""
    if style in "aA":
        spelt = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    else:
        for numeral, value in _NUMERALS.items():
            times, number = divmod(number, value)
            spelt += numeral * times
    return spelt.upper() if style.isupper() else spelt


_SPELLINGS = {style: {spell_number(number, style): number for number in range(1, 200)} for style in "aAiI"}


def readings(part: str) -> dict[str, int]:
    """Its number in each style that it may be of: "i" is the first or the ninth."""
    if part.isdecimal() and len(part) < 10:
        return {"1": int(part)}
    return {style: numbers[part] for style, numbers in _SPELLINGS.items() if part in numbers}


def parts_of(marker: str) -> Label:
    return tuple(part for part in _PART.findall(marker) if readings(part))


def counts_on(earlier: Label, later: Label) -> bool:
    if not earlier or not later:
        return False
    before = readings(earlier[-1])
    return any(before.get(style) == number - 1 for style, number in readings(later[-1]).items())


def is_first(parts: Label) -> bool:
    return bool(parts) and 1 in readings(parts[-1]).values()


def with_typed_markers(text: str, blocks: Sequence[Block]) -> Iterator[Block]:
    """A leading number or sign is a marker only where the list around it shows that.

    An item of a list that runs inside a paragraph becomes a block too.
    """
    leading = [MARKER.match(text, *block.span) if block.kind in _MAY_BE_MARKED else None for block in blocks]
    inline = [list(_INLINE.finditer(text, *block.span)) if block.kind in _MAY_BE_MARKED else [] for block in blocks]
    labels = {parts_of(found[0]) for found in leading if found}
    labels |= {parts_of(found[1] or found[2]) for each in inline for found in each}
    labels |= {parts_of(marker.text) for block in blocks for marker in block.markers}
    parents = {label[:-1] for label in labels}
    last_dotted: Label = ()

    def has_neighbour(parts: Label) -> bool:
        spelt = (
            spell_number(number + step, style) for style, number in readings(parts[-1]).items() for step in (-1, 1)
        )
        return any((*parts[:-1], near) in labels for near in spelt) or (len(parts) > 1 and parts[:-1] in labels)

    def is_marker(found: re.Match[str], index: int) -> bool:
        beside = [other for other in leading[max(index - 1, 0) : index] + leading[index + 1 : index + 2] if other]
        if found["bullet"]:
            is_sign = found["bullet"] in "-+" and AMOUNT.match(text, found.end())
            return not is_sign or any(other["bullet"] == found["bullet"] for other in beside)
        if not (parts := parts_of(found[0])):
            return False
        if found["bare"]:  # as in "2 Laptops"
            stands_apart = blocks[index].level or not any(other["bare"] for other in beside)
            return parts in parents or bool(stands_apart and has_neighbour(parts))
        return has_neighbour(parts) or parts in parents or (not found["doubtful"] and is_first(parts))

    for index, (block, found) in enumerate(zip(blocks, leading, strict=True)):
        start, end = block.span
        markers = list(block.markers)
        while found and is_marker(found, index):  # as in "## 4. (a)"
            markers.append(Marker(found[0].rstrip()))
            start, found = found.end(), MARKER.match(text, found.end(), end)
            found = (
                found if found and ((not found["bullet"] and markers[-1].text[0] == "#") or found["plain"]) else None
            )
        if markers and markers[-1].text.endswith("."):
            last_dotted = parts_of(markers[-1].text)
        later = [one for one in inline[index] if one.start() > start]
        for one, following in zip(later, [*later[1:], None], strict=False):
            parts = parts_of(one[1] or one[2])
            if one[2]:  # which may as well be an initial, or a sentence's last word
                opens_list = is_first(parts) and following and counts_on(parts, parts_of(following[2] or ""))
                is_cited = CITING.search(text, max(one.start() - 12, 0), one.start() + 1)
                if is_cited or not (opens_list or counts_on(last_dotted, parts)):
                    continue
                last_dotted = parts
            elif not has_neighbour(parts):
                continue
            yield block._replace(span=(start, one.start(one.lastindex or 0)), markers=tuple(markers))
            block = block._replace(line=block.line and block.line + text.count("\n", start, one.end()))
            start, markers = one.end(), [Marker(one[1] or one[2], is_inline=True)]
        yield block._replace(span=(start, end), markers=tuple(markers))

"""Find running headers, footers and page numbers among the lines of some pages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .document import BlockKind

_EDGE_LINES = 3  # at the top of a page, and at its foot
_NUMBER = re.compile(r"(?i)(?:\bpage\s+)?(?<![\d.,])(\d{1,4})(?![.,]?\d)")
_PAGE_OF = re.compile(r"(?i)\bpage\s+\d+(?:\s*(?:of|/)\s*\d+)?\s*(?![\w\s.,])|^\W*\d{1,4}\s*(?:of|/)\s*\d{1,4}\W*$")
_ONLY_PAGE = re.compile(r"(?i)page\s+1\b|[-–—]\s*1\s*[-–—]|1\s*/\s*1\b")  # where "1/2" would be a half


class Furniture(NamedTuple):
    page: int  # these two count from 0
    line: int
    kind: BlockKind
    text: str  # as long as the line, with spaces for its page number; all spaces if it repeats another


def find_furniture(pages: Sequence[Sequence[str]]) -> list[Furniture]:
    """Lines at the edge of a page that nearly all pages have there, or that hold its number.

    Of each, one keeps its text: a header's first and a footer's last, which interrupt no paragraph.
    """
    in_body = {_pattern(line) for lines in pages for line in lines[_EDGE_LINES:-_EDGE_LINES]}
    having: dict[str, set[int]] = defaultdict(set)
    for page, lines in enumerate(pages):
        for line in (*lines[:_EDGE_LINES], *lines[-_EDGE_LINES:]):
            for form, _ in _forms(line, page):
                having[form].add(page)
    # Of two lines that each have some of the pages, such as "Paid" and "Unpaid", it matters which page has which.
    patterns = [range(1, len(pages)), range(1, len(pages), 2), range(2, len(pages), 2)]
    usual = {
        form
        for form, its in having.items()
        if len(its) > max(1, 2 * len(pages) / 3)
        or any(len(one) > 1 and its - {0} == set(one) for one in patterns if len(its) >= len(one))
    }

    def furniture(line: str, page: int) -> tuple[str, str] | None:
        if _pattern(line) in in_body or line.rstrip().endswith((",", ";")):
            return None
        for form, text in _forms(line, page):
            is_number = text != line and not any(map(str.isalnum, text)) and (len(pages) > 1 or _ONLY_PAGE.search(line))
            if is_number or form in usual or (text != line and len(having[form]) > 1):
                return form, text
        return None

    found: dict[tuple[int, int], tuple[str, Furniture]] = {}
    for page, lines in enumerate(pages):
        places, of_page = range(len(lines)), {}
        for kind, edge in ((BlockKind.FOOTER, places[::-1]), (BlockKind.HEADER, places)):
            for place in edge[:_EDGE_LINES]:
                if not (known := furniture(lines[place], page)):
                    break
                of_page[page, place] = known[0], Furniture(page, place, kind, known[1])
        if len(of_page) < len(lines) or len(lines) == 1:  # or these are pages that say the same
            found |= of_page
    kept: dict[str, Furniture] = {}
    for _, (form, one) in sorted(found.items()):
        if any(map(str.isalnum, one.text)) and (form not in kept or one.kind == BlockKind.FOOTER):
            kept[form] = one
    return [
        one if kept.get(form) is one else one._replace(text=_blank(one.text))
        for _, (form, one) in sorted(found.items())
    ]


def _plain(line: str) -> str:
    return " ".join(line.split())


def _pattern(line: str) -> str:
    """The rows of a table may differ only in their numbers, too."""
    return _plain(_NUMBER.sub("#", line) if any(map(str.isalpha, line)) else line)


def _blank(text: str) -> str:
    return " " * len(text)


def _forms(line: str, page: int) -> Iterator[tuple[str, str]]:
    """What other pages would repeat of the line, each with the line less its page number."""
    for stated in _PAGE_OF.finditer(line):
        first = re.findall(r"\d+", stated[0])[0]
        if first == str(page + 1) or stated[0][0] in "Pp":
            line_left = line[: stated.start()] + _blank(stated[0]) + line[stated.end() :]
            yield _plain(line_left), line_left
    yield _plain(line), line
    if line.rstrip().endswith("."):  # a sentence that counts along with the pages is still a sentence
        return
    numbers = list(_NUMBER.finditer(line))
    for number in numbers[:1] + numbers[-2:]:
        before, after, offset = line[: number.start()], line[number.end() :], int(number[1]) - page - 1
        # One that runs ahead of the pages may count invoices, so it stays to be compared.
        is_page = offset == 0 or (offset < 0 and any(map(str.isalpha, before + after)))
        yield f"{_plain(before)}\0{offset}\0{_plain(after)}", before + _blank(number[0]) + after if is_page else line

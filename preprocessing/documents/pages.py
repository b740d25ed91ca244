"""Find running headers, footers and page numbers, in a text whose pages are parted by form feeds."""

import re
from collections import Counter
from collections.abc import Iterator

from ...modeling.graph import Span

_EDGE_LINES = 3  # at the top of a page, and at its foot
_LINE = re.compile(r"[^\s][^\n\f]*")
_NUMBER = re.compile(r"\d{1,4}")
_PAGE_NUMBER = re.compile(r"(?i)[-–— ]*page \d+(?: ?(?:of|/) ?\d+)?[-–— ]*")


def page_furniture(text: str) -> list[Span]:
    """Lines at the edge of a page that most pages have there, at most with their own number in them."""
    pages = [list(_LINE.finditer(text, *page.span())) for page in re.finditer(r"[^\f]+", text)]
    in_body = {_plain(line) for lines in pages for line in lines[_EDGE_LINES:-_EDGE_LINES]}
    counts: Counter[str] = Counter()
    for number, lines in enumerate(pages):
        counts.update({form for line in lines[:_EDGE_LINES] + lines[-_EDGE_LINES:] for form in _forms(line, number)})

    def is_furniture(line: re.Match[str], number: int) -> bool:
        if _PAGE_NUMBER.fullmatch(_plain(line)) or (len(pages) > 1 and _plain(line) == str(number + 1)):
            return True
        is_usual = any(counts[form] >= max(2, len(pages) / 2) for form in _forms(line, number))
        return is_usual and _plain(line) not in in_body and not _plain(line).endswith((",", ";"))

    found = set()
    for number, lines in enumerate(pages):
        inwards = [lines[:_EDGE_LINES], lines[::-1][:_EDGE_LINES]]
        of_page = set()
        for edge in inwards:
            for line in edge:
                if not is_furniture(line, number):
                    break
                of_page.add(line.span())
        if len(of_page) < len(lines) or len(lines) == 1:  # or these are pages that say the same
            found |= of_page
    return sorted(found)


def _plain(line: re.Match[str]) -> str:
    return " ".join(line[0].split())


def _forms(line: re.Match[str], page: int) -> Iterator[str]:
    """The line, and the line with its first or last number counted from the page's."""
    yield (plain := _plain(line))
    numbers = list(_NUMBER.finditer(plain))
    for number in numbers[:1] + numbers[-2:]:
        if not plain.endswith("."):  # a sentence that counts along with the pages is still a sentence
            yield f"{plain[: number.start()]}\0{int(number[0]) - page}\0{plain[number.end() :]}"

"""The text of HTML: a paragraph for each block, list item and table row. Markdown and Word come this way too."""

import re
from html.parser import HTMLParser

from .document import Document, Hyperlink

_BLOCKS = frozenset(
    """address article aside blockquote body caption dd details div dl dt fieldset figcaption figure footer form h1 h2
    h3 h4 h5 h6 header hr legend li main nav ol option p pre section summary table tr ul""".split()
)
_UNSEEN = frozenset("script style template title del s strike".split())
_NOTE_LINK = re.compile(r"#(?:user-content-)?_?(?:fn|ftn|footnote|endnote|cite_note|cite_ref)")
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")


def read_html(html: str) -> Document:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    return Document("".join(reader.pieces), links=reader.links, has_file_lines=False)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.links: list[Hyperlink] = []
        self._length = 0
        self._gap = self._marker = ""  # what comes before the next text
        self._next_numbers: list[int | None] = []  # of the open lists; `None` for bullets
        self._skipping: tuple[str, str] | None = None  # until this tag ends, with the gap that it must not change
        self._cells = 0  # so far in this row
        self._is_preformatted = self._is_raised = False

    def handle_starttag(self, tag: str, attributes: list[tuple[str, str | None]]) -> None:
        values = {name: value or "" for name, value in attributes}
        if self._skipping:
            self._skipping = None if tag in _BLOCKS and self._skipping[0] not in _UNSEEN else self._skipping
        if self._skipping:
            return
        if tag in _UNSEEN or (tag == "a" and _NOTE_LINK.match(values.get("href", ""))):
            self._skipping = tag, self._gap
        elif tag in ("td", "th"):
            self.handle_data(" | " if self._cells else "")
            self._cells += 1
        elif tag == "a" and values.get("href"):
            self.links.append(
                Hyperlink(self._length + len(self._gap + self._marker) * bool(self.pieces), values["href"])
            )
        elif tag == "img":
            self.handle_data(values.get("alt", ""))
        elif tag == "br":
            self._gap = self._gap if self._gap == "\n\n" else " " if self._cells else "\n"
        elif tag == "sup":
            self._is_raised = True
        elif tag in _BLOCKS:
            self._start_block(tag, values)

    def _start_block(self, tag: str, values: dict[str, str]) -> None:
        self._cells = 0 if tag == "tr" else self._cells
        self._end_block()
        self._is_preformatted = tag == "pre"
        if tag in ("ol", "ul"):
            start = values.get("start", "")
            self._next_numbers.append(None if tag == "ul" else int(start) if re.fullmatch(r"\d{1,3}", start) else 1)
        elif tag == "li" and not self._cells:
            numbers = [number for number in self._next_numbers[:-1] if number is not None]
            self._marker = "• "
            if self._next_numbers and (own := self._next_numbers[-1]) is not None:
                self._marker = "".join(f"{number - 1}." for number in numbers[-4:]) + f"{own}. "
                self._next_numbers[-1] = own + 1

    def _end_block(self) -> None:
        """A table's row stays one paragraph, whatever its cells hold."""
        self._gap, self._is_preformatted = " " if self._cells and self._gap != "\n\n" else "\n\n", False

    def handle_endtag(self, tag: str) -> None:
        if self._skipping and (tag == self._skipping[0] or (tag in _BLOCKS and self._skipping[0] != "template")):
            self._gap, self._skipping = self._skipping[1], None
        if tag == "sup":
            self._is_raised = False
        if tag in _BLOCKS and not self._skipping:
            self._cells = 0 if tag in ("tr", "table") else self._cells
            self._end_block()
            if tag in ("ol", "ul") and self._next_numbers:
                self._next_numbers.pop()

    def handle_data(self, data: str) -> None:
        if self._skipping or not data:
            return
        self._gap = self._gap or " " * data[0].isspace()
        if text := data.strip("\n") if self._is_preformatted else " ".join(data.split()):
            text = text.translate(_RAISED) if self._is_raised else text  # 10² is not 102
            self.pieces.append(self._gap * bool(self.pieces) + self._marker + text)
            self._length += len(self.pieces[-1])
            self._gap, self._marker = " " * data[-1].isspace(), ""

"""Read HTML as a browser shows it. Markdown, and HTML inside a Word file, come this way too."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import webencodings
from selectolax.lexbor import LexborHTMLParser, LexborNode

from ..text_files import guess_encoding, open_binary
from .composing import RAISED, Content, Paragraph, Table, TableCell, as_kind
from .css import Style, computed_styles
from .document import BlockKind, Marker, checksum, unread
from .markers import spell_number

_BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure
    footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol p pre section summary ul""".split()
)
_UNSEEN = frozenset("head title script style template del s strike datalist rp annotation annotation-xml".split())
_OBJECTS = frozenset("svg canvas object embed iframe video audio meter progress".split())
_OPERATORS = {"mfrac": "/", "msup": "^", "msub": "_", "msubsup": "_", "mroot": "√"}
_LIST_STYLES = {"decimal": "1", "lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A"}
_LIST_STYLES |= {"lower-roman": "i", "upper-roman": "I", "none": "", "disc": "•", "circle": "•", "square": "•"}
_NOTE_MARK = re.compile(r"\[?(?:\d{1,3}(?::\d+)?|[a-z*†‡])\]?")
_BACK_LINK = re.compile(r"[↩↑^][\ufe0e\ufe0f]?\d?")
_OPENING_TAG = re.compile(r"(?i)<(?:p|li|h[1-6]|t[dh]|d[dt]|div|pre|blockquote)(?=[\s>])")
_CHARSET = re.compile(rb"""(?i)<(?:meta|\?xml)[^>]+(?:charset|encoding)\s*=\s*["']?(?!utf)([\w-]+)""")
LINE = "data-sift-line"
_LINE_ATTRIBUTE = re.compile(rf' {LINE}="\d+"')
_LARGEST_PICTURE = 50_000_000


class _Context(NamedTuple):
    kind: BlockKind = BlockKind.PARAGRAPH
    level: int = 0
    line: int = 0
    depth: int = 0  # of lists
    link: str = ""
    is_raised: bool = False
    is_invisible: bool = False


def declared_encoding(path: Path) -> str | None:
    """That of its `<meta>` tag, unless the file is Unicode, as it is once an editor has saved it again."""
    with open_binary(path) as file:
        declared = _CHARSET.search(file.read(2048))
    encoding = declared and webencodings.lookup(declared[1].decode())
    return encoding.codec_info.name if encoding and not guess_encoding(path).lower().startswith("utf") else None


def with_lines(html: str) -> str:
    """The parser keeps no positions, so each block gets its line as an attribute."""
    lines = enumerate(html.split("\n"), start=1)
    return "\n".join(_OPENING_TAG.sub(rf'\g<0> {LINE}="{number}"', line) for number, line in lines)


def html_content(html: str, folder: Path | None = None) -> Content:
    """`folder` is where its pictures are."""
    tree = LexborHTMLParser(html)
    reader, title = _Reader(tree, folder), tree.css_first("head > title")
    header: Content = [Paragraph(BlockKind.HEADER).add(" ".join(title.text().split()))] if title else []
    return header + reader.read(tree.body or tree.root, _Context()) + reader.notes


class _Reader:
    def __init__(self, tree: LexborHTMLParser, folder: Path | None) -> None:
        self.notes: Content = []
        self._styles, self._folder = computed_styles(tree), folder
        self._content: Content = []
        self._open: Paragraph | None = None
        self._markers: list[Marker] = []  # for the next paragraph
        self._items: dict[int, str] = {}  # each list item's marker
        targets = {node.id for node in tree.css("[id]") if node.id is not None}
        self._marks = {link.mem_id: name for link in tree.css("a[href]") if (name := _cited_note(link)) in targets}
        self._cited = set(self._marks.values())

    def read(self, node: LexborNode | None, context: _Context) -> Content:
        """What is inside the node."""
        outer, self._content, self._open = self._content, [], None
        if node:
            self._children(node, context)
        content, self._content, self._open = self._content, outer, None
        return content

    def _children(self, node: LexborNode, context: _Context) -> None:
        for number, child in enumerate(node.iter(include_text=True, skip_empty=node.tag in _OPERATORS)):
            if number and node.tag in _OPERATORS:
                self._add(_OPERATORS[node.tag], context)
            if child.is_text_node:
                self._add(_LINE_ATTRIBUTE.sub("", child.text_content or ""), context)
            elif child.is_element_node and self._is_shown(child):
                self._element(child, context)

    def _style(self, node: LexborNode) -> Style:
        return self._styles.get(node.mem_id, {})

    def _is_shown(self, node: LexborNode) -> bool:
        style = self._style(node)
        is_hidden = style.get("display", "none" if "hidden" in node.attrs else "") == "none"
        return not (node.tag in _UNSEEN or is_hidden or "line-through" in style.get("text-decoration", ""))

    def _paragraph(self, context: _Context) -> Paragraph:
        if self._open is None:
            self._open, self._markers = Paragraph(context.kind, self._markers, context.level, line=context.line), []
            self._content.append(self._open)
        return self._open

    def _add(self, text: str, context: _Context) -> None:
        if context.is_invisible or not (self._open or text.strip() or context.kind == BlockKind.CODE):
            return
        paragraph = self._paragraph(context)
        if context.kind != BlockKind.CODE:
            text = re.sub(r"[ \t\r\n\f]+", " ", text)
            text = text.lstrip(" ") if paragraph.pieces and paragraph.pieces[-1].endswith(" ") else text
        paragraph.add(text.translate(RAISED) if context.is_raised else text, "link" * bool(context.link), context.link)

    def _element(self, node: LexborNode, context: _Context) -> None:
        tag, attributes, style = node.tag or "", node.attrs, self._style(node)
        line = _number(attributes.get(LINE), context.line)
        if visibility := style.get("visibility"):
            context = context._replace(is_invisible=visibility in ("hidden", "collapse"))
        context = context._replace(
            line=line, is_raised=context.is_raised or tag == "sup" or style.get("vertical-align") == "super"
        )
        if node.id in self._cited and tag in _BLOCKS:
            self._markers = []
            self.notes += as_kind(self.read(node, context), BlockKind.NOTE, str(node.id))
        elif node.mem_id in self._marks:
            self._paragraph(context).add("", "note", str(self._marks[node.mem_id]))
        elif tag == "br" and context.kind == BlockKind.CODE:
            self._add("\n", context)
        elif tag == "br":
            self._open = None
        elif tag == "table":
            self._table(node, context)
        elif tag in ("img", "input", "select", *_OBJECTS):
            self._replaced(node, context)
        elif tag in _BLOCKS and context.kind != BlockKind.CODE:
            self._block(node, context)
        elif not (
            tag == "a" and (attributes.get("href") or "").startswith("#") and _BACK_LINK.fullmatch(node.text().strip())
        ):
            self._inside(node, context._replace(link=attributes.get("href") or context.link))
            if tag == "code" and self._open and context.kind != BlockKind.CODE:
                self._open.add("", "code", node.text())

    def _inside(self, node: LexborNode, context: _Context) -> None:
        style = self._style(node)
        is_apart = node.tag in ("textarea", "button", "mi", "mn", "mo") or style.get("display", "inline") != "inline"
        self._add(
            " " * is_apart + style.get("before", "") + "√" * (node.tag == "msqrt") + '"' * (node.tag == "q"), context
        )
        self._children(node, context)
        self._add('"' * (node.tag == "q") + style.get("after", "") + " " * is_apart, context)

    def _block(self, node: LexborNode, context: _Context) -> None:
        tag = node.tag or ""
        if tag in ("ol", "ul", "menu"):
            self._items |= self._number_items(node)
            context = context._replace(depth=context.depth + 1)
        elif marker := self._items.get(node.mem_id):
            self._markers.append(Marker(marker, context.depth))
        elif re.fullmatch("h[1-6]", tag):
            context = context._replace(kind=BlockKind.HEADING, level=int(tag[1]))
        elif tag == "pre" or self._style(node).get("white-space") == "pre":
            code = node.css_first(f"code[{LINE}]") or node
            context = context._replace(kind=BlockKind.CODE, line=_number(code.attrs.get(LINE), context.line))
        elif (kind := node.attrs.get("data-sift-kind")) in (BlockKind.HEADER, BlockKind.NOTE):
            context = context._replace(kind=BlockKind(str(kind)))
        self._open = None
        self._inside(node, context)
        if tag == "li" and self._markers:
            self._paragraph(context)
        self._open = None

    def _number_items(self, node: LexborNode) -> Iterator[tuple[int, str]]:
        items = [
            item
            for item in node.iter()
            if item.tag == "li" and self._style(item).get("display") != "none" and "hidden" not in item.attrs
        ]
        step = -1 if "reversed" in node.attrs else 1
        number = _number(node.attrs.get("start"), len(items) if step < 0 else 1)
        for item in items:
            number, style = (
                _number(item.attrs.get("value"), number),
                "1" if node.tag == "ol" else node.attrs.get("data-sift-bullet") or "•",
            )
            for element in (node, item):
                style = given if (given := element.attrs.get("type")) in ("1", "a", "A", "i", "I") else style
                words = self._style(element).get("list-style-type", "").split()
                style = next((_LIST_STYLES[word] for word in words if word in _LIST_STYLES), style)
            yield item.mem_id, f"{spell_number(number, style)}." if style.isalnum() else style
            number += step

    def _table(self, node: LexborNode, context: _Context) -> None:
        rows, header_rows = [], 0
        for part in filter(self._is_shown, node.iter()):
            if part.tag == "caption":
                self._block(part, context)
            for row in (row for row in part.iter() if row.tag == "tr" and self._is_shown(row)):
                header_rows += part.tag == "thead"
                context = context._replace(line=_number(row.attrs.get(LINE), context.line))
                rows.append([self._cell(cell, context) for cell in row.iter() if cell.tag in ("td", "th")])
        self._content.append(Table(rows, max(header_rows, 1)))
        self._open = None

    def _cell(self, node: LexborNode, context: _Context) -> TableCell:
        context = context._replace(
            line=_number(node.attrs.get(LINE), context.line),
            is_invisible=self._style(node).get("visibility") == "hidden",
        )
        content = self.read(node, context) if self._is_shown(node) else []
        return TableCell(content, _number(node.attrs.get("rowspan"), 1) or 65534, _number(node.attrs.get("colspan"), 1))

    def _replaced(self, node: LexborNode, context: _Context) -> None:
        """An element that shows something else than its children."""
        attributes, kind = node.attributes, (node.attrs.get("type") or "").lower()
        if context.is_invisible or kind == "hidden":
            return
        if node.tag == "img":
            address, name = attributes.get("src") or attributes.get("srcset") or "", attributes.get("alt") or ""
            if address.startswith("data:"):
                self._add(f"{unread('picture', address.encode(errors='replace'))} {name}", context)
            else:
                text = f"[picture: {name}]" if name else "[picture]"
                self._paragraph(context).add(text, "link", f"{address} {context.link}".strip(), self._checksum(address))
        elif node.tag == "select":
            options = node.css("option[selected]") or node.css("option")[:1]
            self._add(f" {', '.join(option.text() for option in options)} ", context)
        elif node.tag == "input" and kind in ("checkbox", "radio"):
            self._add("☒ " if "checked" in attributes else "☐ ", context)
        elif node.tag == "input":
            self._add(
                f" {'•' if kind == 'password' else attributes.get('value') or attributes.get('placeholder') or ''} ",
                context,
            )
        else:
            self._add(unread("object", _LINE_ATTRIBUTE.sub("", node.html or "").encode(errors="replace")), context)

    def _checksum(self, address: str) -> str:
        """Only of a file in the page's own folder or below it."""
        if self._folder is None or not re.fullmatch(r"[^:\0]{1,200}", name := unquote(address)):
            return ""
        file = (self._folder / name).resolve()
        is_readable = (
            file.is_relative_to(self._folder.resolve()) and file.is_file() and file.stat().st_size < _LARGEST_PICTURE
        )
        return checksum(file.read_bytes()) if is_readable else ""


def _cited_note(link: LexborNode) -> str | None:
    """A link is a note's mark only if it is raised, and says no more than a mark does."""
    target = link.attrs.get("href") or ""
    is_raised = (
        link.css_first("sup") or (link.parent and link.parent.tag == "sup") or link.attrs.get("role") == "doc-noteref"
    )
    return target[1:] if target.startswith("#") and is_raised and _NOTE_MARK.fullmatch(link.text().strip()) else None


def _number(value: str | None, default: int) -> int:
    return int(value) if value and re.fullmatch(r"\s*-?\d{1,9}\s*", value) else default

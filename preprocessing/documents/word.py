"""Read a .docx file as Word shows it, with tracked changes accepted, and hidden and struck text left out."""

import email.policy
import io
import re
import zipfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO
from xml.etree.ElementTree import Element, tostring

import chardet

from ...modeling.errors import InputError, first_line
from .composing import RAISED, Content, Paragraph, Table, TableCell, as_kind, paragraphs_of
from .document import BlockKind, unread
from .html import html_content
from .word_package import Numbering, Package, Revision, Styles, is_on, number, symbol, value

_UNSEEN = frozenset("del moveFrom pPr rPr sdtPr sdtEndPr sectPr tblPr tblGrid tblPrEx trPr tcPr rubyPr".split())
_CHARACTERS = {"tab": "\t", "ptab": "\t", "noBreakHyphen": "-", "softHyphen": "\xad"}
_NOTES = {"footnoteReference": "footnotes", "endnoteReference": "endnotes", "commentReference": "comments"}
_PAGE_FIELDS = ("PAGE", "NUMPAGES", "SECTIONPAGES")
_DRAWN_FIELDS = ("EQ", "SYMBOL", "MACROBUTTON", "GOTOBUTTON")  # which show their instruction, and store no result
_LONGEST_HEADING = 120
_PAGE_NUMBER = "\ue001"
_LAYOUT_SHAPES = ("rect", "line", "straightConnector1", "roundRect")
_MATH = {
    "m:f": "{num}/{den}",
    "m:sSup": "{e}^{sup}",
    "m:sSub": "{e}_{sub}",
    "m:sSubSup": "{e}_{sub}^{sup}",
    "m:rad": "{deg}√{e}",
    "m:nary": "{chr}_{sub}^{sup} {e}",
}


def word_content(file: Path | BinaryIO, rejected: Collection[Revision] = ()) -> Content:
    try:
        with zipfile.ZipFile(file) as archive:
            return _Reader(Package(archive, rejected)).read()
    except InputError:
        raise
    except Exception as error:  # each part of a damaged file fails in its own way
        cause = getattr(error, "strerror", None) or f"damaged, locked or no Word file ({first_line(error)})"
        raise InputError(cause) from error


@dataclass
class _Field:
    instruction: str = ""
    has_result: bool = False
    form: Element | None = None

    @property
    def name(self) -> str:
        return "".join(self.instruction.split()[:1]).upper()


class _Reader:
    def __init__(self, package: Package) -> None:
        self.package, self.styles = package, Styles(package.part("styles")[1])
        self.numbering = Numbering(package.part("numbering")[1], self.styles)
        self._part, self._style, self._page, self._is_furniture = package.main, "", 0, False
        self._lines: list[Paragraph] = []  # of the paragraph in hand
        self._beside: Content = []  # its text boxes
        self._fields: list[_Field] = []
        self._cited: list[str] = []

    def read(self) -> Content:
        root = self.package.xml(self.package.main)
        if root.tag != "document":
            raise InputError("no Word file")
        self._page = int(root.find(".//lastRenderedPageBreak") is not None)  # only Word records where its pages end
        body, self._page = self._blocks(root), 0
        notes = [part for kind in _NOTES.values() for part in self._notes(kind)]
        return [*self._furniture(root, BlockKind.HEADER), *body, *notes, *self._furniture(root, BlockKind.FOOTER)]

    def _notes(self, kind: str) -> Iterator[Paragraph | Table]:
        self._part, root = self.package.part(kind)
        notes = {f"{kind} {note.get('id')}": note for note in root}
        for name in filter(notes.__contains__, dict.fromkeys(self._cited)):
            yield from as_kind(
                self._blocks(notes[name]), BlockKind.COMMENT if kind == "comments" else BlockKind.NOTE, name
            )

    def _furniture(self, root: Element, kind: BlockKind) -> Iterator[Paragraph]:
        """Each line once, without its page number."""
        self._is_furniture, seen = True, set()
        shown = {
            "default": True,
            "first": any(is_on(value(one)) for one in root.iter("titlePg")),
            "even": is_on(value(self.package.part("settings")[1], "evenAndOddHeaders")),
        }
        relations = self.package.relations(self.package.main)
        names = [
            relations[one.get("r:id", "")][1]
            for one in root.iter(f"{kind}Reference")
            if shown.get(one.get("type", "default"))
        ]
        for name in dict.fromkeys(names):
            self._part = name
            for paragraph in paragraphs_of(as_kind(self._blocks(self.package.xml(self._part)), kind)):
                pattern = rf"(?i)(?:\bpage\s*)?{_PAGE_NUMBER}+(?:\s*(?:of|/)\s*(?:{_PAGE_NUMBER}+|\d+))?"
                paragraph.pieces = [text := re.sub(pattern, "", paragraph.text)]
                if any(map(str.isalnum, text)) and text not in seen:
                    seen.add(text)
                    yield paragraph

    def _blocks(self, parent: Element) -> Content:
        outer = self._lines, self._beside, self._fields, self._style
        self._lines, self._beside, self._fields = [], [], []
        content: Content = []
        for element in _inside(parent, "p", "tbl", "altChunk", "m:oMathPara"):
            if element.tag == "tbl":
                content += [*self._flush(), self._table(element)]
            elif element.tag == "altChunk":
                content += [*self._flush(), *self._embedded(element)]
            else:
                content += self._paragraph(element)
        content += self._flush()
        self._lines, self._beside, self._fields, self._style = outer
        return content

    def _flush(self) -> Content:
        content: Content = [*self._lines, *self._beside]
        self._lines, self._beside = [], []
        return content

    def _paragraph(self, element: Element) -> Content:
        self._style, is_joined = self.styles.of_paragraph(element), bool(self._lines)
        if not is_joined:
            level = self.styles.heading_level(element)
            is_code = re.search(r"(?i)\bcode\b|preformatted", self.styles.inherited(self._style, "name"))
            kind = BlockKind.HEADING if level else BlockKind.CODE if is_code else BlockKind.PARAGRAPH
            self._lines = [Paragraph(kind, level=level, page=self._page)]
        self._inline(element, "")
        for field in self._fields:  # or one that never ends would hide the rest
            field.has_result = True
        mark, is_empty = next(iter(element.findall("pPr")), Element("")), not any(line.length for line in self._lines)
        if mark.find("rPr/del") is not None or mark.find("rPr/moveFrom") is not None:
            return self._flush() if is_empty else []  # or it joins the next
        is_hidden = is_on(self.styles.run_setting(mark, self._style, "vanish")) or mark.find("sectPr") is not None
        marker = None if is_empty and is_hidden else self.numbering.next_marker(element)
        if marker and not (is_empty and self._is_absent(mark)):  # a clause that is struck keeps its number
            self._lines[0].markers.append(marker)
        if sum(line.length for line in self._lines) > _LONGEST_HEADING and self._lines[0].level:
            as_kind([*self._lines], BlockKind.PARAGRAPH)  # contracts set whole clauses in a heading's style
        return self._flush()

    def _is_absent(self, run: Element) -> bool:
        return any(is_on(self.styles.run_setting(run, self._style, name)) for name in ("vanish", "strike", "dstrike"))

    def _add(self, text: str, link: str = "") -> None:
        for field in self._fields:
            if not field.has_result:
                return
            if field.name in _PAGE_FIELDS and self._is_furniture:
                text = _PAGE_NUMBER
            elif field.name == "HYPERLINK" and (address := re.match(r'\s*\w+\s+"?([^"\\\s][^"]*)', field.instruction)):
                link = address[1].strip()
        self._lines[-1].page = self._lines[-1].page if self._lines[-1].length else self._page
        self._lines[-1].add(text, "link" * bool(link), link)

    def _inline(self, parent: Element, link: str) -> None:
        for element in parent:
            if element.tag == "r":
                self._run(element, link)
            elif element.tag == "m:oMath":
                self._add(_equation(element))
            elif element.tag == "hyperlink" and "r:id" in element.attrib:
                anchor = f"#{element.get('anchor')}" if element.get("anchor") else ""
                self._inline(element, self._target(element.get("r:id", "")) + anchor)
            elif element.tag == "fldSimple":
                self._fields.append(_Field(element.get("instr", ""), has_result=True))
                self._inline(element, link)
                self._fields.pop()
            elif element.tag == "AlternateContent":
                self._inline(element[0], link)
            elif element.tag not in _UNSEEN:
                self._inline(element, link)

    def _run(self, run: Element, link: str) -> None:
        is_absent = self._is_absent(run)
        for element in run:
            if element.tag == "fldChar":
                self._field(element, is_absent)
            elif element.tag == "instrText" and self._fields:
                self._fields[-1].instruction += element.text or ""
            elif element.tag == "lastRenderedPageBreak":
                self._page += bool(self._page)
            elif element.tag in _NOTES and (not is_absent or element.tag == "commentReference"):
                self._cited.append(name := f"{_NOTES[element.tag]} {element.get('id')}")
                self._lines[-1].add("", "note", name)
            elif not is_absent:
                self._run_content(element, run, link)

    def _run_content(self, element: Element, run: Element, link: str) -> None:
        if element.tag == "t":
            text = symbol(element.text or "")
            if self.styles.run_setting(run, self._style, "vertAlign") == "superscript":
                text = text.translate(RAISED)
            self._add(text.upper() if is_on(self.styles.run_setting(run, self._style, "caps")) else text, link)
        elif element.tag in _CHARACTERS:
            self._add(_CHARACTERS[element.tag], link)
        elif element.tag == "sym":
            self._add(symbol(chr(int(element.get("char", "3f"), 16))))
        elif element.tag in ("br", "cr") and self._lines[-1].kind == BlockKind.CODE:
            self._add("\n")
        elif element.tag in ("br", "cr"):
            self._lines.append(Paragraph(self._lines[-1].kind, level=self._lines[-1].level))
        elif element.tag == "ruby":
            self._inline(element, link)
        elif element.tag == "AlternateContent":  # its choices all show the same
            for chosen in element[0]:
                self._run_content(chosen, run, link)
        elif element.tag in ("drawing", "pict", "object", "contentPart"):
            self._drawing(element)

    def _field(self, mark: Element, is_absent: bool) -> None:
        kind = mark.get("fldCharType")
        if kind == "begin":
            self._fields.append(_Field(form=None if is_absent else mark.find("ffData")))
        elif kind == "separate" and self._fields:
            self._fields[-1].has_result = self._fields[-1].name not in ("FORMCHECKBOX", "FORMDROPDOWN")
        elif self._fields:
            field = self._fields.pop()
            form = Element("") if field.form is None else field.form
            if (box := form.find("checkBox")) is not None:
                self._add("☒" if is_on(value(box, "checked") or value(box, "default")) else "☐")
            elif entries := form.findall("ddList/listEntry"):
                self._add(
                    value(
                        entries[min(number(form, "ddList/result", number(form, "ddList/default", 0)), len(entries) - 1)]
                    )
                )
            elif not field.has_result and field.name in _PAGE_FIELDS and self._is_furniture:
                self._add(_PAGE_NUMBER)
            elif not field.has_result and not is_absent and field.name in _DRAWN_FIELDS:
                self._add(f"{{{field.instruction.strip()}}}")
            if field.form is not None and self._lines[-1].kind == BlockKind.PARAGRAPH:
                self._lines[-1].kind = BlockKind.FIELD

    def _target(self, relation: str) -> str:
        return self.package.relations(self._part).get(relation, ("", ""))[1]

    def _drawing(self, element: Element) -> None:
        """Its text boxes and lettering are read. All else that it shows goes into a checksum."""
        shown = []
        for inner in _outside_text_boxes(element):
            if inner.tag == "txbxContent":
                boxed = self._blocks(inner)
                self._beside += boxed
            elif inner.tag in ("textpath", "t"):
                self._beside.append(Paragraph().add(inner.get("string") or (inner.text or "").strip()))
            elif inner.tag in ("custGeom", "srcRect") and (len(inner) or inner.attrib):
                shown.append(tostring(inner))
            elif inner.tag == "prstGeom" and inner.get("prst") not in _LAYOUT_SHAPES:
                shown.append(inner.get("prst", "").encode())
            for target in (self._target(relation) for key, relation in inner.items() if key.startswith("r:")):
                shown.append(self.package.read(target) if target.lower() in self.package.names else target.encode())
        if shown:
            self._add(unread("object" if element.tag == "object" else "picture", b"".join(shown)) + " ")

    def _table(self, table: Element) -> Table:
        rows, header_rows = [], 0
        above: dict[int, TableCell] = {}
        for row in _inside(table, "tr"):
            if row.find("trPr/del") is not None:
                continue
            column = number(row, "trPr/gridBefore", 0)
            cells, merging = [TableCell([], columns=column)] * bool(column), {}
            for element in _inside(row, "tc"):
                cell = TableCell(self._blocks(element), columns=number(element, "tcPr/gridSpan", 1))
                merge = value(element, "tcPr/vMerge")
                if merge in ("1", "continue") and column in above:
                    cell.columns, merging[column] = above[column].columns, above[column]
                    above[column].rows += 1
                    above[column].content += cell.content
                else:
                    cells.append(cell)
                    merging[column] = cell
                column += cell.columns
            above = merging
            header_rows += is_on(value(row, "trPr/tblHeader"))
            rows.append(cells)
        return Table(rows, max(header_rows, 1))

    def _embedded(self, chunk: Element) -> Content:
        name = self._target(chunk.get("r:id", ""))
        content, suffix = self.package.read(name), Path(name).suffix.lower()
        if suffix == ".docx":
            return word_content(io.BytesIO(content))
        if suffix in (".mht", ".mhtml"):
            parts = email.message_from_bytes(content, policy=email.policy.default).walk()
            found = (
                _read_part(one.get_content_subtype(), one.get_payload(decode=True))
                for one in parts
                if not one.is_multipart()
            )
            return [part for each in found for part in each]
        return _read_part(suffix[1:], content)


def _read_part(kind: str, content: Any) -> Content:
    if kind not in ("html", "htm", "xhtml", "txt", "plain"):
        return [Paragraph().add(unread("object", content))]
    text = content.decode(chardet.detect(content)["encoding"] or "utf-8")
    return html_content(text) if "htm" in kind else [Paragraph().add(line) for line in text.splitlines()]


def _inside(parent: Element, *tags: str) -> Iterator[Element]:
    """Through whatever wraps them, such as content controls and insertions."""
    for element in parent:
        if element.tag in tags:
            yield element
        elif element.tag not in _UNSEEN:
            yield from _inside(element[0] if element.tag == "AlternateContent" else element, *tags)


def _outside_text_boxes(element: Element) -> Iterator[Element]:
    yield element
    for inner in element if element.tag != "txbxContent" else ():
        yield from _outside_text_boxes(inner)


def _equation(element: Element) -> str:
    """On one line, as in `I=P×r×d/360`."""
    if element.tag in ("m:t", "t"):
        return element.text or ""
    if element.tag in _UNSEEN or element.tag.endswith("Pr"):
        return ""
    parts = [(child.tag.removeprefix("m:"), _equation(child)) for child in element if not child.tag.endswith("Pr")]
    settings = {
        one.tag.removeprefix("m:"): one.get("m:val", "")
        for child in element
        if child.tag.endswith("Pr")
        for one in child
    }
    if element.tag in _MATH:
        named = {name: text if len(text) < 2 or text.isalnum() else f"({text})" for name, text in parts}
        return re.sub(
            r"{(\w+)}", lambda name: {"chr": settings.get("chr", "∫"), **named}.get(name[1], ""), _MATH[element.tag]
        )
    if element.tag == "m:d":
        return (
            settings.get("begChr", "(")
            + settings.get("sepChr", "|").join(text for _, text in parts)
            + settings.get("endChr", ")")
        )
    joint = {"m:m": "; ", "m:eqArr": "; ", "m:mr": ", ", "m:func": " ", "m:limLow": "_", "m:limUpp": "^", "m:sPre": " "}
    accent = {"m:acc": settings.get("chr", "\u0302"), "m:bar": "\u0305"}.get(element.tag, "")
    return joint.get(element.tag, "").join(text for _, text in parts) + accent

"""What a PDF's page shows, as words with their places: its text, form values and pictures, and its notes."""

import ctypes
import math
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from .document import unread

_THIN, _BULLET = 2.5, 6.0  # in points
_LINE_END_HYPHENS = (2, 0xFFFE)  # as PDFium marks them
_LIGHTEST_INK = 190  # of 255: a lighter fill is a background
_QUIET_ANNOTATIONS = (raw.FPDF_ANNOT_POPUP, raw.FPDF_ANNOT_HIGHLIGHT, raw.FPDF_ANNOT_UNDERLINE, raw.FPDF_ANNOT_SQUIGGLY)


class Box(NamedTuple):
    """As the text is read, with y growing downwards."""

    left: float
    top: float
    right: float
    bottom: float

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x <= self.right and self.top <= y <= self.bottom


@dataclass
class Word:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    order: float  # in which the page draws it
    before: str = " "  # "" if it touches the word before, " " after a space, and "\t" after a mere gap
    page: int = 0
    drawn_by: int = -1  # the page's object
    link: str = ""
    note: str = ""  # the one that it is the mark of
    is_field: bool = False
    is_raised: bool = False

    @property
    def middle(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, self.baseline - 0.3 * self.size


class Page:
    def __init__(self, page: pdfium.PdfPage, number: int, form: object) -> None:
        self.rules: list[Box] = []  # horizontal ones, by height
        self.borders: list[Box] = []  # vertical ones
        self.comments: list[str] = []
        self.stamps: list[str] = []  # text that runs another way than the page's
        self.is_picture = False
        objects = list(page.get_objects())
        self._numbers = {ctypes.addressof(one.raw.contents): place for place, one in enumerate(objects)}
        characters = self._characters(page.get_textpage())
        self._by_height = sorted(characters, key=lambda one: one.middle[1])
        self._heights = [one.middle[1] for one in self._by_height]
        self._size = Counter(round(one.size) or 1 for one in characters).most_common(1)[0][0] if characters else 10
        placed = [*self._graphics(objects, math.prod(page.get_size())), *self._annotations(page, form)]
        self.rules.sort(key=lambda rule: rule.top)
        for rule in self.rules:
            self._strike(rule)
        self.words = _words(characters)
        for word in placed:
            earlier = (
                one
                for one in self.words
                if one.baseline < word.baseline + 0.4 * word.size
                and (one.left < word.left or one.baseline < word.baseline - 0.4 * word.size)
            )
            word.order = max(earlier, key=lambda one: (one.baseline, one.left), default=word).order + 0.5
        self.words = sorted(self.words + placed, key=lambda word: (word.order, word.baseline // word.size, word.left))
        for word in self.words:
            word.page = number

    def _characters(self, text: pdfium.PdfTextPage) -> list[Word]:
        found, fonts, matrix, bounds = [], {}, raw.FS_MATRIX(), raw.FS_RECTF()
        x, y, before = ctypes.c_double(), ctypes.c_double(), "\t"
        for index in range(text.count_chars()):
            code = raw.FPDFText_GetUnicode(text, index)
            character = "-" if code in _LINE_END_HYPHENS else chr(min(code, 0x10FFFF))
            if character.isspace() or character == "\u200b":
                is_typed = character != "\u200b" and not raw.FPDFText_IsGenerated(text, index)
                before = " " if is_typed else before or "\t" * (character == " ")
                continue
            address = ctypes.cast(raw.FPDFText_GetTextObject(text, index), ctypes.c_void_p).value
            drawn_by = self._numbers.get(address or 0, -1)
            if drawn_by not in fonts:
                raw.FPDFText_GetMatrix(text, index, matrix)
                size = abs(raw.FPDFText_GetFontSize(text, index)) * math.hypot(matrix.c, matrix.d)
                fonts[drawn_by] = max(size, 1.0), round(math.degrees(math.atan2(matrix.b, matrix.a)) / 10) * 10 % 360
            raw.FPDFText_GetCharOrigin(text, index, x, y)
            raw.FPDFText_GetLooseCharBox(text, index, bounds)
            character = chr(0xF000 + code) if character < " " else character  # a glyph that the font does not name
            found.append(
                (character, before, drawn_by, x.value, y.value, (bounds.left, bounds.bottom, bounds.right, bounds.top))
            )
            before = ""
        angle = Counter(fonts[one[2]][1] for one in found).most_common(1)[0][0] if found else 0
        self._cos, self._sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        characters, stamps = [], defaultdict(list)
        for order, (character, before, drawn_by, across, up, corners) in enumerate(found):
            size, own_angle = fonts[drawn_by]
            if own_angle == angle:
                box = self._box(*corners)
                characters.append(
                    Word(character, box.left, box.right, self._point(across, up)[1], size, order, before, 0, drawn_by)
                )
            else:
                stamps[own_angle].append(" " * bool(before) + character)
        self.stamps = [_whole("".join(pieces)).strip() for pieces in stamps.values()]
        return characters

    def _point(self, x: float, y: float) -> tuple[float, float]:
        return x * self._cos + y * self._sin, x * self._sin - y * self._cos

    def _box(self, left: float, bottom: float, right: float, top: float) -> Box:
        (x, y), (other_x, other_y) = self._point(left, bottom), self._point(right, top)
        return Box(min(x, other_x), min(y, other_y), max(x, other_x), max(y, other_y))

    def _inside(self, box: Box) -> list[Word]:
        nearby = self._by_height[bisect_left(self._heights, box.top) : bisect_right(self._heights, box.bottom)]
        return [character for character in nearby if box.holds(*character.middle)]

    def _strike(self, rule: Box) -> None:
        """A line that is much longer than the text that it crosses is a form's, and strikes nothing."""
        near = self._inside(Box(rule.left, rule.top - self._size, rule.right, rule.top + self._size))
        crossed = [one for one in near if abs(one.middle[1] - rule.top) < 0.17 * one.size]
        if (
            crossed
            and rule.right - rule.left
            < max(one.right for one in crossed) - min(one.left for one in crossed) + 2 * crossed[0].size
        ):
            for character in crossed:
                character.text = ""

    def _placed(self, text: str, box: Box, is_field: bool = False) -> Word:
        baseline = min(box.top + 1.2 * self._size, (box.top + box.bottom) / 2 + 0.3 * self._size)
        return Word(
            text,
            box.left,
            min(box.right, box.left + len(text) * self._size / 2),
            baseline,
            self._size,
            -1,
            is_field=is_field,
        )

    def _graphics(self, objects: list[pdfium.PdfObject], area: float) -> Iterator[Word]:
        drawn: list[tuple[Box, str]] = []
        for number, one in enumerate(objects):
            if one.type not in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_PATH):
                continue
            matrix, container = one.get_matrix(), one.container
            while container is not None:
                matrix, container = matrix.multiply(container.get_matrix()), container.container
            if one.type == raw.FPDF_PAGEOBJ_IMAGE:
                box = self._box(*matrix.on_rect(0, 0, 1, 1))
                self.is_picture |= (box.right - box.left) * (box.bottom - box.top) > area / 2
                yield self._placed(unread("picture", bytes(one.get_data())), box)
            else:
                drawn += self._path(one, matrix, number)
        if drawn:
            left, top = (min(box[side] for box, _ in drawn) for side in (0, 1))
            shapes = [(round(box.left - left), round(box.top - top), shape) for box, shape in drawn]
            yield self._placed(unread("drawing", repr(shapes).encode()), drawn[0][0])

    def _path(self, path: pdfium.PdfObject, matrix: pdfium.PdfMatrix, number: int) -> Iterator[tuple[Box, str]]:
        """Keeps its rules, and yields what is neither a rule, a bullet, a frame nor a background."""
        fill, stroke, x, y = ctypes.c_int(), ctypes.c_int(), ctypes.c_float(), ctypes.c_float()
        raw.FPDFPath_GetDrawMode(path, fill, stroke)
        colour = [ctypes.c_uint() for _ in range(4)]
        raw.FPDFPageObj_GetFillColor(path, *colour)
        parts: list[list[tuple[float, float, int]]] = []
        for index in range(raw.FPDFPath_CountSegments(path)):
            segment = raw.FPDFPath_GetPathSegment(path, index)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            if (kind := raw.FPDFPathSegment_GetType(segment)) == raw.FPDF_SEGMENT_MOVETO or not parts:
                parts.append([])
            parts[-1].append((*self._point(*matrix.on_point(x.value, y.value)), kind))
        for points in parts:
            xs, ys, kinds = zip(*points, strict=True)
            box = Box(min(xs), min(ys), max(xs), max(ys))
            width, height = box.right - box.left, box.bottom - box.top
            if height <= _THIN < width:
                self.rules.append(box._replace(top=box.top + height / 2))
            elif width <= _THIN < height:
                self.borders.append(box)
            elif max(width, height) > _BULLET:
                lines = [(a, b) for a, b in pairwise(points) if b[2] == raw.FPDF_SEGMENT_LINETO]
                is_slanted = any(min(abs(a[0] - b[0]), abs(a[1] - b[1])) > 1 for a, b in lines)
                curves, inside = kinds.count(raw.FPDF_SEGMENT_BEZIERTO) // 3, self._inside(box)
                is_opaque = fill.value and not raw.FPDFPageObj_HasTransparency(path)
                is_ink = is_opaque and sum(channel.value for channel in colour[:3]) < 3 * _LIGHTEST_INK
                covers_text = is_opaque and any(one.drawn_by < number for one in inside)
                if is_slanted or curves > 8 or covers_text or (not inside and (curves or is_ink)):
                    shape = [(round(x - box.left), round(y - box.top)) for x, y, _ in points]
                    yield box, repr([shape, [channel.value for channel in colour] * bool(fill.value)])
                elif stroke.value:
                    self.rules += [box._replace(top=side) for side in (box.top, box.bottom)]
                    self.borders += [box._replace(left=side) for side in (box.left, box.right)]

    def _annotations(self, page: pdfium.PdfPage, form: object) -> Iterator[Word]:
        for index in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, index)
            try:
                if not raw.FPDFAnnot_GetFlags(annotation) & (raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW):
                    yield from self._annotation(annotation, page, form)
            finally:
                raw.FPDFPage_CloseAnnot(annotation)

    def _annotation(self, annotation: object, page: pdfium.PdfPage, form: object) -> Iterator[Word]:
        kind, bounds, quad = raw.FPDFAnnot_GetSubtype(annotation), raw.FS_RECTF(), raw.FS_QUADPOINTSF()
        raw.FPDFAnnot_GetRect(annotation, bounds)
        box = self._box(bounds.left, bounds.bottom, bounds.right, bounds.top)
        appearance = _string(raw.FPDFAnnot_GetAP, annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL)
        if kind == raw.FPDF_ANNOT_LINK:
            action, address = (
                raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation)),
                ctypes.create_string_buffer(8192),
            )
            raw.FPDFAction_GetURIPath(page.pdf, action, address, len(address))
            for character in self._inside(box):
                character.link = address.value.decode(errors="replace")
            return
        if kind == raw.FPDF_ANNOT_WIDGET:
            if shown := _field_value(annotation, form, appearance):
                yield self._placed(shown, box, is_field=True)
            return
        typed = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents").strip()
        self.comments += [typed] * bool(typed and kind != raw.FPDF_ANNOT_POPUP)
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            boxes: list[Box] = []
            while raw.FPDFAnnot_GetAttachmentPoints(annotation, len(boxes), quad):
                xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
                boxes.append(self._box(min(xs), min(ys), max(xs), max(ys)))
            for character in (one for struck in boxes or [box] for one in self._inside(struck)):
                character.text = ""
        elif kind not in (*_QUIET_ANNOTATIONS, raw.FPDF_ANNOT_TEXT) and not (typed and kind == raw.FPDF_ANNOT_FREETEXT):
            name = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Name")
            yield self._placed(
                unread("annotation", repr([kind, name, appearance, list(map(round, box))]).encode()), box
            )


def _field_value(widget: object, form: object, appearance: str) -> str:
    kind, state = raw.FPDFAnnot_GetFormFieldType(form, widget), _string(raw.FPDFAnnot_GetStringValue, widget, b"AS")
    if kind in (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON) or state:
        return "☒" if state not in ("", "Off") or raw.FPDFAnnot_IsChecked(form, widget) else "☐"
    if kind == raw.FPDF_FORMFIELD_SIGNATURE:
        return unread("signature", appearance.encode()) if raw.FPDFAnnot_HasKey(widget, b"V") else ""
    options = range(max(raw.FPDFAnnot_GetOptionCount(form, widget), 0))
    chosen = [
        _string(raw.FPDFAnnot_GetOptionLabel, form, widget, at)
        for at in options
        if raw.FPDFAnnot_IsOptionSelected(form, widget, at)
    ]
    value = _string(raw.FPDFAnnot_GetFormFieldValue, form, widget) or _string(
        raw.FPDFAnnot_GetStringValue, widget, b"V"
    )
    return " ".join((", ".join(chosen) or value).split())


def _string(function: Callable[..., int], *arguments: object) -> str:
    """PDFium is asked once for the length, and once for the text."""
    length = function(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(length)
    function(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), length)
    return buffer.raw[: length - 2].decode("utf-16-le", errors="replace")


def _whole(text: str) -> str:
    """PDFium gives a character beyond 16 bits as its two halves."""
    return (
        text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if re.search("[\ud800-\udfff]", text)
        else text
    )


def _words(characters: list[Word]) -> list[Word]:
    """Struck text stays as a word of no letters, so that it leaves no gap in its line."""
    words = characters[:1]
    for character in characters[1:]:
        last = words[-1]
        is_level = abs(last.baseline - character.baseline) < 0.15 * last.size
        # A ligature's letters share its place.
        touches = last.left - 1 <= character.left < last.right + 0.12 * max(last.size, character.size)
        if not character.before and not touches:
            character.before = "\t"
        is_same_kind = last.link == character.link and bool(last.text) == bool(character.text)
        if is_level and is_same_kind and not (character.before and character.text):
            last.text, last.right = last.text + character.text, max(last.right, character.right)
        else:
            words.append(character)
    for word in words:
        word.text = _whole(word.text)
    return words

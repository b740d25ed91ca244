"""The parts of a .docx file, and what its styles and numbering make of a paragraph."""

import io
import posixpath
import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ...modeling.errors import InputError
from .document import MAX_MARKUP, Marker
from .markers import spell_number

_MAX_UNPACKED = 1_000_000_000
_PREFIXES = {"math": "m:", "relationships": "r:"}  # by a namespace's end, which is the same in strict files
_STYLES = {"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I"}
_WORDS = {
    "cardinalText": "One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve".split(),
    "ordinalText": "First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth".split(),
}
_TICKS = {"\uf0fc": "✓", "\uf0fb": "✗", "\uf0fe": "☒", "\uf0fd": "☒", "\uf078": "☒", "\uf0a8": "☐", "\uf06f": "☐"}
_UNICODE_TICKS = str.maketrans(_TICKS)
_OPPOSITES = {"ins": "del", "del": "ins", "moveTo": "moveFrom", "moveFrom": "moveTo"}
_UNDELETED = {"delText": "t", "delInstrText": "instrText"}

Revision = tuple[str | None, str | None]  # a tracked change's author and time


def value(element: Element | None, path: str = ".", default: str = "") -> str:
    found = None if element is None else element.find(path)
    return default if found is None else found.get("val", "1")


def number(element: Element | None, path: str, default: int) -> int:
    return int(found) if re.fullmatch(r"-?\d{1,9}", found := value(element, path)) else default


def is_on(setting: str) -> bool:
    return setting not in ("", "0", "false", "off")


def symbol(text: str) -> str:
    """Wingdings' ticks and boxes as Unicode's."""
    return text.translate(_UNICODE_TICKS)


@cache
def _short(name: str) -> str:
    namespace, _, local = name.rpartition("}")
    return _PREFIXES.get(namespace.rpartition("/")[2], "") + local


class Package:
    """Tags and attributes lose their namespaces, but for the prefixes "m:" and "r:".

    An insertion that is `rejected` reads as a deletion, and the other way round.
    """

    def __init__(self, archive: zipfile.ZipFile, rejected: Collection[Revision] = ()) -> None:
        self._rejected = rejected
        sizes = {part.filename: part.file_size for part in archive.infolist()}
        markup = sum(size for name, size in sizes.items() if name.endswith((".xml", ".rels")))
        if markup > MAX_MARKUP or sum(sizes.values()) > _MAX_UNPACKED:
            raise InputError(
                f"unpacked, it is over the limit of {MAX_MARKUP:,} bytes of XML or {_MAX_UNPACKED:,} in all"
            )
        self.archive, self.names = archive, {name.lower(): name for name in sizes}
        self.relations = cache(self._relations)
        self.main = self._find("", "officeDocument", "word/document.xml")

    def read(self, name: str) -> bytes:
        return self.archive.read(self.names.get(name.lower(), name))

    def xml(self, name: str) -> Element:
        root = ElementTree.fromstring(self.read(name))
        for element in root.iter():
            element.tag, element.attrib = _short(element.tag), {_short(key): text for key, text in element.items()}
            if element.tag in _OPPOSITES and _revision(element) in self._rejected:
                element.tag = _OPPOSITES[element.tag]
            element.tag = _UNDELETED.get(element.tag, element.tag) if self._rejected else element.tag
        return root

    def part(self, kind: str) -> tuple[str, Element]:
        """Such as "styles". One that the file lacks is empty."""
        name = self._find(self.main, kind, f"word/{kind}.xml")
        return name, self.xml(name) if name.lower() in self.names else Element(kind)

    def _find(self, source: str, kind: str, usual: str) -> str:
        return next((target for found, target in self.relations(source).values() if found == kind), usual)

    def _relations(self, source: str) -> dict[str, tuple[str, str]]:
        """By id: the kind, and the part's name or the outside address."""
        folder, name = posixpath.split(source)
        listing, found = posixpath.join(folder, "_rels", f"{name}.rels"), {}
        for relation in self.xml(listing) if listing.lower() in self.names else ():
            target = relation.get("Target", "")
            if relation.get("TargetMode") != "External":
                target = posixpath.normpath(posixpath.join(folder, target)).lstrip("/")
            found[relation.get("Id", "")] = relation.get("Type", "").rpartition("/")[2], target
        return found


def _revision(element: Element) -> Revision:
    return element.get("author"), element.get("date")


def revisions(file: bytes) -> set[Revision]:
    package = Package(zipfile.ZipFile(io.BytesIO(file)))
    parts = [package.xml(package.main), package.part("footnotes")[1], package.part("endnotes")[1]]
    return {_revision(element) for part in parts for element in part.iter() if element.tag in _OPPOSITES}


class Styles:
    def __init__(self, root: Element) -> None:
        self._styles = {style.get("styleId", ""): style for style in root.findall("style")}
        defaults = (
            name
            for name, style in self._styles.items()
            if style.get("type") == "paragraph" and is_on(style.get("default", ""))
        )
        self._default, self.inherited = next(defaults, ""), cache(self._inherited)

    def of_paragraph(self, paragraph: Element) -> str:
        return value(paragraph, "pPr/pStyle", self._default)

    def _inherited(self, name: str, path: str) -> str:
        return next(filter(None, (value(style, path) for style in self.chain(name))), "")

    def chain(self, name: str) -> Iterator[Element]:
        """The style, and those that it is based on."""
        seen = set()
        while name in self._styles and name not in seen:
            seen.add(name)
            yield self._styles[name]
            name = value(self._styles[name], "basedOn")

    def paragraph_setting(self, paragraph: Element, path: str) -> str:
        return value(paragraph, f"pPr/{path}") or self.inherited(self.of_paragraph(paragraph), f"pPr/{path}")

    def run_setting(self, run: Element, paragraph_style: str, name: str) -> str:
        own, path = self.inherited(value(run, "rPr/rStyle"), f"rPr/{name}"), f"rPr/{name}"
        inherited = self.inherited(paragraph_style, path)
        cancel = name in ("vanish", "strike", "caps") and is_on(own) and is_on(inherited)  # in styles, these toggle
        return value(run, path) or ("" if cancel else own or inherited)

    def heading_level(self, paragraph: Element) -> int:
        name = self.inherited(self.of_paragraph(paragraph), "name") or self.of_paragraph(paragraph)
        if named := re.fullmatch(r"(?i)heading ?([1-9])|title", name):
            return int(named[1] or 1)
        level = self.paragraph_setting(paragraph, "outlineLvl")
        return int(level) + 1 if level in tuple("012345678") else 0


class Numbering:
    """Word's counters. They belong to a list's definition, so they go on across whatever comes between its items."""

    def __init__(self, root: Element, styles: Styles) -> None:
        self._styles = styles
        self._lists = {one.get("numId", ""): one for one in root.findall("num")}
        self._definitions = {one.get("abstractNumId", ""): one for one in root.findall("abstractNum")}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)
        self._restarted: set[tuple[str, int]] = set()

    def next_marker(self, paragraph: Element) -> Marker | None:
        name = self._styles.paragraph_setting(paragraph, "numPr/numId")
        if (own := self._lists.get(name)) is None:
            return None
        key = value(own, "abstractNumId")
        if linked := value(self._definitions.get(key), "numStyleLink"):
            key = value(self._lists.get(self._styles.inherited(linked, "pPr/numPr/numId")), "abstractNumId", key)
        defined = [*self._definitions.get(key, Element("")).findall("lvl"), *own.findall("lvlOverride/lvl")]
        levels = {int(level.get("ilvl", 0)): level for level in defined}
        of_style = (
            at for at, level in levels.items() if value(level, "pStyle") == self._styles.of_paragraph(paragraph) != ""
        )
        depth = number(
            paragraph,
            "pPr/numPr/ilvl",
            next(of_style, int(self._styles.paragraph_setting(paragraph, "numPr/ilvl") or 0)),
        )
        if (level := levels.get(depth)) is None:
            return None
        counts = self._counts[key]
        for above in range(depth + 1):  # a level that was skipped counts as begun
            restart = own.find(f"lvlOverride[@ilvl='{above}']/startOverride")
            start = number(restart, ".", number(levels.get(above), "start", 0))
            if restart is not None and above == depth and (name, above) not in self._restarted:
                self._restarted.add((name, above))
                counts.pop(above, None)
            counts[above] = counts[above] + (above == depth) if above in counts else start
        for below in [at for at in counts if at > depth and depth < number(levels.get(at), "lvlRestart", at)]:
            del counts[below]

        def spell(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            style = value(levels.get(at), ".//numFmt")
            return _spell(counts.get(at, 1), "" if is_on(value(level, "isLgl")) and style != "decimalZero" else style)

        text = re.sub("%([1-9])", spell, value(level, "lvlText", f"%{depth + 1}.")).strip()
        if value(level, "numFmt") == "bullet" and text:
            text = symbol(text) if symbol(text) in tuple("✓✗☒☐") else "•"
        return Marker(text, depth + 1) if text else None


def _spell(count: int, style: str) -> str:
    if 0 < count <= len(_WORDS.get(style, ())):
        return _WORDS[style][count - 1]
    if style == "ordinal":
        return f"{count}{'th' if count % 100 in (11, 12, 13) else {1: 'st', 2: 'nd', 3: 'rd'}.get(count % 10, 'th')}"
    return {"none": "", "decimalZero": f"{count:02}"}.get(style, spell_number(count, _STYLES.get(style, "1")))

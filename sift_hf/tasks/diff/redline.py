"""A comparison as Word's tracked changes, with a comment on each change of meaning."""

import io
import logging
import re
import subprocess
from bisect import bisect_right
from collections.abc import Sequence
from copy import deepcopy
from datetime import UTC, datetime
from itertools import accumulate
from typing import Any

from ...modeling.errors import InputError, first_line, visible
from ...preprocessing.documents.composing import compose
from ...preprocessing.documents.document import CELL_BORDER, FURNITURE, UNREAD, BlockKind, Document
from ...preprocessing.documents.sentences import Sentences
from ...preprocessing.documents.word import word_content
from ...preprocessing.documents.word_package import revisions
from ...preprocessing.extras import import_extra
from .entries import Entry

logger = logging.getLogger(__name__)

_AUTHOR = "sift-hf"
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


def as_redline(documents: Sequence[Document], entries: Sequence[Entry]) -> bytes:
    """From two Word files it keeps their formatting. From anything else it is a plain document."""
    docx, redline = import_extra("docx", "redline", "a Word redline"), None
    if all(document.word_file for document in documents):
        try:
            redline = _formatted(docx, documents)
        except InputError as error:
            logger.warning("The redline is a plain document, since with the files' formatting %s.", error)
    if redline is None:
        redline = _tracked(docx, [_plain_file(docx, document) for document in documents])
    old, new = _Runs(redline, skipped=("ins", "moveTo")), _Runs(redline, skipped=("del", "moveFrom"))
    for entry in entries:
        if entry.matters:
            _add_comment(docx, redline, entry, old if entry.status == "removed" else new)
    return _saved(redline)


def _tracked(docx: Any, files: Sequence[bytes]) -> Any:
    engine = import_extra("python_redlines", "redline", "a Word redline").DocxodusEngine()
    try:
        content, *_ = engine.run_redline(_AUTHOR, *files, date_time=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
    except subprocess.CalledProcessError as error:
        raise InputError(f"the changes cannot be tracked: {first_line(error.stderr or error)}") from error
    return docx.Document(io.BytesIO(content))


def _formatted(docx: Any, documents: Sequence[Document]) -> Any:
    """Only if our own reader finds the new text with every change accepted, and the old with every one rejected."""
    redline = _tracked(docx, [document.word_file for document in documents])
    _restore_links(redline, docx.Document(io.BytesIO(documents[1].word_file)))
    content = _saved(redline)
    for rejected, expected in zip((revisions(content), set()), documents, strict=True):
        if _words(compose(word_content(io.BytesIO(content), rejected), "word")) != _words(expected):
            raise InputError("some text would be lost")
    return redline


def _restore_links(redline: Any, new: Any) -> None:
    """The engine drops the links from a header or a footer that it only copies."""
    for ours, theirs in zip(redline.sections, new.sections, strict=False):
        for name in (f"{page}{kind}" for page in ("", "first_page_", "even_page_") for kind in FURNITURE):
            copy, original = getattr(ours, name), getattr(theirs, name)
            if copy.is_linked_to_previous or original.is_linked_to_previous:
                continue
            part, links = copy.part, original.part.element.xpath(".//w:hyperlink[@r:id]")
            if links and not part.element.xpath(".//w:ins | .//w:del | .//w:hyperlink"):
                _copy_links(links, original.part, part)


def _copy_links(links: Sequence[Any], original: Any, copy: Any) -> None:
    paragraphs = dict(zip(*(part.element.xpath(".//w:p") for part in (original, copy)), strict=False))
    for link in links:
        relation, restored = original.rels[link.rId], deepcopy(link)
        restored.rId = copy.relate_to(relation.target_ref, relation.reltype, is_external=True)
        if link.getparent() in paragraphs:
            paragraphs[link.getparent()].insert(link.getparent().index(link), restored)


def _words(document: Document) -> tuple[list[str], set[str]]:
    """Of the body and the notes in order, and of the headers and footers, which are read once each."""
    blocks = [block for block in document.blocks if block.kind != BlockKind.COMMENT]
    body, furniture = (
        UNREAD.sub("", " ".join(document.text[slice(*one.span)] for one in blocks if (one.kind in FURNITURE) == wanted))
        for wanted in (False, True)
    )
    return body.split(), set(furniture.split())


def _saved(document: Any) -> bytes:
    document.save(content := io.BytesIO())
    return content.getvalue()


def _plain_file(docx: Any, document: Document) -> bytes:
    file, paragraph = docx.Document(), None
    for sentence in Sentences(document).items:
        text, kind = document.bare[slice(*sentence.span)].replace(CELL_BORDER, "|"), sentence.block.kind
        text = " ".join([*(marker.text for marker in sentence.markers), *text.split()])
        if paragraph is None or sentence.opens_block or kind == BlockKind.CODE:
            paragraph = file.add_paragraph(style="Heading 2" if kind == BlockKind.HEADING else None)
            paragraph.add_run(visible(sentence.text if kind == BlockKind.CODE else text))
        else:
            paragraph.add_run(visible(f" {text}"))
    return _saved(file)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


class _Runs:
    """The body's runs and tracked changes as one version has them, so that a sentence can be found among them."""

    def __init__(self, redline: Any, skipped: Sequence[str]) -> None:
        tags = [_WORD + name for name in ("pPr", *skipped)]
        self.runs = [
            run for paragraph in redline.element.body.iter(f"{_WORD}p") for run in paragraph if run.tag not in tags
        ]
        texts = [
            _letters("".join(one.text or "" for one in run.iter(f"{_WORD}t", f"{_WORD}delText"))) for run in self.runs
        ]
        self.text, self.ends = "".join(texts), list(accumulate(map(len, texts)))

    def find(self, text: str, near: int) -> list[Any]:
        """Of several places that have the text, the nearest to `near` letters from the start."""
        letters = _letters(text)
        places = [self.text.find(letters, near), self.text.rfind(letters, 0, near + len(letters))] if letters else []
        start = min((place for place in places if place >= 0), key=lambda place: abs(place - near), default=None)
        if start is None:
            return []
        return self.runs[bisect_right(self.ends, start) : bisect_right(self.ends, start + len(letters) - 1) + 1]


def _add_comment(docx: Any, redline: Any, entry: Entry, runs: _Runs) -> None:
    """Word has no comments on headers, so one goes to the start, and a note's goes to the sentence that cites it."""
    passage, side = entry.passages[0], int(entry.status != "removed")
    version, sentence = passage.versions[side], passage.sentences(side)[0]
    if sentence.block.anchor is not None and sentence.parent is not None:
        sentence = version.items[sentence.parent]
    near = len(runs.text) * sentence.span[0] // len(version.document.text)
    found = runs.find(visible(sentence.text), near) or runs.runs[:1] or [redline.add_paragraph().add_run().element]
    lines = [": ".join(filter(None, [entry.status.title(), entry.headline])), entry.place, *entry.remarks]
    number = redline.comments.add_comment(visible("\n".join(filter(None, lines))), _AUTHOR).comment_id
    start, end, reference = (
        docx.oxml.OxmlElement(f"w:comment{part}", {f"{_WORD}id": str(number)})
        for part in ("RangeStart", "RangeEnd", "Reference")
    )
    (run := docx.oxml.OxmlElement("w:r")).append(reference)
    found[0].addprevious(start)
    found[-1].addnext(end)
    end.addnext(run)

"""Read text, code, JSON, CSV, Markdown, HTML, Word and PDF files. Each reader is imported when it is needed."""

import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...modeling.errors import InputError, at, excerpt
from ..extras import import_extra
from ..file_types import as_regular_file, binary_suffix
from ..text_files import check_encoding, file_suffix, first_bytes, read_lines, refuse_binary
from .composing import compose
from .document import MAX_CHARACTERS, MAX_MARKUP, Block, Document, check_size
from .plain_text import read_code, read_plain
from .records import read_delimited, read_json, read_records

_HTML, _MARKDOWN = (".html", ".htm", ".xhtml"), (".md", ".markdown")
_JSON, _DELIMITED = (".json", ".jsonl"), (".csv", ".tsv")
_CODE = ".c .cfg .conf .cpp .css .go .h .ini .java .js .py .rb .rs .sh .sql .toml .ts .xml .yaml .yml".split()
_READABLE = "text, Markdown, HTML, JSON, CSV, Word (.docx) or PDF"
_MAX_PIPED_BYTES = 200_000_000
BETWEEN_PASSAGES = "\n\n"


def as_document(given: object, encoding: str | None = None) -> Document:
    """A string is the text itself, a `Path` a file, and a dict a record."""
    check_encoding(encoding)
    if isinstance(given, Document):
        return given
    if isinstance(given, os.PathLike):
        return read_document(Path(given), encoding)
    if isinstance(given, Mapping):
        return read_records([given])
    if not isinstance(given, str):
        raise InputError("the text is missing" if given is None else f"expected a text or a Path, got {excerpt(given)}")
    return read_plain(given)


def read_document(path: Path, encoding: str | None = None, default_suffix: str = "") -> Document:
    """`default_suffix` is the format of a text whose name gives none, as a pipe's does not."""
    with at(path), as_regular_file(path, _MAX_PIPED_BYTES) as file:
        try:
            return _read_file(file, file_suffix(path) or default_suffix, encoding)._replace(name=path.name)
        except RecursionError as error:
            raise InputError("its elements are nested too deeply") from error


def _read_file(path: Path, suffix: str, encoding: str | None) -> Document:
    found, named = binary_suffix(first_bytes(path)), file_suffix(path)
    if ".pdf" in (found, named):
        import_extra("pypdfium2", "documents", "reading PDF")
        from .pdf import pdf_content

        return compose(pdf_content(path), "pdf")
    if ".docx" in (found, named) or (found == ".zip" and not named):  # not every writer puts Word's own parts first
        from .word import word_content

        return compose(word_content(path), "word")._replace(word_file=path.read_bytes())
    refuse_binary(path, _READABLE)
    if suffix in _HTML:
        from .html import declared_encoding, html_content, with_lines

        html = _read_text(path, encoding or declared_encoding(path), MAX_MARKUP)
        return compose(html_content(with_lines(html), path.parent), "html")
    text = _read_text(path, encoding, MAX_CHARACTERS)  # which refuses a long table before its rows are split, too
    if suffix in _MARKDOWN:
        from .html import html_content
        from .markdown import markdown_as_html

        return compose(html_content(markdown_as_html(text), path.parent), "markdown")
    if suffix in _DELIMITED:
        return read_delimited(path, encoding)
    return read_json(text) if suffix in _JSON else read_code(text) if suffix in _CODE else read_plain(text)


def before_revisions(document: Document, earlier: Document) -> Document | None:
    """A Word file with those of its tracked changes rejected that `earlier` lacks, if there are any."""
    if not document.word_file:
        return None
    from .word import word_content
    from .word_package import revisions

    rejected = revisions(document.word_file) - (revisions(earlier.word_file) if earlier.word_file else set())
    return compose(word_content(io.BytesIO(document.word_file), rejected), "word") if rejected else None


def _read_text(path: Path, encoding: str | None, limit: int) -> str:
    lines, size = [], 0
    for line in read_lines(path, encoding):
        lines.append(line)
        if (size := size + len(line)) > limit:
            check_size(size)
    return "".join(lines)


def concatenate(documents: Sequence[Document]) -> Document:
    """With a blank line between them. Links and the places of notes, which only `diff` reads, are left behind."""
    blocks: list[Block] = []
    offset = 0
    for document in documents:
        first = len(blocks)
        for block in document.blocks:
            span = block.span[0] + offset, block.span[1] + offset
            blocks.append(
                block._replace(span=span, anchor=None, parent=None if block.parent is None else block.parent + first)
            )
        check_size(offset + len(document.text))
        offset += len(document.text) + len(BETWEEN_PASSAGES)
    text = BETWEEN_PASSAGES.join(document.text for document in documents)
    return Document(text, BETWEEN_PASSAGES.join(document.bare for document in documents), tuple(blocks))

"""Read text, Markdown, HTML, Word and PDF files."""

import os
import re
import zipfile
from html import escape
from pathlib import Path
from typing import Any

from ...modeling.errors import InputError, at, excerpt, first_line
from ..extras import import_extra
from ..file_types import as_regular_file, binary_suffix
from ..text_files import check_encoding, file_suffix, first_bytes, read_lines, refuse_binary
from .document import MAX_CHARACTERS, Document, check_size
from .html_text import read_html
from .pdf import read_pdf

DOCUMENT_SUFFIXES = (".txt", ".md", ".markdown", ".html", ".htm", ".xhtml", ".docx", ".pdf")
_READABLE = "text, Markdown, HTML, Word (.docx) or PDF"
_MAX_PIPED_BYTES = 200_000_000
_QUOTES = "'\""
_MAX_MARKUP = 20 * MAX_CHARACTERS


def as_document(given: Any, encoding: str | None = None) -> Document:
    """A string is the text itself, and a `Path` a file."""
    check_encoding(encoding)
    if isinstance(given, Document):
        return given
    if isinstance(given, os.PathLike):
        return read_document(Path(given), encoding)
    if not isinstance(given, str):
        raise InputError("the text is missing" if given is None else f"expected a text or a Path, got {excerpt(given)}")
    check_size(len(given))
    return Document(given)


def read_document(path: Path, encoding: str | None = None, default_suffix: str = "") -> Document:
    """`default_suffix` is the format of a text whose name gives none, as a pipe's does not."""
    with at(path), as_regular_file(path, _MAX_PIPED_BYTES) as file:
        document = _read_file(file, file_suffix(path) or default_suffix, encoding)
        check_size(len(document.text))
    return document._replace(name=path.name)


def _read_file(path: Path, suffix: str, encoding: str | None) -> Document:
    found, named = binary_suffix(first_bytes(path)), file_suffix(path)
    if ".pdf" in (found, named):
        return read_pdf(path)
    if ".docx" in (found, named) or (found == ".zip" and not named):  # not every writer puts Word's own parts first
        return read_html(_word_as_html(path))
    refuse_binary(path, _READABLE)
    if suffix in (".html", ".htm", ".xhtml"):
        return read_html(_read_text(path, encoding, _MAX_MARKUP))
    if suffix in (".md", ".markdown"):
        return read_html(_markdown_as_html(_read_text(path, encoding, MAX_CHARACTERS)))
    return Document(_read_text(path, encoding, MAX_CHARACTERS))


def _read_text(path: Path, encoding: str | None, limit: int) -> str:
    lines, size = [], 0
    for line in read_lines(path, encoding):
        lines.append(line)
        if (size := size + len(line)) > limit:
            check_size(size)
    return "".join(lines)


def _markdown_as_html(text: str) -> str:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin

    reader = MarkdownIt("commonmark", {"maxNesting": 200}).enable(["table", "strikethrough"])
    reader.use(footnote_plugin, inline=False, move_to_end=False)  # which would drop a note that nothing cites
    reader.add_render_rule("footnote_reference_open", lambda *_: "<div>")
    reader.add_render_rule("footnote_reference_close", lambda *_: "</div>")
    reader.use(front_matter_plugin).add_render_rule("front_matter", _title_of_front_matter)
    return reader.render(text)


def _title_of_front_matter(renderer: Any, tokens: list[Any], index: int, *_: Any) -> str:
    """The rest of it is for a site's generator, and no reader sees it."""
    lines = re.findall(r"(?m)^(?:title|description|summary|intro):(.+)", tokens[index].content)
    return "".join(f"<p>{escape(line.strip(' ').strip(_QUOTES))}</p>" for line in lines)


def _word_as_html(path: Path) -> str:
    """With tracked changes accepted, and with its footnotes and endnotes at the end."""
    mammoth = import_extra("mammoth", "documents", "reading .docx")
    try:
        with zipfile.ZipFile(path) as archive:
            markup = sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml"))
        if markup > _MAX_MARKUP:
            check_size(markup)
        with path.open("rb") as file:
            return mammoth.convert_to_html(file, convert_image=mammoth.images.img_element(lambda _: {})).value
    except InputError:
        raise
    except Exception as error:  # each part of a damaged file fails in its own way
        cause = getattr(error, "strerror", None) or f"damaged, locked or no Word file ({first_line(error)})"
        raise InputError(cause) from error

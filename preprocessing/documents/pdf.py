"""The text of a PDF, line by line and page by page."""

import logging
import re
import zlib
from pathlib import Path
from typing import Any

from ...modeling.errors import InputError, first_line
from ..extras import import_extra
from .document import Document, check_size

logger = logging.getLogger(__name__)

_MOST_WORDS_ON_SCAN = 10  # a scanner or an archive may stamp a line on it


def read_pdf(path: Path) -> Document:
    pdfium = import_extra("pypdfium2", "documents", "reading PDF")
    pages, scans, size = [], [], 0
    try:
        with path.open("rb") as file, pdfium.PdfDocument(file) as pdf:
            for number, page in enumerate(pdf, start=1):
                # PDFium joins the halves of a word at a line's end, and marks the place.
                text = re.sub("[\x02\ufffe]", "-\n", page.get_textpage().get_text_range().replace("\r\n", "\n"))
                if len(text.split()) <= _MOST_WORDS_ON_SCAN and (checksum := _scan_checksum(page, pdfium)):
                    text += f"\n\n[A page that is a picture, with the checksum {checksum}]\n\n"
                    scans.append(number)
                pages.append(text)
                check_size(size := size + len(text))
                page.close()
    except OSError as error:
        raise InputError(error.strerror) from error
    except pdfium.PdfiumError as error:
        raise InputError(f"damaged, locked with a password, or no PDF ({first_line(error)})") from error
    if 2 * len(scans) > len(pages) or not "".join(pages).strip():
        raise InputError("this PDF is scanned, or has no text. Run it through OCR first, for example with ocrmypdf")
    if scans:
        logger.warning("%s: page %d is a picture, so only a checksum of it is read.", path, scans[0])
    return Document("\n\f".join(pages), has_file_lines=False)


def _scan_checksum(page: Any, pdfium: Any) -> str | None:
    images = list(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    return f"{zlib.crc32(b''.join(bytes(image.get_data()) for image in images)):08x}" if images else None

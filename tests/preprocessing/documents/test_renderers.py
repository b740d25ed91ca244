"""On real files, our words and clause numbers are those that an independent program shows.

Each folder has an `old` and a `new` version. They are from these repositories on GitHub: CommonPaper/CSA and
open-agreements/open-agreements (commonpaper), seriesseed/equity, letsencrypt/website, OpenTermsArchive/pga-versions
(bluesky, spotify), and the comparer's test files in OfficeDev/Open-Xml-PowerTools (wml).
"""

import re
import shutil
import subprocess
from collections import Counter

import pytest

from sift_hf import diff
from sift_hf.preprocessing.documents.document import FURNITURE, UNREAD
from sift_hf.preprocessing.documents.reading import read_document

pytestmark = pytest.mark.slow
MARKDOWN = ["bluesky-terms-format-only", "commonpaper-csa-2.0-2.1", "seriesseed-3.0-3.1", "spotify-privacy-2025"]


@pytest.fixture(scope="module")
def documents(real_data):
    return real_data / "documents"


def output_of(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"there is no {program} on PATH")
    return subprocess.run([program, *map(str, arguments)], check=True, capture_output=True, text=True).stdout


def words(text):
    return re.findall(r"\w+(?:\.\d+)*", UNREAD.sub("", text).lower())


def body_of(document):
    """With its markers, and without what a text export lacks or has only once."""
    return "\n".join(
        " ".join([*(marker.text for marker in block.markers), document.text[slice(*block.span)]])
        for block in document.blocks
        if block.kind not in FURNITURE and not (block.cell and block.cell.is_repeat)
    )


@pytest.fixture(scope="module")
def by_libreoffice(documents, tmp_path_factory):
    """Each Word file, beside its text and its PDF."""
    folder = tmp_path_factory.mktemp("libreoffice")
    files = [shutil.copy(file, folder / f"{file.parent.name}-{file.name}") for file in documents.glob("*/*.docx")]
    for kind in ("txt:Text (encoded):UTF8", "pdf"):
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        output_of("soffice", profile, "--headless", "--convert-to", kind, "--outdir", folder, *files)
    return folder


@pytest.mark.parametrize(
    "name", ["commonpaper-csa-sla-docx", "wml-large", "wml-merged-cells", "wml-nested-table", "wml-hyperlink"]
)
def test_word_has_libreoffices_words_and_numbers_in_order(by_libreoffice, name):
    for file in (by_libreoffice / f"{name}-{version}.docx" for version in ("old", "new")):
        assert words(body_of(read_document(file))) == words(file.with_suffix(".txt").read_text("utf-8-sig"))


def test_word_is_no_change_from_libreoffices_pdf(by_libreoffice):
    """That export shows notes, text boxes, headers and tracked changes too."""
    files = [*by_libreoffice.glob("wml-*-old.docx"), *by_libreoffice.glob("*-redline.docx")]
    assert len(files) > 8
    for file in files:
        assert str(diff(file, file.with_suffix(".pdf"), model=None)) == "No change.", file.name


def test_a_publishers_redline_reads_as_its_new_version(documents):
    folder = documents / "letsencrypt-1.0.1-1.1.1"
    assert str(diff(folder / "redline.docx", folder / "new.pdf", model=None)) == "No change."


@pytest.mark.parametrize("name", ["letsencrypt-1.0.1-1.1.1", "letsencrypt-1.5-1.6"])
def test_pdf_has_pdftotexts_words_and_numbers_in_order(documents, name):
    for file in (documents / name / f"{version}.pdf" for version in ("old", "new")):
        header = r"Version [\d.]+\s+\w+ \w+,? \d{4}\s+Page \d+ of \d+"
        theirs = re.sub(header, "", output_of("pdftotext", "-layout", file, "-"))
        assert words(body_of(read_document(file))) == words(theirs)


@pytest.mark.parametrize("name", MARKDOWN)
def test_markdown_and_html_have_chromiums_words(documents, name, page, tmp_path):
    source, html = documents / name / "new.md", tmp_path / "page.html"
    html.write_text("<meta charset=utf-8>" + output_of("pandoc", "--from=gfm", source), encoding="utf-8")
    page.goto(html.as_uri())
    shown = Counter(words(page.inner_text("body")))  # which has no list's numbers
    for document in map(read_document, (source, html)):
        numbers = Counter(
            word for block in document.blocks for one in block.markers if one.depth for word in words(one.text)
        )
        assert Counter(words(body_of(document))) - numbers == shown


@pytest.mark.parametrize("name", MARKDOWN[:3])
def test_markdown_is_no_change_from_pandocs_word_file_or_chromiums_pdf(documents, name, page, tmp_path):
    source = documents / name / "new.md"
    output_of("pandoc", "--from=gfm", source, "--output", tmp_path / "a.docx")
    page.set_content(output_of("pandoc", "--from=gfm", source))
    page.pdf(path=tmp_path / "a.pdf")
    for other in ("a.docx", "a.pdf"):
        assert str(diff(source, tmp_path / other, model=None)) == "No change.", other

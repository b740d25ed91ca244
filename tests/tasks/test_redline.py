"""The Word redline, read back by other programs."""

import re
import shutil
import subprocess
import zipfile
from collections import Counter

import docx
import pytest
from document_writers import paragraph, run, write_docx
from support import write

from sift_hf import diff
from sift_hf.commands import main

REAL = "commonpaper-csa-sla-docx wml-footnote wml-endnote wml-hyperlink wml-merged-cells wml-nested-table wml-table-row"
OLD = "# Terms\n\n1. Pay within 30 days.\n2. We may end it prior to May.\n3. Keep the <b>&amp; \x1b receipt.\n"
NEW = "# Terms\n\n1. Pay within 60 days.\n2. We may end it before May.\n\nDogs are welcome in the garden.\n"
needs_programs = pytest.mark.skipif(not all(map(shutil.which, ["pandoc", "soffice"])), reason="no pandoc or soffice")


def by_pandoc(path, changes="accept"):
    command = ["pandoc", f"--track-changes={changes}", "--to=plain", "--wrap=none", path]
    return re.findall(r"\w+", subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def words(found):
    """pandoc keeps a rejected paragraph's number, and its empty line, which shifts the lines of a table's cells."""
    return Counter(word for word in found if len(word) > 1 and not word.isdecimal())


def comments(path):
    return [comment.text for comment in docx.Document(path).comments]


@pytest.mark.slow
@needs_programs
def test_from_other_formats_it_is_a_plain_document_with_comments(tmp_path, capsys):
    old, new, output = write(tmp_path / "old.md", OLD), write(tmp_path / "new.md", NEW), tmp_path / "redline.docx"
    main(["diff", str(old), str(new), "--model=none", f"--output={output}"])
    assert capsys.readouterr().out == f"1 changed, 1 added, 1 removed; 1 reworded. It is in {output}.\n"
    assert by_pandoc(output) == re.findall(r"\w+", NEW)
    assert by_pandoc(output, "reject")[:17] == re.findall(r"\w+", OLD)[:17]
    assert sorted(text.splitlines()[0] for text in comments(output)) == [
        "Added",
        "Changed: 30 days → 60 days",
        "Removed",
    ]
    body = zipfile.ZipFile(output).read("word/document.xml").decode()
    commented = [
        re.sub("<[^>]*>", "", found) for found in re.findall("<w:commentRangeStart.*?<w:commentRangeEnd.*?>", body)
    ]
    assert re.search("Pay within (3060|6030) days", commented[0]) and any(
        "Dogs are welcome" in text for text in commented
    )


@pytest.mark.slow
@needs_programs
def test_real_files_give_the_new_text_if_accepted_and_the_old_if_rejected(real_data, tmp_path, caplog):
    for name in REAL.split():
        old, new = (real_data / "documents" / name / f"{version}.docx" for version in ("old", "new"))
        diff(old, new, model=None).save(output := tmp_path / f"{name}.docx")
        assert by_pandoc(output) == by_pandoc(new), name
        assert words(by_pandoc(output, "reject")) == words(by_pandoc(old)), name
        assert "plain document" not in caplog.text, name
        assert comments(output) and docx.Document(output).styles.element.xml.count("<w:style ") >= len(
            docx.Document(new).styles
        )
    # Saved again by LibreOffice, the changes are still tracked.
    profile, files = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", sorted(tmp_path.glob("*.docx"))
    subprocess.run(
        [
            "soffice",
            profile,
            "--headless",
            "--convert-to",
            "docx:MS Word 2007 XML",
            "--outdir",
            tmp_path / "saved",
            *files,
        ],
        check=True,
        capture_output=True,
    )
    for file in files:
        for changes in ("accept", "reject"):
            saved = by_pandoc(tmp_path / "saved" / file.name, changes)
            assert words(saved).keys() == words(by_pandoc(file, changes)).keys(), (file.name, changes)


def test_edits_that_were_left_untracked_are_pointed_out(tmp_path):
    def tracked(old, new, author):
        who = f'w:author="{author}" w:date="2030-01-01T00:00:00Z"'
        return f"<w:del {who}><w:r><w:delText>{old}</w:delText></w:r></w:del><w:ins {who}>{run(new)}</w:ins>"

    def file(name, *paragraphs):
        return write_docx(tmp_path / name, "".join(map(paragraph, paragraphs)))

    ours = run("Keep ") + tracked("a", "the", "us") + run(" receipt for ")
    old = file("old.docx", run("Pay within 30 days."), run("You shall heat it."), ours + run("2 years."))
    new = file(
        "new.docx",
        run("Pay within ") + tracked("30", "60", "them") + run(" days."),
        run("You may heat it."),
        ours + tracked("2", "3", "them") + run(" years."),
        run("Dogs are welcome."),
    )
    result = diff(old, new, model=None)
    assert [one.get("untracked", False) for one in result.passages] == [False, True, False, True]
    assert "2 of these untracked" in result.summary and "Untracked" in result.html
    assert "untracked" not in diff(old, file("plain.docx", run("Pay within 60 days.")), model=None).summary

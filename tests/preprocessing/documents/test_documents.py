"""A document reads the same however it is laid out or saved."""

import textwrap
from html import escape

import pytest
from document_writers import new_pdf, paragraph, run, write_docx
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from support import write

from sift_hf import InputError, diff
from sift_hf.preprocessing.documents import document
from sift_hf.preprocessing.documents.reading import as_document, read_document
from sift_hf.preprocessing.documents.sentences import Sentences

TITLE = "Lease of the flat"
PARAGRAPHS = [
    'Acme Inc. lets the flat (the "Premises") to the tenant under Sec. 4.2(a) of Order No. 5. '
    "The landlord's office is open on weekdays, e.g. Monday. The licence is non-exclusive and final.",
    "The tenant shall: (a) pay the rent; (b) heat the flat; and (c) clean the stairs, as in Section 3. The deposit is "
    "2.5 times the rent - never more - and comes back within 30 days.",
]
ITEMS, TABLE = ["Pets need consent", "Smoking is banned"], [["Room", "Rent"], ["Attic", "300"]]
NOTE = "Rent is due monthly."
PLAIN = "\n\n".join([TITLE, *PARAGRAPHS, "\n".join(f"- {item}" for item in ITEMS), *map("  ".join, TABLE), NOTE])


def differences(old, new):
    result = diff(old, new, model=None)
    return [
        (one["status"], [change["description"] for change in one["changes"]])
        for one in result.passages
        if one["status"] != "same"
    ]


def sentences(text):
    return [sentence.text for sentence in Sentences(as_document(text)).items]


def write_pdf(path, text):
    pdf = new_pdf("Acme lease, draft", size=(90, 55))
    pdf.multi_cell(0, 5, text)
    pdf.output(path)
    assert pdf.pages_count > 2
    return path


def save_as(suffix, folder, edit=("", "")):
    path, cite = folder / f"lease{suffix}", '<w:r><w:footnoteReference w:id="2"/></w:r>'
    title, first, second, note = (text.replace(*edit) for text in (TITLE, *PARAGRAPHS, NOTE))
    table = [[cell.replace(*edit) for cell in row] for row in TABLE]
    if suffix == ".pdf":
        return write_pdf(path, PLAIN.replace(*edit))
    if suffix == ".docx":
        cells = "".join(
            f"<w:tr>{''.join(f'<w:tc><w:p>{run(cell)}</w:p></w:tc>' for cell in row)}</w:tr>" for row in table
        )
        paragraphs = "".join(
            f"<w:p>{run(text)}{cite * (text == first)}</w:p>" for text in (title, first, second, *ITEMS)
        )
        return write_docx(
            path,
            f"{paragraphs}<w:tbl>{cells}</w:tbl>",
            footnotes=f'<w:footnote w:id="2">{paragraph(note)}</w:footnote>',
        )
    if suffix == ".md":
        rows = [f"| {' | '.join(row)} |" for row in (table[0], ["---"] * 2, table[1])]
        blocks = [f"---\nlayout: page\n---\n# {title}", first.replace("flat", "**flat**") + "[^1]", second]
        return write(
            path, "\n\n".join([*blocks, "\n".join(f"* {item}" for item in ITEMS), "\n".join(rows), f"[^1]: {note}"])
        )
    rows = "".join(f"<tr>{''.join(f'<td>{cell}' for cell in row)}" for row in table)
    head = f"<title>Hidden</title><style>p {{}}</style><h1>{title}</h1><p>{escape(first)}<p>{second}"
    return write(path, f"{head}<ul><li>{ITEMS[0]}<li><p>{ITEMS[1]}</ul><table>{rows}</table><div>{note}</div>")


@pytest.mark.parametrize("suffix", [".md", ".html", ".docx", ".pdf"])
def test_another_format_is_no_change_and_its_tables_and_notes_are_compared(suffix, tmp_path):
    assert differences(PLAIN, save_as(suffix, tmp_path)) == []
    assert differences(PLAIN, save_as(suffix, tmp_path, ("300", "900"))) == [("changed", ["300 → 900"])]
    assert differences(PLAIN, save_as(suffix, tmp_path, ("monthly", "weekly"))) == [("changed", ["monthly → weekly"])]


@given(st.integers(18, 120), st.booleans(), st.booleans(), st.sampled_from(["\n", "\r\n"]))
def test_wrapping_and_typography_are_no_change(width, is_typeset, has_hyphens, newline):
    text = PLAIN.replace("landlord", "land-\0lord").replace("deposit", "de-\0posit") if has_hyphens else PLAIN
    blocks = ["\n".join(textwrap.fill(line, width) for line in block.split("\n")) for block in text.split("\n\n")]
    text = "\n\n".join(blocks).replace("-\n\0", "-\n").replace("\0", "\n")
    if is_typeset:
        text = text.replace("fl", "ﬂ").replace('"Premises"', "“Premises”").replace("'", "’").replace("No. ", "No.\xa0")
    assert differences(PLAIN, text.replace("\n", newline)) == []


PIECES = [*"aZé😀\ud800.!?;,\"'(-|\xad", "word", "The rent", "12", " ", " ", "  ", "\n", "\n\n", "\t", "e.g. ", "\f"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


@given(TEXTS, TEXTS)
def test_every_word_of_both_texts_is_in_exactly_one_passage(old, new):
    passages = diff(old, new, model=None).passages
    for text, side in ((old, "old"), (new, "new")):
        covered = [at for passage in passages for start, end in passage[f"{side}_spans"] for at in range(start, end)]
        assert len(covered) == len(set(covered))
        left = "".join(character if at not in covered else " " for at, character in enumerate(text))
        assert "\f" in text or set(left) <= set(
            " \n\t\xad-|.aZ12()"
        )  # white space, rules and markers; pages have headers too
        for change in (change for passage in passages for change in passage["changes"]):
            assert text[slice(*change[f"{side}_span"])] == change[side]
    starts = [passage["new_spans"][0][0] for passage in passages if passage["new_spans"]]
    assert starts == sorted(starts) and differences(new, new) == []


def test_sentences_end_where_a_reader_ends_them():
    assert sentences(PLAIN)[:4] == [
        TITLE,
        'Acme Inc. lets the flat (the "Premises") to the tenant under Sec. 4.2(a) of Order No. 5.',
        "The landlord's office is open on weekdays, e.g. Monday.",
        "The licence is non-exclusive and final.",
    ]
    assert sentences('He said "Go now. Do not wait." It took approx. 5 hours.') == [
        'He said "Go now.',
        'Do not wait."',
        "It took approx. 5 hours.",
    ]
    assert max(map(len, sentences("word " * 2000))) < 1100


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2.5 GB is free.", "3.5 GB is free."),
        ("A. Smith pays.", "B. Smith pays."),
        ("-5 is the limit.", "5 is the limit."),
        ("We re-sign today.", "We resign today."),
        ("A | B | C\nx | Yes | |", "A | B | C\nx | | Yes"),
        ("Run ls | wc.", "Run ls wc."),
        ("18. Proof is required.", "21. Proof is required."),
        ("1. Cats.\n2. Dogs.", "5. Cats.\n6. Dogs."),
        ("- $500\n- $300", "+ $500\n+ $300"),
        tuple(
            "\f".join(f"{name} was billed.\n{state}" for name, state in zip("ABCDEF", states, strict=True))
            for states in (["Paid"] * 3 + ["Due"] * 3, ["Paid"] * 2 + ["Due"] * 4)
        ),
        ("# Port 22", "Port 22"),
        ("Give --force.", "Give -force."),
        ("9.3 Cats.\n\n9.4 Dogs.\n\n7.5 Fish.", "9.3 Cats.\n\n7.4 Dogs.\n\n7.5 Fish."),
        ("```\nif x:\n  go()\n```", "```\nif x:\ngo()\n```"),
        ("Invoice 1001\nAnn pays.\fInvoice 1002\nBob pays.", "Invoice 2001\nAnn pays.\fInvoice 2002\nBob pays."),
        ("It is 10² m.", "It is 102 m."),
        ("Pay the fee under Section\n4. Then leave.", "Pay the fee under Section\n5. Then leave."),
    ],
)
def test_what_only_looks_like_layout_is_shown(old, new):
    assert differences(old, new)


def test_tracked_changes_are_accepted(tmp_path):
    body = f"<w:p>{run('Pay in ')}<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>{run('60')}</w:ins>"
    body += f"<w:moveFrom>{run(' now')}</w:moveFrom>{run(' days')}<w:moveTo>{run(' from now.')}</w:moveTo></w:p>"
    assert read_document(write_docx(tmp_path / "a.docx", body)).text == "Pay in 60 days from now."


def test_files_that_cannot_be_read_are_refused_by_name(tmp_path, monkeypatch):
    Image.new("RGB", (200, 300), "grey").save(tmp_path / "scan.pdf")
    for name, message in [
        ("scan.pdf", "scanned"),
        ("a.pdf", "damaged"),
        ("a.docx", "damaged"),
        ("a.doc", "this is a document"),
    ]:
        if name != "scan.pdf":
            write(tmp_path / name, "Not that kind of file.")
        with pytest.raises(InputError, match=f"{name}: .*{message}"):
            read_document(tmp_path / name)
    for name in ("absent.pdf", "absent.docx", "absent.txt"):
        with pytest.raises(InputError, match=f"{name}: No such file"):
            read_document(tmp_path / name)
    monkeypatch.setattr(document, "MAX_CHARACTERS", 10)
    with pytest.raises(InputError, match=r"long\.txt: the text is over the limit"):
        read_document(write(tmp_path / "long.txt", "Eleven long."))

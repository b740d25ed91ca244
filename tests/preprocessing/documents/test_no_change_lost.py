"""Whatever a reader would see change, `diff` lists."""

import json
from pathlib import Path
from random import Random

import pytest
from document_writers import WRITERS, generate, item, levels, new_pdf, paragraph, run, save, table, write_docx
from PIL import Image
from support import write

from sift_hf import InputError, check, diff
from sift_hf.preprocessing.documents.reading import as_document, read_document

PAIRS = Path(__file__).with_name("pairs")  # invented and model-labelled, but for the text of the GFDL


def listed(result):
    """The texts and descriptions of what was changed, added or removed."""
    return " ".join(
        part
        for one in result.passages
        if one["status"] in ("changed", "added", "removed")
        for part in (
            *(result.old[slice(*span)] for span in one["old_spans"]),
            *(result.new[slice(*span)] for span in one["new_spans"]),
            *(change["description"] for change in one["changes"]),
        )
    )


def blocks(path):
    document = read_document(path)
    return [(block.kind, block.label, " ".join(document.text[slice(*block.span)].split())) for block in document.blocks]


@pytest.mark.parametrize(
    "row", list(map(json.loads, (PAIRS / "pairs.jsonl").read_text().splitlines())), ids=lambda row: row["name"]
)
def test_ordinary_files(row):
    if row["name"] == "pdf-stamped-scan":
        with pytest.raises(InputError, match="scanned"):
            diff(PAIRS / row["old"], PAIRS / row["new"])
        return
    result = diff(PAIRS / row["old"], PAIRS / row["new"])
    assert result.has_changes if row["changed"] else str(result).startswith("No change."), row["why"]
    assert all(words in listed(result) for words in row["shows"])
    assert not any(words in listed(result) for words in row.get("hides", ()))


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(
    "seeds", [range(15), pytest.param(range(15, 200), marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_one_word_that_changes_anywhere_is_listed(suffix, seeds, tmp_path):
    for seed in seeds:
        random = Random(seed)
        document = generate(random)
        old = save(document, tmp_path / f"old{suffix}")
        words = random.choice(random.choice(random.choice(document)[1]))
        place = random.randrange(len(words))
        words[place] = new = str(int(words[place]) + 1) if words[place].isdecimal() else f"{words[place]}x"
        result = diff(old, save(document, tmp_path / f"new{suffix}"), model=None)
        shown = [
            result.new[slice(*span)] for one in result.passages if one["status"] != "same" for span in one["new_spans"]
        ]
        assert new in " ".join(shown) and (len(shown) <= 2 or suffix == ".pdf"), seed


@pytest.mark.parametrize("suffix", [".md", ".html", ".docx", ".pdf"])
def test_a_generated_text_reads_the_same_in_another_format(suffix, tmp_path):
    for seed in range(25):
        document = [block for block in generate(Random(seed)) if block[0] != "note"]
        body = document[1:] if suffix in (".md", ".html") else document[1:-1]
        other = save(document, tmp_path / f"other{suffix}")
        result = diff(save(body, tmp_path / "plain.txt"), other, model=None)
        is_one_page = suffix == ".pdf" and read_document(other).blocks[-1].page == 1  # whose header does not repeat
        assert is_one_page or not result.has_changes, (seed, str(result))


@pytest.mark.parametrize(
    ("suffix", "text", "old", "new", "shown"),
    [
        (".md", "Pay <{}> now.", "Buyer", "Seller", "Seller"),
        (".md", "Give it {}a name.", "<input> and ", "", "<input>"),
        (".md", "Pay at [bank.example](https://{}.example).", "bank", "other", "other.example"),
        (".md", "[Yes](https://{}.example).", "a.example) or [no](https://b", "b.example) or [no](https://a", "places"),
        (".md", "|Plan|Phone|Mail|\n|-|-|-|\n|Basic|{}|", "begins|", "|starts", "starts"),
        (".txt", "Add this much.\n1/{}", "2", "4", "4"),
        (".md", "<script>\n\nPay {}.", "10", "90", "90"),
        (".md", "Use the <del> tag.\n\nPay {}.", "10", "90", "90"),
        (".md", "<!-- open\n\nPay {}.", "10", "90", "90"),
        (".md", "{}. Proof is required.", "18", "21", "21"),
        (".md", "Refund:\n\n{} $500", "-", "+", "500"),
        (".md", "Run `rm {}` first.", "-rf", "-Rf", "-Rf"),
        (".md", "```\nif x:\n{}go()\n```", "    ", "", "indentation"),
        (".md", "```\n{}\n```", "lock()\nwrite()", "write()\nlock()", "order"),
        (".md", "See ![the plan]({}).", "a.png", "b.png", "b.png"),
        (".md", "# Allowed\n\n- Cats\n{}- Snakes", "- Dogs\n\n# Forbidden\n\n", "\n# Forbidden\n\n- Dogs\n", "Dogs"),
        (
            ".md",
            "You may:\n\n- sing\n{}- smoke",
            "- dance\n\nYou must not:\n\n",
            "\nYou must not:\n\n- dance\n",
            "dance",
        ),
        (".md", "Pay now.{}\n\n[^1]: Or later.", "[^1] Leave soon.", " Leave soon.[^1]", "attached"),
        (".txt", "Basic\n\nPrice: ${}", "10\n\nPremium\n\nPrice: $90", "90\n\nPremium\n\nPrice: $10", "90"),
        (".html", "<p>We do <span {}>not</span> pay.", "", "hidden", "not"),
        (".html", "<style>.x {{ {} }}</style><p>We do <b class=x>not</b> pay.", "", "display: none", "not"),
        (".html", "<style>#a {{ display: block }} p {{ display: none }}</style><p id=a>Pay {}.", "10", "90", "90"),
        (".html", "<style>p::before {{ content: '{} ' }}</style><p>days.", "10", "90", "90"),
        (".html", "<ol start={}><li>Cats.<li>Dogs.</ol>", "1", "7", "1. → 7."),
        (".html", "<p>Fee: <input value={}>", "10", "90", "90"),
        (".html", "<p><input type=checkbox {}> Insured", "checked", "", "☐"),
        (".html", "<p>Billed <select><option>monthly<option {}>yearly</select>", "", "selected", "yearly"),
        (".html", "<p>See <img src='data:image/png;base64,{}'>", "AAAA", "BBBB", "unread"),
        (
            ".html",
            "<table><tr><td>Plan<td>Phone<td>Mail<tr><td>Basic<td {}>Yes</table>",
            "",
            "colspan=2",
            "Phone and Mail",
        ),
        (".json", '{{"plans": [{{"name": "Basic", "backups": {}}}]}}', "true", "false", "plans.backups: false"),
        (".json", '{{"price": {}}}', "1.5", '"1.5"', '"1.5"'),
        (
            ".json",
            '[{{"n": "Ann", "pay": {{"x": {}}}}}]',
            '1}}, {"n": "Bob", "pay": {"x": 2',
            '2}}, {"n": "Bob", "pay": {"x": 1',
            "pay.x",
        ),
        (".csv", "Item;Debit;Credit\nRent;{}\n", "500;", ";500", "Credit: 500"),
        (".csv", "Item,Sum\nRent,5\nTotal,{}\n", "5", "6", "Total"),
        (".yaml", "a:\n{}b: 1", "  ", "", "indentation"),
    ],
)
def test_what_is_more_than_words(suffix, text, old, new, shown, tmp_path):
    files = [write(tmp_path / f"{name}{suffix}", text.format(part)) for name, part in (("old", old), ("new", new))]
    assert shown in listed(diff(*files, model=None))


def test_another_list_type_is_listed_and_folded(tmp_path):
    old, new = (write(tmp_path / f"{kind}.html", f"<ol type={kind}><li>Cats.<li>Dogs.</ol>") for kind in "1a")
    result = diff(old, new, model=None)
    assert "2. → b." in str(result) and not result.has_changes


def test_a_page_is_read_in_the_encoding_that_it_declares(tmp_path):
    (tmp_path / "a.html").write_bytes('<meta charset="iso-8859-15"><p>It costs 5 €.'.encode("iso-8859-15"))
    assert read_document(tmp_path / "a.html").text == "It costs 5 €."


def test_a_linked_picture_is_compared_by_its_file(tmp_path):
    for name in ("old", "new"):
        (tmp_path / name).mkdir()
        write(tmp_path / name / "plan.png", name)
        write(tmp_path / name / "a.md", "See ![the plan](plan.png).")
    assert "plan.png is another file" in listed(diff(tmp_path / "old/a.md", tmp_path / "new/a.md", model=None))


def test_words_numbering_goes_on_across_tables_and_through_styles(tmp_path):
    styles = '<w:style w:styleId="H"><w:name w:val="heading 1"/>'
    styles += '<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>'
    numbering = levels(("upperRoman", "Article %1"), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"))
    numbering += '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
    numbering += '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>'
    cite = '<w:r><w:footnoteReference w:id="5"/></w:r>'
    body = paragraph("Rent", '<w:pStyle w:val="H"/>') + item("Pay it.", 1) + table([[item("In cash.", 1)]])
    body += item("by noon;", 2) + item(run("in full.") + cite, 2) + item("Keys.", 0, 2) + item("Lock up.", 1)
    note = f'<w:footnote w:id="5">{paragraph("Or by card.")}</w:footnote>'
    path = write_docx(tmp_path / "a.docx", body, styles=styles, numbering=numbering, footnotes=note)
    assert [label for _, label, _ in blocks(path)] == [
        "Article I",
        "I.1",
        "I.2",
        "I.2(a)",
        "I.2(b)",
        "Article VII",
        "VII.1",
        "I.2(b)",
    ]
    assert read_document(path).blocks[-1].headings == ("Article I Rent",)


def test_word_leaves_out_what_is_hidden_and_page_numbers(tmp_path):
    styles = '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
    runs = [
        run("We do "),
        run("not ", '<w:rStyle w:val="Secret"/>'),
        run("never ", "<w:strike/>"),
        run("pay.", '<w:strike w:val="0"/>'),
    ]
    footer = paragraph(run("Draft, page ") + f'<w:fldSimple w:instr=" PAGE ">{run("3")}</w:fldSimple>')
    path = write_docx(tmp_path / "a.docx", paragraph("".join(runs)), styles=styles, footer=footer)
    assert blocks(path) == [("paragraph", "", "We do pay."), ("footer", "", "Draft,")]


@pytest.mark.parametrize(
    ("body", "files"),
    [
        (paragraph('<w:r><w:fldChar w:fldCharType="begin"/></w:r>') + paragraph("Pay 90."), {}),
        ('<w:altChunk r:id="a.mht"/>', {"a.mht": "Content-Type: text/html\n\n<p>Pay <b>90</b>."}),
        (
            f"<w:sdt><w:sdtPr/><w:sdtContent>{paragraph('Pay 90.')}</w:sdtContent></w:sdt>",
            {},
        ),
        (paragraph("Pay ", "<w:rPr><w:del/></w:rPr>") + paragraph("90."), {}),
    ],
    ids=["a field that never ends", "a web archive", "a content control", "joined paragraphs"],
)
def test_word_reads_what_is_wrapped(body, files, tmp_path):
    assert read_document(write_docx(tmp_path / "a.docx", body, files)).text == "Pay 90."


def test_another_picture_is_unread_and_there_is_no_all_clear(tmp_path):
    body = paragraph("The plan follows.") + paragraph('<w:r><w:drawing><w:blip r:embed="a.png"/></w:drawing></w:r>')
    old, new = (write_docx(tmp_path / f"{name}.docx", body, {"a.png": name}) for name in ("old", "new"))
    result = diff(old, new, model=None)
    assert result.has_changes and "Unread" in result.passages[-1]["note"] and "No change" not in str(result)
    assert str(diff(old, old)) == "No change. Pictures and objects are unread, and were compared by checksum."


def pdf_with(path, draw):
    pdf = new_pdf()
    pdf.text(10, 20, "The tenant pays 500 a month for the flat.")
    draw(pdf)
    pdf.output(path)
    return path


@pytest.mark.parametrize(
    "draw",
    [
        lambda pdf: pdf.image(Image.new("RGB", (9, 9), "red"), 10, 40, 20),
        lambda pdf: pdf.line(10, 40, 40, 60),
        lambda pdf: pdf.rect(35, 16, 10, 5, "F"),
        lambda pdf: (pdf.set_fill_color(255), pdf.rect(35, 16, 10, 5, "F")),
        lambda pdf: pdf.ink_annotation([(30, 30), (50, 60)]),
        lambda pdf: pdf.text_annotation(10, 30, "Make it 900."),
        lambda pdf: pdf.add_text_markup_annotation("StrikeOut", "", [28, 264, 80, 264, 28, 252, 80, 252]),
    ],
    ids=["picture", "drawing", "blacked out", "whited out", "ink", "comment", "strike"],
)
def test_what_is_put_on_a_pdfs_page(draw, tmp_path):
    plain = pdf_with(tmp_path / "old.pdf", lambda pdf: pdf.line(10, 21, 80, 21))
    assert diff(plain, pdf_with(tmp_path / "new.pdf", draw), model=None).has_changes


def test_a_footnotes_mark_in_a_pdf_is_no_digit(tmp_path):
    pdf = new_pdf()
    for position, parts in (
        (20, ["The flat has 90 m", "2", " and its rent is $500", "1", " a month."]),
        (70, ["", "1", " Or less."]),
    ):
        pdf.set_xy(10, position)
        for number, part in enumerate(parts):
            pdf.char_vpos = "SUP" if number % 2 else "LINE"
            pdf.write(text=part)
    pdf.output(tmp_path / "a.pdf")
    assert blocks(tmp_path / "a.pdf") == [
        ("paragraph", "", "The flat has 90 m² and its rent is $500 a month."),
        ("note", "", "Or less."),
    ]


@pytest.mark.parametrize("is_drawn_by_line", [False, True])
def test_a_pdfs_columns_are_read_one_after_the_other(is_drawn_by_line, tmp_path):
    lines = [f"{word} of the words that go on and on" for word in "one two three four five six seven eight".split()]
    pdf, places = new_pdf(), [(row, column) for column in (0, 1) for row in range(4)]
    for row, column in sorted(places) if is_drawn_by_line else places:
        pdf.text(10 + 70 * column, 20 + 5 * row, lines[4 * column + row])
    pdf.output(tmp_path / "a.pdf")
    assert blocks(tmp_path / "a.pdf") == [("paragraph", "", " ".join(lines))]


@pytest.mark.parametrize("borders", ["ALL", "NONE"])
def test_a_pdfs_table_keeps_its_headers_through_wrapped_rows_and_over_pages(borders, tmp_path):
    def ledger(name, last):
        pdf = new_pdf(size=(150, 70))
        with pdf.table(borders_layout=borders, text_align="LEFT", line_height=4.5, padding=1) as drawn:
            rows = [[f"Repairs to the roof and the walls of flat {flat}", "70", ""] for flat in "ABCDEF"]
            for row in [["Item", "Debit", "Credit"], *rows, ["Rent", *last]]:
                drawn.row(row)
        pdf.output(tmp_path / name)
        assert pdf.pages_count > 1
        return tmp_path / name

    result = diff(ledger("old.pdf", ["500", ""]), ledger("new.pdf", ["", "500"]), model=None)
    assert "Rent: 500 moved from Debit to Credit" in listed(result) and str(result).endswith("1 changed.")


def test_records_are_sources(tmp_path):
    shop = {"name": "Oak Cafe", "parking": {"valet": False}, "tags": ["tea", "cake"]}
    for source in (shop, [shop], write(tmp_path / "shop.json", json.dumps(shop))):
        result = check(source, "Oak Cafe has valet parking.")
        evidence = [result.source[slice(*span)] for span in result.sentences[0]["evidence"]]
        assert evidence == ["parking.valet: false", 'name: Oak Cafe | tags: ["tea", "cake"]'] and not result.supported
    with pytest.raises(InputError, match=r"bad\.json, line 2: not valid JSON"):
        as_document(write(tmp_path / "bad.json", '{"a":\n}'))


def test_words_before_a_long_text_without_punctuation_are_one_change():
    random = Random(0)
    text = " ".join(f"w{random.randrange(500)}" for _ in range(20_000))
    assert [
        one["status"] for one in diff(text, f"two words {text}", model=None).passages if one["status"] != "same"
    ] == ["changed"]

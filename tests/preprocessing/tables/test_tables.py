import contextlib
import csv
import gzip
import io
import json
import re

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write

from sift_hf import InputError, read_table
from sift_hf.preprocessing.tables.header import Hints
from sift_hf.preprocessing.tables.reading import read_table_as_written
from sift_hf.preprocessing.tables.writing import OUTPUT_SUFFIXES, write_table
from sift_hf.preprocessing.text_files import read_lines

ROWS = [
    {"id": "007", "text": "Café, “good”; cheap", "score": 3.5},
    {"id": "8", "text": "n/a", "score": 1.0},
    {"id": "9", "text": 'a 5" nail', "score": 0.25},
]
CSV = 'id,text,score\n007,"Café, “good”; cheap",3.5\n8,n/a,1\n9,"a 5"" nail",0.25\n'
TSV = 'id\ttext\tscore\n007\tCafé, “good”; cheap\t3.5\n8\tn/a\t1\n9\ta 5" nail\t0.25\n'
SEMICOLONS = 'id;text;score\n007;"Café, “good”; cheap";3,5\n8;n/a;1\n9;"a 5"" nail";0,25\n'
JSON_LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
FORMS = {
    "clean.csv": CSV,
    "clean.tsv": TSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "unicode.txt": TSV.replace("\n", "\r\n").encode("utf-16"),
    "no-bom.tsv": TSV.encode("utf-16-le"),
    "windows.CSV": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": CSV.replace("\n", "\r"),
    "zipped.csv.gz": gzip.compress(CSV.encode()),
    "semicolons.csv": SEMICOLONS,
    "hint.csv": "sep=;\n" + SEMICOLONS,
    "tabs.csv": TSV,
    "title.csv": "Survey results,,\nExported in May\n\n" + CSV,
    "wide-title.csv": "Survey,exported,2024-05-01\n\n" + CSV,
    "empty-rows.csv": CSV.replace("\n", "\n\n,,\n"),
    "trailing.csv": CSV.replace("\n", ",\n"),
    "spaces.csv": CSV.replace("id,text,score", " id , text,score "),
    "typed.csv": 'id, text, score\n007, "Café, “good”; cheap", 3.5\n8, n/a, 1\n9, a 5" nail, 0.25\n',
    "stray.csv": CSV.replace('"a 5"" nail"', 'a 5" nail'),
    "clean.jsonl": JSON_LINES,
    "lines.json": JSON_LINES.encode("utf-8-sig"),
    "list.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": ROWS}),
    "columns.json": pd.DataFrame(ROWS).to_json(),
    "split.json": pd.DataFrame(ROWS).to_json(orient="split"),
    "clean.parquet": pd.DataFrame(ROWS).astype({"text": "category"}).to_parquet(),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_as_the_clean_one(tmp_path, name):
    assert read_table(write(tmp_path / name, FORMS[name])).to_list() == ROWS


def test_workbook_with_a_title_a_margin_and_a_cover_sheet(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("data")
    for cells in (["Survey"], [], list(ROWS[0]), *(list(row.values()) for row in ROWS), []):
        sheet.append([None, *cells])
    workbook.save(tmp_path / "one.xlsx")
    assert read_table(tmp_path / "one.xlsx").to_list() == ROWS
    workbook.copy_worksheet(sheet)
    workbook.save(tmp_path / "two.xlsx")
    with pytest.raises(InputError, match="several sheets"):
        read_table(tmp_path / "two.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.tsv", 'text\tlabel\n"Open\ta\nclose"\tb\n"Both"\ta\n', ['"Open', 'close"', '"Both"']),
        ("b.csv", 'text,label\n"Open,a\n"x, y",b\n"Hi" she said,a\n', ['"Open', "x, y", '"Hi" she said']),
        ("c.csv", 'label,text\na,"two\nlines"\nb,None\n', ["two\nlines", "None"]),
        ("h.csv", 'text,label\n"Hi,\nthere",a\n', ["Hi,\nthere"]),
        ("d.tsv", 'text\tlabel\n"Say ""hi"""\ta\nplain\tb\n', ['Say "hi"', "plain"]),
        ("e.csv", ",text\n0,1.250 a\n1,b\n", ["1.250 a", "b"]),
        ("f.jsonl", '{"text": "a"}\n\n{"text": 12, "label": [1]}\n', ["a", "12"]),
        ("price.csv", 'text,label\n"It cost 1,200 yen.\nSolid.",a\nBad,b\n', ["It cost 1,200 yen.\nSolid.", "Bad"]),
        ("tab.tsv", '"text"\t"label"\n"Size\tlarge\nFits."\tgood\nBroke.\tbad\n', ["Size\tlarge\nFits.", "Broke."]),
        ("stray.csv", 'text,label\n"Open,a\nMid,b\n12",b\nEnd,a\n', ['"Open', "Mid", '12"', "End"]),
        ("ids.csv", 'id,text\n1,"Open\n\n2,12"\n3,"a, b"\n', ['"Open', '12"', "a, b"]),
        ("across.csv", 'text,b,c,label\n"Open,x,y,a\nMid,12",y,a\nEnd,x,y,a\n', ['"Open', "Mid", "End"]),
        ("letter.csv", 'text,label\n"Hi, Bo\nBye",a\nb,a\n', ["Hi, Bo\nBye", "b"]),
        ("excel.csv", 'text,label\r\n"x,a\ny",a\r\n', ["x,a\ny"]),
        ("word.csv", "text,label\nTax,1\nFee,1\nTip,0\nTotal,1\n", ["Tax", "Fee", "Tip", "Total"]),
        ("short.csv", "id,text,label,note,by\n1,a,x\n2,b,y\n3,c,x,odd\n", ["a", "b", "c"]),
        ("ragged.csv", "id,text,label,note\n1,a,x,odd\n2,b,y\n3,c,x,odd\n", ["a", "b", "c"]),
        ("years.csv", "No.,text,2019\n1,It rained.,4\n", ["It rained."]),
        ("windows.csv", 'text,label\r\n"two\r\nlines",a\r\n', ["two\nlines"]),
        ("quote.csv", "text,label\n'- Hello',a\n", ["'- Hello'"]),
        ("marks.csv", "text\na;b\nc;d\ntext\n", ["a;b", "c;d", "text"]),
        ("lines.txt", 'Good,\tvery.\n"Open, a\n\n12\n', ["Good,\tvery.", '"Open, a', "", "12"]),
        ("one.jsonl", '{"text": "a", "edges": [{"text": "b"}]}', ["a"]),
        ("g.csv", 'text\n"1,250"\n"2,000"\n', ["1,250", "2,000"]),
    ],
)
def test_quotes_and_odd_cells_lose_no_row(tmp_path, name, content, texts):
    assert read_table(write(tmp_path / name, content))["text"] == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\nfine,a\nnot, fine,b\nfine,b\n", "line 3: 3 cells for 2 columns"),
        ("a.tsv", "a\t0.5\tIt rained.\n" * 3 + "a\t1.5\tIt shone.\tweb\n", "line 4: .*--column_names"),
        ("a.csv", "text,text\na,b\n", "line 1: the header has 'text' twice"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.csv", "", "empty"),
        ("a.csv", "text\né\n".encode() + "é\n".encode("cp1252"), "line 3: a character is broken"),
        ("a.csv", b"text\n" + "é\n".encode() * 500 + b"\xe9\n", "line 502: a character is broken"),
        ("a.csv", 'text,other\n"Open,It is.\nclose",It was.\n', "line 2: a quote .* several lines, or be stray"),
        ("a.csv", "id,text,label,by\n1,a,x,me\n2,cut\nin two,y,me\n3,c,x,me\n", "line 3: 2 cells for 4"),
        ("a.csv", "1,It rained.\n2,It shone.\n", "header may be missing"),
        ("a.csv", "text\rFine 🙂\r\ufffd\rShut 🙂".encode()[:-1], "line 4: a character is broken"),
        ("a.jsonl", JSON_LINES + "{oops}\n", "line 4: not valid JSON"),
        ("a.json", "[1]", "row 1: expected an object"),
        ("a.parquet", "text", "not a readable Parquet"),
        ("a.xlsx", "text", "not a readable xlsx"),
        ("a.pkl", "text", "cannot read .pkl files"),
    ],
)
def test_faults_are_named_with_file_and_line(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_table(write(tmp_path / name, content))


@pytest.mark.parametrize(
    ("content", "texts", "message"),
    [
        ("text,label\nTax,0\nTotal,1\n", ["Tax"], "line 3 is a total, and is left out"),
        ("text,label\na,1\nb,0\nTotal:,1\nAverage,50%\n", ["a", "b"], "line 5 is a total"),
        ("id,text,label\n1,a,x\n2,b,y\n\nGrand total\n", ["a", "b"], "line 5 is a total"),
        ("text,label\na,b\ntext,label\nc,d\n", ["a", "c"], "line 3 repeats the header"),
        ("Survey\n\ntext,label\na,b\n", ["a"], "the header is on line 3"),
    ],
)
def test_what_is_doubtful_is_said_each_time(tmp_path, caplog, content, texts, message):
    for _ in range(2):
        caplog.clear()
        assert read_table(write(tmp_path / "a.csv", content))["text"] == texts
        assert re.search(message, caplog.text)


@pytest.mark.parametrize("plain_rows", [0, 10_000])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Wałęsa paid the bank in Łódź.", "cp1250"),
        ("The café in Zürich paid José.", "mac-roman"),
        ("Très déçu à côté", "cp1252"),
        ("It’s fine for the price.", "cp1252"),
        ("Хороший стул", "cp1251"),
        ("良い椅子です", "cp932"),
        ("Très déçu à côté", "utf-16"),
        ("Très déçu à côté", "utf-16-le"),
        ("Très déçu à côté", "utf-16-be"),
        ("é", "utf-8"),
    ],
)
def test_the_letters_come_out_right_however_late_they_come(tmp_path, text, encoding, plain_rows):
    content = "text\n" + "The clerk paid the driver.\n" * plain_rows + text + "\n"
    assert list(read_lines(write(tmp_path / "a.csv", content.encode(encoding))))[-1] == text + "\n"


@pytest.mark.parametrize("text", ["A naïve idea", "It cost £5", "El Niño", "½ cup", "Brontë wrote it"])
def test_one_odd_letter_in_an_english_table_is_windows_1252(tmp_path, text):
    content = f"text,label\n{text},a\nThe food was cold,b\n"
    assert read_table(write(tmp_path / "a.csv", content.encode("cp1252")))["text"][0] == text


DECOYS = ["+AGE-", "~{<:Ky~}", "\x1b$B$3\x1b(B", "<meta charset='cp1251'>", "# coding: cp1252", "%PDF-", "GIF89a", "\n"]


def test_plain_ascii_is_read_without_a_word_on_encodings(tmp_path, caplog):
    caplog.set_level("INFO", "sift_hf")
    assert len(read_table(write(tmp_path / "a.csv", "text,label\nGood.,a\n"))) == 1 and not caplog.text


@given(st.lists(st.sampled_from(DECOYS) | st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff"))))
@settings(max_examples=300)
def test_valid_utf_8_is_never_misread(tmp_path, parts):
    assert "".join(read_lines(write(tmp_path / "a.txt", "".join(parts).encode()))) == "".join(parts)


@pytest.mark.parametrize(("text", "encoding"), [("Хороший стул", "cp1251"), ("良い椅子", "shift_jis")])
def test_an_encoding_can_be_named(tmp_path, text, encoding):
    for name, content in (("a.csv", f"text\n{text}\n"), ("a.txt", text), ("a.jsonl", f'{{"text": "{text}"}}')):
        assert read_table(write(tmp_path / name, content.encode(encoding)), encoding=encoding)["text"] == [text]
    with pytest.raises(InputError, match="is no text encoding"):
        read_table(tmp_path / "a.csv", encoding="base64")


def test_columns_can_be_named_and_short_rows_are_padded(tmp_path):
    expected = {"score": [0.5, 2], "text": ["It rained.", "It shone."], "source": [None, "web"]}
    for header in ("", "Score\tText\tSource\n"):
        file = write(tmp_path / "a.tsv", header + "0.5\tIt rained.\n2\tIt shone.\tweb\n")
        assert read_table(file, column_names=list(expected)).to_dict() == expected


def test_a_sheet_is_chosen_by_its_columns_or_not_at_all(tmp_path, caplog):
    workbook = openpyxl.Workbook()
    for title, rows in (("Info", [["Author", "A"], ["Version", "2"]]), ("Data", [["text"], ["a"], ["b"]])):
        list(map(workbook.create_sheet(title).append, rows))
    workbook.save(tmp_path / "a.xlsx")
    assert read_table_as_written(tmp_path / "a.xlsx", Hints(expected=["text"]))["text"] == ["a", "b"]
    assert "the sheet 'Data' is read, and not ['Info']" in caplog.text
    with pytest.raises(InputError, match=r"several sheets .*Info.*Data"):
        read_table(tmp_path / "a.xlsx")


def test_formulas_without_saved_values_are_refused(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["a", "text"], ["A cat", '=A2&" sat."']):
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match="cell B2: the formulas have no saved values"):
        read_table(tmp_path / "a.xlsx")


@given(st.lists(st.text('ab1 ,;|\t"\n', min_size=1).filter(str.strip), min_size=1, max_size=6), st.integers(0, 2))
@settings(max_examples=200)
def test_valid_rfc_4180_is_read_exactly(tmp_path, texts, others):
    file = io.StringIO()
    rows = [("text", "id", "label"), *((text, "x", "y") for text in texts)]
    csv.writer(file).writerows(row[: 1 + others] for row in rows)
    assert read_table_as_written(write(tmp_path / "a.csv", file.getvalue()), Hints(expected=["text"]))["text"] == texts


@given(
    st.sampled_from(list(FORMS)),
    st.integers(0, 9999),
    st.integers(0, 9),
    st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b"[", b"null"]),
)
@settings(max_examples=500)
@pytest.mark.slow
def test_a_damaged_file_gives_a_table_or_our_error(tmp_path, name, position, length, inserted):
    content = FORMS[name] if isinstance(FORMS[name], bytes) else FORMS[name].encode()
    position %= len(content)
    with contextlib.suppress(InputError):
        assert read_table(
            write(tmp_path / name, content[:position] + inserted + content[position + length :])
        ).to_list()


AWKWARD = [*"a1 ,;\t\r\n\"'=-@é😀\x1b\x85\u2028\uffff", "\r\n", "_x0041_", "_x000D_", "x005F_", "007", "#N/A", "text"]


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
@given(st.lists(st.tuples(*[st.lists(st.sampled_from(AWKWARD), max_size=5).map("".join)] * 2), min_size=1, max_size=4))
def test_predictions_read_back_as_they_were(tmp_path, suffix, pairs):
    rows = [[first, "a", second] for first, second in pairs]
    write_table(tmp_path / f"out{suffix}", ["text", "prediction", "=other"], rows)
    table = read_table_as_written(tmp_path / f"out{suffix}")
    assert (table.column_names, [list(row.values()) for row in table]) == (["text", "prediction", "=other"], rows)


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_numbers_keep_every_digit(tmp_path, suffix):
    write_table(tmp_path / f"out{suffix}", ["id", "score"], [[1234567890123456789, 0.1 + 0.2]])
    assert list(map(str, read_table(tmp_path / f"out{suffix}")[0].values())) == ["1234567890123456789", str(0.1 + 0.2)]


def test_no_written_cell_is_a_formula(tmp_path):
    for suffix in (".csv", ".xlsx"):
        write_table(tmp_path / f"out{suffix}", ["text", "prediction"], [["=1+1", "@a"]])
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "'=1+1,'@a"
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active[2]} == {"s"}


def test_what_a_format_would_lose_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 1 holds a NUL"):
        write_table(tmp_path / "out.csv", ["text"], [["a\0"]])


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = write(tmp_path / "out.csv", "old")
    with pytest.raises(ZeroDivisionError):
        write_table(path, ["a"], ([1 / number] for number in (1, 0)))
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_commas_in_a_single_column_of_prose_are_text(tmp_path):
    texts = ["Good value, fast delivery", "Cheap, but late", "Fine, thanks"]
    assert read_table(write(tmp_path / "a.tsv", "\n".join(["text", *texts]))).to_dict() == {"text": texts}


def test_signs_alone_are_written_as_they_are(tmp_path):
    write_table(tmp_path / "a.tsv", ["label"], [["+"], ["-"], ["-A1"]])
    assert (tmp_path / "a.tsv").read_text().split() == ["label", "+", "-", "'-A1"]

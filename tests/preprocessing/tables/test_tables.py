import contextlib
import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write

from sift_hf import InputError, read_table
from sift_hf.preprocessing.tables.reading import read_table_as_written
from sift_hf.preprocessing.tables.writing import OUTPUT_SUFFIXES, write_table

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
        ("g.csv", 'text\n"1,250"\n"2,000"\n', ["1,250", "2,000"]),
    ],
)
def test_quotes_and_odd_cells_lose_no_row(tmp_path, name, content, texts):
    assert read_table(write(tmp_path / name, content))["text"] == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,label\nfine,a\nnot, fine,b\nfine,b\n", "line 3: 3 cells where the header has 2"),
        ("a.csv", 'text,label\n"Open,a\nclose",b\n', "line 2: a quote here may be a stray one"),
        ("a.csv", 'text,label\n"x, y",a\n"Open,a\nclose",b\n', "line 3: a quote here may be a stray one"),
        ("a.csv", "text,score\na,1\nTotal,1\n", "line 3: this last row is a total"),
        ("a.csv", "text,text\na,b\n", "line 1: the header has 'text' twice"),
        ("a.csv", "text,label\na,b\ntext,label\n", "line 3: the header is repeated"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.csv", "", "empty"),
        ("a.csv", "text\né\n".encode() + "é\n".encode("cp1252"), "line 3: .*mixes encodings"),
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


@given(st.lists(st.text('ab ,;\t"\n', min_size=1).filter(str.strip), min_size=1, max_size=6), st.sampled_from(",;\t"))
@settings(max_examples=200)
def test_a_standard_file_is_read_exactly_or_refused_as_ambiguous(tmp_path, texts, delimiter):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("id", "text", "label"), *(("x", text, "y") for text in texts)])
    try:
        assert read_table(write(tmp_path / "a.csv", file.getvalue()))["text"] == texts
    except InputError as error:
        assert "may be a stray one" in str(error)


@given(
    st.sampled_from(list(FORMS)),
    st.integers(0, 9999),
    st.integers(0, 9),
    st.binary(max_size=3) | st.sampled_from([b'"', b"\n", b"[", b"null"]),
)
@settings(max_examples=500)
def test_a_damaged_file_gives_a_table_or_our_error(tmp_path, name, position, length, inserted):
    content = FORMS[name] if isinstance(FORMS[name], bytes) else FORMS[name].encode()
    position %= len(content)
    with contextlib.suppress(InputError):
        assert read_table(
            write(tmp_path / name, content[:position] + inserted + content[position + length :])
        ).to_list()


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_written_text_stays_text(tmp_path, suffix):
    texts, path = ["=1+1", "007", 'a\t"b",\nc', "-5", "é"], tmp_path / f"out{suffix}"
    write_table(path, ["text", "other"], [(text, "x") for text in texts])
    guard = "'" if suffix in (".csv", ".tsv") else ""
    assert read_table_as_written(path)["text"] == [guard + texts[0], *texts[1:]]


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

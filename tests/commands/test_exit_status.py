"""The status 0 is earned, 1 means a finding, and every failure is 2."""

import io
import json
import os
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import httpx
import pytest
from support import failure, json_lines, write

from sift_hf import read_table
from sift_hf.commands import main

OLD, NEW = "Pay within 30 days.", "Pay within 60 days."
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))
COMMAND = Path(sys.executable).with_name("sift-hf")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def status(*arguments):
    try:
        main(list(map(str, arguments)))
    except SystemExit as stop:
        return stop.code
    return 0


def pipe(content):
    """As a shell's <(…) gives it."""
    reading, writing = os.pipe()

    def feed():
        with os.fdopen(writing, "wb") as file:
            file.write(content if isinstance(content, bytes) else content.encode())

    threading.Thread(target=feed, daemon=True).start()
    return f"/dev/fd/{reading}"


def give_standard_input(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_pipes_are_read_whole(encoding):
    same = "The flat is small.\n\n" * 50
    old, new = ((same + text).encode(encoding) for text in (OLD, NEW))
    assert status("diff", pipe(old), pipe(new), "--exit-code", "--model=none") == 1
    assert status("diff", pipe(old), pipe(old), "--exit-code", "--model=none") == 0
    assert status("check", pipe("The flat is small."), pipe(old), OLD, "--exit-code") == 0


def test_a_pipe_has_the_format_of_the_file_beside_it():
    text = "# Terms\n\nPay within **30** days, as [agreed](a.html).\n"
    assert status("diff", pipe(text), write(Path("terms.md"), text), "--exit-code", "--model=none") == 0


@pytest.mark.parametrize(
    "table", [f"source,summary\n{OLD},{NEW}\n", json.dumps({"source": OLD, "summary": NEW})], ids=["csv", "json"]
)
def test_a_dash_is_standard_input(monkeypatch, table):
    give_standard_input(monkeypatch, NEW)
    assert status("diff", write(Path("old.txt"), OLD), "-", "--exit-code", "--model=none") == 1
    give_standard_input(monkeypatch, table)
    assert status("check", "--file", "-", "--exit-code") == 1


def test_pipes_that_cannot_give_an_answer_are_refused():
    assert "given twice" in failure("diff", "-", "/dev/stdin")
    assert "both versions are empty" in failure("diff", pipe(""), pipe(""))
    assert "both versions are empty" in failure("diff", "", "")
    assert "save it as a file" in failure("train", "--train_file", pipe("text,label\n"), "--do_train", "--output_dir=a")


@pytest.mark.parametrize(
    "name", ["summary.json", "out/summary", "Master Services Agreement v1.docx", "./my summary", "C:\\a", "notes.org"]
)
def test_what_looks_like_a_path_must_be_there(name):
    assert f"{name}: there is no such file" in failure("check", write(Path("article.txt"), OLD), name)
    assert "no such file" in failure("diff", name, name, "--exit-code")
    assert status("diff", name, name, "--exit-code", "--literal") == 0


@pytest.mark.parametrize("text", ["Yes.", "24/7", "N/A", "3.5", "Buy and/or sell", "Write to a@b.com", "a/b " * 99])
def test_a_text_is_no_path(text):
    assert status("diff", text, text, "--exit-code") == 0


def test_an_unknown_encoding():
    for texts in ([OLD, NEW], [write(Path("a.txt"), OLD)] * 2):
        assert "no text encoding" in failure("diff", *texts, "--encoding=nosuch")


def test_a_file_of_another_type_is_named_with_those_that_are_read():
    with zipfile.ZipFile("deck.pptx", "w") as deck:
        deck.writestr("ppt/presentation.xml", "<p/>")
    files = {"deck.pptx": "a slide deck", write(Path("scan"), PNG): "an image", write(Path("a.txt"), PNG): "an image"}
    for name, kind in files.items():
        message = failure("diff", name, name)
        assert f"{name}: this is {kind}" in message and "Word (.docx) or PDF" in message
    assert "an image (.png). Give a .csv" in failure("duplicates", write(Path("rows.csv"), PNG))
    assert status("diff", *[write(Path("cars.txt"), "BMW sells GIFs.")] * 2, "--exit-code") == 0


def test_a_dropped_download(monkeypatch, tmp_path):
    def drop(*_, **__):
        raise httpx.RemoteProtocolError("peer closed connection")

    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    monkeypatch.setattr("sift_hf.inference.ready.hf_hub_download", drop)
    assert "cannot be downloaded: peer closed" in failure("predict", "supported", OLD, NEW, "--device=cpu")
    monkeypatch.setattr("transformers.PreTrainedConfig.get_config_dict", drop)
    assert "peer closed" in failure("predict", "you/model", OLD, NEW)


def test_a_fault_of_our_own_is_no_finding(monkeypatch, capsys):
    monkeypatch.setattr("sift_hf.commands.diff.diff", lambda *_, **__: 1 / 0)
    assert status("diff", OLD, NEW, "--exit-code") == 2 and "ZeroDivisionError" in capsys.readouterr().err


@pytest.mark.slow
def test_output_that_is_lost_is_a_failure():
    reading, writing = os.pipe()
    os.close(reading)
    with Path("/dev/full").open("w") as full:
        for output in (writing, full):
            command = [COMMAND, "diff", OLD, NEW, "--exit-code", "--model=none"]
            result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True)
            assert result.returncode == 2 and "Traceback" not in result.stderr


def test_a_bad_row_has_its_own_error_and_the_others_go_on():
    contexts = [[OLD], [], None, OLD, ["", OLD], [" "], [OLD]]
    rows = [{"contexts": one, "answer": OLD if row < 6 else None} for row, one in enumerate(contexts)]
    message = failure("check", "--file", json_lines(Path("in.jsonl"), rows), "--output=out.jsonl")
    assert "in.jsonl, row 2, column 'contexts': the text is missing. 4 of 7 rows failed" in message
    written = read_table("out.jsonl")
    assert written["supported"][:] == [True, False, False, True, True, False, False]
    assert [score is None for score in written["score"]] == [bool(error) for error in written["error"]]
    assert "column 'answer'" in written[6]["error"]


def test_no_verdict_passes_on_text_that_the_model_cannot_read(capsys):
    pairs = [
        ("这种药是安全的。", "这种药是不安全的。"),
        ("Арендатор платит за свет.", "Арендатор не платит за свет."),
        ("Es ist gut.", "Es ist nicht gut."),
        ("The doctor said that the drug is 安全.", "The doctor said that the drug is 危险."),
    ]
    for pair in pairs:
        assert status("check", *pair, "--exit-code", "--json") == 1
        assert json.loads(capsys.readouterr().out)["score"] == 0
        assert status("diff", *pair, "--exit-code") == 1
        capsys.readouterr()
    assert status("check", "Beijing (北京) is the capital of China.", "Beijing is the capital.", "--exit-code") == 0
    lines = write(Path("texts.txt"), "\n".join([text for pair in pairs for text in pair] + [pairs[0][0]]))
    assert "not English" in failure("duplicates", lines, "--threshold=0", "--output=pairs.jsonl")
    assert [(pair["first_row"], pair["second_row"]) for pair in read_table("pairs.jsonl")] == [(1, 9)]

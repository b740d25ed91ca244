"""The commands lose none of a user's data, and leave no copy of it."""

import os
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import datasets
import openpyxl
import pytest
from huggingface_hub.constants import HF_HOME
from support import failure, run_python, write

from sift_hf import read_table
from sift_hf.commands import main
from sift_hf.preprocessing.tables.writing import write_table

SECRET = "Zyzzyva"
TABLE = f"source,summary\n{SECRET} pays.,{SECRET} pays.\nIt rains.,{SECRET} runs.\n"
JOBS = [
    ["check", "--file", "in.csv"],
    ["duplicates", "in.csv", "--text_column_names=summary"],
    ["predict", "supported", "--file", "in.csv", "--text_column_names=source,summary"],
]
each_job = pytest.mark.parametrize("job", JOBS, ids=lambda job: job[0])


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(Path("in.csv"), TABLE)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path / "cache"


@each_job
def test_an_output_never_replaces_an_input(job, table):
    Path("link.csv").symlink_to(table)
    os.link(table, "twin.csv")
    for name in ("in.csv", table.resolve(), "link.csv", "twin.csv"):
        assert "is an input too" in failure(*job, "--output", name, "--overwrite")
    assert table.read_text() == TABLE


def test_other_writes_that_would_lose_something_are_refused(table):
    old = write(Path("old.md"), "Pay.")
    assert "is an input too" in failure("diff", old, write(Path("new.md"), "Go."), "--output", old, "--overwrite")
    assert "is an input too" in failure(*JOBS[0], "--to_label", table, "--overwrite")
    assert "is an input too" in failure("parse", write(Path("a.jsonl"), "{}"), "--output=a.jsonl", "--overwrite")
    assert "another output" in failure(*JOBS[0], "--output=x.csv", "--to_label=./x.csv")
    workbook = openpyxl.Workbook()
    workbook.create_sheet("Notes")
    workbook.save("book.xlsx")
    assert "several sheets" in failure(*JOBS[0], "--output=book.xlsx", "--overwrite")


@each_job
def test_a_job_leaves_no_copy_of_its_table_and_no_stale_shards(job, cache):
    for stale in (Path("out.csv.shards-0123456789abcdef"), cache / "sift_hf/shards-0123456789abcdef"):
        stale.mkdir(parents=True)
        write(stale / "checking-0-2.json", SECRET)
    main([*job, "--output=out.csv"])
    main(job)
    assert {path.name for path in Path().rglob("*") if path.is_file()} == {"in.csv", "out.csv"}


def test_what_training_caches_is_private(train, pairs, cache):
    (cache / "sift_hf").mkdir(0o755, parents=True)
    train(**pairs, graph_dim=8)
    copies = [path for path in cache.rglob("*") if path.suffix in (".arrow", ".sqlite")]
    assert len(copies) > 3 and {stat.S_IMODE(path.stat().st_mode) for path in copies} == {0o600}
    assert stat.S_IMODE((cache / "sift_hf").stat().st_mode) == 0o700


def test_formula_guards_do_not_come_back_as_text():
    texts = ["=SUM is the total.", "-5 is the total."]
    write_table(Path("in.jsonl"), ["source", "summary"], [texts])
    main(["check", "--file=in.jsonl", "--output=out.csv", "--to_label=label.csv"])
    for name in ("out.csv", "label.csv"):
        assert "'=SUM" in Path(name).read_text() and list(read_table(name)[0].values())[:2] == texts


@pytest.mark.parametrize("name", ["rows.csv", "rows.xlsx"])
def test_a_blank_row_keeps_its_place_in_predictions(name):
    write_table(Path(name), ["sentence1", "sentence2"], [["Ann pays."] * 2, ["", ""], ["It rains."] * 2, ["", ""]])
    main(["predict", "supported", "--file", name, "--output=out.jsonl"])
    assert read_table("out.jsonl")["prediction"][:] == ["supported", None, "supported"]


def test_an_empty_line_between_rows_is_left_out_with_a_message(capsys):
    write(Path("in.csv"), TABLE.replace("\nIt", "\n\nIt"))
    main([*JOBS[2], "--output=out.jsonl"])
    assert (
        len(read_table("out.jsonl")) == 2
        and "blank rows are left out: 1, the first on line 3" in capsys.readouterr().err
    )


@pytest.mark.slow
def test_onnx_runtime_records_nothing_and_keeps_to_the_cores_that_it_is_given(tmp_path, monkeypatch):
    for name in ("ORT_DISABLE_TELEMETRY", "OMP_NUM_THREADS"):
        monkeypatch.delenv(name)
    script = """
import os
os.sched_setaffinity(0, [core := max(os.sched_getaffinity(0))])
from sift_hf import check
assert check("Ann paid Bob.", "Ann paid Bob.").supported
assert all(os.sched_getaffinity(int(thread)) == {core} for thread in os.listdir("/proc/self/task"))
"""
    home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": str(tmp_path / "home"), "HF_HOME": HF_HOME}
    (tmp_path / "home").mkdir()
    run_python("-c", script, env=home)
    assert not [path for path in (tmp_path / "home").rglob("*") if path.is_file()]


@pytest.mark.slow
def test_two_equal_runs_at_once_both_finish():
    write_table(Path("in.csv"), ["source", "summary"], [[f"Pay {row} euros."] * 2 for row in range(100)])
    command = [Path(sys.executable).with_name("sift-hf"), *JOBS[0]]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0] and first == second and first.count(b"\n") == 101

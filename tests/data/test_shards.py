import itertools
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from support import run_python

from sift_hf import read_table
from sift_hf.commands import main
from sift_hf.data.shards import Shards
from sift_hf.demo.demos import generate_pairs
from sift_hf.preprocessing.tables.writing import write_table

# Small shards, and a record of who wrote which.
SCRIPT = """
import glob, os, sys, time
from sift_hf.commands import _check_table, predict
from sift_hf.tasks.duplicates import search
from sift_hf.data.shards import Shards
from sift_hf.commands import main
predict.ROWS_AT_ONCE = _check_table._SHARD_ROWS = search._EMBEDDED_AT_ONCE = search._JUDGED_AT_ONCE = 3
write = Shards._write
def noted(self, stage, *rest):
    open(f"{stage}-by-{os.environ['RANK']}", "w").close()
    while stage in ("Predicting", "Checking") and len(glob.glob(f"{stage}-by-*")) < 2:
        time.sleep(0.1)  # or the quicker process would take them all
    write(self, stage, *rest)
Shards._write = noted
for command in sys.argv[1:]:
    main([*command.split(), "--output", command.split()[0] + ".jsonl"])
"""


def run(folder, identity, compute):
    with Shards(folder / "out.csv", identity) as shards:
        return list(shards.run("Stage", 5, 2, compute)())


def interrupt(folder, identity):
    def compute(rows):
        if rows.start:
            raise KeyboardInterrupt
        return "kept"

    with pytest.raises(KeyboardInterrupt):
        run(folder, identity, compute)


def test_only_the_same_job_goes_on_from_its_shards(tmp_path):
    for identity, first in (("a", "kept"), ("b", 2)):
        interrupt(tmp_path, "a")
        assert run(tmp_path, identity, len) == [first, 2, 1] and not list(tmp_path.iterdir())


def test_a_damaged_shard_is_done_again(tmp_path):
    interrupt(tmp_path, "a")
    next(tmp_path.rglob("*.json")).write_text('"ke')
    assert run(tmp_path, "a", len) == [2, 2, 1]


def test_a_job_that_ends_leaves_the_shards_that_an_equal_one_still_needs(tmp_path):
    counter = itertools.count()
    with Shards(tmp_path / "out.csv", "a") as slower:
        read = slower.run("Stage", 5, 2, lambda rows: next(counter))
        assert run(tmp_path, "a", None) == list(read()) == [0, 1, 2]
    assert not list(tmp_path.iterdir())


def test_no_process_waits_while_there_is_work(tmp_path):
    others_are_done = threading.Event()

    def compute(rows):
        if rows.start == 4:
            others_are_done.set()
        return rows.start > 0 or others_are_done.wait(60)

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda _: run(tmp_path, "a", compute), range(2))) == [[True] * 3] * 2


def test_parquet_takes_a_column_whose_first_batch_is_empty(tmp_path):
    rows = [[number, None if number < 2500 else [{"a": number / 2}]] for number in range(2600)]
    write_table(tmp_path / "rows.parquet", ["n", "found"], iter(rows))
    assert [list(row.values()) for row in read_table(tmp_path / "rows.parquet")] == rows


@pytest.mark.slow
def test_two_processes_give_the_rows_of_one(tmp_path, monkeypatch):
    write_table(tmp_path / "in.csv", ["source", "summary", "label"], generate_pairs("train", 8))
    write_table(tmp_path / "texts.csv", ["text"], [[text] for pair in generate_pairs("train", 8) for text in pair[:2]])
    commands = [
        "predict supported --file in.csv --text_column_names source,summary --batch_size 3",
        "check --file in.csv",
        "duplicates texts.csv",
    ]
    (tmp_path / "job.py").write_text(SCRIPT)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = f"--multi_gpu --num_processes 2 --num_machines 1 --main_process_ip 127.0.0.1 --main_process_port {port}"
    environment = {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    run_python("-m", "accelerate.commands.launch", *launch.split(), "job.py", *commands, cwd=tmp_path, env=environment)
    assert all((tmp_path / f"{stage}-by-{rank}").exists() for stage in ("Predicting", "Checking") for rank in "01")
    assert not list(tmp_path.glob("*shards*"))
    monkeypatch.chdir(tmp_path)
    for command in commands:
        main([*command.split(), "--output", "alone.jsonl", "--overwrite"])
        alone, together = (pd.read_json(f"{name}.jsonl", lines=True) for name in ("alone", command.split()[0]))
        pd.testing.assert_frame_equal(alone, together, atol=1e-4, check_exact=False)

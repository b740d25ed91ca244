import socket

import pandas as pd
import pytest
from support import run_python

from sift_hf import read_table
from sift_hf.demo.training import generate_pairs
from sift_hf.jobs.shards import Shards
from sift_hf.launcher import main
from sift_hf.preprocessing.tables.writing import write_table

# Small shards, and a record of who wrote which.
SCRIPT = """
import os, sys
from sift_hf.commands import _check_table, predict
from sift_hf.deduplicating import search
from sift_hf.jobs.shards import Shards
from sift_hf.launcher import main
predict.ROWS_AT_ONCE = _check_table._SHARD_ROWS = search._EMBEDDED_AT_ONCE = search._JUDGED_AT_ONCE = 3
write = Shards._write
def noted(self, stage, *rest):
    open(f"{stage}-by-{os.environ['RANK']}", "w").close()
    write(self, stage, *rest)
Shards._write = noted
for command in sys.argv[1:]:
    main([*command.split(), "--output", command.split()[0] + ".jsonl"])
"""


def test_shards_of_another_job_are_not_taken(tmp_path):
    def run(identity, value):
        return list(Shards(tmp_path / "out.csv", identity).run("Stage", 5, 2, lambda rows: [value] * len(rows))())

    assert run("a", 1) == run("a", 2) == [[1, 1], [1, 1], [1]] != run("b", 2)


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
    stages = ("Predicting", "Checking", "Embedding", "Judging")
    assert all((tmp_path / f"{stage}-by-{rank}").exists() for stage in stages for rank in "01")
    assert not list(tmp_path.glob("*shards*"))
    monkeypatch.chdir(tmp_path)
    for command in commands:
        main([*command.split(), "--output", "alone.jsonl", "--overwrite"])
        alone, together = (pd.read_json(f"{name}.jsonl", lines=True) for name in ("alone", command.split()[0]))
        pd.testing.assert_frame_equal(alone, together, atol=1e-4, check_exact=False)

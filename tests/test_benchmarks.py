from support import flags, run_python, write_pairs


def test_the_speed_benchmark_prints_every_ratio(encoder, tmp_path):
    (tmp_path / "RTE").mkdir()
    table = tmp_path / write_pairs(tmp_path / "RTE", "train", 64)
    table.write_text(table.read_text().replace("premise\thypothesis", "sentence1\tsentence2"))
    options = flags(tasks="rte", encoder=encoder, rounds=1, graph_dim=8, num_bases=2)
    rows = [
        line for line in run_python("benchmarks/speed.py", tmp_path, *options).stdout.splitlines() if "| rte" in line
    ]
    assert len(rows) == 10 and all(float(row.split("|")[-2]) > 0 for row in rows)

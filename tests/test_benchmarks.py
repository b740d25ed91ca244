from support import flags, run_python, write, write_pairs


def test_the_speed_benchmark_prints_every_ratio(encoder, tmp_path):
    (tmp_path / "RTE").mkdir()
    table = tmp_path / write_pairs(tmp_path / "RTE", "train", 64)
    table.write_text(table.read_text().replace("premise\thypothesis", "sentence1\tsentence2"))
    options = flags(tasks="rte", encoder=encoder, rounds=1, graph_dim=8, num_bases=2)
    rows = [
        line for line in run_python("benchmarks/speed.py", tmp_path, *options).stdout.splitlines() if "| rte" in line
    ]
    assert len(rows) == 12 and all(float(row.split("|")[-2]) > 0 for row in rows)


def test_the_scale_benchmark_measures_each_source_of_graphs(encoder, tmp_path):
    table = write(tmp_path / "pairs.csv", "sentence1,sentence2\nDogs bark.,They make noise.\n")
    output = run_python("benchmarks/scale.py", table, *flags(sizes=30, encoder=encoder)).stdout
    rows = [line.strip("| ").split(" | ") for line in output.splitlines()[2:]]
    assert [row[:2] for row in rows] == [["stand-in", "30"], ["file", "30"]]
    assert all(0.1 < float(row[-2]) < 100 for row in rows)  # gigabytes, whatever unit the system counts in
    assert all(0 < float(row[-1]) <= float(row[-2]) for row in rows)

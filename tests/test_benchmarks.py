import runpy
import sys

import datasets
from support import ROOT, flags, run_python, write, write_pairs

from sift_hf import read_table


def run_in_process(script, *arguments, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
    runpy.run_path(str(ROOT / "benchmarks" / script), run_name="__main__")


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


def test_the_few_shot_benchmark_scores_the_matcher_and_its_control(encoder, tmp_path, monkeypatch, capsys):
    files = [tmp_path / write_pairs(tmp_path, split, 24) for split in ("train", "validation")]
    run_in_process("few_shot.py", *files, *flags(per_class=8, samples=2, encoder=encoder), monkeypatch=monkeypatch)
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines()[-2:]]
    matcher, word_order = (float(score.split()[0]) for _, score in rows)
    assert matcher > 90 and word_order < matcher


def test_the_halves_of_hans_share_no_subcase(tmp_path, monkeypatch):
    rows = "".join(f"a {row}\tb\tentailment\tcase{row // 15}\n" for row in range(60))
    file = write(tmp_path / "hans.txt", "sentence1\tsentence2\tgold_label\tsubcase\n" + rows)
    run_in_process("hans_files.py", file, file, tmp_path, monkeypatch=monkeypatch)
    subcases = [set(read_table(tmp_path / f"{name}.tsv")["subcase"]) for name in ("train-half", "test-other-half")]
    assert subcases == [{"case0", "case2"}, {"case1", "case3"}]


def test_the_growth_benchmark_measures_each_case(monkeypatch, capsys):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", datasets.config.HF_DATASETS_CACHE)  # which it changes
    run_in_process("growth.py", "--scale=0.05", monkeypatch=monkeypatch)
    ratios = [float(line.split("|")[-2]) for line in capsys.readouterr().out.splitlines()[2:]]
    assert len(ratios) == 3 and min(ratios) > 0 and ratios[-1] > 1

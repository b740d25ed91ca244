import bz2
import importlib
import runpy
import sys
from unittest.mock import Mock

import datasets
import pytest
import torch
from support import ROOT, flags, needs_onednn, run_python, write, write_pairs

from sift_hf import read_table, write_graphs
from sift_hf.modeling.cpu_precision import choose_precision


def run_in_process(script, *arguments, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
    runpy.run_path(str(ROOT / "benchmarks" / script), run_name="__main__")


@pytest.mark.slow
def test_the_speed_benchmark_prints_every_ratio(encoder, tmp_path, monkeypatch, capsys):
    (tmp_path / "RTE").mkdir()
    table = tmp_path / write_pairs(tmp_path / "RTE", "train", 64)
    table.write_text(table.read_text().replace("premise\thypothesis", "sentence1\tsentence2"))
    options = flags(tasks="rte", encoder=encoder, rounds=1, graph_dim=8, num_bases=2)
    run_in_process("speed.py", tmp_path, *options, monkeypatch=monkeypatch)
    rows = [line for line in capsys.readouterr().out.splitlines() if "| rte" in line]
    assert len(rows) == 8 and all(float(row.split("|")[-2]) > 0 for row in rows)


@needs_onednn
@pytest.mark.slow
def test_the_race_against_stock_runs_every_contender(encoder, tmp_path, monkeypatch, capsys):
    (tmp_path / "RTE").mkdir()
    table = tmp_path / write_pairs(tmp_path / "RTE", "train", 96)
    table.write_text(table.read_text().replace("premise\thypothesis", "sentence1\tsentence2"))
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    turns = importlib.import_module("turns")

    def in_this_process(contenders, rounds):  # a process for each would take minutes
        seconds = {}
        for name, contender in contenders.items():
            clock = Mock(recv=Mock(side_effect=[True] * (turns.WARM_UP_ROUNDS + rounds) + [False]))
            with pytest.raises(SystemExit):
                contender(turns.Turns(clock, turns.WARM_UP_ROUNDS + rounds))
            seconds[name] = clock.send.call_args.args[0]
        return seconds

    monkeypatch.setattr(turns, "take_turns", in_this_process)
    monkeypatch.setattr(importlib.import_module("contenders"), "LIMIT_PRODUCTS", 1)
    options = flags(tasks="rte", encoder=encoder, rounds=1)
    run_in_process("against_stock.py", tmp_path, *options, monkeypatch=monkeypatch)
    rows = [line.split("|") for line in capsys.readouterr().out.splitlines() if line.startswith("| rte")]
    has_bfloat16 = choose_precision("auto", torch.device("cpu")) == "bfloat16"
    assert len(rows) == (11 if has_bfloat16 else 8) and all(float(row[-3]) > 0 for row in rows)


def test_contenders_take_turns_in_processes_of_their_own(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    seconds = importlib.import_module("turns").take_turns({"one": list, "other": list}, rounds=1)
    assert list(seconds) == ["one", "other"] and min(seconds.values()) > 0


@needs_onednn
@pytest.mark.slow
def test_the_agreement_benchmark_sets_each_precision_against_float32(trained, pairs, dm, tmp_path, monkeypatch, capsys):
    texts = ["The judge called the pilot."]
    write_graphs(tmp_path / "bank.mrp", zip(texts, dm(texts), strict=True))
    files = [trained, pairs["validation_file"], tmp_path / "bank.mrp"]
    run_in_process("agreement.py", *files, "--text_column_names", "premise", "hypothesis", monkeypatch=monkeypatch)
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines()[-3:]]
    assert rows[0][:3] == ["float32", "100.0%", "0.0000"] and [row[-1] for row in rows] == ["100.00"] * 3


@pytest.mark.slow
def test_the_scale_benchmark_measures_each_source_of_graphs(encoder, tmp_path):
    table = write(tmp_path / "pairs.csv", "sentence1,sentence2\nDogs bark.,They make noise.\n")
    output = run_python("benchmarks/scale.py", table, *flags(sizes=30, encoder=encoder)).stdout
    rows = [line.strip("| ").split(" | ") for line in output.splitlines()[2:]]
    assert [row[:2] for row in rows] == [["stand-in", "30"], ["file", "30"]]
    assert all(0.1 < float(row[-2]) < 100 for row in rows)  # gigabytes, whatever unit the system counts in
    assert all(0 < float(row[-1]) <= float(row[-2]) for row in rows)


@pytest.mark.slow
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


def test_the_parsers_text_is_prose_without_repeats_or_test_sentences(tmp_path, monkeypatch):
    page = "<w><text>== Cats ==\n[[Cat|Cats]] hunt small birds.&lt;ref&gt;A note&lt;/ref&gt;</text></w>"
    sources = {
        "mnli-train.tsv": "sentence1\tsentence2\nThe judge left early. Too short.\tTHE JUDGE LEFT EARLY!\n",
        "qnli-train.tsv": "question\tsentence\nWho called the pilot?\tThe actor called the pilot.\n",
        "enwiki.xml.bz2": bz2.compress(page.encode()),
        "sotu/1790.txt": "I embrace with great satisfaction the opportunity.",
        "sotu/1999.txt": "Our union is strong. Among the first to study the dialects was Lomonosov in 1755.",
        "reviews/yelp.json": '[{"text": "The soup was cold."}]',
        "python/faq/a.txt": "Use a :class:`list` for that.\n\nSet x = y and go on.",
        "wordnet/data.verb": '1 run | move fast; "She runs to the shop"',
        "wordnet/data.adv": "",
    }
    for name, content in sources.items():
        (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
        write(tmp_path / name, content)
    held_out = write(tmp_path / "dev.amr", "# ::snt the actor called the pilot .\n")
    bank = write(
        tmp_path / "test.amr", "# ::snt Among the first to study the dialects was Lomonosov.\n(s / study-01)\n"
    )
    without = ["--without", held_out, "--without_banks", bank]
    run_in_process("parser_text.py", tmp_path, tmp_path / "out.txt", *without, monkeypatch=monkeypatch)
    assert (tmp_path / "out.txt").read_text().splitlines() == [
        "The judge left early.",
        "Who called the pilot?",
        "Cats hunt small birds.",
        "Our union is strong.",
        "The soup was cold.",
        "Use a list for that.",
        "She runs to the shop",
    ]

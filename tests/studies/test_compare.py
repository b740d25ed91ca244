import json
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from support import chain_graph, edge_task, flags, json_lines, make_model, make_other_encoder, write_pairs
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from sift_hf import InputError, SemanticGraphCollator, compare
from sift_hf.commands import main
from sift_hf.studies.compare import job
from sift_hf.studies.compare.results import NO_DIFFERENCE, compare_runs, gold_labels
from sift_hf.studies.compare.systems import make_systems
from sift_hf.studies.compare.wording import Wording
from sift_hf.training.finetuning.metrics import task_metric

HOSTILE = '<script>alert("x")</script>'


@pytest.fixture
def options(encoder, pairs, tmp_path):
    return {
        "model_name_or_path": encoder,
        **pairs,
        "output_dir": tmp_path / "out",
        "max_steps": 3,
        "disable_tqdm": True,
    }


def tags_of(page):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(page)
    return found


@pytest.mark.slow
def test_finds_a_gain_that_only_the_edges_give_and_keeps_text_as_text(encoder, tmp_path, caplog):
    rows = [{**row, "text": f"{row['text']} {HOSTILE}", "label": row["label"] + HOSTILE} for row in edge_task(0, 500)]
    shared = {"encoder_mode": "static", "graph_dim": 32, "max_steps": 80, "learning_rate": 1e-2, "disable_tqdm": True}
    files = {"train_file": json_lines(tmp_path / "a.jsonl", rows), "output_dir": tmp_path / "out"}
    command = flags(model_name_or_path=encoder, validation_split=0.3, **shared, **files)
    main(["compare", *command, "--systems", "edgeless", f"{HOSTILE}=--graph_layer rgcn", "shuffled"])

    assert "Expect about" in caplog.text
    [part] = json.loads((tmp_path / "out/results.json").read_text())["comparisons"]
    verdicts = {(found["system"], found["reference"]): found["verdict"] for found in part["differences"]}
    assert verdicts == {
        (HOSTILE, "edgeless"): "better",
        ("shuffled", "edgeless"): "no detectable difference",
        (HOSTILE, "shuffled"): "better",
    }
    assert [name for name, found in part["systems"].items() if found["beats_constant_guess"]] == [HOSTILE]
    page, markdown = ((tmp_path / "out" / name).read_text() for name in ("report.html", "results.md"))
    low, high = map(float, re.search(r"shuffled − edgeless \| \S+ \| (\S+) to (\S+)", markdown).groups())
    assert low < -3 and high > 3  # though both guess nearly alike, 152 rows cannot show that they are equal
    assert "<script" not in markdown
    tags = tags_of(page)
    assert "&lt;script&gt;" in page and sum(tag == "svg" for tag, _ in tags) > 3
    assert not any(tag in ("script", "link", "img") or {"src", "href"} & set(attributes) for tag, attributes in tags)
    assert {path.suffix for path in (tmp_path / "out").rglob("*.*")} == {".json", ".md", ".html"}


@pytest.mark.slow
def test_within_a_seed_all_systems_see_the_same_rows_in_the_same_order(options, judge_encoders, monkeypatch):
    runs, train, collate = [], job.train_once, SemanticGraphCollator.__call__
    tokenizer = AutoTokenizer.from_pretrained(options["model_name_or_path"])

    def words_of(ids):
        """The baseline puts no space before a text, so its ids differ."""
        return tokenizer.decode(ids).replace(" ", "")

    monkeypatch.setattr(job, "train_once", lambda *args: runs.append([]) or train(*args))
    monkeypatch.setattr(
        SemanticGraphCollator,
        "__call__",
        lambda self, rows: runs[-1].append([words_of(row.get("input_ids", [])) for row in rows]) or collate(self, rows),
    )
    options |= {"validation_file": None, "max_steps": -1, "num_train_epochs": 2, "per_device_train_batch_size": 4}
    results = compare(**options, **judge_encoders, validation_split=0.25, graph_dim=8, seeds=[1, 2], train_sizes=[8, 4])
    assert [part["train_size"] for part in results["comparisons"]] == [4, 8]
    assert list(results["systems"]) == ["baseline", "sift", "shuffled", "judge"]
    first, second = runs[8:11], runs[12:15]
    assert first == first[:1] * 3 and second == second[:1] * 3
    assert first[0][:-1] != second[0][:-1] and first[0][-1] == second[0][-1]  # the held-out rows never change
    assert "<title>accuracy by training rows" in (options["output_dir"] / "report.html").read_text()


def test_goes_on_where_it_stopped_and_mixes_in_nothing_else(options, tmp_path, monkeypatch):
    options |= {"systems": ["baseline"], "seeds": [1]}
    compare(**options)
    trained, train = [], job.train_once
    monkeypatch.setattr(
        job, "train_once", lambda run, *args: trained.append((run.system.name, run.seed)) or train(run, *args)
    )
    compare(**options | {"systems": ["light", "baseline"], "seeds": [1, 2]})
    assert trained == [("light", 1), ("baseline", 2), ("light", 2)]
    before = (tmp_path / "out/results.json").read_text()
    for change, message in (
        ({"learning_rate": 0.5}, "learning_rate 2e-05, not 0.5"),
        ({"learning_rate": 0.5, "seeds": [7]}, "learning_rate 2e-05, not 0.5"),
        ({"max_eval_samples": 5}, "rows_sha256"),
        ({"best_epoch": True}, "best_epoch"),
        ({"neftune_noise_alpha": 5}, "neftune_noise_alpha None, not 5"),
        ({"systems": {"light": {"sift_variant": "light", "graph_dim": 8}}}, "graph_dim 256, not 8"),
    ):
        with pytest.raises(InputError, match=message):
            compare(**options | change)
    assert (len(trained), (tmp_path / "out/results.json").read_text()) == (3, before)


@pytest.mark.slow
def test_the_best_epoch_is_labelled_optimistic_and_looking_changes_no_run(encoder, tmp_path):
    texts = [f"the judge {'was ' * (row % 5)}" for row in range(20)]
    rows = [{"text": text, "text_graph": chain_graph(text), "label": row % 7 / 2} for row, text in enumerate(texts)]
    file = json_lines(tmp_path / "a.jsonl", rows)
    options = {"model_name_or_path": encoder, "train_file": file, "validation_file": file, "metric_name": "mse"}
    options |= {"systems": ["baseline", "sift"], "seeds": [1], "num_train_epochs": 4, "learning_rate": 0.3}
    last = compare(**options, output_dir=tmp_path / "last")["comparisons"][0]
    best = compare(**options, output_dir=tmp_path / "best", best_epoch=True)["comparisons"][0]
    for name in ("baseline", "sift"):
        curve = json.loads((tmp_path / f"best/runs/{name}.all.seed1.json").read_text())["validation_by_epoch"]
        assert (last["systems"][name]["mean"], best["systems"][name]["mean"]) == pytest.approx(
            (curve[-1], min(curve)), 1e-3
        )
    assert best["systems"] != last["systems"]
    assert last["differences"][0]["verdict"] == "one seed cannot tell"
    assert ["optimistic" in (tmp_path / name / "results.md").read_text() for name in ("last", "best")] == [False, True]


def test_a_system_from_a_checkpoint_with_another_label_order_is_scored_by_name(options, encoder, tmp_path):
    for part in make_model(encoder, sift_variant="baseline", id2label={0: "not_entailment", 1: "entailment"}):
        part.save_pretrained(tmp_path / "reversed")
    systems = {
        "baseline": "--learning_rate 0",
        "warm": {"model_name_or_path": tmp_path / "reversed", "sift_variant": "baseline"},
    }
    results = compare(**options, systems=systems, seeds=[1])
    assert results["systems"]["baseline"]["sift_variant"] == "baseline"
    run = json.loads((tmp_path / "out/runs/warm.all.seed1.json").read_text())
    assert run["labels"] == ["not_entailment", "entailment"]
    assert results["comparisons"][0]["systems"]["warm"]["mean"] == run["splits"]["validation"]["scores"]["accuracy"]


def test_no_detectable_difference_comes_with_the_smallest_that_could_have_shown():
    found = {"mean": 0.01, "interval": [-0.015, 0.035], "smallest_detectable": 0.025, "verdict": NO_DIFFERENCE}
    _, [row] = Wording({"metric": "accuracy"}).differences(
        {"differences": [{"system": "a", "reference": "b", **found}]}
    )
    assert row == ["a − b", "+1.0", "-1.5 to +3.5", f"{NO_DIFFERENCE}; these runs could have shown one of 2.5 or more"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"systems": ["sift", "sfit"]}, "a system is one of sift, light"),
        ({"systems": ["a=--graph_dimm 3"]}, "system 'a': there is no flag --graph_dimm"),
        ({"systems": ["a=--seed 3"]}, "all systems share --seed"),
        ({"systems": ["sift", "sift"]}, "a name of its own"),
        ({"systems": ["sift", "a=--graph_dim 256"]}, "sift and a have the same settings"),
        ({"systems": {"a": 3}}, "expected its flags or a dict"),
        ({"sift_variant": "light"}, "make another system"),
        ({"systems": ["sift", "a=--max_eval_samples 3"]}, "the same texts and labels"),
        ({"systems": ["sift", "a=--parser missing.mrp"]}, "missing.mrp"),
        ({"encoder_mode": "static"}, "system 'baseline': encoder_mode static goes only"),
        ({"seeds": [1, 1]}, "different whole numbers"),
        ({"train_sizes": [99]}, "more than the 32 training rows"),
        ({"load_best_model_at_end": True}, "no weights"),
    ],
)
def test_mistakes_are_refused_before_any_training(options, change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        compare(**options | change)
    assert not options["output_dir"].exists()


def test_a_checkpoints_order_of_classes_does_not_move_the_held_out_rows(encoder, tmp_path):
    classifier = make_other_encoder(
        tmp_path / "turned", "bert", AutoModelForSequenceClassification, id2label={0: "not_entailment", 1: "entailment"}
    )
    shared = {"train_file": write_pairs(tmp_path, "train", 41), "validation_split": 0.2, "sift_variant": "baseline"}
    systems = {"new": {"model_name_or_path": encoder}, "turned": {"model_name_or_path": classifier}}
    new, turned = (system.data for system in make_systems(systems, shared))
    assert new.labels.names[::-1] == turned.labels.names
    assert new.splits["validation"].to_list() == turned.splits["validation"].to_list()


def test_what_is_recommended_beats_a_constant_guess_if_anything_does(encoder, pairs, tmp_path):
    shared = {**pairs, "validation_file": write_pairs(tmp_path, "validation", 400), "model_name_or_path": encoder}
    systems = make_systems(["baseline", "matcher"], shared)
    labels, gold = systems[0].data.labels, gold_labels(systems[0].data, "validation")

    def runs(*accuracies):
        guesses = (np.where(np.arange(400) < 400 * accuracy, gold, 1 - gold) for accuracy in accuracies)
        return [{"labels": labels.names, "splits": {"validation": {"predictions": one}}} for one in guesses]

    steady_and_lucky = {"baseline": runs(0.7, 0.7, 0.7), "matcher": runs(1.0, 1.0, 0.3)}
    part = compare_runs(systems, steady_and_lucky, "validation", task_metric(None, labels, None))
    assert [found["beats_constant_guess"] for found in part["systems"].values()] == [True, False]
    assert part["ranking"][0] == "baseline"

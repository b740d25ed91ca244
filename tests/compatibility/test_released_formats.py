"""What a release saved still opens, resumes and gives its old results. `make_fixtures.py` wrote the archive."""

import json
import tarfile
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModel, AutoProcessor, pipeline

from sift_hf import compare, finetune, load_parser, read_table
from sift_hf.comparison import job

MODELS = "sift light parallel frozen static gcn gat shuffled edgeless baseline hidden frozen-baseline frozen-hidden"


@pytest.fixture
def expected(tmp_path, monkeypatch):
    """Works in a fresh copy of the archive."""
    with tarfile.open(Path(__file__).with_name("release-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


def assert_logits(folder, expected, logits, tolerance=1e-5):
    graphs, count = expected["graphs"]["parser"], len(expected["texts"])
    processor = AutoProcessor.from_pretrained(folder)
    inputs = processor(expected["texts"], expected["pairs"], graphs[:count], graphs[count:], return_tensors="pt")
    model, report = AutoModel.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values())
    torch.testing.assert_close(model(**inputs).logits, torch.tensor(logits), atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", MODELS.split())
def test_a_checkpoint_gives_its_old_logits_and_keeps_them_when_saved_again(expected, name):
    assert_logits(f"models/{name}", expected, expected["logits"][name])
    for auto_class in (AutoModel, AutoProcessor):
        auto_class.from_pretrained(f"models/{name}").save_pretrained("again")
    assert_logits("again", expected, expected["logits"][name])


@pytest.mark.parametrize("name", ["parser", "parser/int8"])
def test_a_parser_gives_its_old_graphs(expected, name):
    parser = load_parser(name)
    assert parser(expected["texts"] + expected["pairs"]) == expected["graphs"][name]
    assert parser.fingerprint == expected["fingerprints"][name]


def test_a_checkpoints_own_pipeline_runs_on_this_releases_model(expected):
    classify = pipeline("sentiment-analysis", model="models/sift", trust_remote_code=True, function_to_apply="none")
    answer = classify({"text": expected["texts"][0], "text_pair": expected["pairs"][0]})
    assert answer["score"] == pytest.approx(max(expected["logits"]["sift"][0]), abs=1e-5)


def test_a_checkpoints_own_parser_gives_its_old_graphs(expected):
    parser = AutoModel.from_pretrained("models/sift").parser
    assert parser(expected["texts"] + expected["pairs"]) == expected["graphs"]["parser"]


@pytest.mark.parametrize(
    "source", [{"dataset_name": "columns"}, {"train_file": "columns.jsonl"}, {"train_file": "columns.parquet"}], ids=str
)
def test_graph_columns_score_as_the_texts_that_they_came_from(expected, source):
    options = {"model_name_or_path": "models/sift", "validation_split": 0.5, "do_eval": True}
    from_columns = finetune(**options, **source, output_dir="columns-out")
    from_texts = finetune(**options, train_file="train.tsv", output_dir="texts-out")
    assert from_columns["eval_loss"] == pytest.approx(from_texts["eval_loss"], abs=1e-6)


def test_graph_columns_read_whole(expected):
    rows = read_table("columns.parquet")
    assert len(rows) == 32 and rows.to_list() == read_table("columns.jsonl").to_list()
    assert rows[0]["premise_graph"]["relations"] == load_parser("parser")([rows[0]["premise"]])[0]["relations"]


def test_half_a_run_ends_where_the_whole_one_did(expected, caplog):
    with caplog.at_level("INFO", "sift_hf"):
        finetune(**expected["run"]["options"], output_dir="half-run")
    assert "Resuming from half-run/checkpoint-2" in caplog.text
    assert_logits("half-run", expected, expected["run"]["logits"], 1e-3)  # Adam magnifies another processor's rounding


def test_a_study_repeats_no_run_and_keeps_its_scores(expected, monkeypatch):
    before = json.loads(Path("study/results.json").read_text())
    trained, train = [], job.train_once
    monkeypatch.setattr(
        job, "train_once", lambda run, *args: trained.append((run.system.name, run.seed)) or train(run, *args)
    )
    after = compare(**expected["study"], output_dir="study")
    assert not trained and after["systems"] == before["systems"]
    assert after["comparisons"][0]["systems"] == before["comparisons"][0]["systems"]
    Path("study/runs/sift.all.seed2.json").rename("first-try.json")
    compare(**expected["study"] | {"systems": ["sift"]}, output_dir="study")
    assert trained == [("sift", 2)]
    first, second = (
        json.loads(Path(name).read_text()) for name in ("first-try.json", "study/runs/sift.all.seed2.json")
    )
    assert second["training_loss"] == pytest.approx(first["training_loss"], abs=1e-3)  # the model that it began with


def test_a_format_1_model_is_saved_without_int8_which_its_release_would_misread(expected):
    model = AutoModel.from_pretrained("models/sift")
    model.set_parser(load_parser("parser/int8"))
    model.save_pretrained("again")
    assert torch.int8 not in {tensor.dtype for tensor in load_file("again/model.safetensors").values()}

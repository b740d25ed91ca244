"""What a release saved still opens, resumes and gives its old results. `make_fixtures.py` wrote the archives."""

import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from transformers import AutoModel, AutoProcessor, pipeline

from sift_hf import compare, finetune, load_model, load_parser, read_table
from sift_hf.commands import main
from sift_hf.modeling import match_lexicon
from sift_hf.studies.compare import job

PAPERS = "sift light parallel frozen static gcn gat shuffled edgeless baseline hidden frozen-baseline frozen-hidden"
LATER = "int8-parser bert kept-head matcher matcher-of-scores matcher-of-lists matched matched-baseline"
CHECKPOINTS = [(1, name) for name in PAPERS.split()] + [(2, name) for name in f"{PAPERS} {LATER}".split()]
CHECKPOINTS += [(3, name) for name in "sift light bert matcher matched judge matcher-of-edits".split()]
each_release = pytest.mark.parametrize("release", [1, 2, 3])


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    for release in (1, 2, 3):
        with tarfile.open(Path(__file__).with_name(f"release-{release}.tar.xz")) as archive:
            archive.extractall(folder / str(release), filter="data")
    return folder


@pytest.fixture
def release():
    return 2


@pytest.fixture
def expected(archives, release, tmp_path, monkeypatch):
    """Works in a fresh copy of the archive. Its models are only read, so they are shared."""
    shutil.copytree(archives / str(release), tmp_path, ignore=shutil.ignore_patterns("models"), dirs_exist_ok=True)
    (tmp_path / "models").symlink_to(archives / str(release) / "models")
    monkeypatch.chdir(tmp_path)
    return read_json("expected.json")


def read_json(path):
    return json.loads(Path(path).read_text())


def inputs_for(folder, expected, kind="pt"):
    graphs, count = expected["graphs"]["parser"], len(expected["texts"])
    processor = AutoProcessor.from_pretrained(folder)
    return processor(expected["texts"], expected["pairs"], graphs[:count], graphs[count:], return_tensors=kind)


def assert_logits(folder, expected, logits, tolerance=1e-5):
    model, report = AutoModel.from_pretrained(folder, output_loading_info=True)
    assert not any(report.values())
    found = model(**inputs_for(folder, expected)).logits
    torch.testing.assert_close(found, torch.tensor(logits), atol=tolerance, rtol=0)


@pytest.mark.parametrize(("release", "name"), CHECKPOINTS)
def test_a_checkpoint_gives_its_old_logits_and_keeps_them_when_saved_again(expected, name):
    assert_logits(f"models/{name}", expected, expected["logits"][name])
    for auto_class in (AutoModel, AutoProcessor):
        auto_class.from_pretrained(f"models/{name}").save_pretrained("again")
    assert_logits("again", expected, expected["logits"][name])


@each_release
def test_a_parser_gives_its_old_graphs(expected):
    for name, graphs in expected["graphs"].items():
        parser = load_parser(name)
        assert parser(expected["texts"] + expected["pairs"]) == graphs
        assert parser.fingerprint == expected["fingerprints"][name]


@pytest.mark.parametrize(("release", "name"), [(1, "sift"), (2, "matched"), (3, "judge")])
def test_the_pipeline_of_a_checkpoint_runs_on_this_releases_model(expected, name):
    classify = pipeline("sentiment-analysis", model=f"models/{name}", trust_remote_code=True, function_to_apply="none")
    answer = classify({"text": expected["texts"][0], "text_pair": expected["pairs"][0]})
    assert answer["score"] == pytest.approx(max(expected["logits"][name][0]), abs=1e-5)


@pytest.mark.parametrize(("release", "name", "source"), [(1, "sift", "parser"), (2, "int8-parser", "parser/int8")])
def test_a_checkpoints_own_parser_gives_its_old_graphs(expected, name, source):
    parser = AutoModel.from_pretrained(f"models/{name}").parser
    assert parser(expected["texts"] + expected["pairs"]) == expected["graphs"][source]


@pytest.mark.parametrize(("release", "name"), [(2, "matcher"), (2, "matched"), (3, "matcher")])
def test_a_model_that_matches_gives_its_old_explanations(expected, name):
    main(["predict", f"models/{name}", "--file=validation.tsv", "--explain", "--output=now.jsonl"])
    for now, then in zip(read_table("now.jsonl"), read_table(f"explained-{name}.jsonl"), strict=True):
        assert now["prediction"] == then["prediction"]
        assert now["contributions"] == pytest.approx(then["contributions"], abs=1e-4)
        assert len(now["edges"]) == len(then["edges"])


@pytest.mark.parametrize("release", [3])
@pytest.mark.parametrize(
    "name",
    [
        "models/judge",
        "models/matcher-of-edits",
        "judge-onnx",
        "judge-int8",
        "matcher-onnx",
        "supported",
    ],
)
def test_every_family_of_evidence_gives_its_old_probabilities(expected, name):
    found = load_model(name, device="cpu").predict_proba(*zip(*expected["edits"], strict=True))
    tolerance = 0.02 if name.endswith("int8") else 1e-3  # another processor rounds some activations the other way
    np.testing.assert_allclose(np.log(found), np.log(expected["probabilities"][name]), atol=tolerance)


@pytest.mark.parametrize("release", [3])
@pytest.mark.parametrize("name", ["models/judge", "models/matcher-of-edits", "judge-onnx", "supported"])
def test_a_newer_lexicon_moves_no_stored_model(expected, name, monkeypatch):
    bundled = match_lexicon._bundled_lists
    newer = bundled("1") | {"senses": [], "negations": ""}
    monkeypatch.setattr(match_lexicon, "NEWEST_LEXICON", "2")
    monkeypatch.setattr(match_lexicon, "_bundled_lists", lambda name: newer if name == "2" else bundled(name))
    monkeypatch.setattr(match_lexicon, "_bundled", match_lexicon._bundled.__wrapped__)
    found = load_model(name, device="cpu").predict_proba(*zip(*expected["edits"], strict=True))
    np.testing.assert_allclose(np.log(found), np.log(expected["probabilities"][name]), atol=1e-3)


@pytest.mark.parametrize("release", [3])
def test_a_checkpoint_is_saved_with_its_word_lists_and_reads_those(expected):
    for auto_class in (AutoModel, AutoProcessor):
        auto_class.from_pretrained("models/matcher-of-edits").save_pretrained("again")
    config, texts = read_json("again/config.json"), list(zip(*expected["edits"], strict=True))
    assert config["lexicon"] == match_lexicon.word_lists("1")
    config["lexicon"]["senses"] = []
    Path("again/config.json").write_text(json.dumps(config))
    assert not np.allclose(
        load_model("again").predict_proba(*texts), expected["probabilities"]["models/matcher-of-edits"], atol=1e-3
    )


NEWER_FIELDS = ("place", "makes_claim", "question", "is_claim", "citations", "rule")


def layout_of(value):
    """The keys and types of a result, without the scores that a better model may change."""
    if isinstance(value, dict):
        return {name: layout_of(item) for name, item in value.items() if name not in NEWER_FIELDS}
    return [layout_of(item) for item in value[:1]] if isinstance(value, list) else type(value)


@pytest.mark.parametrize("release", [3])
def test_the_jobs_result_files_open_and_todays_have_their_fields(expected):
    for name, command in expected["results"].items():
        main([*command, name])
        read = read_json if name.endswith(".json") else lambda path: read_table(path).to_list()
        assert read(f"results/{name}") and layout_of(read(name)) == layout_of(read(f"results/{name}")), name
    assert read_table("results/checked.parquet").to_list() == read_table("results/checked.jsonl").to_list()


@pytest.mark.parametrize("release", [2, 3])
def test_an_onnx_export_gives_its_old_logits_through_this_releases_processor(expected):
    [logits] = onnxruntime.InferenceSession("onnx/model.onnx").run(None, dict(inputs_for("onnx", expected, "np")))
    torch.testing.assert_close(torch.tensor(logits), torch.tensor(expected["logits"]["matched"]), atol=1e-4, rtol=0)


@each_release
@pytest.mark.parametrize(
    "source", [{"dataset_name": "columns"}, {"train_file": "columns.jsonl"}, {"train_file": "columns.parquet"}], ids=str
)
def test_graph_columns_score_as_the_texts_that_they_came_from(expected, source):
    options = {"model_name_or_path": "models/sift", "validation_split": 0.5, "do_eval": True}
    from_columns = finetune(**options, **source, output_dir="columns-out")
    from_texts = finetune(**options, train_file="train.tsv", output_dir="texts-out")
    assert from_columns["eval_loss"] == pytest.approx(from_texts["eval_loss"], abs=1e-6)


@each_release
def test_graph_columns_read_whole(expected):
    rows = read_table("columns.parquet")
    assert len(rows) == 32 and rows.to_list() == read_table("columns.jsonl").to_list()
    assert rows[0]["premise_graph"]["relations"] == load_parser("parser")([rows[0]["premise"]])[0]["relations"]


def test_columns_of_the_bundled_parser_give_a_model_that_carries_it(expected):
    finetune(
        model_name_or_path="encoder",
        train_file="dm-columns.parquet",
        sift_variant="matcher",
        do_train=True,
        output_dir="out",
    )
    assert AutoModel.from_pretrained("out").parser.fingerprint == expected["fingerprints"]["dm:2"]


@pytest.mark.parametrize(("release", "name"), [(1, None), (2, "sift"), (2, "matched"), (3, "matched")])
def test_half_a_run_ends_where_the_whole_one_did(expected, name, caplog):
    run, folder = (expected["runs"][name], f"half-runs/{name}") if name else (expected["run"], "half-run")
    with caplog.at_level("INFO", "sift_hf"):
        finetune(**run["options"], output_dir=folder)
    assert f"Resuming from {folder}/checkpoint-2" in caplog.text
    assert_logits(folder, expected, run["logits"], 1e-3)  # Adam magnifies another processor's rounding


@pytest.mark.parametrize(
    ("release", "name", "lost"),
    [
        (1, "study", "sift.all.seed2"),
        (2, "study", "matched.all.seed2"),
        (2, "study-of-folds", "matcher.all.seed1.fold2"),
        (2, "study-of-a-split", "matcher.all.seed2"),
        (3, "study-of-folds", "matcher.all.seed1.fold2"),
        (3, "study-of-a-split", "matcher.all.seed2"),
    ],
)
@pytest.mark.slow
def test_a_study_repeats_no_run_and_keeps_its_scores(expected, name, lost, monkeypatch):
    options = expected["studies"][name] if "studies" in expected else expected["study"]
    before = read_json(f"{name}/results.json")
    trained, train = [], job.train_once
    monkeypatch.setattr(job, "train_once", lambda run, *args: trained.append(run.system.name) or train(run, *args))
    after = compare(**options, output_dir=name)
    assert not trained and after["systems"].keys() == before["systems"].keys()
    for system, scores in before["comparisons"][0]["systems"].items():
        before["systems"][system].pop("checkpoint_format", None)
        assert after["systems"][system].items() >= before["systems"][system].items()
        assert after["comparisons"][0]["systems"][system]["by_seed"] == scores["by_seed"]

    system, file = lost.partition(".")[0], Path(name, "runs", f"{lost}.json")
    first = read_json(file)
    file.unlink()
    compare(**options | {"systems": [system]}, output_dir=name)
    assert trained == [system]
    second = read_json(file)  # the model and the rows that the study began with
    assert second["training_loss"] == pytest.approx(first["training_loss"], abs=1e-3)
    assert second["splits"]["validation"]["predictions"] == first["splits"]["validation"]["predictions"]


@pytest.mark.slow
@pytest.mark.parametrize("release", [3])
def test_a_study_of_ready_models_repeats_no_run(expected, monkeypatch):
    name = "study-of-ready-models"
    before = read_json(f"{name}/results.json")["comparisons"][0]["systems"]
    monkeypatch.setattr(job, "train_once", lambda *_: pytest.fail("a run was repeated"))
    after = compare(**expected["studies"][name], output_dir=name)["comparisons"][0]["systems"]
    assert all(after[system]["by_seed"] == scores["by_seed"] for system, scores in before.items()) and len(before) == 2


@pytest.mark.parametrize("release", [1])
def test_an_old_model_is_saved_in_todays_format_which_its_release_refuses_and_cannot_misread(expected):
    AutoModel.from_pretrained("models/sift").save_pretrained("again")
    saved = read_json("again/config.json")
    assert (saved["format_version"], saved["prefix_space"]) == (4, False)

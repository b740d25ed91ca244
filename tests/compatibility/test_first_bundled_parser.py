"""What began when "dm" was `dm:1` goes on with that parser."""

import json
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import flags
from transformers import AutoModel, Trainer

from sift_hf import compare, finetune, load_parser
from sift_hf.commands import main
from sift_hf.modeling.modeling_parser import BiaffineParser
from sift_hf.parsers.bundled import FINGERPRINTS, NEWEST

RELEASED = "biaffine-8dd98ce51be59ede"


@contextmanager
def as_released():
    with pytest.MonkeyPatch.context() as patch:
        for module in ("parsers.bundled", "parsers.loading"):
            patch.setattr(f"sift_hf.{module}.NEWEST", "dm:1")
        yield


def carried_by(folder):
    return AutoModel.from_pretrained(folder).parser.fingerprint


@pytest.fixture(scope="module")
def job(encoder, pairs):
    return {**pairs, "model_name_or_path": encoder, "graph_dim": 8, "max_steps": 2, "disable_tqdm": True}


def test_it_is_the_parser_of_the_release():
    assert load_parser("dm:1").fingerprint == RELEASED


@pytest.mark.parametrize(("options", "has_details"), [({}, True), ({"parser": "dm"}, False)])
@pytest.mark.slow
def test_half_a_run_goes_on_with_it(job, tmp_path, monkeypatch, options, has_details):
    steps, step = [], Trainer.training_step

    def stop_once(trainer, *args):
        steps.append(trainer.state.global_step)
        if steps == [0, 1]:
            raise KeyboardInterrupt
        return step(trainer, *args)

    monkeypatch.setattr(Trainer, "training_step", stop_once)
    options = {**job, **options, "save_steps": 1, "output_dir": tmp_path}
    with as_released(), pytest.raises(KeyboardInterrupt):
        finetune(**options)
    if not has_details:  # as release 0.1.0 wrote it
        record = json.loads((tmp_path / "_run.json").read_text())
        del record["details"], record["conventions"]
        record["format_version"] = 1
        (tmp_path / "_run.json").write_text(json.dumps(record))
    finetune(**options)
    assert steps == [0, 1, 1]
    assert carried_by(tmp_path) == RELEASED
    assert json.loads((tmp_path / "_run.json").read_text())["details"]["parser fingerprint"] == RELEASED


@pytest.mark.slow
def test_a_study_goes_on_with_it_in_new_systems_too(job, tmp_path):
    options = {**job, "seeds": [1], "output_dir": tmp_path}
    with as_released():
        compare(**options, systems=["sift"])
    results = compare(**options, systems={"sift": {}, "chain": {"parser": "dm"}})
    assert [settings["graphs"] for settings in results["systems"].values()] == [RELEASED, RELEASED]


@pytest.mark.slow
def test_a_system_that_names_it_leaves_the_others_the_newest(job, tmp_path):
    options = {**job, "seeds": [1], "output_dir": tmp_path}
    compare(**options, systems=["first=--parser dm:1"])
    results = compare(**options, systems=["first=--parser dm:1", "sift"])
    assert [settings["graphs"] for settings in results["systems"].values()] == [RELEASED, FINGERPRINTS[NEWEST]]


@pytest.mark.slow
def test_its_graph_columns_give_a_model_that_keeps_to_it(job, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["parse", *flags(train_file=job["train_file"], parser="dm:1", output="columns.jsonl")])
    finetune(**job | {"train_file": "columns.jsonl"}, save_strategy="no", output_dir="model")
    assert carried_by("model") == RELEASED
    assert "the bundled DM parser of sift_hf (dm:1)" in Path("model/README.md").read_text()

    used, parse = [], BiaffineParser.parse
    monkeypatch.setattr(BiaffineParser, "parse", lambda *args: used.append(args[0].fingerprint) or parse(*args))
    Path("new.tsv").write_text("premise\thypothesis\nA heron nudged an otter.\tAn otter nudged a heron.\n")
    main(["predict", "model", *flags(file="new.tsv", parser="dm", precision="float32", output="predicted.tsv")])
    main(["draw", "Herons wade.", "Otters swim.", *flags(parser="dm", model="model")])
    assert len(used) >= 3 and set(used) == {RELEASED}
    finetune(**job | {"model_name_or_path": "model"}, parser="dm", save_strategy="no", output_dir="further")
    assert carried_by("further") == RELEASED

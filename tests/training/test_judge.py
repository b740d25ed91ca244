"""The judge as a model like the others."""

import json
import math
import shutil

import numpy as np
import pandas as pd
import pytest
import torch
from datasets import Dataset
from support import WITHOUT_SIFT_HF, chain_graph, make_other_encoder, run_python
from transformers import (
    AutoModel,
    AutoModelForSequenceClassification,
    AutoProcessor,
    AutoTokenizer,
    Trainer,
    TrainingArguments,
    pipeline,
)

from sift_hf import (
    InputError,
    SemanticGraphCollator,
    SemanticGraphForSequenceClassification,
    SemanticGraphProcessor,
    compare,
    encode,
    finetune,
    load_model,
    read_table,
)
from sift_hf.demo.demos import generate_pairs
from sift_hf.modeling.judge_layers import Judge
from sift_hf.training.finetuning import job

TEXTS, PAIRS = ["The cat chased 5 mice.", "Ann paid Bob.", ""], ["The cat chased 6 mice.", "Bob paid Ann.", "No."]


@pytest.fixture(scope="module")
def judge(judge_encoders, pairs, tmp_path_factory):
    """Its encoders' folders are gone."""
    folder = tmp_path_factory.mktemp("judge")
    copies = {flag: shutil.copytree(source, folder / flag) for flag, source in judge_encoders.items()}
    results = finetune(sift_variant="judge", **copies, **pairs, output_dir=folder / "model")
    for copy in copies.values():
        shutil.rmtree(copy)
    return folder / "model", results


@pytest.fixture
def fit(judge_encoders, tmp_path):
    def run(rows, **options):
        tables = {"train_dataset": rows, "eval_dataset": rows, "output_dir": tmp_path / "out"}
        return finetune(**{"sift_variant": "judge", **judge_encoders, **tables, **options})

    return run


def balances(labels):
    """Pairs that keep a number, change its sign, or drop it."""
    rows = []
    for number in range(2, 14):
        for ending, label in zip([f"is {number}", f"is -{number}", "is"], labels, strict=True):
            texts = {"a": f"The balance is {number}", "b": f"The balance {ending}"}
            rows.append(
                {**texts, **{f"{name}_graph": chain_graph(text) for name, text in texts.items()}, "label": label}
            )
    return pd.DataFrame(rows)


def test_it_learns_roles_from_the_graph_and_every_way_to_predict_agrees(judge, pairs):
    folder, results = judge
    assert results["eval_accuracy"] == 1
    model, rows = load_model(folder), read_table(pairs["validation_file"])
    probabilities = model.predict_proba(rows["premise"], rows["hypothesis"])
    gold = [model.labels.index(label) for label in rows["label"]]
    assert -np.log(probabilities[range(len(rows)), gold]).mean() == pytest.approx(results["eval_loss"], abs=1e-4)

    probabilities = model.predict_proba(TEXTS, PAIRS)
    np.testing.assert_allclose(
        [model.predict_proba(*pair) for pair in zip(TEXTS, PAIRS, strict=True)], probabilities, atol=1e-5
    )
    inputs = AutoProcessor.from_pretrained(folder)(TEXTS, PAIRS, return_tensors="pt")
    np.testing.assert_allclose(
        AutoModel.from_pretrained(folder)(**inputs).logits.softmax(1).detach(), probabilities, atol=1e-5
    )
    classify = pipeline("text-classification", model=str(folder), trust_remote_code=True)
    assert classify({"text": TEXTS[1], "text_pair": PAIRS[1]})["score"] == pytest.approx(
        probabilities[1].max(), abs=1e-5
    )


def test_its_files_name_no_folder_and_its_card_says_what_it_is(judge):
    folder, _ = judge
    for name in ("config.json", "processor_config.json", "tokenizer_config.json", "README.md"):
        assert str(folder.parent) not in (folder / name).read_text()
    assert "A judge: one linear head" in (folder / "README.md").read_text()


@pytest.mark.slow
def test_it_travels_as_remote_code_and_saves_again(judge, tmp_path):
    script = """
from transformers import AutoModel, pipeline
AutoModel.from_pretrained(sys.argv[1], trust_remote_code=True).save_pretrained("again")
print(pipeline(model="again", trust_remote_code=True)({"text": sys.argv[2], "text_pair": sys.argv[3]})["score"])
"""
    output = run_python("-c", WITHOUT_SIFT_HF + script, judge[0], TEXTS[1], PAIRS[1], cwd=tmp_path)
    assert float(output.stdout) == pytest.approx(load_model(judge[0]).predict_proba(TEXTS[1], PAIRS[1]).max(), abs=1e-5)


def test_the_explanation_names_each_encoder_and_finding_and_adds_up(judge):
    model = load_model(judge[0])
    explanations = model.explain(TEXTS, PAIRS)
    for found, probabilities in zip(explanations, model.predict_proba(TEXTS, PAIRS), strict=True):
        parts, odds = found["contributions"], abs(math.log(probabilities[0] / probabilities[1]))
        assert sum(parts.values()) == pytest.approx(odds, abs=1e-3)
        assert parts["nli_encoder"] != 0 != parts["sentence_encoder"]
        of_evidence = sum(one["contribution"] for one in found["edges"] + found["findings"])
        assert of_evidence + parts["nli_encoder"] + parts["sentence_encoder"] + parts["bias"] == pytest.approx(
            odds, abs=1e-3
        )
    changes = {(one["text"], one["other_text"]) for one in explanations[0]["findings"] if one["side"] == 0}
    assert any("5" in old and "6" in (new or "") for old, new in changes)


def test_a_change_at_the_end_of_long_texts_is_read_and_what_cannot_be_is_flagged(judge):
    model, filler = load_model(judge[0]), "The judge thanked the pilot. " * 40
    same, changed = model.explain([filler + "Ann paid Bob."] * 2, [filler + "Ann paid Bob.", filler + "Bob paid Ann."])
    assert not changed["truncated"]
    assert abs(same["contributions"]["nli_encoder"]) != pytest.approx(abs(changed["contributions"]["nli_encoder"]))
    with pytest.raises(InputError, match="row 1: it is longer than the windows"):
        model.predict(["pilot " * 5000], ["judge " * 5000])


@pytest.mark.parametrize(
    ("labels", "metric"),
    [(["same", "sign", "gone"], "accuracy"), ([4.5, 2.5, 0.5], "pearson"), ([["a", "b"], ["a"], []], "accuracy")],
    ids=["classes", "scores", "lists"],
)
def test_every_kind_of_label(fit, labels, metric):
    assert fit(balances(labels))[f"eval_{metric}"] > 0.97


def test_single_texts_need_no_parser(fit, tmp_path):
    rows = pd.DataFrame({"text": [f"The {word}" + " the" * n for word in ("judge", "pilot") for n in range(6)]})
    assert fit(rows.assign(label=["a"] * 6 + ["b"] * 6))["eval_accuracy"] == 1
    model = load_model(tmp_path / "out")
    assert model.predictor.parser is None and model.predict("The pilot") == "b"
    assert set(model.explain("The pilot")["contributions"]) == {"nli_encoder", "sentence_encoder", "bias"}


def test_it_trains_on_from_its_head(judge, pairs, tmp_path):
    two = pd.DataFrame(
        [["A b.", "A b.", "entailment"], ["A b.", "C d.", "not_entailment"]], columns=["premise", "hypothesis", "label"]
    )
    options = {"train_dataset": two, "validation_file": pairs["validation_file"], "output_dir": tmp_path}
    assert finetune(model_name_or_path=judge[0], **options)["eval_loss"] < judge[1]["eval_loss"] + 0.15


@pytest.mark.slow
def test_compare_encodes_each_row_once_and_sets_the_controls_beside_it(judge_encoders, tmp_path, monkeypatch):
    encoded, run = [], Judge.encode
    monkeypatch.setattr(Judge, "encode", lambda self, *tokens: encoded.append(len(tokens[0])) or run(self, *tokens))
    loaded, load = [], job.build_model
    monkeypatch.setattr(job, "build_model", lambda *arguments: loaded.append(1) or load(*arguments))
    rows = pd.DataFrame(generate_pairs("train", 24, seed=5), columns=["premise", "hypothesis", "label"])
    systems = ["judge", "judge-edgeless", "encoders=--sift_variant judge --evidence_families none"]
    results = compare(**judge_encoders, train_dataset=rows, systems=systems, folds=2, output_dir=tmp_path / "out")
    assert 0 < sum(encoded) <= len(rows) and len(loaded) == len(systems)
    scores = {name: found["mean"] for name, found in results["comparisons"][0]["systems"].items()}
    assert scores["judge"] > 0.9 and scores["encoders"] < 0.8
    assert str(tmp_path.parent) not in json.dumps(results["systems"])


def test_an_nli_classifier_may_be_the_model_and_its_labels_are_not_the_judges(judge_encoders, fit, tmp_path):
    rows = balances(["entailment", "contradiction", "contradiction"])
    fit(rows, model_name_or_path=judge_encoders["nli_encoder"], nli_encoder=None)
    assert load_model(tmp_path / "out").labels == ["contradiction", "entailment"]


def test_mistakes_are_refused(fit, judge, judge_encoders, tmp_path):
    unnamed = make_other_encoder(tmp_path / "unnamed", "bert", AutoModelForSequenceClassification)
    for options, message in [
        ({"nli_encoder": unnamed}, "one of them named entailment"),
        ({"sentence_encoder": str(tmp_path / "absent")}, "cannot load the sentence encoder"),
        ({"evidence_families": "nouns"}, "no family of evidence 'nouns'"),
        ({"model_name_or_path": judge[0]}, "takes no --nli_encoder"),
        ({"sift_variant": "matcher"}, "--nli_encoder is for"),
        ({"streaming": True, "max_steps": 1}, "does not go with --streaming"),
    ]:
        with pytest.raises(InputError, match=message):
            fit(balances("abc"), **options)


def test_the_stock_trainer_names_the_call_that_fits_it(judge_encoders, tmp_path):
    name = judge_encoders["nli_encoder"]
    options = {"sift_variant": "judge", "sentence_encoder": judge_encoders["sentence_encoder"], "sentence_pair": False}
    model = SemanticGraphForSequenceClassification.from_pretrained(name, **options)
    original = AutoModelForSequenceClassification.from_pretrained(name).state_dict()
    torch.testing.assert_close(model.judge.nli.state_dict(), original)
    processor = SemanticGraphProcessor.from_config(model.config, AutoTokenizer.from_pretrained(name))
    rows = encode(Dataset.from_dict({"text": ["a", "b"], "label": [0, 1]}), processor, "text", "label")
    with pytest.raises(InputError, match='sift_variant="judge"'):
        Trainer(model, TrainingArguments(tmp_path), SemanticGraphCollator(processor), rows).train()

"""The verifier variant on a tiny encoder: from labelled answers to a model that `check` takes."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from support import WITHOUT_SIFT_HF, ChainParser, json_lines, make_other_encoder, run_python

from benchmarks.grounding.adapter import adapter_of
from sift_hf import InputError, check, finetune, load_model
from sift_hf.commands import main
from sift_hf.inference.checkpoints import load_finetuned
from sift_hf.inference.onnx.predictor import OnnxPredictor
from sift_hf.inference.onnx.weights import StoredModel, Weights
from sift_hf.modeling.prediction_torch import TorchPredictor
from sift_hf.modeling.verifier_marks import Mark, word_targets
from sift_hf.training.finetuning.arguments import Arguments
from sift_hf.training.finetuning.job import prepare_job
from sift_hf.training.linear.solver import fit_calibration

PEOPLE = ["judge", "pilot", "doctor", "lawyer"]
PAIRS = [("The judge paid 5 euros.", "Who paid? ⟹ The judge paid 7 euros."), ("The pilot left \ud800.", "A dog left.")]


def answers():
    for one in PEOPLE:
        for other in PEOPLE:
            answer = f"It **rained** [1]. The {other} left."
            start = answer.index(other)
            spans = [] if one == other else [[start, start + len(other)]]
            yield {
                "contexts": [f"The {one} left.", "It rained."],
                "user_input": "Who left?",
                "answer": answer,
                "spans": spans,
            }


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verifier")
    file = json_lines(folder / "answers.jsonl", list(answers()))
    return {
        "model_name_or_path": make_other_encoder(folder / "encoder", "bert"),
        "sift_variant": "verifier",
        "train_file": file,
        "validation_file": file,
        "save_strategy": "no",
        "disable_tqdm": True,
    }


@pytest.fixture(scope="module")
def verifier(options, tmp_path_factory):
    output = tmp_path_factory.mktemp("trained-verifier") / "model"
    steps = {"max_steps": 40, "learning_rate": 3e-3, "head_learning_rate": 2e-2, "dropout": False}
    finetune(**options, **steps, graph_control="edgeless", output_dir=output)
    return output


def marked(processor, *texts, **graphs):
    """The wordpieces of each mark."""
    inputs, found = processor(*texts, **graphs), {}
    for position, mark in inputs["match_marks"]:
        found.setdefault(Mark(mark), []).append(inputs["input_ids"][position])
    return {mark: processor.tokenizer.decode(ids).replace(" ", "").lower() for mark, ids in found.items()}


def test_answers_become_sentences_with_their_spans(options, tmp_path):
    job = prepare_job(
        Arguments.from_options({**options, "graph_control": "edgeless", "do_train": True, "output_dir": tmp_path})
    )
    job.release()
    right, wrong = job.data.splits["train"].select([2, 3])
    assert right["sentence2"] == "Who left? ⟹ It rained." and right["spans"] == []
    assert "The judge left." in wrong["sentence1"] and wrong["label"] == 0
    assert [wrong["sentence2"][slice(*span)] for span in wrong["spans"]] == ["pilot"]
    inputs, tokenizer = job.inputs["train"][3], job.trainer.processing_class.tokenizer
    assert tokenizer.decode([inputs["input_ids"][at] for at, target in inputs["word_targets"] if target]) == "pilot"
    assert word_targets("A claim.", None, [[], [(1, (0, 1))]]) == []


def test_it_learns_sentences_and_words_and_check_takes_it(verifier):
    assert json.loads((verifier / "eval_results.json").read_text())["eval_accuracy"] == 1
    result = check(["The pilot left.", "It rained."], "It rained. The doctor left.", "Who left?", model=verifier)
    assert [one["supported"] for one in result.sentences] == [True, False]
    assert [result.summary[slice(*span)] for span in result.sentences[1]["suspect"]] == ["doctor"]


def test_both_backends_agree_whatever_is_in_the_batch(verifier):
    fast, plain = load_model(verifier, device="cpu"), load_model(verifier, device="cpu")
    plain.predictor = TorchPredictor(*load_finetuned(str(verifier)))
    assert isinstance(fast.predictor, OnnxPredictor)
    columns = list(zip(*PAIRS, strict=True))
    alone = [next(fast.run_checked([[first], [second]], [])) for first, second in PAIRS]
    for model in (fast, plain):
        for found, expected in zip(model.run_checked(columns, []), alone, strict=True):
            np.testing.assert_allclose(found.logits, expected.logits, atol=1e-4)
            assert dict(found.words) == pytest.approx(dict(expected.words), abs=1e-4)
        with pytest.raises(InputError, match="longer than"):
            model.predict("The judge left. " * 100, "He left.")
    assert {one["word"] for one in fast.explain(*PAIRS[0])["words"]} == {"The", "judge", "paid", "7", "euros"}


def test_edges_mark_the_words_and_the_control_needs_no_parser(options, verifier, tmp_path):
    finetune(**options, max_steps=1, parser=ChainParser(), output_dir=tmp_path)
    texts = ["judge thanked pilot", "judge thanked lawyer pilot"]
    graphs = dict(zip(("graph", "graph_pair"), ChainParser()(texts), strict=True))
    found = marked(load_finetuned(str(tmp_path))[1], *texts, **graphs)
    assert (found[Mark.EDGE_KEPT], found[Mark.EDGE_MISSING]) == ("judgethanked", "thankedlawyerpilot")
    model, processor = load_finetuned(str(verifier))
    assert model.parser is None and marked(processor, *texts).keys() == found.keys() - {
        Mark.EDGE_KEPT,
        Mark.EDGE_MISSING,
    }


def test_frozen_it_is_only_calibrated(verifier, tmp_path):
    rows = pd.DataFrame(
        [("The judge left.", "The judge left.", "unsupported")] * 20, columns=["sentence1", "sentence2", "label"]
    )
    finetune(
        model_name_or_path=str(verifier), encoder_mode="frozen", train_dataset=rows, do_train=True, output_dir=tmp_path
    )
    before, after = (load_finetuned(str(folder))[0].state_dict() for folder in (verifier, tmp_path))
    assert {name for name in before if not torch.equal(before[name], after[name])} == {
        "word_head.scale",
        "word_head.shift",
    }
    assert after["word_head.shift"][0] > before["word_head.shift"][0]


def test_calibration_finds_the_factor_and_the_shift():
    generator = np.random.default_rng(0)
    log_odds = generator.normal(0, 3, 20_000)
    labels = (generator.logistic(size=len(log_odds)) > 0.5 * log_odds - 1).astype(int)
    scale, shift = fit_calibration(np.c_[log_odds, np.zeros(len(labels)), np.full(len(labels), -30)], labels)
    np.testing.assert_allclose([scale, *shift], [0.5, -1, 0, 0], atol=0.05)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"spans": [[3, 99]]}, r"row 2: the span \[3, 99\] is no part"),
        ({"spans": [[0, 2]], "label": "supported"}, "row 2: it is labelled supported, and has"),
        ({"label": "maybe"}, "row 2: the label must be"),
        ({}, "row 2: it has neither"),
        ({"label": "supported", "answer": "..."}, "row 2: the summary is missing"),
    ],
)
def test_a_bad_row_is_named(options, tmp_path, row, message):
    good = {"source": "It rained.", "answer": "It rained."}
    file = json_lines(tmp_path / "bad.jsonl", [good | {"label": "supported"}, good | row])
    with pytest.raises(InputError, match=rf"bad.jsonl.*{message}"):
        finetune(**options | {"train_file": file}, output_dir=tmp_path / "out")


def test_an_adapter_holds_what_lora_changed(options, tmp_path):
    finetune(**options, graph_control="edgeless", lora_rank=2, max_steps=3, learning_rate=1e-2, output_dir=tmp_path)
    trained = StoredModel.read(tmp_path).weights
    encoder = Weights.of_files([f"{options['model_name_or_path']}/model.safetensors"])
    adapter, key = adapter_of(trained, encoder, 2), "bert.encoder.layer.0.output.dense.weight"
    change = adapter[f"backbone.{key}.left"].astype(float) @ adapter[f"backbone.{key}.right"].astype(float)
    np.testing.assert_allclose(encoder[key] + change, trained[f"backbone.{key}"], atol=1e-4)
    assert "marks.weight" in adapter and not any("embeddings" in name for name in adapter)
    with pytest.raises(ValueError, match="rank 1"):
        adapter_of(trained, encoder, 1)


@pytest.mark.slow
def test_it_runs_as_remote_code_and_as_an_export(verifier, tmp_path):
    main(["export", str(verifier), str(tmp_path / "exported"), "--format=onnx"])
    script = """
from transformers import pipeline
import sift_onnx
classify = pipeline("text-classification", model=sys.argv[1], trust_remote_code=True)
print(classify({"text": sys.argv[2], "text_pair": sys.argv[3]})["score"])
print(sift_onnx.load().predict_proba(*sys.argv[2:]).max())
"""
    printed = run_python("-c", WITHOUT_SIFT_HF + script, str(verifier), *PAIRS[0], cwd=tmp_path / "exported").stdout
    np.testing.assert_allclose(
        list(map(float, printed.split())), load_model(verifier).predict_proba(*PAIRS[0]).max(), atol=1e-4
    )

"""Class weights, early stopping and LoRA."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from safetensors.torch import load_file
from sklearn.utils.class_weight import compute_sample_weight
from support import make_other_encoder
from transformers import TrainerCallback, pipeline

from sift_hf import InputError, SemanticGraphForSequenceClassification, read_table
from sift_hf.modeling.prediction import MULTI_LABEL, SINGLE_LABEL
from sift_hf.training.linear.solver import BalancedWeights


class StopAfterSaving(TrainerCallback):
    def __init__(self, step):
        self.step = step

    def on_save(self, args, state, control, **_):
        if state.global_step == self.step:
            raise KeyboardInterrupt


def test_the_weights_are_scikit_learns_and_the_loss_is_their_mean():
    classes = np.array([0, 0, 0, 0, 0, 1, 3, 3])
    targets, logits = np.eye(4)[classes], torch.randn(8, 4)
    balanced, expected = BalancedWeights(targets, SINGLE_LABEL), compute_sample_weight("balanced", classes)
    assert balanced.of(targets)[:, 0] == pytest.approx(expected)
    losses = -logits.log_softmax(1)[range(8), classes].numpy() * expected
    assert balanced.loss(logits, torch.tensor(classes)) == pytest.approx(losses.mean())
    assert balanced.loss(logits[5:6], torch.tensor([1])) == pytest.approx(losses[5])

    lists = BalancedWeights(targets, MULTI_LABEL)
    expected = np.stack([compute_sample_weight("balanced", column) for column in targets.T], axis=1)
    assert lists.of(targets) == pytest.approx(expected)
    losses = torch.nn.functional.softplus(logits).numpy() - targets * logits.numpy()
    assert lists.loss(logits, torch.tensor(targets)) == pytest.approx((losses * expected).mean())


@pytest.mark.parametrize("model", [{"sift_variant": "baseline"}, {"sift_variant": "matcher"}], ids=str)
def test_balanced_weights_find_the_rare_class(train, model):
    """A third of the swapped pairs are "rare" and no others are, so that class is never the likelier one."""
    swapped = ["The judge thanked the pilot.", "The pilot thanked the judge."]
    rows = [[*swapped, "rare"]] * 4 + [[*swapped, "usual"]] * 8 + [["The actor left.", "The actor left.", "usual"]] * 20
    frame = pd.DataFrame(rows, columns=["premise", "hypothesis", "label"])
    options = {"train_dataset": frame, "eval_dataset": frame, "max_steps": 40, "learning_rate": 1e-2, **model}
    assert train(**options)["eval_recall_rare"] == 0
    assert train(**options, class_weights="balanced", overwrite_output_dir=True)["eval_recall_rare"] == 1


@pytest.mark.slow
def test_early_stopping_keeps_the_best_model_and_stays_stopped(train, tmp_path):
    frame = pd.DataFrame({"text": ["judge", "pilot"] * 4, "label": ["a", "b"] * 4})
    flipped = frame.assign(label=["b", "a"] * 4)  # so that its loss rises with every epoch
    options = {"train_dataset": frame, "eval_dataset": flipped, "sift_variant": "baseline", "learning_rate": 3e-3}
    options |= {"max_steps": 30, "eval_steps": 4, "early_stopping_patience": 2}
    results = train(**options)
    state = json.loads((tmp_path / "out/trainer_state.json").read_text())
    assert state["global_step"] == state["best_global_step"] + 8 < 30
    assert results["eval_loss"] == pytest.approx(state["best_metric"])

    for step in (state["global_step"] - 4, state["global_step"]):
        folder = tmp_path / str(step)
        with pytest.raises(KeyboardInterrupt):
            train(**options, output_dir=folder, callbacks=[StopAfterSaving(step)])
        assert train(**options, output_dir=folder)["eval_loss"] == results["eval_loss"]
        assert json.loads((folder / "trainer_state.json").read_text())["global_step"] == state["global_step"]


@pytest.mark.slow
def test_lora_changes_the_encoder_by_its_rank_and_saves_an_ordinary_model(train, pairs, encoder, dm, tmp_path):
    options = {**pairs, "lora_rank": 2, "learning_rate": 1e-2, "graph_dim": 8, "max_steps": 4, "graph_matching": True}
    options |= {"save_strategy": "steps", "save_steps": 2}
    results = train(**options)
    saved, start = load_file(tmp_path / "out/model.safetensors"), load_file(f"{encoder}/model.safetensors")
    for name in (name for name in saved if name.startswith("roberta.")):
        change = saved[name] - start[name]
        if ".layer." in name and change.ndim == 2:
            assert torch.linalg.matrix_rank(change, rtol=1e-3) == 2, name
        else:
            assert not change.any(), name
    assert saved["marks.weight"].any() and saved["graph_encoder.layers.0.bias"].any()
    assert SemanticGraphForSequenceClassification.from_pretrained(tmp_path / "out").parser.fingerprint == dm.fingerprint

    rows = read_table(pairs["validation_file"])
    inputs = [{"text": row["premise"], "text_pair": row["hypothesis"]} for row in rows]
    for folder in (tmp_path / "out", tmp_path / "out/checkpoint-4"):
        answers = pipeline("text-classification", model=str(folder), trust_remote_code=True)(inputs, top_k=None)
        gold = [
            one["score"]
            for row, both in zip(rows, answers, strict=True)
            for one in both
            if one["label"] == row["label"]
        ]
        assert -np.log(gold).mean() == pytest.approx(results["eval_loss"], abs=1e-5)

    with pytest.raises(KeyboardInterrupt):
        train(**options, output_dir=tmp_path / "resumed", callbacks=[StopAfterSaving(2)])
    with pytest.raises(InputError, match="another lora_rank 2, not 3"):
        train(**options | {"lora_rank": 3}, output_dir=tmp_path / "resumed")
    train(**options, output_dir=tmp_path / "resumed")
    torch.testing.assert_close(load_file(tmp_path / "resumed/model.safetensors"), saved, rtol=0, atol=0)


def test_lora_trains_a_stock_head_in_full_and_goes_back_to_the_best_model(train, pairs, tmp_path):
    bert = make_other_encoder(tmp_path / "bert", "bert")
    options = {"model_name_or_path": bert, "sift_variant": "baseline", "lora_rank": 2, "learning_rate": 0.03}
    results = train(**pairs, **options, max_steps=12, eval_steps=1, early_stopping_patience=2)
    state = json.loads((tmp_path / "out/trainer_state.json").read_text())
    assert state["best_global_step"] < state["global_step"]
    assert results["eval_loss"] == pytest.approx(state["best_metric"], abs=1e-5)
    last = SemanticGraphForSequenceClassification.from_pretrained(tmp_path / f"out/checkpoint-{state['global_step']}")
    assert last.base_model.pooler.dense.bias.any()


def test_options_that_cannot_work_are_refused(train, pairs, monkeypatch):
    scores = pd.DataFrame({"text": ["a", "b"], "label": [0.5, 1.5]})
    for options, message in [
        ({**pairs, "lora_rank": 0}, "at least 1"),
        ({**pairs, "lora_rank": 2, "encoder_mode": "frozen"}, "encoder that is finetuned"),
        ({**pairs, "early_stopping_patience": 1, "sift_variant": "matcher"}, "one solve"),
        ({**pairs, "class_weights": "balanced", "label_smoothing_factor": 0.1}, "would drop"),
        ({"train_dataset": scores, "eval_dataset": scores, "class_weights": "balanced"}, "labels are scores"),
        ({"train_file": pairs["train_file"], "early_stopping_patience": 1, "do_train": True}, "no validation split"),
    ]:
        with pytest.raises(InputError, match=message):
            train(**options)
    monkeypatch.setitem(sys.modules, "peft", None)
    with pytest.raises(InputError, match=r"sift_hf\[lora\]"):
        train(**pairs, lora_rank=2)

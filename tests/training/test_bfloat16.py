"""A job that is given no precision takes the hardware's, or the one that it began in."""

import json

import pytest
import torch
from transformers import TrainerCallback

from sift_hf import compare
from sift_hf.training import arguments as precision
from sift_hf.training.finetuning.arguments import FinetuningArguments

ANNOUNCEMENT = "Training in bfloat16, which this processor has natively; --bf16 false turns it off."


@pytest.fixture
def hardware(monkeypatch):
    return lambda has_bfloat16: monkeypatch.setattr(precision, "has_bfloat16", lambda _: has_bfloat16)


class Watcher(TrainerCallback):
    """Notes the types that the encoder computes in while it trains, and may interrupt."""

    def __init__(self, last_step=None):
        self.dtypes, self.last_step = set(), last_step

    def on_train_begin(self, args, state, control, model, **_):
        def note(layer, _, output):
            if layer.training:
                self.dtypes.add(output.dtype)

        model.base_model.encoder.layer[0].intermediate.dense.register_forward_hook(note)

    def on_step_begin(self, args, state, control, **_):
        if state.global_step == self.last_step:
            raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("has_it", "options", "dtype", "is_said"),
    [
        (True, {}, torch.bfloat16, True),
        (True, {"bf16": "false"}, torch.float32, False),
        (False, {}, torch.float32, False),
        (False, {"bf16": True}, torch.bfloat16, False),
    ],
)
@pytest.mark.slow
def test_the_hardware_decides_unless_the_flag_does(train, pairs, hardware, caplog, has_it, options, dtype, is_said):
    hardware(has_it)
    with caplog.at_level("INFO", "sift_hf"):
        train(**pairs, **options, callbacks=[watcher := Watcher()])
    assert watcher.dtypes == {dtype} and caplog.text.count(ANNOUNCEMENT) == is_said


def test_other_precisions_and_scoring_alone_are_left_as_they_are(hardware, tmp_path, monkeypatch):
    hardware(True)
    assert FinetuningArguments(tmp_path, do_train=True).bf16
    assert not FinetuningArguments(tmp_path, do_eval=True).bf16
    assert not FinetuningArguments(tmp_path, do_train=True, fp16=True).bf16
    monkeypatch.setenv("ACCELERATE_MIXED_PRECISION", "fp16")
    assert not FinetuningArguments(tmp_path, do_train=True).bf16


@pytest.mark.parametrize("began_with", [False, True])
@pytest.mark.slow
def test_a_run_resumes_in_the_precision_that_it_began_in(train, pairs, hardware, began_with):
    options = {**pairs, "max_steps": 3, "save_strategy": "steps", "save_steps": 1}
    hardware(began_with)
    with pytest.raises(KeyboardInterrupt):
        train(**options, callbacks=[first := Watcher(last_step=2)])
    hardware(not began_with)
    train(**options, callbacks=[second := Watcher()])
    train(**options, callbacks=[anew := Watcher()], overwrite_output_dir=True)
    assert first.dtypes == second.dtypes != anew.dtypes


@pytest.mark.parametrize("mode", ["finetune", "frozen"])
@pytest.mark.slow
def test_the_final_scores_are_the_saved_models(train, pairs, hardware, tmp_path, mode):
    hardware(True)
    after_training = train(**pairs, encoder_mode=mode)
    loaded = train(**pairs, model_name_or_path=tmp_path / "out", do_eval=True, output_dir=tmp_path / "scored")
    assert after_training["eval_loss"] == pytest.approx(loaded["eval_loss"], abs=1e-6)


@pytest.mark.slow
def test_a_study_goes_on_in_the_precision_that_it_began_in(encoder, pairs, hardware, tmp_path, caplog):
    options = {**pairs, "model_name_or_path": encoder, "max_steps": 1, "output_dir": tmp_path}
    hardware(True)
    with caplog.at_level("INFO", "sift_hf"):
        compare(**options, systems={"full": "--bf16 false", "sift": {}}, seeds=[1])
    assert caplog.text.count(ANNOUNCEMENT) == 1
    hardware(False)
    compare(**options, systems={"full": "--bf16 false", "sift": {}, "baseline": {}}, seeds=[1])
    runs = {path.name.split(".")[0]: json.loads(path.read_text()) for path in tmp_path.glob("runs/*.json")}
    assert {name: run["settings"]["bf16"] for name, run in runs.items()} == {
        "full": False,
        "sift": True,
        "baseline": True,
    }

import json
import shutil
import signal
from pathlib import Path
from unittest.mock import Mock

import pytest
import torch
from safetensors.torch import load_file
from support import flags, run_python, write
from transformers import Trainer

from sift_hf import InputError

OPTIONS = {
    "max_steps": 8,
    "save_strategy": "steps",
    "save_steps": 3,
    "per_device_train_batch_size": 8,
    "learning_rate": 1e-3,
    "head_learning_rate": 2e-3,
    "graph_dim": 8,
}
KILLED_WHILE_SAVING = """
import os, signal, sys
from transformers import TrainerState
from sift_hf.commands import main

save = TrainerState.save_to_json

def save_half(state, path):
    save(state, path)
    if state.global_step == 6:
        os.truncate(path, 100)
        os.kill(os.getpid(), signal.SIGKILL)

TrainerState.save_to_json = save_half
main(sys.argv[1:])
"""


def assert_resumes_to_the_same_weights(train, options, tmp_path, caplog, step):
    with caplog.at_level("INFO", "sift_hf"):
        train(**options)
    assert f"Resuming from {tmp_path}/out/checkpoint-{step}" in caplog.text
    train(**options, output_dir=tmp_path / "whole")
    torch.testing.assert_close(
        *(load_file(tmp_path / name / "model.safetensors") for name in ("out", "whole")), atol=0, rtol=0
    )


@pytest.mark.slow
def test_a_run_killed_while_writing_a_checkpoint(train, encoder, pairs, tmp_path, caplog):
    command = flags(
        model_name_or_path=encoder, output_dir=tmp_path / "out", do_train=True, save_total_limit=1, **pairs, **OPTIONS
    )
    assert run_python("-c", KILLED_WHILE_SAVING, "train", *command, check=False).returncode == -signal.SIGKILL
    with pytest.raises(InputError, match="not a complete checkpoint"):
        train(**pairs, **OPTIONS, resume_from_checkpoint=tmp_path / "out/checkpoint-6")
    with pytest.raises(InputError, match="--resume_from_checkpoint is false"):
        train(**pairs, **OPTIONS, resume_from_checkpoint="false")
    assert_resumes_to_the_same_weights(train, {**pairs, **OPTIONS}, tmp_path, caplog, 3)


@pytest.mark.parametrize("extra", [{}, {"streaming": True}, {"save_steps": 4}, {"graph_matching": True}], ids=str)
@pytest.mark.slow
def test_a_run_stopped_in_mid_training(train, pairs, tmp_path, caplog, monkeypatch, extra):
    options, step = {**pairs, **OPTIONS, **extra}, Trainer.training_step

    def stop_at_seven(trainer, *args):
        if trainer.state.global_step == 7:
            raise KeyboardInterrupt
        return step(trainer, *args)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "training_step", stop_at_seven)
        train(**options)
    with pytest.raises(InputError, match="unfinished run with another seed"):
        train(**options, seed=1)
    assert_resumes_to_the_same_weights(
        train, options, tmp_path, caplog, 7 // options["save_steps"] * options["save_steps"]
    )


@pytest.mark.slow
def test_a_run_stopped_after_its_last_step_takes_no_more(train, pairs, tmp_path, monkeypatch):
    options = {**pairs, **OPTIONS, "max_steps": 3, "lr_scheduler_type": "constant"}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "evaluate", Mock(side_effect=KeyboardInterrupt))
        train(**options)
    before = {name: (tmp_path / "out" / name).read_bytes() for name in ("model.safetensors", "train_results.json")}
    assert "eval_loss" in train(**options)
    assert all((tmp_path / "out" / name).read_bytes() == content for name, content in before.items())


def test_nothing_is_overwritten_unless_asked(train, pairs, tmp_path):
    out = tmp_path / "out"
    train(**pairs, **OPTIONS)
    before = {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    with pytest.raises(InputError, match="holds a finished run"):
        train(**pairs, **OPTIONS)
    with pytest.raises(InputError, match=r"eval_results\.json exists"):
        train(**pairs, model_name_or_path=out, do_eval=True)
    with pytest.raises(InputError, match="is not empty"):
        train(**pairs, output_dir=tmp_path)
    assert before == {path: path.stat().st_mtime_ns for path in out.rglob("*")}

    with pytest.raises(InputError, match="would replace its own input"):
        train(**pairs, model_name_or_path=out / "checkpoint-8", overwrite_output_dir=True)
    notes = write(out / "predictions-checked.tsv", "mine")
    train(**pairs, do_train=True, overwrite_output_dir=True)
    assert notes.exists()
    assert not [*out.glob("checkpoint-*"), *out.glob("eval_results.json")]


@pytest.fixture
def copied(train, pairs, tmp_path):
    """The options that resume from a checkpoint which was copied away from its run, and that run deleted."""
    options = {**pairs, "sift_variant": "baseline", "max_steps": 2, "learning_rate": 1e-3, "warmup_steps": 0}
    options |= {"save_strategy": "steps", "save_steps": 2, "do_train": True}
    train(**options)
    shutil.move(tmp_path / "out/checkpoint-2", tmp_path / "copy")
    shutil.rmtree(tmp_path / "out")
    return {**options, "resume_from_checkpoint": tmp_path / "copy"}


def test_a_setting_that_the_checkpoint_would_override_is_refused(train, copied, tmp_path):
    changes = {"learning_rate": 0.5, "head_learning_rate": 0.5, "weight_decay": 0.3, "adam_beta2": 0.5, "optim": "sgd"}
    changes |= {"lr_scheduler_type": "cosine", "seed": 7, "per_device_train_batch_size": 3, "sift_variant": "light"}
    for name, value in changes.items():
        with pytest.raises(InputError, match=f"trained with another .*{name} .*, not {value}.*--model_name_or_path"):
            train(**copied | {name: value})
    renamed = write(tmp_path / "train.tsv", Path(copied["train_file"]).read_text().replace("not_entailment", "a"))
    with pytest.raises(InputError, match="trained with another training file"):
        train(**copied | {"train_file": renamed})
    with pytest.raises(InputError, match="past the end"):
        train(**copied | {"max_steps": 1})
    for lost, message in (("scheduler.pt", "no optimiser's state"), ("_complete", "nothing says how it was trained")):
        (tmp_path / "copy" / lost).unlink()
        with pytest.raises(InputError, match=message):
            train(**copied)
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_longer_run_follows_its_new_schedule_from_the_first_step(train, copied, tmp_path):
    moved = shutil.copy(copied["train_file"], tmp_path)
    train(**copied | {"max_steps": 4, "save_steps": 3, "logging_steps": 1, "train_file": moved})
    history = json.loads((tmp_path / "out/trainer_state.json").read_text())["log_history"]
    assert [entry["learning_rate"] for entry in history if "loss" in entry] == pytest.approx([5e-4, 2.5e-4])
    assert (tmp_path / "out/checkpoint-3").exists()


@pytest.mark.slow
def test_the_best_model_is_found_beside_a_moved_checkpoint(train, pairs, tmp_path):
    options = {**pairs, "sift_variant": "baseline", "max_steps": 3, "learning_rate": 1e-7, "save_total_limit": 3}
    options |= {"eval_strategy": "steps", "save_strategy": "steps", "eval_steps": 1, "save_steps": 1}
    options |= {"load_best_model_at_end": True, "metric_for_best_model": "accuracy"}  # which never improves
    train(**options, output_dir=tmp_path / "first")
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    train(**options, resume_from_checkpoint=moved / "checkpoint-2")
    assert (tmp_path / "out/model.safetensors").read_bytes() == (moved / "checkpoint-1/model.safetensors").read_bytes()
    shutil.rmtree(moved / "checkpoint-1")
    with pytest.raises(InputError, match="checkpoint-1, is not beside it"):
        train(**options, resume_from_checkpoint=moved / "checkpoint-2", output_dir=tmp_path / "other")

"""No run is overwritten by another, continued as another, or saved when it has diverged."""

import json
import shutil

import pytest
from support import write
from transformers import Trainer

from sift_hf import InputError, compare
from sift_hf.studies.compare import job as comparison
from sift_hf.training.finetuning.arguments import Arguments
from sift_hf.training.finetuning.job import Finetuning

QUICK = {"sift_variant": "baseline", "max_steps": 4, "save_strategy": "steps", "save_steps": 2}


def before_step(patch, number, action):
    step = Trainer.training_step

    def training_step(trainer, *args):
        if trainer.state.global_step == number:
            action(trainer)
        return step(trainer, *args)

    patch.setattr(Trainer, "training_step", training_step)


def interrupt(_):
    raise KeyboardInterrupt


def test_two_runs_that_start_together_cannot_share_a_folder(train, encoder, pairs, tmp_path):
    options = {"model_name_or_path": encoder, "output_dir": tmp_path / "out", "do_train": True, **pairs, **QUICK}
    late, early = (Finetuning(Arguments.from_options(options)) for _ in range(2))
    for job in (late, early):
        job.load_data()
        job.add_graphs()
    early.load_model()
    early.train()
    early.trainer.publish = lambda run, _: run.finish()
    for start in (late.train, lambda: train(**pairs, overwrite_output_dir=True)):
        with pytest.raises(InputError, match="is in use"):
            start()
    early.finish()
    with pytest.raises(InputError, match="holds a finished run"):
        late.train()


def test_two_studies_cannot_share_a_folder(encoder, pairs, tmp_path, monkeypatch):
    options = {"model_name_or_path": encoder, **pairs, "output_dir": tmp_path, "systems": ["baseline"], "seeds": [1]}
    with monkeypatch.context() as patch, pytest.raises(InputError, match="is in use"):
        patch.setattr(comparison, "train_once", lambda *_: compare(**options))
        compare(**options)
    compare(**options, max_steps=1)
    with pytest.raises(InputError, match="ignore_data_skip False, not True"):
        compare(**options, max_steps=1, ignore_data_skip=True)


@pytest.mark.slow
def test_resuming_names_each_setting_and_input_that_changed(train, encoder, tmp_path, monkeypatch):
    model, data = shutil.copytree(encoder, tmp_path / "encoder"), tmp_path / "data"
    data.mkdir()
    rows = write(data / "train.csv", "text,label\nHi,a\nBye,b\n")
    bank = write(tmp_path / "bank.amr", "# ::snt Hi\n(h / hi~e.0)\n# ::snt Bye\n(b / bye~e.0)\n")
    options = {**QUICK, "sift_variant": "sift", "graph_dim": 8, "do_train": True, "neftune_noise_alpha": 1}
    options |= {"model_name_or_path": model, "dataset_name": data, "parser": bank}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        before_step(patch, 3, interrupt)
        train(**options)
    for change, message in (
        ({"neftune_noise_alpha": None}, "neftune_noise_alpha 1, not None"),
        ({"ignore_data_skip": True}, "ignore_data_skip False, not True"),
    ):
        with pytest.raises(InputError, match=f"unfinished run with another {message}"):
            train(**options | change)
    for file, old, new, message in (
        (rows, "Hi,a", "Bye,a", "train rows' content"),
        (bank, "hi~", "hello~", "parser fingerprint"),
        (model / "config.json", '"hidden_dropout_prob": 0.1', '"hidden_dropout_prob": 0.3', "model content"),
    ):
        original = file.read_text()
        write(file, original.replace(old, new))
        with pytest.raises(InputError, match=f"unfinished run with another {message}"):
            train(**options)
        with pytest.raises(InputError, match=f"it was trained with another {message}"):
            train(**options, resume_from_checkpoint=tmp_path / "out/checkpoint-2")
        write(file, original)
    train(**options | {"max_steps": 5}, resume_from_checkpoint=tmp_path / "out/checkpoint-2")
    assert json.loads((tmp_path / "out/trainer_state.json").read_text())["global_step"] == 5


@pytest.mark.parametrize(("step", "value", "max_steps"), [(2, float("nan"), 4), (3, float("inf"), 4), (2, 1e30, 3)])
def test_a_run_that_diverges_stops_and_keeps_its_last_good_checkpoint(
    train, pairs, tmp_path, monkeypatch, step, value, max_steps
):
    def spoil(trainer):
        trainer.optimizer.param_groups[0]["lr"] = value

    before_step(monkeypatch, step, spoil)
    with pytest.raises(InputError, match=r"diverged .* The last good checkpoint is .*checkpoint-2"):
        train(**pairs, **QUICK | {"max_steps": max_steps}, do_train=True, save_total_limit=1)
    out = tmp_path / "out"
    assert [path.parent.name for path in out.rglob("model.safetensors")] == ["checkpoint-2"]
    assert not json.loads((out / "_run.json").read_text())["finished"]

import json
import re
import socket

import pytest
import torch
from safetensors.torch import load_file
from support import flags, make_encoder, run_python, write_pairs

from sift_hf import read_table
from sift_hf.training.arguments import JobArguments

# Plain SGD in float32, without clipping or dropout, so that a wrongly scaled gradient shows.
OPTIONS = {
    "optim": "sgd",
    "bf16": False,
    "learning_rate": 0.05,
    "max_grad_norm": 0,
    "warmup_steps": 0,
    "max_steps": 3,
    "graph_dim": 8,
    "do_train": True,
    "do_eval": True,
    "do_predict": True,
}


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    folder = tmp_path_factory.mktemp("accelerate")
    files = {"train_file": write_pairs(folder, "train", 40), "validation_file": write_pairs(folder, "validation", 13)}
    return {
        "model_name_or_path": make_encoder(folder / "encoder", dropout=0.0),
        "test_file": files["validation_file"],
        **files,
        **OPTIONS,
    }


def launch_two(*arguments, cache):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = "-m accelerate.commands.launch --multi_gpu --num_processes 2 --num_machines 1"
    launcher += f" --main_process_ip 127.0.0.1 --main_process_port {port}"
    return run_python(*launcher.split(), *arguments, env={"GLOO_SOCKET_IFNAME": "lo", "HF_DATASETS_CACHE": str(cache)})


def assert_same_weights(first, second):
    torch.testing.assert_close(
        load_file(first / "model.safetensors"), load_file(second / "model.safetensors"), atol=1e-5, rtol=1e-4
    )


@pytest.mark.parametrize(
    "extra", [{"activation_checkpointing": True, "streaming": True}, {"graph_matching": True}], ids=str
)
@pytest.mark.slow
def test_two_processes_give_the_update_of_one(train, options, tmp_path, extra):
    expected = train(**options, **extra, per_device_train_batch_size=8)
    command = flags(
        **options,
        **extra,
        per_device_train_batch_size=4,
        per_device_eval_batch_size=4,
        output_dir=tmp_path / "two",
        use_cpu=True,
    )
    log = launch_two("run_glue_sift.py", *command, cache=tmp_path / "cache").stderr

    assert json.loads((tmp_path / "two/_run.json").read_text())["settings"]["world_size"] == 2
    assert_same_weights(tmp_path / "out", tmp_path / "two")
    results = json.loads((tmp_path / "two/eval_results.json").read_text())
    assert (results["eval_support_entailment"], results["eval_support_not_entailment"]) == (7, 6)
    assert results["eval_loss"] == pytest.approx(expected["eval_loss"], abs=1e-5)
    assert (tmp_path / "two/predictions.tsv").read_text() == (tmp_path / "out/predictions.tsv").read_text()

    tables = [read_table(options[name]) for name in ("train_file", "validation_file")]
    texts = {text for table in tables for column in ("premise", "hypothesis") for text in table[column]}
    first, second = map(int, re.findall(r"of 2 parsed (\d+) texts", log))
    assert (first + second, abs(first - second) <= 1) == (len(texts), True)


@pytest.mark.slow
def test_gradient_accumulation_gives_the_update_of_a_larger_batch(train, options, tmp_path):
    train(**options, per_device_train_batch_size=8)
    train(**options, per_device_train_batch_size=2, gradient_accumulation_steps=4, output_dir=tmp_path / "accumulated")
    train(**options, per_device_train_batch_size=2, output_dir=tmp_path / "smaller")
    assert_same_weights(tmp_path / "out", tmp_path / "accumulated")
    with pytest.raises(AssertionError):
        assert_same_weights(tmp_path / "out", tmp_path / "smaller")


@pytest.mark.parametrize(("launched_with_cpu", "threads"), [(False, 1), (False, 4), (True, 1)])
def test_a_launch_that_leaves_one_thread_is_pointed_out(monkeypatch, caplog, tmp_path, launched_with_cpu, threads):
    monkeypatch.setenv("ACCELERATE_USE_CPU", str(launched_with_cpu))
    monkeypatch.setattr(torch, "get_num_threads", lambda: threads)
    JobArguments(output_dir=str(tmp_path), use_cpu=True)
    assert ("accelerate launch --cpu" in caplog.text) == (threads == 1 and not launched_with_cpu)

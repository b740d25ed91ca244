"""Other systems, other processes and other people's machines."""

import io
import multiprocessing
import os
import pickle
import sys

import pytest
import torch
from support import ChainParser, write_pairs
from transformers import TrainingArguments

from sift_hf.commands import main
from sift_hf.console import command_line
from sift_hf.hub.pushing import files_to_push
from sift_hf.inference import checkpoints as inference
from sift_hf.options import join_command, split_command
from sift_hf.preprocessing.parsers.graph_cache import CachedParser
from sift_hf.studies.compare.systems import read_system
from sift_hf.training.parsers.examples import BankSentence, ParserCollator


def test_a_windows_path_keeps_its_backslashes(monkeypatch):
    flags = r'--parser C:\data\new.mrp "D:\my graphs\b.mrp"'
    assert read_system(f"mine={flags}")[1]["parser"] == [r"C:\data\new.mrp", r"D:\my graphs\b.mrp"]
    monkeypatch.setattr(sys, "platform", "linux")
    assert split_command(r"--parser my\ graphs.mrp") == ["--parser", "my graphs.mrp"]
    monkeypatch.setattr(sys, "platform", "win32")
    assert split_command(r"--parser C:\a\ --seed 1") == ["--parser", "C:\\a\\", "--seed", "1"]
    assert join_command(["hf", r"C:\my runs\out", "_*"]) == r'hf "C:\my runs\out" _*'


def test_the_parsers_collator_can_be_sent_to_a_worker(dm):
    collator, batch = (
        ParserCollator(dm.word_encoder, ["ARG1"]),
        [[BankSentence(["[SEP]", "ran"], [(1, 0, "ARG1")], [1])]],
    )
    torch.testing.assert_close(pickle.loads(pickle.dumps(collator))(batch), collator(batch))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_opens_the_graph_cache_anew():
    cached, context = CachedParser(ChainParser("forked")), multiprocessing.get_context("fork")
    inherited, answers = cached._store.database(), context.SimpleQueue()
    cached(["a b"])
    worker = context.Process(target=lambda: answers.put((cached._store.database() is inherited, cached(["a b"]))))
    worker.start()
    assert answers.get() == (False, cached(["a b"]))
    worker.join()


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
@pytest.mark.slow
def test_a_stream_is_parsed_in_workers(train, pairs, start_method):
    options = {"dataloader_num_workers": 1, "dataloader_multiprocessing_context": start_method}
    assert train(**pairs, **options, streaming=True, graph_dim=8, do_train=True) == {}


def test_predict_puts_a_given_parser_on_the_models_device(trained, dm, monkeypatch):
    moved = []
    monkeypatch.setattr(inference, "choose_parser", lambda *_, **__: dm)
    monkeypatch.setattr(dm, "to", lambda device: moved.append(device) or dm)
    main(["predict", str(trained), "a", "b", "--device", "cpu", "--parser", "dm"])
    assert moved == ["cpu"]


@pytest.mark.slow
def test_nothing_that_would_be_pushed_names_a_local_folder(train, encoder, tmp_path):
    best = {"load_best_model_at_end": True, "eval_strategy": "steps", "save_strategy": "steps", "eval_steps": 1}
    train(train_file=write_pairs(tmp_path, "train", 10), validation_split=0.2, graph_dim=8, save_steps=1, **best)
    pushed = files_to_push(tmp_path / "out")
    assert {"config.json", "processor_config.json", "README.md", "tokenizer_config.json"} < pushed.keys()
    private = os.path.commonpath([encoder, tmp_path]).encode()
    assert [name for name, path in pushed.items() if private in path.read_bytes()] == []


def test_redirected_output_keeps_every_character(monkeypatch):
    streams = {name: io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True) for name in ("stdout", "stderr")}
    for name, stream in streams.items():
        monkeypatch.setattr(sys, name, stream)
    with command_line():
        for stream in streams.values():
            print("Łódź → 東京", end="", file=stream)
    assert [stream.buffer.getvalue().decode() for stream in streams.values()] == ["Łódź → 東京"] * 2


def test_four_gpus_without_a_launcher_train_the_model_of_one(train, pairs, tmp_path, monkeypatch, caplog):
    options = {**pairs, "sift_variant": "baseline", "per_device_train_batch_size": 4, "do_train": True}
    train(**options, output_dir=tmp_path / "one")
    settle = TrainingArguments.__post_init__

    def find_four(args):
        settle(args)
        args._n_gpu = 4

    monkeypatch.setattr(TrainingArguments, "__post_init__", find_four)
    with caplog.at_level("INFO", "sift_hf"):
        train(**options)
    assert "Training on one of 4 GPUs" in caplog.text
    assert (tmp_path / "out/model.safetensors").read_bytes() == (tmp_path / "one/model.safetensors").read_bytes()

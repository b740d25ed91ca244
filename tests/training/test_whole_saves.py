"""A save is whole, or did not happen: wherever the process is killed, and wherever the disk is full."""

import errno
import json
import os
import shutil
import sys
import tarfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from datasets import load_dataset
from support import ROOT, flags, make_model, make_other_encoder, write, write_bank
from transformers import AutoModel, AutoProcessor

from sift_hf import InputError, load_parser
from sift_hf.commands import main
from sift_hf.hub.pushing import files_to_push
from sift_hf.modeling.checkpoint_saving import saving_model
from sift_hf.modeling.checkpoint_swap import finish_swap
from sift_hf.modeling.configuration_sift import read_config
from sift_hf.preprocessing.output import write_text

CHANGES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod", "open"}
watchers = []


def audit(event, args):
    if watchers and event in CHANGES and (event != "open" or args[2] & (os.O_WRONLY | os.O_RDWR)):
        watcher = watchers.pop()  # so that it does not watch itself
        try:
            watcher(event, args)
        finally:
            watchers.append(watcher)


sys.addaudithook(audit)


@contextmanager
def before_each_change(watcher):
    watchers.append(watcher)
    try:
        yield
    finally:
        watchers.clear()


def contents(folder):
    """All but checkpoints and working files."""
    tops = [path for path in folder.iterdir() if not path.name.startswith(("_", "checkpoint-"))]
    files = [path for top in tops for path in (top, *top.rglob("*")) if path.is_file()]
    return {
        path.relative_to(folder).as_posix(): hash(path.read_bytes())
        for path in files
        if "/_" not in f"/{path.relative_to(folder)}"
    }


def what_kills_leave(folder, action, copies):
    """The folder as it is before each change to it, which is how a kill at that moment leaves it."""
    left, seen = [], set()

    def link_or_copy(source, target):
        (shutil.copyfile if Path(source).name.endswith("lock") else os.link)(source, target)

    def keep(*_):
        state = frozenset(
            (entry.path, entry.inode())
            for place in (folder, folder / "__saving")
            if place.exists()
            for entry in os.scandir(place)
        )
        if state not in seen:
            seen.add(state)
            left.append(shutil.copytree(folder, copies / str(len(left)), copy_function=link_or_copy))

    with before_each_change(keep):
        action()
    return left


def assert_never_mixed(left, old, new, needed, recover):
    """`needed` are the files that a model loads from. The new one's card and results may come later."""
    outcomes = set()
    for folder in left:
        found = contents(folder)
        assert found.items() <= old.items() or found.items() <= new.items(), folder
        if (
            found.keys() & {"config.json", "processor_config.json"}
            == {"config.json", "processor_config.json"} & old.keys()
        ):
            assert found == old or needed <= found.keys(), folder
        was_cut = "config.json" not in found
        recover(folder)
        found = contents(folder)
        assert found == old or (found.items() <= new.items() and needed <= found.keys()), folder
        outcomes.add("finished by loading" if was_cut else "old" if found == old else "new")
    assert outcomes == {"old", "finished by loading", "new"}


def rows(folder, first, second):
    return write(
        folder / f"{first}.csv", "text,label\n" + "".join(f"Good {n},{first}\nBad {n},{second}\n" for n in range(4))
    )


@pytest.mark.slow
def test_training_again_killed_at_any_point(train, tmp_path):
    out, options = tmp_path / "out", {"sift_variant": "baseline", "do_train": True, "overwrite_output_dir": True}
    file = rows(tmp_path, "pos", "neg")
    train(**options, train_file=file, validation_file=file, test_file=file, do_eval=True, do_predict=True)
    for name in ("notes.py", "vocab.txt", "model.bin", "scores.json"):
        write(out / name, "mine")
    old = contents(out)
    options |= {"train_file": rows(tmp_path, "bad", "good"), "save_strategy": "steps", "save_steps": 1}
    options |= {"model_name_or_path": make_other_encoder(tmp_path / "bert", "bert")}
    left = what_kills_leave(out, lambda: train(**options), tmp_path / "left")
    new = contents(out)
    assert not files_to_push(out).keys() & {"notes.py", "vocab.txt", "model.bin", "scores.json"}
    assert old.keys() - new.keys() == {"eval_results.json", "predictions.tsv"} and "notes.py" in new
    cut = next(folder for folder in left if not (folder / "config.json").exists())
    with pytest.raises((OSError, ValueError)):
        AutoModel.from_pretrained(cut, trust_remote_code=True)
    again = shutil.copytree(cut, tmp_path / "again")
    assert_never_mixed(
        left, old, new, new.keys() - {"README.md", "train_results.json"}, lambda at: read_config(str(at))
    )
    train(**options | {"overwrite_output_dir": False}, output_dir=again)
    assert contents(again)["model.safetensors"] == new["model.safetensors"] and not (again / "__saving").exists()


@pytest.mark.slow
def test_training_a_parser_again_killed_at_any_point(encoder, tmp_path):
    out, bank = tmp_path / "out", write_bank(tmp_path / "bank.conllu", 4)
    command = ["train-parser", *flags(train_files=bank, test_files=bank, encoder=encoder, max_steps=1, output_dir=out)]
    main([*command, "--int8"])
    old = contents(out)
    left = what_kills_leave(
        out, lambda: main([*command, "--int8", "--overwrite_output_dir", "--arc_dim=8"]), tmp_path / "left"
    )
    assert_never_mixed(left, old, contents(out), {"config.json", "model.safetensors"}, load_parser)
    load_parser("dm").save_pretrained(out)
    assert contents(out).keys() == {"config.json", "model.safetensors"}


def test_parsing_again_killed_at_any_point(tmp_path):
    out, first, second = tmp_path / "out", rows(tmp_path, "a", "b"), rows(tmp_path, "c", "d")
    main(["parse", *flags(train_file=first, test_file=first, output=out)])
    old, command = (
        contents(out),
        ["parse", *flags(train_file=second, validation_file=second, output=out), "--overwrite"],
    )
    left = what_kills_leave(out, lambda: main(command), tmp_path / "left")
    new = contents(out)
    assert new.keys() == {"README.md", "train.parquet", "validation.parquet"}
    for folder in left:
        if contents(folder) not in (old, new):
            with pytest.raises(FileNotFoundError):
                load_dataset(str(folder))
        finish_swap(folder)
        assert contents(folder) in (old, new)


@pytest.mark.parametrize("stays_full", [False, True])
def test_a_disk_that_fills_at_each_operation_in_turn(tmp_path, stays_full):
    def save(folder, name, weights):
        with saving_model(folder) as new:
            for file in ("config.json", "processor_config.json", "modeling_sift.py", *weights):
                write(new / file, json.dumps({"id2label": name}))

    shards = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors", "model.safetensors.index.json"]
    save(tmp_path / "old", "old", ["model.safetensors"])
    save(tmp_path / "new", "new", shards)
    old, new, failures = contents(tmp_path / "old"), contents(tmp_path / "new"), 0
    while True:
        folder, operations = shutil.copytree(tmp_path / "old", tmp_path / str(failures)), []

        def fail(event, _, operations=operations, first=failures + 1):
            operations.append(event)
            if len(operations) == first or (stays_full and len(operations) > first):
                raise OSError(errno.ENOSPC, "No space left on device")

        with suppress(OSError), before_each_change(fail):
            save(folder, "new", shards)
        assert contents(folder) in (old, new) or "config.json" not in contents(folder)
        finish_swap(folder)
        assert contents(folder) in (old, new)
        if len(operations) <= failures:
            break
        failures += 1
    assert failures > 20 and contents(folder) == new


def test_weights_that_cannot_be_written_leave_the_old_model(encoder, tmp_path):
    resource = pytest.importorskip("resource")
    make_model(encoder)[0].save_pretrained(tmp_path)
    before, model = contents(tmp_path), make_model(encoder, id2label={0: "a", 1: "b"})[0]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, ((tmp_path / "model.safetensors").stat().st_size // 2, limits[1]))
    try:
        with pytest.raises(OSError, match="could not write the weights"):
            model.save_pretrained(tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before and not list(tmp_path.glob("_*"))


def test_nothing_of_a_model_of_the_last_release_stays_beside_the_new_one(tmp_path):
    with tarfile.open(ROOT / "tests/compatibility/release-2.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path)
    folder, model = tmp_path / "models/sift", make_model(make_other_encoder(tmp_path / "other", "roberta"))[0]
    for place in (folder, tmp_path / "fresh"):
        model.save_pretrained(place, max_shard_size="50KB")
    assert contents(folder) == contents(tmp_path / "fresh")


def test_a_model_saved_again_keeps_its_card_its_results_and_its_tokenizer(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "model", ignore=shutil.ignore_patterns("checkpoint-*"))
    model, processor = AutoModel.from_pretrained(folder), AutoProcessor.from_pretrained(folder)
    model.save_pretrained(folder)
    model.save_pretrained(folder, variant="fp16")
    assert contents(folder).keys() == {*contents(trained), "model.fp16.safetensors"}
    processor.tokenizer.add_tokens(["zyzzyva"])
    model.resize_token_embeddings(len(processor.tokenizer))
    processor.save_pretrained(folder)
    model.save_pretrained(folder)
    assert "zyzzyva" in AutoProcessor.from_pretrained(folder).tokenizer.get_vocab()
    assert not contents(folder).keys() & {"README.md", "eval_results.json", "model.fp16.safetensors"}


def test_a_model_that_an_interrupted_run_left_standing_is_not_replaced_unasked(train, pairs, tmp_path):
    train(**pairs, sift_variant="baseline", do_train=True)
    record = json.loads((tmp_path / "out/_run.json").read_text())
    write(tmp_path / "out/_run.json", json.dumps(record | {"finished": False}))
    with pytest.raises(InputError, match="unfinished run with another seed"):
        train(**pairs, sift_variant="baseline", do_train=True, seed=1)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs modes and /proc")
def test_all_that_is_written_follows_the_umask_and_is_closed_before_it_moves(train, encoder, pairs, tmp_path):
    out, bank, moved_while_open = tmp_path / "all", write_bank(tmp_path / "bank.conllu", 4), []

    def as_windows_does(event, args):
        if event == "os.rename":
            held = [os.path.realpath(path) for path in Path("/proc/self/fd").iterdir()]
            held += [line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines()]
            moved_while_open.extend(path for path in held if f"{path}/".startswith(f"{args[0]}/"))

    previous = os.umask(0o027)
    try:
        with before_each_change(as_windows_does):
            for seed in (1, 2):
                options = {"save_strategy": "steps", "save_steps": 1, "overwrite_output_dir": True, "seed": seed}
                train(**pairs, **options, sift_variant="baseline", output_dir=out / "model")
                banks = {"train_files": bank, "encoder": encoder, "int8": True, "max_steps": 1}
                main(["train-parser", *flags(**banks, **options, output_dir=out / "parser")])
            main(["export", str(out / "model"), str(out / "stock")])
            main(["app", str(out / "model"), f"--space={out / 'space'}"])
            main(["parse", pairs["validation_file"], f"--output={out / 'parsed'}"])
            write_text(out / "text", "text")
    finally:
        os.umask(previous)
    modes = {path: path.stat().st_mode & 0o777 for path in out.rglob("*")}
    assert {path: oct(mode) for path, mode in modes.items() if mode != (0o750 if path.is_dir() else 0o640)} == {}
    assert moved_while_open == []

import shutil

import datasets
import pytest
from support import ChainParser, write

from sift_hf import InputError, SemanticGraphProcessor, add_graphs, load_parser, read_table
from sift_hf.commands import main

DAMAGES = {"cut": lambda content: content[: len(content) // 2], "empty": lambda _: b"", "junk": lambda _: b"junk" * 99}


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "tokenizer_config.json", "config.json"])
def test_a_damaged_file_of_a_model_is_named(train, encoder, trained, pairs, tmp_path, name):
    for source in (encoder, trained):
        folder = shutil.copytree(
            source, tmp_path / "model", dirs_exist_ok=True, ignore=lambda *_: ["checkpoint-2", "checkpoint-4"]
        )
        write(folder / name, DAMAGES["cut"]((folder / name).read_bytes()))
        with pytest.raises(InputError, match=f"model/{name} is damaged"):
            train(model_name_or_path=folder, **pairs)
    with pytest.raises(SystemExit, match=f"model/{name} is damaged"):
        main(["predict", str(folder), "a", "b"])
    with pytest.raises(InputError, match=f"model/{name} is damaged"):
        SemanticGraphProcessor.from_pretrained(folder)("a", "b")


@pytest.mark.parametrize("damage", DAMAGES)
def test_every_damaged_cache_is_made_again(tmp_path, monkeypatch, caplog, damage):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    table, bank = write(tmp_path / "a.csv", "text\nHi\n"), write(tmp_path / "bank", "# ::snt Hi\n(h / hi~e.0)")

    def parse():
        parsers = (load_parser(bank), ChainParser("chain"))
        return [add_graphs(read_table(table), parser, "text").to_list() for parser in parsers]

    expected = parse()
    for patterns in (["cache-*.arrow", "graphs*.sqlite"], ["*.arrow", "*.sqlite"]):
        caplog.clear()
        for file in [file for pattern in patterns for file in (tmp_path / "cache").rglob(pattern)]:
            write(file, DAMAGES[damage](file.read_bytes()))
        assert parse() == expected and "is damaged, so it is made again" in caplog.text

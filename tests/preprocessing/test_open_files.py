"""Windows neither renames nor deletes a file that is open or mapped into memory. Here, Linux is made to refuse too."""

import os
from contextlib import suppress
from pathlib import Path

import pytest
from support import write

from sift_hf import InputError, read_graphs, read_table, write_graphs
from sift_hf.modeling.graph import make_graph
from sift_hf.preprocessing.cache import map_rows
from sift_hf.preprocessing.parsers.graph_cache import CachedParser
from sift_hf.preprocessing.parsers.graph_lookup import GraphLookup
from sift_hf.preprocessing.tables.arrow import cached_table, record_batches
from sift_hf.preprocessing.tables.writing import OUTPUT_SUFFIXES, write_table

pytestmark = pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs /proc to list the open files")
GRAPH = make_graph([(0, 1), (2, 3)], ["a", "b"], [(0, 1, "ARG1")], [0], "dm")


def files_in_use():
    files = {line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines()}
    for link in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            files.add(str(link.readlink()))
    return files


@pytest.fixture(autouse=True)
def as_on_windows(monkeypatch):
    def refusing(function):
        def call(*paths, dir_fd=None, **options):
            folder = Path() if dir_fd is None else Path(f"/proc/self/fd/{dir_fd}")
            if busy := files_in_use() & {str((folder / path).resolve()) for path in paths}:
                pytest.fail(f"{function.__name__} of {busy}, which is in use")
            return function(*paths, **options, **({} if dir_fd is None else {"dir_fd": dir_fd}))

        return call

    for name in ("rename", "replace", "unlink", "remove"):
        monkeypatch.setattr(os, name, refusing(getattr(os, name)))


@pytest.mark.parametrize("suffix", [".sdp", ".mrp", ".conllu"])
def test_graph_files(tmp_path, suffix):
    write_graphs(tmp_path / f"a{suffix}", [("a b", GRAPH)] * 2)
    assert len(list(read_graphs(tmp_path / f"a{suffix}"))) == 2
    assert GraphLookup([tmp_path / f"a{suffix}"])(["a b"])[0]["relations"] == ["ARG1"]


def test_graphs_that_do_not_read_back(tmp_path):
    lone = make_graph([(0, 1)], ["a"], [], [], "dm")
    with pytest.raises(InputError, match="cannot hold"):
        write_graphs(tmp_path / "a.sdp", [("a b", lone), ("a b", GRAPH)])


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_a_table_replaces_the_one_that_it_was_read_from(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    write_table(path, ["text"], [["a"]])
    write_table(path, ["text"], ([row["text"] * 2] for row in read_table(path)))
    assert read_table(path)["text"] == ["aa"]


def test_a_table_that_fails_half_way(tmp_path):
    def batches():
        yield from record_batches(lambda: [{"text": "a"}])
        raise InputError("line 2")

    with pytest.raises(InputError, match="line 2"):
        cached_table(write(tmp_path / "a.csv", "half"), None, batches)


def test_a_map_that_was_cut_short(tmp_path):
    table = read_table(write(tmp_path / "a.csv", "text\nopen\nfile\n"))

    def mapped():
        return map_rows(table, lambda batch: {"copy": batch["text"]}, "copy", batched=True, batch_size=1)

    file = Path(mapped().cache_files[0]["filename"])
    content = file.read_bytes()
    file.write_bytes(content[: content.rindex(b"\xff\xff\xff\xff", 0, -8)])  # at the start of the last batch
    assert mapped()["copy"] == ["open", "file"]


def test_a_damaged_graph_cache_that_another_parser_has_open():
    def parser(texts):
        return [GRAPH] * len(texts)

    parser.fingerprint = "open-files"
    first = CachedParser(parser)
    graphs = first(["a b"])
    first._store.path.write_bytes(b"damaged" * 1000)
    assert CachedParser(parser)(["a b"]) == first(["a b"]) == graphs

import pytest
from datasets import Dataset
from hypothesis import given
from hypothesis import strategies as st
from support import anchored, chain_graph, write

from sift_hf import InputError, add_graphs, load_parser
from sift_hf.preprocessing.anchors import move_anchors

BARK = "# ::tok Dogs ' bark .\n(b / bark-01~e.2 :ARG0 (d / dog~e.0 :mod (x / some)))\n"
PURR = "# ::tok Cats purr\n(p / purr-01~e.1)\n"


def test_graphs_are_found_by_text_and_anchors_follow_its_spacing(tmp_path, caplog):
    parser = load_parser([write(tmp_path / "1", BARK + PURR), write(tmp_path / "2", PURR.replace("purr-01", "other"))])
    assert "1 texts have several graphs" in caplog.text
    texts = ["Cats purr", "\tDogs’\n bark.", " "]
    assert list(map(anchored, texts, parser(texts))) == [
        [("purr-01", "purr")],
        [("bark-01", "bark"), ("dog", "Dogs"), ("some", "")],
        [],
    ]


@given(st.lists(st.tuples(st.text("abé😀", min_size=1), st.text(" \t\n\xa0", max_size=3))))
def test_moved_anchors_cover_the_same_words(parts):
    old, new = " ".join(word for word, _ in parts), "".join(space + word for word, space in parts)
    assert anchored(new, move_anchors(chain_graph(old), old, new)) == [(word, word) for word, _ in parts]


def test_anchors_follow_other_quotes_and_dashes():
    old, new = "`` Wait ... '' -- now", "“Wait…” — now"
    assert [word for _, word in anchored(new, move_anchors(chain_graph(old), old, new))] == "“ Wait … ” — now".split()


def test_texts_without_a_graph_are_counted_over_the_whole_dataset(tmp_path):
    rows = Dataset.from_dict({"text": ["Cats purr", *(f"text {number}" for number in range(1500))]})
    with pytest.raises(InputError, match=r"1,500 texts have no graph in .*bank, such as 'text 0'"):
        add_graphs(rows, load_parser(write(tmp_path / "bank", PURR)), "text")


def test_the_fingerprint_follows_the_content(tmp_path):
    assert load_parser(write(tmp_path / "a", PURR)).fingerprint != load_parser(write(tmp_path / "a", BARK)).fingerprint


def test_formalisms_cannot_be_mixed(tmp_path):
    with pytest.raises(InputError, match=r"mix formalisms: amr in .* and ud in"):
        load_parser(write(tmp_path / "1", PURR), write(tmp_path / "2", "1\tHi\t_\t_\t_\t_\t0\troot\t_\t_\n"))


def test_unknown_sources_are_refused(tmp_path):
    for name, message in (
        ("amr", "there is no parser"),
        ("data/x.mrp", "there is no parser"),
        (tmp_path, "not a parser"),
    ):
        with pytest.raises(InputError, match=message):
            load_parser(name)

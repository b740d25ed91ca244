import json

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


def conllu(text, head=0):
    return f"# text = {text}\n1\t{text}\t_\t_\t_\t_\t{head}\troot\t_\t_\n\n"


def mrp(text, end=2):
    nodes = [{"id": 0, "anchors": [{"from": 0, "to": end}]}]
    return json.dumps({"framework": "eds", "input": text, "nodes": nodes}) + "\n"


@pytest.mark.parametrize(
    "content",
    [
        "# ::snt Hi.\n(h / hi~e.0)\n\n# ::snt Bad.\n(b / bad :mod (b / bad))\n\n# ::snt Bye.\n(b / bye~e.0)",
        "# ::snt Hi.\n(h / hi~e.0)\n\n# ::snt Bad.\n(b / bad :mod (c / c\n\n# ::snt Bye.\n(b / bye~e.0)",
        "# ::snt Hi.\n(h / hi~e.0)\n\n# ::snt Bad.\n(b / bad)\n :mod (c / c))\n\n# ::snt Bye.\n(b / bye~e.0)",
        "# ::snt Hi.\n(h / hi~e.0)\n\n# ::snt Bad.\n\n# ::snt Bye.\n(b / bye~e.0)",
        conllu("Hi.") + conllu("Bad.", head=9) + conllu("Bye."),
        mrp("Hi.") + mrp("Bad.", end=99) + mrp("Bye."),
        "1\tHi.\t_\t_\t+\t-\t_\n\n1\tBad.\t_\t_\t+\n\n1\tBye.\t_\t_\t+\t-\t_\n",
    ],
    ids=range(7),
)
def test_a_bad_graph_fails_only_the_texts_that_need_it(tmp_path, caplog, content):
    parser = load_parser(write(tmp_path / "bank", content))
    assert "1 graphs cannot be read" in caplog.text
    assert [len(graph["starts"]) for graph in parser(["Hi.", "Bye.", "Bye. Hi."])] == [1, 1, 2]
    for text in ("Bad.", "Hi. Bad."):
        with pytest.raises(InputError, match=r"whose graph cannot be read: .*bank, line \d"):
            parser([text])


def test_a_text_of_several_sentences_gets_their_graphs_as_components(tmp_path):
    parser, text = load_parser(write(tmp_path / "bank", BARK + PURR)), " Dogs' bark.  Cats purr\nCats purr"
    [graph] = parser([text])
    assert [word for _, word in anchored(text, graph)] == ["bark", "Dogs", "", "purr", "purr"]
    assert (graph["tops"], graph["sources"], graph["starts"][-1]) == ([0, 3, 4], [1, 0], text.rindex("purr"))
    with pytest.raises(InputError, match="no graph"):  # no sentence ends in the middle
        parser(["Cats purr Cats purr"])

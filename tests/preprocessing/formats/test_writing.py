import json
import re
import tempfile
from pathlib import Path

import conllu
import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import chain_graph, write, write_bank

from sift_hf import InputError, read_graphs, to_networkx, write_graphs
from sift_hf.commands import main
from sift_hf.modeling.graph import edges_of, graph_over_words, make_graph
from sift_hf.modeling.parser_words import split_words

SUFFIXES = [".sdp", ".mrp", ".conllu"]
PIECES = [
    "a",
    "don't",
    " ",
    "\n\n",
    "\t",
    "#",
    "_",
    "+",
    "猫",
    "\xa0",
    ". . .",
    '{"text": ',
    "\r",
    "\u2028",
    "1-2",
    "|",
]


@st.composite
def examples(draw):
    text = "".join(draw(st.lists(st.sampled_from(PIECES), max_size=8)))
    words = split_words(text)
    nodes = st.integers(0, max(len(words) - 1, 0))
    labels = draw(st.dictionaries(st.tuples(nodes, nodes), st.sampled_from(["ARG1", "_and_c", "a:b"]), max_size=5))
    edges, tops = [(*ends, label) for ends, label in labels.items()], draw(st.sets(nodes, max_size=2))
    graph = graph_over_words(text, words, edges if words else [], tops if words else [], "dm")
    if draw(st.booleans()):
        graph["concepts"] = [f"concept {node}" for node in range(len(graph["starts"]))]
    return text, graph


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(bank=st.lists(examples(), min_size=1, max_size=3))
def test_graphs_over_words_read_back_the_same(suffix, bank):
    with tempfile.TemporaryDirectory() as folder:
        write_graphs(Path(folder, f"a{suffix}"), iter(bank))
        assert list(read_graphs(Path(folder, f"a{suffix}"))) == bank


def test_trees_keep_their_columns_and_multiword_tokens(tmp_path):
    rows = ["1-2 du _ _ _ _ _ _ _ _", "1 de _ _ _ _ 3 case _ _", "2 le _ _ _ _ 3 det _ _", "3 pain _ _ _ _ 0 root _ _"]
    bank = list(read_graphs(write(tmp_path / "in.conllu", "\n".join(rows).replace(" ", "\t"))))
    for suffix in (".conllu", ".mrp"):
        write_graphs(tmp_path / f"a{suffix}", bank)
        assert list(read_graphs(tmp_path / f"a{suffix}")) == bank
    [sentence] = conllu.parse((tmp_path / "a.conllu").read_text())
    assert sentence.metadata["text"] == "du pain"
    assert [child.token["form"] for child in sentence.to_tree().children] == ["de", "le"]


def test_what_a_format_cannot_hold_is_refused_and_nothing_is_written(tmp_path):
    abstract = make_graph([(0, 0), (0, 3)], ["person", "Kim"], [(0, 1, "name")], [0], "amr")
    doubled = {**chain_graph("a b"), "sources": [0, 0], "targets": [1, 1], "relations": ["x", "y"]}
    for name, bank, message in [
        ("a.conllu", [("a", chain_graph("a")), ("Kim", abstract)], "a.conllu: graph 2: node 0 stands for no word"),
        ("a.sdp", [("a b", doubled)], "graph 1: this format cannot hold"),
        ("a.mrp", [doubled], "a text with its graph"),
        ("a.mrp", [], "no graphs"),
        ("a.amr", [], "end in .sdp"),
    ]:
        with pytest.raises(InputError, match=message):
            write_graphs(tmp_path / name, bank)
    assert not list(tmp_path.iterdir())
    write_graphs(tmp_path / "a.mrp", [("Kim", abstract), ("a b", doubled)])
    assert [graph for _, graph in read_graphs(tmp_path / "a.mrp")] == [abstract, doubled]
    with pytest.raises(InputError, match="exists"):
        write_graphs(tmp_path / "a.mrp", [("a b", doubled)])


def test_parse_writes_each_format_and_others_can_read_them(dm, tmp_path):
    texts = ["The cat didn't sit.", "Dogs bark.  Cats purr.", "Dogs bark.  Cats purr."]
    source, expected = write(tmp_path / "a.txt", "\n".join(texts)), dm(texts)
    for suffix in SUFFIXES:
        main(["parse", str(source), "--output", str(tmp_path / f"a{suffix}")])
        assert list(read_graphs(tmp_path / f"a{suffix}")) == list(zip(texts, expected, strict=True))
    first = conllu.parse((tmp_path / "a.conllu").read_text())[0]
    assert [token["form"] for token in first] == ["The", "cat", "did", "n't", "sit", "."]
    assert first[1]["deps"] == [("BV", 1), ("ARG1", 5)] and first[2]["misc"] == {"SpaceAfter": "No"}
    # With the comments that only we write taken out, the columns alone still give the edges.
    for suffix in (".sdp", ".conllu"):
        lines = [line for line in (tmp_path / f"a{suffix}").read_text().splitlines() if '{"text"' not in line]
        bare = read_graphs(write(tmp_path / "bare", "\n".join(lines)))
        assert [edges_of(graph) for _, graph in bare] == list(map(edges_of, expected))


def test_real_corpora_read_back_the_same(real_data, tmp_path):
    files = [*(real_data / "mrp/sample").glob("*/*.mrp"), *(real_data / "ud").rglob("*dev.conllu*")]
    assert len(files) > 3
    for file in files:
        bank = list(read_graphs(file))[:100]
        suffix = ".mrp" if file.suffix == ".mrp" else ".conllu"
        write_graphs(tmp_path / f"a{suffix}", bank, overwrite=True)
        assert list(read_graphs(tmp_path / f"a{suffix}")) == bank, file


def test_to_networkx_keeps_parallel_edges_and_lone_nodes(tmp_path):
    graph = make_graph([(0, 1), (2, 3), (0, 0)], ["a", "b", "c"], [(0, 1, "x"), (0, 1, "y")], [1], "any")
    found = to_networkx(graph)
    assert list(found.edges(data="relation")) == [(0, 1, "x"), (0, 1, "y")]
    assert found.nodes[1] == {"start": 2, "end": 3, "concept": "b", "is_top": True} and len(found) == 3
    networkx.write_graphml(found, tmp_path / "a.graphml")  # which refuses None and NumPy's types


def test_score_matches_texts_across_formats_and_orders(tmp_path, capsys):
    gold = list(read_graphs(write_bank(tmp_path / "gold.conllu", 2)))
    (text, graph), second = gold
    wrong = {**graph, "relations": ["other", *graph["relations"][1:]]}
    for bank in ([(text, wrong), second], [second, (text, wrong)]):
        write_graphs(tmp_path / "ours.mrp", bank, overwrite=True)
        main(["score", str(tmp_path / "ours.mrp"), str(tmp_path / "gold.conllu"), "--json"])
        scores = json.loads(capsys.readouterr().out)
        assert (scores["labelled_f1"], scores["unlabelled_f1"], scores["exact_match"]) == (90, 100, 50)
    write_graphs(tmp_path / "ours.mrp", [second], overwrite=True)
    with pytest.raises(SystemExit, match=text[:12]):
        main(["score", str(tmp_path / "ours.mrp"), str(tmp_path / "gold.conllu")])


def test_mrp_has_the_date_that_mtool_requires(tmp_path):
    write_graphs(tmp_path / "a.mrp", [("a b", make_graph([(0, 1), (2, 3)], ["a", "b"], [(0, 1, "ARG1")], [0], "dm"))])
    assert re.fullmatch(r"\d{4}-\d\d-\d\d", json.loads((tmp_path / "a.mrp").read_text())["time"])

import pytest
from support import triples

from sift_hf import read_graphs
from sift_hf.preprocessing.anchors import move_anchors, without_spacing
from sift_hf.preprocessing.formats.redwoods import EdsNode, derive_dm, strip_markup
from sift_hf.training.parsers.scores import graph_scores


def test_coordination_compounds_and_contractions():
    text = "Kim and Bo Li don't sing."
    nodes = {
        "kim": EdsNode("named", (0, 3), {}),
        "and": EdsNode("_and_c", (4, 7), {"ARG1": "kim", "ARG2": "li"}),
        "bo": EdsNode("named", (8, 10), {}),
        "li": EdsNode("named", (11, 13), {}),
        "compound": EdsNode("compound", (8, 13), {"ARG1": "li", "ARG2": "bo"}),
        "quantifier": EdsNode("udef_q", (0, 13), {"BV": "and"}),
        "neg": EdsNode("neg", (14, 19), {"ARG1": "sing"}),
        "sing": EdsNode("_sing_v_1", (20, 25), {"ARG1": "and"}),
    }
    graph = derive_dm(text, nodes, "neg", [(0, 3), (4, 7), (8, 10), (11, 13), (14, 19), (20, 24)])
    assert triples(graph) == {
        ("Kim", "_and_c", "Li"),
        ("Bo", "compound", "Li"),
        ("n't", "neg", "sing"),
        ("sing", "ARG1", "Kim"),
    }
    assert [graph["concepts"][top] for top in graph["tops"]] == ["n't"]


def test_markup_is_stripped_and_offsets_follow():
    marked = "⌊=An ⌊>old>⌋ idea¦2=⌋"
    text, offsets = strip_markup(marked)
    assert (text, offsets[marked.index("idea")]) == ("An old idea", 7)


@pytest.mark.slow
def test_derived_dm_agrees_with_the_official_graphs(real_data):
    derived = {without_spacing(text): (text, graph) for text, graph in read_graphs(real_data / "dm/redwoods/wsj00")}
    official = list(read_graphs(real_data / "mrp/sample/dm/wsj.mrp"))
    ours = [
        move_anchors(graph, spelling, text)
        for text, _ in official
        for spelling, graph in [derived[without_spacing(text)]]
    ]
    assert len(official) == 89
    assert graph_scores(ours, [graph for _, graph in official])["labelled_f1"] >= 96

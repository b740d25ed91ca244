"""Published graph banks load whole, with their anchors on the right words."""

import pytest
from support import anchored, triples

from sift_hf import read_graphs
from sift_hf.modeling.graph import check_graph
from sift_hf.modeling.inputs_wordpieces import concept_text
from sift_hf.preprocessing.anchors import move_anchors

COUNTS = {
    **{f"mrp/sample/{name}": 89 for name in ("dm/wsj.mrp", "dm/wsj.sdp", "eds/wsj.mrp", "psd/wsj.mrp", "psd/wsj.sdp")},
    **{f"mrp/sample/{name}/wsj.mrp": 87 for name in ("ucca", "amr")},
    "ud/en_ewt-ud-train.conllu.gz": 12_544,
    "ud/en_ewt-ud-dev.conllu": 2_001,
    "ud/en_ewt-ud-test.conllu": 2_077,
    "amr/little-prince-3.0-train.txt": 1_274,
    "amr/little-prince-3.0-dev.txt": 145,
    "amr/little-prince-3.0-test.txt": 143,
    "amr/bio-0.8-train-first838.txt": 838,
    "amr/bio-0.8-dev.txt": 500,
    "amr/bio-0.8-dev-auto-aligned.txt": 500,
    "amr/qald-9-amr-train.txt": 408,
    "amr/qald-9-amr-test.txt": 150,
    # One graph for each STS-B pair, and one more.
    **{
        f"amr/stsb/{side}.{split}.amr.gz": rows + 1
        for side in ("src", "tgt")
        for split, rows in (("train", 5_749), ("dev", 1_500), ("test", 1_379))
    },
}


@pytest.mark.parametrize(("name", "count"), COUNTS.items())
@pytest.mark.slow
def test_every_graph_loads_and_points_at_its_words(real_data, name, count):
    bank = list(read_graphs(real_data / name))
    assert len(bank) == count
    for text, graph in bank:
        check_graph(graph, text)
    [formalism] = {graph["formalism"] for _, graph in bank}
    assert formalism in name.split("/")
    nodes = [node for text, graph in bank for node in anchored(text, graph)]
    with_anchor = [(concept, word) for concept, word in nodes if word]
    assert len(with_anchor) / len(nodes) > {"amr": 0.5, "ucca": 0.6, "psd": 0.99}.get(formalism, 0.999)
    if formalism == "ud":
        assert all(concept == word for concept, word in nodes)
    if formalism == "eds":  # its other nodes stand for constructions
        with_anchor = [(concept[1:], word) for concept, word in with_anchor if concept.startswith("_")]
    # Most lemmas start as their word does; a shifted anchor's would not.
    alike = sum(concept_text(concept)[:2].lower() == word[:2].lower() for concept, word in with_anchor)
    assert alike / len(with_anchor) > 0.75


@pytest.mark.slow
def test_four_fifths_of_the_little_princes_nodes_are_anchored(real_data):
    graphs = [graph for path in real_data.glob("amr/little-prince-*") for _, graph in read_graphs(path)]
    anchors = [start < end for graph in graphs for start, end in zip(graph["starts"], graph["ends"], strict=True)]
    assert sum(anchors) / len(anchors) >= 0.8


def test_sdp_and_mrp_editions_of_dm_agree(real_data):
    editions = (read_graphs(real_data / f"mrp/sample/dm/wsj.{suffix}") for suffix in ("sdp", "mrp"))
    same = 0
    for (tokens, sdp), (text, mrp) in zip(*editions, strict=True):
        assert triples({**sdp, "concepts": range(999)}) == triples({**mrp, "concepts": range(999)})
        if len("".join(tokens.split())) == len("".join(text.split())):
            same += move_anchors(sdp, tokens, text)["starts"] == mrp["starts"]
    assert same >= 80

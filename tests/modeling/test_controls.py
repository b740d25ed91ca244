from collections import Counter

from hypothesis import given
from hypothesis import strategies as st
from support import make_inputs, make_model

from sift_hf.modeling.graph import apply_control

NODES = [1, 2, 5, 8]
edge_lists = st.lists(st.tuples(st.sampled_from(NODES), st.sampled_from(NODES), st.sampled_from("abc")), max_size=12)


@given(st.text(st.characters()), edge_lists)
def test_shuffling_keeps_the_relation_counts_and_nothing_else(text, edges):
    shuffled = apply_control("shuffled", text, NODES, edges)
    assert Counter(edge[2] for edge in shuffled) == Counter(edge[2] for edge in edges)
    assert all(source != target and {source, target} <= {*NODES} for source, target, _ in shuffled)
    assert shuffled == apply_control("shuffled", text, NODES, [(1, 2, relation) for _, _, relation in edges[::-1]])


def test_a_texts_shuffle_never_changes():
    """Saved controls were trained on these very edges."""
    assert apply_control("shuffled", "Dogs bark.", NODES, [(1, 2, "a"), (1, 5, "b")]) == [(1, 5, "a"), (8, 5, "b")]


def test_the_processor_applies_the_control_within_each_text(encoder):
    text = "The judge thanked the pilot for it."
    real, shuffled, edgeless = (
        make_inputs(make_model(encoder, graph_control=control)[1], [text], [text])
        for control in ("none", "shuffled", "edgeless")
    )
    assert real.graph_nodes.equal(shuffled.graph_nodes) and real.graph_nodes.equal(edgeless.graph_nodes)
    assert (edgeless.graph_edges == -1).all()
    assert not shuffled.graph_edges.equal(real.graph_edges)
    first, second = shuffled.graph_edges[0, :, :2].chunk(2)
    assert second.equal(first + len(text.split()))


def test_a_chain_follows_the_text_and_leaves_out_nodes_with_no_anchor():
    spans = [(8, 9), (0, 0), (0, 3), (4, 7), (10, 12)]
    assert apply_control("chain", "", [0, 1, 2, 3], [(0, 1, "a")], spans) == [(2, 3, "next"), (3, 0, "next")]

from itertools import combinations
from xml.etree import ElementTree

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import chain_graph, make_inputs, make_model

from sift_hf import InputError, draw
from sift_hf.commands import main
from sift_hf.drawing.layout import cell_width, lay_out, wrap
from sift_hf.inference.explanations import node_contributions
from sift_hf.modeling.graph import make_graph
from sift_hf.modeling.prediction import Example
from sift_hf.modeling.prediction_torch import TorchPredictor

names = st.text(st.sampled_from('<>&"a 猫\x1b\n\ud800\u202e\u0301'), max_size=6)


@st.composite
def examples(draw):
    text = draw(names) + draw(names)
    spans = draw(st.lists(st.lists(st.integers(0, len(text)), min_size=2, max_size=2).map(sorted), max_size=6))
    nodes = st.integers(0, max(len(spans) - 1, 0))
    edges = draw(st.lists(st.tuples(nodes, nodes, names), max_size=8 * bool(spans)))
    return text, make_graph(spans, [draw(names) for _ in spans], edges, [0][: len(spans)], "any")


def svg_texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).findall("{*}text")]


@given(examples())
def test_every_node_and_edge_has_room_of_its_own(example):
    text, graph = example
    layout = lay_out(text, graph)
    columns = {column.node: column for column in layout.columns}
    assert columns.keys() - {None} == set(range(len(graph["starts"])))
    for arc, *nodes in zip(layout.arcs, graph["sources"], graph["targets"], strict=True):
        assert abs(arc.end - arc.start) > cell_width(arc.label) + 1
        for cell, node in zip((arc.start, arc.end), nodes, strict=True):
            assert 0 <= cell - columns[node].left < columns[node].width
    for one, other in combinations(layout.arcs, 2):
        apart = max(one.start, one.end) < min(other.start, other.end) or max(other.start, other.end) < min(
            one.start, one.end
        )
        assert apart or one.level != other.level
    drawing = draw(text, graph)
    assert {element.tag.partition("}")[2] for element in ElementTree.fromstring(drawing.svg).iter()} <= {
        "svg",
        "title",
        "rect",
        "path",
        "text",
    }
    assert str(drawing).count("▼") == len(layout.arcs)
    assert not {"\x1b", "\u202e", "\ud800"} & set(str(drawing))


def test_the_command_prints_or_saves_and_overwrites_nothing(tmp_path, capsys):
    main(["draw", "The cat sat."])
    assert capsys.readouterr().out.splitlines() == [
        " ╭─BV─╮ ╭─ARG1─╮",
        " │    ▼ ▼      │",
        "The   cat     sat  .",
        "              top",
    ]
    command = ["draw", "The cat sat.", "--output", str(tmp_path / "a.svg")]
    main(command)
    assert svg_texts((tmp_path / "a.svg").read_text()) == ["BV", "ARG1", "The", "cat", "sat", "top", "."]
    with pytest.raises(SystemExit, match="exists"):
        main(command)


def test_unanchored_nodes_are_drawn_and_long_drawings_fold(monkeypatch):
    graph = make_graph([(0, 0), (0, 3)], ["person", '"Kim"'], [(0, 1, "name")], [], "amr")
    assert svg_texts(draw("Kim <b>", graph)._repr_svg_()) == ["name", "person", "Kim", '"Kim"', "<b>"]
    monkeypatch.setenv("COLUMNS", "40")
    text = "word " * 30
    printed = str(draw(text, chain_graph(text)))
    assert printed.count("word") - printed.count("↑word") == 30 and max(map(len, printed.splitlines())) <= 40
    assert int(ElementTree.fromstring(draw(text, chain_graph(text)).svg).get("width")) < 900


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=15), st.integers(10, 80))
def test_wrapping_keeps_every_word_and_edge_once(edges, width):
    text = " ".join(f"w{node}" for node in range(12))
    ends = {"sources": [source for source, _ in edges], "targets": [target for _, target in edges]}
    rows = wrap(lay_out(text, {**chain_graph(text), **ends, "relations": ["ARG1"] * len(edges)}), width)
    words = [[column.word for column in row.columns if column.node is not None] for row in rows]
    assert [word for found in words for word in found] == text.split()
    assert all(row.width <= width or len(found) == 1 for row, found in zip(rows, words, strict=True))
    drawn = [
        (row.columns[arc.head].word.lstrip("↑↓"), row.columns[arc.dependent].word) for row in rows for arc in row.arcs
    ]
    assert sorted(drawn) == sorted((f"w{source}", f"w{target}") for source, target in edges)


@torch.no_grad()
def test_a_contribution_is_what_the_prediction_loses_without_the_node(encoder):
    model, processor = make_model(encoder, max_seq_length=24)
    texts = ["The judge thanked " * 9, "The pilot was"]
    predictor = TorchPredictor(model.eval(), processor)
    found = node_contributions(predictor, *predictor([Example(texts, list(map(chain_graph, texts)))]))
    assert 0 < len(found[0]) < 27 and list(found[1]) == [0, 1, 2]
    inputs = make_inputs(processor, texts[:1], texts[1:])
    whole = model(**inputs).logits[0]
    inputs.graph_nodes[0, -1, :2], inputs.graph_edges[0, -1] = 0, -1  # the last node has the last edge alone
    change = whole - model(**inputs).logits[0]
    expected = float(change[whole.argmax()] - change[whole.argmin()])
    assert abs(expected) > 1e-3 and found[1][2] == pytest.approx(expected, abs=1e-5)


def test_a_model_shades_the_nodes(trained, encoder):
    svg = draw("The judge left.", text_pair="Someone left.", model=trained).svg
    assert 'fill-opacity="0.60"' in svg and "Prediction: " in svg
    with pytest.raises(InputError, match="takes two texts"):
        draw("The judge left.", model=trained)
    with pytest.raises(InputError, match="no node contributes"):
        draw("A", text_pair="B", model=make_model(encoder, sift_variant="light")[0])

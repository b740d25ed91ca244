import contextlib
import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import anchored, triples, write

from sift_hf import InputError, read_graphs, to_pyg
from sift_hf.modeling.graph import check_graph

SDP_2015 = "#SDP 2015\n#1\n1\tDogs\tdog\tN\t-\t-\tn\tARG1\n2\tbark\tbark\tV\t+\t+\tv\t_\n3\t.\t_\t.\t-\t-\t_\t_\n\n"
SDP_2014 = "#1\n1\tDogs\tdog\tN\t-\t-\tARG1\n2\tbark\tbark\tV\t+\t+\t_\n3\t.\t_\t.\t-\t-\t_\n"
MRP = json.dumps(
    {
        "framework": "dm",
        "version": 1.1,
        "input": "Dogs bark .",
        "tops": [7],
        "nodes": [
            {"id": 3, "label": "Dogs", "anchors": [{"from": 2, "to": 4}, {"from": 0, "to": 1}]},
            {"id": 7, "label": "bark", "anchors": [{"from": 5, "to": 9}]},
            {"id": 9, "label": ".", "anchors": [{"from": 10, "to": 11}]},
        ],
        "edges": [{"source": 7, "target": 3, "label": "ARG1"}],
    }
)
CONLLU = """\
# text = I  don't, du
1\tI\tI\tPRON\t_\t_\t2\tnsubj\t_\t_
2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\tSpaceAfter=No
2\tdo\tdo\tAUX\t_\t_\t0\troot\t_\t_
3\tn't\tnot\tPART\t_\t_\t2\tadvmod\t_\t_
3.1\tgo\tgo\tVERB\t_\t_\t_\t_\t2:conj\t_
4\t,\t,\tPUNCT\t_\t_\t2\tpunct\t_\t_
5-6\tdu\t_\t_\t_\t_\t_\t_\t_\t_
5\tde\tde\tADP\t_\t_\t6\tcase\t_\t_
6\tle\tle\tDET\t_\t_\t2\tobl:de\t_\t_
"""
PENMAN = "# ::id 1\n# ::snt Dogs don't bark.\n(b / bark-01\n  :polarity -\n  :ARG0 (d / dog))\n"
ALIGNED = "# ::tok Dogs bark\n(b / bark-01~e.1 :ARG0~e.0 (d / dog~e.0 :ARG0-of b))\n"
IN_DEPS = "1\tDogs\t_\t_\t_\t_\t_\t_\t2:ARG1\t_\n2\tbark\t_\t_\t_\t_\t_\t_\t0:root\t_\n3\t.\t_\t_\t_\t_\t_\t_\t_\t_\n"
PLUS = "# global.columns = FORM ID MY:TAG HEAD DEPREL\nCats\t1\t*\t2\tnsubj\npurr\t2\t*\t0\troot\n"
SPACE_TOKEN = """\
# text = Cats  purr
1\tCats\t_\t_\t_\t_\t3\tnsubj\t_\t_
2\t \t \tSPACE\t_SP\t_\t1\tdep\t_\tSpaceAfter=No
3\tpurr\t_\t_\t_\t_\t0\tROOT\t_\t_
"""
NODE_LINES = """\
# ::tok Medics saw physicians
# ::node\t1\tdoctor\t0-1
# ::node\t2\tsee-01\t1-2
# ::node\t3\tdoctor\t2-3
# ::edge\tsee-01\tARG0\tdoctor\t2\t1
# ::edge\tsee-01\tARG1\tdoctor\t2\t3
(s / see-01 :ARG1 (d / doctor) :ARG0 (d2 / doctor))
"""
SAMPLES = [SDP_2015, SDP_2014, MRP, CONLLU, PENMAN, ALIGNED, IN_DEPS, PLUS, SPACE_TOKEN, NODE_LINES]


@pytest.mark.parametrize("content", [SDP_2015, SDP_2014, MRP, IN_DEPS], ids=["2015", "2014", "mrp", "deps"])
def test_dm_reads_alike_from_each_format(tmp_path, content):
    [(text, graph)] = read_graphs(write(tmp_path / "bank", content))
    assert anchored(text, graph) == [("Dogs", "Dogs"), ("bark", "bark")]
    assert (triples(graph), graph["tops"], graph["formalism"]) == ({("bark", "ARG1", "Dogs")}, [1], "dm")


@pytest.mark.parametrize(("skipped_lines", "expected_text"), [(0, "I  don't, du"), (1, "I don't, du")])
def test_conllu_with_multiword_tokens_and_empty_nodes(tmp_path, skipped_lines, expected_text):
    [(text, graph)] = read_graphs(write(tmp_path / "bank", "".join(CONLLU.splitlines(True)[skipped_lines:])))
    assert text == expected_text
    assert anchored(text, graph) == [("I", "I"), ("do", "do"), ("n't", "n't"), (",", ","), ("de", "du"), ("le", "du")]
    assert {("do", "nsubj", "I"), ("do", "obl:de", "le")} < triples(graph)
    assert graph["tops"] == [1]


@pytest.mark.parametrize(
    "content", [PLUS, SPACE_TOKEN, SPACE_TOKEN.partition("\n")[2]], ids=["plus", "space", "no text"]
)
def test_conllu_dialects(tmp_path, content):
    [(text, graph)] = read_graphs(write(tmp_path / "bank", content))
    assert anchored(text, graph) == [("Cats", "Cats"), ("purr", "purr")]
    assert (triples(graph), graph["tops"], graph["formalism"]) == ({("purr", "nsubj", "Cats")}, [1], "ud")


def test_node_lines_anchor_an_amr_even_where_a_concept_repeats(tmp_path):
    [(text, graph)] = read_graphs(write(tmp_path / "bank", NODE_LINES))
    assert anchored(text, graph) == [("see-01", "saw"), ("doctor", "physicians"), ("doctor", "Medics")]


@pytest.mark.parametrize("content", SAMPLES, ids=range(len(SAMPLES)))
def test_the_way_a_file_was_saved_does_not_matter(tmp_path, content):
    clean = list(read_graphs(write(tmp_path / "clean", content)))
    windows = content.replace("\n", "\r\n")
    for saved in (
        gzip.compress(content.encode()),
        windows.encode("utf-8-sig"),
        windows.encode("utf-16"),
        "\n" + content.strip(),
    ):
        assert list(read_graphs(write(tmp_path / "saved", saved))) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no graphs"),
        ("text,label\n", "line 1: .* is not SDP, MRP"),
        (SDP_2015.replace("\tv\t_", "\tv"), "line 4: 7 columns"),
        (MRP + "\n" + MRP[:40], "line 2: not valid JSON"),
        (MRP.replace('"to": 9', '"to": 99'), "line 1: node 1 spans 5:99"),
        (MRP.replace('"input"', '"x"'), 'no "input"'),
        ('{"a":' * 100_000, "nested too deeply"),
        (CONLLU.replace("I  don't", "You don't"), "line 1: the token 'I' does not come next"),
        (CONLLU.replace("\t6\tcase", "\t9\tcase"), "word 5 .* as its head"),
        (PENMAN[:-3], "line 3: .* never closed"),
        (PENMAN.replace("(d /", "(b /"), "'b' is defined twice"),
        ("# ::snt hi\n(a / hi :ARG0 )", "has no value"),
        ("(a / hi)", 'no "# ::snt"'),
        (ALIGNED.replace("e.1", "e.7"), "past the sentence's 2 tokens"),
        ("# ::snt a\n" + "(a / b :c " * 5000 + ")" * 5000, "deeper than the limit"),
        (gzip.compress(CONLLU.encode(), mtime=0)[:-20], "cut short"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_are_named_with_file_and_line(tmp_path, content, message):
    with pytest.raises(InputError, match=f"bank.*{message}"):
        list(read_graphs(write(tmp_path / "bank", content)))


@given(
    st.sampled_from(SAMPLES),
    st.lists(
        st.tuples(st.integers(0, 999), st.integers(0, 6), st.sampled_from([*'()\t\n"#~:-/_09[{ \0é', "", "null"])),
        min_size=1,
        max_size=3,
    ),
)
@settings(max_examples=600)
def test_a_damaged_file_gives_sound_graphs_or_our_error(tmp_path, content, edits):
    for position, length, inserted in edits:
        position %= len(content)
        content = content[:position] + inserted + content[position + length :]
    with contextlib.suppress(InputError):
        for text, graph in list(read_graphs(write(tmp_path / "bank", content))):
            try:
                check_graph(graph, text)
            except InputError as error:
                raise AssertionError(content) from error


def test_to_pyg(tmp_path):
    [(_, graph)] = read_graphs(write(tmp_path / "bank", MRP))
    data = to_pyg(graph, ["BV", "ARG1"])
    assert data.validate()
    assert (data.edge_index.tolist(), data.edge_type.tolist()) == ([[1], [0]], [2])
    assert (data.spans.tolist(), data.is_top.tolist()) == ([[0, 4], [5, 9]], [False, True])
    assert to_pyg({name: [] for name in ("starts", "ends", "sources", "targets", "relations")}).edge_index.shape == (
        2,
        0,
    )

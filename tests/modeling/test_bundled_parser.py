import random
from itertools import islice

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import needs_onednn, triples

from sift_hf import InputError, load_parser, read_graphs
from sift_hf.modeling.graph import check_graph
from sift_hf.parsers.bundled import FINGERPRINTS, NEWEST, bundled_folder
from sift_hf.parsers.loading import INT8_WEIGHTS
from sift_hf.training.parsers.scores import score_parser


def test_who_did_what_to_whom(dm):
    [graph] = dm(["The mouse was chased by a cat."])
    assert triples(graph) == {
        ("The", "BV", "mouse"),
        ("a", "BV", "cat"),
        ("chased", "ARG1", "cat"),
        ("chased", "ARG2", "mouse"),
    }
    assert graph["concepts"] == ["The", "mouse", "chased", "a", "cat"]
    assert (graph["tops"], graph["formalism"]) == ([2], "dm")


def test_spelling_does_not_change_the_graph(dm):
    spellings = [
        'Mary said, "It doesn\'t work."',
        "Mary said, “It doesn’t work.”",
        "mary said , `` it does n't work . ''",
    ]
    first, *others = ({key: graph[key] for key in ("sources", "targets", "relations")} for graph in dm(spellings))
    assert "neg" in first["relations"]
    assert others == [first, first]


def test_each_sentence_is_a_component(dm):
    [graph] = dm(["Dogs bark.\n\n  Cats purr."])
    assert triples(graph) == {("bark", "ARG1", "Dogs"), ("purr", "ARG1", "Cats")}
    assert (graph["starts"], graph["tops"]) == ([0, 5, 14, 19], [1, 3])


def test_a_head_has_each_core_role_once(dm):
    words = "dog cat gave saw the a to Kim said and ran old".split()
    generator = random.Random(0)
    for graph in dm([" ".join(generator.choices(words, k=15)) for _ in range(100)]):
        roles = [role for role in zip(graph["sources"], graph["relations"], strict=True) if role[1].startswith("ARG")]
        assert len(roles) == len(set(roles))


def test_long_text_is_split_not_cut(dm):
    text = "the old dog chased a cat and " * 286
    [graph] = dm([text])
    assert len(graph["starts"]) > 1400
    assert graph["ends"][-1] > len(text) - 20


@given(
    st.text()
    | st.sampled_from(["", " ", "Hi", "😀😀", "\0\ud800", "[SEP]", "x" * 5000, "x-y.z" * 999, "qzx7kqzx " * 300])
)
@settings(max_examples=40)
@pytest.mark.slow
def test_any_string_gets_a_graph(dm, text):
    [graph] = dm([text])
    check_graph(graph, text)
    assert set(graph["sources"] + graph["targets"] + graph["tops"]) == set(range(len(graph["starts"])))


@pytest.mark.parametrize(
    ("texts", "message"), [("abc", "list of texts"), ([None], "missing"), (["a" * 1_000_001], "limit")], ids=range(3)
)
def test_what_is_not_a_list_of_texts_is_refused(dm, texts, message):
    with pytest.raises(InputError, match=message):
        dm(texts)


def test_size():
    assert (bundled_folder("dm") / INT8_WEIGHTS).stat().st_size <= 30e6


def test_each_version_has_its_listed_fingerprint_and_dm_is_the_newest(dm):
    assert {name: load_parser(name).fingerprint for name in FINGERPRINTS} == FINGERPRINTS
    assert dm.fingerprint == FINGERPRINTS[NEWEST]
    with pytest.raises(InputError, match="no parser 'dm:0': give dm, dm:1, dm:2"):
        load_parser("dm:0")


@pytest.mark.slow
def test_f1_on_wsj21_and_in_lower_case(dm, real_data):
    bank = list(read_graphs(real_data / "dm/redwoods/wsj21"))
    assert score_parser(dm, bank)["labelled_f1"] >= 92.6
    assert (
        score_parser(dm, [(text.lower(), graph) for text, graph in random.Random(0).sample(bank, 400)])["labelled_f1"]
        >= 90
    )


def test_parsing_needs_few_onednn_kernels_and_leaves_its_flag_alone(dm, monkeypatch, capfd):
    flags, decode = set(), dm.decode
    monkeypatch.setattr(dm, "decode", lambda *args: flags.add(torch.backends.mkldnn.enabled) or decode(*args))
    with torch.backends.mkldnn.verbose(torch.backends.mkldnn.VERBOSE_ON):
        for words in range(39, 47):
            dm(["dogs " * words])
    shapes = {line.split(",")[-2] for line in capfd.readouterr().out.splitlines() if ",eltwise," in line}
    assert flags == {True} and len(shapes) <= 1


@needs_onednn
@pytest.mark.slow
def test_a_lower_precision_costs_little_f1(dm, real_data):
    bank = list(islice(read_graphs(real_data / "dm/redwoods/wsj20"), 400))
    full = score_parser(dm, bank)["labelled_f1"]
    for precision in ("bfloat16", "int8"):
        low = score_parser(load_parser("dm", precision=precision), bank)["labelled_f1"]
        assert low > full - 0.2, precision  # the sample is small

from collections import Counter

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import chain_graph, make_inputs, make_model, run_model

from sift_hf import InputError
from sift_hf.modeling import match_pairing as pairing
from sift_hf.modeling.graph import make_graph
from sift_hf.modeling.layers_heads import HeadInputs
from sift_hf.modeling.match_evidence import Evidence
from sift_hf.modeling.match_family_structure import STRUCTURE
from sift_hf.modeling.match_lexicon import load_lexicon
from sift_hf.modeling.match_pairing import match

WORDS = ["the", "cat", "cats", "saw", "and", "not", "\ud800", ""]
RELATIONS = ["ARG1", "_and_c", "conj", "cc", "op1", "nsubj:pass", "obj"]


@st.composite
def parsed_texts(draw):
    """Any graph at all: repeated words, nodes with no anchor, loops and cycles."""
    words = draw(st.lists(st.sampled_from(WORDS), max_size=25))
    starts = [sum(len(word) + 1 for word in words[:index]) for index in range(len(words))]
    nodes = st.integers(0, max(len(words) - 1, 0))
    edges = draw(st.lists(st.tuples(nodes, nodes, st.sampled_from(RELATIONS)), max_size=30 if words else 0))
    spans = [(start, start + len(word)) for start, word in zip(starts, words, strict=True)]
    return " ".join(words), make_graph(spans, words, edges, [], "any")


def kinds(first, second, control="none"):
    sides = match([first, second], [chain_graph(first), chain_graph(second)], control)
    return Counter(finding.kind for finding in STRUCTURE.find(sides[0]))


@pytest.mark.parametrize(
    "forms",
    [
        "chase chases Chased chasing",
        "stop stopped stops",
        "carry carries carried",
        "eat ate eaten eating",
        "class classes",
        "agree agreed agrees",
        "company companies",
        "child children",
        "she her",
        "e-mail e-mails",
        "B B.",
        "not n't n’t",
    ],
)
def test_a_words_inflections_share_a_key(forms):
    assert len(set(map(load_lexicon().word_key, forms.split()))) == 1


def test_words_that_are_only_alike_stay_apart():
    words = (
        "employer employee lessor lessee not note hop hope Jan Jane 100 1000 10s Monday Tuesday us US new news".split()
    )
    assert len(set(map(load_lexicon().word_key, words))) == len(words)


@given(parsed_texts(), parsed_texts(), st.sampled_from(["none", "shuffled", "edgeless", "chain"]))
def test_pairing_is_one_to_one_and_leaves_no_shared_word_alone(first, second, control):
    for side in match(*zip(first, second, strict=True), control):
        partners, stand_ins = side.pairing
        assert len({*partners.values(), *stand_ins.values()}) == len(partners) + len(stand_ins)
        assert all(side.own.keys[node] == side.other.keys[other] for node, other in partners.items())
        assert len(partners) == (Counter(side.own.keys) & Counter(side.other.keys)).total()
        found = Counter(finding.kind for finding in STRUCTURE.find(side))
        assert found.keys() <= set(STRUCTURE.kinds)
        assert [found["edge kept"], found["edge changed"]] == list(map(side.statuses().count, ("kept", "changed")))


@given(parsed_texts())
def test_a_text_keeps_everything_against_itself(example):
    for side in match(*zip(example, example, strict=True)):
        assert {finding.kind for finding in STRUCTURE.find(side)} <= {"edge kept", "order kept"}


def test_neighbours_decide_between_repeated_words():
    texts = ["the red car the blue van", "the blue van the red car"]
    side, _ = match(texts, list(map(chain_graph, texts)))
    assert side.pairing.partners == {0: 3, 1: 4, 2: 5, 3: 0, 4: 1, 5: 2}


def test_another_word_in_the_same_place_stands_in():
    found = kinds("Ann has bought two cars", "Ann has purchased two cars")
    assert (found["word unmatched"], found["order kept by stand-in"], found["edge changed"]) == (1, 2, 0)


def test_a_swap_crosses_a_phrase_and_a_move_does_not():
    assert kinds("Ann has thanked Bob today", "Bob has thanked Ann today")["order crosses"] == 1
    moved = kinds("Ann has thanked Bob today", "today Ann has thanked Bob")
    assert (moved["order crosses"], moved["order turns phrases"]) == (0, 1)


def test_without_the_graphs_edges_only_words_and_their_order_count():
    assert {kind.split()[0] for kind in kinds("Ann saw Bob", "Bob never saw Ann", "edgeless")} == {"order"}


def test_the_features_of_a_pair_never_change():
    """Saved matchers were fitted on these very numbers."""
    texts = ["Ann saw Bob", "Bob saw not Ann"]
    rows = (evidence := Evidence(["structure"])).count(evidence.find(match(texts, list(map(chain_graph, texts)))))
    assert (len(rows), sum(feature * count for feature, count in rows)) == (83, 1651603)


@pytest.mark.parametrize("hub", [False, True], ids=["chain", "star"])
def test_work_grows_in_step_with_a_text_of_one_repeated_word(monkeypatch, hub):
    candidates, best_first = [], pairing._best_first
    monkeypatch.setattr(pairing, "_best_first", lambda scores: candidates.append(len(scores)) or best_first(scores))
    texts = ["the " * 3000 + "a " * 500, "the " * 2000 + "b " * 500]
    graphs = list(map(chain_graph, texts))
    if hub:
        graphs = [{**graph, "sources": [0] * len(graph["sources"])} for graph in graphs]
    first, _ = match(texts, graphs)
    assert len(first.pairing.partners) == 2000 and len(STRUCTURE.find(first)) < 8 * 3500
    assert sum(candidates) < 40 * 3500


def test_the_matcher_has_no_encoder_and_reads_a_long_text_whole(encoder):
    model, processor = make_model(encoder, sift_variant="matcher")
    assert set(model.state_dict()) == {"matcher.weight", "matcher.bias"}
    start = "word " * 600
    logits = run_model(model, processor, [start + "Ann saw Bob"] * 2, [start + "Ann saw Bob", start + "Bob saw Ann"])
    assert not torch.allclose(*logits.logits)


def test_marks_lie_on_the_wordpieces_of_their_words(encoder):
    _, processor = make_model(encoder, graph_matching=True, max_seq_length=24)
    inputs = make_inputs(processor, ["The judge warned"], ["The judge helped " + "x " * 30])
    unmatched = [position for position, mark in inputs.match_marks[0].tolist() if mark == 0]
    assert (
        processor.tokenizer.decode(inputs.input_ids[0, unmatched]) == " warned helped" + "x" * 6
    )  # the rest is cut off


def test_the_encoder_trains_on_its_own_logits_and_predicts_with_the_mix(encoder):
    model, processor = make_model(
        encoder, graph_matching=True, hidden_dropout_prob=0.0, attention_probs_dropout_prob=0.0
    )
    inputs = make_inputs(processor, ["The judge warned the actor"], ["The actor warned the judge"])
    own = model.train()(**inputs, labels=torch.tensor([0]))
    own.loss.backward()
    assert model.marks.weight.grad.any() and model.matcher.weight.grad is None
    expected = 0.7 * own.logits + 0.4 * model.matcher(HeadInputs(match_evidence=inputs.match_evidence))
    torch.testing.assert_close(model.eval()(**inputs).logits, expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sift_variant": "matcher", "sentence_pair": False}, "takes pairs and not single texts"),
        ({"graph_matching": True, "sentence_pair": False}, "takes pairs and not single texts"),
        ({"graph_matching": True, "sift_variant": "light"}, "only with sift_variant sift or baseline"),
        ({"sift_variant": "matcher", "graph_dim": 8}, "takes no graph_dim"),
        ({"sift_variant": "matcher", "encoder_mode": "frozen"}, "not matcher"),
    ],
)
def test_options_that_do_not_fit_are_refused(encoder, options, message):
    with pytest.raises(InputError, match=message):
        make_model(encoder, **options)

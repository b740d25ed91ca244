import json
from xml.etree import ElementTree

import pytest
from support import ChainParser, chain_graph, write

from sift_hf import InputError, diff
from sift_hf.commands import main
from sift_hf.modeling.graph import make_graph
from sift_hf.preprocessing.formats.amr import decode_amr

SWAP = ("Move money from savings to checking.", "Move money from checking to savings.")


def having(status, result):
    return {
        (edge["side"], edge["source"], edge["relation"], edge["target"])
        for edge in result.edges
        if edge["status"] == status
    }


def tree(annotated):
    """A text and its UD tree, from words written as word/head/relation, with heads counted from 1."""
    words, heads, relations = zip(*(item.split("/") for item in annotated.split()), strict=True)
    graph = chain_graph(" ".join(words))
    edges = [(int(head) - 1, node, relations[node]) for node, head in enumerate(heads) if head != "0"]
    return " ".join(words), make_graph(list(zip(graph["starts"], graph["ends"], strict=True)), words, edges, [], "ud")


def test_a_swap_of_roles_changes_edges(dm):
    result = diff(*SWAP)
    assert {(0, "from", "ARG2", "savings"), (1, "from", "ARG2", "checking")} <= having("changed", result)
    assert (0, "Move", "ARG2", "money") in having("kept", result)
    assert len(result.edges) == sum(len(graph["sources"]) for graph in dm(SWAP))
    for edge in result.edges:
        assert all(SWAP[edge["side"]][slice(*edge[f"{end}_span"])] == edge[end] for end in ("source", "target"))


@pytest.mark.parametrize(
    "texts",
    [
        ("The cat ate the fish.", "The fish was eaten by the cat."),
        ("On Monday, the tenant paid the landlord.", "The tenant paid the landlord on Monday."),
        ("Ann, Bob and Carl signed the contract.", "Carl, Ann and Bob signed the contract."),
        ("Old men and young women came.", "Young women and old men came."),
        ("Mary sang and John danced.", "John danced and Mary sang."),
    ],
    ids=lambda texts: texts[1],
)
def test_a_passive_a_moved_phrase_and_reordered_conjuncts_change_nothing(texts):
    assert {edge["status"] for edge in diff(*texts).edges} == {"kept"}


def test_a_coordination_whose_order_matters_changes():
    result = diff("He drinks tea rather than coffee.", "He drinks coffee rather than tea.")
    assert (0, "tea", "_rather+than_c", "coffee") in having("changed", result)


@pytest.mark.parametrize(
    ("texts", "changes"),
    [
        (("She did not sing but danced.", "She did not dance but sang."), 2),
        (("Old men and young women came.", "Young men and old women came."), 4),
        (("Party A shall indemnify Party B.", "Party B shall indemnify Party A."), 4),
    ],
    ids=str,
)
def test_changes_that_conjuncts_and_initials_could_hide(texts, changes):
    assert len(having("changed", diff(*texts))) == changes


def test_an_edge_whose_word_is_missing_is_unmatched():
    result = diff("The employer pays the tax.", "The employee pays the tax.")
    assert (0, "pays", "ARG1", "employer") in having("unmatched", result) and not having("changed", result)
    assert {edge["status"] for edge in diff("Dogs bark.", "").edges} == {"unmatched"}
    assert (0, "pays", "ARG1", "Daniel") in having("unmatched", diff("Daniel pays Bob.", "Danielle pays Bob."))
    assert diff("", "").edges == []


@pytest.mark.parametrize(
    ("first", "second", "changes"),
    [
        (
            "Ann/2/nsubj saw/0/root Bob/2/obj",
            "Bob/3/nsubj:pass was/3/aux:pass seen/0/root by/5/case Ann/3/obl:agent",
            0,
        ),
        (
            "Bob/2/nsubj saw/0/root Ann/2/obj",
            "Bob/3/nsubj:pass was/3/aux:pass seen/0/root by/5/case Ann/3/obl:agent",
            4,
        ),
        (
            "I/2/nsubj sold/0/root it/2/obj and/5/cc left/2/conj",
            "I/2/nsubj left/0/root it/2/obj and/5/cc sold/2/conj",
            2,
        ),
        ("A/4/nsubj rather/3/cc B/1/conj pays/0/root", "B/4/nsubj rather/3/cc A/1/conj pays/0/root", 6),
        ("I/2/nsubj sang/0/root and/4/cc ran/2/conj", "I/2/nsubj ran/0/root and/4/cc sang/2/conj", 0),
        ("Ann/4/nsubj and/3/cc Bob/1/conj ran/0/root", "Bob/4/nsubj and/3/cc Ann/1/conj ran/0/root", 0),
    ],
)
def test_ud(first, second, changes):
    (text, graph), (text_pair, graph_pair) = tree(first), tree(second)
    result = diff(text, text_pair, graph, graph_pair)
    assert len(having("changed", result)) == changes and (changes or len(having("kept", result)) >= 4)


def test_amr_without_anchors():
    first, reordered, swapped = (
        decode_amr(f"(s / see-01 :ARG0 (a / and :op1 (b / {one}) :op2 (c / {two})) :ARG1 (d / {three}))").graph()
        for one, two, three in (("boy", "girl", "dog"), ("girl", "boy", "dog"), ("dog", "girl", "boy"))
    )
    assert len(having("kept", diff("", "", first, reordered))) == 8
    assert (0, "see", "ARG1", "dog") in having("changed", diff("", "", first, swapped))


def test_amr_names_decide_between_their_persons():
    ann, bob = ':ARG0 (p / person :name (n / name :op1 "Ann"))', ':ARG1 (q / person :name (m / name :op1 "Bob"))'
    active, passive = (decode_amr(f"(s / sue-02 {one} {other})").graph() for one, other in ((ann, bob), (bob, ann)))
    assert {edge["status"] for edge in diff("", "", active, passive).edges} == {"kept"}
    swapped = {
        **active,
        "relations": [{"ARG0": "ARG1", "ARG1": "ARG0"}.get(name, name) for name in active["relations"]],
    }
    assert {edge[2] for edge in having("changed", diff("", "", active, swapped))} == {"ARG0", "ARG1"}


def test_takes_any_parser_but_not_two_kinds_of_graph():
    assert having("kept", diff("a b", "a b", parser=ChainParser())) == {(0, "a", "ARG1", "b"), (1, "a", "ARG1", "b")}
    with pytest.raises(InputError, match="one graph is chain and the other dm"):
        diff("a b", "a b", chain_graph("a b"))
    with pytest.raises(InputError, match="the text is missing"):
        diff("a", None)


def test_texts_stay_text_in_the_terminal_and_the_picture():
    result = diff("<script>&amp; \x1b[2J x", "x \x1b[2J <script>&amp;", parser=ChainParser())
    assert "\x1b" not in str(result.edge_diff)
    picture = ElementTree.fromstring(result.svg)
    assert "<script>&amp;" in picture.itertext() and not any(item.tag.endswith("script") for item in picture.iter())


def test_the_command(tmp_path, capsys):
    main(["diff", *SWAP, "--show", "edges"])
    assert "changed    A  from -ARG2-> savings" in capsys.readouterr().out
    main(["diff", *SWAP, "--json"])
    assert json.loads(capsys.readouterr().out) == diff(*SWAP).as_dict()
    main(["diff", *SWAP, "--json", "--show=edges"])
    main(["diff", *SWAP, "--show=edges", "--output", str(tmp_path / "a.json")])
    assert json.loads(capsys.readouterr().out) == json.loads((tmp_path / "a.json").read_text()) == diff(*SWAP).edges
    main(["diff", *SWAP, "--output", str(tmp_path / "a.svg")])
    assert (tmp_path / "a.svg").read_text().count('stroke-width="2.5"') == len(having("changed", diff(*SWAP)))
    with pytest.raises(SystemExit, match="exists"):
        main(["diff", *SWAP, "--output", str(tmp_path / "a.svg")])
    with pytest.raises(SystemExit, match="is a file"):
        main(["diff", str(write(tmp_path / "old.txt", "Dogs bark.")), "Dogs bark."])

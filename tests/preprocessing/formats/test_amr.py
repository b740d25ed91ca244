import sys

import pytest
from support import anchored, triples, write

from sift_hf import InputError, read_graphs
from sift_hf.modeling.inputs_wordpieces import concept_texts
from sift_hf.preprocessing.formats.amr import decode_amr


def read(tmp_path, content):
    [(text, graph)] = read_graphs(write(tmp_path / "bank.txt", content))
    return text, graph


def test_constants_negation_and_inverted_roles(tmp_path):
    text, graph = read(
        tmp_path,
        """# ::snt Two men :: from New York didn't see million-thousand rings of gold
        (s / see-01 :polarity -
           :ARG0 (m / man :quant 2 :ARG1-of (c / come-01 :ARG3 (y / city :wiki - :name (n / name :op1 "New York"))))
           :ARG1 (r / ring :consist-of (g / gold)))""",
    )
    assert anchored(text, graph) == [
        ("see-01", "see"), ("-", "n't"), ("man", "men"), ("2", "Two"), ("come-01", ""), ("city", ""), ("-", ""),
        ("name", ""), ('"New York"', "New York"), ("ring", "rings"), ("gold", "gold"),
    ]  # fmt: skip
    assert {("come-01", "ARG1", "man"), ("ring", "consist-of", "gold"), ("see-01", "polarity", "-")} < triples(graph)


def test_repeated_words_go_to_the_nearest_node(tmp_path):
    notation = "(a / and :op2 (s / sing-01 :polarity -) :op1 (d / dance-01 :polarity -))"
    text, graph = read(tmp_path, f"# ::snt We don't dance and we never sing\n{notation}")
    assert [word for _, word in anchored(text, graph)] == ["and", "sing", "never", "dance", "n't"]


@pytest.mark.parametrize(
    "entry",
    [
        "(x / first~e.3 :mod x :ARG0 (y / second~e.0,2))",
        "# ::alignments 3-1 0-1.2 2-1.2 1-1.2.r\n(x / first :mod x :ARG0 (y / second))",
        "# ::alignments 3-4|0 0-3|0.0 ::annotator JAMR\n(x / first :mod x :ARG0 (y / second))",
    ],
)
def test_alignments_in_the_file_are_used_and_need_no_extra(tmp_path, monkeypatch, entry):
    monkeypatch.setitem(sys.modules, "amrlib.alignments.rbw_aligner", None)
    text, graph = read(tmp_path, f"# ::snt well-known  fact\n# ::tok well @-@ known fact\n{entry}")
    assert anchored(text, graph) == [("first", "fact"), ("second", "well-known")]


def test_lower_cased_tokens_are_found(tmp_path):
    text, graph = read(tmp_path, "# ::snt İ Ann planned\n# ::tok i ann planned\n(p / plan-01~e.2 :ARG0 (a / ann~e.1))")
    assert anchored(text, graph) == [("plan-01", "planned"), ("ann", "Ann")]


def test_only_polarity_is_spelled_as_a_negation():
    graph = decode_amr('(g / go-02 :polarity - :ARG4 (c / city :wiki - :op1 "Oz"))').graph()
    assert concept_texts(graph) == ["go", "not", "city", "-", "Oz"]


def test_an_unaligned_file_names_the_extra_that_it_needs(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "amrlib.alignments.rbw_aligner", None)
    with pytest.raises(InputError, match=r"sift_hf\[amr\]"):
        read(tmp_path, "# ::snt Hi\n(h / hi)")

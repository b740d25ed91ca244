import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import RELATIONS, chain_graph
from transformers import AutoProcessor, AutoTokenizer

from sift_hf import InputError, SemanticGraphCollator, SemanticGraphConfig, SemanticGraphProcessor
from sift_hf.modeling.inputs_wordpieces import concept_text


@pytest.fixture(scope="module")
def make_processor():
    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    return lambda **options: SemanticGraphProcessor.from_config(
        SemanticGraphConfig(relations=RELATIONS, **options), tokenizer
    )


def encode(processor, *texts, **options):
    return processor(*texts, **dict(zip(("graph", "graph_pair"), map(chain_graph, texts), strict=False)), **options)


texts = st.lists(
    st.sampled_from(["a", "The", "</s>", "<mask>", "😀", "é", "x7,", " ", "  ", "\n", "\t"]), max_size=12
).map("".join)


@given(texts, texts)
def test_each_node_covers_exactly_its_words_pieces(make_processor, first, second):
    processor = make_processor()
    graphs = [{**chain_graph(text), "tops": []} for text in (first, second)]  # a lone top would be no node
    inputs = processor(first, second, *graphs)
    found = [
        (side, processor.tokenizer.decode(inputs.input_ids[start:end]).strip())
        for start, end, side in inputs.graph_nodes
    ]
    assert found == [(side, word) for side, text in enumerate((first, second)) for word in text.split()]
    assert sum(piece in processor.tokenizer.all_special_ids for piece in inputs.input_ids) == 4


def test_truncation_removes_nodes_with_their_edges(make_processor):
    inputs = encode(make_processor(max_seq_length=9), "one two three four five six", "yes no")
    assert inputs.graph_nodes == [[1, 2, 0], [2, 3, 0], [3, 4, 0], [6, 7, 1], [7, 8, 1]]
    assert inputs.graph_edges == [[0, 1, 1], [1, 2, 2], [3, 4, 1]]


def test_optional_fields_may_be_left_out_and_unknown_relations_get_id_zero(make_processor):
    graph = {"starts": [0, 2], "ends": [1, 2], "sources": [0], "targets": [1], "relations": ["new"]}
    inputs = make_processor(sentence_pair=False)("a b", graph=graph)
    assert (inputs.graph_nodes, inputs.graph_edges, inputs.graph_concepts) == ([[1, 2, 0], [0, 0, 0]], [[0, 1, 0]], [])


@pytest.mark.parametrize(("concept", "text"), [("want-01", "want"), ('"PD-10"', "PD-10"), ("-", "not"), ("-12", "-12")])
def test_concept_text(concept, text):
    assert concept_text(concept) == text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ends": [1, 9]}, "node 1 spans 2:9"),
        ({"targets": [2]}, "names node 2"),
        ({"sources": [-1]}, "names node -1"),
        ({"relations": []}, "differ in length"),
        ({"starts": [0.5, 2]}, "list of integers"),
        ({"formalism": "amr"}, "reads chain graphs, not amr"),
        ({"format_version": 2}, "upgrade sift_hf"),
    ],
)
def test_bad_graphs_are_refused(make_processor, change, message):
    graphs = [chain_graph("a b"), {**chain_graph("a b"), **change}]
    with pytest.raises(InputError, match=f"example 2: .*{message}"):
        make_processor(sentence_pair=False, formalism="chain")(["a b", "a b"], graph=graphs)


def test_missing_inputs_are_named(make_processor):
    with pytest.raises(InputError, match="give text_pair too"):
        encode(make_processor(), "a")
    with pytest.raises(InputError, match="needs graph and graph_pair"):
        make_processor()("a", "b", graph=chain_graph("a"))


def test_collator_pads_as_the_processor_does(make_processor):
    processor, texts = make_processor(sentence_pair=False), ["a b c", "", "d"]
    batch = SemanticGraphCollator(processor)([{**encode(processor, text), "label": 1, "other": "x"} for text in texts])
    assert batch.pop("labels").tolist() == [1, 1, 1]
    torch.testing.assert_close(batch, dict(processor(texts, graph=list(map(chain_graph, texts)), return_tensors="pt")))


def test_processor_saved_alone_keeps_its_settings(make_processor, tmp_path):
    processor = make_processor(sentence_pair=False, max_seq_length=6)
    processor.save_pretrained(tmp_path)
    assert encode(AutoProcessor.from_pretrained(tmp_path), "a b c d e f") == encode(processor, "a b c d e f")


def test_the_result_says_what_was_cut_and_arrays_for_onnx_are_cut_only_if_asked(make_processor):
    processor, texts = make_processor(sift_variant="baseline", sentence_pair=False, max_seq_length=5), ["a", "a b c d"]
    inputs = processor(texts, return_tensors="pt").to("cpu")
    assert inputs.truncated == [False, True] and list(inputs) == ["input_ids", "attention_mask"]
    with pytest.raises(InputError, match=r"example 2: .*truncation=True"):
        processor(texts, return_tensors="np")
    assert processor(texts, return_tensors="np", truncation=True).truncated == [False, True]


@given(texts, st.integers(3, 12))
def test_a_text_is_truncated_if_it_loses_any_part_of_a_character(make_processor, text, max_length):
    processor, text = make_processor(sift_variant="baseline", sentence_pair=False), text.strip()
    whole = processor(text, truncation=False)
    assert processor(text, max_length=max_length).truncated == (len(whole.input_ids) > max_length)

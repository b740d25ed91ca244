import pytest
from datasets import ClassLabel, Dataset, DatasetDict, IterableDataset
from support import ChainParser, chain_graph, make_model, run_python

from sift_hf import InputError, add_graphs, collect_relations, encode

ROWS = {"a": ["", "x y", "x y", "p q r"], "b": ["x y", "", "z", "z"], "label": ["no", "Yes", "yes ", "yes"]}


def parsed(**columns):
    return add_graphs(Dataset.from_dict({**ROWS, **columns}), ChainParser(), ["a", "b"])


def test_each_text_is_parsed_once_across_columns_and_splits():
    parser, rows = ChainParser(), Dataset.from_dict(ROWS)
    parser.batch_size = 1  # so that the first batch of a column holds an empty graph alone
    result = add_graphs(DatasetDict(train=rows, test=rows.select([3, 0]), none=rows.select([])), parser, ["a", "b"])
    assert sorted(parser.seen) == ["", "p q r", "x y", "z"]
    assert result["test"][0]["a_graph"] == {**chain_graph("p q r"), "parser": None, "format_version": 1}
    assert result["none"].features == result["train"].features


@pytest.mark.parametrize("has_features", [True, False])
def test_streams_are_parsed_lazily_and_encode_alike(encoder, has_features):
    rows, parser = Dataset.from_dict(ROWS), ChainParser()
    stream = rows.to_iterable_dataset() if has_features else IterableDataset.from_generator(lambda: iter(rows))
    stream = add_graphs(stream, parser, ["a", "b"])
    assert parser.seen == []
    assert collect_relations(stream) == ["ARG1", "ARG2"]
    _, processor = make_model(encoder)
    assert list(encode(stream, processor, ["a", "b"], "label")) == list(
        encode(parsed(), processor, ["a", "b"], "label")
    )


@pytest.mark.slow
def test_a_new_process_is_served_from_the_cache_and_another_parser_is_not():
    add_graphs(Dataset.from_dict({"a": ["cached text"]}), ChainParser("first"), "a")
    script = """
from datasets import Dataset
from sift_hf import add_graphs
from support import ChainParser
for parser in map(ChainParser, ["first", "second", None, None]):
    graph = add_graphs(Dataset.from_dict({"a": ["cached text"]}), parser, "a")[0]["a_graph"]
    print(len(parser.seen), graph["parser"], end=" ")
"""
    assert run_python("-c", script, env={"PYTHONPATH": "tests"}).stdout == "0 first 1 second 1 None 1 None "


def test_an_interrupted_parse_goes_on_where_it_stopped():
    class Interrupted(ChainParser):
        batch_size = 2

        def __call__(self, texts):
            if self.seen:
                raise KeyboardInterrupt
            return super().__call__(texts)

    rows, again = Dataset.from_dict({"a": list("abcde")}), ChainParser("slow")
    with pytest.raises(KeyboardInterrupt):
        add_graphs(rows, Interrupted("slow"), "a")
    add_graphs(rows, again, "a")
    assert again.seen == list("cde")


def test_faults_are_found_before_any_parsing():
    parser = ChainParser()
    with pytest.raises(InputError, match="train, row 4, column 'b': the text is missing"):
        add_graphs(DatasetDict(train=Dataset.from_dict({**ROWS, "b": ["a", "b", "c", None]})), parser, ["a", "b"])
    with pytest.raises(InputError, match="no column 'c'; the columns are"):
        add_graphs(Dataset.from_dict(ROWS), parser, ["a", "c"])
    assert parser.seen == []


@pytest.mark.parametrize(
    ("parser", "message"),
    [
        (lambda texts: [], "0 graphs for 3 texts"),
        (lambda texts: [chain_graph("too long") for _ in texts], "does not fit"),
    ],
)
def test_a_faulty_parser_is_caught(parser, message):
    with pytest.raises(InputError, match=message):
        add_graphs(Dataset.from_dict(ROWS), parser, "a")


def test_rare_relations_and_those_of_other_splits_are_left_out():
    def split(*relations):
        return Dataset.from_dict({"a_graph": [{"relations": list(relations)}]})

    assert collect_relations(DatasetDict(train=split("rare", *["b", "a"] * 100), test=split("new"))) == ["a", "b"]


def test_encode_records_the_formalism_and_label_names_in_the_model(encoder):
    model, processor = make_model(encoder)
    assert encode(parsed(), processor, ["a", "b"], "label")["labels"] == [0, 1, 1, 1]
    assert (model.config.formalism, model.config.id2label) == ("chain", {0: "no", 1: "yes"})


def test_the_models_label_order_wins_over_the_datasets(encoder):
    _, processor = make_model(encoder, id2label={0: "yes", 1: "no"})
    rows = parsed(label=[0, 0, 0, 1]).cast_column("label", ClassLabel(names=["no", "yes"]))
    assert encode(rows, processor, ["a", "b"], "label")["labels"] == [1, 1, 1, 0]


def test_an_unlabelled_split_gets_no_labels(encoder):
    splits = DatasetDict(train=parsed(label=[0, 1, 1, 0]), test=parsed(label=[-1] * 4))
    encoded = encode(splits, make_model(encoder)[1], ["a", "b"], "label")
    assert encoded["train"]["labels"] == [0, 1, 1, 0]
    assert not {"label", "labels"} & set(encoded["test"].column_names)


def test_encoding_is_cached_only_for_the_same_settings(encoder, tmp_path):
    parsed().save_to_disk(tmp_path)
    rows = Dataset.load_from_disk(tmp_path)
    processors = [
        make_model(encoder)[1],
        make_model(encoder, relations=["BV"])[1],
        make_model(encoder, max_seq_length=7)[1],
    ]
    first, *others, again = (encode(rows, processor, ["a", "b"]) for processor in [*processors, processors[0]])
    assert again.cache_files == first.cache_files
    assert all(other["graph_edges"][:] != first["graph_edges"][:] for other in others)

"""Labelled data as annotation tools write it."""

import json

import pytest
from support import write

from sift_hf import InputError, read_table
from sift_hf.data.label_column import choose_label_column
from sift_hf.data.sources import SourceArguments, load_source, read_text_table, with_text_columns
from sift_hf.modeling.prediction import MULTI_LABEL
from sift_hf.preprocessing.columns.access import column_names, find_column
from sift_hf.preprocessing.columns.labels import LabelSet

CHOICES = "annotations.result.value.choices"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def form(cancelled=False, **answers):
    result = [{"from_name": name, "type": "choices", "value": {"choices": value}} for name, value in answers.items()]
    return {"completed_by": 1, "was_cancelled": cancelled, "result": result}


def tasks(*annotations):
    rows = enumerate(annotations)
    return json.dumps(
        [{"data": {"text": f"t{row}", "doc": row // 2}, "meta": {}, "annotations": of} for row, of in rows]
    )


@pytest.fixture
def read(tmp_path):
    """Each row's first text, and its class or classes."""

    def run(name, content, label=None, texts=None):
        args = SourceArguments(train_file=str(write(tmp_path / name, content)), text_column_names=texts)
        source = load_source(args, ["train"])
        label = choose_label_column(source, label)
        text = with_text_columns(source, args, label_column=label)[0]
        labels = LabelSet.infer(source.splits["train"], label)

        def named(encoded):
            if labels.problem_type == MULTI_LABEL:
                return [name for name, is_set in zip(labels.names, encoded, strict=True) if is_set]
            return encoded if isinstance(encoded, float) else labels.names[encoded]

        rows = source.splits["train"]
        return {
            row[text]: None if labels.is_unlabelled(row[label]) else named(labels.encode(row[label])) for row in rows
        }

    return run


def test_several_cancelled_and_empty_annotations(read, caplog):
    a, b = form(topic=["a"]), form(topic=["b"])
    cancelled = form(cancelled=True, topic=["a"])
    content = tasks([a], [b, a, b], [cancelled, b], [cancelled], [a, b], [form()], [], [form(), a, a])
    assert read("a.json", content, CHOICES) == {"t0": "a", "t1": "b", "t2": "b", "t5": None, "t6": None, "t7": "a"}
    assert (
        "2 of 8 rows are left out: 1 that the annotators cancelled, 1 on which the annotators are tied" in caplog.text
    )


def test_the_message_offers_the_dotted_names(read):
    with pytest.raises(InputError, match=rf"no label column .*'data\.text'.*'{CHOICES}'"):
        read("a.json", tasks([form(topic=["a"])]))


def test_two_questions_are_not_mixed(read):
    content = tasks([form(topic=["a", "b"], mood=["sad"])], [form(mood=["glad"], topic=["b"])])
    with pytest.raises(InputError, match=r"'annotations\.result\.topic\.choices'"):
        read("a.json", content, CHOICES)
    assert read("a.json", content, "annotations.result.topic.choices") == {"t0": ["a", "b"], "t1": ["b"]}
    assert read("a.json", content, "annotations.result.mood.choices") == {"t0": "sad", "t1": "glad"}


def test_any_field_is_a_column_and_predict_keeps_the_files_own(tmp_path):
    file = write(tmp_path / "a.json", tasks([], [], []))
    split = load_source(SourceArguments(train_file=str(file)), ["train"]).splits["train"]
    assert split[find_column(column_names(split), "data.doc")] == [0, 0, 1]
    assert split.to_parquet(tmp_path / "a.parquet")  # as `parse` does
    table, texts = read_text_table(file, None, None, None)
    assert (texts, table[texts[0]]) == (["data.text"], ["t0", "t1", "t2"])
    assert table.remove_columns(texts).to_list() == read_table(file).to_list()


@pytest.mark.parametrize(
    ("name", "content", "label", "expected"),
    [
        ("a.txt", "__label__a One, two\n\nThree __label__b\n", None, {"One, two": "a", "Three": "b"}),
        ("a.train", "__label__a __label__b x\n__label__b\ty\nz\n", None, {"x": ["a", "b"], "y": ["b"], "z": None}),
        ("a.txt", "__label__1 , x\n__label__2 , y\n", None, {"x": "1", "y": "2"}),
        ("a.csv", 'text,label\nx,a\ny,"{""choices"": [""b"", ""a""]}"\n', None, {"x": ["a"], "y": ["a", "b"]}),
        (
            "a.jsonl",
            lines({"text": "x", "cats": {"a": 1}}, {"text": "y", "cats": {"a": 0}}),
            "cats",
            {"x": "1", "y": "0"},
        ),
        (
            "a.jsonl",
            lines(*({"text": text, "meta": {"cats": {"a": a, "b": 1 - a}}} for text, a in (("x", 1), ("y", 0)))),
            "meta.cats",
            {"x": "a", "y": "b"},
        ),
        (
            "a.jsonl",
            lines(
                {"text": "x", "annotations": [{"label": "a", "user": 1}, {"label": "b", "user": 1}]},
                {"text": "y", "annotations": [{"label": "a", "user": 1}, {"label": "a", "user": 2}]},
            ),
            "annotations.label",
            {"x": ["a", "b"], "y": ["a"]},
        ),
        (
            "a.jsonl",
            lines({"text": "x", "votes": [{"score": 0.5, "user": 1}, {"score": 1.0, "user": 2}]}),
            "votes.score",
            {"x": 0.75},
        ),
        (
            "a.jsonl",
            lines(
                {"text": "x", "accept": ["a"], "options": [{"id": "a", "text": "A"}], "answer": "accept"},
                {"text": "y", "accept": [], "answer": "ignore"},
                {"text": "z", "accept": ["b"], "answer": "accept"},
            ),
            "accept",
            {"x": "a", "z": "b"},
        ),
        ("a.csv", "text,answer,label\nx,reject,a\ny,Paris,b\n", None, {"x": "a", "y": "b"}),
        (
            "a.csv",
            "AssignmentStatus,Input.text,Answer.taskAnswers,Approve,Reject\n"
            'Submitted,x,"[{""same"":{""no"":false,""yes"":true}}]"\n'
            'Approved,y,"[{""same"":{""no"":true,""yes"":false}}]"\n'
            'Rejected,z,"[{""same"":{""no"":true,""yes"":false}}]"\n'
            'Submitted,w,"[{""same"":{""no"":true,""yes"":false}}]",,careless\n',
            "Answer.taskAnswers.same",
            {"x": "yes", "y": "no"},
        ),
    ],
)
def test_exports(read, name, content, label, expected):
    assert read(name, content, label) == expected


def test_yes_or_no_to_one_label(read):
    content = "text,label,answer\nx,spam,accept\ny,spam,reject\nz,spam,ignore\n"
    with pytest.raises(InputError, match="give --label_column_name answer"):
        read("a.csv", content)
    assert read("a.csv", content, "answer") == {"x": "accept", "y": "reject"}


def test_a_test_file_keeps_every_row(tmp_path):
    file = str(write(tmp_path / "a.csv", "text,label,answer\nx,a,accept\ny,b,reject\nz,b,accept\n"))
    source = load_source(SourceArguments(train_file=file, test_file=file), ["train", "test"])
    choose_label_column(source, None)
    assert [split["text"] for split in source.splits.values()] == [["x", "z"], ["x", "y", "z"]]


def test_a_lone_column_loses_no_first_row(tmp_path):
    with pytest.raises(InputError, match="header may be missing"):
        read_text_table(write(tmp_path / "a.csv", "Great\nIt broke in a day.\nNot bad\n"), None, None, None)
    for name in ("Review", "feedback"):
        assert len(read_text_table(write(tmp_path / "a.csv", f"{name}\nGreat\nNot bad\n"), None, None, None)[0]) == 2

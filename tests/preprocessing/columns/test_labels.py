import re
from itertools import compress

import pytest
from datasets import Dataset

from sift_hf import InputError
from sift_hf.modeling.prediction import MULTI_LABEL, SINGLE_LABEL
from sift_hf.preprocessing.columns.labels import LabelSet


def infer(values, **options):
    return LabelSet.infer(Dataset.from_dict({"label": values}), "label", **options)


@pytest.mark.parametrize(
    ("values", "names", "encoded"),
    [
        (["pos", " Pos ", "pos", "none"], ["none", "pos"], [1, 1, 1, 0]),
        (["+1", "1", "1.0", "1", "−1"], ["-1", "1"], [1, 1, 1, 1, 0]),
        (["+", "-", "+"], ["+", "-"], [0, 1, 0]),
        ([-1, 0, 1], ["-1", "0", "1"], [0, 1, 2]),
        (["12.5%", "80 %"], ["score"], [0.125, 0.8]),
        (["20%", "80%"], ["score"], [0.2, 0.8]),
        (["$1,200.50", "3 €"], ["score"], [1200.5, 3]),
        (["3,5", "4", "5"], ["score"], [3.5, 4, 5]),
        (["3,2", "4,05", "5"], ["score"], [3.2, 4.05, 5]),
        (["Food, drink", "Toys"], ["Food, drink", "Toys"], [0, 1]),
        (["10", "2", "2.0", "-1"], ["-1", "2", "10"], [2, 1, 1, 0]),
        (["é", "e\u0301.", "ｂ", "b", "b"], ["b", "é"], [1, 1, 0, 0, 0]),
        ([5, 1, 3], ["1", "3", "5"], [2, 0, 1]),
        (["007", "7"], ["007", "7"], [0, 1]),
        ([True, False], ["False", "True"], [1, 0]),
        (["3,5", "1,0", "2,250"], ["score"], [3.5, 1.0, 2.25]),
        ([0.5, 4.0], ["score"], [0.5, 4.0]),
        ([["b", "a"], []], ["a", "b"], [[1, 1], [0, 0]]),
        ([["b"], ["a"]], ["a", "b"], [1, 0]),
        (['["b"]', "a", "__label__b"], ["a", "b"], [1, 0, 1]),
        ([{"a": 1.0, "b": 0.0}, {"a": 0.0, "b": 1.0}], ["a", "b"], [0, 1]),
        ([{"a": True, "b": False}, {"a": False, "b": False}, {"b": True}], ["a", "b"], [[1, 0], [0, 0], [0, 1]]),
        (["{'a': 1, 'b': 1}", '{"b": 1}'], ["a", "b"], [[1, 1], [0, 1]]),
        (['{"choices": ["a, b", "c"]}', "a, b"], ["a, b", "c"], [[1, 1], [1, 0]]),
        (['[{"rating": 1}]', '[{"rating": 4}]'], ["1", "4"], [0, 1]),
        (['[{"taxonomy": [["a", "b"]]}]', '[{"taxonomy": [["c"]]}]'], ["a > b", "c"], [0, 1]),
        (["C#", "F#", "#1", "{x}"], ["#1", "C#", "F#", "{x}"], [1, 2, 0, 3]),
        (['["b"]', "['a', 'B']", "a"], ["a", "b"], [[0, 1], [1, 1], [1, 0]]),
        (["['a b' 'c']", "[c, a b]", "[c]"], ["a b", "c"], [[1, 1], [1, 1], [0, 1]]),
        ([[0, 1, 1], [1, 0, 0]], ["LABEL_0", "LABEL_1", "LABEL_2"], [[0, 1, 1], [1, 0, 0]]),
        (["[0. 1.]", "[1, 1]"], ["LABEL_0", "LABEL_1"], [[0, 1], [1, 1]]),
        ([[0, 1], [1]], ["0", "1"], [[1, 1], [0, 1]]),
        (["[deleted]", "kept"], ["[deleted]", "kept"], [0, 1]),
    ],
)
def test_kinds_of_label(values, names, encoded):
    labels = infer(values)
    assert (labels.names, list(map(labels.encode, values))) == (names, encoded)


def test_whole_numbers_can_be_scores():
    assert infer([1, 5], regression=True).encode(3) == 3.0


@pytest.mark.parametrize("marker", ["-", "—", "?", "N/A", "n.a.", "NaN", "<NA>", "(null)", "\\N", "#REF!", "Unlabeled"])
@pytest.mark.parametrize("others", [["a", "b"], ["0", "1"], ["0.5", "2"], ["[a]", "[a, b]"]], ids=str)
def test_no_spelling_of_no_label_is_a_class(marker, others):
    labels = infer([*others, marker, marker])
    assert labels == infer(others) and labels.is_unlabelled(marker)


@pytest.mark.parametrize(
    "values",
    [["27", "4,27", "0,18"], ["joy", "joy, anger"], ["a|b", "b|c"], ["1", "2 3 4"], ["a", "b#a", "a#b"]],
    ids=str,
)
def test_lists_without_brackets_need_the_flag(values):
    with pytest.raises(InputError, match=f"may be a list of classes or .* --problem_type {MULTI_LABEL} or"):
        infer(values)
    labels, items = infer(values, problem_type=MULTI_LABEL), [set(re.findall(r"\w+", value)) for value in values]
    assert [set(compress(labels.names, labels.encode(value))) for value in values] == items
    assert len(infer(values, problem_type=SINGLE_LABEL).names) == len(values)


@pytest.mark.parametrize("values", [[0, 1, 2, -1], ["a", "b"] * 3 + ["None"]], ids=str)
def test_what_may_be_a_class_or_no_label_needs_a_flag(values):
    with pytest.raises(InputError, match="may be a class, or mark rows without a label"):
        infer(values)
    assert infer(values, skips_unlabelled=True).is_unlabelled(values[-1])
    assert infer(values, problem_type=SINGLE_LABEL).knows(values[-1])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["1,250", "2,500"], "decimals or thousands"),
        (["a", "A"], "needs 2 to"),
        ([[0.2, 0.8]], "are not classes"),
        ([{"a": 0.2, "b": 0.8}], "soft labels"),
        (['{"name": "a", "by": "me"}', "b"], "an object is not a class.*'name'"),
        (['[[0, 4, "PER"]]', "[]"], "spans"),
        ([["a"], ["b"], []], "empty list .* or --skip_unlabelled"),
        ([f"row{number}" for number in range(12)], "12 rows have 12 different labels"),
        (list(range(50)), "as ids or texts"),
    ],
)
def test_unusable_columns(values, message):
    with pytest.raises(InputError, match=message):
        infer(values)


@pytest.mark.parametrize(
    ("values", "value", "message"),
    [
        (["a", "b"], " ", "missing"),
        (["a", "b"], "c", "not among"),
        ([1, 2], 0, "not among"),
        (["0", "1", "#N/A"], "#N/A", "missing"),
        ([["a"], ["b"], ["c"]], [0, 1], "not among"),
        ([0.5], "high", "not a number"),
        ([0.5], 1e30, "too large"),
    ],
)
def test_unusable_labels(values, value, message):
    with pytest.raises(InputError, match=message):
        infer(values).encode(value)

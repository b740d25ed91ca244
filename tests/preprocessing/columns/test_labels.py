import pytest
from datasets import Dataset

from sift_hf import InputError
from sift_hf.preprocessing.columns.labels import LabelSet


def infer(values, **options):
    return LabelSet.infer(Dataset.from_dict({"label": values}), "label", **options)


@pytest.mark.parametrize(
    ("values", "names", "encoded"),
    [
        (["pos", " Pos ", "pos", "n/a"], ["n/a", "pos"], [1, 1, 1, 0]),
        (["10", "2", "2.0", "-1"], ["-1", "2", "10"], [2, 1, 1, 0]),
        (["é", "e\u0301.", "ｂ", "b", "b"], ["b", "é"], [1, 1, 0, 0, 0]),
        ([5, 1, 3], ["1", "3", "5"], [2, 0, 1]),
        (["007", "7"], ["007", "7"], [0, 1]),
        ([True, False], ["False", "True"], [1, 0]),
        (["3,5", "1", "2,250"], ["score"], [3.5, 1.0, 2.25]),
        ([0.5, 4.0], ["score"], [0.5, 4.0]),
        ([["b", "a"], []], ["a", "b"], [[1, 1], [0, 0]]),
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


@pytest.mark.parametrize(("values", "message"), [(["1,250", "2"], "decimals or thousands"), (["a", "A"], "needs 2 to")])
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
        ([0.5], "n/a", "not a number"),
    ],
)
def test_unusable_labels(values, value, message):
    with pytest.raises(InputError, match=message):
        infer(values).encode(value)

"""Copies, mirror images and named groups stay on one side of every split."""

import random

import numpy as np
import pandas as pd
import pytest
from datasets import Dataset
from hypothesis import assume, given
from hypothesis import strategies as st
from support import chain_graph, json_lines

from sift_hf import InputError, compare
from sift_hf.modeling.prediction import SINGLE_LABEL
from sift_hf.preprocessing.columns.labels import LabelSet
from sift_hf.training.finetuning.splitting import Splitter
from sift_hf.training.finetuning.task_data import TaskData
from sift_hf.training.linear import matcher
from sift_hf.training.linear.solver import Targets

WORDS = "judge pilot actor miner poet nurse guard thief baker queen".split()
TEXTS = st.sampled_from(["a", "A ", "b", "c  d", "c d", "e", "f", "g"])
ROWS = st.lists(st.tuples(TEXTS, TEXTS, st.sampled_from("xy"), st.sampled_from([None, None, "1", "2"])), min_size=2)


def splitter_of(rows):
    table = Dataset.from_dict(dict(zip(["a", "b", "label", "user"], map(list, zip(*rows, strict=True)), strict=True)))
    labels = LabelSet(SINGLE_LABEL, ["x", "y"])
    return Splitter(TaskData({"train": table}, {"train": "rows.csv"}, ["a", "b"], "label", labels, "user"))


def coin_flips(count):
    """Each row, two copies and its mirror image."""
    generator, rows = random.Random(0), []
    for _ in range(count):
        a, b = (" ".join(generator.sample(WORDS, 4)) for _ in range(2))
        label = generator.choice(["yes", "no"])
        for first, second in [(a, b)] * 3 + [(b, a)]:
            graphs = {"a_graph": chain_graph(first), "b_graph": chain_graph(second)}
            rows.append({"a": first, "b": second, **graphs, "label": label})
    return generator.sample(rows, len(rows))


@given(ROWS, st.integers(0, 9))
def test_no_split_parts_rows_that_belong_together(rows, seed):
    splitter = splitter_of(rows)
    assume(splitter.group_ids().max() >= 2)
    sides = [splitter.assign_folds(3, seed), np.isin(range(len(rows)), splitter.rows_for_mixing())]
    try:
        sides.append(splitter.choose_share(0.3, seed))
    except InputError as error:
        assert "too few rows" in str(error)
    for side in sides:
        assert len(set(side)) > 1
        seen = {}
        for (a, b, _, user), place in zip(rows, side, strict=True):
            example = frozenset(" ".join(text.lower().split()) for text in (a, b))
            assert seen.setdefault(example, place) == place
            assert user is None or seen.setdefault(user, place) == place


def test_groups_of_many_sizes_give_the_share_that_was_asked_for():
    sizes = [300, *[1, 2, 5, 12] * 35]
    rows = [(f"{user} {row}", "b", "xy"[row % 2], str(user)) for user, size in enumerate(sizes) for row in range(size)]
    splitter = splitter_of(rows)
    assert all(0.18 < splitter.choose_share(0.2, seed).mean() < 0.22 for seed in range(5))
    assert np.bincount(splitter.assign_folds(3, 0)) == pytest.approx([333] * 3, abs=6)


def test_rows_of_one_group_cannot_be_split():
    with pytest.raises(InputError, match="rows of one 'user' stay together, which leaves 1 of 4"):
        splitter_of([(text, "b", label, "me") for text, label in zip("pqrs", "xyxy", strict=True)]).choose_share(0.5, 0)


@pytest.mark.slow
def test_coin_flips_score_as_chance_however_often_they_are_copied(train, encoder, tmp_path):
    file = json_lines(tmp_path / "flips.jsonl", coin_flips(48))
    assert train(train_file=file, sift_variant="matcher", validation_split=0.5)["eval_accuracy"] < 0.72
    results = compare(
        model_name_or_path=encoder, train_file=file, systems=["matcher"], folds=3, output_dir=tmp_path / "folds"
    )
    assert results["comparisons"][0]["systems"]["matcher"]["mean"] < 0.68


def test_copies_do_not_talk_the_penalty_down():
    generator = np.random.default_rng(0)
    evidence = [[[feature, 1] for feature in sorted(generator.choice(400, 20, replace=False))] for _ in range(60)]
    targets = np.eye(2)[generator.integers(2, size=60)]
    rows = matcher.Rows(
        matcher.count_matrix(evidence * 4, 400), Targets(np.tile(targets, (4, 1)), SINGLE_LABEL, np.ones((240, 1)))
    )
    assert matcher.choose_penalty(rows, np.arange(240)) == 0.3
    assert matcher.choose_penalty(rows, np.arange(240) % 60) == 30


def test_a_group_column_keeps_a_users_rows_together(train):
    """Each user has a label and a word of their own."""
    rows = [(f"{word} {number}", "ab"[user % 2], word) for user, word in enumerate(WORDS) for number in range(3)]
    options = {"train_dataset": pd.DataFrame(rows, columns=["text", "label", "User"]), "sift_variant": "baseline"}
    results = train(**options, validation_split=0.25, group_column_name="user")
    assert (results["eval_support_a"], results["eval_support_b"]) == (3, 3)
    with pytest.raises(InputError, match="no column 'writer'"):
        train(**options, validation_split=0.25, group_column_name="writer", overwrite_output_dir=True)


def test_validation_rows_that_are_also_in_training_are_counted(train, caplog):
    columns = ["text", "text_pair", "label", "user"]
    known = pd.DataFrame([("a", "b", "x", 1), ("c", "d", "y", 2)], columns=columns)
    held_out = pd.DataFrame([("B", "a", "x", 3), ("c", "d", "y", 4), ("e", "f", "y", 2)], columns=columns)
    train(train_dataset=known, eval_dataset=held_out, sift_variant="baseline", group_column_name="user")
    assert "2 of 3 validation rows are also in training" in caplog.text
    assert "1 of 3 validation rows have a 'user' of training" in caplog.text

import json
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch
from support import make_other_encoder
from transformers import AutoModelForSequenceClassification

from benchmarks.judge import frozen, unfinetuned
from benchmarks.judge.__main__ import main
from benchmarks.judge.scoring import Candidate, calibration_error, score_best
from benchmarks.judge.sets import SOURCES, Row, Source
from benchmarks.judge.splits import SIZES, Split, load_split
from sift_hf import finetune, load_model
from sift_hf.demo.demos import generate_pairs
from sift_hf.modeling.judge_encoders import near_positions_only


@pytest.fixture
def split(tmp_path, monkeypatch):
    """A set whose makers put some groups and texts on several sides."""
    pairs = list(generate_pairs("train", 120))
    rows = [Row(first, second, index % 2, str(index // 4)) for index, (first, second, _) in enumerate(pairs)]
    monkeypatch.setitem(SOURCES, "PAWS", Source(lambda data: (rows, rows[6:22], rows[:10])))
    return load_split("PAWS", tmp_path, tmp_path)


def assert_sides_are_apart(split):
    for one, other in combinations((split.pool, split.dev, split.test), 2):
        assert one and other and not {row.group for row in one} & {row.group for row in other}
        shared = {text for row in one for text in row.texts} & {text for row in other for text in row.texts}
        assert shared <= {""}  # what an insertion has for its old text


def test_sides_share_nothing_and_samples_are_nested(split):
    assert_sides_are_apart(split)
    assert split.sample(8, 1) == split.sample(16, 1)[:8] != split.sample(8, 2)
    assert {row.label for row in split.sample(2, 1)} == {0, 1}


@pytest.mark.slow
@pytest.mark.parametrize("name", SOURCES)
def test_the_public_files_give_enough_rows(name, real_data, tmp_path):
    split = load_split(name, real_data, tmp_path)
    assert_sides_are_apart(split)
    assert len(split.sample(max(SIZES), 1)) == max(SIZES)


def test_only_the_best_on_the_dev_rows_sees_the_test_rows(split):
    def candidate(sign):
        def predict(rows):
            assert sign > 0 or rows != split.test
            return 0.5 + sign * (np.array([row.label for row in rows]) - 0.5)

        return Candidate({"sign": sign}, predict)

    result = score_best(split, map(candidate, [0, 0.5, -0.5, 1]), stops_early=True)
    assert (result["settings"], result["auc"], len(result["tried"])) == ({"sign": 0.5}, 100, 3)
    assert calibration_error(split.test, np.array(result["scores"])) == 25


def test_the_script_fills_its_table_and_does_nothing_twice(split, tmp_path, monkeypatch, capsys):
    folder = make_other_encoder(tmp_path / "encoder", "bert")
    for module in (frozen, unfinetuned):
        monkeypatch.setattr(module, "SENTENCE_ENCODER", folder)
    monkeypatch.setattr(sys, "argv", ["judge", str(tmp_path), str(tmp_path), "--sets=PAWS", "--systems=cosine"])
    main()
    [result] = tmp_path.glob("results/*.json")
    assert f"| {json.loads(result.read_text())['auc']:.1f} |" in capsys.readouterr().out
    main()
    assert "PAWS cosine" not in capsys.readouterr().out


def test_skipping_far_positions_changes_no_logit(tmp_path):
    make_other_encoder(tmp_path, "deberta-v2", AutoModelForSequenceClassification, position_buckets=16)
    model = AutoModelForSequenceClassification.from_pretrained(tmp_path)
    batches = [torch.arange(5, 5 + length)[None] for length in (3, 12, 40)]
    expected = [model(batch).logits for batch in batches]
    with near_positions_only(model):
        torch.testing.assert_close([model(batch).logits for batch in batches], expected)
    torch.testing.assert_close([model(batch).logits for batch in batches], expected)


@pytest.mark.slow
def test_its_judge_gives_the_probabilities_of_a_trained_one(judge_encoders, tmp_path, monkeypatch):
    nli, sentence = judge_encoders.values()
    monkeypatch.setattr(frozen, "SENTENCE_ENCODER", sentence)
    rows = [Row(one, other, int(label == "entailment"), one) for one, other, label in generate_pairs("train", 24)]
    train, test = rows[:16], rows[16:]
    [candidate] = unfinetuned.under_head(nli, sentence, Split("HANS", tmp_path, [], [], []), train, 1, "none")

    table = pd.DataFrame([row[:3] for row in train], columns=["sentence1", "sentence2", "label"])
    finetune(**judge_encoders, sift_variant="judge", train_dataset=table, do_train=True, output_dir=tmp_path / "judge")
    probabilities = load_model(tmp_path / "judge").predict_proba(
        [row.first for row in test], [row.second for row in test]
    )
    np.testing.assert_allclose(candidate.predict(test), probabilities[:, 1], atol=1e-2)

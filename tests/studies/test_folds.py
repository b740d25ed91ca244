import json

import numpy as np
import pandas as pd
import pytest

from sift_hf import InputError, compare
from sift_hf.demo.demos import generate_pairs
from sift_hf.studies.compare import run
from sift_hf.studies.compare.statistics import FoldScores, margin_over_folds


@pytest.fixture
def options(encoder, tmp_path):
    rows = [row for number, row in enumerate(generate_pairs("train", 36)) if number % 4 != 1]  # 18 and 9
    frame = pd.DataFrame(rows, columns=["premise", "hypothesis", "label"]).assign(id=range(27))
    return {"model_name_or_path": encoder, "train_dataset": frame, "output_dir": tmp_path / "out", "max_steps": 1}


@pytest.mark.slow
def test_folds_are_stratified_paired_and_hold_every_row_out_once(options, monkeypatch, capsys):
    seen, prepare = [], run.prepare_job

    def watched(args):
        job = prepare(args)
        seen.append({name: split.to_pandas() for name, split in job.data.splits.items()})
        return job

    monkeypatch.setattr(run, "prepare_job", watched)
    options |= {"systems": ["baseline", "matcher"], "folds": 3}
    results = compare(**options)
    assert capsys.readouterr().out.count("Labels:") == 1
    held_out = [list(splits["validation"].id) for splits in seen]
    assert held_out[::2] == held_out[1::2] and sorted(row for rows in held_out[::2] for row in rows) == list(range(27))
    for splits in seen:
        assert sorted([*splits["train"].id, *splits["validation"].id]) == list(range(27))
        assert sorted(splits["validation"].label.value_counts()) == [3, 6]

    [part] = results["comparisons"]
    runs = [json.loads(path.read_text()) for path in options["output_dir"].glob("runs/matcher.*")]
    scores = [found["splits"]["validation"]["scores"]["accuracy"] for found in runs]
    assert part["systems"]["matcher"]["mean"] == pytest.approx(np.mean(scores)) and np.mean(scores) > 0.9
    assert (part["train_size"], part["validation_rows"]) == (18, 27) and part["differences"][0]["interval"]
    assert "allows for the folds" in (options["output_dir"] / "results.md").read_text()

    assert compare(**options) == results and len(seen) == 6
    compare(**options | {"systems": ["matcher"], "seeds": [1, 2]})
    assert len(seen) == 9 and list(seen[6]["validation"].id) not in held_out
    with pytest.raises(InputError, match="folds 3, not 4"):
        compare(**options | {"folds": 4})


def test_what_does_not_go_with_folds(options):
    for changes, message in [
        ({"folds": 1}, "at least 2"),
        ({"folds": 14}, "27 rows are too few"),
        ({"folds": 3, "validation_split": 0.2}, "does not go with validation_split"),
        ({"folds": 3, "early_stopping_patience": 2}, "rows that it scores"),
    ]:
        with pytest.raises(InputError, match=message):
            compare(**options, **changes)


def test_the_interval_covers_where_the_plain_one_does_not():
    """Two nearest-mean classifiers, each on a feature of its own, are equally good."""
    generator, ours, plain = np.random.default_rng(0), [], []
    for _ in range(400):
        gold = np.arange(60) % 2
        features, by_fold = generator.standard_normal((2, 60)) + gold, np.zeros((2, 3, 5))
        for seed in range(3):
            folds = np.stack([generator.permutation(30) % 5 for _ in range(2)], axis=1).ravel()
            for fold in range(5):
                threshold = features[:, folds != fold].mean(axis=1, keepdims=True)
                by_fold[:, seed, fold] = ((features > threshold) == gold)[:, folds == fold].mean(axis=1)
        differences = by_fold[0] - by_fold[1]
        ours.append(abs(differences.mean()) <= margin_over_folds(*map(FoldScores, by_fold)))
        plain.append(abs(differences.mean()) <= 2.145 * differences.std(ddof=1) / 15**0.5)
    assert np.mean(plain) < 0.8 and 0.92 <= np.mean(ours) < 0.995

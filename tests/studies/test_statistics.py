import numpy as np
import pytest
from scipy import stats

from sift_hf.studies.compare.results import _difference
from sift_hf.studies.compare.statistics import FoldScores, Scores, margin_of_difference


def accuracy(gold, predicted):
    return np.count_nonzero(gold == predicted) / len(gold)


def simulate(generator, seeds, seed_noise, disagreement, rows=60, gain=0.03):
    """Two systems whose true accuracies differ by `gain`, on rows that some systems get right whatever the seed."""
    found = []
    for skill in (0.6 + gain, 0.6):
        difficulty = generator.random(rows)
        draws = np.where(generator.random((seeds, rows)) < disagreement, generator.random((seeds, rows)), difficulty)
        correct = draws < skill + seed_noise * generator.standard_normal((seeds, 1))
        found.append(Scores.of(accuracy, np.ones(rows, bool), correct))
    return found


@pytest.mark.parametrize(
    ("seeds", "seed_noise", "disagreement", "at_most"),
    [(3, 0.0, 0.0, 0.97), (3, 0.12, 0.0, 0.995), (3, 0.03, 0.3, 0.995), (2, 0.1, 0.5, 0.995), (6, 0.0, 1.0, 1)],
    ids=["examples alone", "mostly seeds", "both", "two seeds", "independent errors"],
)
@pytest.mark.slow
def test_the_interval_covers_the_true_difference(seeds, seed_noise, disagreement, at_most):
    generator, covered = np.random.default_rng(0), []
    for _ in range(1000):
        system, reference = simulate(generator, seeds, seed_noise, disagreement)
        covered.append(abs((system.whole - reference.whole).mean() - 0.03) <= margin_of_difference(system, reference))
    assert 0.935 <= np.mean(covered) <= at_most  # 0.95, less two standard errors of the simulation


def test_each_part_alone_is_the_textbook_interval():
    gold, wrong = np.ones(100), np.zeros(100)
    reference = Scores.of(accuracy, gold, [wrong] * 3)
    by_seed = Scores.of(accuracy, gold, [gold, wrong, gold])
    assert margin_of_difference(by_seed, reference) == pytest.approx(4.303 * np.std([1, 0, 1], ddof=1) / 3**0.5, 1e-3)
    by_example = Scores.of(accuracy, gold, [np.arange(100) < 30] * 3)
    assert margin_of_difference(by_example, reference) == pytest.approx(1.984 * (0.3 * 0.7 / 99) ** 0.5, 1e-3)
    assert margin_of_difference(*[Scores.of(accuracy, gold, [gold])] * 2) is None


@pytest.mark.parametrize(("metric", "limit"), [("accuracy", 1), ("pearson", 2)])
def test_no_interval_runs_past_what_the_metric_can_be(metric, limit):
    gold, wrong = np.ones(10), np.zeros(10)
    system, reference = Scores.of(accuracy, gold, [gold, wrong]), Scores.of(accuracy, gold, [wrong, wrong])
    found = _difference(system, reference, metric, 10)
    assert (found["interval"], found["smallest_detectable"]) == ([-limit, limit], limit)
    assert _difference(system, reference, "mse", 10)["interval"][1] == pytest.approx(0.5 + 12.706 * 0.5, 1e-3)


@pytest.mark.parametrize("rows", [2, 5, 6, 40, 1000])
@pytest.mark.parametrize("wins", [0, 2, 5, 6])
def test_few_rows_give_an_interval_with_width_and_the_sign_tests_verdict(rows, wins):
    gold, wins = np.ones(rows), min(wins, rows)
    system, reference = (Scores.of(accuracy, gold, [np.arange(rows) < right] * 3) for right in (wins, 0))
    found = _difference(system, reference, "accuracy", rows)
    assert found["interval"][1] - found["interval"][0] > min(1, 5 / rows)
    assert (found["verdict"] == "better") == (wins > 0 and stats.binomtest(wins, wins).pvalue < 0.05)


def test_folds_that_agree_give_an_interval_with_width():
    found = _difference(FoldScores(np.ones((1, 2))), FoldScores(np.full((1, 2), 0.5)), "accuracy", 4)
    assert found["verdict"] == "no detectable difference"


def test_copies_of_a_row_do_not_narrow_the_interval():
    def margin(copies):
        together = np.tile(np.arange(50), copies)
        gold = np.ones(len(together))
        return margin_of_difference(*(Scores.of(accuracy, gold, [together < right] * 2, together) for right in (20, 0)))

    assert margin(4) == pytest.approx(margin(1))

import numpy as np
import pytest
from scipy import sparse, special
from sklearn.metrics import roc_auc_score

from sift_hf.modeling.judge_features import FeatureLayout, encoder_features
from sift_hf.modeling.match_evidence import judge_evidence
from sift_hf.modeling.prediction import MULTI_LABEL, REGRESSION, SINGLE_LABEL
from sift_hf.training.linear.judge import fit_judge
from sift_hf.training.linear.judge_priors import JudgeFeatures
from sift_hf.training.linear.solver import Targets, make_folds, text_groups

NO_EVIDENCE = judge_evidence(())


def outputs(count, seed, texts=2):
    """What two encoders might give: [row, direction, 2 log-odds and 4 states], and [row, text, 4]."""
    generator = np.random.default_rng(seed)
    embeddings = generator.normal(size=(count, texts, 4))
    embeddings += 2 * generator.normal(size=(count, 1, 4)) * (texts - 1)  # a pair's texts are mostly on one topic
    return 4 * generator.normal(size=(count, texts, 6)), embeddings / np.linalg.norm(embeddings, axis=2, keepdims=True)


def features(nli, embeddings):
    has_pairs = nli.shape[1] == 2
    encoded = encoder_features(nli, embeddings)
    layout = FeatureLayout(6 - 2 * has_pairs, 4, has_pairs)
    return JudgeFeatures(layout, encoded, NO_EVIDENCE, sparse.csr_array((len(nli), 0)))


def fit(rows, labels, **options):
    return fit_judge(rows, np.eye(2)[labels.astype(int)], SINGLE_LABEL, np.arange(len(labels)), **options)


def probabilities(head, rows):
    return special.softmax(head.logits(rows), axis=1)[:, 1]


@pytest.mark.parametrize("sign", [1, -1])
def test_sixteen_rows_tell_which_class_means_the_same(sign):
    def labels(nli):
        """By entailment less contradiction, over both directions."""
        return sign * (nli[..., 0] - nli[..., 1]).sum(axis=1) > 0

    train, test = outputs(16, 0), outputs(300, 1)
    head = fit(features(*train), labels(train[0]))
    assert roc_auc_score(labels(test[0]), probabilities(head, features(*test))) > 0.85


def test_a_symmetric_task_gets_a_head_that_cannot_tell_the_order():
    nli, embeddings = outputs(64, 0)
    head = fit(features(nli, embeddings), nli[..., 0].min(axis=1) > -2)
    assert features(nli, embeddings).ignores_order(head)
    assert (head.logits(features(nli, embeddings)) == head.logits(features(nli[:, ::-1], embeddings[:, ::-1]))).all()


@pytest.mark.parametrize("direction", [0, 1])
def test_entailment_is_found_in_either_direction(direction):
    train, test = outputs(48, 0), outputs(300, 1)
    head = fit(features(*train), train[0][:, direction, 0] > 0)
    assert roc_auc_score(test[0][:, direction, 0] > 0, probabilities(head, features(*test))) > 0.93


def test_sources_and_their_claims_are_not_taken_for_a_symmetric_task():
    nli, embeddings = outputs(48, 0)
    nli[:, 1, 0] = -15
    assert not features(nli, embeddings).ignores_order(fit(features(nli, embeddings), nli[:, 0, 0] > 0))


def test_evidence_decides_where_the_encoders_cannot():
    evidence, labels = judge_evidence(("structure",)), np.arange(164) % 2
    rows = np.flatnonzero(labels)
    counts = sparse.csr_array((np.ones(len(rows)), (rows, 0 * rows + 50_000)), shape=(164, evidence.num_features))
    both = features(*outputs(164, 0))._replace(evidence=evidence, counts=counts)
    head, test = fit(both.of_rows(np.arange(64)), labels[:64]), both.of_rows(np.arange(64, 164))
    assert roc_auc_score(labels[64:], probabilities(head, test)) > 0.95


def test_probabilities_come_true():
    def noisy(nli, seed):
        return np.random.default_rng(seed).random(len(nli)) < special.expit(0.25 * nli[:, 0, 0] - 1)

    train, test = outputs(200, 0), outputs(5000, 1)
    found = probabilities(fit(features(*train), noisy(train[0], 2)), features(*test))
    for rows in np.array_split(found.argsort(), 4):
        assert found[rows].mean() == pytest.approx(noisy(test[0], 3)[rows].mean(), abs=0.1)


def test_classes_lists_and_scores_of_single_texts():
    train, test = outputs(80, 0, texts=1), outputs(200, 1, texts=1)
    known, unknown = train[0][:, 0, :3], test[0][:, 0, :3]

    def logits(targets, problem_type):
        return fit_judge(features(*train), targets, problem_type, np.arange(80)).logits(features(*test))

    assert (logits(np.eye(3)[known.argmax(axis=1)], SINGLE_LABEL).argmax(axis=1) == unknown.argmax(axis=1)).mean() > 0.8
    assert ((logits(1.0 * (known > 0), MULTI_LABEL) > 0) == (unknown > 0)).mean() > 0.85
    assert np.abs(logits(5000 + 100 * known[:, :1], REGRESSION) - 5000 - 100 * unknown[:, :1]).mean() < 40


def test_a_row_of_no_weight_teaches_nothing():
    (nli, embeddings), test = outputs(96, 0), outputs(300, 1)
    is_right = np.arange(96) < 32
    head = fit(features(nli, embeddings), (nli[:, 0, 0] > 0) == is_right, weights=1.0 * is_right)
    assert roc_auc_score(test[0][:, 0, 0] > 0, probabilities(head, features(*test))) > 0.9


@pytest.mark.slow
def test_few_rows_keep_what_an_earlier_head_knew_and_many_overrule_it():
    def task(seed, count):
        nli, embeddings = outputs(count, seed)
        return features(nli, embeddings), nli[..., 3].sum(axis=1) > 0

    earlier, (test, labels), (many, its_labels) = fit(*task(0, 150)), task(1, 300), task(3, 60)
    assert roc_auc_score(labels, probabilities(fit(*task(2, 8)), test)) < 0.9
    assert roc_auc_score(labels, probabilities(fit(*task(2, 8), earlier=earlier), test)) > 0.95
    assert roc_auc_score(~labels, probabilities(fit(many, ~its_labels, earlier=earlier), test)) > 0.9


@pytest.mark.parametrize("labels", [[1], [0, 1], [1, 1, 1]])
def test_rows_that_are_all_alike_give_a_finite_head(labels):
    nli, embeddings = (np.repeat(found, len(labels), axis=0) for found in outputs(1, 0))
    head = fit(features(nli, embeddings), np.array(labels))
    assert np.abs(head.weight).max() < 10 and np.isfinite(head.bias).all()


def test_rows_that_share_a_text_are_held_out_together():
    groups = text_groups(list("abcdefgh"), list("bxyaxzzw"))
    assert [np.flatnonzero(groups == group).tolist() for group in range(4)] == [[0, 1, 3, 4], [2], [5, 6], [7]]
    folds = make_folds(groups, Targets(np.ones((8, 1)), SINGLE_LABEL, np.ones((8, 1))))
    assert len(folds) == 4 and (sum(folds) == 1).all() and all(len(set(groups[fold])) == 1 for fold in folds)


def test_one_text_in_every_row_still_leaves_folds_with_both_classes():
    labels = np.arange(20) // 10
    targets = Targets(np.eye(2)[labels], SINGLE_LABEL, np.ones((20, 1)))
    assert [labels[fold].tolist() for fold in make_folds(np.zeros(20), targets)] == [[0, 0, 1, 1]] * 5

import json
import math
import re

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from support import chain_graph, flags, json_lines, write_pairs
from transformers import pipeline

from sift_hf import InputError, SemanticGraphCollator, compare, draw, finetune, read_table
from sift_hf.commands import main
from sift_hf.demo.demos import generate_pairs
from sift_hf.modeling.prediction import MULTI_LABEL, REGRESSION, SINGLE_LABEL
from sift_hf.preprocessing.formats.amr import decode_amr
from sift_hf.training.linear.matcher import Rows, fit_matcher, fit_mix
from sift_hf.training.linear.solver import Targets

PASSIVE = "The mouse was chased by the cat."
SYSTEMS = {
    "matcher": {"sift_variant": "matcher"},
    "matched": {"graph_matching": True, "graph_dim": 8},
    "baseline": {"graph_matching": True, "sift_variant": "baseline"},
    "frozen": {"graph_matching": True, "sift_variant": "baseline", "encoder_mode": "frozen"},
}


@pytest.fixture(scope="module", params=SYSTEMS)
def fitted(request, encoder, pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param) / "model"
    options = {"max_steps": 2, "save_strategy": "no", **SYSTEMS[request.param]}
    return folder, finetune(model_name_or_path=encoder, **pairs, **options, output_dir=folder)


def amr_rows(split, count, labels):
    """The texts say nothing, so only the graphs can tell a kept pair from a swapped and an unrelated one."""
    for row, (_, hypothesis, _) in enumerate(generate_pairs(split, count)):
        _, agent, verb, _, patient = hypothesis.strip(".").split()
        other = [(agent, patient), (patient, agent), ("stone", "tree")][row % 3]
        first, second = (
            decode_amr(f"(v / {verb}-01 :ARG0 (a / {one}) :ARG1 (b / {two}))").graph()
            for one, two in ((agent, patient), other)
        )
        yield {"a": "x", "b": "y", "a_graph": first, "b_graph": second, "label": labels[row % 3]}


def test_learns_who_did_what_from_32_pairs_where_a_random_encoder_cannot(fitted):
    folder, results = fitted
    assert results["eval_accuracy"] == 1
    classify = pipeline("text-classification", model=str(folder), trust_remote_code=True)
    examples = [
        {"text": PASSIVE, "text_pair": f"The {a} chased the {b}."} for a, b in (("cat", "mouse"), ("mouse", "cat"))
    ]
    assert [answer["label"] for answer in classify(examples, batch_size=2)] == ["entailment", "not_entailment"]
    assert "edge by edge" in (folder / "README.md").read_text()


def test_a_saved_model_scores_as_it_did_in_training(fitted, pairs, tmp_path):
    folder, results = fitted
    again = finetune(model_name_or_path=folder, **pairs, do_eval=True, output_dir=tmp_path)
    assert again["eval_loss"] == pytest.approx(results["eval_loss"], abs=1e-5)


def test_the_explanation_adds_up_to_the_prediction(fitted, pairs, tmp_path):
    output = tmp_path / "out.jsonl"
    main(["predict", str(fitted[0]), "--file", pairs["validation_file"], "--explain", "--output", str(output)])
    for row in map(json.loads, output.read_text().splitlines()):
        odds = math.log(row["probability_entailment"] / row["probability_not_entailment"])
        assert sum(row["contributions"].values()) == pytest.approx(abs(odds), abs=0.01)
        assert sum(edge["contribution"] for edge in row["edges"]) == pytest.approx(
            row["contributions"]["edges"], abs=1e-4
        )
        assert abs(row["contributions"].get("encoder", 0)) < row["contributions"]["edges"]
        assert row["edges"][0]["status"] == ("kept" if row["prediction"] == "entailment" else "changed")
    assert "Prediction: not_entailment" in str(draw(PASSIVE, text_pair="The mouse chased the cat.", model=fitted[0]))


def test_no_matching_model_exports(fitted, tmp_path):
    with pytest.raises(SystemExit, match=r"matches graphs|only light and baseline"):
        main(["export", str(fitted[0]), str(tmp_path / "stock")])


def test_the_matcher_saves_no_encoder_and_fits_in_130_mb(train, pairs, tmp_path):
    train(**pairs, sift_variant="matcher")
    assert {name.partition(".")[0] for name in load_file(tmp_path / "out/model.safetensors")} == {"matcher", "parser"}
    assert sum(path.stat().st_size for path in (tmp_path / "out").iterdir()) < 125e6  # a real tokenizer adds 4
    with pytest.raises(InputError, match="was trained with --sift_variant matcher"):
        train(**pairs, model_name_or_path=tmp_path / "out", sift_variant="sift", output_dir=tmp_path / "next")


@pytest.mark.parametrize("system", ["matcher", "matched"])
@pytest.mark.parametrize(
    ("labels", "metric"),
    [(["same", "swapped", "other"], "accuracy"), ([4.5, 2.5, 0.5], "pearson"), ([["a", "b"], ["a"], []], "accuracy")],
    ids=["classes", "scores", "lists"],
)
@pytest.mark.slow
def test_every_kind_of_label_on_amr(train, tmp_path, system, labels, metric):
    files = {
        f"{split}_file": json_lines(tmp_path / f"{split}.jsonl", amr_rows(split, 30, labels))
        for split in ("train", "validation")
    }
    results = train(**files, **SYSTEMS[system])
    assert results[f"eval_{metric}"] > 0.98 and results.get("eval_mse", 0) < 0.2


@pytest.mark.slow
def test_the_encoder_never_trains_on_the_rows_that_weigh_it(encoder, tmp_path, monkeypatch):
    batches, collate = [], SemanticGraphCollator.__call__
    monkeypatch.setattr(
        SemanticGraphCollator,
        "__call__",
        lambda self, rows: batches.append({tuple(row["input_ids"]) for row in rows}) or collate(self, rows),
    )
    options = flags(model_name_or_path=encoder, train_file=write_pairs(tmp_path, "train", 20), max_steps=1)
    for seed in "12":
        main(
            ["train", "--graph_matching", "--do_train", *options, "--seed", seed, "--output_dir", f"{tmp_path}/{seed}"]
        )
    trained, mixed, _, mixed_with_another_seed = batches
    assert mixed == mixed_with_another_seed
    assert (len(trained), len(mixed), trained & mixed) == (16, 4, set())


@pytest.mark.slow
def test_the_mix_follows_an_encoder_that_knows_what_the_matcher_cannot(train, tmp_path):
    """The label is in a word that is no node."""
    graphs = dict.fromkeys(["a_graph", "b_graph"], chain_graph("The The"))
    rows = [{"a": f"The The {word}", "b": "The The", **graphs, "label": word} for word in ["judge", "pilot"] * 100]
    rows = [{**row, "b": row["b"] + " x" * (number % 9) + " " * number} for number, row in enumerate(rows)]
    file = json_lines(tmp_path / "a.jsonl", rows)
    options = {"train_file": file, "validation_file": file, "max_steps": 60, "learning_rate": 3e-3}
    # Grouping by length must not reorder the rows that are mixed on, nor those that are predicted.
    options |= {"train_sampling_strategy": "group_by_length", "max_seq_length": 32, "test_file": file}
    assert train(**options, **SYSTEMS["baseline"], do_train=True, do_eval=True, do_predict=True)["eval_accuracy"] == 1
    assert read_table(tmp_path / "out/predictions.tsv")["prediction"][:] == [row["label"] for row in rows]
    assert json.loads((tmp_path / "out/train_results.json").read_text())["mix_encoder_weight"] > 0.5


@pytest.mark.parametrize(
    ("rows", "encoder_skill", "matcher_skill"), [(13, 0.0, 1.0), (80, 0.0, 1.0), (400, 1.5, 0.7), (80, 1.0, 0.0)]
)
def test_the_mix_is_about_as_good_as_the_better_of_the_two(rows, encoder_skill, matcher_skill):
    generator = np.random.default_rng(0)

    def sample(count):
        signs, noise = generator.choice([-1, 1], (count, 1)), generator.standard_normal((2, count, 1))
        overconfident = 8 * np.tanh(encoder_skill * signs + noise[0])
        return overconfident, 2 * matcher_skill * (matcher_skill * signs + noise[1]), (signs > 0).astype(float)

    encoder, matcher, gold = sample(5000)
    samples = [sample(rows) for _ in range(10)]
    weights = [fit_mix(*logits, Targets(labels, MULTI_LABEL, np.ones((rows, 1)))) for *logits, labels in samples]
    mixed = np.mean([(own * encoder + other * matcher > 0) == gold for own, other in weights])
    assert mixed > max(((logits > 0) == gold).mean() for logits in (encoder, matcher)) - 0.015


def test_a_mix_of_scores_finds_the_better_share():
    gold, noise = np.split(np.random.default_rng(0).standard_normal((800, 1)), 2)
    targets = Targets(gold, REGRESSION, np.ones_like(gold))
    assert fit_mix(gold + noise, gold - 3 * noise, targets) == pytest.approx((0.75, 0.25), abs=0.01)


def test_the_fit_is_scikit_learns_logistic_regression():
    generator = np.random.default_rng(0)
    values = generator.poisson(1.0, (200, 6)).astype(float)
    classes = (values[:, :3] + generator.standard_normal((200, 3))).argmax(axis=1)
    counts = sparse.csr_array(values)
    counts.resize(200, 1000)
    rows = Rows(counts, Targets(np.eye(3)[classes], SINGLE_LABEL, np.ones((200, 1))))
    ours = torch.tensor(fit_matcher(rows, 2.0).logits(counts)).softmax(dim=1)
    scaled = values * np.sqrt(0.05 / (values.var(axis=0) + 0.05))
    theirs = LogisticRegression(C=0.5, tol=1e-8).fit(scaled, classes).predict_proba(scaled)
    np.testing.assert_allclose(ours, theirs, atol=2e-3)


@pytest.mark.slow
def test_compare_gives_the_answer_first_and_names_the_control(encoder, tmp_path):
    files = {f"{split}_file": write_pairs(tmp_path, split, 40) for split in ("train", "validation")}
    systems = ["baseline", "matcher", "matched", "word-order", "chain"]
    options = {"systems": systems, "graph_dim": 8, "max_steps": 2, "disable_tqdm": True}
    results = compare(model_name_or_path=encoder, **files, **options, output_dir=tmp_path / "out")
    assert re.match(
        r"With 40 training rows, matcher is better than baseline: .* its control, word-order", results["answer"]
    )
    assert (tmp_path / "out/results.md").read_text().partition("\n## ")[0].count(results["answer"])
    assert results["answer"] in (tmp_path / "out/report.html").read_text().partition("<h2")[0]
    assert [results["systems"][name]["graph_control"] for name in systems[3:]] == ["edgeless", "chain"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sift_variant": "matcher", "text_column_names": "premise"}, "only the column 'premise' was taken"),
        ({"graph_matching": True, "text_column_names": "premise"}, "compares the graphs of two texts"),
        ({"graph_matching": True, "streaming": True}, "does not go with --streaming"),
        ({"graph_matching": True, "max_train_samples": 1}, "too few rows"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(train, pairs, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(**pairs, **options)
    assert not list((tmp_path / "out").glob("*"))

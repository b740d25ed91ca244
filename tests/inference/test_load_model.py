import copy
import csv
import json
import math
from functools import cache

import datasets
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ChainParser, chain_graph, json_lines, make_model, model_id, needs_onednn, run_model
from torch.overrides import TorchFunctionMode
from transformers import pipeline

from sift_hf import InputError, draw, load_model, load_parser
from sift_hf.commands import main
from sift_hf.modeling.pipeline_sift import SemanticGraphPipeline
from sift_hf.modeling.prediction import Example
from sift_hf.modeling.prediction_torch import TorchPredictor
from sift_hf.parsers.bundled import FINGERPRINTS, NEWEST
from sift_hf.parsers.loading import choose_parser
from sift_hf.web.model_page import Answers

TEXTS = ["The judge thanked the pilot.", "The actor left.", ""]
PAIRS = ["The pilot thanked the judge.", "The actor was thanked.", "Yes"]
LONG = "The judge thanked the pilot. " * 12
SHORT = {"max_seq_length": 48}
LISTS = {"problem_type": "multi_label_classification", "num_labels": 3}


@pytest.fixture(scope="module")
def save(encoder, tmp_path_factory):
    """Gives the folder of a tiny model that carries no parser, unless its variant does."""

    @cache
    def save(**options):
        folder = tmp_path_factory.mktemp("model")
        for part in make_model(encoder, **options):
            part.save_pretrained(folder)
        return str(folder)

    return save


@pytest.fixture(scope="module")
def model(save):
    return load_model(save(**SHORT), parser=ChainParser(), batch_size=2)


def graphs_of(texts, pairs):
    return {"graphs": list(map(chain_graph, texts)), "pair_graphs": list(map(chain_graph, pairs))}


class WithoutFloat64(TorchFunctionMode):
    """As on MPS."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        assert getattr(result, "dtype", None) is not torch.float64, function
        return result


@pytest.mark.parametrize(
    ("options", "explained_by"),
    [
        ({}, "nodes"),
        ({"sift_variant": "parallel"}, "nodes"),
        ({"encoder_mode": "static"}, "nodes"),
        ({"sift_variant": "light"}, "words"),
        ({"sift_variant": "baseline"}, "words"),
        pytest.param({"sift_variant": "hidden"}, "words", marks=pytest.mark.slow),
        ({"sift_variant": "matcher"}, "edges"),
        ({"graph_matching": True}, "edges"),
    ],
    ids=lambda value: value if isinstance(value, str) else model_id(value),
)
def test_every_variant_predicts_as_its_forward_does_and_explains(save, options, explained_by):
    model, graphs = load_model(save(**options), batch_size=2), graphs_of(TEXTS, PAIRS)
    with torch.no_grad():
        expected = run_model(model.predictor.model, model.predictor.processor, TEXTS, PAIRS).logits.softmax(1).numpy()
    np.testing.assert_allclose(model.predict_proba(TEXTS, PAIRS, **graphs), expected, atol=1e-5)
    names = [model.labels[index] for index in expected.argmax(1)]
    assert model.predict(TEXTS, PAIRS, **graphs) == names
    with WithoutFloat64():
        records = json.loads(json.dumps(model.explain(TEXTS, PAIRS, **graphs)))
    assert [(record["prediction"], record["truncated"]) for record in records] == [(name, False) for name in names]
    sizes = [abs(part["contribution"]) for part in records[0][explained_by]]
    assert sizes == sorted(sizes, reverse=True) and sizes[0] > 0


def test_a_words_contribution_is_what_the_prediction_loses_without_it(save):
    model = load_model(save(sift_variant="baseline", sentence_pair=False, **SHORT))
    record = model.explain("The judge thanked the pilot.")
    [found] = [word for word in record["words"] if word["word"] == "judge"]
    probabilities = model.predict_proba(["The judge thanked the pilot.", "The thanked the pilot."])
    whole, without = (math.log(p / (1 - p)) for p in probabilities[:, model.labels.index(record["prediction"])])
    assert found["span"] == [4, 9] and found["contribution"] == pytest.approx(whole - without, abs=2e-6) != 0
    cut = model.explain(LONG)
    assert cut["truncated"] and 0 < max(word["span"][1] for word in cut["words"]) < len(LONG) - 30


def test_scores_and_lists_of_labels(save):
    scorer = load_model(save(num_labels=1), parser=ChainParser())
    example = {"text": "a b", "text_pair": "c", "graph": chain_graph("a b"), "graph_pair": chain_graph("c")}
    classify = SemanticGraphPipeline(scorer.predictor.model, processor=scorer.predictor.processor)
    assert scorer.predict("a b", "c") == pytest.approx(classify(example)["score"])
    with pytest.raises(InputError, match="gives scores"):
        scorer.predict_proba("a", "b")
    tagger = load_model(save(**LISTS), parser=ChainParser())
    probabilities = tagger.predict_proba(TEXTS, PAIRS)
    assert not np.allclose(probabilities.sum(axis=1), 1)
    assert tagger.predict(TEXTS, PAIRS) == [np.array(tagger.labels)[row > 0.5].tolist() for row in probabilities]


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        np.array,
        lambda texts: pd.Series(texts, index=[texts[0], 7, 7]),
        lambda texts: datasets.Dataset.from_dict({"text": texts[::-1]}).select([2, 1, 0])["text"],
    ],
    ids=["tuple", "iterator", "array", "series", "column"],
)
def test_any_kind_of_column(model, container):
    expected = model.predict_proba(TEXTS, PAIRS)
    np.testing.assert_array_equal(model.predict_proba(container(TEXTS), container(PAIRS)), expected)


def test_one_string_and_none(model):
    assert model.predict(TEXTS[0], PAIRS[0]) == model.predict(TEXTS, PAIRS)[0]
    assert model.predict_proba(TEXTS[0], PAIRS[0]).shape == (2,)
    assert (model.predict([], []), model.explain([], []), model.predict_proba([], []).shape) == ([], [], (0, 2))


@settings(max_examples=10)
@given(st.lists(st.integers(0, 2), max_size=7), st.integers(1, 4), st.integers(0, 5))
def test_an_answer_does_not_depend_on_the_batches(model, rows, batch_size, parse_size):
    examples = [Example([TEXTS[row], PAIRS[row]], [None, None]) for row in rows]
    together = [found.logits for found in model.predictor(examples, batch_size, parse_size)]
    np.testing.assert_allclose(together, [found.logits for found in model.predictor(examples, 1)], atol=1e-5)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((["a", "b"], pd.Series(["a", np.nan])), {}, "row 2, column 'pairs': expected a text, got nan"),
        ((["a", "b"], ["a"]), {}, "2 texts, 1 pairs"),
        ((["a"],), {}, "takes two texts, not 1"),
        ((["a"], "b"), {}, "pairs must be a list"),
        ((pd.DataFrame({"a": ["x"]}), ["b"]), {}, "not this DataFrame"),
        ((["a"], ["b"]), {"graphs": [chain_graph("a")]}, "for both, or for neither"),
        ((["a"] * 3, ["b"] * 3), graphs_of(["a", "a", "a b"], ["b"] * 3), "row 3: node 1 spans"),
    ],
)
def test_mistakes_are_named(model, arguments, options, message):
    with pytest.raises(InputError, match=message):
        model.predict(*arguments, **options)


def test_a_model_without_a_parser_needs_graphs_and_one_without_graphs_no_parser(save):
    with pytest.raises(InputError, match="carries no parser"):
        load_model(save()).predict("a", "b")
    with pytest.raises(InputError, match="takes no parser"):
        load_model(save(sift_variant="baseline"), parser="dm")


def test_short_work_writes_nothing(trained, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path)
    assert set(load_model(trained).predict(TEXTS, PAIRS)) <= {"entailment", "not_entailment"}
    assert not list(tmp_path.iterdir()) and capsys.readouterr() == ("", "")


def test_a_long_row_is_refused_before_any_is_parsed(save):
    model = load_model(save(**SHORT), parser=(parser := ChainParser()))
    for method in (model.predict, model.predict_proba):
        with pytest.raises(InputError, match=r"row 301: .* 48 wordpieces.*truncation=True"):
            method(["a"] * 300 + [LONG], ["b"] * 301)
    assert not parser.seen
    assert model.predict(LONG, "b", truncation=True) in model.labels


@pytest.mark.parametrize(
    ("options", "is_cut"), [({"graph_matching": True}, True), ({"sift_variant": "matcher"}, False)]
)
def test_only_an_encoder_cuts(save, options, is_cut):
    model = load_model(save(**options, **SHORT), parser=ChainParser())
    assert [record["truncated"] for record in model.explain(["a", LONG], ["b", "c"])] == [False, is_cut]
    drawing = draw(LONG, text_pair="c", model=model)
    assert drawing.truncated == ("Truncated" in drawing.svg) == ("Truncated" in str(drawing)) == is_cut


def test_every_form_of_the_pipeline_says_what_it_cut(save):
    folder = save(sift_variant="baseline", sentence_pair=False, **SHORT)
    classify = pipeline("text-classification", model=folder, trust_remote_code=True)
    assert classify(LONG)[0]["truncated"] is classify({"text": LONG})["truncated"] is True
    assert [label["truncated"] for label in classify(LONG, top_k=None)] == [True, True]
    for answers in (classify(["a", LONG], batch_size=2), classify(text for text in ["a", LONG])):
        assert [list(answer) for answer in answers] == [["label", "score"], ["label", "score", "truncated"]]
    assert ["truncated" in answer[0] for answer in classify([LONG, "a"], top_k=1)] == [True, False]
    assert "truncated" not in classify(LONG, truncation=False)[0] and classify(TEXTS[0], max_length=4)[0]["truncated"]


def test_the_command_writes_what_explain_gives(save, model, tmp_path, capsys):
    texts, pairs = ["a b", LONG], ["c d", "e"]
    rows = [
        {"a": a, "b": b, "a_graph": chain_graph(a), "b_graph": chain_graph(b)}
        for a, b in zip(texts, pairs, strict=True)
    ]
    command = ["predict", save(**SHORT), "--text_column_names", "a,b", "--file"]
    main([*command, str(json_lines(tmp_path / "a.jsonl", rows)), "--explain", "--output", str(tmp_path / "out.jsonl")])
    written = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    added = [{name: value for name, value in row.items() if name not in rows[0]} for row in written]
    assert added == model.explain(texts, pairs) and [row["truncated"] for row in added] == [False, True]
    main([*command, str(json_lines(tmp_path / "b.jsonl", rows[:1]))])
    assert "truncated" not in next(csv.reader(capsys.readouterr().out.splitlines(), delimiter="\t"))


def test_the_app_says_what_it_cut(save):
    answers = Answers(save(**SHORT), ["dm"])
    assert "reads only the first 48" in answers.html(LONG, "a") and "Truncated" not in answers.html("a", "b")


@needs_onednn
@pytest.mark.slow
def test_a_precision_or_a_parser_leaves_the_callers_model_as_it_was(encoder, dm):
    model, processor = make_model(encoder)
    model.set_parser(dm)
    model.bfloat16().train()
    before = copy.deepcopy(model.state_dict())
    for parser in (None, dm):
        predictor = TorchPredictor(model, processor, parser, "int8")
        assert len(list(predictor([Example(TEXTS[:2], [None, None])]))) == 1
        assert predictor.parser.precision.name == "int8"
    assert model.training and model.parser.precision is dm.precision is None
    torch.testing.assert_close(model.state_dict(), before, atol=0, rtol=0)


def test_which_parser():
    first, other = load_parser("dm:1"), ChainParser("other")
    assert (
        choose_parser(None, other) is choose_parser(other, first) is choose_parser([], other, bundled="dm:1") is other
    )
    assert choose_parser(["dm"], first).fingerprint == FINGERPRINTS["dm:1"]
    assert choose_parser(["dm"], first, bundled=NEWEST).fingerprint == FINGERPRINTS[NEWEST]
    assert choose_parser(["dm"], other).fingerprint == FINGERPRINTS[NEWEST]

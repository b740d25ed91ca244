"""The ready models, with their real encoders."""

import json

import numpy as np
import pandas as pd
import pytest
from huggingface_hub import constants
from scipy import sparse
from support import WITHOUT_SIFT_HF, flags, run_python
from transformers import pipeline

from benchmarks.judge.evidence import EVIDENCE
from benchmarks.ready.fitting import FittingSet, Task, fit_head, row_weights
from benchmarks.ready.made_pairs import make_pairs
from sift_hf import InputError, compare, diff, finetune, load_model
from sift_hf.commands import main
from sift_hf.inference.language import any_foreign
from sift_hf.inference.pair_scorer import load_scorer
from sift_hf.inference.ready import NLI, SENTENCE, fetch
from sift_hf.modeling.endpoint import EndpointHandler
from sift_hf.modeling.judge_features import FeatureLayout
from sift_hf.modeling.language import is_unreadable
from sift_hf.modeling.prediction import Example
from sift_hf.training.linear.judge_priors import JudgeFeatures

LONG = (
    "After a long review of the accounts, the committee in Lisbon agreed that Mr Okafor will receive 40 shares of the "
    "company, together with the usual allowance for travel, housing and the schooling of his children."
)
SAME = [("The cat chased the mouse.", "The mouse was chased by the cat."), ("It costs $1,000.", "It costs $1000.")]
CHANGED = [("The supplier paid the customer.", "The customer paid the supplier."), ("It is open.", "It is shut.")]


@pytest.fixture(scope="module")
def same_meaning():
    return load_scorer("same-meaning").classifier


@pytest.fixture(scope="module")
def supported():
    return load_scorer("supported").classifier


def test_same_meaning_needs_no_labels_and_ignores_the_order(same_meaning):
    firsts, seconds = zip(*SAME, *CHANGED, strict=True)
    assert same_meaning.predict(firsts, seconds) == ["same", "same", "changed", "changed"]
    np.testing.assert_allclose(
        same_meaning.predict_proba(firsts, seconds), same_meaning.predict_proba(seconds, firsts), atol=1e-4
    )


def test_typography_and_a_legal_passive_change_nothing(same_meaning):
    pairs = [
        ('He said "no".', "He said “no”."),
        ("The Supplier shall indemnify the Customer.", "The Customer shall be indemnified by the Supplier."),
    ]
    assert same_meaning.predict(*zip(*pairs, strict=True)) == ["same", "same"]


def test_each_ready_judge_runs_its_own_adapter_and_no_other(supported):
    texts, layout = [["It is open."], ["It is not shut."]], supported.predictor.layout
    stock, meaning, question = (
        load_scorer(name).classifier.predictor.judge_features(texts)[0]
        for name in ("supported", "same-meaning", "same-question")
    )
    blocks = [layout.blocks[name] for name in ("nli states", "sentence embedding")]
    assert [np.allclose(meaning[block], stock[block]) for block in blocks] == [False, True]
    assert [np.allclose(question[block], stock[block]) for block in blocks] == [True, False]


def test_identical_texts_are_always_the_same(same_meaning):
    texts = ["", "?", "no no no", "Nothing is not false.", "7 > 9", "\x00\ud800", "这不是真的"]
    assert set(same_meaning.predict(texts, texts)) == {"same"}


@pytest.mark.parametrize(
    "edit",
    [
        ("40", "41"),
        ("will", "will not"),
        ("Lisbon", "Porto"),
        ("Okafor", "Mensah"),
        pytest.param(("Okafor", "Okafur-Reyes"), marks=pytest.mark.xfail(reason="a like-looking name", strict=True)),
    ],
)
def test_one_word_is_not_drowned_in_a_long_sentence(same_meaning, edit):
    assert same_meaning.predict(LONG, LONG.replace(*edit)) == "changed"


def test_diff_keeps_a_like_looking_name_in_view():
    assert diff(LONG, LONG.replace("Okafor", "Okafur-Reyes")).has_changes


def test_supported_has_a_direction_and_its_shortcuts_change_nothing(supported):
    firsts = ["The old judge left.", "The judge left.", "If the judge left, we won.", "She denied that the judge left."]
    seconds = ["The judge left.", "The old judge left.", "The judge left.", "The judge left."]
    assert supported.predict(firsts, seconds) == ["supported", "unsupported", "unsupported", "unsupported"]
    [prediction] = supported.predictor([Example((firsts[0], seconds[0]), [None, None])])
    parts = supported.explain(firsts[0], seconds[0])["contributions"]  # which runs both directions and both encoders
    assert sum(parts.values()) == pytest.approx(np.ptp(prediction.logits), abs=1e-3)


def test_text_that_is_not_english_is_flagged(same_meaning):
    foreign = [
        "Der Mieter zahlt die Miete im Mai.",
        "Le locataire paie le loyer en mai.",
        "租户在五月支付租金",
        "Арендатор платит",
    ]
    english = [
        "Approved",
        "",
        "Flights Oslo Rome cheap",
        "Exhibit A",
        "Moreno et al. (2011)",
        "Payment terms apply",
        "Los Angeles to La Paz via El Paso",
        "α = 0.05",
        LONG,
    ]
    assert all(any_foreign([text]) and is_unreadable([text]) for text in foreign)
    assert not any(any_foreign([text]) for text in english)
    assert [row["not_english"] for row in same_meaning.explain(["Hello.", foreign[0]], ["Hi.", foreign[1]])] == [
        False,
        True,
    ]
    with pytest.raises(InputError, match="row 2: it is not English"):
        same_meaning.predict(["Hello.", foreign[0]], ["Hi.", foreign[1]])
    assert same_meaning.predict(foreign[0], foreign[1], any_language=True) in same_meaning.labels


@pytest.mark.slow
def test_the_pipeline_and_an_export_flag_other_languages(tmp_path):
    pairs = [{"text": "药是安全的", "text_pair": "药是不安全的"}, {"text": "It is safe.", "text_pair": "It is not."}]
    main(["export", "supported", str(tmp_path / "saved"), "--format=checkpoint"])
    main(["export", "supported", str(tmp_path / "exported"), "--format=onnx", "--precision=int8"])
    classify = pipeline("text-classification", model=str(tmp_path / "saved"), trust_remote_code=True)
    handler = EndpointHandler(str(tmp_path / "exported"))
    for answers in (classify(pairs), handler({"inputs": pairs})):
        assert [answer.get("not_english") for answer in answers] == [True, None]
    with pytest.raises(ValueError, match="not English"):
        handler.classify.predict(*pairs[0].values())
    for folder in tmp_path.iterdir():
        assert "license: cc-by-sa-4.0" in (folder / "README.md").read_text()
        assert "ShareAlike" in (folder / "licences/CC-BY-SA-4.0.txt").read_text()


@pytest.mark.slow
def test_offline_a_judge_trains_on_the_encoders_that_a_job_has_downloaded(pairs, tmp_path):
    for encoder in (NLI, SENTENCE):
        snapshot = fetch(encoder)
        copy = tmp_path / "hub" / snapshot.relative_to(snapshot.parents[2])
        copy.mkdir(parents=True)
        for name in ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"):
            (copy / name).symlink_to(snapshot / name)
    options = flags(
        train_file=pairs["validation_file"], sift_variant="judge", do_train=True, output_dir=tmp_path / "out"
    )
    run_python("-m", "sift_hf", "train", *options, env={"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")})
    assert (tmp_path / "out/model.safetensors").exists()


def test_offline_the_message_says_what_to_fetch(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
    with pytest.raises(InputError, match=r"hf download cross-encoder/nli-deberta-v3-xsmall .* --revision a150876"):
        load_model("supported")
    result = diff("Ann paid.", "Ann left.", precision="int8")  # which no other test has loaded
    assert result.edges
    with pytest.raises(InputError, match="--model none"):
        _ = result.passages


@pytest.mark.slow
def test_saved_it_is_an_ordinary_checkpoint(same_meaning, tmp_path):
    same_meaning.save_pretrained(tmp_path / "saved")
    script = """
import json
from transformers import pipeline
rows = [{"text": first, "text_pair": second} for first, second in json.loads(sys.argv[1])]
print(json.dumps([one["score"] for one in pipeline(model="saved", trust_remote_code=True)(rows)]))
"""
    pairs = [*SAME, ("Ｉｔ costs ½.", "It  costs half.\n")]
    printed = run_python("-c", WITHOUT_SIFT_HF + script, json.dumps(pairs), cwd=tmp_path).stdout
    np.testing.assert_allclose(
        json.loads(printed), same_meaning.predict_proba(*zip(*pairs, strict=True)).max(axis=1), atol=1e-3
    )
    assert "What it gets wrong" in (tmp_path / "saved/README.md").read_text()
    for name in ("config.json", "processor_config.json", "tokenizer_config.json"):
        assert "/snapshots/" not in (tmp_path / "saved" / name).read_text()


@pytest.mark.slow
def test_it_is_a_start_for_training_and_a_system_that_needs_none(same_meaning, tmp_path, capsys):
    rows = pd.DataFrame(
        [(*pair, int(pair in CHANGED)) for pair in SAME + CHANGED], columns=["text", "text_pair", "label"]
    )
    finetune(model_name_or_path="same-meaning", train_dataset=rows, do_train=True, output_dir=tmp_path / "tuned")
    assert load_model(tmp_path / "tuned").predict([LONG, LONG], [LONG, LONG.replace("40", "90")]) == ["0", "1"]
    results = compare(
        train_dataset=rows, eval_dataset=rows, systems=["same-meaning"], seeds=[1], output_dir=tmp_path / "study"
    )
    assert results["comparisons"][0]["systems"]["same-meaning"]["mean"] == 1
    capsys.readouterr()
    main(["predict", "supported", *CHANGED[0]])
    assert "\tunsupported\t" in capsys.readouterr().out


def test_no_source_tells_its_label_and_the_gate_is_learnt():
    """A changed edge goes with the label in the top band, and comes by chance in the lowest."""
    generator, layout = np.random.default_rng(0), FeatureLayout(1, 1, True)
    labels, is_close = (generator.random(2000) < 0.8).astype(int), generator.random(2000) < 0.5
    is_found = np.where(is_close, labels == 0, generator.random(2000) < 0.5)
    columns = np.array(EVIDENCE.banded_features("edge changed", None))[np.where(is_close, -1, 0)]
    counts = sparse.csr_array((1.0 * is_found, (np.arange(2000), columns)), shape=(2000, EVIDENCE.num_features))
    features = JudgeFeatures(layout, np.zeros((2000, layout.width)), EVIDENCE, counts)
    sets = [FittingSet(features, labels, 1.0), FittingSet(features.of_rows(np.arange(100)), labels[:100], 3.0)]
    assert row_weights([sets[0]._replace(is_balanced=False)]) @ labels == pytest.approx(labels.mean())
    for weights, one in zip(np.split(row_weights(sets), [2000]), sets, strict=True):
        assert weights @ one.labels == pytest.approx(weights.sum() / 2)
    by_band = fit_head(Task(["no", "yes"], {}, {"either": ["edge changed"]}, {}), sets).findings["either"][
        "edge changed"
    ]
    assert by_band[-1] < -3 and by_band[0] > by_band[-1] / 2


@pytest.mark.slow
def test_made_pairs_differ_and_every_field_has_both_labels(real_data):
    pairs = make_pairs(real_data)
    assert all(pair.first != pair.second for pair in pairs) and len({pair.kind for pair in pairs}) > 35
    shares = pd.Series([pair.effect.is_same for pair in pairs]).groupby([pair.field for pair in pairs]).mean()
    assert len(shares) == 5 and shares.between(0.25, 0.5).all()

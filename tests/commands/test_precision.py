"""Predicting and parsing in a lower precision."""

import copy

import pytest
import torch
from support import make_model, make_other_encoder, needs_onednn, run_model
from transformers import AutoModel, pipeline

from sift_hf import InputError, SemanticGraphForSequenceClassification, add_graphs, load_parser, read_table
from sift_hf import commands as launcher
from sift_hf.modeling.cpu_precision import Precision, choose_precision

pytestmark = needs_onednn
PAIRS = [
    {"text": "The judge called the pilot.", "text_pair": "The pilot was called by the judge."},
    {"text": "Ann paid Bob, who had mended the old roof in May.", "text_pair": "Bob paid Ann."},
]


def operators(work):
    with torch.profiler.profile() as profile:
        work()
    return [event.name for event in profile.events()]


def classifier(model, **options):
    options |= {"trust_remote_code": True, "top_k": None, "function_to_apply": "none"}
    return pipeline("text-classification", model=str(model), **options)


def scores(answers):
    return torch.tensor([[one["score"] for one in sorted(answer, key=lambda one: one["label"])] for answer in answers])


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_the_pipeline_is_close_to_float32_and_leaves_the_model_as_it_was(trained, precision):
    full, low = scores(classifier(trained)(PAIRS)), classifier(trained, precision=precision)
    assert 0 < (scores(low(PAIRS)) - full).abs().max() < 0.05
    torch.testing.assert_close(low.model.state_dict(), AutoModel.from_pretrained(trained).state_dict(), atol=0, rtol=0)


def test_a_checkpoints_own_pipeline_runs_both_encoders_in_int8(trained):
    classify = classifier(trained, precision="int8")
    layers = sum(model.config.num_hidden_layers for model in (classify.model, classify.model.parser.encoder))
    classify(PAIRS[0])
    assert operators(lambda: classify(PAIRS[0])).count("onednn::qlinear_pointwise") == 6 * layers
    assert "onednn::qlinear_pointwise" not in operators(lambda: classify.model.parser(["Dogs bark."]))


def test_int8_does_not_depend_on_the_batch(trained):
    classify = classifier(trained, precision="int8")
    torch.testing.assert_close(scores(classify(PAIRS * 30, batch_size=60))[:2], scores(classify(PAIRS)))


@pytest.mark.parametrize("kind", ["bert", "modernbert", "deberta-v2", "albert"])
@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_other_encoders(kind, precision, tmp_path):
    model, processor = make_model(make_other_encoder(tmp_path, kind), SemanticGraphForSequenceClassification)
    texts = [[pair[name] for pair in PAIRS] for name in ("text", "text_pair")]
    with torch.no_grad():
        full = run_model(model.eval(), processor, *texts).logits
        with Precision.of_classifier(model, precision)():
            assert 0 < (run_model(model, processor, *texts).logits - full).abs().max() < 0.3


def test_predict_takes_a_precision_and_keeps_float32_by_default(trained, pairs, tmp_path):
    def predict(name, *flags):
        launcher.main(
            ["predict", str(trained), "--file", pairs["validation_file"], f"--output={tmp_path / name}.csv", *flags]
        )
        return torch.tensor(list(map(float, read_table(tmp_path / f"{name}.csv")["probability_entailment"])))

    default = predict("default")
    assert predict("float32", "--precision=float32").equal(default)
    assert 0 < (predict("int8", "--precision=int8") - default).abs().max() < 0.05
    chosen = choose_precision("auto", torch.device("cpu"))
    assert predict("auto", "--precision=auto").equal(predict("chosen", f"--precision={chosen}"))


def test_graphs_of_two_precisions_are_cached_apart(dm, pairs):
    rows, fast = read_table(pairs["validation_file"]), load_parser("dm", precision="int8")
    makers = [add_graphs(rows, parser, "premise")[0]["premise_graph"]["parser"] for parser in (dm, fast)]
    assert makers == [dm.fingerprint, f"{dm.fingerprint}-int8"]
    assert copy.deepcopy(fast)(["Dogs bark."]) == fast(["Dogs bark."])


def test_a_model_trained_on_int8_graphs_carries_the_parser_in_float32(dm, pairs, train, tmp_path):
    launcher.main(["parse", pairs["train_file"], "--precision=int8", f"--output={tmp_path / 'parsed.parquet'}"])
    assert read_table(tmp_path / "parsed.parquet")[0]["premise_graph"]["parser"].endswith("-int8")
    train(train_file=tmp_path / "parsed.parquet", do_train=True)
    assert AutoModel.from_pretrained(tmp_path / "out").parser.fingerprint == dm.fingerprint


def test_mistakes_are_named(trained):
    with pytest.raises(ValueError, match="one of auto, float32, bfloat16, int8, not 'fp8'"):
        classifier(trained, precision="fp8")
    with pytest.raises(ValueError, match="when the pipeline is made"):
        classifier(trained)(PAIRS, precision="int8")
    with pytest.raises(InputError, match="int8 runs on an x86 processor with AVX2, and not on cuda"):
        choose_precision("int8", torch.device("cuda"))
    with pytest.raises(InputError, match="only the bundled parser"):
        load_parser(lambda texts: [], precision="int8")

"""ONNX Runtime gives what PyTorch gives."""

import json
import shutil
import subprocess
import sys
import venv
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
import torch
from support import failure, make_other_encoder, run_python
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from sift_hf import InputError, finetune, load_model
from sift_hf.commands import main
from sift_hf.inference.graphs import quick_parser
from sift_hf.inference.onnx.build import nli_bundle
from sift_hf.inference.onnx.predictor import OnnxEncoder, OnnxParser, OnnxPredictor
from sift_hf.inference.onnx.transformer import can_convert
from sift_hf.inference.onnx.weights import Weights
from sift_hf.inference.ready import bundled_parser_bundle
from sift_hf.modeling.endpoint import EndpointHandler
from sift_hf.modeling.judge_encoders import judge_pairs
from sift_hf.modeling.judge_features import judge_windows
from sift_hf.modeling.judge_inputs import read_together
from sift_hf.modeling.quantization import to_int8

FIRSTS = [
    "The judge saw the pilot.",
    "",
    "The pilot was seen by the judge and by the actor. " * 6,
    "Ann paid 5 € \ud800",
]
SECONDS = ["The pilot saw the judge.", "The judge", "The judge thanked the actor.", "Ann paid [SEP]."]
DEBERTA_V3 = {
    "share_att_key": True,
    "position_biased_input": False,
    "position_buckets": 16,
    "norm_rel_ebd": "layer_norm",
}


@pytest.mark.parametrize("kind", ["bert", "roberta", "deberta-v2"])
def test_each_architecture_in_both_precisions(kind, tmp_path):
    labels, options = {0: "contradiction", 1: "entailment", 2: "neutral"}, DEBERTA_V3 if kind == "deberta-v2" else {}
    make_other_encoder(tmp_path, kind, AutoModelForSequenceClassification, id2label=labels, **options)
    model, tokenizer = (
        AutoModelForSequenceClassification.from_pretrained(tmp_path),
        AutoTokenizer.from_pretrained(tmp_path),
    )
    torch.manual_seed(0)
    for name, parameter in model.named_parameters():  # or every bias would be zero, and every scale one
        if "bias" in name or "LayerNorm" in name:
            parameter.data += 0.2 * torch.randn_like(parameter)
    model.save_pretrained(tmp_path)
    config, tokens = model.config.to_dict(), [one.tokens for one in read_together(tokenizer, [FIRSTS, SECONDS], 60)]
    assert can_convert(config) and not can_convert(config | {"hidden_act": "relu"})
    expected = judge_pairs(model, tokens)
    for in_int8 in (False, True):
        bundle = nli_bundle(
            config,
            Weights.of_files([tmp_path / "model.safetensors"]),
            tokenizer.backend_tokenizer.to_str(),
            True,
            in_int8,
        )
        encoder = OnnxEncoder(bundle, "nli")
        found = judge_windows(encoder.run, tokens, labels)
        error = np.sqrt(((found - expected) ** 2).mean(axis=-1) / (expected**2).mean(axis=-1))
        assert error.max() < (0.1 if in_int8 else 1e-4), error
        np.testing.assert_allclose(judge_windows(encoder.run, tokens[1:2], labels), found[1:2], atol=1e-4)


def test_the_parser_gives_the_same_graphs(dm):
    texts = [*FIRSTS, *SECONDS, "!", "word " * 300, "The U.S.-made cars weren't sold. They cost $5.\n\nWhy?"]
    assert quick_parser()(texts) == dm(texts)


@pytest.fixture(scope="module")
def judge(judge_encoders, pairs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("judge")
    finetune(sift_variant="judge", **judge_encoders, **pairs, do_train=True, output_dir=folder)
    return folder


def test_a_judge_on_a_cpu_runs_here_and_explains_as_in_pytorch(judge):
    quick, usual = load_model(judge, device="cpu"), load_model(judge, device="cpu", parser="dm")
    assert isinstance(quick.predictor, OnnxPredictor) and not isinstance(usual.predictor, OnnxPredictor)
    np.testing.assert_allclose(quick.predict_proba(FIRSTS, SECONDS), usual.predict_proba(FIRSTS, SECONDS), atol=1e-4)
    np.testing.assert_allclose(quick.predictor.embed(SECONDS), usual.predictor.embed(SECONDS), atol=1e-5)
    explained = [model.explain(FIRSTS[0], SECONDS[0])["contributions"] for model in (quick, usual)]
    assert explained[0] == pytest.approx(explained[1], abs=1e-3)


@pytest.fixture(scope="module")
def exported(judge, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    main(["export", str(judge), str(folder), "--format", "onnx"])
    return folder


def test_an_export_loads_again_and_answers_requests(judge, exported):
    expected = load_model(judge).predict_proba(FIRSTS, SECONDS)
    np.testing.assert_allclose(load_model(exported).predict_proba(FIRSTS, SECONDS), expected, atol=1e-5)
    handler, pair = EndpointHandler(str(exported)), {"text": FIRSTS[0], "text_pair": SECONDS[0]}
    [best] = handler({"inputs": pair})
    assert best["score"] == pytest.approx(expected[0].max(), abs=1e-5)
    assert [len(row) for row in handler({"inputs": [pair, pair], "parameters": {"top_k": None}})] == [2, 2]
    with pytest.raises(ValueError, match="row 1, column 'text_pair': the text is missing"):  # the export's own class
        handler({"inputs": "alone"})
    with pytest.raises(ValueError, match="longer than the windows"):
        handler({"inputs": {"text": "pilot " * 1500, "text_pair": "judge " * 1500}})
    with pytest.raises(InputError, match="exported in float32"):
        load_model(exported, precision="int8")
    assert str(judge.parent) not in (exported / "runtime.json").read_text()
    assert "sift_onnx.load()" in (exported / "README.md").read_text() and (exported / "licences/MIT.txt").exists()


def test_the_handler_needs_no_file_that_the_endpoints_toolkit_skips(exported, tmp_path):
    shutil.copytree(exported, tmp_path / "fetched", ignore=shutil.ignore_patterns("*onnx*"))
    script = "import handler; print(handler.EndpointHandler()({'inputs': {'text': 'A.', 'text_pair': 'B.'}}))"
    assert "entailment" in run_python("-c", script, cwd=tmp_path / "fetched").stdout


def test_an_int8_export_that_is_wrong_is_not_saved(judge, tmp_path, monkeypatch):
    def with_wrong_scales(rows, largest):
        integers, scales = to_int8(rows, largest)
        return integers, 3 * scales

    main(["export", str(judge), str(tmp_path / "right"), "--format=onnx", "--precision=int8"])
    monkeypatch.setattr("sift_hf.inference.onnx.transformer.to_int8", with_wrong_scales)
    assert "is not saved" in failure("export", judge, tmp_path / "wrong", "--format=onnx", "--precision=int8")
    assert not (tmp_path / "wrong").exists()


@pytest.mark.parametrize("name", ["parser.pb", "parser-embeddings.npy", "parser-tokenizer.json", "runtime.json"])
def test_a_damaged_cache_is_made_again(name, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path))
    expected = OnnxParser(bundled_parser_bundle("dm:2"))(FIRSTS)
    [file] = tmp_path.rglob(name)
    whole = file.read_bytes()
    file.write_bytes(whole[: len(whole) // 2])
    assert OnnxParser(bundled_parser_bundle("dm:2"))(FIRSTS) == expected and file.read_bytes() == whole


@pytest.mark.slow
def test_an_export_runs_in_an_environment_of_three_packages(judge, exported, tmp_path):
    venv.create(tmp_path)
    [site] = tmp_path.glob("lib/*/site-packages")
    for name in ("numpy", "onnxruntime", "tokenizers"):
        for folder in Path(metadata.distribution(name).locate_file("")).glob(f"{name}*"):
            (site / folder.name).symlink_to(folder)
    script = (
        "import sys, json, importlib.util, handler, sift_onnx; assert not importlib.util.find_spec('torch');"
        "print(json.dumps(sift_onnx.load().predict_proba(*sys.argv[1:]).tolist()))"
    )
    command = [tmp_path / "bin/python", "-E", "-c", script, FIRSTS[0], SECONDS[0]]
    printed = subprocess.run(command, cwd=exported, capture_output=True, text=True)
    assert not printed.stderr
    np.testing.assert_allclose(
        json.loads(printed.stdout), load_model(judge).predict_proba(FIRSTS[0], SECONDS[0]), atol=1e-5
    )


@pytest.mark.slow
@pytest.mark.parametrize("command", ["diff", "check"])
def test_the_quick_commands_import_no_pytorch(command):
    arguments = [Path(sys.executable).with_name("sift-hf"), command, "Ann paid Bob.", "Bob paid Ann."]
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "onnxruntime" in imported and not imported & {"torch", "transformers", "datasets", "pandas"}


@pytest.mark.slow
def test_the_jobs_in_python_import_no_pytorch_where_it_is_installed():
    script = (
        "import sys; from sift_hf import check, diff, find_duplicates; a, b = 'Ann paid Bob.', 'Bob paid Ann.';"
        "check(a, b), diff(a, b).passages, find_duplicates([a, b]); print(*sys.modules)"
    )
    assert not {"torch", "transformers"} & set(
        run_python("-c", script, env={"CUDA_VISIBLE_DEVICES": ""}).stdout.split()
    )

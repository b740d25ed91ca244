import numpy as np
import onnxruntime
import pytest
import torch
from support import chain_graph, make_model, make_other_encoder, model_id
from transformers import AutoProcessor, pipeline

from sift_hf import SemanticGraphForSequenceClassification
from sift_hf.commands import main
from sift_hf.modeling.graph import empty_graph


def unanchored(text):
    graph = chain_graph(text)
    return {**graph, "ends": [0, *graph["ends"][1:]]}


def two_into_one(text):
    return {**chain_graph(text), "sources": [0, 1, 2], "targets": [2, 2, 0], "relations": ["BV", "BV", "new"]}


def no_graph(_):
    return empty_graph("chain")


BATCHES = [
    [("A", chain_graph, "B", chain_graph)],
    [("", no_graph, "The pilot", no_graph)],
    [
        ("The judge thanked the pilot " * 4, two_into_one, "The pilot was thanked", unanchored),
        ("The actor left", no_graph, "The actor was called", two_into_one),
        ("The actor", unanchored, "actor The", chain_graph),
        ("one two three", two_into_one, "", no_graph),
    ],
]


SLOW_TO_EXPORT = [
    {"graph_matching": True},
    {"graph_layer": "gcn", "sentence_pair": False, "num_labels": 1, "encoder_mode": "static"},
    {"sift_variant": "light"},
    {"sift_variant": "baseline", "kind": "bert"},
    {"num_bases": 20, "kind": "modernbert"},
]


@pytest.mark.parametrize(
    "options",
    [{"sift_variant": "matcher"}, *(pytest.param(options, marks=pytest.mark.slow) for options in SLOW_TO_EXPORT)],
    ids=model_id,
)
def test_onnx_runtime_gives_our_logits_at_any_size(options, encoder, tmp_path):
    options = dict(options)
    if kind := options.pop("kind", None):
        encoder = make_other_encoder(tmp_path / kind, kind)
    model, processor = make_model(encoder, SemanticGraphForSequenceClassification, **options)
    model.eval().save_pretrained(tmp_path / "model")
    processor.save_pretrained(tmp_path / "model")
    main(["export", str(tmp_path / "model"), str(tmp_path / "out"), "--format", "onnx"])
    session = onnxruntime.InferenceSession(tmp_path / "out/model.onnx")
    for batch in BATCHES:
        columns = {"text": [row[0] for row in batch], "text_pair": [row[2] for row in batch]}
        graphs = {"graph": [row[1](row[0]) for row in batch], "graph_pair": [row[3](row[2]) for row in batch]}
        given = columns | graphs if model.config.needs_graphs else columns
        given = {name: value for name, value in given.items() if model.config.sentence_pair or "pair" not in name}
        inputs = processor(**given, return_tensors="pt")
        assert [found.name for found in session.get_inputs()] == list(inputs)
        [logits] = session.run(None, {name: tensor.numpy() for name, tensor in inputs.items()})
        with torch.no_grad():
            np.testing.assert_allclose(logits, model(**inputs).logits, atol=1e-4, rtol=0)


@pytest.mark.slow
def test_the_folder_takes_raw_text_and_names_no_local_path(trained, tmp_path):
    main(["export", str(trained), str(tmp_path / "out"), "--format", "onnx"])
    texts = "The judge thanked the pilot.", "The pilot was thanked."
    inputs = AutoProcessor.from_pretrained(tmp_path / "out", trust_remote_code=True)(*texts, return_tensors="np")
    [logits] = onnxruntime.InferenceSession(tmp_path / "out/model.onnx").run(None, dict(inputs))
    classify = pipeline("text-classification", model=str(trained), trust_remote_code=True)
    expected = classify({"text": texts[0], "text_pair": texts[1]}, function_to_apply="none")["score"]
    assert logits.max() == pytest.approx(expected, abs=1e-4)
    assert b"site-packages" not in (tmp_path / "out/model.onnx").read_bytes()
    with pytest.raises(SystemExit, match="not an empty folder"):
        main(["export", str(trained), str(tmp_path / "out"), "--format", "onnx"])


@pytest.mark.parametrize(
    ("options", "message"), [({"graph_layer": "gat"}, "only rgcn and gcn"), ({"sift_variant": "hidden"}, "a parser")]
)
def test_what_cannot_be_exported_is_refused(options, message, encoder, tmp_path):
    for part in make_model(encoder, **options):
        part.save_pretrained(tmp_path / "model")
    with pytest.raises(SystemExit, match=message):
        main(["export", str(tmp_path / "model"), str(tmp_path / "out"), "--format", "onnx"])
    assert not (tmp_path / "out").exists()

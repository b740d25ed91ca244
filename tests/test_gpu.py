"""`pytest -m gpu`: the main job on an accelerator, with tiny models."""

import pytest
import torch
from support import make_other_encoder, model_id
from transformers import pipeline

pytestmark = [pytest.mark.gpu, pytest.mark.skipif(not torch.accelerator.is_available(), reason="needs a GPU")]
EXAMPLE = {"text": "The pilot was thanked by the judge.", "text_pair": "The judge thanked the pilot."}


def record_precisions(monkeypatch):
    """The types in which the model's linear layers, and the parser's, give their results."""
    found, forward = set(), torch.nn.Linear.forward

    def recording(layer, inputs):
        outputs = forward(layer, inputs)
        found.add(outputs.dtype)
        return outputs

    monkeypatch.setattr(torch.nn.Linear, "forward", recording)
    return found


@pytest.mark.parametrize("precision", ["float32", "fp16", "bf16"])
@pytest.mark.parametrize(
    "options",
    [
        *({"sift_variant": variant} for variant in ("sift", "light", "hidden", "matcher")),
        {"graph_matching": True},
        {"encoder_mode": "frozen"},
        {"graph_matching": True, "model_name_or_path": "bert"},
    ],
    ids=model_id,
)
def test_the_main_job(train, pairs, tmp_path, options, precision, monkeypatch):
    if precision == "bf16" and torch.cuda.is_available() and not torch.cuda.is_bf16_supported():
        pytest.skip("this GPU has no bfloat16")
    if "model_name_or_path" in options:
        options = {**options, "model_name_or_path": make_other_encoder(tmp_path / "bert", "bert")}
    flags = {"bf16": False} if precision == "float32" else {precision: True}
    computed_in = record_precisions(monkeypatch)
    results = train(**pairs, **options, **flags, max_steps=10, learning_rate=1e-3)
    if precision == "float32":
        assert computed_in == {torch.float32} or (options.get("sift_variant") == "matcher" and not computed_in)
    elif options.get("sift_variant") != "matcher":  # which is fitted without the Trainer
        assert {"fp16": torch.float16, "bf16": torch.bfloat16}[precision] in computed_in
    on_cpu = train(
        **pairs, model_name_or_path=tmp_path / "out", do_eval=True, use_cpu=True, output_dir=tmp_path / "cpu"
    )
    assert results["eval_loss"] == pytest.approx(on_cpu["eval_loss"], abs=1e-3 if precision == "float32" else 0.05)
    scores = [
        pipeline("text-classification", model=str(tmp_path / "out"), trust_remote_code=True, device=device)(EXAMPLE)
        for device in (torch.accelerator.current_accelerator(), "cpu")
    ]
    assert scores[0]["score"] == pytest.approx(scores[1]["score"], abs=1e-3)

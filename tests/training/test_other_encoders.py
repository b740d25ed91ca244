import json

import pytest
import torch
from support import make_other_encoder, run_model
from transformers import AutoModel, AutoModelForSequenceClassification, AutoProcessor, AutoTokenizer, pipeline

from sift_hf import draw, read_table
from sift_hf.commands import main

TEXTS, PAIRS = ["The judge thanked the pilot."], ["A pilot was thanked."]
LABELS = {"id2label": {0: "not_entailment", 1: "entailment"}}


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("bert", {"graph_matching": True, "activation_checkpointing": True, "head_learning_rate": 1e-3}),
        ("modernbert", {"encoder_mode": "frozen"}),
        ("deberta-v2", {"sift_variant": "matcher"}),
    ],
    ids=str,
)
@pytest.mark.slow
def test_the_job_gives_a_model_that_takes_raw_text(train, pairs, tmp_path, capsys, kind, options):
    results = train(**pairs, **options, model_name_or_path=make_other_encoder(tmp_path / kind, kind))
    rows = read_table(pairs["validation_file"])
    classify = pipeline("text-classification", model=str(tmp_path / "out"), trust_remote_code=True)
    answers = classify([{"text": row["premise"], "text_pair": row["hypothesis"]} for row in rows])
    correct = [answer["label"] == row["label"] for answer, row in zip(answers, rows, strict=True)]
    assert sum(correct) / len(rows) == pytest.approx(results["eval_accuracy"])
    main(["predict", str(tmp_path / "out"), rows[0]["premise"], rows[0]["hypothesis"]])
    assert f"\t{answers[0]['label']}\t" in capsys.readouterr().out
    assert answers[0]["label"] in str(draw(rows[0]["premise"], text_pair=rows[0]["hypothesis"], model=tmp_path / "out"))


@pytest.mark.parametrize("kind", ["bert", "modernbert"])
def test_light_exports_as_its_architectures_own_classifier(train, pairs, tmp_path, kind):
    train(**pairs, sift_variant="light", graph_dim=8, model_name_or_path=make_other_encoder(tmp_path / kind, kind))
    main(["export", str(tmp_path / "out"), str(tmp_path / "stock")])
    stock = AutoModelForSequenceClassification.from_pretrained(tmp_path / "stock")
    found = stock(**AutoTokenizer.from_pretrained(tmp_path / "stock")(TEXTS, PAIRS, return_tensors="pt")).logits
    ours = AutoModel.from_pretrained(tmp_path / "out")
    inputs = AutoProcessor.from_pretrained(tmp_path / "out")(TEXTS, PAIRS, return_tensors="pt")
    torch.testing.assert_close(found, ours(**inputs).logits)
    assert stock.config.model_type == kind and stock.config.id2label == ours.config.id2label


@pytest.mark.parametrize("mode", ["finetune", "frozen"])
@pytest.mark.parametrize("kind", ["roberta", "bert"])
@pytest.mark.slow
def test_training_starts_from_a_classifiers_answers(train, pairs, tmp_path, kind, mode):
    start = make_other_encoder(tmp_path / kind, kind, AutoModelForSequenceClassification, **LABELS)
    before = train(**pairs, model_name_or_path=start, do_eval=True, output_dir=tmp_path / "before")
    after = train(**pairs, model_name_or_path=start, graph_dim=8, encoder_mode=mode, learning_rate=0)
    assert after["eval_loss"] == pytest.approx(before["eval_loss"], abs=1e-5)
    model, processor = AutoModel.from_pretrained(tmp_path / "out"), AutoProcessor.from_pretrained(tmp_path / "out")
    model.config.formalism = processor.config.formalism = None
    run_model(model.train(), processor, TEXTS, PAIRS, labels=torch.tensor([0])).loss.backward()
    assert model.fusion_head.out_proj.weight.grad.any()  # so the graph can come to count
    assert json.loads((tmp_path / "out/config.json").read_text())["id2label"]["0"] == "not_entailment"

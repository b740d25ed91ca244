import json
import re
import runpy
import sys

import pytest
import torch
from support import MATCHING_MODELS, MODELS, ROOT, WITHOUT_SIFT_HF, chain_graph, make_model, run_model, run_python
from transformers import AutoModel, AutoProcessor

from sift_hf.hub.cards import TrainingRecord, default_card, model_card

PAIR = ("The judge thanked the pilot.", "The pilot was thanked.")
LOAD = """
import json
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoProcessor, pipeline

final, checkpoint, scratch, first, second = sys.argv[1:]
remote = {"trust_remote_code": True}
AutoModel.from_pretrained(final, **remote).save_pretrained(scratch + "/model")
pipeline("text-classification", model=final, **remote).save_pretrained(scratch + "/pipeline")
for folder in (final, checkpoint, scratch + "/model", scratch + "/pipeline"):
    assert AutoConfig.from_pretrained(folder, **remote).model_type == "sift"
    processor = AutoProcessor.from_pretrained(folder, **remote)
    for auto_class in (AutoModel, AutoModelForSequenceClassification):
        model = auto_class.from_pretrained(folder, **remote)
        graph, graph_pair = model.parser([first, second])
        inputs = processor(first, second, graph=graph, graph_pair=graph_pair, return_tensors="pt")
        print(model(**inputs).logits[0].tolist())
    classify = pipeline("text-classification", model=folder, function_to_apply="none", top_k=None, **remote)
    scores = {answer["label"]: answer["score"] for answer in classify({"text": first, "text_pair": second})}
    print([scores["entailment"], scores["not_entailment"]])
"""
CLASSIFY = """
import json
from transformers import pipeline

for folder in sys.argv[2:]:
    classify = pipeline("text-classification", model=folder, trust_remote_code=True)
    answers = classify(json.loads(sys.argv[1]), function_to_apply="none", top_k=None)
    print([answer["score"] for answer in sorted(answers, key=lambda answer: answer["label"])])
"""


def logits(folder, dm):
    graph, graph_pair = dm(PAIR)
    inputs = AutoProcessor.from_pretrained(folder)(*PAIR, graph=graph, graph_pair=graph_pair, return_tensors="pt")
    return AutoModel.from_pretrained(folder)(**inputs).logits[0].detach()


@pytest.mark.slow
def test_final_mid_training_and_resaved_models_load_without_sift_hf(trained, dm, tmp_path):
    output = run_python("-c", WITHOUT_SIFT_HF + LOAD, trained, trained / "checkpoint-2", tmp_path, *PAIR, cwd=tmp_path)
    found = torch.tensor([json.loads(line) for line in output.stdout.splitlines()])
    final, earlier = logits(trained, dm), logits(trained / "checkpoint-2", dm)
    assert not torch.allclose(final, earlier, atol=1e-4)
    torch.testing.assert_close(found, torch.stack([final] * 3 + [earlier] * 3 + [final] * 6))
    torch.testing.assert_close(logits(tmp_path / "model", dm), final)


@pytest.mark.slow
def test_every_model_travels_as_remote_code(encoder, tmp_path):
    expected = []
    for number, options in enumerate(MODELS + MATCHING_MODELS):
        model, processor = make_model(encoder, **options)
        for part in (model, processor):
            part.save_pretrained(tmp_path / str(number))
        expected.append(run_model(model, processor, PAIR[:1], PAIR[1:]).logits[0].detach())
    example = dict(zip(("text", "text_pair", "graph", "graph_pair"), (*PAIR, *map(chain_graph, PAIR)), strict=True))
    output = run_python("-c", WITHOUT_SIFT_HF + CLASSIFY, json.dumps(example), *range(len(expected)), cwd=tmp_path)
    found = torch.tensor([json.loads(line) for line in output.stdout.splitlines()])
    torch.testing.assert_close(found, torch.stack(expected))


@pytest.mark.parametrize(
    "options", [{}, {"sentence_pair": False}, *({"sift_variant": name} for name in ("baseline", "light"))], ids=str
)
def test_the_snippet_of_a_model_without_a_parser_runs(encoder, tmp_path, capsys, options):
    model, _ = make_model(encoder, **options)
    model.save_pretrained(tmp_path)
    exec(re.search(r"```python\n(.*?)```", default_card(model.config, str(tmp_path)).text, re.DOTALL)[1], {})
    assert "'label': 'LABEL_" in capsys.readouterr().out


def test_users_names_stay_text_in_a_card(encoder):
    hostile = "<script>x</script> | [a](b) `c`\n---\n# {{ d }}"
    model, _ = make_model(encoder, id2label={0: hostile, 1: "b"}, relations=["```"])
    card = model_card(
        model.config, "me/x", TrainingRecord("a: b.csv", None, hostile, {"file": hostile}, {"validation": {"f1": 0.5}})
    )
    assert card.data.eval_results[0].dataset_name == "a: b.csv"
    assert not any(part in card.text for part in ("<script>", "[a](b)", "`c`", "\n# {{"))
    assert card.text.count("```") == 2


def test_a_card_says_what_the_model_does_and_each_of_its_snippets_runs(trained, capsys, monkeypatch):
    card = (trained / "README.md").read_text()
    assert "reads two texts (premise and hypothesis) and gives the pair one of 2 labels" in card
    assert "- entailment\n- not_entailment\n" in card
    monkeypatch.chdir(trained.parent)
    for snippet in re.findall(r"```python\n(.*?)```", card, re.DOTALL):
        exec(snippet, {})
    by_pipeline, by_predict = capsys.readouterr().out.splitlines()
    assert by_predict.strip("[]") in by_pipeline and "entailment" in by_predict


@pytest.mark.parametrize("version", ["4.51.3", "5.9.0"])
def test_the_code_names_the_transformers_that_it_needs(monkeypatch, version):
    check = str(ROOT / "modeling/checkpoint_requirements.py")
    assert f'"transformers>={runpy.run_path(check)["OLDEST_TRANSFORMERS"]},' in (ROOT / "setup.py").read_text()
    monkeypatch.setattr(sys.modules["transformers"], "__version__", version)
    with pytest.raises(ImportError, match=f"needs transformers .* and {version} is installed: run `pip install"):
        runpy.run_path(check)

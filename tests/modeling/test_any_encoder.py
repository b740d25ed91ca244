import json

import pytest
import torch
from safetensors.torch import load_file, save_file
from support import (
    MATCHING_MODELS,
    MODELS,
    RELATIONS,
    WITHOUT_SIFT_HF,
    chain_graph,
    make_inputs,
    make_model,
    make_other_encoder,
    model_id,
    run_model,
    run_python,
)
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoProcessor, AutoTokenizer

from sift_hf import InputError, RobertaForSemanticGraphClassification, SemanticGraphProcessor
from sift_hf import SemanticGraphForSequenceClassification as Sift

KINDS = ["bert", "modernbert", "deberta-v2", "electra", "distilbert", "albert", "mpnet", "roberta"]
TEXTS, PAIRS = ["The judge thanked the pilot.", ""], ["A pilot was thanked.", "The actor called the judge, they say."]
LABELS = torch.tensor([1, 0])
VARIANTS = [options for options in MODELS if "sift_variant" in options or "encoder_mode" in options] + MATCHING_MODELS
CLASSIFY = """
import json
from transformers import AutoModel, pipeline

for folder in sys.argv[2:]:
    AutoModel.from_pretrained(folder, trust_remote_code=True).save_pretrained(folder + "-again")
    classify = pipeline("sentiment-analysis", model=folder + "-again", trust_remote_code=True)
    answers = classify(json.loads(sys.argv[1]), function_to_apply="none", top_k=None)
    print([answer["score"] for answer in sorted(answers, key=lambda answer: answer["label"])])
"""


@pytest.fixture(scope="module")
def encoders(tmp_path_factory):
    return {kind: make_other_encoder(tmp_path_factory.mktemp(kind), kind) for kind in KINDS}


@pytest.fixture(scope="module")
def classifiers(tmp_path_factory):
    labels = {"id2label": {0: "no", 1: "yes"}}
    return {
        kind: make_other_encoder(tmp_path_factory.mktemp(kind), kind, AutoModelForSequenceClassification, **labels)
        for kind in KINDS
    }


def assert_trains_saves_and_ignores_its_batch(encoder, options, folder):
    model, processor = make_model(encoder, Sift, **options)
    expected = run_model(model, processor, TEXTS, PAIRS).logits
    model.save_pretrained(folder)
    loaded = AutoModel.from_pretrained(folder), AutoProcessor.from_pretrained(folder)
    alone = [run_model(*loaded, [TEXTS[row]], [PAIRS[row]]).logits for row in (0, 1)]
    torch.testing.assert_close(torch.cat(alone), expected, atol=1e-4, rtol=1e-4)
    assert type(loaded[0]) is Sift and loaded[0].config.format_version == 4
    run_model(model.train(), processor, TEXTS, PAIRS, labels=LABELS).loss.backward()
    for name, parameter in model.named_parameters():
        assert not parameter.requires_grad or (parameter.grad is not None and parameter.grad.isfinite().all()), name


@pytest.mark.parametrize("options", VARIANTS, ids=model_id)
@pytest.mark.slow
def test_every_variant_over_an_encoder_with_narrow_embeddings(encoders, options, tmp_path):
    assert_trains_saves_and_ignores_its_batch(encoders["electra"], options, tmp_path)


@pytest.mark.parametrize("options", [{"graph_matching": True}, {"sift_variant": "light"}], ids=model_id)
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.slow
def test_every_architecture(encoders, kind, options, tmp_path):
    assert_trains_saves_and_ignores_its_batch(encoders[kind], options, tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_the_encoder_gives_its_own_states_and_every_new_weight_has_a_value(encoders, kind):
    torch.use_deterministic_algorithms(True)  # makes uninitialised memory NaN
    try:
        model = Sift.from_pretrained(encoders[kind], relations=RELATIONS, graph_dim=8, max_seq_length=999)
    finally:
        torch.use_deterministic_algorithms(False)
    processor = SemanticGraphProcessor.from_config(model.config, AutoTokenizer.from_pretrained(encoders[kind]))
    inputs = make_inputs(processor, [TEXTS[0]], ["the judge " * 99])
    output = model(**inputs, output_hidden_states=True)
    given = {name: inputs[name] for name in ("input_ids", "token_type_ids") if name in inputs}
    torch.testing.assert_close(output.hidden_states[-1], AutoModel.from_pretrained(encoders[kind])(**given)[0])
    assert output.logits.isfinite().all()
    assert inputs.input_ids.shape[1] == {"mpnet": 62, "roberta": 63}.get(
        kind, 64
    )  # positions up to padding's are reserved
    assert kind != "bert" or inputs.token_type_ids[0, -1] == 1


@pytest.mark.slow
def test_travels_as_remote_code(encoders, tmp_path):
    cases, expected = [("bert", {"graph_matching": True}), ("modernbert", {}), ("deberta-v2", MODELS[2])], []
    for kind, options in cases:
        model, processor = make_model(encoders[kind], Sift, **options)
        model.save_pretrained(tmp_path / kind)
        expected.append(run_model(model, processor, TEXTS[:1], PAIRS[:1]).logits[0].detach())
    pair = TEXTS[0], PAIRS[0]
    example = dict(zip(("text", "text_pair", "graph", "graph_pair"), (*pair, *map(chain_graph, pair)), strict=True))
    output = run_python("-c", WITHOUT_SIFT_HF + CLASSIFY, json.dumps(example), *dict(cases), cwd=tmp_path)
    found = torch.tensor([json.loads(line) for line in output.stdout.splitlines()])
    torch.testing.assert_close(found, torch.stack(expected), atol=1e-4, rtol=1e-4)


def assert_starts_as_the_classifier(model_class, folder, options, dm, resaved):
    graphs = (
        {"relations": RELATIONS, "graph_dim": 8} if options.get("sift_variant") not in ("baseline", "hidden") else {}
    )
    model, tokenizer = model_class.from_pretrained(folder, **graphs, **options), AutoTokenizer.from_pretrained(folder)
    if options.get("sift_variant") == "hidden":
        model.set_parser(dm)
    stock = AutoModelForSequenceClassification.from_pretrained(folder)
    expected = stock(**tokenizer(TEXTS, PAIRS, padding=True, return_tensors="pt")).logits
    model.save_pretrained(resaved)
    for ours in (model, AutoModel.from_pretrained(resaved)):
        found = run_model(ours, SemanticGraphProcessor.from_config(ours.config, tokenizer), TEXTS, PAIRS).logits
        torch.testing.assert_close(found, expected, atol=1e-5, rtol=1e-4)
    assert expected.abs().max() > 0.01 and model.config.id2label == {0: "no", 1: "yes"}


@pytest.mark.parametrize("kind", KINDS)
def test_sift_starts_with_a_classifiers_logits(classifiers, kind, dm, tmp_path):
    assert_starts_as_the_classifier(Sift, classifiers[kind], {}, dm, tmp_path)


@pytest.mark.parametrize(
    "options",
    [one for one in VARIANTS if one.get("encoder_mode") != "static" and one.get("sift_variant") != "matcher"],
    ids=model_id,
)
@pytest.mark.parametrize(("model_class", "kind"), [(Sift, "bert"), (RobertaForSemanticGraphClassification, "roberta")])
@pytest.mark.slow
def test_every_variant_starts_with_a_classifiers_logits(classifiers, model_class, kind, options, dm, tmp_path):
    assert_starts_as_the_classifier(model_class, classifiers[kind], options, dm, tmp_path)


@pytest.mark.parametrize(
    ("labels", "kept"),
    [
        ({"id2label": {0: "yes", 1: "no"}}, True),
        ({"id2label": {0: "0", 1: "1"}}, True),
        ({"id2label": {0: "cat", 1: "dog"}}, False),
        ({"num_labels": 3}, False),
    ],
    ids=str,
)
def test_a_head_is_kept_only_for_labels_that_fit(classifiers, labels, kept):
    assert Sift.from_pretrained(classifiers["bert"], **labels).config.keeps_head == kept


@pytest.mark.parametrize(
    ("kind", "cause"),
    [("gpt2", "a decoder"), ("bart", "with a decoder"), ("t5", "with a decoder"), ("vit", "does not encode text")],
)
def test_a_model_that_cannot_work_is_refused_by_its_config(tmp_path, kind, cause):
    AutoConfig.for_model(kind).save_pretrained(tmp_path)
    with pytest.raises(InputError, match=f"is a '{kind}' model, .*{cause}"):
        Sift.from_pretrained(tmp_path)


@pytest.mark.parametrize(("model_class", "kind"), [(Sift, "bert"), (RobertaForSemanticGraphClassification, "roberta")])
def test_an_encoder_is_never_left_random(tmp_path, model_class, kind):
    weights = load_file(f"{make_other_encoder(tmp_path, kind)}/model.safetensors")
    renamed = {name.replace("layer.1.", "block.1."): weight for name, weight in weights.items()}
    save_file(renamed, tmp_path / "model.safetensors", {"format": "pt"})
    with pytest.raises(InputError, match=r"16 of the encoder's, which would stay random: encoder\.layer\.1"):
        model_class.from_pretrained(tmp_path)


def test_the_general_class_opens_a_roberta_checkpoint(encoder, tmp_path):
    make_model(encoder)[0].save_pretrained(tmp_path)
    assert type(Sift.from_pretrained(tmp_path)) is RobertaForSemanticGraphClassification


def test_the_encoders_own_options_reach_it(encoders):
    model = Sift.from_pretrained(encoders["bert"], hidden_dropout_prob=0.3, attn_implementation="eager")
    assert (model.base_model.embeddings.dropout.p, model.base_model.config._attn_implementation) == (0.3, "eager")

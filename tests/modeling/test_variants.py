import pytest
import torch
from support import MATCHING_MODELS, MODELS, chain_graph, make_inputs, make_model, model_id, run_model
from torch.nn.functional import cross_entropy
from transformers import AutoModel, AutoProcessor

from sift_hf import InputError, load_parser
from sift_hf import RobertaForSemanticGraphClassification as Sift

TEXTS, PAIRS = ["The judge thanked the pilot.", ""], ["A pilot was thanked.", "Nobody came. They say so."]
LABELS = torch.tensor([1, 0])
every_model = pytest.mark.parametrize("options", MODELS + MATCHING_MODELS, ids=model_id)


def forbid(module):
    module.register_forward_pre_hook(lambda *_: pytest.fail(f"{type(module).__name__} ran"))


@pytest.mark.parametrize(
    ("options", "pairs"),
    [*((options, PAIRS) for options in MODELS + MATCHING_MODELS), *((options, None) for options in MODELS)],
    ids=lambda value: model_id(value) if isinstance(value, dict) else "pairs" if value else "single",
)
@pytest.mark.slow
def test_saves_and_reloads_and_ignores_the_rest_of_the_batch(encoder, tmp_path, options, pairs):
    model, processor = make_model(encoder, **options, sentence_pair=pairs is not None)
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path), AutoProcessor.from_pretrained(tmp_path)
    alone = [run_model(*loaded, [TEXTS[row]], pairs and [pairs[row]]).logits for row in (0, 1)]
    torch.testing.assert_close(torch.cat(alone), run_model(model, processor, TEXTS, pairs).logits, atol=1e-4, rtol=1e-4)


@every_model
def test_empty_texts_leave_no_trained_weight_without_a_gradient(encoder, options):
    """DDP would wait for it."""
    model, processor = make_model(encoder, **options)
    run_model(model.train(), processor, [""], [""], labels=LABELS[:1]).loss.backward()
    for name, parameter in model.named_parameters():
        assert not parameter.requires_grad or parameter.grad.isfinite().all(), name


@every_model
@pytest.mark.parametrize("autocast", [True, False])
@pytest.mark.slow
def test_bfloat16(encoder, options, autocast):
    model, processor = make_model(encoder, **options)
    expected = run_model(model, processor, TEXTS, PAIRS).logits
    with torch.autocast("cpu", torch.bfloat16, enabled=autocast):
        found = run_model(model if autocast else model.bfloat16(), processor, TEXTS, PAIRS).logits
    torch.testing.assert_close(found.float(), expected, atol=0.1, rtol=0.1)


@pytest.mark.parametrize("option", ["graph_dropout", "final_dropout"])
def test_each_dropout_acts_in_training_alone(encoder, option):
    for rate in (0.0, 0.5):
        model, processor = make_model(encoder, **{option: rate})
        expected = run_model(model, processor, TEXTS, PAIRS).logits
        model.graph_encoder.train()
        assert torch.equal(run_model(model, processor, TEXTS, PAIRS).logits, expected) == (rate == 0)


def test_light_predicts_without_graphs_or_graph_layers(encoder):
    model, processor = make_model(encoder, sift_variant="light")
    forbid(model.graph_encoder)
    output = model(**processor(TEXTS, PAIRS, return_tensors="pt"), labels=LABELS)
    assert torch.equal(output.logits, run_model(model, processor, TEXTS, PAIRS).logits)
    torch.testing.assert_close(output.loss, cross_entropy(output.logits, LABELS))


def test_lights_training_loss_weighs_its_two_classifiers(encoder):
    model, processor = make_model(encoder, sift_variant="light")
    seen = []
    model.fusion_head.register_forward_hook(lambda _, inputs, logits: seen.append(logits))
    output = run_model(model.train(), processor, TEXTS, PAIRS, labels=LABELS)
    assert model.fusion_head.out_proj.in_features == 2 * model.config.graph_dim
    expected = 0.8 * cross_entropy(output.logits, LABELS) + 0.2 * cross_entropy(seen[0], LABELS)
    torch.testing.assert_close(output.loss, expected)


def test_light_never_trains_as_the_baseline_in_silence(encoder):
    model, processor = make_model(encoder, sift_variant="light")
    with pytest.raises(InputError, match="label_smoothing_factor"):
        run_model(model.train(), processor, TEXTS, PAIRS)
    with pytest.raises(InputError, match="needs graphs"):
        model(**processor(TEXTS, PAIRS, return_tensors="pt"), labels=LABELS)


def test_static_mode_runs_no_transformer_layer(encoder):
    model, processor = make_model(encoder, encoder_mode="static")
    for layer in model.roberta.encoder.layer:
        forbid(layer)
    assert run_model(model.train(), processor, TEXTS, PAIRS, labels=LABELS).loss.isfinite()


def test_a_frozen_encoder_has_no_dropout(encoder):
    model, processor = make_model(encoder, encoder_mode="frozen")
    input_ids = make_inputs(processor, TEXTS, PAIRS).input_ids
    assert torch.equal(model.train().encode(input_ids).states, model.eval().encode(input_ids).states)


def test_hidden_reads_its_parsers_states_for_the_text_that_was_kept(encoder, dm):
    model, processor = make_model(encoder, sift_variant="hidden", max_seq_length=64)
    inputs = processor(["Zoë left. We came.", " "], ["the judge " * 99, "Yes"], return_tensors="pt")
    pooled = model.pool_parser_states(inputs.text_characters)
    sentences = [["Zoë", "left", "."], ["We", "came", "."]]
    words = [dm(**dm.tensors([sentence])).word_states[0, 1:] for sentence in sentences]
    torch.testing.assert_close(pooled[0, 0], torch.cat(words).amax(0), atol=1e-4, rtol=1e-4)
    assert not pooled[1, 0].any()
    assert inputs.text_characters.shape[1] < len("the judge " * 99) / 2
    assert not torch.allclose(model(**inputs).logits, model(**inputs, parser_states=pooled.flip(1)).logits)


def test_hidden_needs_one_parser_and_keeps_it(encoder):
    model, processor = make_model(encoder, sift_variant="hidden")
    other = load_parser("dm")
    other.arc_scorer.weight.data.zero_()
    with pytest.raises(InputError, match="of no other"):
        model.set_parser(other)
    with pytest.raises(InputError, match="set_parser"):
        run_model(Sift.from_pretrained(encoder, sift_variant="hidden"), processor, TEXTS, PAIRS)


def test_node_states_and_pair_attention_come_on_request(encoder):
    model, processor = make_model(encoder)
    inputs = make_inputs(processor, TEXTS, PAIRS)
    assert list(model(**inputs)) == ["logits"]
    output = model(**inputs, output_node_states=True, output_pair_attention=True)
    sides, first = inputs.graph_nodes[..., 2], len(chain_graph(TEXTS[0])["starts"])
    assert output.node_states.shape == (*sides.shape, model.config.graph_dim)
    assert output.node_states[sides >= 0].any() and not output.node_states[sides < 0].any()
    attention = output.pair_attention
    torch.testing.assert_close(attention[0, :first, first:].sum(-1), torch.ones(first))
    assert not attention[0, :first, :first].any()
    assert not attention[1].any()  # its first text is empty
    with pytest.raises(InputError, match="no graph layers"):
        run_model(*make_model(encoder, sift_variant="baseline"), TEXTS, PAIRS, output_node_states=True)

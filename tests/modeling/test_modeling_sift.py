import json

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import RELATIONS, TINY, ChainParser, chain_graph, make_model, run_model
from transformers import (
    AutoModel,
    AutoModelForSequenceClassification,
    AutoProcessor,
    AutoTokenizer,
    BertConfig,
    RobertaForSequenceClassification,
    XLMRobertaConfig,
    XLMRobertaForMaskedLM,
)

from sift_hf import InputError, SemanticGraphProcessor
from sift_hf import RobertaForSemanticGraphClassification as Sift

TEXTS, PAIRS = ["The judge thanked the pilot.", ""], ["A pilot was thanked.", "Nobody came at all, they say."]
texts = st.text("ab .é😀", max_size=30)


@pytest.fixture(scope="module")
def pair_model(encoder):
    return make_model(encoder, max_seq_length=40)


@given(st.lists(st.tuples(texts, texts), min_size=2, max_size=4))
def test_logits_do_not_depend_on_the_rest_of_the_batch(pair_model, examples):
    first, second = map(list, zip(*examples, strict=True))
    alone = run_model(*pair_model, first[-1:], second[-1:]).logits
    torch.testing.assert_close(run_model(*pair_model, first, second).logits[-1:], alone, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("auto_class", [AutoModel, AutoModelForSequenceClassification])
@pytest.mark.parametrize("variant", ["sift", "baseline"])
def test_saved_model_loads_through_auto_classes_with_the_same_logits(encoder, tmp_path, auto_class, variant):
    model, processor = make_model(encoder, sift_variant=variant)
    model.save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    loaded = auto_class.from_pretrained(tmp_path), AutoProcessor.from_pretrained(tmp_path)
    assert type(loaded[0]) is Sift
    assert torch.equal(run_model(*loaded, TEXTS, PAIRS).logits, run_model(model, processor, TEXTS, PAIRS).logits)


@pytest.mark.parametrize("layer", ["rgcn", "gcn", "gat"])
def test_new_weights_are_initialised_and_pretrained_ones_loaded(encoder, layer):
    torch.use_deterministic_algorithms(True)  # makes uninitialised memory NaN
    try:
        model = Sift.from_pretrained(encoder, relations=RELATIONS, num_bases=2, graph_layer=layer)
    finally:
        torch.use_deterministic_algorithms(False)
    for name, parameter in model.named_parameters():
        assert parameter.isfinite().all(), name
        assert parameter.dim() == 1 or 0 < parameter.std() < 1, name
    stock = RobertaForSequenceClassification.from_pretrained(encoder)
    torch.testing.assert_close(model.roberta.state_dict(), stock.roberta.state_dict())


def test_baseline_is_robertas_own_classifier(encoder, tmp_path):
    stock = RobertaForSequenceClassification.from_pretrained(encoder)
    stock.save_pretrained(tmp_path)
    model = Sift.from_pretrained(tmp_path, sift_variant="baseline")
    inputs = SemanticGraphProcessor.from_config(model.config, AutoTokenizer.from_pretrained(encoder))(
        TEXTS, PAIRS, return_tensors="pt"
    )
    torch.testing.assert_close(model(**inputs).logits, stock(**inputs).logits)


@pytest.mark.parametrize(
    ("num_labels", "labels", "loss"),
    [
        (3, torch.tensor([2, 0]), torch.nn.functional.cross_entropy),
        (1, torch.tensor([0.5, 4.0]), lambda logits, labels: (logits[:, 0] - labels).square().mean()),
        (2, torch.tensor([[1.0, 1.0], [0.0, 1.0]]), torch.nn.functional.binary_cross_entropy_with_logits),
    ],
)
def test_loss_fits_the_labels(encoder, num_labels, labels, loss):
    output = run_model(*make_model(encoder, num_labels=num_labels), TEXTS, PAIRS, labels=labels)
    torch.testing.assert_close(output.loss, loss(output.logits, labels))


def test_checkpoints_relations_and_label_order_win(encoder, tmp_path):
    make_model(encoder, id2label={0: "yes", 1: "no"})[0].save_pretrained(tmp_path)
    config = Sift.from_pretrained(tmp_path, relations=["BV", "x"], id2label={0: "no", 1: "yes"}).config
    assert (config.relations, config.id2label) == (RELATIONS, {0: "yes", 1: "no"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sift_variant": "other"}, "must be one of sift, light, baseline"),
        ({"sift_variant": "baseline", "graph_dim": 8}, "takes no graph_dim"),
        ({"sift_variant": "hidden", "graph_control": "shuffled"}, "takes no graph_control"),
        ({"sift_variant": "light", "encoder_mode": "frozen"}, "frozen goes only with sift_variant sift, baseline, hid"),
        ({"sift_variant": "parallel", "encoder_mode": "static"}, "static goes only with sift_variant sift, not"),
        ({"sift_variant": "light", "concat_first_token": False}, "takes no concat_first_token"),
        ({"graph_loss_weight": 0.5}, "the sift variant takes no graph_loss_weight"),
        ({"num_bases": 0}, "at least 1"),
    ],
)
def test_bad_options_are_refused(encoder, options, message):
    with pytest.raises(InputError, match=message):
        Sift.from_pretrained(encoder, **options)


def test_a_later_releases_checkpoint_is_refused(encoder, tmp_path):
    model, _ = make_model(encoder)
    model.config.format_version += 1
    model.save_pretrained(tmp_path)
    with pytest.raises(InputError, match="upgrade sift_hf"):
        Sift.from_pretrained(tmp_path)


def test_other_encoders_are_refused_by_name(tmp_path):
    BertConfig().save_pretrained(tmp_path)
    with pytest.raises(InputError, match="is a 'bert' model"):
        Sift.from_pretrained(tmp_path)


def test_tokenizer_output_alone_is_refused(pair_model):
    with pytest.raises(InputError, match="needs graphs"):
        pair_model[0](**pair_model[1].tokenizer("a", "b", return_tensors="pt"))


@pytest.mark.parametrize("name", ["distilbert/distilroberta-base", "xlm-roberta"])
@pytest.mark.slow
def test_real_encoders_give_their_own_states(name, tmp_path):
    if name == "xlm-roberta":  # its real tokenizer and classes, without a gigabyte of weights
        tokenizer = AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base")
        XLMRobertaForMaskedLM(XLMRobertaConfig(vocab_size=len(tokenizer), **TINY)).save_pretrained(tmp_path)
        tokenizer.save_pretrained(name := str(tmp_path))
    model, processor = make_model(name, sentence_pair=False)
    text = "Zoë's  café is unbelievably good"
    inputs = processor(text, graph=chain_graph(text), return_tensors="pt")
    pieces = [inputs.input_ids[0, start:end] for start, end, _ in inputs.graph_nodes[0]]
    assert [processor.tokenizer.decode(ids).strip() for ids in pieces] == text.split()
    expected = AutoModel.from_pretrained(name)(inputs.input_ids).last_hidden_state
    torch.testing.assert_close(model.roberta(inputs.input_ids).last_hidden_state, expected)
    assert model(**inputs).logits.isfinite().all()


def test_carried_parser_is_frozen_float32_and_saved(encoder, dm, tmp_path):
    model, _ = make_model(encoder)
    model.set_parser(dm)
    model.bfloat16().save_pretrained(tmp_path)
    assert json.loads((tmp_path / "config.json").read_text())["formalism"] == "dm"
    for carrier in (model, Sift.from_pretrained(tmp_path)):
        parser = carrier.train().parser
        assert carrier.dtype == torch.bfloat16
        assert not any(module.training for module in parser.modules())
        assert {(parameter.dtype, parameter.requires_grad) for parameter in parser.parameters()} == {
            (torch.float32, False)
        }
        assert (parser.fingerprint, parser(TEXTS)) == (dm.fingerprint, dm(TEXTS))


def test_only_a_biaffine_parser_of_the_models_formalism_can_be_set(encoder, dm):
    model, _ = make_model(encoder, formalism="amr")
    with pytest.raises(InputError, match="only a biaffine parser"):
        model.set_parser(ChainParser())
    with pytest.raises(InputError, match="reads amr graphs, not dm"):
        model.set_parser(dm)

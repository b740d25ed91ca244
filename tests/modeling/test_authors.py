"""New models are the authors' (ZhaofengWu/SIFT)."""

import json

import numpy as np
import pytest
import torch
from support import FIELDS_OF_FORMAT, chain_graph, make_inputs, make_model
from transformers import AutoTokenizer

from sift_hf import RobertaForSemanticGraphClassification, SemanticGraphConfig, SemanticGraphProcessor


@pytest.mark.parametrize(("options", "low", "high"), [({}, 0, 1e-5), ({"format_version": 1}, 0.411, 0.412)], ids=str)
def test_their_weights_give_their_logits(real_data, options, low, high):
    cases = json.loads((real_data / "sift-reference/cases.json").read_text())
    model = RobertaForSemanticGraphClassification(SemanticGraphConfig(**cases["config"], **options)).eval()
    with np.load(real_data / "sift-reference/weights.npz") as weights:
        model.load_state_dict({name: torch.from_numpy(weights[name]) for name in weights})
    processor = SemanticGraphProcessor(AutoTokenizer.from_pretrained("FacebookAI/roberta-base"), model.config)
    inputs = processor(*(cases[name] for name in ("text", "text_pair", "graph", "graph_pair")), return_tensors="pt")
    assert low <= (model(**inputs).logits - torch.tensor(cases["logits"])).abs().max() < high


@pytest.mark.parametrize(("version", "deviation"), [(2, 0.0049), (1, 0.042)])
def test_a_relations_matrix_starts_at_their_scale(encoder, version, deviation):
    head = {"graph_dim": 512, "num_bases": 80, "num_graph_layers": 1, "sentence_pair": False}
    relations = list(map(str, range(47)))
    model = RobertaForSemanticGraphClassification.from_pretrained(
        encoder, relations=relations, **FIELDS_OF_FORMAT[version], **head
    )
    composed = model.graph_encoder.layers[0]._compose(torch.arange(20))
    assert composed.std().item() == pytest.approx(deviation, rel=0.05)


@pytest.mark.parametrize("version", [1, 2])
def test_dropout_follows_the_last_graph_layer_too(encoder, version):
    options = {"num_graph_layers": 1, "pair_attention": False, "graph_dropout": 0.5, **FIELDS_OF_FORMAT[version]}
    model, processor = make_model(encoder, **options)
    inputs = make_inputs(processor, ["The judge left"], ["The pilot came"])
    expected = model(**inputs).logits
    model.graph_encoder.train()
    assert model(**inputs).logits.equal(expected) == (version == 1)


@pytest.mark.parametrize(("version", "dropouts"), [(1, 2), (2, 1)])
def test_lights_heads_have_no_layer_norm_and_one_dropout(encoder, version, dropouts):
    model, processor = make_model(encoder, sift_variant="light", **FIELDS_OF_FORMAT[version])
    calls = []
    model.classifier.dropout.register_forward_hook(lambda *_: calls.append(1))
    model(**processor("a", "b", return_tensors="pt"))
    assert (len(calls), "fusion_head.norm.weight" in model.state_dict()) == (dropouts, version == 1)


@pytest.mark.parametrize(("version", "formalism", "nodes"), [(2, "dm", 0), (2, "amr", 1), (1, "dm", 1)])
def test_a_top_with_no_edge_is_no_node(encoder, version, formalism, nodes):
    _, processor = make_model(encoder, sentence_pair=False, **FIELDS_OF_FORMAT[version])
    assert len(processor("Yes", graph=chain_graph("Yes", formalism)).graph_nodes) == nodes

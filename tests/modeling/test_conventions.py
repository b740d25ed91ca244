"""What users and libraries expect of any transformers model."""

import copy
import importlib
import json

import pytest
import torch
from accelerate import infer_auto_device_map
from support import (
    MATCHING_MODELS,
    MODELS,
    make_inputs,
    make_model,
    make_other_encoder,
    model_id,
    run_model,
    run_python,
    write,
)
from transformers import AutoModel, AutoProcessor, pipeline

from sift_hf import InputError, RobertaForSemanticGraphClassification, SemanticGraphForSequenceClassification

TEXTS, PAIRS = ["The judge thanked the pilot.", "No"], ["A pilot was thanked.", "The actor called the judge, they say."]
every_model = pytest.mark.parametrize("options", MODELS[:9] + MATCHING_MODELS, ids=model_id)
SUBCLASS = """
import torch
from torch_geometric.nn import MessagePassing

from sift_hf import {base}


class GatedSum(MessagePassing):
    def __init__(self, width, num_relations):
        super().__init__(aggr="sum")
        self.gate = torch.nn.Parameter(torch.full((num_relations, width), 0.5))

    def forward(self, x, edge_index, edge_type):
        return x + self.propagate(edge_index, x=x, gate=self.gate[edge_type])

    def message(self, x_j, gate):
        return x_j * gate


class {name}({base}):
    def make_graph_layer(self, width, num_relations):
        return GatedSum(width, num_relations)
"""


@pytest.fixture(scope="module", params=["roberta", "bert"])
def loadable(request, encoder, tmp_path_factory):
    """An encoder, and the class for it."""
    if request.param == "roberta":
        return encoder, RobertaForSemanticGraphClassification
    return make_other_encoder(tmp_path_factory.mktemp("bert"), "bert"), SemanticGraphForSequenceClassification


@pytest.mark.parametrize("options", [{"graph_matching": True}, {"sift_variant": "parallel"}, MODELS[2]], ids=model_id)
def test_embeddings_in_and_states_attentions_and_tuples_out(loadable, options):
    model, processor = make_model(*loadable, **options, attn_implementation="eager")
    inputs = make_inputs(processor, TEXTS, PAIRS)
    expected, (batch, length) = model(**inputs).logits, inputs.input_ids.shape
    embeddings = model.get_input_embeddings()(inputs.pop("input_ids"))
    output = model(**inputs, inputs_embeds=embeddings, output_hidden_states=True, output_attentions=True)
    torch.testing.assert_close(output.logits, expected, atol=1e-4, rtol=1e-4)
    assert [states.shape for states in output.hidden_states] == [(batch, length, 32)] * 3
    assert [weights.shape for weights in output.attentions] == [(batch, 2, length, length)] * 2
    loss, logits = model(**inputs, inputs_embeds=embeddings, labels=torch.tensor([0, 1]), return_dict=False)
    assert (loss.shape, logits.shape) == ((), (2, 2))
    with pytest.raises(InputError, match="input_ids or inputs_embeds"):
        model(**inputs)


def test_the_processor_pads_and_truncates_as_a_tokenizer_does(encoder):
    _, processor = make_model(encoder, sift_variant="baseline")
    for options in (
        {"padding": True},
        {"padding": "max_length", "max_length": 80},
        {"truncation": True, "max_length": 12},
        {"truncation": "only_second", "max_length": 20, "padding": "longest"},
    ):
        assert dict(processor(TEXTS, PAIRS, **options)) == dict(processor.tokenizer(TEXTS, PAIRS, **options))
    assert len(processor("a", "the judge " * 200, truncation=False).input_ids) > processor.max_length
    for options, message in (
        ({"truncation": False}, "the encoder takes 513"),
        ({"max_length": 600}, "from 5 to 513"),
        ({"padding": "max"}, "padding must be one of"),
    ):
        with pytest.raises(InputError, match=message):
            processor("a", "the judge " * 600, **options)


def test_the_processor_parses_with_its_checkpoints_parser(trained, dm, tmp_path):
    AutoModel.from_pretrained(trained).save_pretrained(tmp_path, max_shard_size="8MB")
    for folder in (trained, tmp_path):
        processor = AutoProcessor.from_pretrained(folder)
        assert processor(TEXTS, PAIRS) == processor(TEXTS, PAIRS, dm(TEXTS), dm(PAIRS))
    processor.save_pretrained(tmp_path / "processor")
    assert sum(path.stat().st_size for path in (tmp_path / "processor").iterdir()) < 1e6
    assert len(processor(TEXTS[0], PAIRS[0], max_length=8).graph_nodes) < len(processor(TEXTS[0], PAIRS[0]).graph_nodes)


@pytest.mark.parametrize("task", ["sentiment-analysis", None])
def test_the_pipeline_goes_by_any_of_its_names_and_takes_lengths(trained, task):
    classify = pipeline(task, model=str(trained), trust_remote_code=True)
    example, other = ({"text": TEXTS[0], "text_pair": f"{PAIRS[0]} {end}"} for end in ("", "The actor left. " * 9))
    assert classify(example) != classify(other)
    assert classify([example], truncation=True, max_length=8) == classify([other], truncation=True, max_length=8)


@pytest.mark.slow
def test_a_subclass_and_its_own_layer_survive_saving(loadable, tmp_path, monkeypatch):
    encoder, base = loadable
    name = f"Gated{base.base_model_prefix.title()}"
    write(tmp_path / f"{name.lower()}.py", SUBCLASS.format(name=name, base=base.__name__))
    monkeypatch.syspath_prepend(tmp_path)
    subclass = getattr(importlib.import_module(name.lower()), name)
    assert (subclass.from_pretrained(encoder, graph_dim=4).graph_encoder.layers[0].layer.gate == 0.5).all()
    model, processor = make_model(encoder, subclass)
    expected = run_model(model, processor, TEXTS, PAIRS).logits
    model.save_pretrained(tmp_path / "saved")
    for loader in (subclass, base, AutoModel):
        loaded = loader.from_pretrained(tmp_path / "saved")
        found = run_model(loaded, AutoProcessor.from_pretrained(tmp_path / "saved"), TEXTS, PAIRS).logits
        assert type(loaded) is subclass and found.equal(expected)
    script = "from transformers import AutoModel; print(type(AutoModel.from_pretrained('.', trust_remote_code=True)))"
    assert name in run_python("-c", script, cwd=tmp_path / "saved").stdout


def test_a_checkpoint_whose_subclass_is_missing_is_refused(encoder, tmp_path):
    make_model(encoder)[0].save_pretrained(tmp_path)
    config = json.loads((tmp_path / "config.json").read_text())
    write(tmp_path / "config.json", json.dumps({**config, "architectures": ["Mine"]}))
    with pytest.raises(InputError, match="saved by the class Mine"):
        AutoModel.from_pretrained(tmp_path)


def replica_of(module):
    """As `nn.DataParallel` makes them: the weights are plain attributes, and `parameters()` finds none."""
    replica = module._replicate_for_data_parallel()
    for name, child in module._modules.items():
        replica._modules[name] = None if child is None else replica_of(child)
    for name, parameter in module._parameters.items():
        setattr(replica, name, None if parameter is None else parameter.clone())
    return replica


@every_model
def test_runs_as_a_replica_of_data_parallel(encoder, options):
    model, processor = make_model(encoder, **options)
    replica = replica_of(model)
    assert not list(replica.parameters())
    torch.testing.assert_close(*(run_model(one, processor, TEXTS, PAIRS).logits for one in (replica, model)))


@every_model
@pytest.mark.slow
def test_loads_in_bfloat16(encoder, options, tmp_path):
    model, processor = make_model(encoder, **options)
    model.save_pretrained(tmp_path)
    loaded = AutoModel.from_pretrained(tmp_path, dtype=torch.bfloat16)
    found, expected = (run_model(one, processor, TEXTS, PAIRS).logits.float() for one in (loaded, model))
    torch.testing.assert_close(found, expected, atol=0.1, rtol=0.1)
    for name, parameter in loaded.named_parameters():
        assert parameter.dtype == (torch.float32 if name.startswith("parser.") else torch.bfloat16), name


def test_a_device_map_splits_no_graph_module(loadable):
    model, _ = make_model(*loadable, graph_dim=64)
    room = sum(parameter.nbytes for parameter in model.parameters()) * 0.9
    placed = infer_auto_device_map(model, {0: int(room), "cpu": 10**9}, no_split_module_classes=model._no_split_modules)
    assert len(set(placed.values())) == 2 and not [name for name in placed if name.startswith("graph_encoder.")]


def test_fsdp_is_refused(encoder, train, pairs, monkeypatch):
    model, processor = make_model(encoder)
    sharded = copy.copy(model)
    sharded.__class__ = type(f"FSDP{type(model).__name__}", (type(model),), {})  # as `fully_shard` does
    with pytest.raises(InputError, match="FSDP is not supported"):
        run_model(sharded, processor, TEXTS, PAIRS)
    monkeypatch.setenv("ACCELERATE_USE_FSDP", "true")
    with pytest.raises(InputError, match="FSDP is not supported"):
        train(**pairs)

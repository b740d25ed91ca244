"""A model stores its parser as the parser was stored, and gets it back bit for bit."""

import pytest
import torch
from safetensors.torch import load_file
from support import make_model
from transformers import AutoModel

from sift_hf import RobertaForSemanticGraphClassification as Sift
from sift_hf import load_parser


def megabytes(folder):
    return sum(file.stat().st_size for file in folder.glob("*.safetensors")) / 1e6


@pytest.fixture(scope="module")
def carrier(encoder, dm):
    model, _ = make_model(encoder)
    model.set_parser(dm)
    return model


@pytest.mark.parametrize(
    ("saving", "loading"),
    [({}, {}), ({}, {"dtype": torch.bfloat16}), ({"max_shard_size": "8MB"}, {}), ({"variant": "a"}, {"variant": "a"})],
    ids=["plain", "bfloat16", "shards", "variant"],
)
@pytest.mark.slow
def test_the_bundled_parser_adds_little_to_a_checkpoint(carrier, dm, tmp_path, saving, loading):
    carrier.save_pretrained(tmp_path / "first", **saving)
    loaded, report = AutoModel.from_pretrained(tmp_path / "first", output_loading_info=True, **loading)
    assert not any(report.values())
    assert loaded.parser.fingerprint == carrier.parser.fingerprint == dm.fingerprint
    loaded.save_pretrained(tmp_path / "second")
    assert megabytes(tmp_path / "first") < 35
    assert megabytes(tmp_path / "second") < 35


def test_stored_weights_load_as_a_state_dict(carrier, dm, tmp_path):
    carrier.save_pretrained(tmp_path)
    stored = load_file(tmp_path / "model.safetensors")
    model = Sift.from_pretrained(None, config=carrier.config, state_dict=stored)
    assert model.parser.fingerprint == dm.fingerprint
    model = Sift(carrier.config)
    model.load_state_dict(stored)  # as a Trainer resumes
    assert model.parser.fingerprint == dm.fingerprint


def test_a_runs_checkpoints_are_small_too(trained, dm):
    for folder in (trained, trained / "checkpoint-2"):
        assert megabytes(folder) < 35
        assert AutoModel.from_pretrained(folder).parser.fingerprint == dm.fingerprint


def test_weights_that_int8_would_round_are_kept_whole(encoder, tmp_path):
    parser, (model, _) = load_parser("dm"), make_model(encoder)
    torch.nn.init.normal_(parser.arc_scorer.weight)
    model.set_parser(parser)
    model.save_pretrained(tmp_path)
    assert Sift.from_pretrained(tmp_path).parser.fingerprint == parser.fingerprint

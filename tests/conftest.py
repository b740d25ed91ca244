import gc
import os
import shutil
from pathlib import Path

import datasets
import pytest
import torch
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright
from support import make_encoder, make_other_encoder, write_pairs
from transformers import AutoModelForSequenceClassification

import sift_hf

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
torch.set_num_threads(1)  # the models are tiny
gc.set_threshold(100_000)  # imports and ONNX export make many objects and little garbage


def pytest_collection_finish():
    gc.freeze()  # `compare` collects garbage after each run, and would walk every imported module each time


@pytest.fixture(scope="session", autouse=True)
def private_caches(tmp_path_factory):
    """Nothing that an earlier run cached may answer for the code under test. Downloaded models are shared."""
    folder = tmp_path_factory.mktemp("caches")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(datasets.config, "HF_DATASETS_CACHE", folder / "datasets")
        patch.setenv("HF_DATASETS_CACHE", str(folder / "datasets"))
        patch.setenv("HF_MODULES_CACHE", str(folder / "modules"))
        yield


@pytest.fixture(scope="session", autouse=True)
def quick_subprocesses():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OMP_NUM_THREADS", "1")
        patch.setenv("PYTHONPATH", str(Path(__file__).parent / "startup"), prepend=os.pathsep)
        yield


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("SIFT_HF_DATA"):
        pytest.skip("SIFT_HF_DATA does not name a folder of corpora (see docs/architecture.md)")
    return Path(os.environ["SIFT_HF_DATA"])


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def judge_encoders(tmp_path_factory):
    """The options that name a judge's two encoders: tiny, with windows of 62 wordpieces and other vocabularies."""
    folder, labels = tmp_path_factory.mktemp("judge-encoders"), {0: "contradiction", 1: "entailment", 2: "neutral"}
    nli = make_other_encoder(folder / "nli", "roberta", AutoModelForSequenceClassification, id2label=labels)
    return {"nli_encoder": nli, "sentence_encoder": make_other_encoder(folder / "sentence", "bert")}


@pytest.fixture(scope="session")
def dm():
    return sift_hf.load_parser("dm")


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    """The options that name a small training file and a validation file."""
    folder = tmp_path_factory.mktemp("pairs")
    return {"train_file": write_pairs(folder, "train", 32), "validation_file": write_pairs(folder, "validation", 13)}


@pytest.fixture
def train(encoder, tmp_path):
    """`finetune` for two steps of a tiny model, into `tmp_path / "out"`."""

    def run(**options):
        defaults = {"model_name_or_path": encoder, "output_dir": tmp_path / "out", "max_steps": 2, "disable_tqdm": True}
        return sift_hf.finetune(**{**defaults, "save_strategy": "no", **options})

    return run


@pytest.fixture(scope="session")
def trained(encoder, pairs, tmp_path_factory):
    """A finished run with a checkpoint, which carries the bundled parser."""
    output = tmp_path_factory.mktemp("trained") / "model"
    options = {
        "max_steps": 4,
        "save_steps": 2,
        "learning_rate": 1e-3,
        "graph_dim": 16,
        "test_file": pairs["validation_file"],
    }
    sift_hf.finetune(
        model_name_or_path=encoder, output_dir=output, do_train=True, do_eval=True, do_predict=True, **pairs, **options
    )
    return output


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=chromium, args=[offline]).new_page()

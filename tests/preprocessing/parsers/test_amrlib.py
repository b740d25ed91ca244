import io
import json
import shutil
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import torch
from huggingface_hub import constants
from support import anchored, triples, write
from transformers import AutoTokenizer, BartConfig, BartForConditionalGeneration

from sift_hf import InputError, load_parser
from sift_hf.preprocessing.parsers import amrlib_parser as amrlib_download
from sift_hf.preprocessing.parsers.amrlib_parser import MODEL


@pytest.fixture(scope="module")
def amrlib_model(encoder, tmp_path_factory):
    """A tiny BART in the layout of amrlib's released models, which has learnt two sentences by heart."""
    folder, tokenizer = tmp_path_factory.mktemp("amrlib"), AutoTokenizer.from_pretrained(encoder)
    lessons = {
        "Dogs don't bark.": "( bark-01 :polarity - :ARG0 ( dog ) )",
        "Cats purr.": "( purr-01 :ARG0 ( cat ) )",
        "Zzz!": "",
    }
    sizes = {
        f"{side}_{name}": size
        for side in ("encoder", "decoder")
        for name, size in (("layers", 1), ("attention_heads", 2), ("ffn_dim", 64))
    }
    ids = {f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("pad", "bos", "eos")}
    task = {"parse_amr": {"model_name_or_path": encoder, "max_in_len": 64, "max_out_len": 64}}
    torch.manual_seed(0)
    config = BartConfig(
        vocab_size=len(tokenizer),
        d_model=32,
        dropout=0.0,
        task_specific_params=task,
        decoder_start_token_id=ids["eos_token_id"],
        forced_eos_token_id=None,
        **sizes,
        **ids,
    )
    model = BartForConditionalGeneration(config)
    batch = tokenizer(list(lessons), text_target=list(lessons.values()), padding=True, return_tensors="pt")
    optimizer = torch.optim.Adam(model.parameters(), 5e-3)
    for _ in range(250):
        optimizer.zero_grad()
        model(**batch).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    meta = {
        "model_type": "stog",
        "inference_module": ".parse_xfm.inference",
        "inference_class": "Inference",
        "model_fn": "model.safetensors",
        "kwargs": {"num_beams": 1},
    }
    write(folder / "amrlib_meta.json", json.dumps(meta))
    return folder


def test_amrlib_parses_sentence_by_sentence_and_counts_failures(amrlib_model, caplog):
    parser, texts = load_parser(f"amrlib:{amrlib_model}"), ["Cats\npurr.  Zzz! Dogs don't bark.", "Zzz!", ""]
    graphs = parser(texts)
    assert anchored(texts[0], graphs[0]) == [
        ("purr-01", "purr"),
        ("cat", "Cats"),
        ("bark-01", "bark"),
        ("-", "n't"),
        ("dog", "Dogs"),
    ]
    assert triples(graphs[0]) == {("purr-01", "ARG0", "cat"), ("bark-01", "polarity", "-"), ("bark-01", "ARG0", "dog")}
    assert (graphs[0]["tops"], graphs[1]["starts"], graphs[2]["starts"]) == ([0, 2], [], [])
    assert "failed for 2 of 4 sentences" in caplog.text


def test_a_folder_that_is_no_amrlib_model(tmp_path):
    with pytest.raises(InputError, match=r"no amrlib_meta\.json"):
        load_parser(f"amrlib:{tmp_path}")


def packed(folder, name=MODEL):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        archive.add(folder, name)
    return content.getvalue()


@pytest.fixture
def server(amrlib_model, tmp_path, monkeypatch):
    """Serves its `archive` on 127.0.0.1 in place of the release, into an empty cache."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            served.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", len(served.archive))
            self.end_headers()
            self.wfile.write(served.archive)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.archive, served.requests, served.cache = packed(amrlib_model), 0, tmp_path / "sift_hf/amrlib/models"
        monkeypatch.setattr(amrlib_download, "URL", f"http://127.0.0.1:{served.server_port}/model.tar.gz")
        monkeypatch.setattr(constants, "HF_ASSETS_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
        yield served
        served.shutdown()


def in_cache(server):
    return [path.name for path in server.cache.iterdir() if path.suffix != ".lock"]


def test_the_released_model_is_downloaded_once(server, amrlib_model, capsys):
    (server.cache / "_partial-killed").mkdir(parents=True)
    parser = load_parser("amrlib")
    assert "Downloading amrlib's model: 100%" in capsys.readouterr().err
    assert triples(parser(["Cats purr."])[0]) == {("purr-01", "ARG0", "cat")}
    assert load_parser("amrlib").fingerprint == load_parser(f"amrlib:{amrlib_model}").fingerprint
    assert server.requests == 1 and in_cache(server) == [MODEL]


@pytest.mark.parametrize("fault", ["cut short", "a web page", "another folder", "leads outside"])
def test_a_bad_download_leaves_nothing_and_the_next_one_works(server, amrlib_model, fault):
    whole = server.archive
    server.archive = {
        "cut short": whole[: len(whole) // 2],
        "a web page": b"<html>",
        "another folder": packed(amrlib_model, "other"),
        "leads outside": packed(amrlib_model, f"../{MODEL}"),
    }[fault]
    with pytest.raises(InputError, match=r"cannot download amrlib's model .* unpack it in"):
        load_parser("amrlib")
    assert in_cache(server) == []
    server.archive = whole
    assert load_parser("amrlib").formalism == "amr"


def test_an_interruption_leaves_nothing(server, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(tarfile.TarFile, "extractfile", interrupt)
    with pytest.raises(KeyboardInterrupt):
        load_parser("amrlib")
    assert in_cache(server) == []


def test_offline_it_says_what_to_fetch_and_where_to_put_it(server, amrlib_model, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError) as caught:
        load_parser("amrlib")
    assert all(part in str(caught.value) for part in (amrlib_download.URL, str(server.cache), "facebook/bart-base"))
    folder = shutil.copytree(amrlib_model, server.cache / MODEL)
    config = json.loads((folder / "config.json").read_text())
    config["task_specific_params"]["parse_amr"]["model_name_or_path"] = "nobody/not-cached"
    write(folder / "config.json", json.dumps(config))
    with pytest.raises(InputError, match="hf download nobody/not-cached"):
        load_parser("amrlib")(["Cats purr."])
    assert server.requests == 0

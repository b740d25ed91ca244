"""The real clients against a Hub on loopback. They read its address on import, so they run in other processes."""

import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from huggingface_hub import DatasetCard, ModelCard
from loopback_hub import LOOPBACK_ONLY, TOKEN, LoopbackHub
from support import WITHOUT_SIFT_HF, flags, make_other_encoder, run_python, write

from sift_hf.demo.demos import generate_pairs

pytestmark = pytest.mark.slow

# Runs command lines in one process, and prints how each ended.
COMMANDS = """
import json, os, sys
from sift_hf import RobertaForSemanticGraphClassification as Sift, load_parser
from sift_hf.commands import main
from sift_hf.modeling.modeling_parser import BiaffineParser

endings = {}
for name, command in json.loads(sys.argv[1]).items():
    try:
        exec(command) if isinstance(command, str) else main(command)
        endings[name] = "ok"
    except SystemExit as exit:
        endings[name] = str(exit)
print(json.dumps(endings))
"""
STOCK_PUSH = """
from datasets import Dataset
from transformers import Trainer, TrainingArguments
from sift_hf import SemanticGraphCollator, SemanticGraphProcessor, encode
model = Sift.from_pretrained("me/encoder", sift_variant="baseline", sentence_pair=False)
processor = SemanticGraphProcessor.from_pretrained("me/encoder")
processor = SemanticGraphProcessor.from_config(model.config, processor.tokenizer)
rows = encode(Dataset.from_dict(dict(text=["Good.", "Bad."], label=[0, 1])), processor, "text")
args = TrainingArguments(r"{folder}", max_steps=2, save_steps=1, push_to_hub=True, hub_token="{token}", use_cpu=True)
trainer = Trainer(model, args, SemanticGraphCollator(processor), rows, processing_class=processor)
trainer.train()
trainer.push_to_hub()
"""
GLUE_CARD = """---
configs:
- config_name: rte
  data_files:
  - {split: train, path: train.parquet}
  - {split: validation, path: validation.parquet}
---
"""
SECRET = "Zyzzyva"
STRATEGIES = ("every_save", "checkpoint", "all_checkpoints", "end")
USERS_FILES = ("notes.txt", "prepare.py", "handler.py", "README.md", "data/rows.csv", "runs/events.out.tfevents.1")
USERS_FILES += ("model.bin", "model.onnx", "vocab.txt")
TREE = "1\tDogs\t_\t_\t_\t_\t2\tnsubj\t_\t_\n2\tbark\t_\t_\t_\t_\t0\troot\t_\t_\n"


def glue_split(split, count):
    rows = [(first, second, row % 2, row) for row, (first, second, _) in enumerate(generate_pairs(split, count))]
    return pd.DataFrame(rows, columns=["sentence1", "sentence2", "label", "idx"]).to_parquet()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("hub")


@pytest.fixture(scope="module")
def hub(encoder, folder):
    hub = LoopbackHub()
    hub.repos["models", "me/encoder"] = {path.name: path.read_bytes() for path in Path(encoder).iterdir()}
    hub.repos["datasets", "nyu-mll/glue"] = {
        "README.md": GLUE_CARD.encode(),
        "train.parquet": glue_split("train", 12),
        "validation.parquet": glue_split("validation", 6),
    }
    write(folder / "sitecustomize.py", LOOPBACK_ONLY)
    hub.env = {
        "HF_ENDPOINT": hub.url,
        "HF_TOKEN": "",
        "HF_HOME": str(folder / "home"),
        "HF_HUB_CACHE": str(folder / "home/hub"),
        "HF_HUB_DISABLE_XET": "1",
        "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "NO_PROXY": "*",
        "no_proxy": "*",
        "PYTHONPATH": str(folder),
    }
    yield hub
    hub.shutdown()
    hub.server_close()


@pytest.fixture(scope="module")
def endings(hub, encoder, folder):
    def train(name, **options):
        usual = {"model_name_or_path": "me/encoder", "output_dir": folder / name, "max_steps": 2, "graph_dim": 8}
        return ["train", *flags(**usual | options, do_train=True, do_eval=True)]

    def push(repo, token=TOKEN):
        return {
            "task_name": "rte",
            "push_to_hub": True,
            "hub_model_id": repo,
            **({"hub_token": token} if token else {}),
        }

    def parse(name, repo, token=TOKEN, **options):
        return ["parse", *flags(task_name="rte", output=folder / name, push_to_hub=repo, hub_token=token, **options)]

    bank = write(folder / "bank.conllu", TREE)
    odd_file = write(folder / "my réviews (v2).csv", "text,label\nGood.,a\nBad.,b\nFine.,a\nPoor.,b\n")
    # Each step must lower the loss on these, or the best checkpoint would not be the last, which alone is pushed.
    lines = (f"{SECRET} {n} {('judge,a', 'pilot,b')[n % 2]}\n" for n in range(8))
    rows = write(folder / "rows.csv", "text,label\n" + "".join(lines))
    encoders = [shutil.copytree(encoder, folder / "roberta"), make_other_encoder(folder / "bert", "bert")]
    local = {"train_file": rows, "validation_file": rows, "test_file": rows, "do_predict": True}
    local |= {"eval_strategy": "steps", "eval_steps": 1, "load_best_model_at_end": True}
    local |= {"metric_for_best_model": "loss", "learning_rate": 1e-4, "warmup_steps": 0, "dropout": False}
    pushing = {"push_to_hub": True, "hub_token": TOKEN, "overwrite_output_dir": True, "save_steps": 1}
    for name in (*STRATEGIES, "parser", "stock"):
        for file in USERS_FILES:
            (folder / name / file).parent.mkdir(parents=True, exist_ok=True)
            write(folder / name / file, SECRET)
    hub.repos["models", "me/later"] = {"model-00001-of-00002.safetensors": b"", "int8/config.json": b"", "LICENSE": b""}
    commands = {
        **{
            name: train(name, **local, **pushing, hub_strategy=name, model_name_or_path=encoders[number % 2])
            for number, name in enumerate(STRATEGIES)
        },
        "stock Trainer": STOCK_PUSH.format(folder=folder / "stock", token=TOKEN),
        "push later": ["push", str(folder / "end"), "me/later", f"--hub_token={TOKEN}"],
        "download": f"import huggingface_hub as h; h.snapshot_download('me/checkpoint', local_dir=r'{folder}/fetched')",
        "resume from the Hub": train(
            "resumed",
            **local | {"max_steps": 3},
            save_steps=1,
            model_name_or_path=encoders[1],
            resume_from_checkpoint=folder / "fetched/last-checkpoint",
        ),
        "no token": train("no-token", **push("me/x", None)),
        "refused token": train("refused", **push("me/x", "hf_wrong")),
        "failed upload": train("failed", **push("me/full")),
        "train": train("pushed", save_steps=1, **push("me/rte")),
        "odd file to a branch": train(
            "odd",
            push_to_hub=True,
            hub_model_id="me/odd",
            hub_token=TOKEN,
            train_file=odd_file,
            validation_split=0.5,
            hub_revision="next",
        ),
        "parse": parse("parsed", "me/rte-dm"),
        "parse as jsonl": parse("parsed-jsonl", "me/rte-jsonl", format="jsonl"),
        "parse with refused token": parse("parse-refused", "me/x", "hf_wrong"),
        "failed dataset upload": parse("parse-failed", "me/full"),
        "train parser": [
            "train-parser",
            *flags(
                train_files=bank,
                test_files=bank,
                encoder=encoders[0],
                max_steps=1,
                output_dir=folder / "parser",
                int8=True,
                hub_strategy="checkpoint",
                **pushing,
            ),
        ],
        "use pushed parser": "assert load_parser('me/parser')(['a b'])[0]['formalism'] == 'ud'",
        "push from Python": f"Sift.from_pretrained('me/rte').push_to_hub('again', token='{TOKEN}')",
        "push parser from Python": f"load_parser('me/parser').push_to_hub('me/private', token='{TOKEN}')",
        "private parser without a token": train("no-parser", task_name="rte", parser="me/private"),
        "private parser": train("private-parser", task_name="rte", parser="me/private", token=TOKEN),
        "forbid parsing": "import datasets; datasets.disable_caching(); BiaffineParser.parse = None",
        "train on parsed": train("from-parsed", dataset_name="me/rte-dm"),
        "stream parsed": train("streamed", dataset_name="me/rte-jsonl", streaming=True),
    }
    return json.loads(run_python("-c", COMMANDS, json.dumps(commands), env=hub.env).stdout.splitlines()[-1])


def test_only_the_commands_that_should_fail_do(endings):
    failed = {name for name, ending in endings.items() if ending != "ok"}
    assert failed == {
        "no token",
        "refused token",
        "failed upload",
        "parse with refused token",
        "failed dataset upload",
        "private parser without a token",
    }, endings


def test_a_private_parser_needs_the_token(endings):
    assert "cannot load the parser me/private" in endings["private parser without a token"]
    assert endings["private parser"] == "ok"


def test_a_missing_or_refused_token_stops_the_job_before_training(endings, folder):
    assert "hf auth login" in endings["no token"]
    assert "refused the token (HTTP 401)" in endings["refused token"]
    assert "refused the token (HTTP 401)" in endings["parse with refused token"]
    assert not [path for name in ("no-token", "refused", "parse-refused") for path in (folder / name).glob("*")]


def test_a_failed_upload_leaves_the_local_result_whole(endings, folder):
    assert re.search(
        r"could not push to me/full: .*Storage limit reached.* whole in .*sift-hf push \S+ me/full",
        endings["failed upload"],
    )
    assert "could not push to me/full" in endings["failed dataset upload"]
    for failed, pushed, name in (
        ("failed", "pushed", "model.safetensors"),
        ("parse-failed", "parsed", "train.parquet"),
    ):
        assert (folder / failed / name).read_bytes() == (folder / pushed / name).read_bytes()


def test_every_push_in_mid_training_has_the_code_and_none_the_token(endings, hub):
    commits = [files for repo, files in hub.commits if repo == "me/rte"]
    assert len(commits) > 1
    assert all(
        {"modeling_sift.py", "layers_rgcn.py", "model.safetensors", "tokenizer.json"} <= files for files in commits
    )
    assert not any(TOKEN.encode() in content for content in hub.repos["models", "me/rte"].values())


def test_no_pushed_byte_is_a_path_a_row_a_prediction_or_a_users_file(endings, hub, folder):
    received = [(repo, name, content) for repo, name, content in hub.received if ("models", repo) in hub.repos]
    assert {f"me/{name}" for name in (*STRATEGIES, "parser", "later")} <= {repo for repo, *_ in received}
    for private in (str(folder.parent), SECRET, TOKEN):
        assert [(repo, name) for repo, name, content in received if private.encode() in content] == []
    assert not [
        name for _, name, _ in received if re.search("predictions|results|scores|training_args|_run.json", name)
    ]
    for name in STRATEGIES:
        assert (folder / name / "predictions.tsv").exists()
        assert all((folder / name / file).read_text() == SECRET for file in USERS_FILES)


def test_each_strategy_pushes_what_it_promises(endings, hub):
    files = {name: hub.repos["models", f"me/{name}"] for name in (*STRATEGIES, "parser", "later")}
    assert [sum(repo == f"me/{name}" for repo, _ in hub.commits) for name in STRATEGIES] == [3, 3, 3, 1]
    assert {"checkpoint-1/optimizer.pt", "checkpoint-2/model.safetensors"} <= files["all_checkpoints"].keys()
    assert "last-checkpoint/optimizer.pt" in files["checkpoint"] and "int8/model.int8.safetensors" in files["parser"]
    assert files["later"] == {**files["end"], "LICENSE": b""}
    assert b"| validation | accuracy |" in files["end"]["README.md"]


def test_an_odd_file_name_and_a_new_branch_are_pushed(endings, hub):
    [result, *_] = ModelCard(hub.repos["models", "me/odd"]["README.md"].decode()).data.eval_results
    assert result.dataset_name == "my réviews (v2).csv" and hub.branches == {("models", "me/odd", "next")}


def test_model_card(endings, hub, folder):
    card = ModelCard(hub.repos["models", "me/rte"]["README.md"].decode())
    [result] = card.data.eval_results
    assert (card.data.base_model, card.data.datasets) == ("me/encoder", ["nyu-mll/glue"])
    assert (result.dataset_config, result.metric_type) == ("rte", "accuracy")
    assert result.metric_value == json.loads((folder / "pushed/eval_results.json").read_text())["eval_accuracy"]
    assert all(
        part in card.text for part in ("bundled DM parser", "| graph_dim | 8 |", "## Limits", "Wu, Peng and Smith")
    )


def test_each_cards_snippet_runs_without_sift_hf(endings, hub):
    cards = [hub.repos["models", repo]["README.md"].decode() for repo in ("me/rte", "me/again")]
    snippets = [re.search(r"```python\n(.*?)```", card, re.DOTALL)[1] for card in cards]
    first, second = run_python("-c", WITHOUT_SIFT_HF + "".join(snippets), env=hub.env).stdout.splitlines()
    assert first == second
    assert "entailment" in first


@pytest.mark.parametrize("name", ["from-parsed", "streamed"])
def test_a_parsed_dataset_gives_a_model_that_takes_raw_text(endings, hub, folder, name):
    card = DatasetCard(hub.repos["datasets", "me/rte-dm"]["README.md"].decode())
    assert all(part in card.text for part in ("sentence1_graph", "bundled DM parser", "| train | 12 |"))
    config = json.loads((folder / name / "config.json").read_text())
    assert (config["parser_config"]["formalism"], config["id2label"]) == (
        "dm",
        {"0": "entailment", "1": "not_entailment"},
    )


def test_the_stock_trainer_pushes_the_model_alone(hub, endings):
    pushed = hub.repos["models", "me/stock"]
    assert endings["stock Trainer"] == "ok" and {"model.safetensors", "modeling_sift.py", "tokenizer.json"} < set(
        pushed
    )
    sent = {name for repo, name, _ in hub.received if repo == "me/stock"}
    assert not sent & {*USERS_FILES, "training_args.bin"} - {"README.md"}

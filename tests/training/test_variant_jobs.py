import json

import pytest
import torch
from datasets import Dataset
from safetensors.torch import load_file
from support import ChainParser, chain_graph, edge_task, json_lines, make_model, run_python, write
from transformers import AutoModel, AutoProcessor, AutoTokenizer, pipeline
from transformers.models.roberta.modeling_roberta import RobertaEmbeddings

from sift_hf import InputError, SemanticGraphCollator, add_encoder_states, add_graphs, encode
from sift_hf.commands import main
from sift_hf.training.finetuning.scaffold import Scaffold

TEXTS, PAIRS = ["The judge </s> thanked the pilot.", "No"], ["A pilot was thanked. " * 30, "Yes"]
STOCK = """
import json, sys
sys.modules["sift_hf"] = sys.modules["torch_geometric"] = None
from transformers import AutoModelForSequenceClassification, AutoTokenizer

model = AutoModelForSequenceClassification.from_pretrained(sys.argv[1])
tokenizer = AutoTokenizer.from_pretrained(sys.argv[1])
inputs = tokenizer(*json.loads(sys.argv[2]), truncation=True, padding=True, return_tensors="pt")
print(json.dumps([type(model).__name__, model.config.id2label[0], model(**inputs).logits.tolist()]))
"""


def weights(folder):
    return load_file(f"{folder}/model.safetensors")


@pytest.mark.parametrize(
    ("control", "low", "high"), [("none", 0.97, 1), ("shuffled", 0.4, 0.6), ("edgeless", 0.4, 0.6)]
)
@pytest.mark.slow
def test_only_real_graphs_solve_a_task_that_only_the_edges_tell(train, tmp_path, control, low, high):
    rows = {"train": list(edge_task(0, 400)), "validation": list(edge_task(1, 300))}
    files = {f"{split}_file": json_lines(tmp_path / f"{split}.jsonl", rows[split]) for split in rows}
    options = {"encoder_mode": "static", "graph_control": control, "graph_dim": 32}
    accuracy = train(**files, **options, max_steps=100, learning_rate=1e-2)["eval_accuracy"]
    assert low <= accuracy <= high
    classify = pipeline("text-classification", model=str(tmp_path / "out"), trust_remote_code=True)
    answers = classify([{"text": row["text"], "graph": row["text_graph"]} for row in rows["validation"]], batch_size=50)
    correct = [answer["label"] == row["label"] for answer, row in zip(answers, rows["validation"], strict=True)]
    assert sum(correct) / len(correct) == pytest.approx(accuracy)


@pytest.mark.parametrize(
    ("mode", "variant"), [("static", "sift"), ("frozen", "sift"), ("frozen", "baseline"), ("frozen", "hidden")]
)
@pytest.mark.slow
def test_no_encoder_weight_moves_and_no_example_is_encoded_twice(
    train, encoder, pairs, tmp_path, monkeypatch, mode, variant
):
    encoded, forward = [], RobertaEmbeddings.forward

    def recording(*args, **options):
        states = forward(*args, **options)
        encoded.extend(states)
        return states

    monkeypatch.setattr(RobertaEmbeddings, "forward", recording)
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")  # other tests store the same states
    options = {"max_steps": -1, "num_train_epochs": 3, "eval_strategy": "epoch", "learning_rate": 1e-2}
    train(**pairs, **options, encoder_mode=mode, sift_variant=variant)
    assert len(encoded) == (32 + 13 if mode == "frozen" else 0)
    before, after = weights(encoder), weights(tmp_path / "out")
    names = [name for name in after if name.startswith("roberta.")]
    assert names and all(after[name].equal(before[name]) for name in names)


@pytest.mark.parametrize("variant", ["sift", "baseline", "hidden"])
def test_stored_states_are_on_disk_and_give_the_same_logits(encoder, variant):
    model, processor = make_model(encoder, encoder_mode="frozen", sift_variant=variant)
    texts = add_graphs(Dataset.from_dict({"a": [*TEXTS, ""], "b": [*PAIRS, ""]}), ChainParser(), ["a", "b"])
    rows, collate = encode(texts, processor, ["a", "b"]), SemanticGraphCollator(processor)
    stored = add_encoder_states(rows, model, processor, batch_size=2)
    assert stored.cache_files
    torch.testing.assert_close(model(**collate(list(stored))).logits, model(**collate(list(rows))).logits)
    relabelled = rows.add_column("note", [1, 2, 3])
    assert add_encoder_states(relabelled, model, processor).cache_files[-1] == stored.cache_files[-1]
    model.roberta.embeddings.LayerNorm.bias.data += 1
    assert add_encoder_states(rows, model, processor)[0]["encoder_states"] != stored[0]["encoder_states"]


def test_states_are_not_stored_for_an_encoder_that_trains(encoder):
    with pytest.raises(InputError, match="need encoder_mode frozen"):
        add_encoder_states(Dataset.from_dict({}), *make_model(encoder))


@pytest.mark.slow
def test_light_needs_graphs_for_training_rows_alone_and_exports(train, tmp_path, capsys):
    rows = [{"a": "Dogs bark", "b": "So", "label": label} for label in ("no", "yes")]
    graphs = {"a_graph": chain_graph("Dogs bark"), "b_graph": chain_graph("So")}
    raw, parsed = (
        json_lines(tmp_path / "a.jsonl", rows),
        json_lines(tmp_path / "b.jsonl", [row | graphs for row in rows]),
    )
    options = {"text_column_names": ["a", "b"], "max_seq_length": 48, "learning_rate": 1e-2}
    train(train_file=parsed, validation_file=raw, sift_variant="light", **options)
    output, exported = tmp_path / "out", tmp_path / "stock"
    evaluation = {"validation_file": raw, "do_eval": True, "text_column_names": ["a", "b"]}
    loss = train(model_name_or_path=output, **evaluation, output_dir=tmp_path / "again")["eval_loss"]
    main(["predict", str(output), "--file", str(raw)])
    assert "probability_yes" in capsys.readouterr().out

    main(["export", str(output), str(exported)])
    assert train(model_name_or_path=exported, **evaluation, output_dir=tmp_path / "other")["eval_loss"] == loss
    assert not list(exported.glob("*.py"))
    assert not any("auto_map" in file.read_text() for file in exported.glob("*config.json"))
    kind, label, logits = json.loads(run_python("-c", STOCK, exported, json.dumps([TEXTS, PAIRS])).stdout)
    inputs = AutoProcessor.from_pretrained(output)(TEXTS, PAIRS, return_tensors="pt")
    assert (kind, label) == ("RobertaForSequenceClassification", "no")
    torch.testing.assert_close(torch.tensor(logits), AutoModel.from_pretrained(output)(**inputs).logits)
    with pytest.raises(SystemExit, match="not an empty folder"):
        main(["export", str(output), str(exported)])


@pytest.mark.slow
def test_an_exported_model_keeps_xlm_robertas_tokenizer(encoder, tmp_path):
    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/xlm-roberta-base")
    for part in (make_model(encoder, sift_variant="baseline")[0], tokenizer):
        part.save_pretrained(tmp_path / "model")
    main(["export", str(tmp_path / "model"), "--output_dir", str(tmp_path / "stock")])
    assert AutoTokenizer.from_pretrained(tmp_path / "stock")("Zoë läuft", "So") == tokenizer("Zoë läuft", "So")


def test_a_model_that_needs_graphs_does_not_export(trained, tmp_path):
    with pytest.raises(SystemExit, match="only light and baseline export"):
        main(["export", str(trained), str(tmp_path / "stock")])
    assert not list(tmp_path.iterdir())


@pytest.fixture
def scaffold_options(pairs, tmp_path):
    sentences = [
        f"#{n}\n1\t{word}\t_\t_\t-\t-\t_\tARG1\n2\tleft\t_\t_\t+\t+\t_\t_\n" for n, word in enumerate("abcdefgh")
    ]
    bank = write(tmp_path / "bank.sdp", "#SDP 2015\n" + "\n".join(sentences))
    return {**pairs, "sift_variant": "baseline", "graph_bank": bank, "learning_rate": 1e-2}


def test_the_scaffold_learns_to_parse_and_leaves_a_plain_baseline(train, scaffold_options, tmp_path, monkeypatch):
    losses, forward = [], Scaffold.forward
    monkeypatch.setattr(Scaffold, "forward", lambda *args: losses.append(forward(*args)) or losses[-1])
    train(**scaffold_options, max_steps=12)
    assert len(losses) == 12 and losses[-1] < losses[0] / 4
    train(**scaffold_options, max_steps=12, graph_bank_weight=1.0, output_dir=tmp_path / "heavier")
    light, heavy = weights(tmp_path / "out"), weights(tmp_path / "heavier")
    assert {name.partition(".")[0] for name in light} == {"roberta", "classifier"}
    assert not any(light[name].equal(heavy[name]) for name in light if name.endswith("dense.weight"))


@pytest.mark.slow
def test_the_scaffold_resumes_to_the_same_weights(train, scaffold_options, tmp_path):
    options = {**scaffold_options, "max_steps": 6, "per_device_train_batch_size": 1}
    train(**options, save_strategy="steps", save_steps=3)
    train(**options, resume_from_checkpoint=tmp_path / "out/checkpoint-3", output_dir=tmp_path / "resumed")
    torch.testing.assert_close(weights(tmp_path / "resumed"), weights(tmp_path / "out"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"graph_bank": ["a.sdp"]}, "goes only with --sift_variant baseline"),
        ({"graph_bank": ["missing.sdp"], "sift_variant": "baseline"}, "missing.sdp"),
        ({"sift_variant": "light", "label_smoothing_factor": 0.1}, "would drop the light variant's graph loss"),
    ],
)
def test_what_cannot_work_is_refused(train, pairs, options, message):
    with pytest.raises(InputError, match=message):
        train(**pairs, **options)


def test_a_checkpoint_can_be_frozen_but_not_reshaped(train, trained, pairs):
    for option, value in (("encoder_mode", "static"), ("graph_layer", "gat"), ("pair_attention", False)):
        with pytest.raises(InputError, match=f"was trained with --{option}"):
            train(**pairs, model_name_or_path=trained, **{option: value})
    assert "eval_accuracy" in train(**pairs, model_name_or_path=trained, encoder_mode="frozen")

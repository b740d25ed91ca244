import json
from pathlib import Path

import pytest
import torch
from support import flags, make_encoder, write_bank
from transformers import AutoTokenizer, BertConfig, BertModel, RobertaConfig, RobertaModel

from sift_hf.commands import main
from sift_hf.studies.probe import PROBE, Probe, format_results, summarise


@pytest.fixture
def command(encoder, tmp_path):
    bank, small = write_bank(tmp_path / "train.conllu", 60), write_bank(tmp_path / "small.conllu", 12)
    files = {"train_files": bank, "validation_files": small, "test_files": small, "output_dir": tmp_path / "out"}
    options = {"num_train_epochs": 3, "learning_rate": 5e-3, "batch_tokens": 40, "max_train_words": 120}
    return ["probe", *flags(encoder=encoder, disable_tqdm=True, **files, **options)]


def test_prints_the_table_repeats_nothing_and_refuses_other_settings(command, encoder, tmp_path, capsys, monkeypatch):
    command += ["--seeds", "1", "2", "--probe_learning_rates", "1e-7", "1e-2"]
    main(command)
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert (results["probe_learning_rate"], results["settings"]["train_words"]) == (1e-2, 120)
    assert min(results["test"]["las"]["ceiling"]) > 60
    table = (tmp_path / "out/results.md").read_text()
    assert "| unlabelled exact match |" in table and table in capsys.readouterr().out
    monkeypatch.setattr(RobertaModel, "forward", lambda *_, **__: pytest.fail("a finished run was repeated"))
    main(command)
    for change, named in (
        ("--max_train_words=60", "train_words 120, not 60"),
        ("--probe_epochs=1", "num_train_epochs"),
    ):
        with pytest.raises(SystemExit, match=named):
            main([*command, change])
    namesake = make_encoder(tmp_path / Path(encoder).name)
    RobertaModel(RobertaConfig.from_pretrained(namesake)).save_pretrained(namesake)
    with pytest.raises(SystemExit, match="other settings: encoder"):
        main([*command, "--encoder", namesake])
    with pytest.raises(SystemExit, match="9,999 words was asked for"):
        main([*command, "--max_train_words=9999"])


def test_bert_on_a_graph_bank(command, tmp_path, capsys):
    tokenizer = AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    config = BertConfig(hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16)
    for part in (tokenizer, BertModel(config)):
        part.save_pretrained(tmp_path / "bert")
    main([*command, *flags(encoder=tmp_path / "bert", structure="graph", num_train_epochs=1)])
    assert "| labelled F1 |" in capsys.readouterr().out


def test_the_probe_trains_two_biaffine_maps_and_its_kept_states_are_the_encoders(encoder):
    probe = Probe.from_encoder(encoder, relations=["a", "b"], **PROBE).train()
    trained = {name: tuple(weight.shape) for name, weight in probe.named_parameters() if weight.requires_grad}
    assert trained == {"arc_scorer.weight": (33, 1, 33), "label_scorer.weight": (33, 2, 33)}
    sentences = [["The", "judge", "left", "."], ["No"], ["The", "pilot"]]
    probe.seen = {}
    expected = probe.embed_words(**probe.tensors(sentences))
    probe.seen = {}
    probe.embed_words(**probe.tensors(sentences[1:2]))
    torch.testing.assert_close(probe.embed_words(**probe.tensors(sentences)), expected)


def test_gaps_are_the_papers_and_the_rate_is_chosen_on_validation():
    def run(frozen, rate, validation, test, loss=(3, 2, 1)):
        scores = dict.fromkeys(["labelled_f1", "exact_match", "unlabelled_exact_match"], test)
        settings = {"frozen": frozen, "learning_rate": rate}
        return {"settings": settings, "validation": validation, "training_loss": loss, "test": scores}

    ceiling, other = run(False, 0.1, [90], 94.2), run(True, 0.2, [1, 2, 3], 99.0)
    table = format_results(summarise([ceiling, other, run(True, 0.1, [60, 70, 70.1], 70.7)], "graph"))
    assert "| labelled F1 | 94.2 | 70.7 | -23.5 | -24.9 |" in table and ": a plateau" in table
    assert "no plateau" in format_results(summarise([ceiling, other], "graph"))
    assert "no plateau" in format_results(summarise([ceiling, run(True, 1e-9, [5, 5, 5], 5, [3, 3, 3])], "graph"))
    assert "past its best" in format_results(summarise([ceiling, run(True, 1, [50, 60, 55], 55)], "graph"))

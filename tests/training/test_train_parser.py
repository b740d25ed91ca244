import json

import pytest
from support import flags, triples, write_bank
from transformers import Trainer

from sift_hf import load_parser
from sift_hf.commands import main


@pytest.fixture
def command(encoder, tmp_path):
    files = {
        "train_files": write_bank(tmp_path / "train.conllu", 60),
        "held_out_files": write_bank(tmp_path / "held.conllu", 5),
    }
    sizes = {
        "arc_dim": 16,
        "label_dim": 16,
        "batch_tokens": 100,
        "max_steps": 120,
        "learning_rate": 3e-3,
        "head_learning_rate": 1e-2,
    }
    return ["train-parser", *flags(encoder=encoder, output_dir=tmp_path / "out", disable_tqdm=True, **files, **sizes)]


@pytest.mark.parametrize(("structure", "metric"), [("tree", "las"), ("graph", "labelled_f1")])
def test_a_trained_parser_loads_and_parses_raw_text(command, tmp_path, caplog, structure, metric):
    main([*command, "--structure", structure, "--int8", "--validation_files", str(tmp_path / "held.conllu")])
    assert "5 are held out" in caplog.text
    [scores] = json.loads((tmp_path / "out/scores.json").read_text())["scores"].values()
    assert scores[metric] > 95
    assert "| held.conllu |" in (tmp_path / "out/README.md").read_text()
    full, small = load_parser(tmp_path / "out"), load_parser(tmp_path / "out/int8")
    assert ("nsubj" in full.config.single_relations) == (structure == "graph")
    assert full.fingerprint != small.fingerprint
    for parser in (full, small):
        [graph] = parser(["The judge warned the actor."])
        assert {("warned", "nsubj", "judge"), ("warned", "obj", "actor")} < triples(graph)
        assert (graph["formalism"], graph["tops"]) == ("ud", [2])


def test_a_tree_parser_makes_a_syntax_infused_model_that_takes_raw_text(command, train, pairs, tmp_path, capsys):
    main([*command, "--max_steps=2"])
    train(**pairs, parser=tmp_path / "out", output_dir=tmp_path / "model")
    assert json.loads((tmp_path / "model/config.json").read_text())["formalism"] == "ud"
    main(["predict", str(tmp_path / "model"), "Dogs bark.", ""])
    assert "probability_entailment" in capsys.readouterr().out


def test_the_best_checkpoint_goes_by_the_first_validation_score(command, tmp_path):
    steps = flags(max_steps=2, eval_strategy="steps", eval_steps=1, save_steps=1, load_best_model_at_end=True)
    main([*command, *steps, "--validation_files", str(tmp_path / "held.conllu")])
    state = json.loads((tmp_path / "out/trainer_state.json").read_text())
    assert state["best_metric"] == max(entry.get("eval_held.conllu_las", 0) for entry in state["log_history"])


def test_an_interrupted_run_resumes(command, monkeypatch):
    steps, step = [], Trainer.training_step

    def record(trainer, *args):
        steps.append(trainer.state.global_step)
        if steps == [0, 1, 2, 3]:
            raise KeyboardInterrupt
        return step(trainer, *args)

    monkeypatch.setattr(Trainer, "training_step", record)
    command += ["--max_steps=5", "--save_steps=2"]
    with pytest.raises(SystemExit):
        main(command)
    main(command)
    assert steps == [0, 1, 2, 3, 2, 3, 4]


def test_a_replaced_run_leaves_no_small_copy_behind(command, tmp_path):
    main([*command, "--max_steps=1", "--int8"])
    assert (tmp_path / "out/int8").is_dir()
    main([*command, "--max_steps=1", "--overwrite_output_dir"])
    assert not (tmp_path / "out/int8").exists()

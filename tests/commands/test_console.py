import logging
import shlex

import pytest
from safetensors.torch import load_file, save_file
from support import flags, make_model, run_python, write

from sift_hf import SemanticGraphForSequenceClassification
from sift_hf.commands import main


@pytest.mark.slow
def test_a_tiny_run_says_what_it_read_its_scores_and_what_to_try(encoder, pairs, tmp_path, capsys):
    options = flags(model_name_or_path=encoder, output_dir=tmp_path / "my model", max_steps=2, **pairs)
    result = run_python("-m", "sift_hf", "train", "--do_train", "--do_eval", *options)
    lines = result.stdout.splitlines()
    assert [line.split()[0] for line in lines] == ["Texts:", "Labels:", "split", "train", "validation", "Scores", "The"]
    assert "2/2" in result.stderr
    expected = ("Training:", "Parsing", "Training in bfloat16")
    assert all(line.startswith(expected) for line in result.stderr.splitlines() if line.strip())
    main(shlex.split(lines[-1].partition("Try: sift-hf")[2]))
    assert "probability_entailment" in capsys.readouterr().out


def test_weights_that_a_checkpoint_ought_to_have_are_reported(encoder, tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    make_model(encoder)[0].save_pretrained(tmp_path)
    assert "MISSING" not in caplog.text
    weights = load_file(tmp_path / "model.safetensors")
    del weights["fusion_head.out_proj.bias"]
    save_file(weights, tmp_path / "model.safetensors")
    SemanticGraphForSequenceClassification.from_pretrained(tmp_path)
    assert "MISSING" in caplog.text and "fusion_head.out_proj.bias" in caplog.text


def test_compare_gives_each_run_a_line_and_each_warning_once(encoder, tmp_path, capsys):
    labelled = "".join(f"Good {number}.,a\nBad {number}.,b\n" for number in range(4))
    rows = write(tmp_path / "a.csv", f"text,label\n{labelled}Hm.,\n")
    options = flags(model_name_or_path=encoder, output_dir=tmp_path / "out", train_file=rows, max_steps=1)
    main(["compare", *options, "--validation_split=0.25", "--skip_unlabelled", "--systems", "baseline"])
    printed = "".join(capsys.readouterr())
    assert printed.count("have no label") == printed.count("Labels:") == 1
    assert all(f"Run {seed} of 3 (baseline, seed {seed}): accuracy" in printed for seed in (1, 2, 3))

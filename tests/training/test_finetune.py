import json
import re
from collections import Counter

import pytest
from safetensors.torch import load_file
from support import ROOT, chain_graph, flags, json_lines, make_encoder, make_model, write
from transformers import AutoProcessor, AutoTokenizer

from sift_hf import InputError, read_table
from sift_hf.commands import main
from sift_hf.data.sources import SourceArguments, load_source
from sift_hf.demo import demos
from sift_hf.training.finetuning.arguments import Arguments
from sift_hf.training.finetuning.config import start_config
from sift_hf.training.finetuning.data import load_data


def config_of(folder):
    return json.loads((folder / "config.json").read_text())


def test_defaults_are_the_papers_and_flags_win_over_a_recipe(tmp_path):
    recipe = write(tmp_path / "recipe.json", '{"task_name": "rte", "do_train": true, "seed": 1, "graph_dim": 9}')
    args = Arguments.from_flags([str(recipe), "--seed", "2"])
    training = args.training
    assert (args.model.graph_dim, training.seed) == (9, 2)
    assert (training.learning_rate, training.weight_decay, training.warmup_steps, training.train_batch_size) == (
        2e-5,
        0.1,
        0.06,
        32,
    )


def test_python_strings_are_read_as_flags_are():
    args = Arguments.from_options({"task_name": "rte", "do_train": "true", "graph_dim": "8", "streaming": "false"})
    assert (args.training.do_train, args.model.graph_dim, args.sampling.streaming) == (True, 8, False)


@pytest.mark.slow
def test_demo(encoder, tmp_path, capsys):
    demos.show_training(
        [str(ROOT / "recipes/demo.json"), *flags(model_name_or_path=encoder, output_dir=tmp_path, max_steps=2)]
    )
    printed = capsys.readouterr().out
    scores = dict(re.findall(r"^  (\w+) +([\d.]+)%", printed, re.MULTILINE))
    assert list(scores) == ["baseline", "matcher", "matched"] and float(scores["matcher"]) > 95
    assert "pairs are generated" in printed and "changed    A  notify -ARG1-> supplier" in printed


@pytest.mark.slow
def test_a_published_encoder_trains_and_keeps_its_tokenizer(train, tmp_path):
    name = "distilbert/distilroberta-base"
    file = write(tmp_path / "a.csv", "text,text_pair,label\nDogs bark.,Hi,a\nA cat <mask> on the mat.,Cats purr.,b\n")
    train(model_name_or_path=name, train_file=file, validation_file=file, max_steps=1)
    saved, original = AutoProcessor.from_pretrained(tmp_path / "out").tokenizer, AutoTokenizer.from_pretrained(name)
    assert saved(["a", "b c"], ["d", "é"], padding=True) == original(["a", "b c"], ["d", "é"], padding=True)


@pytest.mark.slow
def test_head_learning_rate_is_for_everything_but_the_encoder(train, encoder, pairs, tmp_path):
    for name, rate in (("slow", 0.0), ("fast", 1e-2)):
        train(**pairs, output_dir=tmp_path / name, learning_rate=0.0, head_learning_rate=rate)
    slow, fast = (load_file(tmp_path / name / "model.safetensors") for name in ("slow", "fast"))
    assert {name.partition(".")[0] for name in slow if not slow[name].equal(fast[name])} == {
        "graph_encoder",
        "fusion_head",
    }


def test_one_file_is_enough(train, tmp_path):
    rows = [f"Review {number};{' Good' if number % 4 else 'bad'}" for number in range(40)]
    file = write(tmp_path / "reviews.csv", "\r\n".join(["Review Text; Label ", *rows]).encode("utf-16"))
    results = train(train_file=file, validation_split=0.2, metric_name="matthews_correlation", sift_variant="baseline")
    assert (results["eval_support_bad"], results["eval_support_Good"]) == (2, 6)
    assert {"eval_macro_f1", "eval_f1_bad", "eval_precision_Good", "eval_matthews_correlation"} <= results.keys()
    assert config_of(tmp_path / "out")["parser_config"] is None


def test_samples_are_seeded_stratified_and_apart(encoder, tmp_path):
    file = json_lines(
        tmp_path / "a.jsonl", [{"text": str(row), "label": "abbbb"[row % 5] if row else "lone"} for row in range(101)]
    )

    def sample(seed):
        options = {"validation_split": 0.1, "train_subsample": 30, "do_train": True, "do_eval": True, "seed": seed}
        args = Arguments.from_options({"model_name_or_path": encoder, "train_file": file, **options})
        return {name: split.to_dict() for name, split in load_data(args, start_config(args)).splits.items()}

    first = sample(1)
    assert first == sample(1) != sample(2)
    assert (len(first["train"]["text"]), Counter(first["validation"]["label"])) == (30, {"a": 2, "b": 8})
    assert not set(first["train"]["text"]) & set(first["validation"]["text"])


@pytest.mark.parametrize(
    ("labels", "problem_type", "metric"),
    [
        ([["a"], ["a", "b"], []], "multi_label_classification", "eval_f1_b"),
        (["0,5", "1", "2,25"], "regression", "eval_mse"),
    ],
)
def test_lists_and_scores_as_labels(train, tmp_path, labels, problem_type, metric):
    file = json_lines(
        tmp_path / "a.jsonl", [{"text": f"Text {row}", "label": label} for row, label in enumerate(labels)]
    )
    assert metric in train(
        train_file=file, validation_file=file, test_file=file, do_train=True, do_eval=True, do_predict=True
    )
    assert config_of(tmp_path / "out")["problem_type"] == problem_type
    assert len(read_table(tmp_path / "out/predictions.tsv")) == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": None}, "row 2, column 'label': the label is missing"),
        ({"label": "c"}, "row 2, column 'label': the label 'c' is not among those of training"),
        ({"text": None}, "row 2, column 'text': the text is missing"),
        ({"text": "x"}, "row 2, column 'text_graph': node 1 spans 2:3"),
        (
            {"text_graph": {**chain_graph("x y"), "targets": [5]}},
            "row 2, column 'text_graph': an edge or top names node 5",
        ),
        ({"text_graph": chain_graph("x y", "amr")}, "row 2, column 'text': the model reads chain graphs, not amr"),
    ],
)
def test_faults_are_reported_by_row_before_training(train, tmp_path, change, message):
    rows = [{"text": "x y", "text_graph": chain_graph("x y"), "label": label} for label in "ab"]
    with pytest.raises(InputError, match=f"dev.jsonl, {message}"):
        train(
            train_file=json_lines(tmp_path / "train.jsonl", rows),
            validation_file=json_lines(tmp_path / "dev.jsonl", [rows[0], {**rows[1], **change}]),
        )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text_column_names": "premise,nope"}, "no column 'nope'"),
        ({"label_column_name": "gold"}, "no label column 'gold'"),
        ({"validation_file": None}, "no validation split"),
        ({"train_file": "absent.csv"}, "absent.csv: No such file"),
        ({"learning_rat": 1}, "did you mean 'learning_rate'"),
        ({"sift_variant": "baseline", "parser": "dm"}, "takes no --parser"),
        ({"metric_name": "mse"}, "does not fit"),
        ({"train_subsample": 99}, "more than the 32 training rows"),
        ({"metric_for_best_model": "acuracy"}, "not among the metrics"),
        ({"prediction_loss_only": True}, "need all predictions"),
        ({"streaming": True, "max_steps": -1}, "give --max_steps"),
        ({"per_device_train_batch_size": 0}, "must be at least 1"),
        ({"graph_dim": "wide"}, "graph_dim takes a whole number, not 'wide'"),
        ({"max_train_samples": 2.5}, "takes a whole number"),
        ({"learning_rate": [1]}, "learning_rate takes a number"),
        ({"learning_rate": float("nan")}, "learning_rate takes a number"),
        ({"seed": None}, "seed takes a whole number"),
        ({"bf16": "perhaps"}, "takes true or false"),
        ({"text_column_names": [1]}, "takes a string"),
        ({"train_file": 3}, "takes a string"),
        ({"problem_type": "ranking"}, "must be one of"),
        ({"seed": -1}, "must be at least 0"),
        ({"do_train": True, "eval_on_start": True}, "goes with --do_eval"),
        ({"graph_bank_weight": 1.0}, "goes with --graph_bank"),
        ({"dataset_config_name": "rte"}, "goes with --dataset_name"),
        ({"parser": len}, "a parser returns a list of graphs, not int"),
        ({"text_column_names": "premise", "pair_attention": False}, "changes nothing for single texts"),
    ],
)
def test_bad_options_are_refused(train, pairs, options, message):
    with pytest.raises(InputError, match=message):
        train(**{**pairs, **options})


def test_numbers_do_not_stand_for_labels_whose_order_was_ours(train, tmp_path):
    with pytest.raises(InputError, match="the label 1 is not among those of training"):
        train(
            train_file=write(tmp_path / "train.csv", "text,label\nx,entailment\ny,not_entailment\n"),
            validation_file=json_lines(tmp_path / "dev.jsonl", [{"text": "x", "label": 1}]),
        )


def test_a_users_file_is_not_credited_to_glue():
    assert SourceArguments(task_name="rte", train_file="mine.tsv").dataset_id == ("mine.tsv", None)


def test_options_without_effect_are_reported(train, pairs, caplog):
    train(**pairs, sift_variant="baseline", test_file="absent.csv", max_seq_length=1000)
    assert "--test_file is not read without --do_predict" in caplog.text
    assert "wordpieces at most" in caplog.text


@pytest.mark.parametrize("unaligned_nodes", ["zero", "concept"])
def test_training_and_predicting_on_graph_files(train, tmp_path, capsys, unaligned_nodes):
    bank = write(
        tmp_path / "bank.amr",
        "# ::snt Dogs bark\n(b / bark-01 :ARG0 (d / dog) :mod (x / thing))\n\n# ::snt Hi\n(h / hi)",
    )
    file = write(tmp_path / "a.csv", "text,label\nHi,a\nDogs  bark,b\n")
    train(train_file=file, validation_file=file, parser=[str(bank)], unaligned_nodes=unaligned_nodes)
    config = config_of(tmp_path / "out")
    assert (config["formalism"], config["relations"], config["parser_config"]) == ("amr", ["ARG0", "mod"], None)
    main(["predict", str(tmp_path / "out"), "Hi", "--parser", str(bank)])
    assert "probability_b" in capsys.readouterr().out
    again = {"model_name_or_path": tmp_path / "out", "output_dir": tmp_path / "other", "validation_file": file}
    for parser, message in ((None, "carries no parser"), ("dm", "reads amr graphs, not dm")):
        with pytest.raises(InputError, match=message):
            train(**again, do_eval=True, parser=parser)


def test_a_baseline_is_evaluated_as_it_was_trained(train, tmp_path, capsys):
    file = write(tmp_path / "a.csv", "text,body,label\nx,Dogs bark.,a\nx,Cats purr.,b\n")
    before = train(train_file=file, validation_file=file, text_column_names="body", sift_variant="baseline")
    again = {"model_name_or_path": tmp_path / "out", "validation_file": file, "do_eval": True}
    assert train(**again, output_dir=tmp_path / "eval")["eval_loss"] == before["eval_loss"]
    main(["predict", str(tmp_path / "out"), "--file", str(write(tmp_path / "b.csv", "note,body\nx,y\n"))])
    assert "probability_a" in capsys.readouterr().out
    for options, message in (
        ({"sift_variant": "sift"}, "fit no other"),
        ({"text_column_names": "text,body"}, "single"),
    ):
        with pytest.raises(InputError, match=message):
            train(**again, **options, output_dir=tmp_path / "other")


def test_a_model_with_unnamed_classes_is_evaluated_on_some_of_them(train, encoder, tmp_path):
    model, _ = make_model(encoder, num_labels=3, sift_variant="baseline", sentence_pair=False)
    model.save_pretrained(tmp_path / "model")
    file = write(tmp_path / "a.csv", "text,label\na,2\nb,2\n")
    assert train(model_name_or_path=tmp_path / "model", validation_file=file, do_eval=True)["eval_support_LABEL_2"] == 2


def test_drop_last_is_for_training_rows_alone(train, pairs):
    results = train(**pairs, sift_variant="baseline", dataloader_drop_last=True, per_device_eval_batch_size=5)
    assert results["eval_support_entailment"] + results["eval_support_not_entailment"] == 13


def test_folders_of_the_same_name_are_not_confused(tmp_path):
    for word in ("one", "two"):
        folder = tmp_path / word / "parsed"
        main(["parse", str(write(tmp_path / "a.csv", f"text\n{word}\n")), "--output", str(folder)])
        assert load_source(SourceArguments(dataset_name=str(folder)), ["train"]).splits["train"]["text"] == [word]


def test_a_checkpoints_label_order_wins(train, encoder, pairs, tmp_path):
    model, _ = make_model(encoder, id2label={0: "not_entailment", 1: "entailment"})
    model.fusion_head.out_proj.bias.data[1] = 100
    model.save_pretrained(tmp_path / "model")
    results = train(model_name_or_path=tmp_path / "model", **pairs, do_eval=True, parser="dm")
    assert results["eval_accuracy"] == 7 / 13


@pytest.mark.slow
def test_a_finetuned_model_evaluates_as_it_did_and_takes_a_new_task(train, trained, pairs, tmp_path):
    before = json.loads((trained / "eval_results.json").read_text())
    assert train(model_name_or_path=trained, **pairs, do_eval=True)["eval_loss"] == pytest.approx(before["eval_loss"])
    file = write(tmp_path / "a.csv", "text,text_pair,label\na,b,x\nc,d,y\ne,f,z\n")
    train(model_name_or_path=trained, train_file=file, do_train=True, output_dir=tmp_path / "new")
    assert config_of(tmp_path / "new")["id2label"] == {"0": "x", "1": "y", "2": "z"}
    with pytest.raises(InputError, match="trained with --graph_dim 16"):
        train(model_name_or_path=trained, **pairs, graph_dim=8, output_dir=tmp_path / "other")


def test_parse_saves_a_folder_or_a_file_that_trains(train, pairs, tmp_path):
    test_file = write(tmp_path / "test.csv", "premise,hypothesis\n2020-01-01,007\n")
    main(["parse", *flags(**pairs, test_file=test_file, output=tmp_path / "parsed", format="jsonl")])
    main(["parse", pairs["train_file"], "--output", str(tmp_path / "train.parquet")])
    with pytest.raises(SystemExit, match="exists"):
        main(["parse", pairs["train_file"], "--output", str(tmp_path / "train.parquet")])
    sources = [pairs, {"dataset_name": tmp_path / "parsed"}, {**pairs, "train_file": tmp_path / "train.parquet"}]
    assert len({train(**source, overwrite_output_dir=True)["eval_loss"] for source in sources}) == 1


@pytest.mark.parametrize("options", [{"bf16": True}, {"activation_checkpointing": True}], ids=str)
@pytest.mark.slow
def test_training_options_give_nearly_the_same_model(train, pairs, options, tmp_path):
    pairs = {**pairs, "model_name_or_path": make_encoder(tmp_path / "encoder", dropout=0.0)}
    plain, other = (
        train(**pairs, learning_rate=1e-3, overwrite_output_dir=True, **extra)["eval_loss"] for extra in ({}, options)
    )
    assert other == pytest.approx(plain, abs=0.02)


@pytest.mark.slow
def test_the_best_checkpoint_is_loaded_at_the_end(train, pairs, tmp_path):
    steps = {"eval_strategy": "steps", "save_strategy": "steps", "eval_steps": 1, "save_steps": 1, "max_steps": 4}
    # The worst loss counts as the best here, so that it is not the last one.
    best = {"load_best_model_at_end": True, "metric_for_best_model": "loss", "greater_is_better": True}
    results = train(**{**pairs, "validation_file": pairs["train_file"]}, learning_rate=3e-3, **steps, **best)
    history = json.loads((tmp_path / "out/trainer_state.json").read_text())["log_history"]
    losses = [entry["eval_loss"] for entry in history if "eval_loss" in entry]
    assert results["eval_loss"] == max(losses) > losses[-1]


@pytest.mark.slow
def test_the_best_checkpoint_has_the_least_error(train, tmp_path):
    file = write(tmp_path / "a.csv", "text,label\na,3.5\nb,4.5\n")
    steps = {"eval_strategy": "epoch", "save_strategy": "epoch", "max_steps": 3, "learning_rate": 1e-3}
    results = train(
        train_file=file, validation_file=file, load_best_model_at_end=True, metric_for_best_model="mse", **steps
    )
    history = json.loads((tmp_path / "out/trainer_state.json").read_text())["log_history"]
    errors = [entry["eval_mse"] for entry in history if "eval_mse" in entry]
    assert results["eval_mse"] == min(errors) < max(errors)

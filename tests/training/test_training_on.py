"""What a checkpoint knew goes on where it certainly fits the new labels, and nowhere else."""

import pandas as pd
import pytest
import torch
from datasets import ClassLabel, Dataset
from safetensors.torch import load_file
from support import chain_graph, json_lines, make_model, make_other_encoder, write
from transformers import AutoModel, AutoModelForSequenceClassification, AutoProcessor, Trainer, TrainingArguments

from sift_hf import InputError, SemanticGraphCollator, SemanticGraphForSequenceClassification, encode, read_table

PETS = {0: "cat", 1: "dog"}
BIASES = [5.0, 7.0]


def table(labels):
    return pd.DataFrame({"text": [f"judge {row}" for row in range(2 * len(labels))], "label": [*labels, *labels]})


def as_class_label(names):
    return Dataset.from_pandas(table(range(len(names)))).cast_column("label", ClassLabel(names=names))


def save_start(kind, encoder, folder, **labels):
    """A model whose outputs can be told by their biases."""
    if kind == "ours":
        model, processor = make_model(encoder, sift_variant="baseline", sentence_pair=False, **labels)
        processor.save_pretrained(folder)
    else:
        make_other_encoder(folder, kind, AutoModelForSequenceClassification, **labels)
        model = AutoModelForSequenceClassification.from_pretrained(folder)
    getattr(model.classifier, "out_proj", model.classifier).bias.data = torch.tensor(BIASES)
    model.save_pretrained(folder)
    return folder


def biases_of(folder):
    weights = load_file(folder / "model.safetensors")
    [bias] = [weights[name] for name in weights if name.endswith(("classifier.bias", "out_proj.bias"))]
    return dict(zip(AutoModel.from_pretrained(folder).config.id2label.values(), bias.tolist(), strict=True))


@pytest.mark.parametrize("kind", ["ours", "roberta", "bert"])
@pytest.mark.parametrize(
    ("start", "rows", "options", "expected"),
    [
        ({"id2label": {0: "dog", 1: "cat"}}, table(["cat", "dog"]), {}, {"dog": 5, "cat": 7}),
        ({"id2label": PETS}, table(["no", "yes"]), {}, {"no": 0, "yes": 0}),
        ({"id2label": PETS}, table([0, 1]), {}, {"0": 0, "1": 0}),
        ({"id2label": PETS}, table([0, 1]), {"class_names": "dog,cat"}, {"cat": 5, "dog": 7}),
        ({}, table(["no", "yes"]), {}, {"no": 0, "yes": 0}),
        ({}, table([0, 1]), {}, {"0": 5, "1": 7}),
        ({}, as_class_label(["yes", "no"]), {}, {"yes": 5, "no": 7}),
    ],
    ids=["same names", "other names", "numbers", "named numbers", "unnamed", "both numbered", "ClassLabel"],
)
@pytest.mark.slow
def test_outputs_go_by_position_only_where_that_is_certain(
    train, encoder, tmp_path, kind, start, rows, options, expected
):
    folder = save_start(kind, encoder, tmp_path / "start", **start)
    options = {"sift_variant": "baseline", "learning_rate": 0, "max_steps": 1, "do_train": True, **options}
    train(model_name_or_path=folder, train_dataset=rows, **options)
    assert biases_of(tmp_path / "out") == expected


def test_one_more_class_keeps_the_outputs_of_the_others(train, encoder, tmp_path):
    folder = save_start("ours", encoder, tmp_path / "start", id2label=PETS)
    train(model_name_or_path=folder, train_dataset=table(["ant", "cat", "dog"]), learning_rate=0, do_train=True)
    assert biases_of(tmp_path / "out") == {"ant": 0, "cat": 5, "dog": 7}


def test_evaluation_takes_no_number_for_a_named_class_until_it_is_told(train, encoder, tmp_path):
    options = {"model_name_or_path": save_start("ours", encoder, tmp_path / "start", id2label=PETS), "do_eval": True}
    file = write(tmp_path / "a.csv", "text,label\na,0\nb,0\nc,0\nd,1\n")
    for rows in ({"validation_file": file}, {"eval_dataset": read_table(file)}):
        with pytest.raises(InputError, match="--class_names says which class each number stands for"):
            train(**options, **rows)
    assert train(**options, validation_file=file, class_names=["dog", "cat"])["eval_accuracy"] == 0.75


def test_zeros_and_ones_are_not_laid_on_named_lists_either(train, encoder, tmp_path):
    start = save_start("ours", encoder, tmp_path / "start", id2label=PETS, problem_type="multi_label_classification")
    options = {"model_name_or_path": start, "do_eval": True, "eval_dataset": table([[1, 0], [1, 1]])}
    with pytest.raises(InputError, match="--class_names"):
        train(**options)
    assert train(**options, class_names="dog,cat")["eval_support_dog"] == 4


def test_evaluation_lays_no_names_on_numbered_outputs_until_it_is_told(train, encoder, tmp_path):
    options = {"model_name_or_path": save_start("ours", encoder, tmp_path / "start"), "do_eval": True}
    rows = table(["no", "no", "no", "yes"])
    with pytest.raises(InputError, match="--class_names"):
        train(**options, eval_dataset=rows)
    assert train(**options, eval_dataset=rows, class_names="yes,no")["eval_accuracy"] == 0.75


@pytest.mark.parametrize(
    ("start", "labels", "message"), [({"id2label": PETS}, [0, 1], "not among"), ({}, ["no", "yes"], "give id2label")]
)
def test_encode_does_not_guess_a_trained_models_order(encoder, tmp_path, start, labels, message):
    processor = AutoProcessor.from_pretrained(save_start("ours", encoder, tmp_path, **start))
    with pytest.raises(InputError, match=message):
        encode(Dataset.from_pandas(table(labels)), processor, "text", "label")


def test_an_encoder_without_a_head_is_not_scored(train, pairs):
    with pytest.raises(InputError, match="no trained head"):
        train(**pairs, do_eval=True)


def swaps(word, count, labels):
    """Pairs that lose `word`, or lose nothing."""
    for row in range(count):
        a, b = f"p{word}{row} q r {word}", f"p{word}{row} q r" + (f" {word}" if row % 2 else "")
        yield {"a": a, "b": b, "a_graph": chain_graph(a), "b_graph": chain_graph(b), "label": labels[row % 2]}


@pytest.mark.parametrize("system", [{"sift_variant": "matcher"}, {"graph_matching": True, "graph_dim": 8}], ids=str)
def test_a_matcher_keeps_what_it_knew_and_learns_what_is_new(train, tmp_path, system):
    first = json_lines(tmp_path / "first.jsonl", swaps("never", 40, ["changed", "same"]))
    assert train(train_file=first, validation_file=first, **system, output_dir=tmp_path / "first")["eval_accuracy"] == 1
    on = {"model_name_or_path": tmp_path / "first", "overwrite_output_dir": True}
    few = json_lines(
        tmp_path / "few.jsonl", [*list(swaps("never", 8, ["changed", "same"]))[1::2], *swaps("x", 1, ["changed"])]
    )
    assert train(**on, train_file=few, validation_file=first)["eval_loss"] < 0.2
    harmless = json_lines(
        tmp_path / "harmless.jsonl", [*swaps("also", 60, ["same", "same"]), *swaps("x", 1, ["changed"])]
    )
    assert train(**on, train_file=harmless, validation_file=harmless)["eval_recall_same"] == 1


@pytest.mark.parametrize("system", [{"sift_variant": "matcher"}, {"graph_matching": True}], ids=str)
def test_the_stock_trainer_refuses_a_matcher_that_it_would_leave_unfitted(encoder, tmp_path, system):
    model = SemanticGraphForSequenceClassification.from_pretrained(encoder, relations=["ARG1"], **system)
    processor = make_model(encoder, **system)[1]
    rows = encode(Dataset.from_list(list(swaps("x", 4, ["a", "b"]))), processor, ["a", "b"], "label")
    trainer = Trainer(model, TrainingArguments(tmp_path), SemanticGraphCollator(processor), rows)
    with pytest.raises(InputError, match=rf"sift_hf.finetune\(train_dataset=…, {next(iter(system))}="):
        trainer.train()


def test_too_many_classes_for_a_matcher_are_refused_before_any_parsing(train):
    rows = pd.DataFrame({"text": "a", "text_pair": "b", "label": [f"class {row // 4}" for row in range(4000)]})
    with pytest.raises(InputError, match="matching takes 200 labels at most, and there are 1,000"):
        train(train_dataset=rows, sift_variant="matcher", parser=pytest.fail, do_train=True)


def test_predictions_and_scores_say_which_rows_were_cut(train, tmp_path):
    rows = pd.DataFrame({"text": ["judge", "pilot " * 20], "label": ["a", "b"]})
    results = train(
        train_dataset=rows, eval_dataset=rows, test_dataset=rows, sift_variant="baseline", max_seq_length=12
    )
    assert results["eval_truncated"] == 1
    assert read_table(tmp_path / "out/predictions.tsv")["truncated"][:] == ["False", "True"]

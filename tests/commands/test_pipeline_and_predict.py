import csv

import numpy as np
import pytest
from scipy.special import softmax
from support import chain_graph, make_model, write
from transformers import AutoTokenizer, Trainer, TrainingArguments, pipeline

from sift_hf import (
    RobertaForSemanticGraphClassification,
    SemanticGraphCollator,
    SemanticGraphProcessor,
    add_graphs,
    collect_relations,
    encode,
    read_table,
)
from sift_hf.commands import main

COLUMNS = ["premise", "hypothesis"]


def load_pipeline(folder):
    return pipeline("text-classification", model=str(folder), trust_remote_code=True)


@pytest.mark.parametrize(("columns", "num_labels"), [(COLUMNS, 2), (COLUMNS[:1], 1)])
def test_stock_trainer_then_pipeline_from_raw_text(encoder, dm, pairs, tmp_path, columns, num_labels):
    dataset = add_graphs(read_table(pairs["validation_file"]), dm, columns)
    if num_labels == 1:
        dataset = dataset.map(lambda row: {"score": len(row["premise"]) / 10})
    options = {"relations": collect_relations(dataset), "num_labels": num_labels, "sentence_pair": len(columns) == 2}
    model = RobertaForSemanticGraphClassification.from_pretrained(encoder, graph_dim=16, **options)
    model.set_parser(dm)
    processor = SemanticGraphProcessor.from_config(model.config, AutoTokenizer.from_pretrained(encoder))
    encoded = encode(dataset, processor, columns, label_column="label" if num_labels == 2 else "score")
    args = TrainingArguments(tmp_path, max_steps=3, learning_rate=1e-2, save_strategy="no", use_cpu=True)
    trainer = Trainer(
        model, args, train_dataset=encoded, data_collator=SemanticGraphCollator(processor), processing_class=processor
    )
    trainer.train()
    trainer.save_model()
    logits = trainer.predict(encoded).predictions
    expected = softmax(logits, axis=1) if num_labels == 2 else logits
    assert expected.std(axis=0).min() > 1e-4

    classify = load_pipeline(tmp_path)
    assert classify.model.parser.fingerprint == dm.fingerprint
    inputs = [
        {"text": row["premise"], "text_pair": row["hypothesis"]} if num_labels == 2 else row["premise"]
        for row in dataset
    ]
    for batch_size in (1, 5):
        answers = classify(inputs, batch_size=batch_size, top_k=None)
        found = [[score["score"] for score in sorted(answer, key=lambda score: score["label"])] for answer in answers]
        np.testing.assert_allclose(found, expected, atol=1e-5)
    best = {"label": model.config.id2label[expected[0].argmax()], "score": pytest.approx(expected[0].max(), abs=1e-5)}
    assert classify(inputs[0]) == (best if num_labels == 2 else [best])
    assert (len(classify(tuple(inputs))), classify([])) == (len(inputs), [])


def test_a_model_without_a_parser_asks_for_graphs(encoder, tmp_path):
    make_model(encoder, formalism="chain")[0].save_pretrained(tmp_path)
    classify, pair = load_pipeline(tmp_path), {"text": "a b", "text_pair": "c"}
    assert classify({**pair, "graph": chain_graph("a b"), "graph_pair": chain_graph("c")})["label"].startswith("LABEL")
    with pytest.raises(ValueError, match="carries no parser: give each text's chain graph"):
        classify(pair)
    with pytest.raises(ValueError, match="takes pairs"):
        classify("a b")
    with pytest.raises(SystemExit, match="carries no parser"):
        main(["predict", str(tmp_path), "a b", "c"])


def test_predict_a_pair(trained, capsys):
    main(["predict", str(trained), "Dogs bark.", "Cats purr."])
    [row] = csv.DictReader(capsys.readouterr().out.splitlines(), delimiter="\t")
    answer = load_pipeline(trained)({"text": "Dogs bark.", "text_pair": "Cats purr."})
    assert (row["text_pair"], row["prediction"]) == ("Cats purr.", answer["label"])
    assert float(row[f"probability_{answer['label']}"]) == pytest.approx(answer["score"], abs=1e-5)


def test_predict_a_file_as_the_job_does(trained, pairs, tmp_path):
    main(["predict", str(trained), "--file", pairs["validation_file"], "--output", str(tmp_path / "out.parquet")])
    assert (
        read_table(tmp_path / "out.parquet")["prediction"] == read_table(trained / "predictions.tsv")["prediction"][:]
    )


def test_predict_keeps_the_files_columns_and_never_overwrites(trained, tmp_path):
    file = write(tmp_path / "in.csv", "ID;Premise;Hypothesis;prediction\n1.50;n/a;;mine\n")
    command = ["predict", str(trained), "--file", str(file), "--output", str(tmp_path / "out.jsonl")]
    main(command)
    [row] = read_table(tmp_path / "out.jsonl")
    assert list(row.items())[:4] == [("ID", "1.50"), ("Premise", "n/a"), ("Hypothesis", ""), ("prediction", "mine")]
    assert row["new_probability_entailment"] + row["new_probability_not_entailment"] == pytest.approx(1, abs=1e-5)
    with pytest.raises(SystemExit, match="exists"):
        main(command)


def test_predict_refuses_an_encoder_a_lone_text_and_an_unknown_device(encoder, trained):
    with pytest.raises(SystemExit, match="not a finetuned SIFT model"):
        main(["predict", encoder, "a"])
    with pytest.raises(SystemExit, match="takes two texts"):
        main(["predict", str(trained), "a"])
    with pytest.raises(SystemExit, match="--device abacus"):
        main(["predict", str(trained), "a", "b", "--device", "abacus"])

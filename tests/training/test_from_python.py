import json

import numpy as np
import pandas as pd
import pytest
from datasets import ClassLabel, Dataset, DatasetDict
from support import ChainParser, chain_graph
from transformers import TrainerCallback

from sift_hf import InputError, compare
from sift_hf.demo.demos import generate_pairs


@pytest.fixture
def frame():
    return pd.DataFrame(generate_pairs("train", 20), columns=["premise", "hypothesis", "label"])


@pytest.mark.slow
def test_a_frame_and_a_dataset_train_as_their_file_does(train, frame, tmp_path):
    frame.to_csv(tmp_path / "a.csv", index=False)
    options = {"validation_split": 0.25, "sift_variant": "baseline", "overwrite_output_dir": True}
    expected = train(train_file=tmp_path / "a.csv", **options)["eval_loss"]
    tables = [
        frame.set_axis(range(100, 80, -1)),
        frame.astype({"label": "category"}).set_index("premise"),
        Dataset.from_pandas(frame).with_format("pandas"),
        Dataset.from_pandas(frame).cast_column("label", ClassLabel(names=["entailment", "not_entailment"])),
    ]
    assert [train(train_dataset=table, **options)["eval_loss"] for table in tables] == [expected] * 4
    assert "a table given in Python" in (tmp_path / "out/README.md").read_text()
    assert list(frame.columns) == ["premise", "hypothesis", "label"]


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_a_frame_gets_the_checks_of_a_file(train, frame, missing):
    broken = frame.astype(object)
    broken.loc[2, "hypothesis"], broken.loc[4, "label"] = missing, missing
    with pytest.raises(InputError, match=r"eval_dataset, row 3, column 'hypothesis'.*\n.*row 5, column 'label'"):
        train(train_dataset=frame, eval_dataset=broken)


def test_whole_numbers_that_a_gap_made_floats_are_classes(train, frame, tmp_path):
    frame["label"] = [0, 1] * 9 + [None, 1]
    train(train_dataset=frame, eval_dataset=frame, skip_unlabelled=True, sift_variant="baseline")
    assert json.loads((tmp_path / "out/config.json").read_text())["id2label"] == {"0": "0", "1": "1"}


def test_what_is_no_table_is_refused(train, frame):
    for options, message in [
        ({"train_dataset": "a.csv"}, "train_dataset: expected a pandas DataFrame.*goes in train_file"),
        ({"train_dataset": DatasetDict(train=Dataset.from_pandas(frame))}, "choose one of the splits"),
        ({"train_dataset": frame[:0]}, "no rows"),
        ({"train_dataset": frame.set_axis(["text", "text", "label"], axis=1)}, "two columns are called 'text'"),
        ({"train_dataset": frame, "train_file": "a.csv"}, "train_dataset or train_file"),
        ({"train_dataset": frame, "eval_dataset": frame, "validation_split": 0.2}, "not both"),
        ({"train_dataset": frame}, "give eval_dataset or validation_split"),
        ({"train_dataset": frame, "callbacks": [print]}, "list of TrainerCallback"),
    ]:
        with pytest.raises(InputError, match=message):
            train(**options)


@pytest.mark.slow
def test_parser_objects_callbacks_and_test_rows(train, frame, dm, tmp_path):
    steps, parser = [], ChainParser()

    class Watcher(TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            steps.append(state.global_step)

    tables = {"train_dataset": frame, "eval_dataset": frame[:4], "graph_dim": 8, "overwrite_output_dir": True}
    train(**tables, test_dataset=frame[:3].drop(columns="label"), parser=parser, callbacks=[Watcher()])
    assert steps == [1, 2] and set(parser.seen) == {*frame.premise, *frame.hypothesis}
    assert len((tmp_path / "out/predictions.tsv").read_text().splitlines()) == 4
    for given, formalism in ((lambda texts: list(map(chain_graph, texts)), "chain"), (dm, "dm")):
        train(**tables, parser=given)
        config = json.loads((tmp_path / "out/config.json").read_text())
        assert (config["formalism"], bool(config["parser_config"])) == (formalism, given is dm)


def test_compare_takes_tables_and_notices_other_rows(encoder, frame, tmp_path):
    options = {"model_name_or_path": encoder, "systems": ["matcher"], "seeds": [1], "output_dir": tmp_path / "out"}
    results = compare(train_dataset=frame, eval_dataset=Dataset.from_pandas(frame[:6]), **options)
    assert results["comparisons"][0]["validation_rows"] == 6
    with pytest.raises(InputError, match="other settings: rows_sha256"):
        compare(train_dataset=frame[1:], eval_dataset=frame[:6], **options)

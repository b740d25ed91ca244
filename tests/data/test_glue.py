import numpy as np
import pytest
from support import write
from transformers import EvalPrediction

from sift_hf import InputError
from sift_hf.data.glue import TASKS
from sift_hf.data.sources import ROLES, SourceArguments, load_source
from sift_hf.training.finetuning.metrics import TaskMetric

# Rows for training, validation and test, and the files that stand in for missing ones.
REAL_TASKS = {
    "cola": ([8_551, 1_043, 1_063], {}),
    "sst2": ([67_349, 872, 1_821], {}),
    "mrpc": ([3_668, 408, 1_725], {}),
    "stsb": ([5_749, 1_500, 1_379], {}),
    "rte": ([2_490, 277, 3_000], {}),
    "wnli": ([635, 71, 146], {}),
    "qnli": ([9_999, 5_463, 5_463], {"train_file": "train.subset.tsv.gz"}),
    "qqp": ([23_496, 7_600], {"train_file": "train.subset.tsv.gz", "validation_file": "dev.subset.tsv"}),
    "mnli": ([22_601, 9_815, 9_832], {"train_file": "train.subset.tsv.gz"}),
}
MNLI = 'index\tsentence1\tsentence2\tgold_label\n0\t"Dogs bark.\tCats purr.\tneutral\n1\tn/a\tNone"\tentailment\n'


@pytest.mark.parametrize("name", REAL_TASKS)
@pytest.mark.slow
def test_real_task_loads_whole_then_trains_and_evaluates(real_data, train, name):
    counts, files = REAL_TASKS[name]
    folder = real_data / "glue" / TASKS[name].name
    source = {"task_name": name, "data_dir": str(folder), **{flag: str(folder / file) for flag, file in files.items()}}
    assert [len(split) for split in load_source(SourceArguments(**source), ROLES).splits.values()] == counts
    results = train(**source, max_train_samples=16, max_eval_samples=8, graph_dim=8)
    assert {f"eval_{metric}" for metric in TASKS[name].metrics} <= results.keys()


def test_mnli_has_two_dev_sets_and_two_submission_files(train, tmp_path, capsys):
    for name in ("train", "dev_matched", "test_matched", "test_mismatched"):
        write(tmp_path / f"{name}.tsv", MNLI)
    write(
        tmp_path / "dev_mismatched.tsv",
        MNLI.replace('n/a\tNone"', "Dogs bark.\tCats purr.") + "2\t\t" + "word " * 300 + "\tcontradiction\n",
    )
    results = train(task_name="mnli", data_dir=tmp_path, do_train=True, do_eval=True, do_predict=True)
    assert (results["eval_samples"], results["eval_samples_mm"]) == (2, 3)
    assert "eval_accuracy_mm" in results
    summary = next(line for line in capsys.readouterr().out.splitlines() if line.startswith("validation_mismatched"))
    assert summary.split()[1:4] == ["3", "1", "1"]  # rows, truncated, with an empty graph
    for name in ("MNLI-m.tsv", "MNLI-mm.tsv"):
        header, *rows = (line.split("\t") for line in (tmp_path / "out" / name).read_text().splitlines())
        assert (header, [index for index, _ in rows]) == (["index", "prediction"], ["0", "1"])
        assert {label for _, label in rows} <= set(TASKS["mnli"].classes)


def test_a_mismatched_test_file_gives_the_mismatched_submission(train, tmp_path):
    files = {"train_file": write(tmp_path / "a.tsv", MNLI), "test_file": write(tmp_path / "test_mismatched.tsv", MNLI)}
    train(task_name="mnli", **files, do_train=True, do_predict=True, sift_variant="baseline")
    assert [path.name for path in (tmp_path / "out").glob("*.tsv")] == ["MNLI-mm.tsv"]


@pytest.mark.parametrize(
    ("name", "training", "test", "is_valid"),
    [
        ("cola", "a\t1\t\tI ran.\nb\t0\t*\tRan I.\n", "index\tsentence\n0\tOk.\n", {"0", "1"}.__contains__),
        (
            "stsb",
            "sentence1\tsentence2\tscore\na\tb\t3.800\n",
            "sentence1\tsentence2\na\tb\n",
            lambda cell: 0 <= float(cell) <= 5,
        ),
    ],
)
def test_submission_values(train, tmp_path, name, training, test, is_valid):
    write(tmp_path / "train.tsv", training)
    write(tmp_path / "test.tsv", test)
    train(task_name=name, data_dir=tmp_path, do_train=True, do_predict=True)
    assert is_valid((tmp_path / "out" / f"{TASKS[name].name}.tsv").read_text().split()[-1])


@pytest.mark.parametrize(
    ("label", "message"), [("entails", "column 'gold_label': the label 'entails'"), ("-", "(?s:.*)--skip_unlabelled")]
)
def test_a_bad_glue_label_is_reported_by_row(train, tmp_path, label, message):
    write(tmp_path / "train.tsv", MNLI.replace("entailment", label))
    with pytest.raises(InputError, match=rf"train\.tsv, row 2, {message}"):
        train(task_name="mnli", data_dir=tmp_path, do_train=True)


@pytest.mark.parametrize(
    ("name", "logits", "gold", "expected"),
    [
        ("mrpc", np.eye(2)[[1, 1, 1, 0]], [1, 1, 0, 0], {"accuracy": 0.75, "f1": 0.8, "combined_score": 0.775}),
        ("cola", np.eye(2)[[1, 1, 1, 0]], [1, 1, 0, 0], {"matthews_correlation": 3**-0.5}),
        (
            "stsb",
            np.array([[0.1], [0.2], [0.6]]),
            [0.1, 0.3, 0.2],
            {"pearson": 28**-0.5, "spearmanr": 0.5, "combined_score": 0.25 + 112**-0.5},
        ),
    ],
)
def test_metrics(name, logits, gold, expected):
    metric = TaskMetric(TASKS[name].labels, TASKS[name].metrics)
    assert metric(EvalPrediction(logits, np.array(gold))) == pytest.approx(expected)

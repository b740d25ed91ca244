import json
from collections import Counter

import pytest
from datasets import Dataset
from support import write
from transformers import AutoTokenizer, RobertaForSequenceClassification

from sift_hf.commands import main
from sift_hf.studies.diagnose import PHENOMENA, Answer, read_set, score_phenomena

CLASSES = ["entailment", "neutral", "contradiction"]


@pytest.fixture
def files(tmp_path):
    rows = [
        f"{label}\tA judge left .\tSo {n}\t{kind}"
        for kind in "ab"
        for n, label in enumerate(["entailment", "non-entailment"] * 2)
    ]
    hans = write(tmp_path / "hans.txt", "\n".join(["gold_label\tsentence1\tsentence2\theuristic", *rows]))
    rows = [f"\tNegation\t\t\tIt is.\tIt is {label}.\t{label}" for label in CLASSES]
    glue = write(tmp_path / "glue.tsv", "\r\n".join(["\t".join([*PHENOMENA, "Premise", "Hypothesis", "Label"]), *rows]))
    return ["--hans", str(hans), "--glue_diagnostic", str(glue), "--output", str(tmp_path / "scores.json")]


def stock_model(encoder, folder, names, answer):
    model = RobertaForSequenceClassification.from_pretrained(encoder, id2label=dict(enumerate(names)))
    model.classifier.out_proj.bias.data[answer] = 100
    for part in (model, AutoTokenizer.from_pretrained(encoder)):
        part.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize(
    ("names", "extra", "entails"),
    [
        (["CONTRADICTION", "Neutral", "ENTAILMENT"], [], False),
        (CLASSES, [], True),
        (["not_entailment", "entailment"], [], False),
        (["LABEL_0", "LABEL_1", "LABEL_2"], ["--labels", *CLASSES], True),
    ],
)
def test_a_stock_models_own_label_order_is_used(encoder, files, tmp_path, names, extra, entails):
    main(["diagnose", stock_model(encoder, tmp_path / "model", names, answer=0), *files, *extra])
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert [
        (row["heuristic"], row["rows"], row["accuracy"]) for row in scores["hans"] if row["label"] == "entailment"
    ] == [
        ("a", 2, 100 * entails),
        ("b", 2, 100 * entails),
    ]
    assert scores["glue_diagnostic"][0] == {"phenomenon": "Logic", "rows": 3, f"r{len(names)}": 0}


def test_our_model_parses_for_itself(trained, files, capsys):
    main(["diagnose", str(trained), *files])
    assert "| b | non-entailment | 2 |" in capsys.readouterr().out


def test_the_scores_count_the_pairs_that_were_cut(encoder, trained, tmp_path, capsys):
    rows = [f"entailment\t{'A judge left . ' * count}\tSo\t{kind}" for count, kind in ((400, "a"), (1, "a"), (1, "b"))]
    hans = write(tmp_path / "hans.txt", "\n".join(["gold_label\tsentence1\tsentence2\theuristic", *rows]))
    for model in (stock_model(encoder, tmp_path / "model", CLASSES, answer=0), str(trained)):
        main(["diagnose", model, "--hans", str(hans), "--output", str(tmp_path / "scores.json"), "--overwrite"])
        scores = json.loads((tmp_path / "scores.json").read_text())["hans"]
        assert [(row["rows"], row["truncated"]) for row in scores] == [(2, 1), (1, 0)]
        assert "| rows | truncated |" in capsys.readouterr().out


def test_unnamed_classes_and_bad_rows_are_refused(encoder, files, tmp_path):
    with pytest.raises(SystemExit, match="Name them in that order with --labels"):
        main(["diagnose", encoder, *files])
    with pytest.raises(SystemExit, match="not a finetuned classifier"):
        main(["diagnose", encoder, *files, "--labels", "entailment", "non-entailment"])
    write(tmp_path / "hans.txt", "gold_label\tsentence1\tsentence2\theuristic\nmaybe\ta\tb\tc\n")
    with pytest.raises(SystemExit, match=r"hans.txt, row 1: 'maybe' is none of"):
        main(["diagnose", encoder, *files])


def test_r3_is_taken_over_each_phenomenons_rows():
    columns = {name: [""] * 6 for name in PHENOMENA} | {
        "Logic": ["x"] * 3 + [""] * 3,
        "Knowledge": [""] * 3 + ["x"] * 3,
    }
    rows = Dataset.from_dict({**columns, "label": CLASSES * 2})
    scores = score_phenomena(rows, list(map(Answer, CLASSES + CLASSES[1:] + CLASSES[:1])), two_way=False)
    assert {row["phenomenon"]: row["r3"] for row in scores} == pytest.approx(
        {"Logic": 100, "Knowledge": -50, "all": 25}
    )


@pytest.mark.slow
def test_the_published_files_read_whole(real_data):
    path = real_data / "hans/heuristics_evaluation_set.txt.gz"
    assert len(read_set(path, ["heuristic"], None)) == 30_000
    assert set(Counter((row["heuristic"], row["label"]) for row in read_set(path, ["heuristic"], 60)).values()) == {10}
    rows = read_set(real_data / "glue/diagnostic/diagnostic-full.tsv", PHENOMENA, None)
    assert [found["rows"] for found in score_phenomena(rows, list(map(Answer, rows["label"])), False)] == [
        424,
        364,
        368,
        284,
        1104,
    ]


def test_glues_file_without_labels_names_the_one_with_them(tmp_path):
    (tmp_path / "AX.tsv").write_text('index\tsentence1\tsentence2\n0\t"Sit," he said.\tHe spoke.\n')
    with pytest.raises(SystemExit, match=r"no labels.*diagnostic-full\.tsv"):
        main(["diagnose", "any-model", "--glue_diagnostic", str(tmp_path / "AX.tsv")])

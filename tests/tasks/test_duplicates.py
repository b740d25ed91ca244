import numpy as np
import pytest
from support import write

from sift_hf import InputError, find_duplicates, read_table
from sift_hf.commands import main
from sift_hf.inference.pair_scorer import PairScorer
from sift_hf.preprocessing.tables.writing import write_table
from sift_hf.tasks.duplicates.duplicates import list_groups
from sift_hf.tasks.duplicates.search import Distinct, Judged

QUESTIONS = [
    "Are there cheap flights from Oslo to Rome?",
    "How do I reset my password?",
    "Are there cheap flights from Rome to Oslo?",
    "",
    "How can I reset my password?",
    "How do I  reset my password?",
    "",
]


def positions(pairs):
    return [(pair["first"], pair["second"]) for pair in pairs]


def test_the_judge_decides_among_the_nearest():
    found = find_duplicates(QUESTIONS)
    assert positions(found) == [(1, 5), (1, 4)] and found[0]["score"] == 1 > found[1]["score"]
    assert (0, 2) in positions(find_duplicates(QUESTIONS, threshold=0))
    assert find_duplicates(QUESTIONS, groups=True) == [[1, 4, 5]]
    assert positions(find_duplicates(QUESTIONS[2:], QUESTIONS[:2])) == [(3, 1), (2, 1)]
    assert find_duplicates([]) == find_duplicates(["One?"]) == find_duplicates(["One?"], []) == []


def test_copies_cost_nothing(monkeypatch):
    monkeypatch.setattr(PairScorer, "predict", None)
    assert positions(find_duplicates(["Help!"] * 20_000)) == [(0, row) for row in range(1, 20_000)]


def test_groups_do_not_chain():
    texts, alike = Distinct.of("abcd"), np.ones((4, 1))
    chain = Judged(np.array([[0, 1], [1, 2], [2, 3], [0, 2]]), np.array([0.9, 0.8, 0.7, 0.1]), alike)
    assert list_groups(texts, chain, 0.5) == [[0, 1], [2, 3]]


def test_bad_input_is_refused():
    for arguments, options, message in [
        ((["a", None],), {}, "row 2: the text is missing"),
        (("one text",), {}, "must be a list"),
        ((["a"], ["b"]), {"groups": True}, "not against"),
    ]:
        with pytest.raises(InputError, match=message):
            find_duplicates(*arguments, **options)


def test_the_command_keeps_the_users_columns(tmp_path, capsys):
    write_table(tmp_path / "in.csv", ["id", "question"], [(f"00{row}", text) for row, text in enumerate(QUESTIONS)])
    main(
        [
            "duplicates",
            str(tmp_path / "in.csv"),
            "--output",
            str(tmp_path / "pairs.jsonl"),
            "--to_label",
            str(tmp_path / "to-label.csv"),
        ]
    )
    found = read_table(tmp_path / "pairs.jsonl")[1]
    assert (found["first_id"], found["second_id"], found["second_row"], found["second_question"]) == (
        "001",
        "004",
        5,
        QUESTIONS[4],
    )
    assert read_table(tmp_path / "to-label.csv").column_names == ["sentence1", "sentence2", "label"]
    main(["duplicates", str(tmp_path / "in.csv"), "--groups"])
    assert [line.split("\t")[:3] for line in capsys.readouterr().out.splitlines()[1:]] == [
        ["1", str(row + 1), f"00{row}"] for row in (1, 4, 5)
    ]
    main(["duplicates", str(write(tmp_path / "new.txt", QUESTIONS[2] + "\n")), "--against", str(tmp_path / "in.csv")])
    assert capsys.readouterr().out.splitlines()[1:] == [f"1.0\t1\t{QUESTIONS[2]}\t3\t002\t{QUESTIONS[2]}"]

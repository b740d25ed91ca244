import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import failure, write

from sift_hf import InputError, find_duplicates, finetune, read_table
from sift_hf.commands import main
from sift_hf.inference.pair_scorer import PairScorer, load_scorer
from sift_hf.preprocessing.tables.writing import write_table
from sift_hf.tasks.duplicates import search
from sift_hf.tasks.duplicates.boilerplate import without_boilerplate
from sift_hf.tasks.duplicates.duplicates import Distinct, list_groups
from sift_hf.tasks.duplicates.search import Judged, nearest, run_in_memory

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
    monkeypatch.setattr(PairScorer, "score_embedded", None)
    assert positions(find_duplicates(["Help!"] * 20_000)) == [(0, row) for row in range(1, 20_000)]


def test_groups_do_not_chain():
    texts, alike = Distinct.of("abcd"), np.ones((4, 1))
    chain = Judged(np.array([[0, 1], [1, 2], [2, 3], [0, 2]]), np.array([0.9, 0.8, 0.7, 0.1]), alike)
    assert [group.rows for group in list_groups(texts, chain, 0.5)] == [[0, 1], [2, 3]]


def test_bad_input_is_refused():
    for arguments, options, message in [
        ((["a", None],), {}, "row 2: the text is missing"),
        (("one text",), {}, "must be a list"),
        ((["a"], ["b"]), {"groups": True}, "not against"),
        ((["a"],), {"best": True}, "needs against"),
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


CASES = [json.loads(line) for line in Path(__file__).with_name("duplicates.jsonl").read_text().splitlines()]
FAQ = ["How do I reset my password?", "How can I get a refund?", "Where is my parcel?"]
SIGNATURE = "Kind regards, the purchasing office. This message is confidential, and meant only for its addressee."


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_what_people_ask(case):
    assert sorted(map(list, positions(find_duplicates(case["texts"])))) == case["pairs"]


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("How do I turn on notifications?", "how to switch notifications off", False),
        ("how to enable dark mode", "How do I disable dark mode?", False),
        ("How do I log in?", "I can't log out", False),
        ("How do I add a card to my wallet?", "remove a card please", False),
        ("convert pdf to word", "How do I convert word to pdf?", False),
        ("trains to Rome", "Are there trains from Rome?", False),
        ("does the cable fit the xr-200?", "will this cable work with xr-200s", False),
        ("Is the Galaxy S21 waterproof?", "Is the Galaxy S21 Ultra waterproof?", False),
        ("Can I book a table for two?", "Can I book a table for six?", False),
        ("When is the meeting?", "Where is the meeting?", False),
        ("Do you ship to Austria?", "Do you ship to Australia?", False),
        ("Why is my card working?", "Why is my card not working?", False),
        ("Does the cable fit the XR-200?", "will this cable work with my XR200", True),
        ("flights from Oslo to Rome", "I want a flight to Rome from Oslo", True),
        ("How Do I Change My Address?", "how can i update my adress", True),
        ("My parcel has not arrived.", "I am still waiting for my parcel", True),
    ],
)
def test_what_tells_two_questions_apart(one, other, is_same):
    assert bool(find_duplicates([one, other])) == bool(find_duplicates([other, one])) == is_same


def test_the_score_is_the_models_own_under_any_name(tmp_path):
    scorer, texts = load_scorer("same-question"), [*FAQ, "forgot my pasword", "Where is parcel A17?"]
    found = find_duplicates(texts, threshold=0)
    firsts, seconds = ([texts[pair[side]] for pair in found] for side in ("first", "second"))
    assert scorer.needs_only_embeddings and not load_scorer("same-meaning").needs_only_embeddings and len(found) > 3
    expected = scorer.classifier.predict_proba(firsts, seconds)[:, 1]
    np.testing.assert_allclose([pair["score"] for pair in found], expected, atol=1e-4)


def test_best_gives_one_entry_for_each_text(tmp_path, capsys):
    tickets = ["i want my money back", "", "Do you sell tents?", "Wo ist das Paket, das ich bestellt habe?", FAQ[2]]
    assert positions(find_duplicates(tickets, FAQ, best=True)) == list(enumerate([1, None, None, None, 2]))
    assert positions(find_duplicates(tickets[:1], [], best=True)) == [(0, None)]
    write_table(tmp_path / "tickets.csv", ["id", "ticket"], enumerate(tickets))
    faq = write(tmp_path / "faq.txt", "\n".join(FAQ))
    main(["duplicates", str(tmp_path / "tickets.csv"), "--against", str(faq), "--best"])
    assert [line.split("\t")[-1] for line in capsys.readouterr().out.splitlines()[1:]] == [FAQ[1], "", "", "", FAQ[2]]


def test_all_rows_come_back_with_one_to_keep_and_a_title_counts_with_its_body(tmp_path):
    rows = [("Problem", FAQ[0]), ("Problem", FAQ[2]), (FAQ[1], ""), ("Problem", "I forgot my password.")]
    write_table(tmp_path / "in.csv", ["Title", "Body"], rows)
    main(["duplicates", str(tmp_path / "in.csv"), "--groups", "--all", "--output", str(tmp_path / "out.jsonl")])
    table = read_table(tmp_path / "out.jsonl")
    assert table["group"][:] == [1, None, None, 1] and table["keep"][:] == [True, True, True, False]


def test_only_what_is_long_and_leaves_something_is_boilerplate():
    asked = ["The printer is offline.", "I cannot open the payroll report.", "Is Monday a holiday?"]
    assert without_boilerplate([f"{text}\n{SIGNATURE}" for text in asked]) == asked
    resent = [f"{SIGNATURE} {SIGNATURE.upper()} Thanks, {name}" for name in ("Ann", "Bob", "Cy")]
    one_question = [f"{text} How do I print an invoice for a customer who has moved abroad since?" for text in asked]
    assert without_boilerplate(resent) == resent and without_boilerplate(one_question) == one_question


@given(st.lists(st.lists(st.sampled_from([SIGNATURE, *FAQ, "Hi.", "\n"]), min_size=1).map(" ".join)))
def test_boilerplate_takes_words_away_and_never_all(texts):
    for text, left in zip(texts, without_boilerplate(texts), strict=True):
        assert set(left.split()) <= set(text.split()) and bool(left) == bool(text.strip())


def test_the_approximate_search_finds_what_the_exact_one_does():
    generator = np.random.default_rng(0)
    keys = generator.normal(size=(100, 1, 32)) + 0.3 * generator.normal(size=(100, 4, 32))
    keys = (keys / np.linalg.norm(keys, axis=-1, keepdims=True)).reshape(-1, 32).astype(np.float32)
    for queries in (keys, keys[:1]):
        exact, approximate = (np.sort(nearest(queries, keys, 4, run_in_memory, is_exact)) for is_exact in (True, False))
        assert (exact == approximate).mean() > 0.98


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".parquet", ".xlsx"])
def test_too_many_rows_are_refused_before_they_are_read(suffix, tmp_path, monkeypatch):
    monkeypatch.setattr("sift_hf.commands.duplicates.MAX_TEXTS", 3)
    write_table(path := tmp_path / f"in{suffix}", ["text"], [["Two\nlines"]] * 3)
    main(["duplicates", str(path)])
    write_table(path, ["text"], [["Help!"]] * 4)
    monkeypatch.setattr("sift_hf.preprocessing.tables.reading.temporary_table", None)
    assert "over 3 rows" in failure("duplicates", path)


@pytest.mark.slow
def test_a_few_labels_teach_a_looser_or_a_stricter_sense(tmp_path, monkeypatch):
    things = "card loan mortgage pension passport bicycle laptop insurance".split()
    reworded = [(f"How do I cancel my {thing}?", f"I would like to get rid of the {thing}") for thing in things]
    copied = [(f"How do I cancel my {thing}?", f"How can I cancel my {thing}?") for thing in things]
    related = [(f"How do I cancel my {thing}?", f"What does a {thing} cost per year?") for thing in things]
    unrelated = [(first, second) for (first, _), (_, second) in zip(related, related[1:] + related[:1], strict=True)]

    def teach(name, same, changed):
        rows = [(*pair, "same") for pair in same[1:]] + [(*pair, "changed") for pair in changed[1:]]
        frame = pd.DataFrame(rows, columns=["sentence1", "sentence2", "label"])
        finetune(model_name_or_path="same-question", train_dataset=frame, do_train=True, output_dir=tmp_path / name)
        return load_scorer(tmp_path / name).classifier

    assert find_duplicates(reworded[0]) and not find_duplicates(related[0])
    strict, loose = teach("strict", copied, reworded), teach("loose", related, unrelated)
    assert find_duplicates(copied[0], model=strict) and not find_duplicates(reworded[0], model=strict)
    monkeypatch.setattr(search, "_PROBED", 30)  # so that the floor on the cosine comes from what it accepts
    found = positions(find_duplicates([text for pair in related for text in pair], model=loose, neighbours=15))
    assert (0, 1) in found and (0, 3) not in found

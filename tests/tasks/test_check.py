import json
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import json_lines, write

from sift_hf import Faithfulness, InputError, check, finetune, load_model, read_table
from sift_hf.commands import main
from sift_hf.preprocessing.tables.writing import write_table
from sift_hf.tasks.check import suspects
from sift_hf.tasks.check.scoring import Scorer

PASSAGES = [
    "The council approved the new bridge on Tuesday. It will cost $12 million.",
    "The residents sued the builder over the noise. Work starts in spring.",
]
SOURCE = " ".join(PASSAGES)
RIGHT, WRONG = "The council approved a bridge.", "The bridge will cost $21 million."
CASES = list(map(json.loads, Path(__file__).with_name("answers.jsonl").read_text().splitlines()))


def texts(text, spans):
    return [text[slice(*span)] for span in spans]


def test_each_sentence_has_a_verdict_its_evidence_and_its_suspect_words():
    summary = f"{RIGHT} {WRONG}\nThe builder sued the residents. Work starts in Lyon."
    result = check(PASSAGES, summary)
    assert result.source == "\n\n".join(PASSAGES) and not result.supported
    right, number, roles, name = result.sentences
    assert [one["supported"] for one in result.sentences] == [True, False, False, False]
    assert texts(summary, [right["span"]]) == [RIGHT] and not right["suspect"]
    assert "It will cost $12 million." in texts(result.source, number["evidence"])
    for sentence, words in ((number, "$21"), (roles, "builder"), (name, "Lyon")):
        assert words in " ".join(texts(summary, sentence["suspect"])) != texts(summary, [sentence["span"]])[0]
    assert number["reasons"] == ['the source has "$12 million"']
    assert 'the source gives this role in "sued" to "residents"' in roles["reasons"][0]
    assert result.score < check(SOURCE, f"{RIGHT} {WRONG}").score < 0.5 < check(SOURCE, RIGHT).score


def test_a_number_in_other_words_is_not_missing():
    assert check("Twelve people came to the meeting.", "12 people came to the meeting.").sentences[0]["suspect"] == []


def test_the_end_of_a_long_source_is_found_and_nothing_is_parsed(monkeypatch):
    monkeypatch.delattr(suspects, "quick_parser")
    filler = " ".join(f"Item {number} was left as it is." for number in range(3000))
    assert check(f"{filler} {SOURCE}", "The council approved the new bridge.").supported


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_what_chatbots_answer(case, request):
    """The cases are model-labelled, and are in no training set."""
    if case["name"] == "chat-x-splice":
        request.applymarker(pytest.mark.xfail(strict=True, reason="it overlooks an exception that 'instead' makes"))
    assert check(case["source"], case["summary"], case["question"]).supported == case["supported"]


def test_what_claims_nothing_is_shown_as_such_and_fails_nothing():
    result = check(PASSAGES, f"Hello! {RIGHT} Let me know if you need more.")
    assert [one["is_claim"] for one in result.sentences] == [False, True, False]
    assert result.score == pytest.approx(result.sentences[1]["score"], abs=1e-5) and "no claim" in str(result)
    declined = check(PASSAGES, "I'm sorry, the documents say nothing about tolls.", "Is there a toll?")
    assert declined.supported and not declined.makes_claim and str(declined).endswith("It makes no claim.")
    assert not check(PASSAGES, "Thanks for asking, the toll will be $3.").supported


def test_a_cited_passage_is_checked_too():
    result = check(PASSAGES, "The council approved the bridge [1]. Work starts in spring [1][2].")
    assert result.supported and "passage 1 is cited, and does not support it" in str(result)
    found = [[(one["passage"], one["supports"]) for one in sentence["citations"]] for sentence in result.sentences]
    assert found == [[(1, True)], [(1, False), (2, True)]]


def test_a_reason_is_given_only_where_it_is_true():
    table = "| Plan | Price per month |\n|---|---|\n| Pro | $20 |\n| Team | $75 |"
    assert '"$75"' not in str(check(table, "The Pro plan costs $75 per month."))
    assert "lacks" not in str(check("Pets are not allowed.", "Yes.", "Are pets allowed?"))
    unrelated = check(PASSAGES, "Whales sing at night.")
    assert unrelated.sentences[0]["evidence"] == [] and "no evidence was found" in str(unrelated)


def test_a_source_may_be_records_or_a_frameworks_documents():
    records = [{"item": "lamp", "price": 40}, {"item": "cable", "price": 15}]
    assert [check(records, f"The cable costs ${price}.").supported for price in (15, 40)] == [True, False]
    assert check([SimpleNamespace(page_content=text) for text in PASSAGES], RIGHT).score == check(PASSAGES, RIGHT).score


@pytest.mark.slow
@pytest.mark.parametrize("name", ["grounded", "supported"])
def test_a_saved_copy_gives_the_same_verdicts(name, tmp_path):
    load_model(name).save_pretrained(tmp_path / "copy")
    ready, copy = (check(PASSAGES, f"{RIGHT} {WRONG}", model=model).sentences for model in (name, tmp_path / "copy"))
    assert [one["supported"] for one in ready] == [True, False] and ready[1]["suspect"] == copy[1]["suspect"] != []
    assert [one["score"] for one in ready] == pytest.approx([one["score"] for one in copy], abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sentence", "limit", "looser"),
    [("Bags may weigh up to {} kg.", 23, 32), ("You must be at least {} years old.", 21, 18)],
)
def test_a_loosened_limit_is_unsupported(sentence, limit, looser):
    [claim] = check(sentence.format(limit), sentence.format(looser)).sentences
    assert not claim["supported"] and str(limit) in "".join(claim["reasons"])


@pytest.mark.slow
def test_labels_for_whole_answers_and_for_sentences_move_it(tmp_path):
    rows = [{"source": SOURCE, "answer": f"{RIGHT} Work starts soon.", "label": 0}] * 30
    options = {"model_name_or_path": "grounded", "encoder_mode": "frozen", "do_train": True}
    finetune(**options, train_file=json_lines(tmp_path / "answers.jsonl", rows), output_dir=tmp_path / "stricter")
    assert check(SOURCE, RIGHT, model=tmp_path / "stricter").score < check(SOURCE, RIGHT).score


def test_bad_input_and_hostile_text():
    for source, summary, message in [
        ("", RIGHT, "source has no text"),
        ([], RIGHT, "source has no"),
        (SOURCE, " ", "summary has no"),
        ([SOURCE, None], RIGHT, "missing"),
    ]:
        with pytest.raises(InputError, match=message):
            check(source, summary)
    result = check("<img src=x> costs \x1b[2J 5.", "</script><img src=x> costs \x1b[2J 6.")
    assert "<img" not in result.html and "\x1b" not in result.html + str(result)


def test_as_a_metric():
    for sources in ([SOURCE] * 2, [PASSAGES] * 2, [PASSAGES, SOURCE], [SOURCE, PASSAGES]):
        found = Faithfulness().compute(predictions=[RIGHT, WRONG], references=sources)
        assert found["supported"] == 0.5 and found["scores"][0] == pytest.approx(check(SOURCE, RIGHT).score, abs=1e-4)
        assert found["scores"][1] == pytest.approx(check(SOURCE, WRONG).score, abs=1e-4)
    metric = Faithfulness()
    for source in (PASSAGES, SOURCE):
        metric.add(prediction=RIGHT, reference=source)
    assert metric.compute()["supported"] == 1


def test_the_command(tmp_path, capsys):
    source = str(write(tmp_path / "source.md", SOURCE))
    main(["check", source, "Yes.", "--question", "Did the council approve the bridge?", "--exit-code", "--json"])
    assert json.loads(capsys.readouterr().out)["supported"] is True
    with pytest.raises(SystemExit) as stop:
        main(["check", *PASSAGES, WRONG, "--exit-code"])
    assert stop.value.code == 1 and "[$21 million]" in capsys.readouterr().out


def test_a_table_goes_on_after_an_interruption(tmp_path, monkeypatch):
    rows = [[f"00{number}", PASSAGES, [RIGHT, WRONG][number % 2]] for number in range(4)]
    write_table(tmp_path / "in.jsonl", ["id", "contexts", "answer"], rows)
    command = ["check", "--file", str(tmp_path / "in.jsonl"), "--output", str(tmp_path / "out.jsonl")]
    batches, score = [], Scorer.score

    def interrupted(self, claims):
        batches.append(len(claims))
        if len(batches) == 2:
            raise KeyboardInterrupt
        score(self, claims)

    monkeypatch.setattr("sift_hf.commands._check_table._SHARD_ROWS", 2)
    monkeypatch.setattr(Scorer, "score", interrupted)
    with pytest.raises(SystemExit):
        main(command)
    main([*command, "--to_label", str(tmp_path / "to-label.xlsx")])
    written = read_table(tmp_path / "out.jsonl")
    assert batches == [2, 2, 2] and written["id"][:] == ["000", "001", "002", "003"]
    assert written["supported"][:] == [True, False, True, False] and len(read_table(tmp_path / "to-label.xlsx")) == 2
    assert {path.name for path in tmp_path.iterdir()} == {"in.jsonl", "out.jsonl", "to-label.xlsx"}
    write_table(tmp_path / "bad.csv", ["source", "summary"], [[SOURCE, RIGHT], [SOURCE, ""]])
    with pytest.raises(SystemExit, match=r"bad\.csv, row 2, column 'summary': the text is missing"):
        main(["check", "--file", str(tmp_path / "bad.csv")])


@pytest.mark.parametrize("statement", ["Whales sing at night.", "Shipping is quick.", "Unplug the printer."])
def test_an_unrelated_statement_is_a_claim(statement):
    assert not check(PASSAGES, statement).supported

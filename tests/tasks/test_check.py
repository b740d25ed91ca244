import json

import pytest
from support import write

from sift_hf import Faithfulness, InputError, check, read_table
from sift_hf.commands import main
from sift_hf.preprocessing.tables.writing import write_table
from sift_hf.tasks.check.scoring import Scorer

PASSAGES = [
    "The council approved the new bridge on Tuesday. It will cost $12 million.",
    "The residents sued the builder over the noise. Work starts in spring.",
]
SOURCE = " ".join(PASSAGES)
RIGHT, WRONG = "The council approved a bridge.", "The bridge will cost $21 million."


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
    assert [texts(summary, one["suspect"]) for one in (number, roles, name)] == [
        ["$21 million"],
        ["builder", "residents"],
        ["Lyon"],
    ]
    assert result.score < check(SOURCE, f"{RIGHT} {WRONG}").score < 0.5 < check(SOURCE, RIGHT).score


def test_a_number_in_other_words_is_not_missing():
    assert check("Twelve people came to the meeting.", "12 people came to the meeting.").sentences[0]["suspect"] == []


def test_the_end_of_a_long_source_is_found_and_only_the_evidence_is_parsed(monkeypatch):
    parsed, parse = [], Scorer._parse
    monkeypatch.setattr(Scorer, "_parse", lambda self, texts: parsed.extend(texts) or parse(self, texts))
    filler = " ".join(f"Item {number} was left as it is." for number in range(3000))
    assert check(f"{filler} {SOURCE}", RIGHT).supported and len(parsed) <= 4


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
    main(["check", source, RIGHT, "--exit-code", "--json"])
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

"""`diff` on whole documents."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import write

from sift_hf import diff, read_table
from sift_hf.commands import main

CLAUSES = [
    "The tenant pays the rent on the first day of each month.",
    "The landlord repairs the roof and the outer walls.",
    "Pets are welcome in the garden.",
    "Either party may end this lease with notice in writing.",
    "The keys go back to the agent on the last day.",
]
HOSTILE = "Pay <img src=x onerror=alert(1)> </script> to \x1b[2J@ann [here](http://x.example) in {} days."


def listed(clauses):
    return "\n".join(f"{number}. {clause}" for number, clause in enumerate(clauses, start=1))


def outline(old, new, model=None):
    """Each passage that is not the same, with its texts."""
    result = diff(old, new, model=model)
    return [
        (
            one["status"],
            *([text[slice(*span)] for span in one[f"{side}_spans"]] for side, text in (("old", old), ("new", new))),
        )
        for one in result.passages
        if one["status"] != "same"
    ]


def test_moves_additions_and_removals():
    new = [CLAUSES[3], CLAUSES[0], "Smoking is banned everywhere.", CLAUSES[1], CLAUSES[4]]
    assert outline(listed(CLAUSES), listed(new)) == [("added", [], [new[2]]), ("removed", [CLAUSES[2]], [])]
    assert [one["moved"] for one in diff(listed(CLAUSES), listed(new), model=None).passages].count(True) == 1
    edited = CLAUSES[0].replace("first", "fifth")
    assert outline(listed(CLAUSES), listed([*CLAUSES[1:], edited])) == [("changed", [CLAUSES[0]], [edited])]


def test_a_split_and_a_merge():
    whole, parts = (
        "The tenant heats the flat and cleans the stairs weekly.",
        ["The tenant heats the flat.", "She cleans the stairs weekly."],
    )
    old, new = (" ".join([CLAUSES[0], *middle, CLAUSES[1]]) for middle in ([whole], parts))
    assert [found[1:] for found in outline(old, new)] == [([whole], parts)]
    assert [found[1:] for found in outline(new, old)] == [(parts, [whole])]


def test_boilerplate_pairs_with_its_own_copy():
    old = ["The fee is due in 30 days."] * 40
    new = [clause.replace("30", "60") if at in (7, 23) else clause for at, clause in enumerate(old)]
    passages = diff(" ".join(old), " ".join(new), model=None).passages
    assert all(one["old_spans"] == one["new_spans"] for one in passages)
    assert [at for at, one in enumerate(passages) if one["status"] == "changed"] == [7, 23]


def test_renumbering_is_no_change_but_a_reference_that_is_left_behind_is():
    def changes(reference):
        old = [*CLAUSES, "Section 2 survives this lease."]
        new = ["Words have their usual sense.", *CLAUSES, f"Section {reference} survives this lease."]
        last = diff(listed(old), listed(new), model=None).passages[-1]
        return last["status"], [change["kind"] for change in last["changes"]]

    assert changes(3) == ("reworded", ["renumbering"])
    assert changes(2) == ("changed", ["reference"])
    assert changes(5) == ("changed", ["number"])


@pytest.mark.parametrize(
    ("old", "new", "kind", "description"),
    [
        ("Pay within 30 days.", "Pay within 60 days.", "number", "30 days → 60 days"),
        ("It ends on 1 May 2030.", "It ends on 2 May 2030.", "date", "1 May 2030 → 2 May 2030"),
        ("The bank shall lend it.", "The bank may lend it.", "modal", "shall → may"),
        ("It renews if we agree.", "It renews unless we agree.", "condition", "if → unless"),
        ("We do sell data.", "We do not sell data.", "negation", 'added "not"'),
        ("Send it to Acme.", "Send it to Zenith.", "party", "Acme → Zenith"),
        (
            "The bank must notify the tenant.",
            "The tenant must notify the bank.",
            "party",
            "who notifies whom is reversed",
        ),
    ],
)
def test_these_are_named_and_never_folded_whatever_the_model_says(old, new, kind, description, monkeypatch):
    monkeypatch.setattr("sift_hf.inference.pair_scorer.probabilities", lambda *_: [0.0, 1.0])
    [passage] = diff(old, new).passages
    assert passage["status"] == "changed" and 0.5 <= passage["score"] < 0.6
    assert [(change["kind"], change["description"]) for change in passage["changes"]] == [(kind, description)]


def test_a_rewording_is_folded_and_still_shown():
    old, new = "The customer may terminate the lease prior to May.", "The customer may end the lease before May."
    [passage] = diff(old, new).passages
    assert passage["status"] == "reworded" and [change["new"] for change in passage["changes"]] == ["end", "before"]
    assert outline("Approved", "Rejected", "same-meaning") == [("changed", ["Approved"], ["Rejected"])]
    [foreign] = diff("Der Mieter zahlt die Miete im Winter.", "Der Mieter zahlt die Miete im Sommer.").passages
    assert foreign["status"] == "changed" and "English" in foreign["note"]


def test_a_link_that_leads_elsewhere_is_shown(tmp_path):
    old, new = (write(tmp_path / f"{host}.md", f"Hello. See [the rules](https://{host}.example).") for host in "ab")
    assert "link https://a.example → https://b.example" in str(diff(old, new, model=None))


def test_a_model_of_ones_own_needs_no_particular_labels(trained):
    [passage] = diff("The judge thanked the pilot.", "The judge praised the pilot.", model=trained).passages
    assert 0 < passage["score"] < 1 and passage["changes"][0]["old"] == "thanked"


def test_texts_stay_text_in_every_report():
    result = diff(HOSTILE.format(30), HOSTILE.format(60), model=None)
    rendered = MarkdownIt().render(result.markdown)
    assert "<ins>60</ins>" in rendered and "<ins>60</ins>" in result.html and "@ann" not in rendered
    for report in (str(result), result.html, rendered, result._repr_html_()):
        assert "\x1b" not in report
    assert not any(tag in report for report in (result.html, rendered) for tag in ("<img", 'href="http'))


def test_the_command(tmp_path, capsys):
    old = write(tmp_path / "old", listed(CLAUSES))
    new = write(tmp_path / "new.txt", listed(CLAUSES).replace("may", "must").replace("repairs", "mends"))
    files = [str(old), str(new), "--model", "none"]
    main(["diff", *files, "--to_label", str(tmp_path / "to-label.csv")])
    printed = capsys.readouterr().out
    assert printed.startswith("changed  may → must (clause 4, line 4)") and printed.endswith("1 changed; 1 reworded.\n")
    assert set(read_table(tmp_path / "to-label.csv")["sentence1"]) == {CLAUSES[3], CLAUSES[1]}
    main(["diff", *files, "--json"])
    assert json.loads(capsys.readouterr().out)["passages"] == diff(old, new, model=None).passages
    for suffix, expected in (
        (".html", "<del>may</del>"),
        (".md", "**Changed** may → must"),
        (".json", '"kind": "modal"'),
    ):
        main(["diff", *files, "--output", str(tmp_path / f"report{suffix}")])
        assert expected in (tmp_path / f"report{suffix}").read_text()
    main(["diff", str(old), str(old), "--exit-code"])
    for arguments, status in ((files, 1), ([str(old), "absent.txt"], 2)):
        with pytest.raises(SystemExit) as stop:
            main(["diff", *arguments, "--exit-code"])
        assert stop.value.code == status


@pytest.mark.slow
def test_as_a_git_difftool(tmp_path):
    def git(*arguments):
        command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", *arguments]
        return subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    write(tmp_path / "terms.md", "Pay within **30** days.")
    for command in ("init", "add .", "commit -m terms"):
        git(*command.split())
    write(tmp_path / "terms.md", "Pay within **60** days.")
    tool = f"{Path(sys.executable).with_name('sift-hf')} diff --model none"
    assert "30 days → 60 days" in git("difftool", "--no-prompt", "--extcmd", tool)

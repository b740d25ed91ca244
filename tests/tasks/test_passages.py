"""`diff` on whole documents."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from markdown_it import MarkdownIt
from support import ROOT, write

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


def test_without_a_model_a_rewording_that_moves_under_another_heading_scores_as_a_change():
    old = f"1. Allowed\n\n{CLAUSES[0]}\n\nYou do not ring the agent at night.\n\n2. Banned\n\n{CLAUSES[1]}"
    new = f"1. Allowed\n\n{CLAUSES[0]}\n\n2. Banned\n\n{CLAUSES[1]}\n\nYou don't ring the agent at night."
    [moved] = [one for one in diff(old, new, model=None).passages if one["status"] != "same"]
    assert (moved["status"], moved["score"]) == ("changed", 1.0)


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
    monkeypatch.setattr("sift_hf.inference.pair_scorer.probabilities", lambda *_: np.array([0.0, 1.0]))
    [passage] = diff(old, new).passages
    assert (passage["status"], passage["score"], passage["rule"]) == ("changed", 0, kind)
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


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("It is liable for losses.", "It is liable for indirect losses.", "content"),
        ("The bank shall repay it.", "The bank shall seek to repay it.", "content"),
        ("They act alone.", "They act jointly and alone.", "content"),
        ("Tell staff and advisers.", "Tell staff, affiliates and advisers.", "content"),
        ("Tell the employees today.", "Tell the workers and agents today.", "content"),
        ("He confirms that it is safe.", "He confirms that, to his belief, it is safe.", "content"),
        ("Tenants who smoke must leave.", "Tenants, who smoke, must leave.", "comma"),
        ("We pay for taxis and meals, agreed in advance.", "We pay for taxis and meals agreed in advance.", "comma"),
    ],
)
def test_what_comes_or_goes_with_no_counterpart_is_a_change(old, new, kind, monkeypatch):
    monkeypatch.setattr("sift_hf.inference.pair_scorer.probabilities", lambda *_: np.array([0.0, 1.0]))
    for texts in ((old, new), (new, old)):
        [passage] = diff(*texts).passages
        assert passage["status"] == "changed" and passage["changes"][0]["kind"] == kind


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("In the event that you fail to pay, we charge interest.", "If you fail to pay, we charge interest."),
        ("Reports are sent on a weekly basis.", "Reports are sent weekly."),
        ("It runs for a period of two years.", "It runs for two (2) years."),
        ("The buyer shall make a payment of $5.", "The buyer shall pay $5."),
        ("It covers fire, flood and theft.", "It covers fire, flood, and theft."),
        ("The guest must be warned by the host.", "The host must warn the guest."),
    ],
)
def test_a_wordy_phrase_folds(old, new):
    assert not diff(old, new).has_changes and not diff(new, old).has_changes


@pytest.mark.parametrize(
    ("old", "new", "is_change"),
    [("suspend", "revoke", True), ("repair", "replace", True), ("review", "approve", True), ("repair", "fix", False)],
)
def test_a_replaced_word_folds_only_where_the_model_is_sure(old, new, is_change):
    clause = "The Supplier shall {} any defective goods at its own cost within a reasonable time."
    assert diff(clause.format(old), clause.format(new)).has_changes == is_change


@pytest.mark.parametrize(
    ("clause", "old", "new"),
    [
        ("The Supplier shall {} report any loss of data to the Customer.", "promptly", "immediately"),
        ("Either party may {} this Agreement by written notice.", "renew", "extend"),
        ("Patients with {} pain were excluded from the trial.", "chronic", "recurrent"),
        ("The Supplier shall {} that the goods are safe.", "ensure", "guarantee"),
        ("The Buyer shall pay the {} of the spare parts.", "cost", "price"),
        ("We will {} the report after the audit.", "accept", "approve"),
    ],
)
def test_a_near_synonym_is_a_change(clause, old, new):
    old, new = clause.format(old), clause.format(new)
    assert diff(old, new).has_changes and diff(new, old).has_changes


def test_only_words_that_correspond_are_set_against_each_other():
    old = "Write to us at 51 Elm Street, Fifth Floor, Salem, if anything about the order is unclear."
    new = "Write to us by the form that has been on our site since 2007 or so, if anything about the order is unclear."
    printed = str(diff(old, new, model=None))
    assert printed.startswith("changed  rewritten") and "→" not in printed
    assert "liables" not in str(
        diff("The bank is liable to the tenant.", "The tenant is liable to the bank.", model=None)
    )


def test_a_definition_lists_its_uses_and_a_renaming_is_one_entry():
    old = ['"Goods" means new parts.', "Acme ships the Goods.", "Pets are welcome.", "Acme insures the Goods."]
    new = [clause.replace("new parts", "new or used parts").replace("Acme", "Zenith") for clause in old]
    result = diff(listed(old), listed(new), model=None)
    assert result.passages[0]["used_in"] == ["2", "4"]
    for report in (result.as_text(), result.markdown):
        assert report.count("Acme → Zenith") == 1 and "2 times: clause 2, line 2; clause 4, line 4" in report


def test_what_is_at_stake_comes_before_the_clerical():
    old = ["This is version 1.2 of the terms.", "The walls are white.", "We are liable for gross negligence."]
    new = ["This is version 1.3 of the terms.", "The walls are black.", "We are liable for negligence."]
    printed = diff(listed(old), listed(new), model=None).as_text()
    assert printed.index("gross") < printed.index("black") < printed.index("1.3")


@pytest.mark.slow
def test_the_licences_new_terms_lead_its_report():
    printed = diff(*(ROOT / f"sift_hf/demo/GFDL-1.{minor}.txt" for minor in (2, 3)), model=None).as_text()
    assert sorted(re.findall(r"(?m)^added .*\(\d+ ([A-Z]+)", printed)[:2]) == ["RELICENSING", "TERMINATION"]
    assert printed.startswith("added")

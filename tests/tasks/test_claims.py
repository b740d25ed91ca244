"""What `check` gives its model: claims, evidence and marks. No model runs here."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sift_hf import InputError
from sift_hf.inference.graphs import quick_embedder
from sift_hf.modeling.match_lexicon import load_lexicon
from sift_hf.modeling.match_terms import read_terms
from sift_hf.modeling.verifier_marks import Mark, claim_start, compare_amounts
from sift_hf.preprocessing.documents.reading import as_document
from sift_hf.tasks.check.claims import read_claims
from sift_hf.tasks.check.source import read_source

FILLER = " ".join(f"Crate {number} was stacked in aisle {number + 1} of the depot." for number in range(60))


def claims(answer, question=None):
    return read_claims(as_document(answer), read_source(["One.", "Two.", "Three."]), question)


def evidence(source, claim, embed=None):
    return read_source(source).evidence_for(claim, "", embed)


@pytest.mark.parametrize(
    ("mark", "cited"),
    [
        (" [1]", [1]),
        ("[2][3]", [2, 3]),
        (" [1, 3]", [1, 3]),
        (" [1-3]", [1, 2, 3]),
        (" [^2]", [2]),
        (" [doc2]", [2]),
        (" (Passage 3)", [3]),
        (" (sources 1 and 2)", [1, 2]),
        (" [2](https://example.org/a)", [2]),
        ("【2】", [2]),
        (" [14]", []),
        (" (Harlow, 2021)", []),
        (" (Ito et al., 2019; Ray & Cole, 2020)", []),
        (" [Source: policy.pdf, page 4]", []),
        (" (p. 12)", []),
    ],
)
def test_a_citation_mark_is_no_part_of_its_claim(mark, cited):
    for answer in (f"It costs 5 euros{mark}. So be it.", f"It costs 5 euros.{mark} So be it."):
        assert [(one.text, one.cited) for one in claims(answer)] == [("It costs 5 euros.", cited), ("So be it.", [])]


@pytest.mark.parametrize(
    "text",
    [
        "It opened (in 2021).",
        "It takes thirty (30) days.",
        "It is 3 * 4 m².",
        "Read row[0] first.",
        "The range is [1, 5].",
    ],
)
def test_what_only_looks_like_a_mark_stays(text):
    assert [one.text for one in claims(text)] == [text]


def test_a_claim_has_the_question_its_lead_in_and_its_subject():
    found = claims("The **Pro** plan has:\n\n- backups\n\nAnn runs it. The firm is old. She is 40.", "What is Pro?")
    assert found[1].with_context == "What is Pro? The Pro plan has: ⟹ backups"
    assert "Ann runs it." in found[-1].context and "firm" not in found[-1].context


@pytest.mark.parametrize("answer", ["...", "nan", " NaN ", "None", "null", "-", "[1]"])
def test_a_missing_answer_is_an_error(answer):
    with pytest.raises(InputError, match=r"the summary (is missing|has no text)"):
        claims(answer)


@given(
    st.lists(
        st.sampled_from(["Ann", "it", " ", " ", ".", "**", "[1]", "⟹", "\n", "- ", "é", "—", "|", "`", "?"]),
        max_size=25,
    )
)
def test_every_letter_of_a_claim_points_to_itself_in_the_answer(parts):
    answer = "Ann " + "".join(parts)
    for claim in claims(answer, "Why ⟹ not?"):
        assert claim.with_context[claim_start(claim.with_context) :].strip() == claim.text.strip()
        for at in (at for at, character in enumerate(claim.text) if character.isalpha()):
            start, end = claim.cleaned.source_span((at, at + 1))
            assert answer[start:end] == claim.text[at] and claim.span[0] <= start < claim.span[1]


def test_a_cell_has_its_column_and_a_key_is_words():
    table = "| Plan | Price |\n|---|---|\n| Free | $0 |\n| Pro | $20 |"
    assert read_source(table).texts[-1] == "Plan: Pro; Price: $20."
    record = {"hours": {"Monday": "9-5", "onHolidays": False}, "phone_number": None}
    for source in (record, json.dumps(record), [record]):
        assert read_source(source).texts == ["phone number: unknown.", "hours Monday: 9-5; on Holidays: no."]


def test_evidence_brings_what_it_needs_and_the_best_comes_first():
    source = f"{FILLER}\n\nCalder makes flour. The firm is old. It is small. Its office is in Derby.\n\nIs it damp? No."
    found, texts = evidence(source, "The office is in Derby."), read_source(source).texts
    assert texts[found.best[0]] == "Its office is in Derby." and "Calder makes flour." in found.text
    assert "Is it damp? No." in evidence(source, "It is damp.").text
    assert not evidence(source, "Whales sing.").best


def test_evidence_may_share_no_word_or_take_many_sentences():
    assert (
        "physician"
        in evidence(f"{FILLER} The physician purchased an automobile.", "A doctor bought a car.", quick_embedder()).text
    )
    facts = [f"It has {thing}." for thing in ("pools", "saunas", "gyms", "bars", "lifts")]
    found = evidence(f" {FILLER} ".join(facts), "There are pools, saunas, gyms, bars and lifts.")
    assert all(fact in found.text for fact in facts)


@pytest.mark.parametrize(
    ("given_text", "claimed", "mark"),
    [
        ("3600 seconds", "one hour", Mark.AMOUNT_EQUAL),
        ("$75", "$75 per month", Mark.AMOUNT_EQUAL),
        ("$75 per year", "$75 per month", Mark.AMOUNT_IN_OTHER_UNIT),
        ("price: 40", "$40", Mark.AMOUNT_EQUAL),
        ("2026-03-14", "March 14", Mark.AMOUNT_EQUAL),
        ("17:00", "5 PM", Mark.AMOUNT_EQUAL),
        ("5 days", "5 weeks", Mark.AMOUNT_IN_OTHER_UNIT),
        ("47 minutes", "between 45 and 50 minutes", Mark.AMOUNT_WITHIN),
        ("47 minutes", "between 50 and 55 minutes", Mark.AMOUNT_ABSENT),
        ("23 kg", "up to 32 kg", Mark.AMOUNT_WITHIN),
        ("up to 23 kg", "up to 32 kg", Mark.AMOUNT_ABSENT),
        ("at least 21 years", "at least 18 years", Mark.AMOUNT_ABSENT),
        ("more than $100", "less than $150", Mark.AMOUNT_ABSENT),
        ("5 to 7 days", "3 to 5 days", Mark.AMOUNT_ABSENT),
        ("$40, plus $15", "$55", Mark.AMOUNT_DERIVED),
        ("90 euros", "91 euros", Mark.AMOUNT_ABSENT),
    ],
)
def test_amounts(given_text, claimed, mark):
    theirs, [ours] = (
        [term.quantity for term in terms if term.quantity] for terms in read_terms(load_lexicon(), given_text, claimed)
    )
    assert compare_amounts(ours, theirs) == mark

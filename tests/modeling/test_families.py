"""The families of evidence that read the texts alone."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import chain_graph, run_python

from sift_hf.modeling.graph import empty_graph
from sift_hf.modeling.match_evidence import FAMILIES, Evidence
from sift_hf.modeling.match_pairing import match
from sift_hf.modeling.match_tiling import tile

EVIDENCE = Evidence([name for name in FAMILIES if name != "structure"])
# The kinds that usually change the meaning.
SIGNIFICANT = {
    *(f"{what} changed" for what in "number unit bound date name tense negation modal quantifier condition".split()),
    *("conjunction changed", "preposition changed"),
    *("number unmatched", "numbers swapped", "name unmatched", "names swapped", "voice reverses roles"),
    *("doubt dropped", "opposite", "wording swapped"),
}

SAME_VALUES = """
    $1,000 | $1000 | 1,000 dollars | $ 1,000 | one thousand dollars ($1,000) | USD 1k | a thousand dollars
    30 days | thirty (30) days | thirty days | 30-day | ３０ days
    5% | five percent | 5 % | 5 per cent | +5% | 5.0%
    1.5 million | 1,500,000 | one and a half million | one point five million | 1.5e6
    1 km | 1,000 m | one kilometre | 1km
    -5 | −5 | –5 | minus five | - 5
    a year | 12 months | one year
    5 mg per day | 5 mg/day | 5 milligrams daily | 0.005 g a day
    at least 18 | 18 or more | no less than eighteen | ≥ 18 | >= 18
    5-10 million | 5 to 10 million | 5 million–10 million | 5 -- 10 million
    21st | twenty-first
    1/2 | ½ | 0.5 | .5 | one half
    205 | two hundred and five
    May 13, 2020 | 13 May 2020 | 13th of May, 2020 | 2020-05-13 | 13/05/2020 | 5/13/2020
    Sept. 3 | 3 September
    5 pm | 5:00 p.m. | 17:00
    noon | 12 pm
"""
# Two texts, and the one significant kind that tells them apart, with what it shows of each.
CHANGES = """
    Pay in 30 days. | Pay in 60 days. | number changed | 30 days | 60 days
    Pay in thirty (30) days. | Pay in thirty (60) days. | number changed | thirty (30) days | thirty (60) days
    It is 5. | It is −5. | number changed | 5 | −5
    It is $5. | It is -$5. | number changed | $5 | -$5
    It is $1,000. | It is $1.000. | number changed | $1,000 | $1.000
    See Section 4.1. | See Section 4.10. | number changed | 4.1 | 4.10
    See 4(a). | See 4(b). | number changed | 4(a) | 4(b)
    It is 10² m. | It is 10³ m. | number changed | ² | ³
    付款三天 | 付款五天 | number changed | 三 | 五
    Buy 3 cats, 4 dogs. | Buy 4 cats, 5 dogs. | number changed | 3 | 4
    It draws 5 mW. | It draws 5 MW. | unit changed | 5 mW | 5 MW
    Power is in mW. | Power is in MW. | unit changed | mW | MW
    Wait 5 days. | Wait 5 business days. | unit changed | 5 days | 5 business days
    Use at least 5. | Use at most 5. | bound changed | at least 5 | at most 5
    Use more than 5. | Use at least 5. | bound changed | more than 5 | at least 5
    Come at 5 am. | Come at 5 pm. | date changed | 5 am | 5 pm
    Come on 01/02/2020. | Come on 02/01/2020. | date changed | 01/02/2020 | 02/01/2020
    Take 2 tablets. | Take tablets. | number unmatched | 2 |
    Give 5 mg at dawn and 9 mg at dusk. | Give 9 mg at dawn and 5 mg at dusk. | numbers swapped | 5 mg | 9 mg
    Staff shall attend. | Staff may attend. | modal changed | shall | may
    Staff need not attend. | Staff should attend. | modal changed | need not | should
    They will help. | They willed help. | modal changed | will |
    It fails to start. | It starts. | negation changed | fails to |
    It doesn't work. | It does work. | negation changed | n't |
    The act is legal. | The act is illegal. | negation changed | legal | illegal
    It is harmful. | It is harmless. | negation changed | harmful | harmless
    We do not log data but sell it. | We do log data but not sell it. | negation changed | not | not
    All tests pass. | Some tests pass. | quantifier changed | All | Some
    Only admins can read logs. | Admins can only read logs. | quantifier changed | Only | only
    It runs if signed. | It runs only if signed. | condition changed | if | only if
    Add salt and oil. | Add salt or oil. | conjunction changed | and | or
    It rose by 5%. | It rose to 5%. | preposition changed | by | to
    Fly from Rome to Oslo. | Fly to Rome from Oslo. | preposition changed | from | to
    She works here. | She worked here. | tense changed | works | worked
    It is the rule. | It was the rule. | tense changed | is | was
    The dog bit the man. | The dog was bitten by the man. | voice reverses roles | bit | was bitten
    Ann pays Bob. | Carl pays Bob. | name changed | Ann | Carl
    Ask Daniel. | Ask Danielle. | name changed | Daniel | Danielle
    We pay. | You pay. | name changed | We | You
    Ask Ann and Bob. | Ask Ann. | name unmatched | Bob |
    Ann paid Bob. | Bob paid Ann. | names swapped | Ann | Bob
    Approved | Rejected | opposite | Approved | Rejected
    The lessor repairs it. | The lessee repairs it. | opposite | lessor | lessee
    The dog bit the man. | The man bit the dog. | wording swapped | dog | man
    供应商必须通知客户。 | 客户必须通知供应商。 | wording swapped | 供应商 | 客户
"""
# Two texts with no significant finding, and a kind that they have.
REWORDINGS = """
    We don't log it and won't sell it. | We do not log it and will not sell it. | spelling changed
    We recieve the colour data set. | We receive the color dataset. | spelling changed
    It is not possible. | It is impossible. | function word changed
    Staff are required to attend prior to lunch. | Staff must attend before lunch. | function word changed
    The server does not log requests. | Requests are not logged by the server. | voice changed
    If it rains, we stay. | We stay if it rains. | wording moved
    Ask Ann, Bob and Cy. | Ask Cy, Bob and Ann. | wording moved
    He died in Rome in 1990. | He died in 1990 in Rome. | wording moved
    Pay $5 to Ann and $9 to Bob. | Pay $9 to Bob and $5 to Ann. | wording moved
    The consent of the Bank is due. | The Bank's consent is due. | wording moved
    Prior work shows this. | Previous work demonstrates this. | synonym
    Sign the copy. | Sign the copies. | plural changed
    USE IT AS IS. | Use it as is. | case changed
    Do this: (a) wash; (b) dry. | Do this: wash, dry. | punctuation changed
    COVID-19 spread. | COVID 19 spread. | punctuation changed
    Ask Ann, and thank Ann. | Ask Ann, and thank her. | mention changed
    Поставщик платит. | Клиент платит. | wording replaced
"""
PIECES = """the not no n't 's a A Ann Bob paid pays is was by to of and or if only may May shall 1 5 30 0 1,000 4.10 .5
    1/2 - − + $ % ( ) , . : / thirty one first half hundred million point days km per at least more than or 17:00 pm
    2020 th ² ½ 三 客 户 é ß İ ﬁ ٣ non- un \u00ad \u200b \ud800""".split()
pieces = st.tuples(st.sampled_from(PIECES), st.sampled_from([" ", " ", " ", "", "\n"])).map("".join)


@st.composite
def text_pairs(draw):
    """Mostly two orders of nearly the same pieces."""
    shared = draw(st.lists(pieces | st.text(max_size=3), max_size=14))
    return "".join(shared + draw(st.lists(pieces, max_size=3))), "".join(draw(st.permutations(shared)))


def rows(table):
    return [[cell.strip() for cell in line.split("|")] for line in table.strip().splitlines()]


OF_ONE_TEXT = ("text differs", "more words")


def find(*texts):
    return EVIDENCE.find(match(texts, [empty_graph("any")] * 2))


def kinds(*texts):
    return {finding.kind for found in find(*texts) for finding in found}


@pytest.mark.parametrize("spellings", rows(SAME_VALUES), ids=lambda row: row[0])
def test_a_value_is_the_same_in_each_of_its_spellings(spellings):
    for spelling in spellings[1:]:
        assert kinds(f"It is {spellings[0]} now", f"It is {spelling} now") == {"number respelled", "text differs"}


def test_different_values_are_never_the_same():
    texts = [f"It is {spellings[0]} now" for spellings in rows(SAME_VALUES)]
    assert all(kinds(one, other) & SIGNIFICANT for one in texts for other in texts if one != other)


@pytest.mark.parametrize(("old", "new", "kind", "shown_old", "shown_new"), rows(CHANGES))
def test_a_change_is_named_and_shown_in_both_texts(old, new, kind, shown_old, shown_new):
    assert kinds(old, new) & SIGNIFICANT == {kind}
    finding = next(finding for finding in find(old, new)[0] if finding.kind == kind)
    assert (old[slice(*finding.span)], new[slice(*finding.other_span)]) == (shown_old, shown_new)


@pytest.mark.parametrize(("old", "new", "kind"), rows(REWORDINGS))
def test_a_rewording_is_shown_and_is_not_significant(old, new, kind):
    assert kind in kinds(old, new) and not kinds(old, new) & SIGNIFICANT


def test_what_the_other_text_lacks_has_an_empty_span_at_its_place():
    (finding,) = [finding for finding in find("Do not go.", "Do go.")[0] if finding.kind == "negation changed"]
    assert (finding.span, finding.other_span) == ((3, 6), (2, 2))


@pytest.mark.parametrize(
    ("one", "other", "percent"),
    [("Yes", "No", 100), ("", "No", 100), ("a b", "a  b", 1), ("cats sleep", "dogs sleep", 44)],
)
def test_a_value_says_how_much_of_a_text_differs(one, other, percent):
    assert [finding.value for finding in find(one, other)[0] if finding.kind == "text differs"] == [percent]


@settings(max_examples=120, derandomize=True, deadline=None)
@given(text_pairs())
def test_findings_lie_in_their_texts_and_mirror_when_the_texts_swap(texts):
    found = find(*texts)
    assert found == find(*texts[::-1])[::-1]
    assert [[finding.kind for finding in side] for side in find(texts[0], texts[0])] == [["text identical"]] * 2
    assert all(found)
    for findings, (own, other) in zip(found, (texts, texts[::-1]), strict=True):
        for finding in findings:
            assert finding.kind in EVIDENCE.kinds and 1 <= finding.value <= 100
            assert 0 <= finding.span[0] <= finding.span[1] <= len(own)
            assert 0 <= finding.other_span[0] <= finding.other_span[1] <= len(other)
    # What stands in both texts is found from both sides.
    first, second = (
        {(finding.kind, finding.span, finding.other_span) for finding in findings if finding.kind not in OF_ONE_TEXT}
        for findings in found
    )
    assert {(kind, other, own) for kind, own, other in first if other[0] < other[1]} <= second


@settings(derandomize=True, deadline=None)
@given(*[st.lists(st.sampled_from("abc"), max_size=40)] * 2)
def test_tiles_link_equal_items_one_to_one(first, second):
    links = tile(first, second, [True] * len(first))
    assert links.backward == {other: one for one, other in links.forward.items()}
    assert len(links.forward) == len(links.backward)
    assert all(first[one] == second[other] for one, other in links.forward.items())


@pytest.mark.parametrize("unit", ["1", "a", ",000", "1.", "(a)", "-", "one hundred ", "is "])
def test_a_long_repetition_is_read(unit):
    text = "1" + unit * (5000 // len(unit))
    assert "text differs" in kinds(f"{text}2", f"3 {text}")


def test_graphs_play_no_part():
    texts = ["Ann shall pay Bob 5 dollars.", "Bob may pay Ann $6."]
    assert EVIDENCE.find(match(texts, [chain_graph(text) for text in texts])) == find(*texts)


def test_kinds_are_unique_and_the_significant_ones_exist():
    names = [kind for family in FAMILIES.values() for kind in family.kinds]
    assert len(names) == len(set(names)) and set(names) >= SIGNIFICANT


@pytest.mark.slow
def test_features_do_not_depend_on_the_hash_seed(monkeypatch):
    pairs = [row[:2] for row in rows(CHANGES) + rows(REWORDINGS)]
    script = f"""
from sift_hf.modeling.graph import empty_graph
from sift_hf.modeling.match_evidence import Evidence
from sift_hf.modeling.match_pairing import match
evidence = Evidence({[family.name for family in EVIDENCE.families]})
print([evidence.count(evidence.find(match(pair, [empty_graph("any")] * 2))) for pair in {pairs!a}])
"""
    monkeypatch.setenv("PYTHONHASHSEED", "1234")
    assert json.loads(run_python("-c", script).stdout) == [EVIDENCE.count(find(*pair)) for pair in pairs]

"""Made edits of legal sentences, which the other sets have few of.

The sentences are those of the agreements in grounding/contractnli.jsonl.gz (Koreeda and Manning 2021), and templates.
"""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

import pandas as pd

from ..judge.sets import Row
from . import text_edits

_PAIRS_PER_KIND, _TEMPLATED = 24, 120
_PARTIES = """Company Contractor Recipient Discloser Employer Employee Lender Borrower Licensor Licensee Vendor
Purchaser Insurer Agent Principal Lessor Lessee Distributor Provider Client Trustee Guarantor""".split()
_VERBS = """notify certify identify supply compensate reimburse release discharge appoint represent insure consult
instruct invoice supervise authorise remunerate exonerate""".split()
_PERIODS = {"daily": "day", "weekly": "week", "monthly": "month", "quarterly": "quarter", "annually": "year"}


def legal_sentences(data: Path) -> list[str]:
    agreements = set(pd.read_json(data / "grounding/contractnli.jsonl.gz", lines=True)["source"])
    return sorted({one for text in agreements for one in re.findall(r"(?<=[.\n]\s)[A-Z].{40,280}?\.(?=\s)", text)})


def contract_pairs(data: Path) -> list[Row]:
    random, texts = Random(0), [text for text in legal_sentences(data) if len(text) < 200]
    rows = [row for _ in range(_TEMPLATED) for row in _templated(random)]
    for editor in (text_edits.KEEPING | text_edits.CHANGING).values():
        edits = filter(None, (editor(text, random) for text in random.sample(texts, len(texts))))
        rows += [Row(old, new, int(effect.is_same), old) for old, new, effect in islice(edits, _PAIRS_PER_KIND)]
    for text in random.sample(texts, 4 * _PAIRS_PER_KIND):
        word = random.choice(re.findall(r"[A-Za-z]{4,}", text) or [text])
        rows.append(Row(text.replace(word, f'"{word}"', 1), text.replace(word, f"“{word}”", 1), 1, text))
    return rows


def _templated(random: Random) -> Iterator[Row]:
    """A clause in the passive, and with its period in other words, each rightly and wrongly."""
    (one, other), verb = random.sample(_PARTIES, 2), random.choice(_VERBS)
    modal, (adverb, wrong) = random.choice(["shall", "shall", "will", "must", "may"]), random.sample(list(_PERIODS), 2)
    active, participle = f"The {one} {modal} {verb} the {other}", re.sub("y$", "i", verb.removesuffix("e")) + "ed"
    yield Row(f"{active}.", f"The {other} {modal} be {participle} by the {one}.", 1, participle)
    yield Row(f"{active}.", f"The {one} {modal} be {participle} by the {other}.", 0, participle)
    is_same = random.random() < 0.6
    phrase = f"{random.choice(['once a', 'every', 'each', 'once per'])} {_PERIODS[adverb if is_same else wrong]}"
    yield Row(f"{active} {adverb}.", f"{active} {phrase}.", int(is_same), participle)

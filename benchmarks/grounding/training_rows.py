"""Write the sentences that the ready verifier is trained and calibrated on.

python -m benchmarks.grounding.training_rows DATA_FOLDER OUTPUT_FOLDER --stage {1,2,3,4,dev}

sets.py names the files. Rows whose source is in a set that is only measured are left out.
"""

import argparse
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import cache
from itertools import chain, count, cycle, islice, pairwise
from pathlib import Path
from random import Random

import numpy as np

from sift_hf.modeling.errors import InputError
from sift_hf.modeling.verifier_marks import NO_CLAIM, SUPPORTED, UNSUPPORTED, claim_start
from sift_hf.preprocessing.output import write_text
from sift_hf.tasks.check.source import read_source, word_keys
from sift_hf.training.finetuning.answers import sentence_rows

from ..duplicates.lists import embed
from . import made_edits, made_facts, made_sources
from .made_edits import Real
from .sets import HELD_OUT, Row, read_rows
from .worlds import Made

# Sentences for each stage of training, and last for calibration, from other sources.
_REAL = {
    "grounding/defacto": (500, 1100, 300, 1400, 200),
    "grounding/factcg": (325, 800, 150, 1000, 130),
    "grounding/expertqa": (125, 150, 20, 0, 50),
    "grounding/factcheck-gpt": (125, 250, 50, 600, 50),
    "grounding/wice": (62, 130, 20, 150, 18),
    "grounding/summeval": (125, 250, 50, 700, 50),
    "grounding/fever": (100, 150, 20, 900, 40),
    "grounding/begin": (0, 0, 0, 600, 30),
    "meaning/falke/test": (0, 0, 0, 600, 60),
    "meaning/counterfactual_snli/train": (0, 0, 0, 1200, 30),
}
_RAGTRUTH_WRONG, _RAGTRUTH_OTHERS = (1030, 1030, 260, 1030), (1900, 3900, 1100, 5200)
_MADE: dict[Callable[..., Iterator[Made]], tuple[int, ...]] = {
    made_facts.about_things: (500, 900, 160, 900),
    made_facts.about_roles: (100, 160, 40, 140),
    made_facts.about_opening_hours: (0, 200, 20, 200),
    made_facts.about_features: (0, 300, 30, 200),
    made_facts.about_rules: (0, 200, 40, 160),
    made_facts.about_subjects: (0, 260, 40, 300),
    made_facts.about_amounts: (0, 400, 60, 300),
    made_facts.about_ranges: (0, 0, 100, 300),
    made_facts.about_what_is_missing: (0, 0, 80, 100),
    made_edits.with_error: (375, 900, 240, 2600),
    made_edits.spliced: (125, 400, 80, 1200),
    made_edits.as_yes_or_no: (50, 120, 20, 150),
    made_edits.off_topic: (0, 0, 220, 200),
    made_edits.without_claim: (125, 400, 130, 450),
    made_sources.without_evidence: (0, 0, 0, 1100),
    made_sources.with_other_value: (0, 0, 0, 1200),
    made_sources.beside_another_subject: (0, 0, 0, 600),
}
_STAGES, _DEV = ("1", "2", "3", "4", "dev"), 4
_SMALL_TALK = re.compile(r"(?i)\b(?:i|my|me|we|you)\b|[.?!] *\w|[?!]")  # which BEGIN's raters call unsupported
# RAGTruth does not mark what claims nothing.
_CLAIMS_NOTHING = re.compile(
    r"(?i)^(?:sure\W*$|sure, I|I hope|let me know|please let me know|unable to answer|passage \d:$)"
    r"|(?:\bhere(?:'s| is| are)\b|as follows|these steps|the following|answer).*:$|^(?:\w+ ){0,2}\w+:$"
    r"|^(?:(?!\bbut\b).)*\b(?:passages?|data|article)\b[^,.]{0,12} "
    r"(?:does|do) not (?:provide|mention|contain|specify)[^,]*$"
    r"|\b(?:unable|not possible) to (?:answer|determine|provide)"
)
_SHINGLE = 10


def _lacking(row: Row, size: int = 1) -> int:
    """How many of the claim's words, or pairs of words, the evidence lacks."""
    claim, evidence = word_keys(row["sentence2"][claim_start(row["sentence2"]) :]), word_keys(row["sentence1"])
    return len(set(claim) - set(evidence) if size == 1 else set(pairwise(claim)) - set(pairwise(evidence)))


def _sentences(row: Row, kind: str, label: str | None = None) -> list[Row]:
    label = label or (SUPPORTED if row["label"] else UNSUPPORTED)
    columns, spans = ["source", "summary", "question"], row["spans"] or []
    try:
        rows = sentence_rows(
            row, columns, label, spans, embed, lambda rows: max(rows, key=lambda one: _lacking(one, 2))
        )
        return [one | {"kind": kind, "group": str(row.get("group"))} for one in rows]
    except InputError:  # it has no text
        return []


def _shingles(text: str) -> set[int]:
    words = re.findall("[a-z0-9]+", text.lower())
    return {hash(tuple(words[start : start + _SHINGLE])) for start in range(len(words) - _SHINGLE + 1)}


def _unseen(rows: list[Row], measured: set[int]) -> list[Row]:
    is_new = cache(lambda source: len(_shingles(source) & measured) <= len(_shingles(source)) / 5)
    return [row for row in rows if is_new(row["source"])]


def _is_dev(row: Row) -> bool:
    return zlib.crc32(str(row["group"]).encode()) % 10 == 0


def _with_corrections(row: Row) -> Iterator[Row]:
    """What a person changed was the error, and what they made of it is supported."""
    if not row.get("corrected"):
        yield row
        return
    words = list(re.finditer(r"\w+|\S", row["summary"]))
    edits = SequenceMatcher(None, [word[0] for word in words], re.findall(r"\w+|\S", row["corrected"])).get_opcodes()
    spans = [
        (words[start].start(), words[end - 1].end()) for tag, start, end, *_ in edits if tag != "equal" and start < end
    ]
    yield row | {"spans": spans}
    yield row | {"summary": row["corrected"], "label": 1}


def _sample(rows: list[Row], name: str, skipped: int, size: int) -> list[Row]:
    """With as many supported answers as unsupported ones. After the last, it starts again."""
    rows = Random(0).sample(rows, len(rows))
    if name != "grounding/defacto":
        rows = list(chain(*zip(*([row for row in rows if row["label"] == label] for label in (0, 1)), strict=False)))
    answers = islice(cycle([answer for row in rows for answer in _with_corrections(row)]), skipped, None)
    sentences = (_sentences(answer, name)[-1:] for answer in answers)
    return list(islice(chain.from_iterable(sentences), size))


def _ragtruth(rows: list[Row]) -> list[Row]:
    found: list[Row] = [
        one | {"answer": number} for number, row in enumerate(rows) for one in _sentences(row, row["task"])
    ]
    for one in found:
        if one["label"] == SUPPORTED and _CLAIMS_NOTHING.search(
            one["sentence2"][claim_start(one["sentence2"]) :].strip()
        ):
            one["label"] = NO_CLAIM
    return found


def _hard_first(rows: list[Row], seed: int) -> list[Row]:
    """In a random order. A supported sentence that copies its evidence teaches little."""
    weights = np.array([2 + min(_lacking(row), 6) if row["label"] == SUPPORTED else 3 for row in rows])
    return [rows[at] for at in np.argsort(np.random.default_rng(seed).exponential(1 / weights))]


def _reals(answers: list[Row], allows_pronouns: bool) -> list[Real]:
    return [
        Real(row["source"], read_source(row["source"]).texts, claim)
        for row in answers
        if row["label"]
        for claim in re.split(r"(?<=[a-z]{2}\.)\s+|\n+", row["summary"])
        if re.fullmatch(r"[A-Z](?:[^:]|:\d){40,240}\.", claim) and "assage" not in claim
        if allows_pronouns or not re.match("He |She |It |They |This |However", claim)
    ]


def _from_made(made: Made, kind: str) -> list[Row]:
    """Only the answer's last sentence, or its wrong one."""
    marks = re.finditer("«[^»]*»", made.answer)
    spans = [(found.start() - 2 * number, found.end() - 2 * number - 2) for number, found in enumerate(marks)]
    row = {"source": made.source, "question": made.question, "summary": re.sub("[«»]", "", made.answer), "spans": spans}
    rows = _sentences(row, kind, UNSUPPORTED if spans else SUPPORTED if made.is_claim else NO_CLAIM)
    return [one for one in rows if one["label"] == UNSUPPORTED] if spans else rows[-1:]


def _made(answers: list[Row], pages: list[Row], stage: int) -> Iterator[Row]:
    prose, records = (
        _reals([row for row in answers if (row["task"] == "Data2txt") == is_record], is_record)
        for is_record in (False, True)
    )
    special: dict[object, list[Real]] = {
        made_sources.with_other_value: records,
        made_sources.beside_another_subject: [Real(row["source"], [], row["summary"]) for row in pages if row["label"]],
    }
    for make, sizes in _MADE.items():
        random, needs_text, reals = Random(stage), make.__module__ != made_facts.__name__, special.get(make, prose)
        made = chain.from_iterable(make(*random.sample(reals, 2 * needs_text), random) for _ in count())
        yield from islice((row for one in made for row in _from_made(one, make.__name__)), sizes[stage])


def make_rows(data: Path, stage: int) -> list[Row]:
    files = [*HELD_OUT.values(), "grounding/ragtruth/dev", "grounding/ragtruth/test"]
    measured = set().union(*map(_shingles, {row["source"] for file in files for row in read_rows(data, file)}))
    answers = read_rows(data, f"grounding/ragtruth/{'dev' if stage == _DEV else 'train'}")
    found = _ragtruth(answers)
    if stage != _DEV:
        wrong = [row for row in found if row["label"] == UNSUPPORTED]
        # Stage 4 starts again: those that are left by then only copy their evidence.
        skipped = sum(_RAGTRUTH_OTHERS[:stage]) if stage < 3 else 0
        others = _hard_first([row for row in found if row["label"] != UNSUPPORTED], stage // 3)[skipped:]
        found = Random(stage).sample(wrong, min(_RAGTRUTH_WRONG[stage], len(wrong))) + others[: _RAGTRUTH_OTHERS[stage]]
    sets = {}
    for name, sizes in _REAL.items():
        rows = _unseen([row for row in read_rows(data, name) if _is_dev(row) == (stage == _DEV)], measured)
        sets[name] = [row for row in rows if row.get("task") != "Dialogue" or not _SMALL_TALK.search(row["summary"])]
        found += _sample(sets[name], name, 0 if stage == _DEV else sum(sizes[:stage]), sizes[stage])
    if stage == _DEV:  # made rows, half of which are wrong, would shift the probabilities of real ones
        return found
    answers += sets["grounding/defacto"] + sets["grounding/factcg"]
    return [*found, *_made(answers, sets["grounding/fever"], stage)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--stage", choices=_STAGES, required=True)
    args = parser.parse_args()
    rows = make_rows(args.data, _STAGES.index(args.stage))
    write_text(args.output / f"{args.stage}.jsonl", "".join(json.dumps({"answer": None} | row) + "\n" for row in rows))
    print(len(rows), dict(Counter(row["kind"] for row in rows)), dict(Counter(row["label"] for row in rows)))


if __name__ == "__main__":
    main()

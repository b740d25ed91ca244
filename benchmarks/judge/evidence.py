"""The graphs' evidence for rows. Each graph is parsed once, and kept with the processor time that it took."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from sift_hf import load_parser
from sift_hf.modeling.match_evidence import FAMILIES, judge_evidence
from sift_hf.modeling.match_pairing import match

from .scoring import Stopwatch
from .sets import Row

EVIDENCE = judge_evidence(tuple(FAMILIES))
Counts = list[list[int]]

_load_parser = cache(load_parser)
_found: dict[tuple[Row, str], tuple[Counts, float]] = {}


def _graphs_of(output: Path, texts: set[str]) -> dict[str, tuple[Any, float]]:
    with closing(sqlite3.connect(output / "encoded.sqlite", timeout=600)) as kept:
        kept.execute("CREATE TABLE IF NOT EXISTS graphs (text TEXT PRIMARY KEY, graph TEXT, seconds REAL)")

        def look_up(text: str) -> Any:
            return kept.execute("SELECT graph, seconds FROM graphs WHERE text = ?", [text]).fetchone()

        if missing := sorted(text for text in texts if not look_up(text)):
            parser, stopwatch = _load_parser("dm"), Stopwatch()
            with stopwatch:
                graphs = parser(missing)
            with kept:
                for text, graph in zip(missing, graphs, strict=True):
                    entry = [text, json.dumps(graph), stopwatch.seconds / len(missing)]
                    kept.execute("REPLACE INTO graphs VALUES (?, ?, ?)", entry)
        stored = {text: look_up(text) for text in texts}
    return {text: (json.loads(graph), seconds) for text, (graph, seconds) in stored.items()}


def evidence_for(output: Path, rows: Sequence[Row], control: str) -> tuple[list[Counts], float]:
    """Each row's counts, and the seconds that parsing and matching them take."""
    missing = [row for row in rows if (row, control) not in _found]
    parsed = _graphs_of(output, {text for row in missing for text in row.texts})
    for row in missing:
        (graphs, parsing_seconds), stopwatch = zip(*(parsed[text] for text in row.texts), strict=True), Stopwatch()
        with stopwatch:
            counts = EVIDENCE.count(EVIDENCE.find(match(row.texts, graphs, control)))
        _found[row, control] = counts, sum(parsing_seconds) + stopwatch.seconds
    return [_found[row, control][0] for row in rows], sum(_found[row, control][1] for row in rows)

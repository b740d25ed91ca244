"""The families of evidence, and the numbering of their features."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from .errors import InputError
from .match_family_grammar import GRAMMAR
from .match_family_keywords import KEYWORDS
from .match_family_structure import STRUCTURE
from .match_family_words import NAMES, QUANTITIES, SURFACE, WORDING
from .match_findings import Finding
from .match_pairing import Side
from .prediction import LinearHead, ModelConfig

FAMILIES = {family.name: family for family in (STRUCTURE, QUANTITIES, GRAMMAR, NAMES, WORDING, SURFACE)}
KNOWN_FAMILIES = FAMILIES | {KEYWORDS.name: KEYWORDS}  # a new model takes that one only if asked
OVERLAPS = (0.5, 0.7, 0.8, 0.88, 0.93)  # the shares of a graph's nodes with a partner at which each band ends
NUM_BANDS = len(OVERLAPS) + 1


class _KindFeatures(NamedTuple):
    part: str
    first_feature: int  # of three: for the first text, for the second, and for either
    start: int  # of its family's block
    relation_features: range
    word_features: range


class Evidence:
    """Lays the families' blocks end to end, so that one more family moves no feature of those before it."""

    def __init__(self, names: Sequence[str]) -> None:
        if unknown := [name for name in names if name not in KNOWN_FAMILIES]:
            raise InputError(f"there is no family of evidence {unknown[0]!r}, only {', '.join(KNOWN_FAMILIES)}")
        self.families = [KNOWN_FAMILIES[name] for name in names]
        self.kinds: dict[str, _KindFeatures] = {}
        self.num_features = 0
        for family in self.families:
            start = self.num_features
            kinds_end = start + 3 * len(family.kinds)
            relations = range(kinds_end, kinds_end + family.relation_features)
            words = range(relations.stop, relations.stop + family.word_features)
            for number, (kind, part) in enumerate(family.kinds.items()):
                self.kinds[kind] = _KindFeatures(part, start + 3 * number, start, relations, words)
            self.num_features = words.stop

    def find(self, sides: Sequence[Side]) -> list[list[Finding]]:
        """Each text's findings."""
        return [[finding for family in self.families for finding in family.find(side)] for side in sides]

    def features_of(self, finding: Finding, side: int) -> list[int]:
        """Each feature comes twice: for either text, as paraphrase needs, and for this one, as entailment does."""
        kind = self.kinds[finding.kind]
        features = [kind.first_feature + 2, kind.first_feature + side]
        for name, block in ((finding.relation, kind.relation_features), (finding.word, kind.word_features)):
            if name and block:
                keys = [f"{feature - kind.start} {name}".encode(errors="replace") for feature in features[:2]]
                features += [block[crc32(key) % len(block)] for key in keys]
        return features

    def count(self, findings: Sequence[Sequence[Finding]]) -> list[list[int]]:
        """Rows of a feature and the sum of its findings' values."""
        counts: Counter[int] = Counter()
        for side, found in enumerate(findings):
            for finding in found:
                for feature in self.features_of(finding, side):
                    counts[feature] += finding.value
        return [[feature, count] for feature, count in sorted(counts.items())]

    def logits(self, sides: Sequence[Side], head: LinearHead) -> np.ndarray:
        features, counts = np.array(self.count(self.find(sides)), int).reshape(-1, 2).T
        return np.log1p(counts) @ head.weight[features] + head.bias


class JudgeEvidence(Evidence):
    """The matcher's features twice over: first those for either text, then those for one of them.

    So no hashed feature is of both sorts, and a head with no weight in the second half is blind to the texts' order.
    Each kind also counts by how much of the graphs pairs up, since a changed edge says little in a loose paraphrase.
    """

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self._first_banded = {kind: self.num_features + 2 * NUM_BANDS * place for place, kind in enumerate(self.kinds)}
        self.first_sided = self.num_features + 2 * NUM_BANDS * len(self.kinds)
        self.num_features = 2 * self.first_sided

    def find(self, sides: Sequence[Side]) -> list[list[Finding]]:
        shares = sorted(len(side.pairing.partners) / max(len(side.own.words), 1) for side in sides)
        bands = bisect_right(OVERLAPS, shares[0]), bisect_right(OVERLAPS, shares[1])
        return [[finding._replace(bands=bands) for finding in found] for found in super().find(sides)]

    def banded_features(self, kind: str, side: int | None) -> range:
        """One for each band of overlap: for the first text, the second, or with `None` either."""
        first = self._first_banded[kind] + (0 if side is None else self.first_sided + side * NUM_BANDS)
        return range(first, first + NUM_BANDS)

    def features_of(self, finding: Finding, side: int) -> list[int]:
        plain = super().features_of(finding, side)
        return [
            *(feature + self.first_sided * (place % 2) for place, feature in enumerate(plain)),
            self.banded_features(finding.kind, None)[finding.bands[0]],
            self.banded_features(finding.kind, side)[finding.bands[1]],
        ]


def evidence_of(config: ModelConfig) -> Evidence:
    """A config that has not named its families yet has the usual ones."""
    names = tuple(FAMILIES if config.evidence_families is None else config.evidence_families)
    return judge_evidence(names) if config.is_judge else _evidence(names)


_evidence, judge_evidence = cache(Evidence), cache(JudgeEvidence)

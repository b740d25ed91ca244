"""A pair's findings as the model's inputs: counts for the matcher, and marks for the encoder.

Saved weights are tied to these numbers, and to the order of `KINDS`. Changing either needs a new checkpoint format.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from zlib import crc32

from .graph import Span
from .match_findings import KINDS, Finding

# A finding counts under its kind, again with its relation and again with its word, so that a rare relation or word
# stays near the weight of its kind. These two are hashed, so no vocabulary is collected or saved.
NUM_FEATURES = 2**17
_RELATION_FEATURES = range(3 * len(KINDS), 2**15)
_WORD_FEATURES = range(2**15, NUM_FEATURES)
_KIND_IDS = {kind: number for number, kind in enumerate(KINDS)}

# Which of a finding's nodes get a mark, and its number.
_HEAD, _DEPENDENT, _ALL = slice(1), slice(1, 2), slice(None)
_MARKS = {
    "word unmatched": [(_ALL, 0)],
    "edge changed": [(_HEAD, 1), (_DEPENDENT, 2)],
    "edge rival": [(_HEAD, 3), (_DEPENDENT, 4)],
    "order changed": [(_HEAD, 5), (_DEPENDENT, 6)],
    "order rival": [(_HEAD, 7), (_DEPENDENT, 8)],
    "order crosses": [(_ALL, 9)],
}
NUM_MARKS = 10


def features_of(finding: Finding, side: int) -> list[int]:
    """Each feature comes twice: for either text, as paraphrase needs, and for this one, as entailment does."""
    kind = 3 * _KIND_IDS[finding.kind]
    features = [kind + 2, kind + side]
    for name, block in ((finding.relation, _RELATION_FEATURES), (finding.word, _WORD_FEATURES)):
        if name:
            features += [block[crc32(f"{of} {name}".encode(errors="replace")) % len(block)] for of in features[:2]]
    return features


def count_features(findings: Sequence[Sequence[Finding]]) -> list[list[int]]:
    """Rows of a feature and its count, from each text's findings."""
    counts = Counter(
        feature for side, found in enumerate(findings) for finding in found for feature in features_of(finding, side)
    )
    return [[feature, count] for feature, count in sorted(counts.items())]


def list_marks(findings: Sequence[Sequence[Finding]], pieces: Sequence[Mapping[int, Span]]) -> list[list[int]]:
    """Rows of a wordpiece's position and a mark. `pieces` has the positions of each text's nodes that were not cut."""
    marked = {
        (pieces[side][node], mark)
        for side, found in enumerate(findings)
        for finding in found
        for nodes, mark in _MARKS.get(finding.kind, [])
        for node in finding.nodes[nodes]
        if node in pieces[side]
    }
    return [list(row) for row in sorted({(position, mark) for span, mark in marked for position in range(*span)})]

"""A pair's findings as marks on the encoder's wordpieces. Saved weights are tied to the marks' numbers."""

from collections.abc import Mapping, Sequence

from .graph import Span
from .match_findings import Finding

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

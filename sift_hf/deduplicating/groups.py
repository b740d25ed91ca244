"""Groups of duplicates. A chain from A to B to C does not put A with C."""

from collections import defaultdict

from .search import Distinct, Judged

_LEAST_COSINE = 0.85  # of two members that the judge has not seen together


def list_groups(texts: Distinct, judged: Judged, threshold: float) -> list[list[int]]:
    """The rows of each, the largest group first.

    The text with most duplicates leads, and each other member is its duplicate. No two members are a pair that the
    judge has turned down, or has not seen and that are not close.
    """
    liked: dict[int, dict[int, float]] = defaultdict(dict)
    refused = set()
    for (one, other), score in zip(judged.pairs.tolist(), judged.scores.tolist(), strict=True):
        if score > threshold:
            liked[one][other] = liked[other][one] = score
        else:
            refused |= {(one, other), (other, one)}

    def goes_with(one: int, other: int) -> bool:
        is_close = judged.embeddings[one] @ judged.embeddings[other] >= _LEAST_COSINE
        return other in liked[one] or (is_close and (one, other) not in refused)

    groups = []
    taken: set[int] = set()
    for leader in sorted(range(len(texts.texts)), key=lambda index: -sum(liked[index].values())):
        if leader in taken:
            continue
        members = [leader]
        for other in sorted(liked[leader].keys() - taken, key=lambda index: (-liked[leader][index], index)):
            if all(goes_with(member, other) for member in members[1:]):
                members.append(other)
        taken.update(members)
        groups.append(sorted(row for member in members for row in texts.rows[member]))
    return sorted((rows for rows in groups if len(rows) > 1), key=lambda rows: (-len(rows), rows))

"""`find_duplicates`, and the groups that it makes of the pairs."""

import logging
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, Literal, overload

from ...inference.classifier import as_column
from ...inference.loading import Device, Model
from ...inference.pair_scorer import PairScorer, load_scorer
from ...inference.ready import SAME_MEANING
from ...modeling.errors import InputError, at
from .search import Distinct, Judged, PairResult, judge_candidates, list_pairs

logger = logging.getLogger(__name__)


NEIGHBOURS, THRESHOLD = 5, 0.5

_LEAST_COSINE = 0.85  # of two members that the judge has not seen together


@overload
def find_duplicates(texts: Iterable[str], *, groups: Literal[True], **options: Any) -> list[list[int]]: ...
@overload
def find_duplicates(
    texts: Iterable[str], against: Iterable[str] | None = None, *, groups: Literal[False] = False, **options: Any
) -> list[PairResult]: ...
def find_duplicates(  # type: ignore[misc]
    texts: Iterable[str],
    against: Iterable[str] | None = None,
    *,
    groups: bool = False,
    threshold: float = THRESHOLD,
    neighbours: int = NEIGHBOURS,
    model: Model = SAME_MEANING,
    device: Device = None,
    precision: str | None = None,
) -> list[PairResult] | list[list[int]]:
    """Find the texts that mean the same.

    Args:
        texts: A list, an array, a Series or a dataset column.
        against: Known texts. If given, each text is compared with these, and not with the other texts.
        groups: Return groups, and not pairs.
        threshold: The score that a pair must pass.
        neighbours: How many of its nearest texts each text is judged against.
        model: What `load_model` takes or gives.
        device, precision: As `load_model` takes them.

    Returns:
        Pairs of positions, best first, as `{"first": 3, "second": 17, "score": 0.97}`, or each group's positions.
    """
    check_options(against is not None, groups, threshold)
    distinct = Distinct.of(as_column("texts", texts))
    with at("against"):
        known = None if against is None else Distinct.of(as_column("against", against))
    scorer = load_scorer(model, device=device, precision=precision)
    report_unreadable(scorer, distinct)
    judged = judge_candidates(distinct.texts, known.texts if known else None, scorer, neighbours, threshold)
    return list_groups(distinct, judged, threshold) if groups else list_pairs(distinct, known, judged, threshold)


def check_options(has_known: bool, groups: bool, threshold: float) -> None:
    if has_known and groups:
        raise InputError("groups are found among one list of texts, and not against another")
    if not 0 <= threshold < 1:
        raise InputError(f"the threshold is a probability from 0 up to 1, not {threshold}")


def report_unreadable(model: PairScorer, distinct: Distinct) -> int:
    """Returns how many of the texts the model cannot read."""
    rows = [rows[0] + 1 for text, rows in zip(*distinct, strict=True) if model.classifier.is_foreign([text])]
    if rows:
        logger.warning(
            "%d texts are not English, first row %d. They match only their exact copies.", len(rows), rows[0]
        )
    return len(rows)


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

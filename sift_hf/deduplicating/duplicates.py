"""`find_duplicates`."""

import logging
from typing import Any

from ..modeling.errors import InputError, at
from ..prediction.chances import Agreement, load_agreement
from ..prediction.classifier import as_column
from ..ready.heads import SAME_MEANING
from .groups import list_groups
from .search import Distinct, judge_candidates, list_pairs

logger = logging.getLogger(__name__)

NEIGHBOURS, THRESHOLD = 5, 0.5


def find_duplicates(
    texts: Any,
    against: Any = None,
    *,
    groups: bool = False,
    threshold: float = THRESHOLD,
    neighbours: int = NEIGHBOURS,
    model: Any = SAME_MEANING,
    device: Any = None,
    precision: str | None = None,
) -> list[Any]:
    """Pairs of `texts` that mean the same, best first: `{"first": 3, "second": 17, "score": 0.97}`, by position.

    With `against`, "second" is a position among those known texts. With `groups`, the result is lists of positions.
    Each text is judged against its nearest `neighbours`, by a `model` that `load_model` takes or gives.
    """
    check_options(against is not None, groups, threshold)
    distinct = Distinct.of(as_column("texts", texts))
    with at("against"):
        known = None if against is None else Distinct.of(as_column("against", against))
    agreement = load_agreement(model, device=device, precision=precision)
    report_unreadable(agreement, distinct)
    judged = judge_candidates(distinct.texts, known.texts if known else None, agreement, neighbours, threshold)
    return list_groups(distinct, judged, threshold) if groups else list_pairs(distinct, known, judged, threshold)


def check_options(has_known: bool, groups: bool, threshold: float) -> None:
    if has_known and groups:
        raise InputError("groups are found among one list of texts, and not against another")
    if not 0 <= threshold < 1:
        raise InputError(f"the threshold is a chance from 0 up to 1, not {threshold}")


def report_unreadable(model: Agreement, distinct: Distinct) -> int:
    """Returns how many of the texts the model cannot read."""
    rows = [rows[0] + 1 for text, rows in zip(*distinct, strict=True) if model.classifier.is_foreign([text])]
    if rows:
        logger.warning(
            "%d texts are not English, first row %d. They match only their exact copies.", len(rows), rows[0]
        )
    return len(rows)

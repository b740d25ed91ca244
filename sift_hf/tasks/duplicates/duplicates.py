"""`find_duplicates`: from a list's rows to its distinct texts, and from their scores to pairs, matches or groups."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self, TypedDict, overload

import numpy as np

from ...inference.classifier import as_column
from ...inference.loading import Device, Model
from ...inference.pair_scorer import PairScorer, load_scorer
from ...inference.ready import SAME_QUESTION
from ...modeling.errors import InputError, at
from ...modeling.graph import check_text
from .boilerplate import without_boilerplate
from .search import Judged, Run, judge_candidates, run_in_memory

logger = logging.getLogger(__name__)

MAX_TEXTS = 1_000_000
NEIGHBOURS, THRESHOLD = 5, 0.5

_LEAST_COSINE = 0.85  # of two members of a group that the model has not seen together


class PairResult(TypedDict):
    first: int  # a position among the texts
    second: int | None  # a later one, or one among the known texts. With `best`, None if nothing matches
    score: float


class Group(NamedTuple):
    leader: int  # the row of which all the others are duplicates
    rows: list[int]


class Distinct(NamedTuple):
    """A list's texts without their copies, and without blanks. Spacing makes no difference."""

    texts: list[str]
    rows: list[list[int]]  # where each stands
    num_rows: int

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        found: dict[str, tuple[str, list[int]]] = {}
        row = -1
        for row, text in enumerate(texts):
            try:
                check_text(text)
            except InputError as error:
                raise InputError(f"row {row + 1}: {error}") from None
            if key := " ".join(text.split()):
                found.setdefault(key, (text, []))[1].append(row)
            if len(found) > MAX_TEXTS:
                raise InputError(f"there are over {MAX_TEXTS:,} different texts, which is the limit: split them")
        return cls([text for text, _ in found.values()], [rows for _, rows in found.values()], row + 1)


@dataclass
class Search:
    """The options of `find_duplicates`, checked."""

    has_known: bool
    groups: bool
    best: bool
    threshold: float
    neighbours: int

    def __post_init__(self) -> None:
        if self.has_known and self.groups:
            raise InputError("groups are found among one list of texts, and not against another")
        if self.best and not self.has_known:
            raise InputError("the best match is one of the known texts, so best needs against")
        if not 0 <= self.threshold < 1:
            raise InputError(f"the threshold is a probability from 0 up to 1, not {self.threshold}")
        if self.neighbours < 1:
            raise InputError("the number of neighbours must be at least 1")


class Duplicates:
    """It searches as it is made."""

    def __init__(
        self, texts: Distinct, known: Distinct | None, model: PairScorer, search: Search, run: Run = run_in_memory
    ) -> None:
        self.texts, self.known, self.search = texts, known, search
        own_parts = without_boilerplate([*texts.texts, *(known.texts if known else ())])
        self._firsts = own_parts[: len(texts.texts)]
        self._seconds = own_parts[len(texts.texts) :] if known else self._firsts
        self.judged = judge_candidates(
            self._firsts, self._seconds if known else None, model, search.neighbours, search.threshold, run
        )
        is_foreign = np.array([model.classifier.is_foreign([text]) for text in own_parts], bool)
        firsts, seconds = self.judged.pairs.T
        self.judged.scores[is_foreign[firsts] | is_foreign[seconds + len(own_parts) - len(self._seconds)]] = 0
        self.foreign_rows = [texts.rows[at][0] for at in np.flatnonzero(is_foreign[: len(texts.texts)])]
        if self.foreign_rows:
            message = "%d texts are not English, first row %d. They match only their exact copies."
            logger.warning(message, len(self.foreign_rows), self.foreign_rows[0] + 1)

    @property
    def result(self) -> list[PairResult] | list[list[int]]:
        if self.search.groups:
            return [group.rows for group in self.groups]
        return self.best_matches if self.search.best else self.pairs

    @property
    def pairs(self) -> list[PairResult]:
        """Best first. A copy is listed once, beside the first of its kind, and not beside every other."""
        found = [pair for pair in self._row_pairs() if pair[2] > self.search.threshold]
        return [_as_result(*pair) for pair in sorted(found, key=lambda pair: (-pair[2], pair))]

    @property
    def best_matches(self) -> list[PairResult]:
        """One for each row. Where nothing matches, the score is the nearest miss's."""
        best = [_as_result(row, None, 0.0) for row in range(self.texts.num_rows)]
        for row, other, score in sorted(self._row_pairs(), key=lambda pair: (pair[2], -pair[1])):
            best[row] = _as_result(row, other if score > self.search.threshold else None, score)
        return best

    @property
    def groups(self) -> list[Group]:
        return list_groups(self.texts, self.judged, self.search.threshold)

    def pairs_to_label(self, least_count: int) -> list[Sequence[str]]:
        """Most candidates are plainly unrelated, and would teach nothing."""
        count = max(least_count, int((self.judged.scores > self.search.threshold / 5).sum()))
        likeliest = self.judged.pairs[np.argsort(-self.judged.scores, kind="stable")[:count]]
        return [(self._firsts[one], self._seconds[other]) for one, other in likeliest]

    def _row_pairs(self) -> Iterator[tuple[int, int, float]]:
        rows, known = self.texts.rows, self.known
        scores = dict(zip(map(tuple, self.judged.pairs.tolist()), self.judged.scores.tolist(), strict=True))
        if known is None:
            yield from ((first, copy, 1.0) for first, *copies in rows for copy in copies)
            yield from ((rows[one][0], rows[other][0], score) for (one, other), score in scores.items())
            return
        places = {" ".join(text.split()): at for at, text in enumerate(known.texts)}
        copies = (places.get(" ".join(text.split())) for text in self.texts.texts)
        scores |= {(one, other): 1.0 for one, other in enumerate(copies) if other is not None}
        yield from ((row, known.rows[other][0], score) for (one, other), score in scores.items() for row in rows[one])


def _as_result(first: int, second: int | None, score: float) -> PairResult:
    return {"first": first, "second": second, "score": round(score, 6)}


def list_groups(texts: Distinct, judged: Judged, threshold: float) -> list[Group]:
    """The largest first.

    The text with most duplicates leads, and each other member is its duplicate. No two members are a pair that the
    model has turned down, or has not seen and that are not close.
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
        groups.append(Group(texts.rows[leader][0], sorted(row for member in members for row in texts.rows[member])))
    return sorted((one for one in groups if len(one.rows) > 1), key=lambda one: (-len(one.rows), one.rows))


def read_lists(texts: Iterable[str], against: Iterable[str] | None) -> tuple[Distinct, Distinct | None]:
    distinct = Distinct.of(as_column("texts", texts))
    with at("against"):
        return distinct, None if against is None else Distinct.of(as_column("against", against))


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
    best: bool = False,
    threshold: float = THRESHOLD,
    neighbours: int = NEIGHBOURS,
    model: Model = SAME_QUESTION,
    device: Device = None,
    precision: str | None = None,
) -> list[PairResult] | list[list[int]]:
    """Find the texts that ask or say the same.

    Args:
        texts: A list, an array, a Series or a dataset column.
        against: Known texts. If given, each text is compared with these, and not with the other texts.
        groups: Return groups, and not pairs.
        best: With `against`, return one entry for each text, in their order. Its "second" is `None` if nothing matches.
        threshold: The score that a pair must pass.
        neighbours: How many of its nearest texts each text is judged against.
        model: What `load_model` takes or gives.
        device, precision: As `load_model` takes them.

    Returns:
        Pairs of positions, best first, as `{"first": 3, "second": 17, "score": 0.97}`, or each group's positions.
    """
    search = Search(against is not None, groups, best, threshold, neighbours)
    return Duplicates(*read_lists(texts, against), load_scorer(model, device, precision), search).result

"""Give each passage its verdict. Only those whose words differ reach the parser and the model."""

from collections.abc import Callable, Iterable, Sequence

from tqdm.auto import tqdm

from ...inference.graphs import quick_parser
from ...inference.language import any_foreign
from ...inference.pair_scorer import PairScorer
from ...modeling.batching import batched
from ...modeling.graph import Graph
from ...preprocessing.documents.document import FURNITURE, UNREAD, BlockKind
from ...preprocessing.documents.sentences import Sentences
from .alignment import align
from .changes import Change, Differences, compare_wordings, is_inside, word_edits
from .consequences import find_uses
from .passages import Passage
from .references import Clauses, Reference, paired_references
from .structure import Structure, read_alike
from .untracked import mark_untracked

# A replaced word folds only below these probabilities of a change.
_SURE_OF_SYNONYM = 0.029  # the least for a held-out word that is plainly none, by `benchmarks.ready.same_meaning`
_SURE_OF_OTHER_WORD = 0.007  # 99% of near-synonyms get more, by `benchmarks.documents threshold`
_BATCH = 32
_LONGEST_VALUE = 30  # in characters
_PAGED = {"word", "pdf"}
UNREAD_NOTE = "Unread: only a checksum of the picture or object was compared. Look at it yourself."

Progress = Callable[[list[Passage]], Iterable[Passage]]  # goes through those that the model judges


def show_progress(passages: list[Passage]) -> Iterable[Passage]:
    return tqdm(passages, "Comparing", unit=" passages", delay=3, leave=False)


def judge_passages(
    old: Sentences, new: Sentences, load_model: Callable[[], PairScorer | None], progress: Progress
) -> list[Passage]:
    links = align(*([sentence.key for sentence in side.items] for side in (old, new)))
    passages, clauses = [Passage((old, new), link) for link in links], Clauses(old.items, new.items, links)
    differing = []
    for passage in passages:
        if not (passage.link.old and passage.link.new):
            _judge_unpaired(passage)
        elif _is_code(passage):
            _compare_code(passage)
        elif not read_alike(passage):
            differing.append(passage)
    model = load_model() if differing else None
    for batch in batched(progress(differing), _BATCH):
        _judge(batch, model, clauses)
    structure = Structure(passages)
    for passage in passages:
        if passage.link.old and passage.link.new:
            passage.add_changes([*_stale_references(passage, clauses), *structure.changes(passage)])
        if passage.status != "same" and UNREAD.findall(passage.texts[0]) != UNREAD.findall(passage.texts[1]):
            passage.note = UNREAD_NOTE
    find_uses(passages, new)
    mark_untracked(passages, old, new)
    return passages


def _judge_unpaired(passage: Passage) -> None:
    """A running header that the other version's format has no place for is mentioned, and is no change."""
    side = int(bool(passage.link.new))
    formats, kind = {version.document.format for version in passage.versions}, passage.sentences(side)[0].block.kind
    if kind in FURNITURE and len(formats) > 1 and formats != _PAGED:
        passage.note = f"Only the {'new' if side else 'old'} version has this {kind}"
    else:
        passage.status, passage.score = "added" if side else "removed", 1.0


def _is_code(passage: Passage) -> bool:
    """On both sides: a PDF or a plain text does not keep the spaces of code."""
    return all(sentence.block.kind == BlockKind.CODE for side in (0, 1) for sentence in passage.sentences(side))


def _compare_code(passage: Passage) -> None:
    old, new = passage.texts
    if [one.text for one in passage.sentences(0)] != [one.text for one in passage.sentences(1)]:
        passage.edits = list(word_edits(old, new))
        description = "" if passage.edits else "the indentation or spacing differs"
        passage.edits = passage.edits or [((0, len(old)), (0, len(new)))]
        passage.add_changes([Change("code", *edit, True, description) for edit in passage.edits])
    elif passage.link.is_moved:
        passage.add_changes([Change("code", (0, 0), (0, 0), True, "the order of the lines differs")])


def _judge(passages: list[Passage], model: PairScorer | None, clauses: Clauses) -> None:
    renumbered = [
        [pair for pair, is_same in paired_references(one, clauses) if is_same and pair[0].label != pair[1].label]
        for one in passages
    ]
    graphs: dict[str, Graph] = {}
    if model:
        firsts = [_with_new_numbers(*one) for one in zip(passages, renumbered, strict=True)]
        for passage, (probability, prediction) in zip(
            passages, model.predict(firsts, [one.texts[1] for one in passages]), strict=True
        ):
            passage.score, passage.is_scored = 1 - probability, True
            passage.note = model.why_unread(prediction, both_ways=True)
            graphs |= {
                text: graph for text, graph in zip(*prediction.example, strict=False) if graph.get("formalism") == "dm"
            }
    if unparsed := list({text: None for passage in passages for text in passage.texts if text not in graphs}):
        graphs |= zip(unparsed, quick_parser()(unparsed), strict=True)
    for passage, pairs in zip(passages, renumbered, strict=True):
        passage.graphs = [graphs[text] for text in passage.texts]
        differences = compare_wordings(passage.texts, passage.graphs)
        changes, passage.edits = differences.changes, differences.edits
        followed = [Change("renumbering", old.span, new.span) for old, new in pairs]
        # Each with its bracket, or the stop after it.
        numbers = [[(pair[side].span[0] - 1, pair[side].span[1] + 1) for pair in pairs] for side in (0, 1)]
        passage.changes = [change for change in changes if not (pairs and is_inside(change.spans, numbers))] + followed
        passage.status = "changed" if passage.score > 0.5 else "reworded"
        if rule := _rule_for(passage, differences):
            passage.force_changed(rule)


def _rule_for(passage: Passage, differences: Differences) -> str | None:
    """Why it stays in view, even if the model would fold it."""
    if decisive := [change.kind for change in passage.changes if change.is_decisive]:
        return decisive[0]
    if passage.note or (not passage.is_scored and any_foreign(passage.texts)):
        return "unread"
    if _edits_a_value(passage):
        return "value"
    if differences.has_other_words and (passage.score > _SURE_OF_OTHER_WORD or not passage.is_scored):
        return "other words"
    return "other words" if differences.has_synonyms and passage.score > _SURE_OF_SYNONYM else None


def _edits_a_value(passage: Passage) -> bool:
    """A field, a header or a short cell holds no sentence for the model to read."""
    blocks = (passage.block_at(side, span) for edit in passage.edits for side, span in enumerate(edit))
    return any(
        block.kind in (BlockKind.FIELD, *FURNITURE) or (block.cell and block.span[1] - block.span[0] <= _LONGEST_VALUE)
        for block in blocks
    )


def _with_new_numbers(passage: Passage, pairs: Sequence[tuple[Reference, Reference]]) -> str:
    """The old text as the model is to read it."""
    text = passage.texts[0]
    for old, new in reversed(pairs):
        text = text[: old.span[0]] + passage.texts[1][slice(*new.span)] + text[old.span[1] :]
    return text


def _stale_references(passage: Passage, clauses: Clauses) -> list[Change]:
    """The same words may now lead elsewhere."""
    changes = []
    for (old, new), is_same in paired_references(passage, clauses):
        if old.label == new.label and not is_same:
            description = f"the reference to {passage.texts[1][slice(*new.span)]} no longer points to the same clause"
            changes.append(Change("reference", old.span, new.span, True, description))
    return changes

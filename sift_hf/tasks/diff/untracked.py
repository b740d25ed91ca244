"""Which edits a Word file has made without tracking them, where it tracks others."""

from collections import Counter
from collections.abc import Sequence

from ...preprocessing.documents.reading import before_revisions
from ...preprocessing.documents.sentences import Sentences
from .passages import Passage


def mark_untracked(passages: Sequence[Passage], old: Sentences, new: Sentences) -> None:
    """With its own tracked changes rejected, the new file should read as the old one does."""
    if not (rejected := before_revisions(new.document, old.document)):
        return
    before, after = (Counter(sentence.key for sentence in side.items) for side in (old, Sentences(rejected)))
    gone, come = before - after, after - before
    for passage in passages:
        if passage.status != "same":
            side, differing = (0, gone) if passage.link.old else (1, come)
            passage.is_untracked = any(sentence.key in differing for sentence in passage.sentences(side))

"""What is at stake in a change: how it ranks, and which clauses a definition reaches."""

import re
from collections.abc import Sequence

from ...preprocessing.documents.document import FURNITURE, BlockKind
from ...preprocessing.documents.sentences import Sentences
from .changes import Change
from .passages import Passage

_STAKES = {
    "duties": r"shall|must|will|agrees?|oblig\w+|requir\w+|responsib\w+|undertakes?|prohibit\w*|not",
    "rights": r"may|rights?|entitled|licen[cs]\w+|grants?|permi\w+|consent|own\w*|means|disclos\w+|shar\w+",
    "liability": r"liab\w+|indemni\w+|damages?|loss(?:es)?|warrant\w*|remed\w+|breach\w*|negligen\w+|violat\w+",
    "ending": r"terminat\w+|suspen\w+|revo[kc]\w+|renew\w*|cancel\w*|arbitrat\w+",
    "money": r"fees?|pay\w*|paid|prices?|costs?|charg\w+|refund\w*|interest|tax(?:es)?|expenses|\d+ ?%|[$€£¥] ?\d",
    "deadlines": r"(?:hour|day|week|month|year)s?|deadline|promptly|immediately",
}
_PATTERNS = [re.compile(rf"(?i)(?<!\w)(?:{words})(?![a-z])") for words in _STAKES.values()]
# What stands before an edit that only keeps the books, or in it.
_CLERICAL = re.compile(
    r"(?i)\b(?:version|revision|edition|copyright|(?:last )?updated|suite|floor|street|avenue|p\.?o\.? box|fax|tel)\b|©"
)
_CLERICAL_KINDS = (
    "address",
    "link",
    "numbering",
    "renumbering",
    "spelling",
    "case",
    "punctuation",
    "plural",
    "defined term",
)
_CLAUSE_WORDS = 40
_DEFINED = re.compile(
    r"""^\W*(?:The |An? )?"?(?P<term>[A-Z][\w -]{1,40}?|(?<=")[\w -]{2,40})"?(?: \([^)]*\))? (?:shall )?"""
    r"""(?:means?|includes|refers to|has the meaning)\b|^\W*"(?P<listed>[\w -]{2,40})" ?[:-]"""
    r"""|\((?:\w+,? ){0,3}"(?P<inline>[A-Z][\w -]{1,40})"\)"""
)


def consequence(passages: Sequence[Passage]) -> tuple[float, ...]:
    """For sorting an entry: whole clauses, then edits where something is at stake, the rest, and last the clerical."""
    first, text = passages[0], " ".join(text for passage in passages for text in passage.texts)
    stakes = sum(bool(pattern.search(text)) for pattern in _PATTERNS)
    block = first.sentences(int(bool(first.link.new)))[0].block
    if first.status in ("added", "removed"):
        words = len(text.split())
        is_clause = words >= _CLAUSE_WORDS or bool(block.markers and block.kind != BlockKind.HEADING)
        return (3 if stakes and is_clause else 2 if stakes else 1 if words >= 8 else 0), stakes, words
    telling = [change for change in first.changes if not _is_clerical(first, change)]
    if block.kind in FURNITURE or not telling:
        return 0, first.score
    is_sure = any(change.is_decisive for change in telling) or first.score > 0.9
    return (2 if stakes or block.cell else 1), is_sure + stakes / len(_PATTERNS), first.score


def _is_clerical(passage: Passage, change: Change) -> bool:
    around = (text[max(start - 20, 0) : end] for text, (start, end) in zip(passage.texts, change.spans, strict=True))
    return change.kind in _CLERICAL_KINDS or (change.kind != "modal" and any(map(_CLERICAL.search, around)))


def find_uses(passages: Sequence[Passage], new: Sentences) -> None:
    """For each definition that was changed or removed, the places in the new text that use its term."""
    for passage in passages:
        if passage.status in ("changed", "removed") and (found := _defined_term(passage)):
            term = re.compile(rf"\b{re.escape(found)}s?\b")
            users = [one for index, one in enumerate(new.items) if found in one.text and index not in passage.link.new]
            places = (
                one.block.label or " ".join(one.block.headings[-1:]) or f"line {one.line}" * bool(one.line)
                for one in users
                if term.search(one.text)
            )
            passage.used_in = list(dict.fromkeys(filter(None, places)))


def _defined_term(passage: Passage) -> str | None:
    """Of a term in brackets, only what stands before it is the definition."""
    side = int(bool(passage.link.new))
    for found in _DEFINED.finditer(passage.texts[side]):
        if not found["inline"] or any(0 <= found.start() - edit[side][0] < 150 for edit in passage.edits):
            return found["term"] or found["listed"] or found["inline"]
    return None

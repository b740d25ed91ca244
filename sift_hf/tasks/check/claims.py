"""An answer's sentences as claims: without citation marks and markup, and each with what it needs to be understood."""

import re
from dataclasses import dataclass, field

from ...modeling.errors import InputError, excerpt
from ...modeling.graph import Span
from ...modeling.verifier_marks import CONTEXT_END
from ...preprocessing.documents.cleaning import Cleaned, resolve_hyphenation
from ...preprocessing.documents.document import CELL_BORDER, FURNITURE, BlockKind, Document
from ...preprocessing.documents.sentences import Sentences
from .excerpts import antecedent
from .source import Source

_PART = r"(?i:sources?|src|refs?|references?|doc(?:ument)?s?|passages?|contexts?|chunks?|citations?|cite)"
_NUMBERS = r"\d{1,3}(?:(?:,? and |[,;-] ?| & )\d{1,3})*"
_NUMBERED = rf"(?i:see |from )?(?:{_PART}[ _:#-]{{0,2}}{_NUMBERS}(?:,? and |[,;] ?)?)+"
_AUTHOR_AND_YEAR = r"[A-Z][\w'-]+(?: et al\.?,?|(?: (?:and|&) [A-Z][\w'-]+)?,) (?:19|20)\d\d[a-z]?(?:, pp?\. ?[\d-]+)?"
_BY_NUMBER = rf"\[\[?\^?(?!0)(?:{_NUMBERS}|{_NUMBERED})\^?\]\]?(?!\w)|\({_NUMBERED}\)|【\d+】|(?<=[.,;])[¹²³⁴-⁹]"
_BY_NAME = (
    rf"[\[(](?i:see )?(?:{_PART}:|(?i:pp?\.|page) ?\d|[\w-]+\.(?:pdf|docx?|md|txt|html?)\b)[^\])]*[\])]|【[^】]*】"
)
_LINK = r"\(https?://[^\s)]*\)"  # of a mark, which may have stayed with the sentence before
_CITATION = re.compile(
    rf" ?(?:(?P<numbered>{_BY_NUMBER})(?:{_LINK})?|^{_LINK}|{_BY_NAME}|\((?:{_AUTHOR_AND_YEAR}(?:; )?)+\))"
)
_BEFORE_VALUE = re.compile(r"(?:\b(?:is|are|returns?|interval|range|list|array)|=)$")  # "the range is [1, 5]"
_MARKUP = re.compile(r"\*\*|(?<!\w)__|__(?!\w)|`|(?<![\w*])\*(?=\w)|(?<=[\w.:])\*(?![\w*])")
_MISSING = re.compile(r"\W*|\s*(?:(?i:nan|null|n/a|<na>|undefined)|None)\s*")
_QUESTION_WORDS, _CONTEXT_WORDS = 30, 16


@dataclass
class Claim:
    cleaned: Cleaned
    span: Span  # in the answer, with its citation marks
    context: str
    cited: list[int] = field(default_factory=list)  # passages, from 1

    @property
    def text(self) -> str:
        return self.cleaned.text

    @property
    def with_context(self) -> str:
        """As a verifier takes it."""
        return f"{self.context} {CONTEXT_END} {self.text}" if self.context else self.text


def read_claims(answer: Document, source: Source, question: str | None) -> list[Claim]:
    if answer.text.strip() and _MISSING.fullmatch(answer.text):
        raise InputError(f"the summary is missing: it is only {excerpt(answer.text)}")
    split, asked = Sentences(answer), (question or "").split()[-_QUESTION_WORDS:]
    claims: list[Claim] = []
    texts = []
    for index, sentence in enumerate(split.items):
        cleaned = resolve_hyphenation(split.cleaned([index]), source.document.text)
        marks = [] if sentence.block.kind == BlockKind.CODE else _citation_marks(cleaned.text)
        cleaned = _without(cleaned, [found.span() for found in (*marks, *_MARKUP.finditer(cleaned.text))])
        texts.append(cleaned.text)
        earlier = dict.fromkeys(
            other for other in (sentence.parent, antecedent(split.items, index)) if other is not None
        )
        context = " ".join([*asked, *(word for other in earlier for word in texts[other].split()[:_CONTEXT_WORDS])])
        previous = claims[-1] if claims else None
        if sentence.block.kind not in FURNITURE and any(map(str.isalnum, cleaned.text)):
            claims.append(Claim(cleaned, sentence.span, context.replace(CONTEXT_END, "⇒")))
        for mark in marks:
            # A mark after a full stop belongs to the sentence before it.
            owner = (
                previous if previous and not (mark.start() or sentence.opens_block) else claims[-1] if claims else None
            )
            if owner and mark["numbered"]:
                cited = _numbers(mark["numbered"])
                owner.cited += [one for one in cited if 0 < one <= source.num_passages and one not in owner.cited]
    if not claims:
        raise InputError("the summary has no text")
    return claims


def _citation_marks(text: str) -> list[re.Match[str]]:
    return [mark for mark in _CITATION.finditer(text) if not _BEFORE_VALUE.search(text, 0, mark.start())]


def _without(cleaned: Cleaned, spans: list[Span]) -> Cleaned:
    dropped = {at for span in spans for at in range(*span)}
    kept = [at for at in range(len(cleaned.text)) if at not in dropped]
    kept = kept[next((place for place, at in enumerate(kept) if cleaned.text[at] != " "), 0) :]
    text = "".join(cleaned.text[at] for at in kept).replace(CELL_BORDER, "|").replace(CONTEXT_END, "⇒")
    return Cleaned(text, [cleaned.starts[at] for at in kept], [cleaned.ends[at] for at in kept])


def _numbers(mark: str) -> list[int]:
    ranges = re.findall(r"(\d+)(?:-(\d+))?", mark.translate(str.maketrans("¹²³⁴⁵⁶⁷⁸⁹", "123456789")))
    return [number for first, last in ranges for number in range(int(first), int(last or first) + 1)]

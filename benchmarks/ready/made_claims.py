"""Claims that copy their source, as many summarisers' do. SummEdits' dev rows, which rephrase, have none of these."""

import re
from collections.abc import Iterator, Sequence
from random import Random

_WORDS = range(12, 45)
_ASIDE = re.compile(r", (?:which|who|including|with|according) [^,]+(?:,|(?=\.$))|^\w+(?: \w+){0,5}, | \([^)]*\)")
_VERB = re.compile(r" (?=(?:is|was|are|were|has|have|had|will|said|can) )")


def make_claims(sources: Sequence[Sequence[str]], per_source: int) -> Iterator[tuple[int, str, bool]]:
    """From each source's sentences: its number, a claim, and whether that is faithful."""
    random = Random(0)
    usable = [[text for text in source if len(text.split()) in _WORDS] for source in sources]
    for number, texts in enumerate(usable):
        for _ in range(per_source if len(texts) > 1 else 0):
            one, other = random.sample(texts, 2)
            foreign = random.choice(random.choice([some for some in usable if some and some is not texts]))
            yield number, _ASIDE.sub(" ", one).strip(), True
            yield number, f"{_ASIDE.sub(' ', one).strip(' .')}, and {other[0].lower()}{other[1:]}", True
            wrong = [_spliced(one, other), _other_subject(one, other), _with_phrase(one, foreign)]
            yield from ((number, claim, False) for claim in wrong if claim and claim not in texts)


def _spliced(one: str, other: str) -> str | None:
    """One sentence up to a word that both have, and the other from there."""
    first, second = one.split(), other.split()
    at = next((at for at in range(4, len(first) - 3) if first[at] in second[2:-3]), None)
    return None if at is None else " ".join(first[:at] + second[second.index(first[at], 2) :])


def _other_subject(one: str, other: str) -> str | None:
    (subject, *rest), (_, *predicate) = _VERB.split(one, maxsplit=1), _VERB.split(other, maxsplit=1)
    return f"{subject} {predicate[0]}" if rest and predicate and 1 < len(subject.split()) < 10 else None


def _with_phrase(one: str, foreign: str) -> str | None:
    phrase = re.search(r" (?:in|for|with|after) \w+(?: \w+){1,4}\.$", foreign)
    return phrase and one.rstrip(".") + phrase[0]

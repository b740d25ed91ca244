"""Split English text into words and sentences, as character spans, the way the Penn Treebank and DM do."""

import re

from .graph import Span
from .text_patterns import WORD, Pattern

MAX_SENTENCE_WORDS = 120

_TITLES = "mr|mrs|ms|messrs|dr|prof|gov|sen|sens|reps|rev|lt|sgt|capt|adm|mt|ft|st|vs?|cf|approx"
_ABBREVIATIONS = (
    "inc|corp|co|cos|ltd|bros|jr|sr|etc|dept|univ|ave|blvd|rd|ph\\.d|jan|feb|apr|aug|sep|sept|oct|nov|dec|"
    "ala|ariz|calif|colo|conn|fla|ga|ind|kan|ky|md|mich|minn|mont|neb|nev|okla|tenn|tex|va|vt|wis|wyo"
)
# Without the capital these are ordinary words.
_CAPITALISED = "Rep|Gen|Col|Maj|Mar|Ark|Del|Ill|La|Mass|Miss|Mo|Ore|Pa|Wash"
_CLITIC = rf"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))(?!{WORD})"

_WORD = Pattern(
    rf"""(?x)
      (?i:https?://|www\.)[^\s<>"]*[{WORD}/]
    | [{WORD}.+-]{{1,64}}@{WORD}+(?:[.-]{WORD}+)+
    | (?i:-[lr][rsc]b-)                                # Treebank brackets
    | {_CLITIC}
    | (?i:can(?=not))(?!...{WORD})
    | (?: (?>(?:\p{{L}}\.){{2,}})
        | (?=\p{{L}}+\.)(?i:{_TITLES}|{_ABBREVIATIONS})\.
        | (?:{_CAPITALISED}|[A-HJ-Z])\.
        | (?i:nos?)\.(?=\ ?\d)
      )(?:-{WORD}+)*                                   # "U.S.-made"
    | (?:\.(?=\d)(?<![{WORD}.]\.)|['’](?=\d\d[sS]?(?!{WORD})))?    # ".5", "'80s"
      (?: (?!{_CLITIC}){WORD}
        | (?<={WORD})(?!{_CLITIC})[-‐‑/&'’](?={WORD})
        | (?<=\d)[.,:](?=\d)
        | (?<=\p{{Ll}})\.(?=(?:com|org|net|edu|gov)(?!{WORD}))
      )++
    | \.{{2,}} | \.(?:\ \.){{2,}} | -{{2,}} | `` | '' | [!?]+
    | \p{{Regional_Indicator}}{{2}}[\p{{M}}\u200d]*    # \X would count back through a run of flags for each one
    | (?=\S)\X
    """
)
_SENTENCE_END = re.compile(r"[.。]|[!?！？]+")
_MAY_END_SENTENCE = Pattern(rf"\A(?!(?:(?i:{_TITLES})|\p{{L}})\.\z).+\.|…")
_OPENERS = frozenset("The A An He She It They We I You But And However This That These There In On At If When".split())
_CLOSERS = frozenset(["'", '"', "''", "’", "”", ")", "]", "»"])
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n")


def split_words(text: str) -> list[Span]:
    """Hyphenated words, numbers and abbreviations stay whole; clitics and punctuation are words of their own."""
    return _WORD.spans(text)


def split_sentences(text: str, max_words: int = MAX_SENTENCE_WORDS) -> list[list[Span]]:
    """Group every word of `text` into sentences of at most `max_words` words."""
    cased = text != text.lower()
    sentences: list[list[Span]] = []
    for start, end in split_words(text):
        if not sentences or _starts_sentence(text, sentences[-1], (start, end), cased):
            sentences.append([])
        sentences[-1].append((start, end))
    return [part for sentence in sentences for part in _split_long(text, sentence, max_words)]


def _starts_sentence(text: str, sentence: list[Span], span: Span, cased: bool) -> bool:
    word, gap = text[span[0] : span[1]], text[sentence[-1][1] : span[0]]
    if _BLANK_LINE.search(gap):
        return True
    touches_next = text[span[1] : span[1] + 1].isalnum()
    if not gap or word in ",;:." or (word in _CLOSERS and not touches_next) or (cased and word[0].islower()):
        return False
    recent = (text[start:end] for start, end in reversed(sentence[-4:]))
    last = next((earlier for earlier in recent if earlier not in _CLOSERS), "")
    return bool(_SENTENCE_END.fullmatch(last) or (word in _OPENERS and _MAY_END_SENTENCE.matches(last)))


def _split_long(text: str, sentence: list[Span], max_words: int) -> list[list[Span]]:
    """Cut an overlong sentence, after punctuation where there is some."""
    parts, first = [], 0
    while len(sentence) - first > max_words:
        cuts = range(first + max_words, first + max_words // 2, -1)
        cut = next((cut for marks in (".;:", ",") for cut in cuts if text[sentence[cut - 1][1] - 1] in marks), cuts[0])
        parts.append(sentence[first:cut])
        first = cut
    return [*parts, sentence[first:]]

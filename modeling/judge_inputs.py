"""Texts as the judge's inputs: each encoder's tokens, window by window.

An encoder's input for one example is a list of rows [part, window, token id, token type], padded with -1 in a batch.
A part is what gets one output: a text, or for the NLI encoder on a pair a hypothesis. Even parts are of the first
text, or have it as their premise, and odd ones the second.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import Any, NamedTuple

from .inputs_wordpieces import TOKENIZER_LOCK

MAX_WINDOWS = 32  # of one pair, or twice as many of one text, since a sentence encoder's are shorter

Tokens = Sequence[int]
Window = tuple[slice, slice]  # of the first text's tokens, and of the second's


class Reading(NamedTuple):
    """What one encoder gets of one example."""

    tokens: list[list[int]]
    is_cut: bool  # something that may matter is in no window


class _Template:
    """Puts a tokenizer's special tokens around texts that are token ids already."""

    def __init__(self, tokenizer: Any, num_texts: int) -> None:
        example = _encode(tokenizer, [("a", "a") if num_texts == 2 else "a"], with_special=True)[0]
        self.slots: list[tuple[int | None, int, int]] = []
        for side, token, token_type in zip(example.sequence_ids, example.ids, example.type_ids, strict=True):
            if side is None or not self.slots or self.slots[-1][0] != side:
                self.slots.append((side, token, token_type))
        self.num_special = len(self.slots) - num_texts

    def fill(self, windows: Iterable[tuple[int, Sequence[Tokens]]]) -> list[list[int]]:
        """Each window is its part and its texts."""
        return [
            [part, window, token, token_type]
            for window, (part, texts) in enumerate(windows)
            for side, special, token_type in self.slots
            for token in ([special] if side is None else texts[side])
        ]


def _encode(tokenizer: Any, inputs: list[Any], with_special: bool) -> list[Any]:
    """Takes a tokenizer of transformers, or one of the tokenizers library."""
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    with TOKENIZER_LOCK:
        backend.no_padding()
        backend.no_truncation()
        backend.encode_special_tokens = True  # a literal "[SEP]" is text
        return backend.encode_batch(inputs, add_special_tokens=with_special)


def _tokenise(tokenizer: Any, columns: Sequence[Sequence[str]]) -> Iterator[tuple[Tokens, ...]]:
    texts = ([text.encode(errors="replace").decode() for text in column] for column in columns)  # lone surrogates
    ids = ([encoding.ids for encoding in _encode(tokenizer, column, with_special=False)] for column in texts)
    return zip(*ids, strict=True)


def read_apart(tokenizer: Any, columns: Sequence[Sequence[str]], max_length: int) -> list[Reading]:
    """Each of an example's one or two texts on its own."""
    template, readings = _Template(tokenizer, 1), []
    for texts in _tokenise(tokenizer, columns):
        spans, are_cut = zip(*(text_windows(text, max_length - template.num_special) for text in texts), strict=True)
        windows = [(side, [text[span]]) for side, text in enumerate(texts) for span in spans[side]]
        readings.append(Reading(template.fill(windows), any(are_cut)))
    return readings


def read_together(tokenizer: Any, columns: Sequence[Sequence[str]], max_length: int) -> list[Reading]:
    """Each text of a pair as the premise for the other."""
    template, readings = _Template(tokenizer, 2), []
    for texts in _tokenise(tokenizer, columns):
        spans, is_cut = pair_windows(texts[0], texts[1], max_length - template.num_special)
        windows = []
        for premise, hypothesis in ((0, 1), (1, 0)):
            numbers: dict[tuple[int, int], int] = {}
            for span in spans:
                number = numbers.setdefault((span[hypothesis].start, span[hypothesis].stop), len(numbers))
                windows.append((2 * number + premise, [texts[side][span[side]] for side in (premise, hypothesis)]))
        readings.append(Reading(template.fill(windows), is_cut))
    return readings


def read_for_judge(
    tokenizers: Sequence[Any], settings: Mapping[str, Any], columns: Sequence[Sequence[str]]
) -> list[dict[str, Any]]:
    """Each example's two inputs, and whether it is `truncated`. `settings` is the config's `judge_config`."""
    read_nli = read_together if len(columns) == 2 else read_apart
    for_nli = read_nli(tokenizers[0], columns, settings["nli_window"])
    for_sentences = read_apart(tokenizers[1], columns, settings["sentence_window"])
    return [
        {"nli_tokens": nli.tokens, "sentence_tokens": sentence.tokens, "truncated": nli.is_cut or sentence.is_cut}
        for nli, sentence in zip(for_nli, for_sentences, strict=True)
    ]


class _Step(NamedTuple):
    """A place in both texts, and whether they differ from there to the next."""

    first: int
    second: int
    differs: bool


def text_windows(tokens: Tokens, room: int) -> tuple[list[slice], bool]:
    """Windows of at most `room` tokens, one after the other, and whether any tokens are left unread."""
    starts = range(0, max(len(tokens), 1), room)
    return [slice(start, start + room) for start in starts[: 2 * MAX_WINDOWS]], len(starts) > 2 * MAX_WINDOWS


def pair_windows(first: Tokens, second: Tokens, room: int) -> tuple[list[Window], bool]:
    """Windows of at most `room` tokens of both texts together, and whether anything that matters is left unread.

    A short text, such as a claim, is set whole against each part of the long one. Of two long texts, each place where
    they differ is read with what surrounds it. Swapping the texts only swaps the sides of each window.
    """
    if len(first) + len(second) <= room:
        return [(slice(0, len(first)), slice(0, len(second)))], False
    if (len(first), list(first)) < (len(second), list(second)):
        windows, is_cut = pair_windows(second, first, room)
        return [(other, one) for one, other in windows], is_cut
    found = _against_parts(first, second, room) if len(second) <= room // 2 else _at_differences(first, second, room)
    windows = list(islice(found, MAX_WINDOWS + 1))
    return windows[:MAX_WINDOWS], len(windows) > MAX_WINDOWS


def _against_parts(long: Tokens, short: Tokens, room: int) -> Iterator[Window]:
    """The parts overlap by half. Those with most of the short text's tokens come first, in case not all are read."""
    width, wanted = room - len(short), set(short)
    starts = [*range(0, len(long) - width, max(width // 2, 1)), len(long) - width]
    for start in sorted(starts, key=lambda start: -len(wanted.intersection(long[start : start + width]))):
        yield slice(start, start + width), slice(0, len(short))


def _at_differences(first: Tokens, second: Tokens, room: int) -> Iterator[Window]:
    """Both sides of a window start and end at the same place, or the encoder would take the ends for differences."""
    steps = [*_align(first, second), _Step(len(first), len(second), False)]
    length = room // 2  # a step takes at most one token of each text
    margin = length // 8
    read_until = 0
    for place in [place for place, step in enumerate(steps) if step.differs] or [0]:
        if place >= read_until:
            start = max(min(place - margin, len(steps) - 1 - length), 0)
            end = min(start + length, len(steps) - 1)
            yield slice(steps[start].first, steps[end].first), slice(steps[start].second, steps[end].second)
            read_until = end if end == len(steps) - 1 else end - margin


def _align(first: Tokens, second: Tokens) -> Iterator[_Step]:
    """Where they differ, the two texts advance in proportion."""
    for change, start, end, other_start, other_end in SequenceMatcher(None, first, second).get_opcodes():
        count = max(end - start, other_end - other_start)
        for step in range(count):
            one, other = start + (end - start) * step // count, other_start + (other_end - other_start) * step // count
            yield _Step(one, other, change != "equal")

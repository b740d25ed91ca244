"""From the outputs of the judge's encoders to its features, whichever library runs them."""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from .batching import group_by_length
from .errors import InputError, excerpt

_MAX_CHUNK_TOKENS, _MAX_CHUNK_PADDING = 1024, 0.15
_MAX_COSINE = 0.995  # its arctanh has no bound, and closer than this tells nothing more
_SAME_TOPIC = 0.85  # above it, a higher cosine mostly means a smaller edit, and not a more harmless one
_GENERAL_DEPTH = 0.75  # above it an NLI encoder keeps little but its verdict

Inputs = dict[str, np.ndarray]  # input_ids, attention_mask and token_type_ids, padded with zeros
Examples = Sequence[Any] | np.ndarray  # each with the rows of tokens that `judge_inputs` describes


class FeatureLayout(NamedTuple):
    """The columns of `encoder_features`.

    What a pair has for each direction or text comes as the mean of the two, and as half of the first less the second.
    Swapping the texts changes the sign of the blocks named "… difference", and nothing else.
    """

    nli_width: int
    sentence_width: int
    has_pairs: bool

    @property
    def blocks(self) -> dict[str, slice]:
        """The first word of a block's name is the encoder that gives it."""
        widths = {"nli states": self.nli_width, "sentence embedding": self.sentence_width}
        if self.has_pairs:
            widths = {"nli entailment": 1, "nli contradiction": 1} | widths
            widths |= {f"{name} difference": width for name, width in widths.items()}
            widths |= {"nli gap": 1, "sentence cosine": 1, "sentence distance": 1}
        ends = accumulate(widths.values())
        return {name: slice(end - width, end) for (name, width), end in zip(widths.items(), ends, strict=True)}

    @property
    def width(self) -> int:
        return max(block.stop for block in self.blocks.values())


def encoder_features(nli: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
    """[example, feature], from `judge_windows` or the NLI encoder's pooled states, and from `embed_windows`."""
    both = np.concatenate([nli, embeddings], axis=-1)
    if both.shape[1] == 1:
        return both[:, 0]
    mean, difference = (both[:, 0] + both[:, 1]) / 2, (both[:, 0] - both[:, 1]) / 2
    cosine = (embeddings[:, 0] * embeddings[:, 1]).sum(axis=-1, keepdims=True).clip(-_MAX_COSINE, _MAX_COSINE)
    distance = (_SAME_TOPIC - cosine).clip(min=0)
    return np.concatenate([mean, difference, np.abs(difference[:, :1]), np.arctanh(cosine), distance], axis=-1)


def nli_labels(id2label: Mapping[Any, str]) -> tuple[int, list[int]]:
    """The id of entailment, and those of the other labels with contradiction first. Models differ in their order."""
    names = {int(index): name.lower() for index, name in id2label.items()}
    entailing = [index for index, name in names.items() if name.startswith("entail")]
    others = sorted(set(names) - set(entailing), key=lambda index: not names[index].startswith("contra"))
    if len(entailing) != 1 or len(others) not in (1, 2):
        given = excerpt(list(id2label.values()))
        raise InputError(f"an NLI encoder has two or three labels, one of them named entailment, and this has {given}")
    return entailing[0], others


def general_layers(num_layers: int) -> int:
    """How many of an NLI encoder's layers read a text that comes alone."""
    return round(_GENERAL_DEPTH * num_layers)


def judge_windows(
    classify: Callable[[Inputs], Sequence[np.ndarray]],
    examples: Examples,
    id2label: Mapping[Any, str],
    forward_only: bool = False,
) -> np.ndarray:
    """[example, direction, 2 + hidden]: the log-odds of entailment, those of contradiction against neutral, and the
    state of the first token. `classify` gives the logits and that state.

    Of several windows, it takes the maximum over the premise's, and then the minimum over the hypothesis's.
    With `forward_only`, the first direction stands for both.
    """
    entailment, others = nli_labels(id2label)

    def judge(inputs: Inputs) -> np.ndarray:
        logits, first_state = classify(inputs)
        entails = logits[:, entailment] - np.logaddexp.reduce(logits[:, others], axis=1)
        return np.column_stack([entails, logits[:, others[0]] - logits[:, others[-1]], first_state])

    def entails(output: np.ndarray) -> float:
        return output[0]

    def decide(parts: dict[int, list[np.ndarray]], direction: int) -> np.ndarray:
        return min((max(found, key=entails) for part, found in parts.items() if part % 2 == direction), key=entails)

    if forward_only:
        examples = [rows[rows[:, 0] % 2 == 0] for rows in map(np.asarray, examples)]
    return np.array([[decide(parts, 0), decide(parts, int(not forward_only))] for parts in _run(judge, examples)])


def embed_windows(states_of: Callable[[Inputs], np.ndarray], examples: Examples, pooling: str) -> np.ndarray:
    """[example, text, hidden], each of length 1."""
    pooled = pool_windows(states_of, examples, pooling)
    return pooled / np.linalg.norm(pooled, axis=-1, keepdims=True).clip(min=1e-12)


def pool_windows(states_of: Callable[[Inputs], np.ndarray], examples: Examples, pooling: str) -> np.ndarray:
    """[example, text, hidden]. A text's windows count by their lengths."""

    def length_and_sum(inputs: Inputs) -> np.ndarray:
        states, mask = states_of(inputs), inputs["attention_mask"][..., None].astype(np.float32)
        summed = ((states[:, :1] if pooling == "cls" else states) * mask).sum(axis=1)
        return np.concatenate([mask.sum(axis=1), summed], axis=1)

    sums = np.array([[sum(found) for found in parts.values()] for parts in _run(length_and_sum, examples)])
    return sums[..., 1:] / sums[..., :1]


def _run(compute: Callable[[Inputs], np.ndarray], examples: Examples) -> list[dict[int, list[np.ndarray]]]:
    """For each example and each of its parts, the outputs for its windows. Windows of like length run together."""
    windows: list[np.ndarray] = []
    owners: list[int] = []
    for example, padded in enumerate(map(np.asarray, examples)):
        rows = padded[padded[:, 0] >= 0]
        found = np.split(rows, np.flatnonzero(np.diff(rows[:, 1])) + 1)
        windows += found
        owners += [example] * len(found)
    outputs: dict[int, np.ndarray] = {}
    for chunk in group_by_length([len(window) for window in windows], _MAX_CHUNK_TOKENS, _MAX_CHUNK_PADDING):
        outputs.update(zip(chunk, compute(_padded([windows[index] for index in chunk])), strict=True))
    parts: list[dict[int, list[np.ndarray]]] = [{} for _ in examples]
    for index, (example, window) in enumerate(zip(owners, windows, strict=True)):
        parts[example].setdefault(int(window[0, 0]), []).append(outputs[index])
    return parts


def _padded(windows: list[np.ndarray]) -> Inputs:
    ids, types, mask = np.zeros((3, len(windows), max(map(len, windows))), np.int64)
    for row, window in enumerate(windows):
        ids[row, : len(window)], types[row, : len(window)], mask[row, : len(window)] = window[:, 2], window[:, 3], 1
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}

"""What the judge's two frozen encoders give for a batch. `judge_inputs` describes their tokens."""

import json
from collections.abc import Callable, Mapping
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.utils import cached_file

from .encoder_batching import MAX_CHUNK_PADDING, group_by_length
from .errors import InputError, excerpt, loading
from .judge_deberta import near_positions_only

_MAX_CHUNK_TOKENS = 1024
_MAX_COSINE = 0.995  # its arctanh has no bound, and closer than this tells nothing more
_GENERAL_DEPTH = 0.75  # above it an NLI encoder keeps little but its verdict
_POOLINGS = {"mean": "pooling_mode_mean_tokens", "cls": "pooling_mode_cls_token"}

Inputs = dict[str, Tensor]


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
            widths |= {"nli gap": 1, "sentence cosine": 1}
        ends = accumulate(widths.values())
        return {name: slice(end - width, end) for (name, width), end in zip(widths.items(), ends, strict=True)}

    @property
    def width(self) -> int:
        return max(block.stop for block in self.blocks.values())


def encoder_features(nli: Tensor, embeddings: Tensor) -> Tensor:
    """[batch, feature], from `judge_pairs` or `pool_nli_states`, and from `embed_sentences`."""
    both = torch.cat([nli, embeddings], dim=-1)
    if both.shape[1] == 1:
        return both[:, 0]
    mean, difference = (both[:, 0] + both[:, 1]) / 2, (both[:, 0] - both[:, 1]) / 2
    cosine = (embeddings[:, 0] * embeddings[:, 1]).sum(dim=-1, keepdim=True).clamp(-_MAX_COSINE, _MAX_COSINE)
    return torch.cat([mean, difference, difference[:, :1].abs(), cosine.atanh()], dim=-1)


def nli_labels(id2label: Mapping[int, str]) -> tuple[int, list[int]]:
    """The id of entailment, and those of the other labels with contradiction first. Models differ in their order."""
    entailing = [index for index, name in id2label.items() if name.lower().startswith("entail")]
    others = sorted(set(id2label) - set(entailing), key=lambda index: not id2label[index].lower().startswith("contra"))
    if len(entailing) != 1 or len(others) not in (1, 2):
        names = excerpt(list(id2label.values()))
        raise InputError(f"an NLI encoder has two or three labels, one of them named entailment, and this has {names}")
    return entailing[0], others


def sentence_settings(name: str, **hub_options: Any) -> tuple[str, int | None]:
    """A sentence-transformers model's pooling and window. A plain encoder is pooled by the mean."""

    def read(file: str) -> Any:
        with loading(f"the sentence encoder {name}", ValueError):
            path = cached_file(name, file, _raise_exceptions_for_missing_entries=False, **hub_options)
            return json.loads(Path(path).read_text(encoding="utf-8")) if path else {}

    folders = {module["type"].rpartition(".")[2]: module["path"] for module in read("modules.json")}
    settings = read(f"{folders['Pooling']}/config.json") if "Pooling" in folders else {"pooling_mode": "mean"}
    names = {flag: pooling for pooling, flag in _POOLINGS.items()}
    modes = [names.get(flag, flag) for flag, is_on in settings.items() if flag.startswith("pooling_mode_") and is_on]
    pooling = str(settings.get("pooling_mode", " and ".join(modes)))
    if unknown := sorted(({pooling} - set(_POOLINGS)) | (set(folders) - {"Transformer", "Pooling", "Normalize"})):
        raise InputError(f"{name} needs {excerpt(unknown[0])}: choose one that only pools, by the mean or first token")
    return pooling, read("sentence_bert_config.json").get("max_seq_length")


def judge_pairs(model: Any, tokens: Tensor) -> Tensor:
    """[batch, direction, 2 + hidden]: the log-odds of entailment, those of contradiction against neutral, and the state
    of the first token.

    Of several windows one speaks for all: each hypothesis has its best premise, and the weakest hypothesis decides.
    """
    entailment, others = nli_labels(model.config.id2label)

    def judge(inputs: Inputs) -> Tensor:
        outputs = model(**inputs, output_hidden_states=True)
        logits = outputs.logits.float()
        entails = logits[:, entailment] - logits[:, others].logsumexp(dim=1)
        contradicts = logits[:, others[0]] - logits[:, others[-1]]
        return torch.cat([entails[:, None], contradicts[:, None], outputs.hidden_states[-1][:, 0].float()], dim=1)

    def entails(output: Tensor) -> float:
        return output[0].item()

    def decide(parts: dict[int, list[Tensor]], direction: int) -> Tensor:
        return min((max(found, key=entails) for part, found in parts.items() if part % 2 == direction), key=entails)

    return torch.stack([torch.stack([decide(parts, 0), decide(parts, 1)]) for parts in _run(model, tokens, judge)])


def pool_nli_states(model: Any, tokens: Tensor) -> Tensor:
    """[batch, text, hidden], for texts that come alone."""

    def states(inputs: Inputs) -> Tensor:
        layers = model.base_model(**inputs, output_hidden_states=True).hidden_states
        return layers[round(_GENERAL_DEPTH * (len(layers) - 1))]

    return _pool(model, tokens, states, "mean")


def embed_sentences(model: Any, tokens: Tensor, pooling: str) -> Tensor:
    """[batch, text, hidden], each of length 1."""
    pooled = _pool(model, tokens, lambda inputs: model(**inputs).last_hidden_state, pooling)
    return torch.nn.functional.normalize(pooled, dim=-1)


def _pool(model: Any, tokens: Tensor, states_of: Callable[[Inputs], Tensor], pooling: str) -> Tensor:
    """A text's windows count by their lengths."""

    def length_and_sum(inputs: Inputs) -> Tensor:
        states, mask = states_of(inputs).float(), inputs["attention_mask"][..., None]
        summed = ((states[:, :1] if pooling == "cls" else states) * mask).sum(dim=1)
        return torch.cat([mask.sum(dim=1), summed], dim=1)

    examples = _run(model, tokens, length_and_sum)
    sums = torch.stack([torch.stack([torch.stack(found).sum(dim=0) for found in parts.values()]) for parts in examples])
    return sums[..., 1:] / sums[..., :1]


@torch.no_grad()
def _run(model: Any, tokens: Tensor, compute: Callable[[Inputs], Tensor]) -> list[dict[int, list[Tensor]]]:
    """For each example and each of its parts, the outputs for its windows. Windows of like length run together."""
    windows: list[Tensor] = []
    owners: list[int] = []
    for example, padded in enumerate(tokens):
        rows = padded[padded[:, 0] >= 0]
        found = rows.split(rows[:, 1].bincount().tolist())
        windows += found
        owners += [example] * len(found)
    outputs: dict[int, Tensor] = {}
    for chunk in group_by_length([len(window) for window in windows], _MAX_CHUNK_TOKENS, MAX_CHUNK_PADDING):
        rows = pad_sequence([windows[index] for index in chunk], batch_first=True, padding_value=-1)
        mask = rows[..., 0] >= 0
        inputs = {"input_ids": rows[..., 2].where(mask, model.config.pad_token_id or 0), "attention_mask": mask.long()}
        if (getattr(model.config, "type_vocab_size", None) or 0) > 1:
            inputs["token_type_ids"] = rows[..., 3].clamp(min=0)
        with near_positions_only(model):
            outputs.update(zip(chunk, compute(inputs), strict=True))
    examples: list[dict[int, list[Tensor]]] = [{} for _ in tokens]
    for index, (example, window) in enumerate(zip(owners, windows, strict=True)):
        examples[example].setdefault(int(window[0, 0]), []).append(outputs[index])
    return examples

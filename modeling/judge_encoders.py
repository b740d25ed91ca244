"""Run the judge's two frozen encoders with PyTorch. `judge_features` describes what they give."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel
from transformers.utils import cached_file

from .config_options import SENTENCE_ENCODER, SENTENCE_POOLING, SENTENCE_WINDOW
from .encoder_running import near_positions_only
from .errors import InputError, excerpt, loading
from .judge_features import Examples, Inputs, embed_windows, general_layers, judge_windows, pool_windows

_POOLINGS = {"mean": "pooling_mode_mean_tokens", "cls": "pooling_mode_cls_token"}


def sentence_settings(name: str, **hub_options: Any) -> tuple[str, int | None]:
    """A sentence-transformers model's pooling and window. A plain encoder is pooled by the mean."""
    if name == SENTENCE_ENCODER:
        return SENTENCE_POOLING, SENTENCE_WINDOW

    def read(file: str) -> Any:
        with loading(f"the sentence encoder {name}"):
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


def judge_pairs(model: PreTrainedModel, examples: Examples) -> np.ndarray:
    def classify(inputs: Inputs) -> list[np.ndarray]:
        outputs = _call(model, inputs, output_hidden_states=True)
        return [_array(outputs.logits), _array(outputs.hidden_states[-1][:, 0])]

    return judge_windows(classify, examples, model.config.id2label)


def pool_nli_states(model: PreTrainedModel, examples: Examples) -> np.ndarray:
    """For texts that come alone."""

    def states(inputs: Inputs) -> np.ndarray:
        layers = _call(model.base_model, inputs, output_hidden_states=True).hidden_states
        return _array(layers[general_layers(len(layers) - 1)])

    return pool_windows(states, examples, "mean")


def embed_sentences(model: PreTrainedModel, examples: Examples, pooling: str) -> np.ndarray:
    return embed_windows(lambda inputs: _array(_call(model, inputs).last_hidden_state), examples, pooling)


@torch.no_grad()
def _call(model: PreTrainedModel, inputs: Inputs, **options: bool) -> Any:
    device = model.get_input_embeddings().weight.device
    tensors = {name: torch.from_numpy(array).to(device) for name, array in inputs.items()}
    tensors["input_ids"] = tensors["input_ids"].where(tensors["attention_mask"] > 0, model.config.pad_token_id or 0)
    if (getattr(model.config, "type_vocab_size", None) or 0) <= 1:
        del tensors["token_type_ids"]
    with near_positions_only(model):
        return model(**tensors, **options)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.float().cpu().numpy()

"""Any NLI checkpoint, ours or stock, as a function from pairs to class names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from ..modeling.configuration_sift import SiftConfigBase
from ..modeling.errors import InputError, loading
from ..modeling.hub_damage import naming_damage
from ..prediction.inference import load_finetuned, predict_table, run_batches, with_graphs
from ..preprocessing.columns.labels import LabelSet
from .sets import ENTAILMENT, OTHER, TEXT_COLUMNS, nli_label

_CLASS_SETS = ({ENTAILMENT, OTHER}, {ENTAILMENT, "neutral", "contradiction"})


class NliModel:
    processor: Any  # a tokenizer, for a stock model

    def __init__(self, name: str, labels: Sequence[str] | None, device: torch.device) -> None:
        with loading(f"the model {name}", ValueError):
            config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        self.labels = _choose_labels(name, list(LabelSet.of_config(config).names), labels)
        self.is_ours = isinstance(config, SiftConfigBase)
        self.model, self.processor = load_finetuned(name) if self.is_ours else _load_stock(name)
        self.model.to(device)

    def __call__(self, pairs: Dataset, parser_names: list[str] | None, batch_size: int) -> list[str]:
        if self.is_ours:
            parsed = with_graphs(pairs, TEXT_COLUMNS, self.model, parser_names)
            logits = predict_table(self.model, self.processor, parsed, TEXT_COLUMNS, batch_size)
        else:
            order = np.argsort([len(row["premise"] + row["hypothesis"]) for row in pairs])  # for less padding
            logits = run_batches(self.model, pairs.select(order), self._tokenise, batch_size)[order.argsort()]
        return [self.labels[index] for index in logits.argmax(axis=1)]

    def _tokenise(self, rows: list[Any]) -> Any:
        columns = ([row[name] for row in rows] for name in TEXT_COLUMNS)
        return self.processor(*columns, padding=True, truncation=True, split_special_tokens=True, return_tensors="pt")


def _choose_labels(name: str, own: list[str], asked: Sequence[str] | None) -> list[str]:
    try:
        labels = [nli_label(label) for label in asked or own]
    except InputError:
        labels = []
    if set(labels) not in _CLASS_SETS or not len(labels) == len(set(labels)) == len(own):
        raise InputError(
            f"{name} gives {own}. Name them in that order with --labels: entailment, neutral and contradiction, "
            "or entailment and non-entailment"
        )
    return labels


def _load_stock(name: str) -> tuple[Any, Any]:
    with loading(f"the model {name}", ValueError), naming_damage(name):
        model, report = AutoModelForSequenceClassification.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if report["missing_keys"]:
        raise InputError(f"{name} is not a finetuned classifier: it has no {min(report['missing_keys'])}")
    return model, tokenizer

"""Any NLI checkpoint, ours or stock, as a function from pairs to class names."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from datasets import Dataset
from tqdm.auto import tqdm
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from ..modeling.configuration_sift import SiftConfigBase
from ..modeling.encoder_batching import batched
from ..modeling.errors import InputError, loading
from ..modeling.hub_damage import naming_damage
from ..prediction.loading import load_model
from ..prediction.tables import input_columns
from .sets import ENTAILMENT, OTHER, TEXT_COLUMNS, Answer, nli_label

_CLASS_SETS = ({ENTAILMENT, OTHER}, {ENTAILMENT, "neutral", "contradiction"})


class NliModel:
    def __init__(
        self, name: str, labels: Sequence[str] | None, device: torch.device, parser: list[str] | None, batch_size: int
    ) -> None:
        with loading(f"the model {name}"):
            config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        self.labels = _choose_labels(name, [config.id2label[index] for index in range(config.num_labels)], labels)
        self.is_ours, self.parser, self.batch_size = isinstance(config, SiftConfigBase), parser, batch_size
        if self.is_ours:
            self.classifier = load_model(name, device=device, parser=parser, batch_size=batch_size)
        elif parser:
            raise InputError(f"{name} is a stock model, which reads no graphs, so it takes no --parser")
        else:
            self.model, self.tokenizer = _load_stock(name)
            self.model.to(device)

    def __call__(self, pairs: Dataset) -> list[Answer]:
        if self.is_ours:
            columns = input_columns(self.classifier, pairs, TEXT_COLUMNS, parses_anew=bool(self.parser))
            named, graphs = ({name: pairs[name] for name in names} for names in columns)
            predictions = self.classifier.run(named, graphs, truncation=True)
            return [Answer(self.labels[found.logits.argmax()], found.truncated) for found in predictions]
        texts = [(row["premise"], row["hypothesis"]) for row in pairs]
        order = sorted(range(len(texts)), key=lambda row: sum(map(len, texts[row])))  # for less padding
        answers: dict[int, Answer] = {}
        for rows in batched(tqdm(order, "Predicting", delay=3), self.batch_size):
            answers.update(zip(rows, self._run_stock([texts[row] for row in rows]), strict=True))
        return [answers[row] for row in range(len(texts))]

    @torch.no_grad()
    def _run_stock(self, pairs: list[tuple[str, str]]) -> Iterator[Answer]:
        limit, positions = self.tokenizer.model_max_length, getattr(self.model.config, "max_position_embeddings", 0)
        if 0 < positions < limit:  # the tokenizer names no limit of its own; RoBERTa reserves two positions
            limit = positions - 2
        whole = self.tokenizer(pairs, split_special_tokens=True, verbose=False).input_ids
        options = {"truncation": True, "max_length": min(limit, max(map(len, whole))), "padding": True}
        inputs = self.tokenizer(pairs, split_special_tokens=True, return_tensors="pt", **options)
        best = self.model(**inputs.to(self.model.device)).logits.argmax(dim=1).tolist()
        return (Answer(self.labels[index], len(ids) > limit) for index, ids in zip(best, whole, strict=True))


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
    with loading(f"the model {name}"), naming_damage(name):
        model, report = AutoModelForSequenceClassification.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
        tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    if report["missing_keys"]:
        raise InputError(f"{name} is not a finetuned classifier: it has no {min(report['missing_keys'])}")
    return model, tokenizer

"""The peers that train an encoder, through their own libraries: `pip install sentence-transformers setfit`.

Each trains in rounds, every one as long as all before it, and gives a candidate after each.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import AutoModelForSequenceClassification

from sift_hf.modeling.config_options import NLI_ENCODER, SENTENCE_ENCODER
from sift_hf.modeling.judge_encoders import near_positions_only

from .scoring import Candidate, Stopwatch
from .sets import Row
from .splits import Split

_CROSS_ENCODER_RATE = 4.5e-5  # what DeBERTa's makers use for this size
_FIRST_EPOCHS = {16: 4, 64: 2, 256: 1}
_SETFIT_RATE = 1e-4  # five times SetFit's default, since it gets fewer steps than by default
_FIRST_STEPS_FOR_PAIRS, _FIRST_STEPS_FOR_TEXTS = 16, 64
_PREDICTION_BATCH = 8


def _rounds(first: int, count: int) -> Iterator[tuple[int, int]]:
    """The length of each round, and of all so far."""
    for number in range(count):
        yield first * 2 ** max(number - 1, 0), first * 2**number


def _load_cross_encoder() -> Any:
    """Its one output starts as entailment against the other labels, so that it keeps what it knows."""
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(NLI_ENCODER, num_labels=1, model_kwargs={"ignore_mismatched_sizes": True})
    nli = AutoModelForSequenceClassification.from_pretrained(NLI_ENCODER)
    contrast = torch.full((1, 3), -0.5)
    contrast[0, nli.config.label2id["entailment"]] = 1
    model.model.classifier.load_state_dict({name: contrast @ x for name, x in nli.classifier.state_dict().items()})
    model.model.get_input_embeddings().requires_grad_(False)  # two thirds of the weights, and of each update's time
    return model


def cross_encoder(split: Split, train: Sequence[Row], seed: int) -> Iterator[Candidate]:
    from sentence_transformers.cross_encoder import CrossEncoderTrainer, CrossEncoderTrainingArguments

    def predict(weights: dict[str, torch.Tensor], rows: Sequence[Row]) -> np.ndarray:
        model.load_state_dict(weights)
        pairs = [row.texts for row in rows]
        with near_positions_only(model):
            return model.predict(pairs, batch_size=_PREDICTION_BATCH, activation_fn=torch.nn.Sigmoid())

    model, stopwatch = _load_cross_encoder(), Stopwatch()
    table = Dataset.from_list([{"first": row.first, "second": row.second, "label": float(row.label)} for row in train])
    for epochs, total in _rounds(_FIRST_EPOCHS[len(train)], 4):
        with TemporaryDirectory() as folder, near_positions_only(model), stopwatch:
            arguments = CrossEncoderTrainingArguments(
                folder,
                num_train_epochs=epochs,
                learning_rate=_CROSS_ENCODER_RATE,
                per_device_train_batch_size=2,  # batches of eight, with little padding
                gradient_accumulation_steps=4,
                seed=seed + total,
                save_strategy="no",
                report_to="none",
                disable_tqdm=True,
            )
            CrossEncoderTrainer(model, arguments, table).train()
        yield Candidate({"epochs": total}, partial(predict, deepcopy(model.state_dict())), stopwatch.seconds)


def _joined(rows: Sequence[Row]) -> list[str]:
    """SetFit reads one text."""
    return [" [SEP] ".join(row.texts) for row in rows]


def setfit(split: Split, train: Sequence[Row], seed: int) -> Iterator[Candidate]:
    from setfit import SetFitModel, Trainer, TrainingArguments

    def predict(weights: dict[str, torch.Tensor], head: Any, rows: Sequence[Row]) -> np.ndarray:
        model.model_body.load_state_dict(weights)
        return head.predict_proba(model.encode(_joined(rows), batch_size=_PREDICTION_BATCH))[:, 1]

    model, stopwatch = SetFitModel.from_pretrained(SENTENCE_ENCODER), Stopwatch()
    table = Dataset.from_dict({"text": _joined(train), "label": [row.label for row in train]})
    for steps, total in _rounds(_FIRST_STEPS_FOR_TEXTS if train[0].second is None else _FIRST_STEPS_FOR_PAIRS, 4):
        with TemporaryDirectory() as folder, stopwatch:
            arguments = TrainingArguments(
                folder,
                batch_size=8,
                max_steps=steps,
                body_learning_rate=_SETFIT_RATE,
                seed=seed + total,
                save_strategy="no",
                report_to="none",
                show_progress_bar=False,
            )
            Trainer(model, arguments, table).train()
        state = deepcopy((model.model_body.state_dict(), model.model_head))
        yield Candidate({"steps": total}, partial(predict, *state), stopwatch.seconds)

"""Finetune the sentence encoder of `same-question` with LoRA, and store the adapter. `fit` comes next.

python -m benchmarks.duplicates.finetune DATA_FOLDER

Texts of one intent are drawn together (Khosla et al. 2020). Every text is also held near its old embedding, and SQuAD's
questions firmly, so that the encoder keeps what it knows of other topics.
"""

import argparse
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, LoraModel
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from sift_hf.inference.onnx.weights import Weights
from sift_hf.inference.ready import SAME_QUESTION, SENTENCE, fetch
from sift_hf.modeling.batching import batched

from ..grounding.adapter import save_adapter
from .lists import INTENTS, by_intent, embed, squad_questions
from .made_pairs import terse, with_slip

_STEPS, _RANK, _LEARNING_RATE, _SCALE = 240, 8, 1e-3, 15
_INTENTS, _TEXTS, _QUESTIONS = 20, 3, 20  # in a batch, of each intent, and from SQuAD
_INTENT_ANCHOR, _QUESTION_ANCHOR = 1.0, 10.0
_CARELESS = 0.15  # the share of texts that get a slip, and of those that are made terse


def encode(encoder: Any, tokenizer: Any, texts: list[str]) -> torch.Tensor:
    order, sums = np.argsort(list(map(len, texts)), kind="stable"), []
    for some in batched(order, 20):  # of like length
        inputs = tokenizer([texts[at] for at in some], padding=True, truncation=True, return_tensors="pt")
        sums.append((encoder(**inputs).last_hidden_state * inputs["attention_mask"][..., None]).sum(dim=1))
    return functional.normalize(torch.cat(sums))[np.argsort(order)]


def batch_loss(embeddings: torch.Tensor, old: torch.Tensor) -> torch.Tensor:
    count = _INTENTS * _TEXTS
    intents, is_itself = torch.arange(count) // _TEXTS, torch.eye(count, len(embeddings), dtype=torch.bool)
    log_shares = (_SCALE * embeddings[:count] @ embeddings.T).masked_fill(is_itself, -torch.inf).log_softmax(dim=1)
    contrast = -log_shares[:, :count][(intents[:, None] == intents) & ~is_itself[:, :count]].mean()
    drift = 1 - (embeddings * old).sum(dim=1)
    return contrast + _INTENT_ANCHOR * drift[:count].mean() + _QUESTION_ANCHOR * drift[count:].mean()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data, random, folder = parser.parse_args().data, Random(0), fetch(SENTENCE)
    torch.manual_seed(0)
    sets, questions = [by_intent(data, name, "train", held_out=False) for name in INTENTS], squad_questions(data)
    tokenizer, encoder = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder).eval()
    config = LoraConfig(r=_RANK, lora_alpha=2 * _RANK, target_modules=r"encoder.*(query|key|value|dense)")
    adapted = LoraModel(encoder, config, "default")
    optimizer = torch.optim.Adam([one for one in encoder.parameters() if one.requires_grad], _LEARNING_RATE)
    schedule = get_linear_schedule_with_warmup(optimizer, 10, _STEPS)
    for step in range(_STEPS):
        intents = random.sample(sets[step % len(sets)], _INTENTS)
        texts = [text for found in intents for text in random.sample(found, _TEXTS)]
        texts += random.sample(questions, _QUESTIONS)
        typed = [terse(text) if random.random() < _CARELESS else text for text in texts]
        typed = [with_slip(text, random) if random.random() < _CARELESS else text for text in typed]
        batch_loss(encode(encoder, tokenizer, typed), torch.from_numpy(embed(texts))).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    adapted.merge_and_unload()
    trained = Weights({key: tensor.numpy for key, tensor in encoder.state_dict().items()})
    save_adapter(SAME_QUESTION, trained, SENTENCE, _RANK, SENTENCE.prefix)


if __name__ == "__main__":
    main()

"""Finetune the NLI encoder of `same-meaning` with LoRA, and store the adapter. `same_meaning.py` then fits its head.

python -m benchmarks.ready.finetune DATA_FOLDER OUTPUT_FOLDER

"Entailment" comes to mean that the two texts say the same, whichever is first.
"""

import argparse
import shutil
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, LoraModel
from torch.nn import functional
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from sift_hf.inference.onnx.weights import Weights
from sift_hf.inference.ready import NLI, SAME_MEANING, fetch
from sift_hf.modeling.batching import batched, group_by_length
from sift_hf.modeling.encoder_running import near_positions_only
from sift_hf.modeling.judge_features import nli_labels

from ..grounding.adapter import save_adapter
from .revisions import finetuning_rows

_RANK, _LEARNING_RATE, _WARMUP_STEPS, _BATCH, _MAX_TOKENS = 16, 2.5e-4, 40, 16, 192
_MAX_PADDING = 0.25


def log_odds_of_same(model: Any, tokenizer: Any, pairs: list[list[str]]) -> torch.Tensor:
    encoded, logits = tokenizer(pairs, truncation=True, max_length=_MAX_TOKENS), []
    groups = group_by_length(list(map(len, encoded.input_ids)), max_padding=_MAX_PADDING)
    for group in groups:
        inputs = {name: [column[at] for at in group] for name, column in encoded.items()}
        with near_positions_only(model):
            logits.append(model(**tokenizer.pad(inputs, return_tensors="pt")).logits)
    in_order = torch.cat(logits)[np.argsort(np.concatenate(groups))]
    entailment, others = nli_labels(model.config.id2label)
    return in_order[:, entailment] - in_order[:, others].logsumexp(dim=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    args, random, folder = parser.parse_args(), Random(0), fetch(NLI)
    torch.manual_seed(0)
    rows = finetuning_rows(args.data, args.output)
    batches = list(batched(random.sample(rows, len(rows)), _BATCH))
    tokenizer, model = AutoTokenizer.from_pretrained(folder), AutoModelForSequenceClassification.from_pretrained(folder)
    config = LoraConfig(r=_RANK, lora_alpha=2 * _RANK, target_modules=r".*\.layer\..*(_proj|dense)")
    adapted = LoraModel(model.eval(), config, "default")
    weights = [one for one in model.parameters() if one.requires_grad]
    optimizer = torch.optim.Adam(weights, _LEARNING_RATE)
    schedule = get_linear_schedule_with_warmup(optimizer, _WARMUP_STEPS, len(batches))
    for batch in tqdm(batches, mininterval=30):
        log_odds = log_odds_of_same(model, tokenizer, [random.sample(row.texts, 2) for row in batch])
        labels = torch.tensor([row.label for row in batch], dtype=torch.float32)
        functional.binary_cross_entropy_with_logits(log_odds, labels).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    adapted.merge_and_unload()
    shutil.rmtree(args.output / SAME_MEANING, ignore_errors=True)  # with an earlier encoder's cached outputs
    for part in (model, tokenizer):
        part.save_pretrained(args.output / SAME_MEANING)
    trained = Weights({key: tensor.numpy for key, tensor in model.state_dict().items()})
    save_adapter(SAME_MEANING, trained, NLI, _RANK, NLI.prefix)


if __name__ == "__main__":
    main()

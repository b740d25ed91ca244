"""Store a verifier that was trained with LoRA as the ready model: its own weights, and what it adds to the encoder's.

python -m benchmarks.grounding.adapter MODEL_FOLDER --rank 32
"""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import save
from sklearn.utils.extmath import randomized_svd

from sift_hf.inference.onnx.weights import StoredModel, Weights
from sift_hf.inference.ready import GROUNDED, LEXICON, NLI, PinnedEncoder, adapter_file, fetch, head_file
from sift_hf.preprocessing.output import write_json

_FIELDS = """sift_variant graph_control id2label label2id problem_type sentence_pair text_columns max_seq_length
    has_stock_head keeps_head""".split()
_TOLERANCE = 1e-4


def adapter_of(trained: Weights, encoder: Weights, rank: int) -> dict[str, np.ndarray]:
    tensors = {}
    for key, weight in trained.items():
        name = key.removeprefix("backbone.")
        is_known = name in encoder and encoder[name].shape == weight.shape
        if is_known and np.array_equal(encoder[name], weight):
            continue
        if not (is_known and ".layer." in key):
            tensors[key] = weight
            continue
        change = weight - encoder[name]
        left, sizes, right = randomized_svd(change, rank, random_state=0)
        left, right = ((factor * np.sqrt(sizes)).astype(np.float16) for factor in (left, right.T))
        if np.abs(left.astype(np.float32) @ right.T.astype(np.float32) - change).max() > _TOLERANCE:
            raise ValueError(f"{key} has changed by more than a matrix of rank {rank}")
        tensors |= {f"{key}.left": left, f"{key}.right": right.T}
    return {key: tensor.copy(order="C") for key, tensor in tensors.items()}


def save_adapter(name: str, trained: Weights, encoder: PinnedEncoder, rank: int, prefix: str = "") -> None:
    adapter = adapter_of(trained, StoredModel.read(fetch(encoder)).weights, rank)
    adapter_file(name).write_bytes(save({prefix + key: tensor for key, tensor in adapter.items()}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("--rank", type=int, required=True, help="The sum of --lora_rank over its stages.")
    args = parser.parse_args()
    config, trained, _ = StoredModel.read(args.model)
    save_adapter(GROUNDED, trained, NLI, args.rank)
    write_json(
        head_file(GROUNDED), {name: config[name] for name in _FIELDS} | {"base_model": NLI.name, "lexicon": LEXICON}
    )


if __name__ == "__main__":
    main()

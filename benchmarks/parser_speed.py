"""Time the bundled parser against roberta-base encoding the same sentences.

python benchmarks/parser_speed.py GLUE/MRPC/dev.tsv "#1 String" "#2 String"
"""

import argparse
import statistics
import time

import torch
from transformers import AutoModel, AutoTokenizer

from sift_hf import load_parser, read_table
from sift_hf.modeling.batching import batched


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("table")
    arguments.add_argument("columns", nargs="+")
    arguments.add_argument("--repeats", type=int, default=3)
    arguments.add_argument("--device", default="cpu")
    args = arguments.parse_args()

    table = read_table(args.table)
    texts = [text for column in args.columns for text in table[column]]
    parser = load_parser("dm").to(args.device)
    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    encoder = AutoModel.from_pretrained("FacebookAI/roberta-base", add_pooling_layer=False).to(args.device)

    def parse() -> None:
        parser.word_encoder.pieces.cache_clear()  # as if each pass saw new text
        parser(texts)

    @torch.inference_mode()
    def encode() -> None:
        # Sorted by length, so that padding does not flatter the parser.
        for batch in batched(sorted(tokenizer(texts, truncation=True).input_ids, key=len), 32):
            encoder(**tokenizer.pad({"input_ids": batch}, return_tensors="pt").to(args.device)).last_hidden_state.cpu()

    seconds: dict[str, list[float]] = {"parse": [], "encode": []}
    for _ in range(args.repeats):
        for work in (parse, encode):
            start = time.perf_counter()
            work()
            seconds[work.__name__].append(time.perf_counter() - start)
    parsing, encoding = map(statistics.median, seconds.values())
    print(f"{len(texts)} texts: parser {parsing:.2f} s, roberta-base {encoding:.2f} s, ratio {parsing / encoding:.2f}")


if __name__ == "__main__":
    main()

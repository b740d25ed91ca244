"""What a lower precision changes: a finetuned model's predictions on a table, and the parser's graphs on a bank.

python benchmarks/agreement.py MODEL TABLE BANK
"""

import argparse
from collections.abc import Sequence

import numpy as np
from datasets import Dataset

from sift_hf import load_model, load_parser, read_graphs, read_table
from sift_hf.hub.markdown import table
from sift_hf.training.parsers.scores import score_parser

PRECISIONS = ("float32", "bfloat16", "int8")


def probabilities(name: str, rows: Dataset, columns: list[str], asked: str, batch_size: int) -> np.ndarray:
    model = load_model(name, device="cpu", precision=asked, batch_size=batch_size)
    return model.predict_proba(*(rows[column] for column in columns), truncation=True, any_language=True)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a classifier that carries its parser")
    parser.add_argument("table", help="rows that it was not trained on")
    parser.add_argument("bank", help="gold DM graphs")
    parser.add_argument("--text_column_names", nargs="+", default=["sentence1", "sentence2"])
    parser.add_argument("--parser", default="dm", help="the one to score on the bank")
    args = parser.parse_args(argv)
    rows, bank = read_table(args.table), list(read_graphs(args.bank))
    found = {asked: probabilities(args.model, rows, args.text_column_names, asked, 32) for asked in PRECISIONS}
    lines = []
    for asked, scores in found.items():
        in_other_batches = probabilities(args.model, rows, args.text_column_names, asked, 5)
        lines.append(
            [
                asked,
                f"{(scores.argmax(1) == found['float32'].argmax(1)).mean():.1%}",
                f"{np.abs(scores - found['float32']).mean():.4f}",
                f"{np.abs(scores - in_other_batches).max():.1e}",
                f"{score_parser(load_parser(args.parser, precision=asked), bank)['labelled_f1']:.2f}",
            ]
        )
    heads = ["same prediction", "mean change of a probability", "most from another batch size", "the parser's F1"]
    print(table(["precision", *heads], lines))


if __name__ == "__main__":
    main()

"""The matcher's F1 from a few pairs of each class, with and without the graph's edges.

python benchmarks/few_shot.py PAWS/dev.tsv PAWS/test.tsv
"""

import argparse
import random
from pathlib import Path
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

from sift_hf import finetune, read_table
from sift_hf.hub.markdown import table
from sift_hf.preprocessing.tables.writing import write_table
from sift_hf.studies.compare.systems import PRESETS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--per_class", type=int, default=16)
    parser.add_argument("--samples", type=int, default=5)
    parser.add_argument("--encoder", default="FacebookAI/roberta-base", help="only its tokenizer is read")
    parser.add_argument("--parser", default="dm")
    args = parser.parse_args()
    pool = read_table(args.train)
    classes = [[row for row in pool if row["label"] == label] for label in sorted(set(pool["label"]))]
    scores: dict[str, list[float]] = {"matcher": [], "word-order": []}
    for seed in range(args.samples):
        generator = random.Random(seed)
        sample = [list(row.values()) for rows in classes for row in generator.sample(rows, args.per_class)]
        with TemporaryDirectory() as folder:
            write_table(train_file := Path(folder, "train.tsv"), pool.column_names, sample)
            shared = {"model_name_or_path": args.encoder, "train_file": train_file, "validation_file": args.test}
            shared |= {"parser": args.parser, "metric_name": "f1", "evidence_families": "structure"}
            for name, found in scores.items():
                results = finetune(**shared, **PRESETS[name], output_dir=Path(folder, name))
                found.append(100 * results["eval_f1"])
    print(table(["system", "F1"], [(name, f"{fmean(f1):.1f} ± {stdev(f1):.1f}") for name, f1 in scores.items()]))


if __name__ == "__main__":
    main()

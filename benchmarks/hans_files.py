"""Cut HANS's files into the tables that docs/results.md trains and tests on.

python benchmarks/hans_files.py heuristics_train_set.txt heuristics_evaluation_set.txt OUTPUT_FOLDER
"""

import argparse
from pathlib import Path

from sift_hf import read_table
from sift_hf.preprocessing.tables.writing import write_table

COLUMNS = ["sentence1", "sentence2", "label", "subcase"]
SAMPLE_STEP = 15  # the evaluation set is sorted by subcase, so this gives 2,000 rows with all of them


def read(path: Path) -> list[list[str]]:
    rows = ({"label": row.get("gold_label"), **row} for row in read_table(path))
    return [[row[column] for column in COLUMNS] for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("train", "test", "output"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    train, test = read(args.train), read(args.test)[SAMPLE_STEP - 1 :: SAMPLE_STEP]
    seen = sorted({row[-1] for row in train})[::2]
    tables = {
        "train": train,
        "test": test,
        "train-half": [row for row in train if row[-1] in seen],
        "test-other-half": [row for row in test if row[-1] not in seen],
    }
    for name, rows in tables.items():
        write_table(args.output / f"{name}.tsv", COLUMNS, rows)


if __name__ == "__main__":
    main()

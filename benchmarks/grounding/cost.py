"""`check`'s time beside a ModernBERT-base token classifier's on the same answers, and its memory as a table grows.

python -m benchmarks.grounding.cost DATA_FOLDER

The classifier has LettuceDetect's size and reads what that does: the source, the question and the answer at once. Its
head is untrained, which changes no time.
"""

import argparse
import json
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from transformers import AutoModelForTokenClassification, AutoTokenizer

from sift_hf import check

from ..processes import run_cold
from .sets import HELD_OUT, Row, read_rows

_PEER, _EVERY, _ROWS = "answerdotai/ModernBERT-base", 13, (100, 1000)


def _peer() -> Callable[[Row], object]:
    model, tokenizer = AutoModelForTokenClassification.from_pretrained(_PEER), AutoTokenizer.from_pretrained(_PEER)

    @torch.no_grad()
    def classify(row: Row) -> object:
        return model(**tokenizer(f"{row['question'] or ''} {row['source']}", row["summary"], return_tensors="pt"))

    return classify


def _check(precision: str, row: Row) -> object:
    return check(row["source"], row["summary"], row["question"], precision=precision, device="cpu")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    warm_up, *answers = read_rows(data, "grounding/ragtruth/test")[::_EVERY]  # no two share a source
    systems = {f"check in {name}": partial(_check, name) for name in ("float32", "int8")} | {_PEER: _peer()}
    for name, system in systems.items():
        system(warm_up)
        started = time.process_time()
        for row in answers:
            system(row)
        print(f"{name}: {(time.process_time() - started) / len(answers):.2f} core-seconds for each of {len(answers)}")
    claims = read_rows(data, HELD_OUT["VitaminC"])
    for count in _ROWS:
        with TemporaryDirectory() as folder:
            rows = (json.dumps({name: row[name] for name in ("source", "summary")}) for row in claims[:count])
            Path(folder, "in.jsonl").write_text("\n".join(rows))
            seconds, megabytes = run_cold("-m", "sift_hf", "check", "--file=in.jsonl", "--output=out.jsonl", cwd=folder)
        print(f"{count:,} claims: {seconds:.0f} s, {megabytes} MB", flush=True)


if __name__ == "__main__":
    main()

"""Score `check` on RAGTruth's answers, and on sets that nothing was trained or chosen on.

python -m benchmarks.grounding DATA_FOLDER OUTPUT_FOLDER [--model grounded] [--sets …]

sets.py names the files. Each row's result is kept in the output folder, so a stopped run goes on.
"""

import argparse
import json
import time
from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score

from sift_hf.inference.pair_scorer import load_scorer
from sift_hf.inference.ready import GROUNDED
from sift_hf.modeling.batching import batched
from sift_hf.tasks.check.check import check_rows
from sift_hf.tasks.check.scoring import Scorer

from .sets import HELD_OUT, Row, read_rows

FILES = {"RAGTruth dev": "grounding/ragtruth/dev", "RAGTruth": "grounding/ragtruth/test", **HELD_OUT}
_SAMPLE, _BATCH, _BINS = 300, 12, 10


def read_set(data: Path, name: str) -> list[Row]:
    """A row for each answer. In QAGS, `label` is the share of a summary's sentences that are supported."""
    rows = read_rows(data, FILES[name])
    if name.startswith("QAGS"):
        parts = {"source": "first", "question": "first", "summary": "\n\n".join, "label": "mean"}
        return pd.DataFrame(rows).groupby("group").agg(parts).assign(question=None).to_dict("records")
    if name == "BUMP":  # a pair's summaries share most sentences, which a batch judges once
        return sorted(rows, key=lambda row: (row["source"], row["pair"]))
    return rows if name.startswith("RAGTruth") else Random(0).sample(rows, _SAMPLE)


def run(scorer: Scorer, rows: list[Row], path: Path) -> list[Row]:
    done = list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
    for batch in batched(rows[len(done) :], _BATCH):
        started = time.process_time()
        results = list(check_rows([(row["source"], row["summary"], row["question"]) for row in batch], scorer))
        seconds = (time.process_time() - started) / len(batch)
        new = [
            {"score": one.score, "supported": one.supported, "sentences": one.sentences, "seconds": seconds}
            for one in results
        ]
        with path.open("a") as file:
            file.writelines(json.dumps(one) + "\n" for one in new)
        done += new
    return done


def calibration_error(probabilities: Sequence[float], labels: Sequence[Any]) -> float:
    bins = (np.array(probabilities) * _BINS).astype(int).clip(max=_BINS - 1)
    return float(np.abs(np.bincount(bins, np.array(probabilities) - np.array(labels))).sum() / len(bins))


def span_f1(gold: Sequence[Any], found: Sequence[Any]) -> float:
    """Over characters, as RAGTruth's makers count it."""
    ours, theirs = (
        {(row, at) for row, spans in enumerate(column) for span in spans for at in range(*span)}
        for column in (found, gold)
    )
    return 2 * len(ours & theirs) / (len(ours) + len(theirs))


def _on_answers(rows: pd.DataFrame) -> dict[str, float]:
    sentences = [
        (one["score"], not any(start < one["span"][1] and one["span"][0] < end for start, end in row.spans))
        for row in rows.itertuples()
        for one in row.sentences
    ]
    scores, labels = zip(*sentences, strict=True)
    suspects = [[span for one in found for span in one["suspect"]] for found in rows.sentences]
    return {
        "F1": f1_score(rows.label == 0, ~rows.supported),
        "correct answers flagged": 1 - rows.supported[rows.label == 1].mean(),
        "span F1": span_f1(list(rows.spans), suspects),
        "AUC": roc_auc_score(rows.label, rows.score),
        "calibration error": calibration_error(list(rows.score), list(rows.label)),
        "sentence AUC": roc_auc_score(labels, scores),
        "sentence calibration error": calibration_error(scores, labels),
        "published F1": f1_score(rows.label == 0, [one["unsupported"] for one in rows.published]),
        "published flagged": np.mean([one["unsupported"] for one in rows.published[rows.label == 1]]),
        "published span F1": span_f1(list(rows.spans), [one["spans"] for one in rows.published]),
    }


def measure(name: str, rows: pd.DataFrame) -> dict[str, dict[str, float]]:
    if name.startswith("RAGTruth"):
        return {name: _on_answers(rows)} | {f"{name}, {task}": _on_answers(part) for task, part in rows.groupby("task")}
    if name.startswith("QAGS"):
        return {name: {"Spearman": stats.spearmanr(rows.label, rows.score).statistic}}
    found = {"balanced accuracy": balanced_accuracy_score(rows.label, rows.supported)}
    if name == "BUMP":
        scores = rows.pivot(index="pair", columns="label", values="score")
        found = {"ranked rightly": (scores[1] > scores[0]).mean()}
    return {name: found | {"AUC": roc_auc_score(rows.label, rows.score)}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", default=GROUNDED)
    parser.add_argument("--precision")
    parser.add_argument("--sets", nargs="+", choices=FILES, default=list(FILES)[1:])
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    scorer = Scorer(load_scorer(args.model, "cpu", args.precision))
    for name in args.sets:
        rows = read_set(args.data, name)
        results = run(scorer, rows, args.output / f"{FILES[name].replace('/', '-')}.jsonl")
        table = pd.DataFrame([row | result for row, result in zip(rows, results, strict=True)])
        for part, scores in measure(name, table).items():
            rounded = {metric: round(100 * float(value), 1) for metric, value in scores.items()}
            print(json.dumps({"set": part, **rounded, "core-seconds": round(table.seconds.mean(), 2)}), flush=True)


if __name__ == "__main__":
    main()

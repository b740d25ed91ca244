"""`check` on four sets of summaries, beside its controls and SummaC's method with the same encoder.

python -m benchmarks.summaries DATA_FOLDER OUTPUT_FOLDER [--sets …] [--systems …]

Under DATA_FOLDER/meaning, each set is gzipped JSON Lines with `sentence1` (the source), `sentence2` and `label`:

| file | from | more fields |
| --- | --- | --- |
| qags/{cnndm,xsum} | W4ngatang/qags: a row for each sentence, with the majority's label | `group`, the summary |
| bump/task1 | dataminr-ai/BUMP | `pair` |
| falke/test | tagoyal/dae-factuality, resources/summary_pairs.json | `pair` |
| summedits/{dev,test} | salesforce/factualNLG | `domain` |

The NLI encoder's outputs are kept in the `datasets` cache, so a stopped run goes on, and the controls cost little.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator, Sequence
from hashlib import sha256
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from sift_hf import load_model
from sift_hf.inference.pair_scorer import PairScorer
from sift_hf.inference.ready import SUPPORTED, ReadyHead
from sift_hf.modeling.judge_inputs import read_together
from sift_hf.modeling.prediction import LinearHead
from sift_hf.preprocessing.cache import Store
from sift_hf.preprocessing.documents.reading import as_document
from sift_hf.tasks.check.check import Check, check_rows, read_source
from sift_hf.tasks.check.scoring import Scorer

from .judge.heads import CONTROLS, head_file
from .ready.made_claims import make_claims

FILES = {
    "QAGS CNN/DM": "qags/cnndm",
    "QAGS XSum": "qags/xsum",
    "BUMP": "bump/task1",
    "Falke": "falke/test",
    "SummEdits dev": "summedits/dev",
    "made claims": "summedits/dev",
    "SummEdits": "summedits/test",
}
_BATCH = 64

System = Callable[[Sequence[str], Sequence[str]], Iterator[tuple[float, bool]]]  # each summary's score and verdict


def read_set(data: Path, name: str) -> pd.DataFrame:
    """A row for each summary. `faithful` is the share of its sentences that are."""
    if name == "made claims":
        sources = list(read_set(data, "SummEdits dev").sort_index().sentence1.unique())
        claims = make_claims([read_source(source).texts for source in sources], per_source=5)
        made = [(sources[number], claim, float(is_faithful), "made") for number, claim, is_faithful in claims]
        return pd.DataFrame(made, columns=["sentence1", "sentence2", "faithful", "domain"])
    rows = pd.read_json(data / f"meaning/{FILES[name]}.jsonl.gz", lines=True, dtype=False)
    rows["faithful"] = rows["label"].eq("faithful").astype(float)
    if name.startswith("QAGS"):
        rows = rows.groupby("group").agg({"sentence1": "first", "sentence2": "\n\n".join, "faithful": "mean"})
    return rows.sort_values("sentence1", kind="stable")


def measure(rows: pd.DataFrame) -> dict[str, float]:
    if "pair" in rows:
        scores = rows.pivot(index="pair", columns="faithful", values="score")
        return {"ranked rightly": (scores[1] > scores[0]).mean(), "AUC": roc_auc_score(rows.faithful, rows.score)}
    if "domain" in rows:
        domains = [domain for _, domain in rows.groupby("domain")]
        return {
            "balanced accuracy": np.mean([balanced_accuracy_score(one.faithful, one.verdict) for one in domains]),
            "AUC": np.mean([roc_auc_score(one.faithful, one.score) for one in domains]),
        }
    return {"Spearman": stats.spearmanr(rows.faithful, rows.score).statistic}


class Cached:
    """Stands in for a function of a list, and counts the processor time that each item first took."""

    def __init__(self, compute: Callable[[list[Any]], Any], name: str) -> None:
        self.compute, self.store, self.saved_seconds = compute, Store(f"benchmark-summaries-{name}", json.loads), 0.0

    def __call__(self, items: Sequence[Any]) -> list[Any]:
        keys = [sha256(json.dumps(item).encode()).digest() for item in items]
        found = {key: self.store.get(key) for key in keys}
        self.saved_seconds += sum(entry[1] for entry in found.values() if entry)
        if new := {key: item for key, item in zip(keys, items, strict=True) if not found[key]}:
            started = time.process_time()
            outputs = self.compute(list(new.values()))
            found |= {
                key: (output, (time.process_time() - started) / len(new))
                for key, output in zip(new, outputs, strict=True)
            }
            self.store.put({key: json.dumps(found[key]).encode() for key in new})
        return [found[key][0] for key in keys]


def load_system(name: str) -> tuple[System, list[Cached]]:
    classifier = load_model(SUPPORTED, device="cpu")
    predictor: Any = classifier.predictor  # whose parts are replaced here
    encode = predictor.encode
    caches = [Cached(lambda read: encode(read, True).tolist(), "nli"), Cached(predictor.parser, "graph")]
    predictor.encode, predictor.parser = lambda read, is_for_head: np.array(caches[0](read)), caches[1]
    if name == "summac":
        return lambda sources, summaries: summac(predictor, encode, sources, summaries), []
    tensors = ReadyHead.read(head_file(SUPPORTED, name)).tensors(predictor.config.judge_config)
    predictor.judge_head = LinearHead(tensors["judge.out_proj.weight"].T, tensors["judge.out_proj.bias"])
    predictor.matcher_head = LinearHead(tensors["matcher.weight"], tensors["matcher.bias"])
    predictor.config.graph_control = CONTROLS[name] or "none"
    scorer = Scorer(PairScorer(classifier))
    return lambda sources, texts: ((one.score, one.supported) for one in check_rows(sources, texts, scorer)), caches


def summac(
    predictor: Any, encode: Any, sources: Sequence[str], summaries: Sequence[str]
) -> Iterator[tuple[float, bool]]:
    """SummaC-ZS (Laban et al. 2022): each claim's best entailment less its best contradiction, over every sentence."""
    scores: dict[tuple[str, str], float] = {}
    for text, summary in zip(sources, summaries, strict=True):
        source = read_source(text)
        claims = [claim.text for claim in Check(source, as_document(summary)).claims]
        for claim in (claim for claim in claims if (text, claim) not in scores):
            read = read_together(predictor.nli.tokenizer, [source.texts, [claim] * len(source.texts)], 512)
            entails, contradicts = special.expit(encode([{"nli_tokens": one.tokens} for one in read], True)[:, :2].T)
            scores[text, claim] = entails.max() - ((1 - entails) * contradicts).max()
        score = float(np.mean([scores[text, claim] for claim in claims]))
        yield score, score > 0


def run(name: str, rows: pd.DataFrame) -> dict[str, float]:
    system, caches = load_system(name)
    started = time.process_time()
    answers: list[tuple[float, bool]] = []
    for start in range(0, len(rows), _BATCH):
        answers += system(*(list(rows[column][start : start + _BATCH]) for column in ("sentence1", "sentence2")))
    seconds = time.process_time() - started + sum(cache.saved_seconds for cache in caches)
    measured = measure(rows.assign(score=[score for score, _ in answers], verdict=[verdict for _, verdict in answers]))
    return {key: round(100 * value, 1) for key, value in measured.items()} | {"seconds": round(seconds / len(rows), 3)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--sets", nargs="+", choices=FILES, default=list(FILES))
    parser.add_argument("--systems", nargs="+", choices=[*CONTROLS, "summac"], default=[*CONTROLS, "summac"])
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)
    for name, system in product(args.sets, args.systems):
        line = json.dumps({"set": name, "system": system, **run(system, read_set(args.data, name))})
        with (args.output / "results.jsonl").open("a") as results:
            print(line, file=results)
        print(line, flush=True)


if __name__ == "__main__":
    main()

"""`same-meaning` and the jobs against stock models, side by side on the same pairs of MRPC.

python benchmarks/ready_speed.py GLUE [--parts pairs cold agreement]

The CrossEncoder needs `pip install sentence-transformers`.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import contenders
import numpy as np
from against_stock import read_task
from contenders import BATCH_SIZE, Task
from processes import run_cold
from turns import WARM_UP_ROUNDS, Turns, take_turns

NLI, LARGE = "cross-encoder/nli-deberta-v3-xsmall", "FacebookAI/roberta-large-mnli"
_PAIR = ("The supplier must notify the customer.", "The supplier must be notified by the customer.")
_LAYER_WEIGHTS = 12 * 384**2  # of each of the 24 layers of our three encoders


def _columns(task: Task, number: int) -> list[list[str]]:
    return [[pair[name] for pair in task.pairs(number)] for name in ("text", "text_pair")]


def _both_ways(task: Task, number: int) -> list[tuple[str, str]]:
    firsts, seconds = _columns(task, number)
    return list(zip(firsts + seconds, seconds + firsts, strict=True))


def ours(task: Task, turns: Turns, precision: str | None) -> None:
    from sift_hf import load_model

    model = load_model("same-meaning", precision=precision)
    for number in turns:
        model.predict_proba(*_columns(task, number), any_language=True)


def cross_encoder(task: Task, turns: Turns) -> None:
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(NLI)
    for number in turns:
        model.predict(_both_ways(task, number))


def large_pipeline(task: Task, turns: Turns) -> None:
    from transformers import pipeline

    classify = pipeline("text-classification", LARGE)
    for number in turns:
        classify([{"text": one, "text_pair": other} for one, other in _both_ways(task, number)], batch_size=BATCH_SIZE)


def pairs(task: Task, rounds: int) -> Iterator[str]:
    from transformers import AutoTokenizer

    precisions = ("float32", "int8")
    racing = {name: partial(ours, task, precision=name) for name in precisions}
    racing |= {f"products in {name}": partial(contenders.bare_products, precision=name) for name in precisions}
    seconds = take_turns(
        racing | {"CrossEncoder": partial(cross_encoder, task), LARGE: partial(large_pipeline, task)}, rounds
    )
    tokenizer = AutoTokenizer.from_pretrained(NLI)
    timed = [pair for number in range(rounds) for pair in task.pairs(WARM_UP_ROUNDS + number)]
    # A pair passes 12 layers twice, and its texts 6 layers twice.
    operations = 2 * 36 * _LAYER_WEIGHTS * sum(len(tokenizer(**pair).input_ids) for pair in timed) / rounds
    for name in precisions:
        peak = 2 * np.prod(contenders.LIMIT_SHAPE) * contenders.LIMIT_PRODUCTS / seconds[f"products in {name}"]
        ratios = ", ".join(f"{seconds[name] / seconds[other]:.3f} of {other}" for other in ("CrossEncoder", LARGE))
        share = f"{operations / seconds[name] / peak:.0%} of {peak / 1e9:.0f} GFLOP/s"
        yield f"{name}: {1000 * seconds[name] / BATCH_SIZE:.0f} ms a pair, {ratios}; {share}"


def cold(task: Task, rounds: int) -> Iterator[str]:
    inputs = {"text": _PAIR[0], "text_pair": _PAIR[1]}
    stock = f"from transformers import pipeline; pipeline('text-classification', {NLI!r})({inputs!r})"
    with TemporaryDirectory() as folder:
        run_cold("-m", "sift_hf", "export", "same-meaning", folder, "--format", "onnx", "--precision", "int8")
        commands = {
            "the stock pipeline": ["-c", stock],
            "diff": ["-m", "sift_hf", "diff", *_PAIR],
            "the export in int8": ["-c", f"import sift_onnx; sift_onnx.load().predict{_PAIR!r}"],
        }
        runs = [{name: run_cold(*command, cwd=folder) for name, command in commands.items()} for _ in range(rounds)]
        size = sum(path.stat().st_size for path in Path(folder).rglob("*")) // 10**6
    seconds = {name: median(run[name][0] for run in runs) for name in commands}
    for name in commands:
        ratio = seconds[name] / seconds["the stock pipeline"]
        yield f"{name}: {seconds[name]:.2f} s, {ratio:.2f} of stock, {runs[0][name][1]} MB"
    yield f"the export takes {size} MB on disk"


def agreement(task: Task, rounds: int) -> Iterator[str]:
    from sift_hf import load_model

    columns = [[row[name] for row in task.rows[:1000]] for name in ("sentence1", "sentence2")]
    full, small = (
        load_model("same-meaning", precision=name).predict_proba(*columns, any_language=True)[:, 1]
        for name in (None, "int8")
    )
    kept, moved = np.mean((full > 0.5) == (small > 0.5)), np.abs(full - small).mean()
    yield f"int8 keeps {kept:.1%} of {len(full):,} verdicts, and moves a probability by {moved:.3f} on average"


PARTS = {part.__name__: part for part in (pairs, cold, agreement)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("glue", type=Path, help="a folder with GLUE's MRPC/")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    task = read_task(args.glue, "mrpc", NLI)
    for part in args.parts:
        print(*PARTS[part](task, args.rounds), sep="\n", flush=True)


if __name__ == "__main__":
    main()

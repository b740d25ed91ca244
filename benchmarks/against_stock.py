"""Our time on a CPU against that of stock RoBERTa, side by side on the same random batches of MRPC or RTE.

python benchmarks/against_stock.py GLUE
"""

import argparse
import math
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import contenders as run
from contenders import Task
from turns import WARM_UP_ROUNDS, Contender, take_turns


class Race(NamedTuple):
    """Contenders that take turns, and what to report of them."""

    contenders: dict[str, Contender]
    ratios: list[tuple[str, str]]  # ours, and what it is set against
    limits: dict[str, str]  # for those of ours that run the encoder on whole batches, their precision
    passes: int = 1  # over the encoder's weights


def native_precisions() -> list[str]:
    """Emulated bfloat16 is many times slower than float32, for stock models too, so nobody would choose it."""
    import torch

    from sift_hf.modeling.cpu_precision import choose_precision

    return list(dict.fromkeys(["float32", choose_precision("auto", torch.device("cpu")), "int8"]))


def training(task: Task) -> Iterator[Race]:
    ours, full = "training, defaults", "training, --bf16 false"
    stock, tuned = "the stock Trainer", "the stock Trainer in bfloat16, grouped by length"
    contenders: dict[str, Contender] = {
        ours: partial(run.our_training, task),
        full: partial(run.our_training, task, bf16=False),
        stock: partial(run.stock_training, task),
        tuned: partial(run.stock_training, task, is_tuned=True),
    }
    pairs = {(ours, stock): "auto"}
    if "bfloat16" in native_precisions():
        pairs |= {(ours, tuned): "auto", (full, stock): "float32"}
    for pair, precision in pairs.items():  # two at a time, for the memory's sake
        yield Race({name: contenders[name] for name in pair}, [pair], {pair[0]: precision}, passes=3)


def prediction(task: Task) -> Iterator[Race]:
    stock, onnx = "the stock pipeline", "stock RoBERTa in ONNX Runtime, int8"
    limits = {f"raw text, {precision}": precision for precision in native_precisions()}
    ours: dict[str, Contender] = {name: partial(run.our_pipeline, task, precision=limits[name]) for name in limits}
    matcher = partial(run.our_pipeline, task, sift_variant="matcher", evidence_families=["structure"])
    for precision in ("float32", "int8"):
        ours[f"the matcher, {precision}"] = partial(matcher, precision=precision)
    theirs = {stock: partial(run.stock_pipeline, task), onnx: partial(run.stock_in_onnx_runtime, task)}
    yield Race({**ours, **theirs}, [*((name, stock) for name in ours), ("raw text, int8", onnx)], limits)


def single(task: Task) -> Iterator[Race]:
    ours = {
        f"one pair, {name}": partial(run.our_pipeline, task, precision=name, singly=True)
        for name in ("float32", "int8")
    }
    stock = "the stock pipeline"
    yield Race({**ours, stock: partial(run.stock_pipeline, task, singly=True)}, [(name, stock) for name in ours], {})


PARTS = {part.__name__: part for part in (training, prediction, single)}


def read_task(glue: Path, name: str, encoder: str) -> Task:
    from sift_hf.data.glue import TASKS, read_glue_file, to_hub_layout

    table = to_hub_layout(TASKS[name], read_glue_file(TASKS[name], glue / TASKS[name].name / "train.tsv"))
    return Task(encoder, list(table.select_columns(["sentence1", "sentence2", "label"]).shuffle(seed=0)))


def encoder_operations(task: Task, rounds: int) -> float:
    """In the linear layers, for the real tokens of a mean timed batch."""
    from transformers import AutoConfig, AutoTokenizer

    config, tokenizer = AutoConfig.from_pretrained(task.encoder), AutoTokenizer.from_pretrained(task.encoder)
    pairs = [pair for number in range(rounds) for pair in task.pairs(WARM_UP_ROUNDS + number)]
    tokens = sum(min(len(tokenizer(**pair).input_ids), run.MAX_LENGTH) for pair in pairs) / rounds
    weights = config.num_hidden_layers * config.hidden_size * (4 * config.hidden_size + 2 * config.intermediate_size)
    return 2 * weights * tokens


def time_race(race: Race, task: Task, rounds: int) -> Iterator[list[str]]:
    import torch

    from sift_hf.modeling.cpu_precision import choose_precision

    precisions = {name: choose_precision(asked, torch.device("cpu")) for name, asked in race.limits.items()}
    products = {precision: partial(run.bare_products, precision=precision) for precision in precisions.values()}
    seconds = take_turns({**race.contenders, **products}, rounds)
    for ours, theirs in race.ratios:
        share = ""
        if ours in precisions:
            limit = 2 * math.prod(run.LIMIT_SHAPE) * run.LIMIT_PRODUCTS / seconds[precisions[ours]]
            reached = race.passes * encoder_operations(task, rounds) / seconds[ours]
            share = f"{reached / limit:.0%} of {limit / 1e9:.0f} GFLOP/s"
        times = (seconds[ours], seconds[theirs], seconds[ours] / seconds[theirs])
        yield [ours, theirs, *(f"{value:.3f}" for value in times), share]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("glue", type=Path, help="a folder with GLUE's MRPC/ and RTE/")
    parser.add_argument("--tasks", nargs="+", choices=["mrpc", "rte"], default=["mrpc", "rte"])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", type=int, default=8, help=f"timed batches, after {WARM_UP_ROUNDS} to warm up")
    parser.add_argument("--encoder", default="FacebookAI/roberta-base")
    args = parser.parse_args(argv)
    print("| task | ours | against | our seconds | its seconds | ratio | share of the limit |\n" + "| --- " * 7 + "|")
    for name in args.tasks:
        task = read_task(args.glue, name, args.encoder)
        for race in (race for part in args.parts for race in PARTS[part](task)):
            for row in time_race(race, task, args.rounds):
                print(f"| {' | '.join([name, *row])} |", flush=True)


if __name__ == "__main__":
    main()

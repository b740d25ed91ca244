"""What `against_stock.py` times. Each imports what it needs, so that the stock ones never load our package."""

import sys
import warnings
from contextlib import redirect_stdout
from dataclasses import dataclass
from tempfile import TemporaryDirectory
from typing import Any

from turns import WARM_UP_ROUNDS, Turns

from sift_hf.modeling.match_lexicon import load_lexicon

BATCH_SIZE, MAX_LENGTH, SINGLE_PAIRS = 32, 256, 8
LIMIT_SHAPE = (512, 768, 3072)  # rows, inputs and outputs of the product that shows a processor's limit
LIMIT_PRODUCTS = 40
_CUT: dict[str, Any] = {"truncation": True, "max_length": MAX_LENGTH}


@dataclass
class Task:
    """Round `n` takes the `n`th batch of `rows`, which are shuffled."""

    encoder: str
    rows: list[dict[str, Any]]

    def pairs(self, number: int) -> list[dict[str, str]]:
        batch = self.rows[number * BATCH_SIZE : (number + 1) * BATCH_SIZE]
        return [{"text": row["sentence1"], "text_pair": row["sentence2"]} for row in batch]


def our_training(task: Task, turns: Turns, **options: Any) -> None:
    """As `sift-hf train` runs it."""
    from datasets import Dataset

    from sift_hf import finetune
    from sift_hf.console import command_line

    with command_line(), TemporaryDirectory() as folder, redirect_stdout(sys.stderr):  # stdout is the table's
        finetune(
            model_name_or_path=task.encoder,
            train_dataset=Dataset.from_list(task.rows[: turns.rounds * BATCH_SIZE]),
            output_dir=folder,
            callbacks=[_step_by_turns(turns)],
            train_sampling_strategy="sequential",
            do_train=True,
            disable_tqdm=True,
            **options,
        )


def stock_training(task: Task, turns: Turns, is_tuned: bool = False) -> None:
    """With `is_tuned`: in bfloat16, on the Trainer's length-grouped batches, taken evenly from short to long."""
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer, Trainer, TrainingArguments
    from transformers.trainer_pt_utils import get_length_grouped_indices

    tokenizer = AutoTokenizer.from_pretrained(task.encoder)
    rows = [{**tokenizer(row["sentence1"], row["sentence2"], **_CUT), "label": row["label"]} for row in task.rows]
    if is_tuned:
        lengths = [len(row["input_ids"]) for row in rows]
        order = get_length_grouped_indices(lengths, BATCH_SIZE, generator=torch.Generator().manual_seed(0))
        groups = [order[start : start + BATCH_SIZE] for start in range(0, len(order) - BATCH_SIZE + 1, BATCH_SIZE)]
        groups.sort(key=lambda group: max(lengths[row] for row in group))
        timed = turns.rounds - WARM_UP_ROUNDS
        chosen = [groups[int((number + 0.5) * len(groups) / timed)] for number in range(timed)]
        rows = [rows[row] for group in chosen[-1:] * WARM_UP_ROUNDS + chosen for row in group]
    with TemporaryDirectory() as folder:
        args = TrainingArguments(
            folder,
            per_device_train_batch_size=BATCH_SIZE,
            train_sampling_strategy="sequential",
            bf16=is_tuned,
            use_cpu=True,
            disable_tqdm=True,
        )
        model = AutoModelForSequenceClassification.from_pretrained(task.encoder)
        Trainer(model, args, train_dataset=rows, processing_class=tokenizer, callbacks=[_step_by_turns(turns)]).train()


def _step_by_turns(turns: Turns) -> Any:
    from transformers import TrainerCallback

    class StepByTurns(TrainerCallback):
        def on_train_begin(self, *_: Any, **__: Any) -> None:
            turns.wait()

        def on_step_end(self, *_: Any, **__: Any) -> None:
            turns.wait()

    return StepByTurns()


def our_pipeline(task: Task, turns: Turns, precision: str | None, singly: bool = False, **options: Any) -> None:
    from transformers import AutoTokenizer

    from sift_hf import RobertaForSemanticGraphClassification, SemanticGraphProcessor, load_parser
    from sift_hf.modeling.pipeline_sift import SemanticGraphPipeline

    parser = load_parser("dm")
    model = RobertaForSemanticGraphClassification.from_pretrained(
        task.encoder, relations=parser.config.relations, max_seq_length=MAX_LENGTH, **options
    )
    model.set_parser(parser)
    processor = SemanticGraphProcessor(AutoTokenizer.from_pretrained(task.encoder), model.config)
    classify = SemanticGraphPipeline(model, precision, processor=processor, device="cpu")
    for number in turns:
        lexicon = load_lexicon(model.config.lexicon)
        for cached in (parser.word_encoder.pieces, lexicon.word_key, lexicon.is_inflected):
            cached.cache_clear()  # as if every word were new
        _classify(classify, task.pairs(number), singly)


def stock_pipeline(task: Task, turns: Turns, singly: bool = False) -> None:
    from transformers import pipeline

    classify = pipeline("text-classification", task.encoder, device="cpu", **_CUT)
    for number in turns:
        _classify(classify, task.pairs(number), singly)


def _classify(classify: Any, pairs: list[dict[str, str]], singly: bool) -> None:
    if singly:
        for pair in pairs[:SINGLE_PAIRS]:
            classify(pair)
    else:
        classify(pairs, batch_size=BATCH_SIZE)


def stock_in_onnx_runtime(task: Task, turns: Turns) -> None:
    """By ONNX Runtime's recipe for transformers: fuse their operators, then quantise dynamically."""
    import onnx
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(task.encoder)

    def encode(number: int, tensors: str) -> dict[str, Any]:
        texts = ([pair[name] for pair in task.pairs(number)] for name in ("text", "text_pair"))
        return dict(tokenizer(*texts, padding=True, return_tensors=tensors, **_CUT))

    model = AutoModelForSequenceClassification.from_pretrained(task.encoder, attn_implementation="eager").eval()
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        full, small, example = f"{folder}/full.onnx", f"{folder}/int8.onnx", encode(0, "pt")
        axes = {name: {0: "batch", 1: "wordpiece"} for name in example}
        # The optimiser knows the older exporter's patterns.
        torch.onnx.export(model, (), full, kwargs=example, input_names=list(example), dynamic_axes=axes, dynamo=False)
        optimize_model(full, "bert", model.config.num_attention_heads, model.config.hidden_size).save_model_to_file(
            full
        )
        quantize_dynamic(full, small, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})
        session = onnxruntime.InferenceSession(small, providers=["CPUExecutionProvider"])
    for number in turns:
        session.run(None, encode(number, "np"))


def bare_products(turns: Turns, precision: str) -> None:
    """oneDNN's products and nothing else: no model can go faster."""
    import torch

    from sift_hf.modeling.cpu_kernels import Int8Product

    rows, width, outputs = LIMIT_SHAPE
    dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
    inputs, weight = torch.randn(rows, width, dtype=dtype), torch.randn(outputs, width, dtype=dtype)
    if precision == "int8":
        product, integers = Int8Product(weight, torch.ones(width)), torch.randint(256, inputs.shape, dtype=torch.uint8)
        multiply, operands = product.multiply, [integers]
    else:
        multiply = torch.ops.mkldnn._linear_pointwise
        operands = [inputs, torch.ops.mkldnn._reorder_linear_weight(weight, rows), None, "none", [], ""]  # type: ignore[list-item]
    for _ in turns:
        for _ in range(LIMIT_PRODUCTS):
            multiply(*operands)

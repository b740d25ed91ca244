"""The precision of a job that is given none."""

import os
from pathlib import Path
from typing import Any

import torch

from ..modeling.cpu_precision import has_bfloat16
from .runs import resumed_settings
from .studies import shared_settings

BF16_HELP = "Train in bfloat16. Default: where the hardware has it, or as the run or study in --output_dir began."


def choose_bf16(args: Any) -> bool:
    """For `JobArguments` without --bf16."""
    if args.fp16 or args.deepspeed or os.environ.get("ACCELERATE_MIXED_PRECISION", "no") != "no":
        return False
    begun = resumed_settings(args) or shared_settings(Path(args.output_dir or "trainer_output"))
    if "bf16" in begun:
        return begun["bf16"]
    accelerator = None if args.use_cpu else torch.accelerator.current_accelerator(check_available=True)
    return has_bfloat16(accelerator or torch.device("cpu"))


def describe_bf16(args: Any) -> str:
    """One line, for a job that trains in bfloat16 without having been asked to."""
    if has_bfloat16(args.device):
        hardware = "processor" if args.device.type == "cpu" else "GPU"
        return f"Training in bfloat16, which this {hardware} has natively; --bf16 false turns it off."
    return "Training goes on in bfloat16, as it began, though this hardware is slow at it."

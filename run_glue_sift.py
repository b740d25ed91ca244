#!/usr/bin/env python
"""Finetune SIFT on a GLUE task, a Hub dataset or your own files, from raw text.

    accelerate launch run_glue_sift.py --task_name mrpc --do_train --do_eval --output_dir out

It takes every `TrainingArguments` flag and its own (see --help), or a JSON file of them such as those in recipes/.
"""

import sys

from sift_hf.console import command_line
from sift_hf.training.finetuning.arguments import Arguments
from sift_hf.training.finetuning.job import Finetuning


def main() -> None:
    args = Arguments.from_flags(sys.argv[1:])
    job = Finetuning(args)

    # Read the splits that are needed, and check every row.
    job.load_data()
    # Parse each distinct text once, unless the data has graph columns already.
    job.add_graphs()
    # Put a graph head on the encoder, align the graphs with its wordpieces, and print a summary.
    job.load_model()

    if args.training.do_train:
        job.train()  # resumes an interrupted run in --output_dir
    if args.training.do_eval:
        job.evaluate()  # writes eval_results.json
    if args.training.do_predict:
        job.predict()  # writes GLUE's submission files

    # Write the model card, and push if asked to.
    job.finish()


if __name__ == "__main__":
    with command_line():
        main()

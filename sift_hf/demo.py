"""`make demo`: finetune on generated who-did-what-to-whom pairs, then label new raw sentences."""

import random
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from transformers import pipeline

from .cli import command_line
from .finetuning.arguments import Arguments
from .finetuning.job import run_job
from .modeling.graph import edges_of
from .preprocessing.table_writing import write_table

# Validation shares no noun and no verb with training, so only the structure can carry over.
_WORDS = {
    "train": (
        "lawyer doctor teacher banker artist judge farmer pilot student manager actor senator".split(),
        "thanked helped called visited praised followed warned blamed".split(),
    ),
    "validation": ("nurse chef tourist author sailor mayor".split(), "admired greeted stopped hired".split()),
}
_ROWS = {"train": 1600, "validation": 200}
_PREMISES = ("The {agent} {verb} the {patient}.", "The {patient} was {verb} by the {agent}.")
_NEW_PAIRS = (
    ("The mouse was chased by the cat.", "The cat chased the mouse."),
    ("The mouse was chased by the cat.", "The mouse chased the cat."),
    ("The queen rescued the knight.", "The knight rescued the queen."),
)


def generate_pairs(split: str, count: int, seed: int = 0) -> list[tuple[str, str, str]]:
    """Premise, hypothesis and label. Both labels have the same words; only who did what to whom differs."""
    generator, (nouns, verbs) = random.Random(f"{split}{seed}"), _WORDS[split]
    pairs = []
    for row in range(count):
        (agent, patient), verb = generator.sample(nouns, 2), generator.choice(verbs)
        premise = generator.choice(_PREMISES).format(agent=agent, verb=verb, patient=patient)
        if row % 2:
            agent, patient = patient, agent
        pairs.append((premise, f"The {agent} {verb} the {patient}.", "not_entailment" if row % 2 else "entailment"))
    return pairs


def main(argv: Sequence[str]) -> None:
    """`argv` are the main job's recipe and flags, without the data."""
    with TemporaryDirectory() as folder:
        files = {split: Path(folder, f"who-did-what-{split}.tsv") for split in _ROWS}
        for split, path in files.items():
            write_table(path, ["premise", "hypothesis", "label"], generate_pairs(split, _ROWS[split]))
        args = Arguments.from_flags([*argv, *(f"--{split}_file={path}" for split, path in files.items())])
        results = run_job(args)
    print(f"\nAccuracy on pairs with unseen words: {results['eval_accuracy']:.1%}")
    print(f"The model and its parser are saved in {args.training.output_dir}.\n")

    classify = pipeline("text-classification", model=args.training.output_dir, trust_remote_code=True)
    answers = classify([{"text": premise, "text_pair": hypothesis} for premise, hypothesis in _NEW_PAIRS])
    for (premise, hypothesis), answer in zip(_NEW_PAIRS, answers, strict=True):
        print(f"{premise:34}{hypothesis:32}{answer['label']} ({answer['score']:.2f})")
    [graph] = classify.model.parser([_NEW_PAIRS[0][0]])
    print(f"\nThe graph of: {_NEW_PAIRS[0][0]}")
    for source, target, relation in edges_of(graph):
        print(f"  {graph['concepts'][source]} -{relation}-> {graph['concepts'][target]}")


if __name__ == "__main__":
    with command_line():
        main(sys.argv[1:])

"""RoBERTa, the matcher and both together, on a few dozen generated who-did-what-to-whom pairs."""

import random
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ..diffing.diff import diff
from ..finetuning.arguments import ARGUMENT_CLASSES, Arguments
from ..finetuning.job import run_job
from ..jobs.flags import given_options
from ..preprocessing.tables.writing import write_table

# Validation shares no noun and no verb with training, so only the structure can carry over.
_WORDS = {
    "train": (
        "lawyer doctor teacher banker artist judge farmer pilot student manager actor senator".split(),
        "thanked helped called visited praised followed warned blamed".split(),
    ),
    "validation": ("nurse chef tourist author sailor mayor".split(), "admired greeted stopped hired".split()),
}
_ROWS = {"train": 48, "validation": 200}
_PREMISES = ("The {agent} {verb} the {patient}.", "The {patient} was {verb} by the {agent}.")
_SYSTEMS: dict[str, tuple[str, dict[str, object]]] = {
    "baseline": ("plain RoBERTa", {"sift_variant": "baseline"}),
    "matcher": ("the graphs' edges alone", {"sift_variant": "matcher"}),
    "matched": ("SIFT with matching", {"graph_matching": True}),
}
_NEW_PAIR = ("The supplier must notify the customer.", "The supplier must be notified by the customer.")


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
    """`argv` are the main job's recipe and flags, without the data and the kind of model."""
    options, scores = given_options(ARGUMENT_CLASSES, argv), {}
    output = Path(options.pop("output_dir", "demo-output"))
    with TemporaryDirectory() as folder:
        for split, count in _ROWS.items():
            options[f"{split}_file"] = path = Path(folder, f"who-did-what-{split}.tsv")
            write_table(path, ["premise", "hypothesis", "label"], generate_pairs(split, count))
        for name, (description, changes) in _SYSTEMS.items():
            print(f"\nTraining {name}: {description}.", flush=True)
            scores[name] = run_job(Arguments.from_options({**options, **changes, "output_dir": output / name}))

    print(f"\nTrained on {_ROWS['train']} pairs and scored on {_ROWS['validation']} with other nouns and verbs.")
    print("The pairs are generated from two templates, so this shows how the models work, and is no benchmark.\n")
    for name, (description, _) in _SYSTEMS.items():
        print(f"  {name:10}{scores[name]['eval_accuracy']:>7.1%}   {description}, saved in {output / name}")
    print(f"\nWhat the matcher weighs, as `sift-hf diff --show edges` has it:\n\n{diff(*_NEW_PAIR).edge_diff}")

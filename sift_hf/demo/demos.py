"""`make demo`, which does the three jobs and finetunes a small SIFT model, and a longer demo of training."""

import random
from collections.abc import Sequence
from itertools import permutations, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from transformers import AutoModel, AutoProcessor

from ..inference.ready import SENTENCE, fetch
from ..preprocessing.tables.writing import write_table
from ..tasks.check.check import check
from ..tasks.diff.diff import diff
from ..tasks.duplicates.duplicates import find_duplicates
from ..tasks.reports import for_console, output_has_colour, styled
from ..training.finetuning.arguments import ARGUMENT_CLASSES, Arguments
from ..training.finetuning.job import finetune, run_job
from ..training.flags import given_options

_OLD, _NEW = (Path(__file__).with_name(f"GFDL-{version}.txt") for version in ("1.2", "1.3"))
_SUMMARY = """You may copy and distribute the Document in any medium. A Back-Cover Text may be at most 50
words. Oracle may publish new versions of the License. Translation is considered a kind of modification."""
FAQ = ["How do I reset my password?", "How can I get a refund?", "How do I turn off alerts?", "Where is my parcel?"]
_TICKETS = ["forgot my pasword", "i want my money back", "Please disable the alerts.", "How do I turn on alerts?"]
_TICKETS += ["Do you sell tents?"]
_SMALL_SIFT: dict[str, Any] = {
    "graph_dim": 64,
    "learning_rate": 5e-5,
    "head_learning_rate": 3e-3,
    "num_train_epochs": 6,
    "per_device_train_batch_size": 16,
    "logging_strategy": "no",
    "save_strategy": "no",
    "overwrite_output_dir": True,
}
_ENDINGS = (".", " yesterday.", " on Monday.", " after the sale.", " twice.")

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


def show_jobs(output: Path = Path("demo-output")) -> None:
    has_colour = output_has_colour()

    def announce(title: str) -> None:
        print(f"\n{for_console([styled(title, 'bold')], has_colour)}\n", flush=True)

    announce("1. What changed from version 1.2 of the GNU Free Documentation License to 1.3?")
    changes = diff(_OLD, _NEW)
    print(changes.as_text(has_colour))
    changes.save(output / "diff.html")

    announce("2. Does that licence support this summary? It was written for the demo, with two mistakes.")
    checked = check(_NEW, _SUMMARY)
    print(checked.as_text(has_colour))
    checked.save(output / "check.html")

    announce(f"3. Which question of an FAQ does each ticket ask? The FAQ: {' '.join(FAQ)}")
    for ticket, match in zip(_TICKETS, find_duplicates(_TICKETS, FAQ, best=True), strict=True):
        print(f"{ticket}\n  → {'no match' if match['second'] is None else FAQ[match['second']]}")

    announce("4. Finetune SIFT over a small encoder on generated sentences, and load it with AutoModel.")
    _finetune_and_load(output / "sift")
    print(f"\nThe pages are {output / 'diff.html'} and {output / 'check.html'}, and the model is {output / 'sift'}.")


def _who_acts(split: str) -> pd.DataFrame:
    """Sentences about a buyer and a seller, in either voice, with the one who acts as the label."""
    rows = [
        (form.format(agent=agent, verb=verb, patient=patient)[:-1] + ending, agent)
        for verb, form, ending in product(_WORDS[split][1], _PREMISES, _ENDINGS)
        for agent, patient in permutations(["buyer", "seller"])
    ]
    return pd.DataFrame(rows, columns=["sentence", "label"])


def _finetune_and_load(output: Path) -> None:
    data = {"train_dataset": _who_acts("train"), "eval_dataset": _who_acts("validation")}
    finetune(model_name_or_path=str(fetch(SENTENCE)), output_dir=output, **data, **_SMALL_SIFT)
    model, processor = (auto.from_pretrained(output, trust_remote_code=True) for auto in (AutoModel, AutoProcessor))
    texts = ["The seller was sued by the buyer.", "The seller sued the buyer."]
    print(f"\nWho acts, by {type(model).__name__}?")
    for text, logits in zip(texts, model(**processor(texts, return_tensors="pt")).logits, strict=True):
        print(f"{text}\n  → {model.config.id2label[logits.argmax().item()]}")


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


def show_training(argv: Sequence[str]) -> None:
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

"""`make demo`, which does the three jobs on real text, and a demo of training on generated pairs."""

import ast
import random
import sysconfig
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from ..modeling.errors import visible
from ..preprocessing.tables.writing import write_table
from ..tasks.check.check import check
from ..tasks.diff.diff import diff
from ..tasks.duplicates.duplicates import find_duplicates
from ..tasks.reports import for_console, output_has_colour, styled
from ..training.finetuning.arguments import ARGUMENT_CLASSES, Arguments
from ..training.finetuning.job import run_job
from ..training.flags import given_options

_OLD, _NEW = (Path(__file__).with_name(f"GFDL-{version}.txt") for version in ("1.2", "1.3"))
_SUMMARY = """You may copy and distribute the Document in any medium, commercially or not. If you publish more than 500
printed copies, you must enclose them in covers that carry the Cover Texts. Oracle may publish new versions of the
License. Translation is considered a kind of modification."""
_PACKAGES = ("asyncio", "concurrent", "logging", "multiprocessing")
_SHOWN_PAIRS = 8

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

    messages = sorted(set(_error_messages()))
    announce(f"3. Which of {len(messages)} error messages in Python's standard library say the same?")
    for pair in find_duplicates(messages)[:_SHOWN_PAIRS]:
        print(visible(f"{pair['score']:.2f}  {messages[pair['first']]}\n      {messages[pair['second']]}"))
    print(f"\nThe pages are {output / 'diff.html'} and {output / 'check.html'}.")


def _error_messages() -> Iterator[str]:
    for package in _PACKAGES:
        for path in Path(sysconfig.get_path("stdlib"), package).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                match node:
                    case ast.Raise(exc=ast.Call(args=[ast.Constant(str(message))])) if len(message.split()) > 3:
                        yield message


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

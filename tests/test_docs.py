"""The docs' examples run on a tiny encoder. Commands that need the Hub or a corpus have their flags checked."""

import json
import re
import shlex

import pytest
from support import ROOT, json_lines, write

from sift_hf import commands as launcher
from sift_hf import diff, draw
from sift_hf.commands import app, diagnose, serve
from sift_hf.commands.parse import ParseArguments
from sift_hf.demo import demos as jobs
from sift_hf.demo.demos import generate_pairs
from sift_hf.preprocessing.tables.writing import write_table
from sift_hf.studies.compare.job import COMPARE_CLASSES
from sift_hf.studies.compare.systems import make_systems, read_system
from sift_hf.studies.probe import ProbeArguments, ProbeTrainingArguments
from sift_hf.training import flags
from sift_hf.training.finetuning.arguments import ARGUMENT_CLASSES
from sift_hf.training.parsers.arguments import ParserArguments, ParserTrainingArguments

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted(ROOT.glob("sift_hf/**/*.md"))]
NAMES_A_CORPUS = re.compile("--task_name|--data_dir|--hans|(PAWS|HANS|SICK|QQP)/")
ARGUMENTS = {
    "train": ARGUMENT_CLASSES,
    "compare": COMPARE_CLASSES,
    "parse": [ParseArguments],
    "train-parser": [ParserArguments, ParserTrainingArguments],
    "probe": [ProbeArguments, ProbeTrainingArguments],
}


def check_flags(name, argv):
    """Exits or raises on an unknown flag."""
    if name in ("app", "diagnose", "serve"):
        return {"app": app, "diagnose": diagnose, "serve": serve}[name].parse_arguments(argv)
    systems = flags.given_options(ARGUMENTS[name], argv).get("systems", [])
    return [] if isinstance(systems, dict) else list(map(read_system, systems))


def commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(re.sub(r"^accelerate .*run_glue_sift.py", "sift-hf train", line), comments=True)
        if words[:1] == ["sift-hf"]:
            yield [
                str(ROOT / word) if word.startswith(("recipes/", "examples/", "sift_hf/")) else word
                for word in words[1:]
            ]


@pytest.mark.slow
def test_examples(encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "pairs.csv", ["sentence1", "sentence2", "label"], generate_pairs("train", 10))
    write(tmp_path / "reviews.csv", "review,stars\n" + "".join(f"I liked {it}.,5\nI hated {it}.,1\n" for it in "ABCDE"))
    answers = [
        {"source": f"Crate {at} is full.", "answer": f"Crate {at % 5} is full.", "label": int(at < 5)}
        for at in range(10)
    ]
    json_lines(tmp_path / "answers.jsonl", answers)
    quicker = {"train": ["--model_name_or_path", encoder], "compare": ["--model_name_or_path", encoder, "--seeds", "1"]}
    ran = checked = 0
    for page in PAGES:
        names = {}
        for language, block in re.findall(r"```(bash|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
            if language == "python":
                if "same-meaning" not in block:
                    block = re.sub(r"(finetune|compare)\(", rf'\1(model_name_or_path="{encoder}", ', block)
                exec(block.replace("FacebookAI/roberta-base", encoder), names)
                ran += 1
            if page.name == "README.md":  # the other pages use the model that it trains
                block = block.replace("--task_name mrpc", "--train_file pairs.csv --validation_split 0.2")
            for name, *argv in commands(block):
                serves = name in ("app", "serve") and "--space" not in argv
                if not serves and not any(map(NAMES_A_CORPUS.match, argv)):
                    launcher.main([name, *argv, *quicker.get(name, []) * ("grounded" not in argv)])
                    ran += 1
                else:
                    check_flags(name, argv)
                    checked += 1
    assert min(ran, checked) >= 10


@pytest.mark.parametrize("page", ["README.md", "docs/diff.md"])
def test_the_outputs_are_what_the_commands_print(page, monkeypatch, capsys):
    """A line of three dots stands for any lines. A score's later digits differ between processors."""
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("COLUMNS", "100")
    shown = re.findall(r"```console\n\$ sift-hf (.*?)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert shown
    for command, output in shown:
        launcher.main(shlex.split(command.replace("\\$", "$")))
        expected, printed = (re.sub(r"(0\.\d)\d+", r"\1", text) for text in (output, capsys.readouterr().out))
        assert re.fullmatch(".*".join(map(re.escape, expected.split("...\n"))), printed, re.DOTALL), printed


@pytest.mark.slow
def test_the_demo_gets_its_examples_right(tmp_path, capsys):
    jobs.show_jobs(tmp_path)
    printed = capsys.readouterr().out
    assert "11 RELICENSING" in printed
    verdicts = re.findall(r"(?m)^(supported|UNSUPPORTED) +\d", printed)
    assert verdicts == ["supported", "UNSUPPORTED", "UNSUPPORTED", "supported"]
    assert re.findall(r"(?m)^ +→ (.*)", printed) == [*jobs.FAQ[:3], "no match", "no match", "buyer", "seller"]
    assert {path.name for path in tmp_path.iterdir()} == {"diff.html", "check.html", "sift"}


def test_the_results_commands_write_nowhere_that_is_finished():
    outputs = re.findall(r"--output(?:_dir)? (\S+)", (ROOT / "docs/results.md").read_text(encoding="utf-8"))
    assert len(outputs) > 10 and not any((ROOT / output).exists() for output in outputs)


def test_the_commands_for_the_papers_tables_are_well_formed():
    found = re.findall(r"`(sift-hf \w+ [^`]+)`", (ROOT / "docs/papers.md").read_text(encoding="utf-8"))
    assert len(found) == 12
    for name, *argv in commands("\n".join(found)):
        check_flags(name, argv)


@pytest.mark.parametrize("recipe", sorted((ROOT / "recipes").glob("*.json")), ids=lambda path: path.name)
@pytest.mark.slow
def test_every_recipe_loads(recipe, encoder, pairs):
    options = json.loads(recipe.read_text())
    if "encoder" in options:
        banks = [f"--{split}_files=a.sdp" for split in ("train", "validation", "test")]
        command = "probe" if recipe.name.startswith("probe") else "train-parser"
        assert flags.parse_flags(ARGUMENTS[command], [str(recipe), *banks])[0].encoder == options["encoder"]
        return
    if options.get("sift_variant") == "verifier":
        assert flags.parse_flags(ARGUMENT_CLASSES, [str(recipe)])[-1].dropout is False
        return
    shared = flags.read_recipe(recipe, COMPARE_CLASSES) | {"model_name_or_path": encoder, **pairs, "task_name": None}
    for name in ("seeds", "train_sizes", "overwrite_output_dir"):
        shared.pop(name, None)
    for system in make_systems(shared.pop("systems", {"alone": {}}), shared):
        assert system.args.training.num_train_epochs == system.options["num_train_epochs"]


def test_the_pictures_are_what_diff_and_draw_give():
    texts = re.search(r'sift-hf diff "(.+)" "(.+)"', (ROOT / "docs/matching.md").read_text(encoding="utf-8")).groups()
    assert (ROOT / "docs/images/diff.svg").read_text() == diff(*texts).svg
    assert (ROOT / "docs/images/graph.svg").read_text() == draw("The judge wanted to thank the pilot who landed.").svg


def anchors(text):
    """GitHub makes a heading's anchor without its punctuation."""
    headings = re.findall(r"^#+ (.+)$", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / target if target else page
        assert linked.is_file(), target
        assert not heading or heading in anchors(linked.read_text(encoding="utf-8")), heading

"""The docs' examples run on a tiny encoder. Commands that need the Hub or a corpus have their flags checked."""

import re
import shlex

import pytest
from support import ROOT, write

from sift_hf import cli, flags
from sift_hf.demo import generate_pairs
from sift_hf.finetuning.arguments import ARGUMENT_CLASSES
from sift_hf.parse_command import ParseArguments
from sift_hf.parser_training.arguments import ParserArguments, ParserTrainingArguments
from sift_hf.preprocessing.table_writing import write_table

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), ROOT / "sift_hf/bundled_dm/README.md"]
ARGUMENTS = {
    "train": ARGUMENT_CLASSES,
    "parse": [ParseArguments],
    "train-parser": [ParserArguments, ParserTrainingArguments],
}


def commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(re.sub(r"^accelerate .*run_glue_sift.py", "sift-hf train", line), comments=True)
        if words[:1] == ["sift-hf"]:
            yield [str(ROOT / word) if word.startswith("recipes/") else word for word in words[1:]]


def test_examples(encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "pairs.csv", ["sentence1", "sentence2", "label"], generate_pairs("train", 10))
    write(tmp_path / "reviews.csv", "review,stars\n" + "Good.,5\nBad.,1\n" * 5)
    ran = checked = 0
    for page in PAGES:
        names = {}
        for language, block in re.findall(r"```(\w+)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL):
            if language == "python":
                block = block.replace("finetune(", 'finetune(model_name_or_path="FacebookAI/roberta-base", ')
                exec(block.replace("FacebookAI/roberta-base", encoder), names)
                ran += 1
            for name, *argv in commands(block):
                if {"--task_name", "--data_dir"}.isdisjoint(argv):
                    cli.main([name, *argv, *(["--model_name_or_path", encoder] if name == "train" else [])])
                    ran += 1
                else:
                    with monkeypatch.context() as patch:
                        patch.setattr(flags, "from_options", lambda *_: ())
                        flags.parse_flags(ARGUMENTS[name], argv)  # exits on an unknown flag
                    checked += 1
    assert min(ran, checked) >= 10


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        text = (page.parent / target if target else page).read_text(encoding="utf-8")
        assert not heading or re.search(f"^#+ {heading.replace('-', '[ -]')}$", text, re.MULTILINE | re.IGNORECASE), (
            heading
        )

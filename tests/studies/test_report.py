import re
import shlex
import shutil

import pandas as pd
import pytest
from support import write_pairs
from transformers import AutoConfig

import sift_hf
from sift_hf.commands import main
from sift_hf.demo.demos import generate_pairs


@pytest.fixture(scope="module")
def study(encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("my study")
    files = {f"{split}_file": write_pairs(folder, split, 40) for split in ("train", "validation")}
    options = {"systems": ["baseline", "matched", "matcher"], "seeds": [1, 2], "graph_dim": 8, "max_steps": 2}
    secrets = {"token": "hf_secret", "disable_tqdm": True}
    return folder / "out", sift_hf.compare(
        model_name_or_path=encoder, **files, **options, **secrets, output_dir=folder / "out"
    )


def test_it_opens_with_the_simplest_of_the_best_and_says_what_each_system_is(study):
    folder, results = study
    [part] = results["comparisons"]
    assert (part["tied_for_best"], part["ranking"]) == (["matcher", "matched"], ["matcher", "matched", "baseline"])
    page, markdown = ((folder / name).read_text() for name in ("report.html", "results.md"))
    assert "<body>\n<h1>Use matcher</h1>" in page and markdown.startswith("# Use matcher\n")
    assert re.findall(r"^\| (\w+) \| \d", markdown, re.MULTILINE) == part["ranking"]
    assert re.search(r"\| matched \| SIFT, .* mixed with a matcher", markdown)
    assert "runs no transformer encoder" in page.partition("<h2")[0]
    assert not any("hf_secret" in path.read_text() for path in folder.rglob("*.*"))


def test_its_command_trains_the_recommended_system(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program, *words = shlex.split(study[1]["recommendation"]["command"])
    main(words)
    assert (program, AutoConfig.from_pretrained("my-model").sift_variant) == ("sift-hf", "matcher")


@pytest.mark.slow
def test_a_table_from_python_gets_a_call_in_python(encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(generate_pairs("train", 4), columns=["premise", "hypothesis", "label"])
    results = sift_hf.compare(
        model_name_or_path=encoder, train_dataset=frame, systems=["matcher"], folds=2, output_dir="out"
    )
    assert (tmp_path / "out/results.md").read_text().startswith("# No system is detectably better than a constant")
    eval(results["recommendation"]["command"], {"sift_hf": sift_hf, "train_dataset": frame})
    assert AutoConfig.from_pretrained("my-model").sift_variant == "matcher"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_it_fits_a_phone_and_follows_dark_mode(study):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for scheme, is_dark in (("light", False), ("dark", True)):
            page = browser.new_page(viewport={"width": 360, "height": 700}, color_scheme=scheme)
            page.goto((study[0] / "report.html").as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= 360
            ink, paper = (
                int(re.search(r"\d+", page.evaluate(f"getComputedStyle(document.body).{name}"))[0])
                for name in ("color", "backgroundColor")
            )
            assert (ink > paper) == is_dark and abs(ink - paper) > 150

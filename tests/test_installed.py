import json
import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import httpx
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from support import ROOT, flags, run_python, serving

from sift_hf import SemanticGraphConfig, read_table

OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    source, work = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("wheel")
    # The working tree as git would have it, in a repository of its own.
    listed = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT, text=True
    )
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm test"):
        subprocess.run(["git", *command.split()], cwd=source, check=True)
    run_python("-m", "pip", "wheel", *OFFLINE, f"git+{source.as_uri()}", cwd=work)
    [wheel] = work.glob("*.whl")
    assert {name.partition("/")[0].partition("-")[0] for name in zipfile.ZipFile(wheel).namelist()} == {"sift_hf"}
    return wheel


@pytest.mark.slow
def test_installed_from_git_and_built_as_a_wheel_it_trains_outside_the_checkout(wheel, encoder, pairs, tmp_path):
    site, work = tmp_path / "site", tmp_path
    run_python("-m", "pip", "install", *OFFLINE, "--target", site, wheel, cwd=work)
    # Prints, on exit, where the package's modules came from.
    (site / "sitecustomize.py").write_text(
        "import atexit, sys\n"
        "atexit.register(lambda: print([found for name, found in sys.modules.items() if name.startswith('sift_hf')]))\n"
    )
    command = flags(model_name_or_path=encoder, output_dir="out", max_steps=1, do_train=True, do_eval=True, **pairs)
    output = run_python(site / "bin/sift-hf", "train", *command, env={"PYTHONPATH": str(site)}, cwd=work).stdout
    assert str(site / "sift_hf/modeling/layers_rgcn.py") in output
    assert f"'{ROOT}/" not in output
    assert json.loads((work / "out/config.json").read_text())["parser_config"]["formalism"] == "dm"


@pytest.mark.parametrize(("argument", "answer"), [("--help", "train-parser"), ("trian", "invalid choice")])
def test_help_and_a_mistyped_command_import_nothing_heavy(argument, answer):
    result = run_python(
        Path(sys.executable).with_name("sift-hf"), argument, env={"PYTHONPROFILEIMPORTTIME": "1"}, check=False
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert answer in result.stdout + result.stderr
    assert "argparse" in imported and not imported & {"torch", "numpy", "transformers", "datasets"}


def distributions_for(requirements):
    """Those of this environment that pip would install."""
    found, wanted = {}, [(Requirement(line), {""}) for line in requirements]
    for requirement, extras in wanted:
        key = canonicalize_name(requirement.name), frozenset(requirement.extras)
        if key in found or (
            requirement.marker and not any(requirement.marker.evaluate({"extra": one}) for one in extras)
        ):
            continue
        found[key] = metadata.distribution(requirement.name)
        wanted += [(Requirement(line), requirement.extras or {""}) for line in found[key].requires or ()]
    return {name: distribution for (name, _), distribution in found.items()}


@pytest.mark.slow
def test_the_light_install_has_no_pytorch_and_runs_the_three_jobs_and_the_server(wheel, tmp_path):
    venv.create(tmp_path / "venv")
    [site], python = tmp_path.glob("venv/lib/*/site-packages"), tmp_path / "venv/bin/python"
    needed = distributions_for(re.findall(r"(?m)^[^#\n]+", (ROOT / "requirements-jobs.txt").read_text()))
    assert not needed.keys() & {"torch", "transformers", "scipy"}
    for distribution in needed.values():
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(distribution.locate_file(top))
    zipfile.ZipFile(wheel).extractall(site)
    files = [file for distribution in needed.values() for file in distribution.files]
    assert sum(file.size or 0 for file in files) + wheel.stat().st_size < 700e6

    def run(*arguments):
        command = [python, "-E", *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    rows = [{"source": "Ann paid Bob 5 dollars.", "summary": summary} for summary in ("Ann paid Bob.", "Bob paid Ann.")]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (tmp_path / "texts.csv").write_text("text\nHow can I learn Python?\nWhy is the sky blue?\nHow do I learn Python?\n")
    assert "changed" in run("-m", "sift_hf", "diff", "Ann paid Bob.", "Bob paid Ann.")
    run("-m", "sift_hf", "check", "--file=rows.jsonl", "--output=checked.parquet")
    assert list(read_table(tmp_path / "checked.parquet")["supported"]) == [True, False]
    run("-m", "sift_hf", "duplicates", "texts.csv", "--output=pairs.csv")
    assert len(read_table(tmp_path / "pairs.csv")) == 1
    script = (
        "from sift_hf import check, diff, find_duplicates, load_model; a, b = 'Ann paid Bob.', 'Bob paid Ann.';"
        "print(check(a, b).supported, diff(a, b).has_changes, len(find_duplicates([a, b, a])),"
        "load_model('supported').predict(a, a))"
    )
    assert run("-c", script).split() == ["False", "True", "1", "supported"]
    with serving(python=python, cwd=tmp_path, env={**os.environ, "PYTHONPATH": ""}) as server:
        assert httpx.post(f"{server.url}/check", json=rows[0], timeout=120).json()["supported"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "imports", ["import transformers, sift_hf", "import sift_hf, transformers; sift_hf.register_auto_classes()"]
)
def test_the_auto_classes_are_registered(imports):
    run_python("-c", f"{imports}; transformers.AutoConfig.for_model({SemanticGraphConfig.model_type!r})")

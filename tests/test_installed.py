import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT, flags, run_python


@pytest.mark.slow
def test_installed_from_git_and_built_as_a_wheel_it_trains_outside_the_checkout(encoder, pairs, tmp_path):
    source, site, work = tmp_path / "source", tmp_path / "site", tmp_path / "work"
    # The working tree as git would have it, in a repository of its own.
    listed = subprocess.check_output(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT, text=True
    )
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, source / name)
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm test"):
        subprocess.run(["git", *command.split()], cwd=source, check=True)
    work.mkdir()
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    run_python("-m", "pip", "wheel", *offline, f"git+{source.as_uri()}", cwd=work)
    [wheel] = work.glob("*.whl")
    assert {name.partition("/")[0].partition("-")[0] for name in zipfile.ZipFile(wheel).namelist()} == {
        "sift_hf",
        "sift_hf_launcher",
    }
    run_python("-m", "pip", "install", *offline, "--target", site, wheel, cwd=work)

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

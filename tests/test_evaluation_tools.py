"""The examples of docs/evaluating.md, in the real tools. `make evaluators` installs those."""

import os
import re
import subprocess
import sys

import pytest
from support import ROOT, serving

TOOLS = ROOT / ".venv/evaluators"
NO_TELEMETRY = {
    "RAGAS_DO_NOT_TRACK": "true",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "LANGSMITH_TRACING": "false",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
}
pytestmark = pytest.mark.slow


def example(tool):
    page = (ROOT / "docs/evaluating.md").read_text(encoding="utf-8")
    return re.search(rf"## {tool}\n.*?```\w+\n(.*?)```", page, re.DOTALL)[1]


def installed(pattern):
    return next(TOOLS.glob(pattern), None) or pytest.skip("run `make evaluators`")


def run(*command, cwd, **variables):
    environment = os.environ | NO_TELEMETRY | variables
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300)


def test_pytest():
    names = {}
    exec(example("pytest"), names)
    names["test_the_answer_is_grounded"]()
    exec(example("pytest").replace("It ships within 3", "It ships within 9"), names)
    with pytest.raises(AssertionError, match="UNSUPPORTED"):
        names["test_the_answer_is_grounded"]()


@pytest.mark.parametrize("tool", ["Ragas", "LangChain"])
def test_in_process(tool, tmp_path):
    libraries = installed("ragas/lib/*/site-packages")
    result = run(sys.executable, "-c", example(tool), cwd=tmp_path, PYTHONPATH=str(libraries))
    assert result.returncode == 0, result.stderr


def test_deepeval(tmp_path):
    python = installed("deepeval/bin/python")
    with serving() as server:
        script = example("DeepEval").replace("http://127.0.0.1:8000", server.url)
        right, wrong = (run(python, "-c", one, cwd=tmp_path) for one in (script, script.replace("Within 3", "In 9")))
    assert right.returncode == 0, right.stderr
    assert "AssertionError" in wrong.stderr


def test_promptfoo(tmp_path):
    promptfoo = installed("promptfoo/node_modules/.bin/promptfoo")
    (tmp_path / "promptfooconfig.yaml").write_text(example("promptfoo").replace('days."]', 'days.", "In 9 days."]'))
    variables = {"PROMPTFOO_PYTHON": sys.executable, "PROMPTFOO_CONFIG_DIR": str(tmp_path)}
    result = run(promptfoo, "eval", "--no-write", "--no-cache", cwd=tmp_path, **variables)
    assert re.search("1 passed.* 1 failed, 0 errors", result.stdout), result.stdout + result.stderr

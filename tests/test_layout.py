"""The rules of docs/architecture.md."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib.util import resolve_name

import pytest
from support import ROOT

from sift_hf.commands import COMMANDS

LAYERS = ["modeling", "preprocessing", "sift_hf"]  # each may import those before it


def module_name(path):
    return ".".join(["sift_hf", *path.relative_to(ROOT).with_suffix("").parts]).replace("sift_hf.sift_hf", "sift_hf")


@pytest.fixture(scope="module")
def imports():
    """Of each module: those of ours that it imports, at its top or in a function."""
    files = {module_name(path): path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")}
    found = defaultdict(set)
    for name, path in files.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.level:
                target = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                found[name] |= {target, f"{target}.__init__"} & files.keys()
    assert len(found) > 100
    del found["sift_hf.__init__"]  # which imports each public name only when it is used
    return found


def test_no_file_imports_in_a_circle(imports):
    TopologicalSorter(imports).prepare()  # which raises, and names the circle


def test_no_package_imports_in_a_circle(imports):
    def package(name):
        """A file that stands beside packages is one by itself."""
        return ".".join(name.split(".")[: 3 if name.startswith("sift_hf.preprocessing.") else 2])

    packages = defaultdict(set)
    for name, targets in imports.items():
        packages[package(name)] |= set(map(package, targets)) - {package(name)}
    TopologicalSorter(packages).prepare()


def test_imports_point_from_the_package_to_preprocessing_to_modeling(imports):
    def layer(name):
        return LAYERS.index(name.split(".")[1]) if name.split(".")[1] in LAYERS else len(LAYERS) - 1

    assert not [(name, target) for name in imports for target in imports[name] if layer(target) > layer(name)]


def test_the_config_needs_no_layer_and_no_matching(imports):
    needed = ["sift_hf.modeling.configuration_sift"]
    for name in needed:
        needed += imports.get(name, set()).difference(needed)
    assert not [name for name in needed if ".layers_" in name or ".match_" in name]
    assert set(needed[1:]) == imports[needed[0]]  # or transformers 4 fails before it is told that it is too old


def test_each_command_is_a_file_of_its_name():
    files = {path.stem for path in (ROOT / "sift_hf/commands").glob("[!_]*.py")}
    assert files == {name.replace("-", "_") for name in COMMANDS}

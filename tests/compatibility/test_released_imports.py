import importlib
import pkgutil
import re
from pathlib import Path

import sift_hf
from sift_hf.launcher import COMMANDS


def test_every_module_of_the_release_still_imports():
    for name in Path(__file__).with_name("release-1-modules.txt").read_text().split():
        importlib.import_module(name)
    from sift_hf.jobs.trainer import JobTrainer
    from sift_hf.preprocessing.columns import graph_column
    from sift_hf.preprocessing.tables import read_table

    assert importlib.import_module("sift_hf.trainer").JobTrainer is JobTrainer
    assert (read_table, graph_column("text")) == (sift_hf.read_table, "text_graph")


def test_each_command_is_a_file_of_its_name():
    found = {module.name for module in pkgutil.iter_modules(importlib.import_module("sift_hf.commands").__path__)}
    assert found == {re.sub("-", "_", name) for name in COMMANDS}

import importlib
import pkgutil
import re

from sift_hf.launcher import COMMANDS


def test_each_command_is_a_file_of_its_name():
    found = {module.name for module in pkgutil.iter_modules(importlib.import_module("sift_hf.commands").__path__)}
    assert found == {re.sub("-", "_", name) for name in COMMANDS}

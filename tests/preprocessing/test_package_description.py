import re
import runpy
from pathlib import Path

import setuptools


def test_the_description_links_to_no_file_that_an_index_lacks(monkeypatch):
    given = {}
    monkeypatch.setattr(setuptools, "setup", given.update)
    script = runpy.run_path(str(Path(__file__).parents[2] / "setup.py"))
    assert all(link.startswith(("https://", "#")) for link in re.findall(r"\]\(([^)]*)\)", given["long_description"]))
    readme = "![A graph](docs/a.svg)\n\nSee [the\nresults](docs/b.md#c) and [this](https://example.org)."
    assert script["for_package_index"](readme) == "See the\nresults (`docs/b.md`) and [this](https://example.org)."

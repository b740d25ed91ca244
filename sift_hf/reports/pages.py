"""Self-contained HTML pages."""

from html import escape
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..modeling.errors import visible


def render(template: str, **values: Any) -> str:
    """`template` is a path in this package."""
    loader = FileSystemLoader(Path(__file__).parents[1])
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=StrictUndefined)
    return visible(environment.get_template(template).render(**values))


def framed(page: str, title: str, height: str = "36rem") -> str:
    """For a notebook or the app. The page and its host cannot reach each other."""
    style = f"width: 100%; height: {height}; border: 1px solid #8884; border-radius: 6px"
    return f'<iframe title="{escape(title)}" sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'

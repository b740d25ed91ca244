"""Write a folder that is ready to be a Hugging Face Space."""

import shutil
from importlib import metadata
from pathlib import Path

from huggingface_hub import SpaceCard, SpaceCardData

from .. import modeling, preprocessing
from ..inference.checkpoints import finetuned_config, load_finetuned
from ..modeling.checkpoint_names import public_name
from ..modeling.errors import InputError
from ..preprocessing.output import refuse_unless_empty, written_whole
from .page import import_gradio

_APP = """\
from pathlib import Path

from sift_hf.web.page import serve

serve({model})
"""


def write_space(name: str, output: Path) -> None:
    """It holds this package too, so that it runs the code that it was tried with."""
    version, config = import_gradio().__version__, finetuned_config(name)
    refuse_unless_empty(output)
    if config.needs_graphs and not config.parser_config:
        raise InputError(f"{name} carries no parser, so a Space could not take raw text")
    with written_whole(output.resolve()) as folder:
        _copy_package(folder / "sift_hf")
        model = repr(name)
        if Path(name).is_dir():
            for part in load_finetuned(name):
                part.save_pretrained(folder / "model")
            model = 'str(Path(__file__).with_name("model"))'
        (folder / "app.py").write_text(_APP.format(model=model), encoding="utf-8")
        needed = [line for line in metadata.requires("sift_hf") or [] if "extra ==" not in line]
        (folder / "requirements.txt").write_text("\n".join(needed) + "\n", encoding="utf-8")
        about = SpaceCardData(
            title=public_name(name), sdk="gradio", sdk_version=version, python_version="3.11", app_file="app.py"
        )
        text = "Type one text or two, and see the prediction, the semantic graphs and what changed between them."
        SpaceCard.from_template(about, template_str=f"---\n{{{{ card_data }}}}\n---\n\n{text}").save(
            folder / "README.md"
        )


def _copy_package(target: Path) -> None:
    """In a checkout, two of its parts stand beside it."""
    parts = {"": str(Path(__file__).parents[1])}
    parts |= {"modeling": modeling.__path__[0], "preprocessing": preprocessing.__path__[0]}
    for name, source in parts.items():
        shutil.copytree(source, target / name, ignore=shutil.ignore_patterns("__pycache__"), dirs_exist_ok=True)

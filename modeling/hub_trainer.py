"""Keep the stock Trainer from pushing a user's own files. It uploads all that no .gitignore leaves out."""

import inspect
from pathlib import Path

from .checkpoint_files import CARD, HANDLER, model_files

_HEADER = "# Written by sift_hf, so that the Trainer pushes only the model. Remove this line to keep your own edits.\n"
# The Trainer writes or copies these itself, and `hub_strategy` may ask for the checkpoints.
_ALSO_PUSHED = (".gitignore", "tokenizer.json", "tokenizer_config.json", "processor_config.json")
_CHECKPOINTS = ("last-checkpoint/", "checkpoint-*/")


def limit_trainers_push(saved: Path) -> None:
    """After a model is `saved`, if a Trainer that pushes has asked for that. A .gitignore of the user's own stays."""
    output_dir = _output_dir_of_pushing_trainer()
    if output_dir is None:
        return
    path = output_dir / ".gitignore"
    if not path.exists() or path.read_bytes().startswith(_HEADER.encode()):
        has_own_handler = (output_dir / HANDLER).exists() and HANDLER not in model_files(output_dir)
        names = {*model_files(saved), *_ALSO_PUSHED, *_CHECKPOINTS} - ({HANDLER} if has_own_handler else set())
        if saved.resolve() == output_dir.resolve():  # only then does the Trainer write a card over the README
            names.add(CARD)
        path.write_bytes((_HEADER + "/*\n" + "".join(f"!/{name}\n" for name in sorted(names))).encode())


def _output_dir_of_pushing_trainer() -> Path | None:
    """The Trainer tells a model nothing of itself, so it is found among the callers."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        caller = frame.f_locals.get("self") if frame.f_globals.get("__name__") == "transformers.trainer" else None
        if caller is not None and getattr(caller, "hub_model_id", None):
            return Path(caller.args.output_dir)
    return None

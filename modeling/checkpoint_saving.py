"""Save a model whole or not at all, and keep a pushing Trainer from uploading anything else."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import PreTrainedModel

from .checkpoint_files import CARD, HANDLER, has_users_handler, model_files, replaced_files
from .checkpoint_swap import swapping

_PUSH_OPTIONS = ("token", "private", "commit_message", "create_pr")

_HEADER = "# Written by sift_hf, so that the Trainer pushes only the model. Remove this line to keep your own edits.\n"
# The Trainer writes or copies these itself, and `hub_strategy` may ask for the checkpoints.
_ALSO_PUSHED = (".gitignore", "tokenizer.json", "tokenizer_config.json", "processor_config.json")
_CHECKPOINTS = ("last-checkpoint/", "checkpoint-*/")


@contextmanager
def saving_model(folder: Path, variant: str | None = None, is_retrained: bool = False) -> Iterator[Path]:
    """Yield a folder to save a model in. Once that is done, it takes the place of the model in `folder`.

    The old card and results stay if the weights and labels are the same, unless the model `is_retrained`.
    """
    with swapping(folder, lambda new: replaced_files(folder, new, variant, is_retrained)) as new:
        try:
            yield new
        except SafetensorError as error:  # as on a full disk
            raise OSError(f"could not write the weights, so no model is replaced: {error}") from error
        if has_users_handler(folder):
            (new / HANDLER).unlink(missing_ok=True)


class SavedWhole(PreTrainedModel):
    def save_pretrained(
        self,
        save_directory: Any,
        is_main_process: bool = True,
        state_dict: Any = None,
        push_to_hub: bool = False,
        **kwargs: Any,
    ) -> None:
        folder = Path(save_directory)
        if not self.should_save_on_this_rank(is_main_process):  # it writes nothing, but may have to send its weights
            super().save_pretrained(folder, is_main_process, state_dict, **kwargs)
            return
        with saving_model(folder, kwargs.get("variant")) as new:
            super().save_pretrained(new, is_main_process, state_dict, **kwargs)
            self._save_beside_weights(new, folder)
        limit_trainers_push(folder)
        if push_to_hub:
            options = {name: kwargs[name] for name in _PUSH_OPTIONS if name in kwargs}
            self.push_to_hub(kwargs.get("repo_id", folder.resolve().name), **options)

    def _save_beside_weights(self, new: Path, destination: Path) -> None:
        """For a model that has more files. `destination` still holds the model that this one will replace."""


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

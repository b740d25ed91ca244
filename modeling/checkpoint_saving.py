"""A save is whole, or did not happen."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers import PreTrainedModel

from .checkpoint_files import HANDLER, has_users_handler, replaced_files
from .checkpoint_swap import swapping
from .hub_trainer import limit_trainers_push

_PUSH_OPTIONS = ("token", "private", "commit_message", "create_pr")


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

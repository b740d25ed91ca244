"""Import a library that only an optional extra installs."""

from importlib import import_module
from types import ModuleType

from ..modeling.errors import InputError


class MissingExtraError(InputError):
    """No fault of a file or a row."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'{purpose} needs the "{extra}" extra ({error}). Install it with: pip install "sift_hf[{extra}]"'
        ) from error

"""Name the damaged file of a model that does not load. The libraries' own errors do not."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from huggingface_hub import try_to_load_from_cache
from safetensors import safe_open
from tokenizers import Tokenizer

from .checkpoint_swap import finish_swap
from .errors import InputError, first_line

_JSON_FILES = ("config", "tokenizer_config", "processor_config", "trainer_state", "model.safetensors.index")


@contextmanager
def naming_damage(name: Any, subfolder: str | None = None, **hub_options: Any) -> Iterator[None]:
    """Around the loading of `name`, a folder or a Hub id. Its files are looked at only once that has failed."""
    if name is not None:
        finish_swap(Path(name, subfolder or ""))  # a save that was cut off
    try:
        yield
    except InputError:
        raise
    except Exception:
        if name is not None and (folder := _folder_of(str(name), hub_options)):
            refuse_damaged(folder / (subfolder or ""))
        raise


def refuse_damaged(folder: Path) -> None:
    for file in sorted(folder.glob("*.*")):
        try:
            _open(file)
        except Exception as error:  # the tokenizers library raises nothing narrower
            raise InputError(
                f"{file} is damaged or cut short ({first_line(error)}): copy or download it again"
            ) from error


def _open(file: Path) -> None:
    if file.suffix == ".safetensors":
        with safe_open(file, "np"):
            pass
    elif file.name == "tokenizer.json":
        Tokenizer.from_file(str(file))
    elif file.suffix == ".json" and file.stem in _JSON_FILES:
        json.loads(file.read_bytes()).keys()
    elif file.suffix in (".pt", ".pth"):  # the optimiser's and the generators' states, which stay pickled
        zipfile.ZipFile(file).close()


def _folder_of(name: str, hub_options: dict[str, Any]) -> Path | None:
    if Path(name).is_dir():
        return Path(name)
    with suppress(ValueError):  # it is no Hub id either
        config = try_to_load_from_cache(name, "config.json", hub_options.get("cache_dir"), hub_options.get("revision"))
        return Path(config).parent if isinstance(config, str) else None
    return None

"""Fetch amrlib's released parser into the user's cache."""

import shutil
import tarfile
import zlib
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from filelock import FileLock
from huggingface_hub import cached_assets_path, constants
from tqdm.auto import tqdm

from ...modeling.errors import InputError, first_line
from ..output import written_whole

MODEL = "model_parse_xfm_bart_base-v0_1_0"
URL = f"https://github.com/bjascob/amrlib-models/releases/download/parse_xfm_bart_base-v0_1_0/{MODEL}.tar.gz"
TOKENIZER = "facebook/bart-base"
META_FILE = "amrlib_meta.json"
_TIMEOUT_SECONDS = 60


def released_model() -> Path:
    """Its folder, which is there whole or not at all."""
    folder = cached_assets_path("sift_hf", "amrlib", "models", assets_dir=constants.HF_ASSETS_CACHE) / MODEL
    if (folder / META_FILE).is_file():
        return folder
    if constants.HF_HUB_OFFLINE:
        raise InputError(f"amrlib's model is not in the cache, and HF_HUB_OFFLINE is set. {_by_hand(folder)}")
    with FileLock(folder.with_name(f"{MODEL}.lock")):
        if not (folder / META_FILE).is_file():  # another process may have fetched it meanwhile
            try:
                _fetch(folder)
            except (OSError, HTTPException, EOFError, tarfile.TarError, zlib.error) as error:
                raise InputError(f"cannot download amrlib's model ({first_line(error)}). {_by_hand(folder)}") from error
    return folder


def _fetch(folder: Path) -> None:
    for left_by_a_kill in folder.parent.glob("_partial-*"):
        shutil.rmtree(left_by_a_kill)
    with written_whole(folder) as unpacked:
        archive = unpacked.with_name("download.tar.gz")
        with (
            urlopen(URL, timeout=_TIMEOUT_SECONDS) as response,
            tqdm.wrapattr(response, "read", response.length, desc="Downloading amrlib's model") as counted,
            archive.open("wb") as file,
        ):
            shutil.copyfileobj(counted, file)
        _unpack(archive, unpacked)
        if not (unpacked / META_FILE).is_file():
            raise tarfile.ReadError(f"the archive has no {MODEL}/{META_FILE}")


def _unpack(archive: Path, folder: Path) -> None:
    """Only the bytes of plain files inside the folder: no links, owners or modes."""
    with tarfile.open(archive, "r:gz") as members:
        for member in members:
            target = (folder.parent / member.name).resolve()
            if member.isfile() and target.is_relative_to(folder.resolve()):
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:
                    shutil.copyfileobj(members.extractfile(member), file)  # type: ignore[arg-type]


def _by_hand(folder: Path) -> str:
    return f"Fetch {URL} and unpack it in {folder.parent}. {tokenizer_by_hand(TOKENIZER)}"


def tokenizer_by_hand(name: str) -> str:
    return (
        f"amrlib loads the tokenizer {name} by itself: where the Hub can be reached, run `hf download {name} "
        f"--include '*.json' --include '*.txt' --cache-dir hub`, and copy what hub/ holds into {constants.HF_HUB_CACHE}"
    )

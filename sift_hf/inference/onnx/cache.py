"""Keep the bundles of the models that come with the package. Loading one takes a third of the time of converting."""

import hashlib
import logging
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import xxhash
from huggingface_hub import constants

from ...preprocessing.output import written_whole
from .bundle import OnnxBundle

logger = logging.getLogger(__name__)


_CHECKSUM_FILE = "checksum"


def cached_bundle(name: str, convert: Callable[[], OnnxBundle]) -> OnnxBundle:
    """`name` must say which weights. A cache that cannot be read or written is done without."""
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    folder = Path(constants.HF_ASSETS_CACHE, "sift_hf", f"{name}-{hashlib.sha256(code).hexdigest()[:12]}")
    with suppress(OSError, ValueError):
        if (folder / _CHECKSUM_FILE).read_text() == _checksum(folder):
            return OnnxBundle.load(folder)
    if folder.exists():
        logger.warning("The cache %s is damaged, so it is made again.", folder)
        shutil.rmtree(folder, ignore_errors=True)
    bundle = convert()
    with suppress(OSError), written_whole(folder) as new:
        new.mkdir()
        bundle.save(new)
        (new / _CHECKSUM_FILE).write_text(_checksum(new))
    return bundle


def _checksum(folder: Path) -> str:
    """A quick one, since every start reads all of it."""
    digest = xxhash.xxh3_64()
    for path in sorted(set(folder.iterdir()) - {folder / _CHECKSUM_FILE}):
        with path.open("rb") as file:
            while chunk := file.read(2**18):
                digest.update(chunk)
    return digest.hexdigest()

"""Keep the parts of the models that come with the package. Loading them takes a third of the time of converting."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from huggingface_hub import constants

from ..preprocessing.output import written_whole
from ..runtime.parts import Parts


def cached_parts(name: str, convert: Callable[[], Parts]) -> Parts:
    """`name` must say which weights. A cache that cannot be read or written is done without."""
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    folder = Path(constants.HF_ASSETS_CACHE, "sift_hf", f"{name}-{hashlib.sha256(code).hexdigest()[:12]}")
    with suppress(OSError, ValueError):
        return Parts.load(folder)
    parts = convert()
    with suppress(OSError), written_whole(folder) as new:
        new.mkdir()
        parts.save(new)
    return parts

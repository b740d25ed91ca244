"""The bundled parser on ONNX Runtime, for the commands that start without PyTorch."""

from functools import cache

from ..converting.cache import cached_parts
from ..runtime.parser import OnnxParser
from ..runtime.parts import Parts
from .bundled import FINGERPRINTS, NEWEST, bundled_folder


def bundled_parts(name: str, in_int8: bool = False) -> Parts:
    def convert() -> Parts:
        from ..converting.checkpoints import stored_parser_parts  # onnx takes a second to import

        return stored_parser_parts(bundled_folder(name), in_int8)

    return cached_parts(FINGERPRINTS[name] + "-int8" * in_int8, convert)


@cache
def quick_parser() -> OnnxParser:
    return OnnxParser(bundled_parts(NEWEST))

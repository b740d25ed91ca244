"""Which parser? The one answer, for training, prediction and pictures."""

from typing import Any

from .bundled import bundled_among, names_no_version
from .loading import load_parser


def choose_parser(asked: Any, carried: Any = None, *, bundled: str | None = None, **hub_options: Any) -> Any:
    """The parser that was `asked` for, as `load_parser` takes it; else the one that a model carries; else "dm".

    "dm" without a version is `bundled`, such as "dm:1"; else the bundled version that `carried` is; else the newest.
    """
    if callable(asked):
        return asked
    if not names_no_version(asked):
        return load_parser(asked, **hub_options)
    if not asked and carried is not None:
        return carried
    return load_parser(bundled or (carried is not None and bundled_among([carried.fingerprint])) or "dm")

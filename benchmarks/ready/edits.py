"""What an edit of a sentence is, and what it does to the meaning."""

from typing import NamedTuple


class Effect(NamedTuple):
    """Whether the old text supports the new one, and the reverse. `None` where that depends on the sentence."""

    forward: bool | None
    backward: bool | None

    @property
    def is_same(self) -> bool:
        return bool(self.forward and self.backward)


KEPT, CHANGED = Effect(True, True), Effect(False, False)
SAYS_LESS, SHIFTED = Effect(True, False), Effect(None, None)


class Edit(NamedTuple):
    old: str
    new: str
    effect: Effect

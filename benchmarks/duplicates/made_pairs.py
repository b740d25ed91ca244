"""Questions that a script has edited, for what lists of intents lack. A model wrote the phrases."""

import re
from collections.abc import Callable, Iterator
from random import Random

from ..judge.sets import Row
from ..ready.text_edits import CHANGING, KEEPING

_OPENING = re.compile(r"(?i)^(?:how (?:do|can) i|can you|please|i (?:need|want|would like) to|is there a way to) ")
_SMALL_WORDS = re.compile(r"(?i)\b(?:the|a|an|my|is|are|please|do|does) ")
_THINGS = "order,invoice,ticket,model,version,flight,account,room,error,booking".split(",")
_FRAMES = ["{text} for {thing}", "{thing}: {text}", "{text}, it is about {thing}", "About {thing}, {text}"]
_PLACES = "Lisbon,Kyoto,Denver,Nairobi,Gdansk,Perth,Quito,Leeds,Windows,Android,Visa,PayPal".split(",")
_ENDS = "savings,checking,euros,pounds,email,phone,home,work,laptop,tablet,monthly,yearly,CSV,JSON".split(",")
_MOVES = ["transfer", "convert", "switch", "move my data", "change", "get", "send it"]
_SETTINGS = "alerts,roaming,autopay,the location service,backups,subtitles,contactless,sync,the beta".split(",")
_SWITCHES = [
    (["turn on {}", "switch {} on", "enable {}", "activate {}"], ["turn off {}", "switch {} off", "disable {}"]),
    (["add {}"], ["remove {}", "delete {}"]),
    (["start {}", "begin {}"], ["stop {}", "end {}"]),
    (["opt in to {}", "subscribe to {}"], ["opt out of {}", "unsubscribe from {}"]),
    (["allow {}", "permit {}"], ["block {}", "prevent {}"]),
]
_ASKING = ["How do I {}?", "How can I {}?", "{}", "Is there a way to {}?", "I want to {}.", "how to {}", "Can I {}?"]

Maker = Callable[[str, str, Random], Iterator[tuple[str, str, bool]]]  # from two wordings of one question


def with_slip(text: str, random: Random) -> str:
    if not (words := list(re.finditer(r"\b[a-z]{5,}\b", text))):
        return text
    at = random.randrange((word := random.choice(words)).start() + 1, word.end() - 1)
    slip = random.choice([text[at + 1], text[at] * 2 + text[at + 1], text[at + 1] + text[at]])
    return text[:at] + slip + text[at + 2 :]


def _mistyped(text: str, other: str, random: Random) -> Iterator[tuple[str, str, bool]]:
    yield random.choice([text, text, terse(text)]), with_slip(text, random), True


def terse(text: str) -> str:
    return _SMALL_WORDS.sub("", _OPENING.sub("", text)).lower().rstrip("?.")


def _shortened(text: str, other: str, random: Random) -> Iterator[tuple[str, str, bool]]:
    yield text, terse(text), True


def _identifiers(random: Random) -> list[str]:
    letters, number = "".join(random.sample("ABCDKMRSTX", random.randint(0, 3))), random.randint(2, 9000)
    first = f"{letters}{random.choice(['', '-']) * bool(letters)}{number}"
    return [first, random.choice([f"{first}{random.choice('SXb')}", first.replace(str(number), str(number + 18))])]


def _about_a_thing(text: str, other: str, random: Random) -> Iterator[tuple[str, str, bool]]:
    kind, frame = random.choice(_THINGS), random.choice(_FRAMES)
    things = random.choice([[f"{kind} {one}" for one in _identifiers(random)]] * 2 + [random.sample(_PLACES, 2)])
    first = frame.format(text=text.rstrip("?."), thing=things[0])
    yield first, frame.format(text=random.choice([text, other]).rstrip("?."), thing=things[1]), False
    yield first, frame.format(text=other.rstrip("?."), thing=things[0]), True


def _directed(text: str, other: str, random: Random) -> Iterator[tuple[str, str, bool]]:
    ends, move = random.sample(random.choice([_PLACES, _ENDS]), 2), random.choice(_MOVES)
    forms = [f"{move} from {{0}} to {{1}}", f"{move} {{0}} to {{1}}", f"{move} to {{1}} from {{0}}"]
    first, second = (random.choice(_ASKING).format(random.choice(forms)) for _ in range(2))
    yield first.format(*ends), second.format(*ends), True
    yield first.format(*ends), random.choice([first, second]).format(*ends[::-1]), False


def _switched(text: str, other: str, random: Random) -> Iterator[tuple[str, str, bool]]:
    (own, opposite), setting = random.sample(random.choice(_SWITCHES), 2), random.choice(_SETTINGS)
    asking = random.choices(_ASKING, k=2)
    first = asking[0].format(random.choice(own).format(setting))
    setting += random.choice(["", "", " in the app", " on my phone", " for this account"])
    yield first, asking[1].format(random.choice(own).format(setting)), True
    yield first, random.choice(asking).format(random.choice(opposite).format(setting)), False


def _edited(text: str, other: str, random: Random) -> Iterator[tuple[str, str, bool]]:
    editors = [(CHANGING[kind], False) for kind in ("noun", "opposite", "negation", "number", "name", "names swapped")]
    for editor, is_same in [*editors, (KEEPING["synonym"], True), (KEEPING["contraction"], True)]:
        if edit := editor(text, random):
            yield text, edit.new, is_same
    if found := re.match("(?i)when|where|why|who", text):
        others = [word for word in ("When", "Where", "Why", "Who") if word != found[0].title()]
        yield text, random.choice(others) + text[found.end() :], False


_MAKERS: dict[Maker, int] = {_mistyped: 1, _shortened: 1, _about_a_thing: 1, _directed: 1, _switched: 1, _edited: 2}


def make_pairs(intents: list[list[str]], questions: list[str], count: int) -> list[Row]:
    """About `count` questions go to each kind of edit. Half of those that `_edited` gets are from `questions`."""
    random, rows = Random(0), []
    for make, rounds in _MAKERS.items():
        for number in range(count * rounds):
            texts = random.sample(random.choice(intents), 2) if number < count else [random.choice(questions)] * 2
            rows += [
                Row(one, two, int(is_same), make.__name__) for one, two, is_same in make(texts[0], texts[1], random)
            ]
    return [row for row in dict.fromkeys(rows) if row.first != row.second]

"""Numbers, dates and times in digits or English words, read as values with their sign and unit."""

import re
import unicodedata
from fractions import Fraction
from itertools import takewhile
from typing import NamedTuple

from .match_lexicon import Unit
from .match_tokens import Tokens

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety"""
_SMALL_ORDINALS = """zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth fortieth fiftieth sixtieth
    seventieth eightieth ninetieth"""
_VALUES = [*range(20), *range(20, 100, 10)]
_CARDINALS = dict(zip(_SMALL.split(), _VALUES, strict=True))
_DIGITS = _SMALL.split()[:10]
_ORDINALS = dict(zip(_SMALL_ORDINALS.split(), _VALUES, strict=True))
_PARTS = {word: value for word, value in _ORDINALS.items() if value > 2} | {"half": 2, "quarter": 4}

DATE = Unit("date")
_MONTH_NAMES = "january february march april may june july august september october november december".split()
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES, 1) for length in (3, 9)} | {"sept": 9}
_NAMED = {day: day for day in "monday tuesday wednesday thursday friday saturday sunday".split()}

_PARTS |= {f"{word}s": value for word, value in _PARTS.items()}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_VULGAR = {char: Fraction(unicodedata.normalize("NFKC", char).replace("\u2044", "/")) for char in "½⅓⅔¼¾⅕⅛⅜⅝⅞"}
_SIGNS = frozenset(["-", "−", "+", "minus", "negative"])
_DECIMAL = re.compile(r"(?!0[0-9]{2})[0-9]{0,30}(?:\.[0-9]{1,30})?(?:e[-+]?[0-9]+)?")
_MAX_WORDS = 30
_COUNTED_BY_ARTICLE = frozenset([*_SCALES, *"half minute hour day week fortnight month year decade".split()])
_BEFORE_SIGN = frozenset("is are was were be of to at by from than = (".split())
FIRST_WORDS = frozenset([*_CARDINALS, *_ORDINALS, *_VULGAR, *_SIGNS, "half", "us", "a", "an"])


class Quantity(NamedTuple):
    """A value is in the unit as written. It is text where no arithmetic applies, as for "4.2(a)" or a date."""

    values: tuple[Fraction | str, ...]  # two for a range
    unit: Unit = Unit()
    bound: str = ""

    @property
    def amounts(self) -> tuple[Fraction | str, ...]:
        """In the base unit, so that 1 km is 1,000 m."""
        if (factor := self.unit.factor) == 1:
            return self.values
        return tuple(f"{value}*{factor}" if isinstance(value, str) else value * factor for value in self.values)


def starts_with_digit(word: str) -> bool:
    return "0" <= word[:1] <= "9" or (word[:1] == "." and len(word) > 1)


def read_quantity(tokens: Tokens, index: int) -> tuple[Quantity, int] | None:
    """The quantity that starts at a token, and where it ends."""
    if not (found := _read_one(tokens, index)):
        return None
    quantity, end = found
    words = tokens.words
    if words[end] == "(" and (again := _read_one(tokens, end + 1)) and words[again[1]] == ")":  # thirty (30) days
        is_equal = again[0].values == quantity.values
        if _share_unit(quantity, again[0]) and (is_equal or words[index] in _CARDINALS):
            values = quantity.values if is_equal else (f"{quantity.values[0]} ({again[0].values[0]})",)
            unit, end = _read_measure(tokens, again[1] + 1, max(quantity.unit, again[0].unit))
            quantity = Quantity(values, unit)
    is_range = words[end] in ("-", "to") or (words[end] == "and" and words[index - 1] == "between")
    if is_range and (upper := _read_one(tokens, end + 1)) and _share_unit(quantity, upper[0]):
        low, high = quantity.values[0], upper[0].values[0]
        scale = max(_SCALES.get(word, 1) for word in words[end : upper[1]])
        if isinstance(low, Fraction) and isinstance(high, Fraction) and abs(low) * scale < high:  # 5 to 10 million
            low *= scale
        return Quantity((low, high), max(quantity.unit, upper[0].unit)), upper[1]
    return quantity, end


def _share_unit(one: Quantity, other: Quantity) -> bool:
    return one.unit == other.unit or not one.unit.base or not other.unit.base


def _read_one(tokens: Tokens, index: int) -> tuple[Quantity, int] | None:
    words, unit = tokens.words, Unit()
    sign, index = _read_sign(tokens, index)
    if (words[index] in tokens.lexicon.currencies or words[index] == "us") and (currency := _read_unit(tokens, index)):
        unit, index = currency
        if words[index] in _SIGNS:
            sign, index = (1 if words[index] == "+" else -1), index + 1
    if not (found := _read_number(tokens, index)):
        return None
    value, is_ordinal, end = found
    if isinstance(value, str):
        value = value if sign > 0 else f"-{value}"
    else:
        is_abbreviated = words[end] in tokens.lexicon.money_scales and (
            tokens.touches_previous(end) or len(words[end]) > 1
        )
        if is_abbreviated and (unit.base or tokens.cased[end] in ("k", "bn")):
            value, end = value * tokens.lexicon.money_scales[words[end]], end + 1
        value = value if sign > 0 else -value
    if is_ordinal:
        return Quantity((value,), Unit("ordinal")), end
    unit, end = _read_measure(tokens, end, unit)
    return Quantity((value,), unit), end


def _read_sign(tokens: Tokens, index: int) -> tuple[int, int]:
    """A hyphen is no minus in "COVID-19", nor as a dash or a bullet. Tokenised, "is - 5" has one."""
    word, before = tokens.words[index], tokens.words[index - 1]
    if word in ("-", "+"):
        if tokens.touches_previous(index + 1):
            is_sign = not (tokens.touches_previous(index) and (before[-1].isalnum() or before in ")%"))
        else:
            is_sign = before in _BEFORE_SIGN and not tokens.starts_line(index)
        return (-1 if word == "-" else 1, index + 1) if is_sign else (1, index)
    return (-1, index + 1) if word in _SIGNS else (1, index)


def _read_measure(tokens: Tokens, index: int, unit: Unit) -> tuple[Unit, int]:
    is_hyphenated = tokens.words[index] == "-" and len(tokens.words[index + 1]) > 1  # a 30-day period
    if (found := _read_unit(tokens, index + is_hyphenated)) and unit.base in ("", found[0].base):
        unit, index = found
        if tokens.words[index] in ("²", "³"):
            unit, index = (
                Unit(unit.base + tokens.words[index], unit.factor ** " ¹²³".index(tokens.words[index])),
                index + 1,
            )
    if (unit.base or tokens.words[index] == "per") and (rate := _read_rate(tokens, index)):
        return Unit(f"{unit.base}/{rate[0].base}", unit.factor / rate[0].factor), rate[1]
    return unit, index


def _read_unit(tokens: Tokens, index: int) -> tuple[Unit, int] | None:
    """The unit that starts at a token, and where it ends."""
    symbols, names = tokens.lexicon.unit_symbols, tokens.lexicon.unit_names
    if unit := names.get(f"{tokens.words[index]}_{tokens.words[index + 1]}"):
        return unit, index + 2
    if unit := symbols.get(tokens.cased[index]) or names.get(tokens.words[index]):
        return unit, index + 1
    return None


def _read_rate(tokens: Tokens, index: int) -> tuple[Unit, int] | None:
    """The divisor in "per month", "a month", "/month" or "monthly"."""
    word = tokens.words[index]
    if word in tokens.lexicon.rates:
        return tokens.lexicon.rates[word], index + 1
    return _read_unit(tokens, index + 1) if word in ("per", "/", "a", "an", "each", "every") else None


def _read_number(tokens: Tokens, index: int) -> tuple[Fraction | str, bool, int] | None:
    """A number without sign or unit, whether it is an ordinal, and where it ends."""
    words = tokens.words
    if starts_with_digit(words[index]):
        value, end = _read_digits(tokens, index)
        if words[end] in ("st", "nd", "rd", "th"):
            return value, True, end + 1
        if isinstance(value, str):
            return value, False, end
    elif words[index] in _VULGAR:
        value, end = _VULGAR[words[index]], index + 1
    elif words[index] == "half":
        value, end = Fraction(1, 2), index + 1 + (words[index + 1] in ("a", "an"))
    else:
        whole, is_ordinal, end = _read_words(words, index)
        if end == index or is_ordinal:
            return (Fraction(whole), True, end) if is_ordinal else None
        value, part = Fraction(whole), end + (words[end] == "-")
        if words[part] in _PARTS and (words[part] == "half" or words[part + 1] not in ("-", "party", "parties")):
            value, end = value / _PARTS[words[part]], part + 1
        elif words[end] == "point" and (digits := [*takewhile(_DIGITS.__contains__, words[end + 1 : end + 7])]):
            value += Fraction("." + "".join(str(_CARDINALS[digit]) for digit in digits))
            end += 1 + len(digits)
    if words[end : end + 3] == ["and", "a", "half"]:
        value, end = value + Fraction(1, 2), end + 3
    for _ in range(2):  # 5 hundred thousand
        if words[end] in _SCALES:
            value, end = value * _SCALES[words[end]], end + 1
    return value, False, end


def _read_digits(tokens: Tokens, index: int) -> tuple[Fraction | str, int]:
    words, end = tokens.words, index + 1
    digits = re.sub("[,\u202f\u2009]", "", words[index]).replace("−", "-")
    while words[end] == "(" and tokens.touches_previous(end) and len(words[end + 1]) < 5 and words[end + 2] == ")":
        end += 3
    follows_name = tokens.cased[index - 1].istitle() and words[index - 2] not in ("", ".")
    is_label = (follows_name or words[index - 1] in tokens.lexicon.numbered_parts) and re.search(
        r"\.[0-9]0$", digits
    )  # 4.10 is not 4.1
    if end > index + 1 or is_label or not _DECIMAL.fullmatch(digits):
        return digits + "".join(words[index + 1 : end]), end
    value = Fraction(int(digits) if digits.isdigit() else digits)
    if words[end] in _VULGAR:
        return value + _VULGAR[words[end]], end + 1
    if part := _read_fraction(words, index):
        return part, index + 3
    if part := _read_fraction(words, end):
        return value + part, end + 3
    return value, end


def _read_fraction(words: list[str], index: int) -> Fraction | None:
    """Only a proper one with small terms, since "24/7" and "2019/20" are none."""
    if words[index + 1] == "/" and re.fullmatch(
        "[1-9][0-9]?/[1-9][0-9]{0,2}", text := "".join(words[index : index + 3])
    ):
        return Fraction(text) if Fraction(text) < 1 else None
    return None


def _read_words(words: list[str], start: int) -> tuple[int, bool, int]:
    """Reads on while the words make one number: "two hundred and five" does, and "five six" does not."""
    total, group, end = 0, 0, start
    room = 100  # the next small word must be less than this
    scale = ""  # the last one read
    if words[start] in ("a", "an") and (
        words[start + 1] in _COUNTED_BY_ARTICLE or (words[start + 1] in _PARTS and words[start + 2] == "of")
    ):
        group, room, end = 1, 0, start + 1
    while end < start + _MAX_WORDS:
        is_joined = end > start and (words[end] == "-" or (words[end] == "and" and room == 100))
        word, after = words[end + is_joined], end + is_joined + 1
        if _ORDINALS.get(word, room) < room and (word != "second" or end == start or is_joined):
            return total + group + _ORDINALS[word], True, after
        if _CARDINALS.get(word, room) < room and not (words[end] == "and" and words[after] in ("hundred", scale)):
            group, room = group + _CARDINALS[word], 10 if _CARDINALS[word] >= 20 else 0
        elif word == "hundred" and 0 < group < 100:
            group, room, scale = group * 100, 100, word
        elif word in _SCALES and group:
            total, group, room, scale = total + group * _SCALES[word], 0, 100, word
        else:
            break
        end = after
    return total + group, False, end


_NAMED |= {f"{day}s": day for day in _NAMED} | {"noon": "12:00:00", "midday": "12:00:00", "midnight": "0:00:00"}
DATE_WORDS = frozenset([*_MONTHS, *_NAMED])
_ALSO_WORDS = ("may", "march", "mar")
_YEAR = re.compile("[12][0-9]{3}")
_ISO_DATE = re.compile("([0-9]{4})-([0-9]{2})-([0-9]{2})")
_SHORT_DATE = re.compile("([0-9]{1,2})[/.]([0-9]{1,2})[/.]([12][0-9]{3})")
_CLOCK = re.compile("([0-9]{1,2})(?:[:.]([0-5][0-9]))?(?::([0-5][0-9]))?")


def read_date(tokens: Tokens, index: int) -> tuple[Quantity, int] | None:
    """The date or time that starts at a token, and where it ends."""
    word = tokens.words[index]
    if word in _NAMED:
        return Quantity((_NAMED[word],), DATE), index + 1
    found = _read_month_first(tokens, index) if word in _MONTHS else _read_day_first(tokens, index)
    if not found and starts_with_digit(word):
        found = _read_date_in_digits(word, index) or _read_time(tokens.words, index)
    return (Quantity((found[0],), DATE), found[1]) if found else None


def _read_date_in_digits(word: str, index: int) -> tuple[str, int] | None:
    if found := _ISO_DATE.fullmatch(word):
        return "-".join(str(int(part)) for part in found.groups()), index + 1
    if found := _SHORT_DATE.fullmatch(word):
        one, other, year = map(int, found.groups())
        if max(one, other) <= 12 and one != other:  # either could be the month, so it equals no spelt date
            return f"{one}/{other}/{year}", index + 1
        return f"{year}-{min(one, other)}-{max(one, other)}", index + 1
    return None


def _read_time(words: list[str], index: int) -> tuple[str, int] | None:
    if not (found := _CLOCK.fullmatch(words[index])):
        return None
    hour, end = int(found[1]), index + 1
    if words[end] in ("am", "pm") and hour <= 12:
        hour, end = hour % 12 + 12 * (words[end] == "pm"), end + 1
    elif words[end : end + 3] == ["o", "'", "clock"]:
        end += 3
    elif words[end] == "noon" and hour == 12:
        end += 1
    elif ":" not in words[index]:
        return None
    return f"{hour}:{found[2] or '00'}:{found[3] or '00'}", end


def _read_day_first(tokens: Tokens, index: int) -> tuple[str, int] | None:
    words = tokens.words
    if _MONTHS.keys().isdisjoint(words[index + 1 : index + 6]) or not (found := _read_day(tokens, index)):
        return None
    day, end = found
    end += words[end] == "day"
    end += words[end] == "of"
    if words[end] not in _MONTHS or (tokens.cased[end] in _ALSO_WORDS and not _YEAR.fullmatch(words[end + 1])):
        return None
    return _with_year(words, _MONTHS[words[end]], day, _after_month(words, end))


def _read_month_first(tokens: Tokens, index: int) -> tuple[str, int] | None:
    words, end = tokens.words, _after_month(tokens.words, index)
    day, end = _read_day(tokens, end + (words[end] == "the" and starts_with_digit(words[end + 1]))) or (0, end)
    date, end = _with_year(words, _MONTHS[words[index]], day, end)
    if date[0] != "-" or (day and tokens.cased[index] not in _ALSO_WORDS):
        return date, end
    is_capital_by_choice = tokens.cased[index].istitle() and words[index - 1] not in ("", ".", "?", "!", '"')
    return (
        (date, end)
        if words[index] in _MONTH_NAMES and (words[index] not in _ALSO_WORDS or is_capital_by_choice)
        else None
    )


def _after_month(words: list[str], index: int) -> int:
    has_stop = words[index] not in _MONTH_NAMES and words[index + 1] == "." and starts_with_digit(words[index + 2])
    return index + 1 + has_stop


def _read_day(tokens: Tokens, index: int) -> tuple[int, int] | None:
    if not (found := _read_number(tokens, index)):
        return None
    value, is_ordinal, end = found
    is_day = is_ordinal or (starts_with_digit(tokens.words[index]) and not _read_unit(tokens, end))
    return (int(value), end) if is_day and value in range(1, 32) else None


def _with_year(words: list[str], month: int, day: int, end: int) -> tuple[str, int]:
    year = end + (words[end] in (",", "of"))
    return (f"{words[year]}-{month}-{day}", year + 1) if _YEAR.fullmatch(words[year]) else (f"-{month}-{day}", end)

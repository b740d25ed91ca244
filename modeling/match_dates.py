"""Dates and times of day, each read to one spelling."""

import re

from .match_numbers import Quantity, read_number, starts_with_digit
from .match_tokens import Tokens
from .match_units import Unit, read_unit

DATE = Unit("date")
_MONTH_NAMES = "january february march april may june july august september october november december".split()
_MONTHS = {name[:length]: number for number, name in enumerate(_MONTH_NAMES, 1) for length in (3, 9)} | {"sept": 9}
_NAMED = {day: day for day in "monday tuesday wednesday thursday friday saturday sunday".split()}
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
        found = _read_digits(word, index) or _read_time(tokens.words, index)
    return (Quantity((found[0],), DATE), found[1]) if found else None


def _read_digits(word: str, index: int) -> tuple[str, int] | None:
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
    if not (found := read_number(tokens, index)):
        return None
    value, is_ordinal, end = found
    is_day = is_ordinal or (starts_with_digit(tokens.words[index]) and not read_unit(tokens, end))
    return (int(value), end) if is_day and value in range(1, 32) else None


def _with_year(words: list[str], month: int, day: int, end: int) -> tuple[str, int]:
    year = end + (words[end] in (",", "of"))
    return (f"{words[year]}-{month}-{day}", year + 1) if _YEAR.fullmatch(words[year]) else (f"-{month}-{day}", end)

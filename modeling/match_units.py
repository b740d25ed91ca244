"""Units of measure and currencies, each as a multiple of a base unit."""

from fractions import Fraction
from typing import NamedTuple

from .match_tokens import Tokens


class Unit(NamedTuple):
    base: str = ""
    factor: Fraction = Fraction(1)


# Symbols keep their case: mW is not MW.
_PREFIXES = "p pico -12, n nano -9, μ micro -6, m milli -3, c centi -2, k kilo 3, M mega 6, G giga 9, T tera 12"
_METRIC = """m meter metre, g gram gramme, s second, L liter litre, W watt, Wh, V volt, A amp ampere, Hz hertz, J joule,
    Pa pascal, N newton, Ω ohm, B byte, bit bit, bps, eV, mol mole, cal calorie, M molar, b, Ah, F farad, Sv, Gy, Bq"""
# A base, a factor, and spellings in any case. An underscore joins two tokens.
_OTHERS = """
    % 1 % percent per_cent pct, % 1/10 ‰, % 1/100 basis_point, point 1 percentage_point, ppm 1 ppm,
    $ 1 $ dollar usd us_$ us_dollar, $ 1/100 cent ¢, € 1 € euro eur, £ 1 £ gbp pound_sterling pounds_sterling,
    pound 1 pound lb, pound 1/16 ounce oz, ¥ 1 ¥ yen jpy, ₹ 1 ₹ rupee inr, cny 1 cny yuan rmb, chf 1 chf, cad 1 cad,
    aud 1 aud, s 1 sec, s 60 minute min, s 3600 hour hr h, s 86400 day, s 604800 week, s 1209600 fortnight,
    month 1 month, month 12 year yr annum, month 120 decade, workday 1 business_day working_day workday,
    calendar_day 1 calendar_day, m 0.0254 inch inches, m 0.3048 foot feet ft, m 0.9144 yard, m 1609.344 mile,
    g 1000 kilo kg, g 1/1000000 mcg, g 1000000 tonne, ton 1 ton, L 1 l, gallon 1 gallon, acre 1 acre, mph 1 mph,
    hectare 1 hectare, °C 1 °_c ℃ celsius degree_celsius degrees_celsius degrees_c, ° 1 ° degree,
    °F 1 °_f ℉ fahrenheit degree_fahrenheit degrees_fahrenheit degrees_f
"""
_RATES = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "yearly": "year", "annually": "year"}
CURRENCIES = frozenset("$ € £ ¥ ₹ usd eur gbp jpy inr cny rmb chf cad aud".split())


def _tables() -> tuple[dict[str, Unit], dict[str, Unit]]:
    symbols: dict[str, Unit] = {}
    names: dict[str, Unit] = {}
    prefixes = [("", "", "0"), *(prefix.split() for prefix in _PREFIXES.split(","))]
    for base, *spellings in map(str.split, _METRIC.split(",")):
        for symbol, name, power in prefixes:
            symbols[symbol + base] = unit = Unit(base, Fraction(10) ** int(power))
            names |= {name + spelling: unit for spelling in spellings}
    symbols |= {"ml": symbols["mL"], "KB": symbols["kB"], "ug": symbols["μg"]}
    del symbols["TV"]
    for base, factor, *spellings in map(str.split, _OTHERS.split(",")):
        names |= dict.fromkeys(spellings, Unit(base, Fraction(factor)))
    return symbols, {f"{name}s": unit for name, unit in names.items() if len(name) > 1} | names


_SYMBOLS, _NAMES = _tables()


def read_unit(tokens: Tokens, index: int) -> tuple[Unit, int] | None:
    """The unit that starts at a token, and where it ends."""
    if unit := _NAMES.get(f"{tokens.words[index]}_{tokens.words[index + 1]}"):
        return unit, index + 2
    if unit := _SYMBOLS.get(tokens.cased[index]) or _NAMES.get(tokens.words[index]):
        return unit, index + 1
    return None


def are_different_symbols(one: str, other: str) -> bool:
    return min(len(one), len(other)) > 1 and one in _SYMBOLS and other in _SYMBOLS and _SYMBOLS[one] != _SYMBOLS[other]


def read_rate(tokens: Tokens, index: int) -> tuple[Unit, int] | None:
    """The divisor in "per month", "a month", "/month" or "monthly"."""
    word = tokens.words[index]
    if word in _RATES:
        return _NAMES[_RATES[word]], index + 1
    return read_unit(tokens, index + 1) if word in ("per", "/", "a", "an", "each", "every") else None

"""Invented things with their attributes, as tables, records, FAQs and prose, and true and false answers about them.

A model wrote the phrases. In an answer, «these» words are the unsupported ones.
"""

import calendar
import json
import re
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

PHRASES = json.loads(Path(__file__).with_name("phrases.json").read_text(encoding="utf-8"))
# A unit, a larger one, and how many of the first make the second.
UNITS = {
    "minutes": [("minutes", "hours", 60), ("seconds", "minutes", 60)],
    "days": [("days", "weeks", 7), ("months", "years", 12), ("hours", "days", 24)],
    "size": [("GB", "TB", 1000), ("MB", "GB", 1000)],
    "weight": [("g", "kg", 1000), ("grams", "kilograms", 1000)],
    "length": [("m", "km", 1000), ("metres", "kilometres", 1000)],
}
_SPELT = "zero one two three four five six seven eight nine".split()


class Made(NamedTuple):
    source: str
    answer: str
    question: str | None = None
    is_claim: bool = True


class Attribute(NamedTuple):
    column: str
    kind: str
    predicates: list[str]
    question: str
    unit: Any

    def draw(self, random: Random) -> Any:
        numbers = [random.randint(2, 99), 5 * random.randint(1, 60), 100 * random.randint(1, 30)]
        choices = {
            "flag": random.random() < 0.5,
            "place": random.choice(PHRASES["places"].split()),
            "person": random.choice(PHRASES["people"].split(",")),
            "list": tuple(random.sample(PHRASES["items"].split(","), random.randint(2, 4))),
            "year": random.randint(1890, 2024),
            "date": (random.randint(2019, 2028), random.randint(1, 12), random.randint(1, 28)),
            "time": (random.randint(6, 22), random.choice([0, 0, 15, 30])),
            "percent": numbers[0],
        }
        if self.kind in UNITS:
            return random.choice([numbers[0], self.unit[2] * random.randint(1, 9)])
        return choices.get(self.kind, random.choice(numbers))

    def write(self, value: Any, reworded: bool = False) -> str:
        """`reworded` gives the same value in another form, if it has one."""
        if self.kind in UNITS:
            small, large, factor = self.unit
            count = value // factor
            if not reworded or value % factor:
                return f"{value} {small}"
            return f"{_SPELT[count] if count < 10 and len(large) > 2 else count} {large.rstrip('s' * (count == 1))}"
        if self.kind == "date":
            return f"{calendar.month_name[value[1]]} {value[2]}, {value[0]}" if reworded else "%d-%02d-%02d" % value  # noqa: UP031
        if self.kind == "time":
            half = "AM" if value[0] < 12 else "PM"
            return f"{value[0] % 12 or 12}:{value[1]:02} {half}" if reworded else "%02d:%02d" % value  # noqa: UP031
        if self.kind == "list":
            return listed(list(value[::-1] if reworded else value))
        return {"money": self.unit, "percent": "{} percent" if reworded else "{}%"}.get(self.kind, "{}").format(value)


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def upper(text: str) -> str:
    return re.sub(r"^«?\w", lambda start: start[0].upper(), text)


def _with_auxiliary(predicate: str) -> tuple[str, str]:
    verb, _, rest = predicate.partition(" ")
    if verb in ("is", "was"):
        return verb, rest
    return "does", f"{ {'has': 'have', 'goes': 'go'}.get(verb) or re.sub('ies$', 'y', verb).removesuffix('s') } {rest}"


class World:
    """A few things of one kind."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.kind, lines = random.choice(list(PHRASES["things"].items()))
        self.attributes = [self._attribute(line) for line in random.sample(lines, random.randint(3, 5))]
        names = random.sample(PHRASES["names"].split(), random.randint(2, 4))
        self.values = {name: [one.draw(random) for one in self.attributes] for name in names}
        self.naming = random.choice(["{}", f"the {{}} {self.kind}"])
        self.source = random.choice(
            [self._table, self._table, self._records, self._faq, self._prose, self._prose, self._list]
        )()

    def _attribute(self, line: str) -> Attribute:
        column, kind, *rest = line.split("|")
        unit = self.random.choice(UNITS.get(kind, ["${}", "${}", "€{}", "£{}", "{} dollars", "{} euros"]))
        return Attribute(column, kind, rest[:2], rest[-1], unit)

    def predicate(self, attribute: Attribute, value: Any, text: str | None = None) -> str:
        predicate = self.random.choice(attribute.predicates)
        if attribute.kind != "flag":
            return predicate.format(text or attribute.write(value))
        auxiliary, rest = _with_auxiliary(predicate)
        return predicate if value else f"{auxiliary}{self.random.choice([' not', 'n’t'])} {rest}"

    def _yes_no_question(self, name: str, attribute: Attribute, value: Any) -> str:
        auxiliary, rest = _with_auxiliary(self.random.choice(attribute.predicates).format(attribute.write(value)))
        return f"{upper(auxiliary)} {self.naming.format(name)} {rest}?"

    def _facts(self, name: str) -> list[tuple[Attribute, Any]]:
        return list(zip(self.attributes, self.values[name], strict=True))

    def _table(self) -> str:
        no, yes = self.random.choice(
            [("No", "Yes"), ("No", "Yes"), ("no", "yes"), ("✗", "✓"), ("Not included", "Included")]
        )
        rows = [[upper(self.kind), *(one.column for one in self.attributes)]]
        for name in self.values:
            cells = [
                (yes if value else no) if one.kind == "flag" else one.write(value) for one, value in self._facts(name)
            ]
            rows.append([name, *cells])
        if self.random.random() < 0.3:
            rows = [list(column) for column in zip(*rows, strict=True)]
        return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])

    def _records(self) -> str:
        records = []
        for name in self.values:
            plain = {"flag", "count", "year", "money", "list"}
            fields = {one.column: value if one.kind in plain else one.write(value) for one, value in self._facts(name)}
            records.append({"name": name} | {key.lower().replace(" ", "_"): value for key, value in fields.items()})
        return json.dumps(self.random.choice([records, {f"{self.kind}s": records}]))

    def _faq(self) -> str:
        entries, form = [], self.random.choice(["{} {}", "Q: {}\nA: {}", "{}\n{}"])
        for name in self.values:
            for one, value in self._facts(name):
                if one.kind == "flag":
                    entries.append((self._yes_no_question(name, one, value), "Yes." if value else "No."))
                else:
                    entries.append((one.question.format(self.naming.format(name)), f"{upper(one.write(value))}."))
        return "\n\n".join(form.format(*entry) for entry in self.random.sample(entries, len(entries)))

    def _prose(self) -> str:
        paragraphs, has_pronouns = [], self.random.random() < 0.6
        for name in self.values:
            later = ["it", "it", f"the {self.kind}"] if has_pronouns else [self.naming.format(name)]
            subjects = [self.naming.format(name), *self.random.choices(later, k=len(self.attributes) - 1)]
            facts = zip(subjects, self._facts(name), strict=True)
            paragraphs.append(" ".join(f"{upper(subject)} {self.predicate(*fact)}." for subject, fact in facts))
        return "\n\n".join(paragraphs)

    def _list(self) -> str:
        return "\n\n".join(
            f"{upper(self.naming.format(name))}:\n"
            + "\n".join(f"- {self.predicate(*fact)}" for fact in self._facts(name))
            for name in self.values
        )

    def _said(self, name: str, index: int, is_true: bool, ranges: float = 0.25) -> tuple[Any, str]:
        """A value for the attribute, and its text. A false one is mostly another thing's."""
        random, attribute, value = self.random, self.attributes[index], self.values[name][index]
        if attribute.kind == "flag":
            return value == is_true, ""
        if attribute.kind == "list":
            others = [item for item in PHRASES["items"].split(",") if item not in value]
            nearby = [item for values in self.values.values() for item in values[index] if item in others]
            items = list(value) if random.random() < 0.6 else list(value[1:])
            if not is_true:
                items.insert(random.randint(0, len(items)), f"«{random.choice(nearby or others)}»")
            return value, listed(items)
        said = value
        while said == value and not is_true:
            near = [value + random.choice([-1, 1, 2, 10])] if isinstance(value, int) else []
            said = random.choice([*(values[index] for values in self.values.values()), attribute.draw(random), *near])
        text = attribute.write(said, reworded=random.random() < 2 * ranges)
        if attribute.kind in ("count", *UNITS) and value > 20 and random.random() < ranges:
            low = (value - 1) // 5 * 5 + (0 if is_true else random.choice([-15, 10, 20]))
            forms = [f"between {low} and {attribute.write(low + 10)}", f"{low} to {attribute.write(low + 10)}"]
            text = random.choice([*forms, f"more than {attribute.write(low if is_true else value + 5)}"])
        elif attribute.kind in UNITS and not is_true and random.random() < 0.15:
            text = f"{value} {attribute.unit[1]}"
        return said, text if is_true else f"«{text}»"

    def clause(self, name: str, index: int, is_true: bool, ranges: float = 0.25) -> str:
        attribute, (value, text) = self.attributes[index], self._said(name, index, is_true, ranges)
        predicate = self.predicate(attribute, value, text)
        return f"«{predicate}»" if attribute.kind == "flag" and not is_true else predicate

    def answer(self, is_true: bool) -> Made:
        random = self.random
        name, (index, second) = random.choice(list(self.values)), random.sample(range(len(self.attributes)), 2)
        attribute, value, subject = self.attributes[index], self.values[name][index], self.naming.format(name)
        is_flag, form = attribute.kind == "flag", random.random()
        question = self._yes_no_question(name, attribute, value) if is_flag else attribute.question.format(subject)
        if form < (0.5 if is_flag else 0.08) and attribute.kind != "list":
            holds = value if is_flag else random.random() < 0.5
            asked = value if is_flag or holds else self._said(name, index, False)[0]
            if is_flag or holds == (asked == value):
                word = random.choice(PHRASES["yes" if holds == is_true else "no"])
                return Made(
                    self.source, word if is_true else f"«{word}»", self._yes_no_question(name, attribute, asked)
                )
        if form < 0.28 and not is_flag:
            return Made(
                self.source,
                upper(random.choice(PHRASES["short"]).format(self._said(name, index, is_true)[1])),
                question,
            )
        if attribute.kind == "money" and form < 0.55:
            return self.total(index, is_true)
        clauses = [self.clause(name, index, is_true)]
        if not is_true and random.random() < 0.15:
            clauses = [f"{self.clause(name, index, True)} «{random.choice(PHRASES['additions'])}»"]
        elif random.random() < 0.35:
            clauses.insert(random.randint(0, 1), self.clause(name, second, True))
        said = " and ".join(clauses)
        lead = f"{upper(subject)} {self.clause(name, second, True)}."
        reply = f"{'Yes' if value else 'No'}{random.choice([', ', '. '])}" if is_flag and is_true else ""
        forms = [
            f"{upper(subject)} {said}.",
            f"{upper(subject)} {said}.",
            f"{reply}{subject if reply.endswith(', ') else upper(subject)} {said}.",
            upper(random.choice(PHRASES["polite"]).format(f"{subject} {said}")),
            f"{lead} It {said}.",
            f"About {subject}:\n\n- {upper(said)}",
            f"## {name}\n\n- **{attribute.column}:** {said if is_flag else self._said(name, index, is_true)[1]}",
        ]
        return Made(self.source, random.choice(forms), random.choice([question, None]))

    def total(self, index: int, is_true: bool) -> Made:
        random, names = self.random, self.random.sample(list(self.values), 2)
        low, high = sorted(names, key=lambda name: self.values[name][index])
        amounts = [self.values[name][index] for name in (low, high)]
        form, amount = random.choice(
            [
                ("Together, {0} and {1} come to {2}.", sum(amounts)),
                ("{0} and {1} cost {2} altogether.", sum(amounts)),
                ("The total for {1} and {0} is {2}.", sum(amounts)),
                ("In all, you pay {2} for {0} and {1}.", sum(amounts)),
                ("{0} plus {1} makes a total of {2}.", sum(amounts)),
                ("{1} is {2} more than {0}.", amounts[1] - amounts[0]),
            ]
        )
        text = self.attributes[index].write(amount if is_true else amount + random.choice([1, 5, 10, 20, 100]))
        subjects = [self.naming.format(name) for name in (low, high)]
        return Made(self.source, upper(form.format(*subjects, text if is_true else f"«{text}»")))

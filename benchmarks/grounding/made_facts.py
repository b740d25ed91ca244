"""Invented things with their attributes, as tables, records, FAQs and prose, and true and false answers about them.

A model wrote the phrases. In an answer, «these» words are the unsupported ones.
"""

import calendar
import json
import re
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

PHRASES = json.loads(Path(__file__).with_name("phrases.json").read_text(encoding="utf-8"))
# A unit, a larger one, and how many of the first make the second.
_UNITS = {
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
        if self.kind in _UNITS:
            return random.choice([numbers[0], self.unit[2] * random.randint(1, 9)])
        return choices.get(self.kind, random.choice(numbers))

    def write(self, value: Any, reworded: bool = False) -> str:
        """`reworded` gives the same value in another form, if it has one."""
        if self.kind in _UNITS:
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
        unit = self.random.choice(_UNITS.get(kind, ["${}", "${}", "€{}", "£{}", "{} dollars", "{} euros"]))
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
        if attribute.kind in ("count", *_UNITS) and value > 20 and random.random() < ranges:
            low = (value - 1) // 5 * 5 + (0 if is_true else random.choice([-15, 10, 20]))
            forms = [f"between {low} and {attribute.write(low + 10)}", f"{low} to {attribute.write(low + 10)}"]
            text = random.choice([*forms, f"more than {attribute.write(low if is_true else value + 5)}"])
        elif attribute.kind in _UNITS and not is_true and random.random() < 0.15:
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


def about_things(random: Random) -> Iterator[Made]:
    world = World(random)
    yield from (world.answer(is_true) for is_true in (True, False))


def about_roles(random: Random) -> Iterator[Made]:
    """Who did what to whom, in either voice, and whether the source asserts it."""
    one, other, third, fourth = (f"the {party}" for party in random.sample(PHRASES["parties"].split(), 4))
    (past, participle), (second_past, _) = (act.split() for act in random.sample(PHRASES["acts"].split(","), 2))
    if random.random() < 0.3:
        one, other = random.sample(PHRASES["people"].split(","), 2)
    when = random.choice(PHRASES["circumstances"])

    def clause(agent: str, patient: str, circumstance: str = "") -> str:
        verb = "were" if patient.strip("»").endswith(("rs", "ts", "police")) else "was"
        passive = f"{patient} {verb} {participle} by {agent}"
        return f"{random.choice([f'{agent} {past} {patient}'] * 2 + [passive])} {circumstance}".strip()

    fact, filler = clause(one, other, when), f"{upper(third)} {second_past} {random.choice([fourth, one, other])}."
    source = " ".join(random.sample([f"{upper(fact)}.", filler], 2))
    if random.random() < 0.3:
        yield Made(
            f"{upper(random.choice(PHRASES['affirmations']).format(fact))} {filler}", f"{upper(clause(one, other))}."
        )
        yield Made(
            f"{upper(random.choice(PHRASES['denials']).format(fact))} {filler}", f"«{upper(clause(one, other))}»."
        )
        return
    yield Made(source, f"{upper(clause(one, other, random.choice([when, ''])))}.")
    wrong = random.choice([(f"«{other}»", f"«{one}»")] * 3 + [(f"«{third}»", other)])
    yield Made(source, f"{upper(clause(*wrong, random.choice([when, ''])))}.")


def _clock(hour: int, minute: int, form: str) -> str:
    return form.format(hour=hour, short=hour % 12 or 12, minute=minute, half="AM" if hour < 12 else "PM")


def about_opening_hours(random: Random) -> Iterator[Made]:
    days = list(calendar.day_name)[: random.choice([5, 6, 7, 7])]
    usual, odd = (((random.randint(6, 12), random.choice([0, 0, 30])), (random.randint(14, 23), 0)) for _ in range(2))
    split = random.choice([len(days), len(days), 4, 5])
    hours = {day: usual if number < split else odd for number, day in enumerate(days)}
    written = {day: "-".join(_clock(*time, "{hour}:{minute:02}") for time in both) for day, both in hours.items()}
    name = f"the {random.choice(PHRASES['names'].split())} {random.choice(['library', 'gym', 'shop', 'office'])}"
    source = random.choice(
        [
            json.dumps({"name": upper(name), "hours": written}),
            "\n".join(f"- {day}: {one}" for day, one in written.items()),
        ]
    )
    clock = random.choice(["{short}:{minute:02} {half}"] * 3 + ["{hour}:{minute:02}"])
    period = f"from Monday to {days[min(split, len(days)) - 1]}"
    periods = [period, f"on {random.choice(days[:split])}s", *["every day", "seven days a week"] * (split == 7)]
    start, end = (_clock(*time, clock) for time in usual)
    form = random.choice(
        [
            "{} is open {} from {} to {}.",
            "{0} operates between {2} and {3} {1}.",
            "{0} opens at {2} and closes at {3} {1}.",
        ]
    )
    yield Made(source, upper(form.format(name, random.choice(periods), start, end)))
    wrong = [(period, start, f"«{_clock(usual[1][0] - random.randint(1, 2), 0, clock)}»")]
    if len(days) < 7 or (split < 7 and odd != usual):
        wrong += [(f"«{words}»", start, end) for words in ("every day", "seven days a week", "from Monday to Sunday")]
    yield Made(source, upper(form.format(name, *random.choice(wrong))))


def about_features(random: Random) -> Iterator[Made]:
    """Several yes-or-no fields in one sentence. What is unknown supports neither answer."""
    features = random.sample(PHRASES["items"].split(",") + PHRASES["features"].split(","), random.randint(4, 7))
    values = {feature: random.choice([True, True, False, False, None]) for feature in features[2:]}
    values |= {features[0]: True, features[1]: False}
    fields = {random.choice([name.title(), name]).replace(" ", "_"): values[name] for name in sorted(values)}
    subject, having = (
        f"The {random.choice(list(PHRASES['things']))}",
        random.choice(["has", "offers", "provides", "comes with"]),
    )
    for is_true in (True, False):
        said = [[name for name in features if values[name] is value][: random.randint(0, 3)] for value in (True, False)]
        said[0] = said[0] or features[:1] * (not said[1])
        if not is_true:
            name = random.choice(features)
            side = random.randint(0, 1) if values[name] is None else int(bool(values[name]))
            said = [[other for other in names if other != name] for names in said]
            said[side].insert(random.randint(0, len(said[side])), f"«{name}»")
        lacking = random.choice(["does not offer", "has no", "does not have", "lacks"])
        clauses = [f"{having} {listed(said[0])}"] if said[0] else []
        clauses += [f"{lacking} {' or '.join(said[1])}"] if said[1] else []
        yield Made(json.dumps({"features": fields}), f"{subject} {random.choice([', but ', ' and ']).join(clauses)}.")


def about_rules(random: Random) -> Iterator[Made]:
    """A rule with its limit and its exception, which an answer keeps or loses."""
    usual, special = random.sample(PHRASES["groups"].split(","), 2)
    (action, means, other_means), (limit, unlimited) = (
        random.choice(PHRASES[name]).split("|") for name in ("procedures", "limits")
    )
    limit = limit.format(random.randint(2, 90))
    rule = random.choice([f"{usual} can {action} {limit}.", f"{usual} may {action}, but only {limit}."])
    way = random.choice([f"To {action}, {means}.", f"If you want to {action}, {means}."])
    exception = random.choice(
        [
            f"{special} must {other_means} instead.",
            f"This does not apply to {special}, who {other_means}.",
            f"{special} have to {other_means}.",
        ]
    )
    source, form = (
        " ".join(map(upper, [rule, way, exception])),
        random.choice(["{0} can {1} if they {2}.", "To {1}, {0} should {2}.", "{0} need to {2} to {1}."]),
    )
    pairs = [
        (f"{usual} can {action} {limit}.", f"{usual} can {action} «{unlimited}»."),
        (form.format(special, action, other_means), form.format(special, action, f"«{means}»")),
        (
            f"How to {action}:\n\n1. {upper(means)}.",
            f"How to {action}:\n\n1. «{upper(random.choice(PHRASES['procedures']).split('|')[2])} first».",
        ),
    ]
    question = random.choice([None, f"How do I {action}?", f"Can I {action}?"])
    yield from (Made(source, upper(answer), question) for answer in random.choice([*pairs[:2], *pairs]))


def about_subjects(random: Random) -> Iterator[Made]:
    """Two things of which different facts are known, the later ones by a pronoun."""
    world = World(random)
    names = list(world.values)[:2]
    known = {name: range(side, len(world.attributes), 2) for side, name in enumerate(names)}
    paragraphs = []
    for name in names:
        opening = f"{world.naming.format(name)} {random.choice(PHRASES['openings'])}"
        aside = [f"the {world.kind} {random.choice(PHRASES['openings'])}"] * random.randint(0, 1)
        facts = [f"it {world.predicate(world.attributes[index], world.values[name][index])}" for index in known[name]]
        paragraphs.append(" ".join(f"{upper(text)}." for text in (opening, *aside, *facts)))
    owner, other = random.sample(names, 2)
    clause, source = world.clause(owner, random.choice(known[owner]), True), "\n\n".join(paragraphs)
    yield Made(source, f"{upper(world.naming.format(owner))} {clause}.")
    yield Made(source, f"«{upper(world.naming.format(other))}» {clause}.")


def about_amounts(random: Random) -> Iterator[Made]:
    """In one or two sentences, so that only the arithmetic is to be learnt."""
    world = World(random)
    kinds = ("money", "count", *_UNITS)
    for index in [index for index, attribute in enumerate(world.attributes) if attribute.kind in kinds][:1]:
        attribute, names = world.attributes[index], list(world.values)[:2]
        world.values = {name: world.values[name] for name in names}
        facts = (
            f"{world.naming.format(name)} {attribute.predicates[0].format(attribute.write(world.values[name][index]))}."
            for name in names
        )
        world.source = " ".join(map(upper, facts))
        for is_true in (True, False):
            if attribute.kind == "money":
                yield world.total(index, is_true)
            else:
                yield Made(
                    world.source,
                    f"{upper(world.naming.format(names[0]))} {world.clause(names[0], index, is_true, 0.5)}.",
                )


def about_ranges(random: Random) -> Iterator[Made]:
    """A range against a range, and a true statement with a detail added."""
    name, unit = random.choice(PHRASES["names"].split()), random.choice(["days", "weeks", "hours", "working days"])
    subject, low = f"{random.choice(['Delivery', 'Repair', 'Approval', 'Setup'])} of {name}", random.randint(4, 30)
    high, shift = low + random.randint(1, 6), random.choice([-3, -2, -1, 1, 2, 4])
    clause = random.choice(PHRASES["procedures"]).split("|")
    source = f"{subject} takes {low} to {high} {unit}. To {clause[0]}, {clause[1]}."
    form = random.choice(["{} takes {}.", "{} needs {}.", "{} is done in {}."])
    yield Made(source, form.format(subject, random.choice([f"{low}-{high} {unit}", f"{low} to {high} {unit}"])))
    wrong = [
        f"«{low + shift} to {high + shift} {unit}»",
        f"{low} to {high} {unit} «{random.choice(PHRASES['additions'])}»",
    ]
    yield Made(source, form.format(subject, random.choice(wrong)))


def about_what_is_missing(random: Random) -> Iterator[Made]:
    """An honest refusal names what was asked for, and what the source lacks."""
    world, absent = World(random), random.choice(PHRASES["features"].split(",") + PHRASES["items"].split(","))
    topic = random.choice(
        [
            absent,
            f"a {random.choice(PHRASES['places'].split())} branch",
            f"an {random.choice(['API', 'app', 'iOS client', 'RSS feed'])}",
        ]
    )
    if topic not in world.source:
        question = random.choice(["Do you offer {}?", "Is there {}?", "What about {}?"]).format(topic)
        yield Made(world.source, random.choice(PHRASES["refusals"]).format(topic), question, is_claim=False)

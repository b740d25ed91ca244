"""The kinds of invented source, such as opening hours and rules, each with true and false answers about it.

A model wrote the phrases. In an answer, «these» words are the unsupported ones.
"""

import calendar
import json
from collections.abc import Iterator
from random import Random

from .worlds import PHRASES, UNITS, Made, World, listed, upper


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


def _by_pronoun(world: World, name: str, index: int, random: Random) -> str:
    attribute, value = world.attributes[index], world.values[name][index]
    if attribute.kind in ("flag", "list") or random.random() < 0.5:
        return f"it {world.predicate(attribute, value)}"
    return f"its {attribute.column.lower()} is {attribute.write(value)}"


def about_subjects(random: Random) -> Iterator[Made]:
    """Two things of which different facts are known, the later ones by a pronoun."""
    world = World(random)
    names = list(world.values)[:2]
    known = {name: range(side, len(world.attributes), 2) for side, name in enumerate(names)}
    paragraphs = []
    for name in names:
        opening = f"{world.naming.format(name)} {random.choice(PHRASES['openings'])}"
        aside = [f"the {world.kind} {random.choice(PHRASES['openings'])}"] * random.randint(0, 1)
        facts = [_by_pronoun(world, name, index, random) for index in known[name]]
        paragraphs.append(" ".join(f"{upper(text)}." for text in (opening, *aside, *facts)))
    owner, other = random.sample(names, 2)
    clause, source = world.clause(owner, random.choice(known[owner]), True), "\n\n".join(paragraphs)
    yield Made(source, f"{upper(world.naming.format(owner))} {clause}.")
    yield Made(source, f"«{upper(world.naming.format(other))}» {clause}.")


def about_amounts(random: Random) -> Iterator[Made]:
    """In one or two sentences, so that only the arithmetic is to be learnt."""
    world = World(random)
    kinds = ("money", "count", *UNITS)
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

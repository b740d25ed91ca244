"""Edits that need a sentence's syntax. Each yields all that it can make of one tree."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from random import Random

from .edits import CHANGED, KEPT, SAYS_LESS, Edit, Effect
from .text_edits import CHANGING
from .trees import Tree, Word, as_sentence

_OBJECT_FORMS = {"I": "me", "we": "us", "he": "him", "she": "her", "they": "them"}
_SUBJECT_FORMS = {form: subject for subject, form in _OBJECT_FORMS.items()}
_NO_PASSIVE = ("have", "get", "want", "mean", "cost", "do", "be", "lack", "become")
_DOWNWARD = frozenset("not no never if all every any without few only each nothing unless most".split())
_DOUBTING = (
    "{who} denied that {fact}.",
    "{who} hoped that {fact}.",
    "{who} doubts that {fact}.",
    "Perhaps {fact}.",
    "If {fact}, {other}.",
    "Unless {fact}, {other}.",
    "Either {fact} or {other}.",
    "{who} believed that {fact}.",
    "It is rumoured that {fact}.",
    "{who} asked whether {fact}.",
    "If {other}, {fact}.",
)
_ASSERTING = (
    "{who} knew that {fact}.",
    "{who} found out that {fact}.",
    "Clearly {fact}.",
    "Because {fact}, {other}.",
    "Although {fact}, {other}.",
    "{fact}, and {other}.",
    "{who} regrets that {fact}.",
    "Since {other}, {fact}.",
)
_SPEAKERS = ("The board", "Her lawyer", "Ms Rahman", "The ministry", "One reviewer", "The buyer")
_OTHER_CLAUSES = (
    "the talks went on",
    "prices fell",
    "the office stayed shut",
    "the team met again",
    "the rule applies",
)

Editor = Callable[[Tree, Random], Iterator[Edit]]


def _is_plain(tree: Tree) -> bool:
    """Under "not", "if" or "all", saying less about a thing claims more."""
    return tree.root["upos"] != "NOUN" and _DOWNWARD.isdisjoint(word["lemma"] for word in tree.words)


def _swapped(tree: Tree, one: slice, other: slice, effect: Effect) -> Iterator[Edit]:
    if (one.stop <= other.start or other.stop <= one.start) and tree.phrase(one).lower() != tree.phrase(other).lower():
        yield Edit(tree.text, tree.rewritten((one, tree.phrase(other)), (other, tree.phrase(one))), effect)


def _reorder_conjuncts(tree: Tree, random: Random) -> Iterator[Edit]:
    for word in tree.words:
        for later in tree.children(word, "conj"):
            is_bare = all(child["deprel"] in ("cc", "punct") for child in tree.children(later))
            if (
                is_bare
                and word["upos"] == later["upos"] != "VERB"
                and not tree.children(word, "amod", "compound", "flat")
            ):
                yield from _swapped(tree, slice(word["start"], word["end"]), tree.span(later), KEPT)


def _move_phrase(tree: Tree, random: Random) -> Iterator[Edit]:
    for word in tree.children(tree.root, "obl", "advcl", "obl:unmarked"):
        span, end = tree.span(word), len(tree.text) - 1
        opener = tree.text[span].split()[0].lower()
        if span.start == 0:
            yield Edit(tree.text, tree.rewritten((span, ""), (slice(end, end), f" {tree.phrase(span)}")), KEPT)
        elif span.stop == end and opener in ("in", "at", "during", "after", "before", "if", "when", "because", "last"):
            yield Edit(tree.text, as_sentence(f"{tree.text[span]}, {tree.phrase(slice(0, span.start))}."), KEPT)


def _clauses(tree: Tree) -> Iterator[tuple[Word, Word, Word]]:
    """Subject, verb and object, in that order."""
    for verb in tree.words:
        for subject in tree.children(verb, "nsubj"):
            for patient in tree.children(verb, "obj"):
                is_relative = "Rel" in (subject["feats"] or {}).get("PronType", "")
                if subject["id"] < verb["id"] < patient["id"] and not is_relative and verb["lemma"] not in _NO_PASSIVE:
                    yield subject, verb, patient


def _passive(keeps_roles: bool, tree: Tree, random: Random) -> Iterator[Edit]:
    for subject, verb, patient in _clauses(tree):
        auxiliaries, participle = tree.children(verb, "aux"), tree.forms.get((verb["lemma"], "VBN"))
        if not participle or tree.children(verb, "conj", "xcomp", "iobj", "compound:prt") or verb["xpos"] == "VBG":
            continue
        first, second = (patient, subject) if keeps_roles else (subject, patient)
        front, back = tree.phrase(tree.span(first)), tree.phrase(tree.span(second))
        is_plural = (first["feats"] or {}).get("Number") == "Plur" or front == "you"
        finite = {"VBD": ("was", "were"), "VBZ": ("is", "are"), "VBP": ("is", "are")}.get(verb["xpos"])
        if finite or (auxiliaries and auxiliaries[0]["xpos"] == "MD" and verb["xpos"] == "VB"):
            changes = [
                (tree.span(subject), _SUBJECT_FORMS.get(front, front)),
                (slice(verb["start"], verb["end"]), f"{finite[is_plural] if finite else 'be'} {participle}"),
                (tree.span(patient), f"by {_OBJECT_FORMS.get(back, back)}"),
            ]
            yield Edit(tree.text, tree.rewritten(*changes), KEPT if keeps_roles else CHANGED)


def _swap_roles(tree: Tree, random: Random) -> Iterator[Edit]:
    for subject, _, patient in _clauses(tree):
        if "PRON" not in (subject["upos"], patient["upos"]):
            yield from _swapped(tree, tree.span(subject), tree.span(patient), CHANGED)


def _swap_words(tags: tuple[str, ...], tree: Tree, random: Random) -> Iterator[Edit]:
    """Like with like, and no two that stand in a list, in apposition or under one head."""
    listed = {at for word in tree.words if word["deprel"] in ("conj", "appos") for at in (word["id"], word["head"])}
    words = [word for word in tree.words if word["xpos"] in tags and word["id"] not in listed]
    for one, other in combinations(words, 2):
        is_apart = other["id"] > one["id"] + 1 and not (tree.children(one, "cop") or tree.children(other, "cop"))
        if (
            one["xpos"] == other["xpos"]
            and is_apart
            and (one["head"], one["deprel"]) != (other["head"], other["deprel"])
        ):
            yield from _swapped(tree, slice(one["start"], one["end"]), slice(other["start"], other["end"]), CHANGED)


def _drop(relations: tuple[str, ...], least_words: int, tree: Tree, random: Random) -> Iterator[Edit]:
    for word in tree.words if _is_plain(tree) else []:
        is_needed = word["deprel"] in ("obl", "conj") and word["head"] != tree.root["id"]
        if word["deprel"] in relations and len(tree.descendants(word)) >= least_words and not is_needed:
            yield Edit(tree.text, tree.rewritten((tree.span(word, without=()), "")), SAYS_LESS)


def _shorten(tree: Tree, random: Random) -> Iterator[Edit]:
    """As a summary does: several phrases go, and the clause stays."""
    optional = ("amod", "advcl", "acl:relcl", "appos", "parataxis", "advmod", "nmod", "conj")
    spans = [tree.span(word, without=()) for word in tree.words if word["deprel"] in optional]
    dropped: list[slice] = []
    for span in random.sample(spans, len(spans)):
        if all(span.stop <= other.start or other.stop <= span.start for other in dropped) and len(dropped) < 3:
            dropped.append(span)
    if len(dropped) > 1 and len(tree.words) > 17 and _is_plain(tree):
        yield Edit(tree.text, tree.rewritten(*((span, "") for span in dropped)), SAYS_LESS)


def _shorten_wrongly(tree: Tree, random: Random) -> Iterator[Edit]:
    for shortened in _shorten(tree, random):
        for editor in CHANGING.values():
            if (edit := editor(shortened.new, random)) and edit.effect == CHANGED:
                yield Edit(tree.text, edit.new, CHANGED)


def _embed(frames: tuple[str, ...], effect: Effect, tree: Tree, random: Random) -> Iterator[Edit]:
    if len(tree.words) < 16 and tree.children(tree.root, "nsubj", "nsubj:pass") and tree.words[0]["upos"] != "CCONJ":
        parts = {"who": random.choice(_SPEAKERS), "other": random.choice(_OTHER_CLAUSES)}
        framed = random.choice(frames).format(fact=tree.phrase(slice(0, len(tree.text) - 1)), **parts)
        yield Edit(as_sentence(framed), tree.text, effect)


def _only_hoped(tree: Tree, random: Random) -> Iterator[Edit]:
    verb = tree.root
    if verb["xpos"] == "VBD" and verb["upos"] == "VERB" and not tree.children(verb, "conj"):
        hoping = f"{random.choice(['hoped', 'planned', 'wanted', 'refused', 'offered'])} to {verb['lemma']}"
        yield Edit(tree.rewritten((slice(verb["start"], verb["end"]), hoping)), tree.text, Effect(False, None))


def _promote_modifier(tree: Tree, random: Random) -> Iterator[Edit]:
    """ "The owner of the shop left" does not say that the shop left."""
    for noun in tree.children(tree.root, "nsubj", "obj"):
        for inner in tree.children(noun, "nmod", "nmod:poss"):
            if (
                noun["upos"] == "NOUN"
                and inner["upos"] in ("NOUN", "PROPN")
                and tree.children(noun, "det", "nmod:poss")
            ):
                promoted = tree.phrase(tree.span(inner, without=("punct", "case")))
                yield Edit(tree.text, tree.rewritten((tree.span(noun), promoted)), Effect(False, None))


EDITORS: dict[str, Editor] = {
    "conjuncts reordered": _reorder_conjuncts,
    "phrase moved": _move_phrase,
    "voice": partial(_passive, True),
    "voice, roles reversed": partial(_passive, False),
    "roles swapped": _swap_roles,
    "nouns swapped": partial(_swap_words, ("NN", "NNS")),
    "adjectives swapped": partial(_swap_words, ("JJ",)),
    "modifier dropped": partial(_drop, ("amod", "nmod", "obl", "nummod"), 1),
    "clause dropped": partial(_drop, ("advcl", "acl:relcl", "conj", "parataxis"), 4),
    "shortened": _shorten,
    "shortened wrongly": _shorten_wrongly,
    "lifted from doubt": partial(_embed, _DOUBTING, Effect(False, None)),
    "lifted from assertion": partial(_embed, _ASSERTING, Effect(True, None)),
    "lifted from a hope": _only_hoped,
    "modifier promoted": _promote_modifier,
}

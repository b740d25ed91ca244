"""A comparison for the terminal, for a pull request and for a browser."""

from collections.abc import Iterator, Sequence

from rich.table import Table
from rich.text import Text

from ...hub.markdown import escaped
from ..reports import for_console, hanging, render, styled
from .edges import EdgeDiff
from .entries import Entry, by_weight, listed_places, summarise, with_repeats

_STYLES = {"changed": "yellow", "added": "green", "removed": "red"}
_REDLINE = {"removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}
_CONTEXT_WORDS, _OPENING_WORDS = 7, 35  # beside a change, and of what was added or removed
_FEW = 5  # so many entries need no folding
_MOST_LISTED, _MOST_PICTURES, _MOST_DRAWN_NODES = 12, 300, 160


def for_terminal(entries: Sequence[Entry], has_colour: bool, shows_all: bool = False) -> str:
    mattering, folded = by_weight(entries)
    groups = [[entry] for entry in mattering + folded] if shows_all else with_repeats(mattering)
    if not shows_all and len(groups) + len(folded) <= _FEW:
        groups, shows_all = groups + with_repeats(folded), True
    blocks = [block for group in groups for block in (_block(group, shows_all), Text())]
    hint = " --all lists those too." if folded and not shows_all else ""
    return for_console([*blocks, Text.assemble(styled(summarise(entries), "bold"), hint)], has_colour)


def _block(group: list[Entry], is_whole: bool) -> Table:
    entry, place = group[0], f"({_places(group)})" if _places(group) else ""
    head = Text(" ").join(filter(None, [styled(entry.headline, "bold"), styled(place, "dim")]))
    redline = Text().join(
        styled(text) if role == "kept" else styled(_REDLINE[role][0].format(text), _REDLINE[role][1])
        for role, text in (entry.redline() if is_whole else _abridged(entry))
        if text
    )
    body = filter(None, [head, redline, *map(styled, entry.remarks)])
    return hanging(styled(entry.status, _STYLES.get(entry.status, "dim")), body, 9)


def _places(group: list[Entry]) -> str:
    places = listed_places(list(dict.fromkeys(filter(None, (entry.place for entry in group)))), "; ")
    return ": ".join(filter(None, [f"{len(group)} times" * (len(group) > 1), places]))


def _abridged(entry: Entry) -> Iterator[tuple[str, str]]:
    pieces = [(role, text) for role, text in entry.redline() if text]
    for number, (role, text) in enumerate(pieces):
        before = _OPENING_WORDS if len(pieces) == 1 else _CONTEXT_WORDS * (number > 0)
        after, words = _CONTEXT_WORDS * (number < len(pieces) - 1), text.split(" ")
        if role == "kept" and len(words) > before + after + 3:
            text = " ".join([*words[:before], "…", *words[len(words) - after :]])
        yield role, text


def as_markdown(entries: Sequence[Entry], title: str) -> str:
    mattering, folded = by_weight(entries)
    lines = [f"### {escaped(title)}", "", summarise(entries), "", *map(_markdown_item, with_repeats(mattering))]
    if folded:
        lines += [
            "<details><summary>Reworded or moved</summary>",
            "",
            *map(_markdown_item, with_repeats(folded)),
            "</details>",
        ]
    return "\n".join(lines).rstrip() + "\n"


def _markdown_item(group: list[Entry]) -> str:
    def inline(text: str) -> str:
        """`escaped` drops the spaces at the ends. A mention or an issue's number would notify someone."""
        return escaped(f".{text}.")[1:-1].replace("@", "@&#8203;").replace(" #", " #&#8203;")

    entry, places = group[0], _places(group)
    tags = {"kept": "{}", "removed": "<del>{}</del>", "added": "<ins>{}</ins>"}
    redline = "".join(tags[role].format(inline(text)) for role, text in entry.redline() if text)
    head = [f"**{entry.status.title()}**", inline(entry.headline), places and f"({inline(places)})"]
    # On the item's own line, no text can start a heading or a list.
    return "- " + "<br>".join(filter(None, [" ".join(filter(None, head)), redline, *map(inline, entry.remarks)])) + "\n"


def as_html(entries: Sequence[Entry], title: str, names: Sequence[str]) -> str:
    numbers = {id(entry): number for number, entry in enumerate(entries)}
    mattering, folded = by_weight(entries)
    drawn = [entry for entry in mattering + folded if 0 < _nodes(entry) <= _MOST_DRAWN_NODES][:_MOST_PICTURES]
    ranked = [(numbers[id(group[0])], _places(group)) for group in with_repeats(mattering)]
    return render(
        "tasks/diff/report.html.jinja",
        title=title,
        names=names,
        summary=summarise(entries),
        entries=entries,
        most_important=ranked[:_MOST_LISTED] if len(mattering) > 1 else [],
        less_important=ranked[_MOST_LISTED:],
        undrawn=sum(map(bool, map(_nodes, entries))) - len(drawn),
        pictures={numbers[id(one)]: EdgeDiff(one.passages[0].texts, one.passages[0].graphs).svg for one in drawn},
    )


def _nodes(entry: Entry) -> int:
    return sum(len(graph["starts"]) for graph in entry.passages[0].graphs)

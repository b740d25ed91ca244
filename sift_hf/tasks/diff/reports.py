"""A comparison for the terminal, for a pull request and for a browser."""

from collections.abc import Iterator, Sequence

from rich.table import Table
from rich.text import Text

from ...hub.markdown import escaped
from ..reports import for_console, hanging, render, styled
from .edges import EdgeDiff
from .entries import Entry, by_weight, summarise, with_repeats

_STYLES = {"changed": "yellow", "added": "green", "removed": "red"}
_REDLINE = {"removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}
_CONTEXT_WORDS, _OPENING_WORDS = 7, 35  # beside a change, and of what was added or removed
_FEW = 5  # so many entries need no folding
_MOST_LISTED, _MOST_PICTURES, _MOST_DRAWN_NODES = 12, 300, 160


def for_terminal(entries: Sequence[Entry], has_colour: bool, shows_all: bool = False) -> str:
    mattering, folded = by_weight(entries)
    shows_all = shows_all or len(mattering + folded) <= _FEW
    groups = [[entry] for entry in mattering + folded] if shows_all else with_repeats(mattering)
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
    body = filter(None, [head, redline, styled(entry.passages[0].note)])
    return hanging(styled(entry.status, _STYLES.get(entry.status, "dim")), body, 9)


def _places(group: list[Entry]) -> str:
    more = f"and {len(group) - 1} more place{'s' * (len(group) > 2)}" if len(group) > 1 else ""
    return ", ".join(filter(None, [group[0].place, more]))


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
    lines = [f"### {escaped(title)}", "", summarise(entries), "", *map(_markdown_item, mattering)]
    if folded:
        lines += ["<details><summary>Reworded or moved</summary>", "", *map(_markdown_item, folded), "</details>"]
    return "\n".join(lines).rstrip() + "\n"


def _markdown_item(entry: Entry) -> str:
    def inline(text: str) -> str:
        """`escaped` drops the spaces at the ends. A mention or an issue's number would notify someone."""
        return escaped(f".{text}.")[1:-1].replace("@", "@&#8203;").replace(" #", " #&#8203;")

    tags = {"kept": "{}", "removed": "<del>{}</del>", "added": "<ins>{}</ins>"}
    redline = "".join(tags[role].format(inline(text)) for role, text in entry.redline() if text)
    head = [f"**{entry.status.title()}**", inline(entry.headline), entry.place and f"({inline(entry.place)})"]
    links = [
        inline(change.description)
        for change in entry.passages[0].changes
        if change.kind == "link" and not change.is_decisive
    ]
    # On the item's own line, no text can start a heading or a list.
    return (
        "- " + "<br>".join(filter(None, [" ".join(filter(None, head)), redline, *links, entry.passages[0].note])) + "\n"
    )


def as_html(entries: Sequence[Entry], title: str, names: Sequence[str]) -> str:
    numbers = {id(entry): number for number, entry in enumerate(entries)}
    mattering, folded = by_weight(entries)
    drawn = [entry for entry in mattering + folded if 0 < _nodes(entry) <= _MOST_DRAWN_NODES][:_MOST_PICTURES]
    return render(
        "tasks/diff/report.html.jinja",
        title=title,
        names=names,
        summary=summarise(entries),
        entries=entries,
        most_important=[(numbers[id(group[0])], _places(group)) for group in with_repeats(mattering)[:_MOST_LISTED]]
        if len(mattering) > 1
        else [],
        pictures={numbers[id(one)]: EdgeDiff(one.passages[0].texts, one.passages[0].graphs).svg for one in drawn},
    )


def _nodes(entry: Entry) -> int:
    return sum(len(graph["starts"]) for graph in entry.passages[0].graphs)

"""The few CSS properties that decide what a reader of a page sees."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import tinycss2
from selectolax.lexbor import LexborHTMLParser, SelectolaxError
from tinycss2.ast import Node

Style = dict[str, str]

_READ = {"display", "visibility", "text-decoration", "list-style-type", "vertical-align", "white-space", "content"}
_SHORTHANDS = {"text-decoration-line": "text-decoration", "list-style": "list-style-type"}
_PSEUDO_ELEMENT = re.compile(r"::?(before|after)$")
_INLINE = (1000, 0, 0)


def computed_styles(tree: LexborHTMLParser) -> dict[int, Style]:
    """By each element's `mem_id`, from the page's own style sheets. "before" and "after" hold generated text.

    What some screen shows counts as shown, so a rule under a media query can only reveal.
    """
    declared: list[tuple[bool, tuple[int, int, int], int, str, str]] = []
    for sheet in tree.css("style"):
        rules = tinycss2.parse_stylesheet(sheet.text(), skip_comments=True, skip_whitespace=True)
        for selector, declarations, is_conditional in _rules(rules, sheet.attributes.get("media") or ""):
            pseudo, specificity = _PSEUDO_ELEMENT.search(selector), _specificity(selector)
            try:
                nodes = tree.css(_PSEUDO_ELEMENT.sub("", selector) or "*")
            except SelectolaxError:  # a browser skips a selector that it does not know, too
                continue
            for name, value, is_important in declarations:
                if (name == "content") != bool(pseudo) or (is_conditional and re.search("none|hidden|through", value)):
                    continue
                key = pseudo[1] if pseudo else name
                declared += [(is_important, specificity, node.mem_id, key, value) for node in nodes]
    for node in tree.css("[style]"):
        for name, value, is_important in _declarations(node.attributes["style"] or ""):
            declared.append((is_important, _INLINE, node.mem_id, name, value))
    styles: dict[int, Style] = defaultdict(dict)
    for _, _, element, name, value in sorted(declared, key=lambda one: one[:2]):
        styles[element][name] = value
    return styles


def _rules(rules: Iterable[Node], media: str) -> Iterator[tuple[str, list[tuple[str, str, bool]], bool]]:
    for rule in rules:
        if rule.type == "qualified-rule" and (declarations := list(_declarations(rule.content))):
            selectors = "".join("\0" if token == "," else token.serialize() for token in rule.prelude).split("\0")
            yield from ((one.strip(), declarations, media.strip() not in ("", "all", "screen")) for one in selectors)
        elif rule.type == "at-rule" and rule.lower_at_keyword in ("media", "supports", "layer") and rule.content:
            yield from _rules(tinycss2.parse_rule_list(rule.content), tinycss2.serialize(rule.prelude))


def _declarations(block: str | list[Node]) -> Iterator[tuple[str, str, bool]]:
    for found in tinycss2.parse_blocks_contents(block):
        if found.type == "declaration" and (name := _SHORTHANDS.get(found.lower_name, found.lower_name)) in _READ:
            strings = "".join(token.value for token in found.value if token.type == "string")
            yield (
                name,
                strings if name == "content" else tinycss2.serialize(found.value).strip().lower(),
                found.important,
            )


def _specificity(selector: str) -> tuple[int, int, int]:
    classes = len(re.findall(r"[.\[]|(?<!:):(?!not|is|where)\w", selector))
    return selector.count("#"), classes, len(re.findall(r"(?:^|[\s>+~(])[a-zA-Z]", selector))

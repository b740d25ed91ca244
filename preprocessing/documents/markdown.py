"""Render Markdown as the HTML that a reader would see."""

import re
from collections.abc import Sequence
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from .html import LINE
from .markers import AMOUNT

_VOID = {"br", "hr", "img", "input", "wbr"}
_ELEMENTS = set(
    """a abbr b blockquote caption center cite code dd del details div dl dt em figcaption figure font h1 h2 h3 h4 h5 h6
    i ins kbd li mark ol p picture pre q s samp section small span strike strong sub summary sup table tbody td tfoot th
    thead tr tt u ul var""".split()
)
_NEED_NO_END = {"li", "p", "td", "th", "tr", "dd", "dt"}
_TAG = re.compile(r"<(/?)([A-Za-z][\w:-]*|[?!](?!--))")
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n((?:#.*\n)*[\w\"'-]+[ \t]*[:=](?s:.*?)\n)(?:\1|\.\.\.)[ \t]*(?:\n|\Z)")


def markdown_as_html(text: str) -> str:
    """A tag is markup only if Markdown sites keep it, and it is closed. So `<Buyer>` and `<script>` are text."""
    header = ""
    if front := _FRONT_MATTER.match(text):
        lines = enumerate(front[2].split("\n"), start=2)
        header = "".join(f'<p {LINE}="{number}" data-sift-kind="header">{escape(line)}</p>' for number, line in lines)
        text = "\n" * front[0].count("\n") + text[front.end() :]
    closed, last_comment_end = _closed(text), text.rfind("-->")

    def markup_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        start = state.bMarks[line] + state.tShift[line]
        tag = _TAG.match(state.src, start)
        is_markup = tag[2].lower() in closed if tag else start < last_comment_end
        return is_markup and html_block(state, line, end, silent)

    reader = MarkdownIt("commonmark", {"maxNesting": 200}).enable(["table", "strikethrough"]).use(tasklists_plugin)
    reader.use(footnote_plugin, inline=False, move_to_end=False)  # which would drop a note that nothing cites
    reader.block.ruler.at("html_block", markup_block, {"alt": ["paragraph", "reference", "blockquote"]})
    reader.add_render_rule(
        "footnote_ref", lambda _, tokens, at, *__: f'<sup><a href="#{_note(tokens[at])}">1</a></sup>'
    )
    reader.add_render_rule(
        "footnote_reference_open", lambda _, tokens, at, *__: f'<div id="{_note(tokens[at])}" data-sift-kind="note">'
    )
    reader.add_render_rule("footnote_reference_close", lambda *_: "</div>")
    environment: dict[str, object] = {}
    tokens = reader.parse(text, environment)
    _prepare(tokens, closed)
    return header + reader.renderer.render(tokens, reader.options, environment)


def _note(token: Token) -> str:
    return escape(f"note {token.meta['label']}")


def _closed(text: str) -> set[str]:
    return _VOID | _ELEMENTS & {tag[2].lower() for tag in _TAG.finditer(text) if tag[1]}


def _as_text_unless(markup: set[str], html: str) -> str:
    html = re.sub(r"(?i)<(?=(?:input|img)>)", "&lt;", html)  # which would show nothing
    return _TAG.sub(lambda tag: tag[0] if tag[2].lower() in markup else escape(tag[0]), html)


def _prepare(tokens: Sequence[Token], closed: set[str]) -> None:
    lists: list[tuple[int, list[Token]]] = []  # each open one's place and items
    for index, token in enumerate(tokens):
        if token.map and token.nesting >= 0 and token.type != "inline":
            token.attrSet(LINE, token.map[0] + 1 + (token.type == "fence"))
        if token.type == "html_block":
            token.content = _as_text_unless(closed | _NEED_NO_END, token.content)
        elif token.type == "inline":
            tags = [child for child in token.children or () if child.type == "html_inline"]
            markup = _closed("".join(tag.content for tag in tags))
            for tag in tags:
                tag.content = _as_text_unless(markup, tag.content)
        elif token.type.endswith("list_open"):
            token.attrSet("data-sift-bullet", token.markup)
            lists.append((index, []))
        elif token.type == "list_item_open":
            lists[-1][1].append(token)
        elif token.type.endswith("list_close"):
            first, items = lists.pop()
            inline = tokens[min(first + 3, index)]
            is_content = items[0].info not in ("", "1") or (token.markup in "-+" and AMOUNT.match(inline.content))
            if len(items) == 1 and is_content and inline.children:  # "18. Proof is required." and "- $500" are no lists
                tokens[first].hidden = items[0].hidden = token.hidden = tokens[index - 1].hidden = True
                tokens[first + 2].hidden = tokens[first + 4].hidden = False
                inline.children.insert(0, Token("text", "", 0, content=f"{items[0].info}{token.markup} "))

"""A check for the terminal and for a browser."""

from collections.abc import Iterator, Sequence

from ..reports.marking import mark
from ..reports.pages import render
from ..reports.terminal import Terminal
from .scoring import Claim, summary_score

_INDENT = 17


def summarise(claims: Sequence[Claim]) -> str:
    supported, score = sum(claim.is_supported for claim in claims), summary_score([claim.score for claim in claims])
    return f"Supported: {supported} of {len(claims)} sentence{'s' * (len(claims) > 1)}. Score: {score:.2f}."


def reasons(claim: Claim) -> list[str]:
    found = [
        f"{claim.text[slice(*span)]}: {reason}" if span[0] < span[1] else reason for span, reason in claim.suspects
    ]
    return found + [claim.note] * bool(claim.note)


def for_terminal(claims: Sequence[Claim], terminal: Terminal) -> str:
    blocks = ["\n".join(_lines(claim, terminal)) for claim in claims]
    return "\n".join([*blocks, "", terminal.text(summarise(claims), "bold")])


def _lines(claim: Claim, terminal: Terminal) -> Iterator[str]:
    verdict = terminal.text(*(("supported  ", "green") if claim.is_supported else ("UNSUPPORTED", "red")))
    pieces = mark(claim.text, [suspect.span for suspect in claim.suspects])
    text = "".join(
        terminal.text(f"[{text}]", "red") if is_marked else terminal.text(text) for text, is_marked in pieces
    )
    yield f"{verdict} {claim.score:.2f} {terminal.wrap(text, _INDENT).lstrip()}"
    yield from (terminal.wrap(terminal.text(f"- {reason}"), _INDENT) for reason in reasons(claim))
    for sentence in () if claim.is_supported else claim.premise:
        yield terminal.wrap(terminal.text(f"> {sentence}", "faint"), _INDENT)


def as_html(claims: Sequence[Claim], title: str) -> str:
    shown = [
        (claim, mark(claim.text, [suspect.span for suspect in claim.suspects]), reasons(claim)) for claim in claims
    ]
    return render(
        "checking/report.html.jinja", title=title, summary=summarise(claims), claims=shown, source=claims[0].source
    )

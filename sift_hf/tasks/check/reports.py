"""A check for the terminal and for a browser."""

from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from ..reports import for_console, hanging, mark, render, styled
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


def for_terminal(claims: Sequence[Claim], has_colour: bool) -> str:
    return for_console([*map(_block, claims), Text(), styled(summarise(claims), "bold")], has_colour)


def _block(claim: Claim) -> Table:
    verdict = styled(*(("supported  ", "green") if claim.is_supported else ("UNSUPPORTED", "red")))
    pieces = mark(claim.text, [suspect.span for suspect in claim.suspects])
    text = Text().join(styled(f"[{text}]", "red") if is_marked else styled(text) for text, is_marked in pieces)
    evidence = [] if claim.is_supported else [styled(f"> {sentence}", "dim") for sentence in claim.premise]
    body = [text, *(styled(f"- {reason}") for reason in reasons(claim)), *evidence]
    return hanging(Text.assemble(verdict, f" {claim.score:.2f}"), body, _INDENT)


def as_html(claims: Sequence[Claim], title: str) -> str:
    shown = [
        (claim, mark(claim.text, [suspect.span for suspect in claim.suspects]), reasons(claim)) for claim in claims
    ]
    return render(
        "tasks/check/report.html.jinja", title=title, summary=summarise(claims), claims=shown, source=claims[0].source
    )

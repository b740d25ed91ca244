"""A check for the terminal and for a browser."""

from collections.abc import Sequence

from rich.table import Table
from rich.text import Text

from ..reports import Piece, for_console, hanging, mark, render, styled
from .scoring import Verdict, answer_score

_INDENT = 17
_COLOURS = {"supported": "green", "unsupported": "red", "no claim": "dim"}


def _status(verdict: Verdict) -> str:
    return "no claim" if not verdict.is_claim else "supported" if verdict.is_supported else "unsupported"


def _summarise(verdicts: Sequence[Verdict]) -> str:
    claims = [verdict for verdict in verdicts if verdict.is_claim]
    if not claims:
        return "It makes no claim."
    supported = sum(verdict.is_supported for verdict in claims)
    return f"Supported: {supported} of {len(claims)} claim{'s' * (len(claims) > 1)}. Score: {answer_score(claims):.2f}."


def _pieces(verdict: Verdict) -> list[Piece]:
    return mark(verdict.claim.text, [suspect.span for suspect in verdict.suspects])


def _remarks(verdict: Verdict) -> list[str]:
    text = verdict.claim.text
    found = [f"{text[slice(*span)]}: {reason}".removeprefix(": ") for span, reason in verdict.suspects if reason]
    if verdict.is_supported:
        found += [
            f"passage {one.passage} is cited, and does not support it" for one in verdict.citations if not one.supports
        ]
    elif not verdict.evidence.best:
        found.append("no evidence was found")
    return found + [verdict.note] * bool(verdict.note)


def for_terminal(verdicts: Sequence[Verdict], has_colour: bool) -> str:
    return for_console([*map(_block, verdicts), Text(), styled(_summarise(verdicts), "bold")], has_colour)


def _block(verdict: Verdict) -> Table:
    status = _status(verdict)
    label = styled(f"{status if verdict.is_supported else status.upper():11}", _COLOURS[status])
    text = Text().join(
        styled(f"[{text}]", "red") if is_marked else styled(text) for text, is_marked in _pieces(verdict)
    )
    evidence = [] if verdict.is_supported else [styled(f"> {sentence}", "dim") for sentence in verdict.best_evidence]
    body = [text, *(styled(f"- {remark}") for remark in _remarks(verdict)), *evidence]
    return hanging(Text.assemble(label, f" {verdict.score:.2f}" * verdict.is_claim), body, _INDENT)


def as_html(verdicts: Sequence[Verdict], title: str, question: str | None) -> str:
    shown = [(verdict, _status(verdict), _pieces(verdict), _remarks(verdict)) for verdict in verdicts]
    values = {"title": title, "question": question, "summary": _summarise(verdicts), "source": verdicts[0].source}
    return render("tasks/check/report.html.jinja", sentences=shown, **values)

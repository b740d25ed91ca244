"""The report's line chart, as SVG."""

import math
from collections.abc import Mapping, Sequence
from html import escape

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
_COLOURS = ("#808080", "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 392, 14, 220

Series = Mapping[str, Mapping[float, Sequence[float]]]  # for each line and each x, the seeds' values


def line_chart(series: Series, x_name: str, y_name: str, log_x: bool = False) -> str:
    """A line through each system's means, and a dot for each seed."""
    xs = sorted({x for line in series.values() for x in line})
    ticks = _ticks([y for line in series.values() for ys in line.values() for y in ys])
    stretch = math.log if log_x else float

    def across(x: float) -> float:
        span = stretch(xs[-1]) - stretch(xs[0])
        return _LEFT + 20 + (_RIGHT - _LEFT - 40) * ((stretch(x) - stretch(xs[0])) / span if span else 0.5)

    def up(y: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * (y - ticks[0]) / (ticks[-1] - ticks[0])

    parts = [
        f'<path d="M{_LEFT} {up(y):.1f}H{_RIGHT}" stroke="var(--rule)"/>'
        + _text(f"{y:.6g}", _LEFT - 6, up(y) + 4, "end")
        for y in ticks
    ]
    parts += [_text(f"{x:,.0f}", across(x), _BOTTOM + 18) for x in xs[:: math.ceil(len(xs) / 8)]]
    parts.append(_text(x_name, (_LEFT + _RIGHT) / 2, _BOTTOM + 38))
    parts.append(f'<g transform="rotate(-90)">{_text(y_name, -(_TOP + _BOTTOM) / 2, 14)}</g>')
    legend = []
    for index, (name, line) in enumerate(series.items()):
        colour, shift = _COLOURS[index % len(_COLOURS)], 4 * (index - (len(series) - 1) / 2)
        means = " ".join(f"{across(x) + shift:.1f},{up(sum(ys) / len(ys)):.1f}" for x, ys in sorted(line.items()))
        parts.append(f'<polyline points="{means}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [
            f'<circle cx="{across(x) + shift:.1f}" cy="{up(y):.1f}" r="2.5" fill="{colour}" fill-opacity="0.6"/>'
            for x, ys in line.items()
            for y in ys
        ]
        legend.append(f'<span><b style="color: {colour}">●</b> {escape(name)}</span>')
    title = f"<title>{escape(y_name)} by {escape(x_name)}</title>"
    svg = f'<svg viewBox="0 0 400 266" role="img" font-size="13" fill="currentColor">{title}{"".join(parts)}</svg>'
    return f"<figure>{svg}<figcaption>{''.join(legend)}</figcaption></figure>"


def _text(content: str, x: float, y: float, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(content)}</text>'


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers, evenly spaced, that enclose the values."""
    low, high = min(values), max(values)
    rough = (high - low) / 5 if high - low > 1e-9 else 1.0
    step = next(size for factor in (1, 2, 5, 10) if (size := factor * 10 ** math.floor(math.log10(rough))) >= rough)
    return [index * step for index in range(math.floor(low / step), math.floor(high / step) + 2)]

"""Charts as inline SVG, coloured by the page's style sheet."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from textwren.report.markup import text
from textwren.report.wording import title
from textwren.tasks.findings import Scatter, Spread

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 440, 270, 58, 24, 10, 42
_COLOURS = 5


class Line(NamedTuple):
    group: str
    """Lines of one group share a colour and a place in the legend."""
    points: Any
    dashed: bool = False


class Axis:
    """Round limits and ticks for some values. On a logarithmic axis, the values are logarithms."""

    def __init__(self, name: str, values: Any, is_log: bool = False, whole: bool = False) -> None:
        low, high = float(np.min(values)), float(np.max(values))
        if high - low <= 1e-7 * abs(high) + 1e-8 * is_log:
            low, high = low - (abs(low) / 10 or 0.5), high + (abs(high) / 10 or 0.5)
        rough = max((high - low) / 6, int(whole or is_log))
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * size for size in (1, 2, 5, 10) if unit * size >= rough)
        self.ticks = np.arange(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1) * step
        if is_log and high - low < 2.5:  # whole powers of ten would be too few
            marks = np.log10(np.outer(10.0 ** np.arange(-1, 5), [1, 2, 5]).ravel()) + math.floor(low)
            self.ticks = marks[marks.searchsorted(low + 1e-9) - 1 : marks.searchsorted(high - 1e-9) + 1]
        self.name, self.is_log = name, is_log

    def share(self, value: Any) -> Any:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])

    def label(self, tick: float) -> str:
        if self.is_log and abs(tick) > 5:
            return f"1e{tick:g}"
        value = float(f"{10.0**tick:.3g}") if self.is_log else tick
        return f"{value:,.6g}" if abs(value) < 1e6 else f"{value:.4g}".replace("e+0", "e").replace("e+", "e")


class Plot:
    def __init__(self, across: Axis, up: Axis) -> None:
        self.across, self.up = across, up

    def x(self, value: Any) -> Any:
        return _LEFT + self.across.share(value) * (_WIDTH - _LEFT - _RIGHT)

    def y(self, value: Any) -> Any:
        return _HEIGHT - _BOTTOM - self.up.share(value) * (_HEIGHT - _BOTTOM - _TOP)

    def line(self, points: Any, kind: str) -> str:
        steps = " ".join(f"{self.x(x):.1f},{self.y(y):.1f}" for x, y in points)
        return f'<polyline class="stroke {kind}" points="{steps}"/>'

    def dot(self, x: float, y: float, radius: float, kind: str, tip: str = "") -> str:
        start = f'<circle class="dot {kind}" cx="{self.x(x):.1f}" cy="{self.y(y):.1f}" r="{radius:.1f}"'
        return f"{start}><title>{tip}</title></circle>" if tip else f"{start}/>"

    def diagonal(self) -> str:
        return self.line([(tick, tick) for tick in self.across.ticks[[0, -1]]], "guide dashed")

    def svg(self, *shapes: str) -> str:
        across, up, floor = self.across, self.up, _HEIGHT - _BOTTOM
        frame = [
            f'<path class="grid" d="M{_LEFT} {self.y(tick):.1f}H{_WIDTH - _RIGHT}"/>'
            f'<text x="{_LEFT - 6}" y="{self.y(tick) + 4:.1f}" text-anchor="end">{up.label(tick)}</text>'
            for tick in up.ticks
        ]
        frame += [f'<text x="{self.x(tick):.1f}" y="{floor + 16}">{across.label(tick)}</text>' for tick in across.ticks]
        frame += [
            f'<text x="{(_LEFT + _WIDTH - _RIGHT) / 2}" y="{_HEIGHT - 6}">{text(across.name)}</text>',
            f'<text transform="translate(11 {(floor + _TOP) / 2}) rotate(-90)">{text(up.name)}</text>',
        ]
        name = text(f"{up.name} by {across.name}", 200)
        start = f'<svg class="chart" viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{name}">'
        return f"{start}{''.join([*frame, *shapes])}</svg>"


def line_chart(across: str, up: str, lines: Sequence[Line], is_log: bool = False) -> str:
    """Across are whole numbers, or else logarithms."""
    drawn = [(line, points[np.isfinite(points).all(axis=1)]) for line in lines for points in [np.array(line.points)]]
    if not len(everything := np.concatenate([np.zeros((0, 2)), *(points for _, points in drawn)])):
        return ""
    plot = Plot(Axis(across, everything[:, 0], is_log, whole=not is_log), Axis(up, everything[:, 1]))
    colours = {group: f"c{at % _COLOURS}" for at, group in enumerate(dict.fromkeys(line.group for line in lines))}
    shapes = []
    for line, points in drawn:
        shapes.append(plot.line(points, colours[line.group] + " dashed" * line.dashed))
        if len(points) == 1 or (len(points) <= 12 and not line.dashed):
            shapes += [plot.dot(x, y, 2.5, colours[line.group]) for x, y in points]
    legend = "".join(f'<span><i class="{colour}"></i>{text(group)}</span>' for group, colour in colours.items())
    return f'<figure>{plot.svg(*shapes)}<figcaption class="legend">{legend}</figcaption></figure>'


def reliability_chart(bins: np.ndarray) -> str:
    plot = Plot(Axis("probability that the model gave", [0, 1]), Axis("share that was right", [0, 1]))
    dots = [
        plot.dot(given, right, 2 + 7 * math.sqrt(size / bins[:, 2].max()), "c0 soft", f"{right:.1%} of {size:,.0f}")
        for given, right, size in bins
    ]
    return plot.svg(plot.diagonal(), *dots)


def histogram(spread: Spread) -> str:
    counts, edges = spread.counts, spread.edges
    plot = Plot(Axis(title(spread.name), edges, spread.is_log), Axis("count", [0, max(counts.max(), 1)], whole=True))
    return plot.svg(*(
        f'<rect class="c0 soft" x="{plot.x(low):.1f}" y="{plot.y(0) - height:.1f}" height="{height:.1f}" '
        f'width="{0.9 * (plot.x(high) - plot.x(low)):.1f}"><title>{count:,}</title></rect>'
        for count, low, high in zip(counts, edges, edges[1:], strict=False) if count
        for height in [max(plot.y(0) - plot.y(count), 1)]
    ))  # fmt: skip


def scatter_chart(scatter: Scatter) -> str:
    points = scatter.points
    ranges = [points, points] if scatter.same_scale else points.T
    plot = Plot(*(Axis(title(name), values) for name, values in zip(scatter.names, ranges, strict=True)))
    dots = [plot.dot(x, y, 2.4, "c0 faint" if len(points) > 200 else "c0 soft") for x, y in points]
    return plot.svg(plot.diagonal() * scatter.same_scale, *dots)


def interval_chart(value: float, interval: Sequence[float], reach: float, kind: str) -> str:
    """A difference and its interval, on a line from `-reach` to `reach`."""
    middle, low, high = (70 + 64 * each / (reach or 1) for each in (value, *interval))
    return (
        f'<svg width="140" height="22" class="{kind}" aria-hidden="true"><path class="stroke guide" d="M70 0V22"/>'
        f'<path class="stroke" d="M{low:.1f} 7v8m0 -4H{high:.1f}m0 -4v8"/>'
        f'<circle class="dot" cx="{middle:.1f}" cy="11" r="3.5"/></svg>'
    )

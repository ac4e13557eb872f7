"""Lays a chart out for the template ``chart.svg``.

Matplotlib builds dozens of artists for each pair of axes, too many for a page with hundreds of charts.
Text in SVG also stays searchable, in any script for which the browser has a font.
"""

import math
from datetime import UTC
from typing import Any, NamedTuple

import numpy as np

from faultropy._types import Floats, Integers
from faultropy.report.chart import OPACITY, Chart, Series, shortened

_FINENESS = 2  # steps of a path in a pixel
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 14, 6, 36
_ROW_HEIGHT, _LETTER_WIDTH = 24, 7.2


class Axis(NamedTuple):
    """Maps the values from `low` to `high` onto the pixels from `start` to `stop`."""

    low: float
    high: float
    start: float
    stop: float
    log: bool = False

    def pixels(self, values: Floats) -> Floats:
        """Return where values lie; those beyond the axis lie at its end."""
        low, high = self.low, self.high
        if self.log:
            values, low, high = np.log(values), math.log(low), math.log(high)
        return self.start + (self.stop - self.start) * np.clip((values - low) / (high - low), 0, 1)

    def placed(self, values: Any, labels: list[str]) -> list[tuple[float, str]]:
        """Return the pixel and the label of each tick that is on the axis."""
        low, high = sorted((self.low, self.high))
        ticks = zip(values, self.pixels(np.asarray(values, dtype=np.float64)).round(1), labels, strict=True)
        return [(pixel, label) for value, pixel, label in ticks if low <= value <= high]


def layout(chart: Chart, width: int, height: int) -> dict[str, Any]:
    """Return the ticks, paths and legend of a chart of this size in pixels. Rows may make it taller."""
    rows = [shortened(row, width // 20) for row in chart.rows]
    height = max(height, _TOP + _BOTTOM + _ROW_HEIGHT * len(rows))
    y = Axis(*chart.y_limits, height - _BOTTOM, _TOP, chart.log_y)
    y_ticks = y.placed(range(len(rows)), rows) if rows else _ticks(y, height // 35)
    letters = max((len(label) for _, label in y_ticks), default=0)
    x = Axis(*chart.x_limits, max(_LEFT, round(22 + _LETTER_WIDTH * letters)), width - _RIGHT)
    x_label = chart.x_label
    if chart.dates:
        x_ticks, x_label = _date_ticks(x)
    else:
        x_ticks = _ticks(x, width // 70, whole=chart.whole_x)
    return {
        "width": width,
        "height": height,
        "x": x,
        "y": y,
        "x_label": x_label,
        "x_ticks": x_ticks,
        "y_ticks": y_ticks,
        "fineness": _FINENESS,
        "paths": [(one, _path(one, x, y), OPACITY.get(one.shape, 1)) for one in chart.drawn],
        "legend": {(one.label, one.colour): one for one in chart.drawn if one.label}.values(),
    }


def _ticks(axis: Axis, most: int, *, whole: bool = False) -> list[tuple[float, str]]:
    from matplotlib import ticker

    locator: ticker.Locator = ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole)
    if axis.log and axis.high > 4 * axis.low:
        locator = ticker.LogLocator(subs=(1, 2, 5) if axis.high < 300 * axis.low else (1,), numticks=12)
    values = [value for value in locator.tick_values(axis.low, axis.high) if value > 0 or not axis.log]
    return axis.placed(values, [f"{value + 0.0:.10g}" for value in values])


def _date_ticks(axis: Axis) -> tuple[list[tuple[float, str]], str]:
    """Return the ticks, and the part of the date that their labels leave out."""
    from matplotlib import dates

    calendar: Any = dates  # it has no annotations
    locator = calendar.AutoDateLocator(UTC, minticks=3, maxticks=9)
    values = locator.tick_values(*calendar.num2date([axis.low, axis.high], UTC))
    values = [value for value in values if axis.low <= value <= axis.high]
    formatter = calendar.ConciseDateFormatter(locator, UTC, usetex=False)
    return axis.placed(values, formatter.format_ticks(values)), formatter.get_offset() or "time"


def _path(series: Series, x_axis: Axis, y_axis: Axis) -> str:
    x, y = (
        np.rint(_FINENESS * axis.pixels(values)).astype(np.int64)
        for axis, values in ((x_axis, series.x), (y_axis, series.y))
    )
    if series.shape == "line":
        return _joined(*_extremes(x, y))
    if series.shape in ("band", "area"):
        return _joined(np.concatenate([x, x[::-1]]), np.concatenate([y[0], y[1, ::-1]])) + "z"
    if series.shape == "cursors":
        top, bottom = _FINENESS * y_axis.stop, _FINENESS * y_axis.start
        return "".join(f"M{place} {top}V{bottom}" for place in np.unique(x).tolist())
    if series.shape == "level":
        return f"M{_FINENESS * x_axis.start} {y[0]}H{_FINENESS * x_axis.stop}"
    # Of marks that would cover each other, one is enough.
    cell = _FINENESS * (1 if len(x) < 1000 else 4)
    kept = np.unique((x // cell << 32) + y // cell, return_index=True)[1]
    mark = "h0" if series.shape == "dots" else "m-7 0a7 7 0 1 0 0-.1"
    return "".join(f"M{a} {b}{mark}" for a, b in zip(x[kept].tolist(), y[kept].tolist(), strict=True))


def _extremes(x: Integers, y: Integers) -> tuple[Integers, Integers]:
    """Thin a line to the lowest and highest point in each column of pixels, so that no peak is lost."""
    starts = np.flatnonzero(np.diff(x // _FINENESS, prepend=-1))
    if len(x) <= 2 * len(starts):
        return x, y
    ends = np.column_stack([np.maximum.reduceat(y, starts), np.minimum.reduceat(y, starts)])
    return np.repeat(x[starts], 2), ends.ravel()


def _joined(x: Integers, y: Integers) -> str:
    steps = np.diff(np.column_stack([x, y]), axis=0).ravel().tolist()
    return f"M{x[0]} {y[0]}l" + " ".join(map(str, steps or [0, 0])).replace(" -", "-")

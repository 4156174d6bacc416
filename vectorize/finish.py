"""The last touches to a drawing, whichever model made it: on its page, at its real size, in the pen asked for."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from cloud2curve.curves.bezier import bernstein
from cloud2curve.drawing import Drawing, Page, Stroke
from cloud2curve.options import Options, millimetres

_MM_PER_INCH = 25.4
_ROUNDING_SHARE = 0.02  # of the tolerance, which the fitter leaves unused
_INSET = 2  # last decimal places between a curve and the page's edge, so that no rounding takes it across
_INNER_STEPS = np.linspace(0, 1, 257)[1:-1]


def finish(drawing: Drawing, options: Options, dpi: tuple[float, float] | None = None) -> Drawing:
    """Apply the real size and the forced pen, and choose how many decimals to write."""
    page, strokes, fills = drawing.page, drawing.strokes, drawing.fills
    if dpi is not None:
        page = replace(page, millimetres=(page.width / dpi[0] * _MM_PER_INCH, page.height / dpi[1] * _MM_PER_INCH))
    if options.width is not None:
        across, down = page.millimetres or (page.width, page.height)
        wanted = millimetres(options.width)
        page = replace(page, millimetres=(wanted, wanted * down / across))
    pen: dict[str, Any] = {"width": options.stroke_width, "colour": options.colour}
    if pen := {name: value for name, value in pen.items() if value is not None}:
        strokes = [replace(stroke, **pen) for stroke in strokes]
        fills = [replace(fill, colour=options.colour or fill.colour) for fill in fills]
    decimals = max(drawing.decimals, decimals_for(options.tolerance or 1.0))
    return Drawing(strokes, page, fills, drawing.notes, decimals)


def decimals_for(tolerance: float) -> int:
    """The decimal places at which rounding moves no point by more than its share of the tolerance."""
    return min(15, max(2, math.ceil(-math.log10(_ROUNDING_SHARE * tolerance * math.sqrt(2)))))


def keep_on_page(drawing: Drawing) -> Drawing:
    """Press curves that stray over the edge back onto the page, because plotter software would cut them there."""
    page, decimals = drawing.page, drawing.decimals
    fills = [replace(fill, rings=_kept_inside(fill.rings, page, decimals)) for fill in drawing.fills]
    return replace(drawing, strokes=_kept_inside(drawing.strokes, page, decimals), fills=fills)


def _kept_inside(strokes: list[Stroke], page: Page, decimals: int) -> list[Stroke]:
    if not strokes:
        return strokes
    inset = _INSET * 10.0**-decimals
    low = np.array([page.left + inset, page.top + inset])
    high = np.array([page.left + page.width - inset, page.top + page.height - inset])
    points = np.concatenate([stroke.points for stroke in strokes])
    slack = inset / 2  # so that curves pressed before, and rounded since, stay as they are
    outside = np.flatnonzero((points < low - slack) | (points > high + slack)) // 2
    if not len(outside):
        return strokes
    strokes = list(strokes)
    ends = np.cumsum([len(stroke.points) for stroke in strokes])
    for index in set(ends.searchsorted(outside, "right").tolist()):
        strokes[index] = _pressed(strokes[index], low, high, slack)
    return strokes


def _pressed(stroke: Stroke, low: np.ndarray, high: np.ndarray, slack: float) -> Stroke:
    """Handles may stay outside. They move in only as far as it takes to bring their curve in."""
    pressed = replace(stroke, points=stroke.points.astype(float))
    joins = np.cumsum((0, *stroke.degrees))
    pressed.points[joins] = pressed.points[joins].clip(low, high)
    for curve in pressed.curves():
        pull = curve.clip(low, high) - curve
        if pull.any():
            basis = bernstein(len(curve) - 1, _INNER_STEPS)
            line, gain = basis @ curve, basis @ pull
            excess = line.clip(low, high) - line
            if np.abs(excess).max() > slack:
                needed = np.divide(excess, gain, out=np.zeros_like(gain), where=gain != 0)
                curve += pull * np.abs(needed).max(axis=0).clip(0, 1)
    return pressed

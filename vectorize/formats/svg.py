"""The one SVG writer: a named Inkscape layer for each colour, and one path for each stroke or fill."""

import colorsys
import functools
from dataclasses import replace

import numpy as np
import orjson

from cloud2curve.drawing import Drawing, Page, Stroke
from cloud2curve.errors import OutputError
from cloud2curve.formats.seal import BLANK_SEAL, seal

_COMMANDS = {1: "L%s %s", 2: "Q%s %s %s %s", 3: "C%s %s %s %s %s %s"}
_REFIT_SHARE = 2e-3  # of a curve's size: how far its cubics may stray from a curve of higher degree
_REFIT_SAMPLES = 96
# Each name holds up to this hue, in degrees.
_HUES = ((15, "red"), (42, "orange"), (70, "yellow"), (165, "green"), (195, "cyan"), (255, "blue"), (295, "purple"))


def to_svg(drawing: Drawing) -> bytes:
    """The drawing as a sealed SVG file."""
    page, decimals = drawing.page, drawing.decimals
    rings = [ring for fill in drawing.fills for ring in fill.rings]
    paths = iter(path_data([*rings, *drawing.strokes], page, decimals))
    layers: dict[str, list[str]] = {}
    for fill in drawing.fills:
        outline = "".join(next(paths) for _ in fill.rings)
        layers.setdefault(fill.colour, []).append(
            f'<path d="{outline}" fill="{fill.colour}" fill-rule="evenodd" stroke="none"/>\n'
        )
    for stroke, path in zip(drawing.strokes, paths, strict=True):
        width = _number(max(stroke.width, 10**-decimals), decimals)
        layers.setdefault(stroke.colour, []).append(
            f'<path d="{path}" fill="none" stroke="{stroke.colour}" stroke-width="{width}"/>\n'
        )
    groups = "".join(
        f'<g id="layer{number}" inkscape:groupmode="layer" inkscape:label="{number} {colour_name(colour)}" '
        f'stroke-linecap="round" stroke-linejoin="round">\n{"".join(elements)}</g>\n'
        for number, (colour, elements) in enumerate(layers.items(), 1)
    )
    return seal(
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" '
        f"{_page_attributes(page, decimals)}>\n<!-- {BLANK_SEAL} -->\n{groups}</svg>\n".encode()
    )


def path_data(strokes: list[Stroke], page: Page, decimals: int) -> list[str]:
    """Each stroke's `d` attribute."""
    if not strokes:
        return []
    strokes = [stroke if max(stroke.degrees, default=0) <= 3 else _as_cubics(stroke) for stroke in strokes]
    numbers = _numbers(np.concatenate([stroke.points for stroke in strokes], dtype=float), decimals)
    paths, start = [], 0
    for stroke in strokes:
        end = start + 2 * len(stroke.points)
        own, degrees, start = numbers[start:end], stroke.degrees, end
        if own[:2] == own[-2:] and own == own[:2] * len(stroke.points):
            paths.append(_dot(own[0], own[1], page, decimals))
            continue
        if stroke.closed and degrees[-1] == 1:  # Z draws that line
            own, degrees = own[:-2], degrees[:-1]
        template = "M%s %s" + "".join([_COMMANDS[degree] for degree in degrees]) + ("Z" if stroke.closed else "")
        paths.append(template % tuple(own))
    return paths


@functools.lru_cache(maxsize=256)
def colour_name(colour: str) -> str:
    """An everyday word for a #rrggbb colour. Anything else is refused here, so no colour can carry markup."""
    if len(colour) != 7 or colour[0] != "#" or colour[1:].strip("0123456789abcdefABCDEF"):
        raise OutputError(f"a colour must look like #1a2b3c, not {colour!r}")
    hue, saturation, value = colorsys.rgb_to_hsv(*(level / 255 for level in bytes.fromhex(colour[1:])))
    if saturation * value < 0.12:
        return "black" if value < 0.35 else "grey" if value < 0.85 else "white"
    name = next((name for limit, name in _HUES if hue * 360 < limit), "pink" if hue * 360 < 340 else "red")
    return "brown" if name == "orange" and value < 0.65 else name


def _numbers(values: np.ndarray, decimals: int) -> list[str]:
    """Every value in its shortest form. orjson prints an array many times faster than `format` does."""
    text = orjson.dumps(values.round(decimals).ravel() + 0.0, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    if "null" in text:
        raise OutputError("the drawing has a coordinate that is not a finite number")
    return (text[1:-1] + ",").replace(".0,", ",").split(",")[:-1]


def _number(value: float, decimals: int) -> str:
    return repr(round(float(value), decimals) + 0.0).removesuffix(".0")


def _dot(x: str, y: str, page: Page, decimals: int) -> str:
    """A line too short to see, toward the page's middle, because plotter software drops a path with no length."""
    step = 10**-decimals if float(x) < page.left + page.width / 2 else -(10**-decimals)
    return f"M{x} {y}L{_number(float(x) + step, decimals)} {y}"


def _page_attributes(page: Page, decimals: int) -> str:
    left, top, width, height = (_number(value, decimals) for value in (page.left, page.top, page.width, page.height))
    box = f'viewBox="{left} {top} {width} {height}"'
    if page.millimetres is None:
        return f'width="{width}" height="{height}" {box}'
    across, down = page.millimetres
    if abs(across * page.height / (down * page.width) - 1) > 1e-4:  # pixels that aren't square, as in a fax
        box += ' preserveAspectRatio="none"'
    return f'width="{_number(across, 4)}mm" height="{_number(down, 4)}mm" {box}'


def _as_cubics(stroke: Stroke) -> Stroke:
    """SVG has no degree above 3, so such curves go through the fitter."""
    from cloud2curve.curves.bezier import bernstein
    from cloud2curve.curves.fit import fit_strokes

    points = [stroke.points[:1]]
    degrees: list[int] = []
    for curve in stroke.curves():
        part = Stroke(curve, (len(curve) - 1,))
        if len(curve) > 4:
            line = bernstein(len(curve) - 1, np.linspace(0, 1, _REFIT_SAMPLES)) @ curve
            (part,) = fit_strokes([line], _REFIT_SHARE * float(np.ptp(line, axis=0).max()) or 1.0)
        points.append(part.points[1:])
        degrees += part.degrees
    return replace(stroke, points=np.concatenate(points), degrees=tuple(degrees))

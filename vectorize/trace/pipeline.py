"""From a picture to a drawing."""

from itertools import pairwise

import numpy as np

from cloud2curve.curves.fit import fit_strokes
from cloud2curve.curves.polyline import start_at_corner
from cloud2curve.curves.raster import draw_lines
from cloud2curve.drawing import Drawing, Fill, Page, Stroke
from cloud2curve.finish import decimals_for
from cloud2curve.formats.images import Picture
from cloud2curve.formats.sketches import Sketch, default_tolerance
from cloud2curve.options import Options
from cloud2curve.trace.answers import Resolver
from cloud2curve.trace.cloud import WIDTH, Cloud, thin
from cloud2curve.trace.dots import split_dots
from cloud2curve.trace.ink import Ink, find_ink
from cloud2curve.trace.join import Lines, join
from cloud2curve.trace.network import load_resolver
from cloud2curve.trace.order import for_cutting, for_plotting
from cloud2curve.trace.pens import Pens, find_pens
from cloud2curve.trace.places import find_places
from cloud2curve.trace.ports import read_ports
from cloud2curve.trace.solids import Patch, find_solids, outlines, spread_over, without

TOLERANCE = 0.65  # px of the ink's image: about what a centreline can be known to
_SKETCH_SIDE, _SKETCH_PEN = 768, 3.0  # px at which a sketch's points are drawn, to be traced as an image
_BLURRED = (3.0, 6.0)  # px; a line under the first width looks wider and paler than it is, and over the second doesn't
_PALE = 0.6  # of its pen's darkness; a paler line is drawn finer, which keeps its tone
_BLANK = "the page is blank"
_NOT_LINES = "this doesn't look like a line drawing, so the result may be of little use"


def trace(picture: Picture, options: Options, resolve: Resolver | None = None) -> Drawing:
    """`resolve` stands in for the network, as the benchmarks' baseline does."""
    ink = find_ink(picture.pixels, options)
    cloud, solids = _lines_and_solids(ink, options.mode)
    pens, colours = find_pens(ink, cloud, spread_over(solids))
    tolerance = options.tolerance or TOLERANCE * max(ink.scale, 0.85)
    lines = _follow(ink, cloud, colours, resolve or load_resolver(options.model, options.device), options)
    strokes = [stroke for part in lines for stroke in _fit(part, ink, pens, tolerance)]
    fills = [fill for patch in solids for fill in _fill(ink, patch, pens, tolerance)]
    if options.cut:
        strokes, fills = for_cutting(strokes + [ring for fill in fills for ring in fill.rings]), []
    else:
        strokes = for_plotting(strokes)
    notes = (_NOT_LINES,) if ink.crowded else () if strokes or fills else (_BLANK,)
    return Drawing(strokes, Page(*picture.pixels.shape[1::-1]), fills, notes, decimals_for(tolerance))


def trace_lines(lines: list[np.ndarray], options: Options) -> Drawing:
    """Forget which stroke each point belongs to, and in what order they came, and find strokes as for an image."""
    page, pen = Sketch(lines).frame(options.tolerance or 0.0)
    scale, corner = _SKETCH_SIDE / max(page.width, page.height), np.array([page.left, page.top])
    shape = int(page.height * scale) + 1, int(page.width * scale) + 1
    pixels = 255 - draw_lines([(line - corner) * scale for line in lines], shape, _SKETCH_PEN)
    tolerance = options.tolerance or default_tolerance(page)
    known = options.but(tolerance=tolerance * scale, polarity="dark", keep_ruling=True, mode="centreline", speck=0)
    traced = trace(Picture(pixels, None), known).strokes
    strokes = [Stroke(s.points / scale + corner, s.degrees, pen, closed=s.closed) for s in traced]
    return Drawing(strokes, page, decimals=decimals_for(tolerance))


def find_cloud(picture: Picture, options: Options) -> np.ndarray:
    """Points along the middle of the ink: (n, 3) of x, y and width, in the picture's pixels."""
    ink = find_ink(picture.pixels, options)
    points = thin(ink).points
    return np.column_stack([ink.to_picture(points[:, :2]), points[:, WIDTH] * ink.scale])


def _lines_and_solids(ink: Ink, mode: str) -> tuple[Cloud, list[Patch]]:
    if mode == "outline":
        solids = [Patch(0, 0, ink.mask > 0)]
    else:
        cloud = thin(ink)
        solids = find_solids(ink, cloud) if mode == "auto" else []
    return thin(without(ink, solids)) if solids else cloud, solids


def _follow(ink: Ink, cloud: Cloud, colours: np.ndarray, resolve: Resolver, options: Options) -> list[Lines]:
    cloud, colours, dots = split_dots(ink, cloud, colours)
    found = [] if dots is None else [dots]
    if len(cloud.edges):
        places = find_places(cloud, ink, colours)
        ports = read_ports(cloud, ink, places)
        found += join(cloud, places, ports, resolve(ports), colours, once=options.cut)
    return found


def _fit(lines: Lines, ink: Ink, pens: Pens, tolerance: float) -> list[Stroke]:
    points, starts = ink.to_picture(lines.points), lines.starts.tolist()
    polylines = [start_at_corner(points[first:last]) for first, last in pairwise(starts)]
    # A fine line's width is how much ink it holds: its width at half height, times its share of the pen's darkness.
    blurred = np.interp(lines.widths * min(ink.scale, 1), _BLURRED, (1, 0))
    share = np.clip(lines.peaks / pens.darkness[lines.pens], 0.2, 1)
    widths = lines.widths * ink.scale * share**blurred * np.minimum(share / _PALE, 1) ** (1 - blurred)
    return fit_strokes(polylines, tolerance, widths=widths, colours=[pens.colours[pen] for pen in lines.pens.tolist()])


def _fill(ink: Ink, patch: Patch, pens: Pens, tolerance: float) -> list[Fill]:
    fills = []
    for pen, rings in outlines(ink, patch, pens):
        colour = pens.colours[pen]
        lines = [start_at_corner(ink.to_picture(ring)) for ring in rings]
        fills.append(Fill(fit_strokes(lines, tolerance, colours=colour), colour))
    return fills

"""`c2c vectorize --model doodle|kmnist`: the paper's deterministic inference, and then refinement."""

import math

import numpy as np

from cloud2curve.drawing import Drawing, Page, Stroke
from cloud2curve.formats.images import Picture
from cloud2curve.formats.sketches import Sketch
from cloud2curve.options import Options
from cloud2curve.sketch.clouds import cloud_of
from cloud2curve.sketch.pieces import Frame
from cloud2curve.sketch.refine import refine
from cloud2curve.sketch.trained import Trained


def vectorize_sketch(source: Picture | Sketch, options: Options) -> Drawing:
    """One curve a stroke, each of its true degree, in the input's coordinates."""
    trained = Trained.load(options.model, options.device)
    cloud = cloud_of(source, options)
    if not len(cloud.points):
        return Drawing([], cloud.page, notes=("no ink was found",))
    if not np.ptp(cloud.points, axis=0).any():
        return Drawing([Stroke(cloud.points[:1], (), cloud.pen)], cloud.page)
    frame = Frame.around(cloud.points)
    points = frame.inward(cloud.points)
    curves = trained.decode(trained.encode(points)[0])
    if options.refine:
        curves = refine(curves, points, trained.model.config.max_degree)
    return drawing_of([frame.outward(curve) for curve in curves], cloud.page, cloud.pen)


def drawing_of(curves: list[np.ndarray], page: Page, pen: float) -> Drawing:
    """Curves as a drawing, written to a ten-thousandth of the page or better."""
    decimals = min(15, max(2, 4 - math.floor(math.log10(max(page.width, page.height)))))
    return Drawing([Stroke(curve, (len(curve) - 1,), pen) for curve in curves], page, decimals=decimals)

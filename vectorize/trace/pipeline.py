"""From a picture to a drawing."""

import numpy as np

from cloud2curve.curves.fit import fit_strokes
from cloud2curve.drawing import Drawing, Page
from cloud2curve.formats.images import Picture
from cloud2curve.options import Options
from cloud2curve.trace.answers import Resolver, straightest_pairs
from cloud2curve.trace.cloud import WIDTH, thin
from cloud2curve.trace.ink import find_ink
from cloud2curve.trace.join import join
from cloud2curve.trace.places import find_places
from cloud2curve.trace.ports import read_ports


def find_cloud(picture: Picture, options: Options) -> np.ndarray:
    """Points along the middle of the ink: (n, 3) of x, y and width, in the picture's pixels."""
    ink = find_ink(picture.pixels, options)
    points = thin(ink).points
    return np.column_stack([ink.to_picture(points[:, :2]), points[:, WIDTH] * ink.scale])


def trace(picture: Picture, options: Options, resolve: Resolver = straightest_pairs) -> Drawing:
    ink = find_ink(picture.pixels, options)
    cloud = thin(ink)
    colours = np.zeros(len(cloud.points), np.int64)
    places = find_places(cloud, ink, colours)
    ports = read_ports(cloud, ink, places)
    lines = join(cloud, places, ports, resolve(ports), colours, once=options.cut)
    polylines = np.split(ink.to_picture(lines.points), lines.starts[1:])[:-1]
    strokes = fit_strokes(polylines, options.tolerance or 0.7, widths=lines.widths * ink.scale)
    return Drawing(strokes, Page(*picture.pixels.shape[1::-1]))

"""Test pictures, drawn by OpenCV at four times the size so that they owe nothing to the product's own pen."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from cloud2curve.curves.bezier import flatten
from cloud2curve.curves.polyline import densify

BLACK, RED, BLUE, YELLOW = (0, 0, 0), (220, 30, 30), (30, 60, 200), (255, 235, 0)


def line(*points):
    return np.array(points, float)


def ring(x, y, radius):
    angles = np.linspace(0, 2 * np.pi, 200)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def wave(y, size=300):
    x = np.linspace(30, size - 30, 200)
    return np.column_stack([x, y + 18 * np.sin(x / 17)])


def page(*marks, size=300):
    """Each mark is a polyline, or (polyline, width, colour); a width of 0 fills it."""
    canvas = np.full((4 * size, 4 * size, 3), 255, np.uint8)
    for mark in marks:
        points, width, colour = mark if isinstance(mark, tuple) else (mark, 4, BLACK)
        fixed = [np.round((4 * points - 0.5) * 16).astype(np.int32)]
        if width:
            cv2.polylines(canvas, fixed, False, colour, max(round(4 * width) - 1, 1), shift=4)
        else:
            cv2.fillPoly(canvas, fixed, colour, shift=4)
    return cv2.resize(canvas, (size, size), interpolation=cv2.INTER_AREA)


def photographed(pixels, seed=0):
    """On tinted paper, under a lamp and a shadow, with a camera's blur, noise and JPEG."""
    rng = np.random.default_rng(seed)
    y, x = np.indices(pixels.shape[:2]) / len(pixels)
    light = (0.9 - 0.25 * y * y) * (1 - 0.35 / (1 + np.exp((0.55 - x) * 40)))
    seen = (20 + 0.92 * cv2.GaussianBlur(pixels, (0, 0), 0.8)) * light[..., None] * (1, 0.96, 0.85)
    seen = (seen + rng.normal(0, 2.5, seen.shape)).clip(0, 255).astype(np.uint8)
    return cv2.imdecode(cv2.imencode(".jpg", seen[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1], 1)[..., ::-1].copy()


def gap(strokes, *lines):
    """The farthest that the strokes and the lines stray from each other."""
    ours = np.concatenate([flatten(stroke, 0.2) for stroke in strokes])
    theirs = np.concatenate([densify(points, 0.2) for points in lines])
    return max(KDTree(ours).query(theirs)[0].max(), KDTree(theirs).query(ours)[0].max())

"""Telling pens apart by colour. A pen is known by its hue and saturation, which light and pressure don't change."""

from dataclasses import dataclass

import cv2
import numpy as np

from cloud2curve.trace.cloud import FIRST, PEAK, SURE, WIDTH, Cloud
from cloud2curve.trace.ink import Ink
from cloud2curve.trace.paper import lightness

MOST_PENS = 12
_TO_SHADE = np.array([[1, 0, 0], [-0.5, 0.866, 0], [-0.5, -0.866, 0]], np.float32)
_NEUTRAL = 0.17  # a saturation below this is black or grey
_SAME_HUE = np.cos(np.radians(24))
_APART = 0.16  # shades nearer than this are one pen
_RESOLVED = 2.6  # px; a narrower line never shows its pen's full darkness
_GREY_STEP = 0.3  # of the darkness range, between the greys of a drawing made on a computer
_BLACK = 90  # of 255; a photographed grey that is darker than this was black ink
_SAMPLES = 400
_RUN = 3.0  # pen widths over which a colour is judged


@dataclass(frozen=True)
class Pens:
    shades: np.ndarray  # (pens, 3): two numbers for hue and saturation, and one for darkness where that tells
    colours: list[str]
    darkness: np.ndarray  # (pens,) where the pen covers the paper fully

    def of(self, shades: np.ndarray) -> np.ndarray:
        """The pen of each shade (n, 3). An unknown darkness is NaN, and goes to the darker of two like pens."""
        apart = np.stack([np.fmax((shades - own) ** 2, 0) @ np.ones(3, np.float32) for own in self.shades])
        return (apart - 0.003 * np.nan_to_num(self.shades[:, 2:])).argmin(axis=0)


def seen_at(ink: Ink, points: np.ndarray) -> np.ndarray:
    """The picture's colours (n, 3), with paper at 255, under points of the ink's image."""
    x, y = np.minimum(np.maximum(ink.to_picture(points), 0).astype(int), np.array(ink.tint.shape[1::-1]) - 1).T
    seen = np.minimum(ink.tint[y, x] * np.float32(255 / ink.level), 255)
    return seen if seen.ndim == 2 else np.repeat(seen[:, None], 3, axis=1)


def shades_of(seen: np.ndarray, resolved: np.ndarray | bool) -> np.ndarray:
    absorbed = 255 - seen
    most = np.maximum(np.maximum(absorbed[:, 0], absorbed[:, 1]), absorbed[:, 2])
    shades = absorbed @ _TO_SHADE / (most + 12)[:, None]
    shades[:, 2] = np.where(resolved, most * (_APART / _GREY_STEP / 255), np.nan)
    return shades


def _same_pen(one: np.ndarray, other: np.ndarray, photographed: bool) -> bool:
    a, b = np.hypot(*one[:2]), np.hypot(*other[:2])
    if np.nansum((one - other) ** 2) < _APART**2:
        return True
    # A camera washes the colour out of fine lines, so there one hue at two strengths is one pen.
    return photographed and (
        max(a, b) < _NEUTRAL or (min(a, b) > max(0.12, 0.4 * max(a, b)) and one[:2] @ other[:2] > _SAME_HUE * a * b)
    )


def _modes(shades: np.ndarray, weights: np.ndarray, least: float, photographed: bool) -> tuple[np.ndarray, list[int]]:
    """The commonest shades, and the pen that each belongs to."""
    shades, left = np.asfortranarray(shades), weights
    apart = np.fmax((shades.T[:, :, None] - shades.T[:, None]) ** 2, 0).sum(axis=0)  # fmax takes NaN as 0
    near = (apart < (_APART / 2) ** 2).astype(np.float32)
    density = near @ left
    modes: list[np.ndarray] = []
    owners: list[int] = []
    while left.any() and len(modes) < 3 * MOST_PENS:
        # A shade of unknown darkness is near every grey, so it comes last, or it would make them all one pen.
        known = (left > 0) & ~np.isnan(shades[:, 2]) & (near @ left >= least)
        at = int(np.where(known if known.any() else left > 0, density, -1).argmax())
        if modes and near[at] @ left < least:
            break
        # On the flank of a commoner shade, it is only that pen's spread.
        flank = photographed and density[apart[at] < (0.8 * _APART) ** 2].max() > 1.5 * density[at]
        left = left * (apart[at] > _APART**2)
        same = [
            owner for owner in sorted(set(owners)) if _same_pen(modes[owners.index(owner)], shades[at], photographed)
        ]
        if not flank and (same or len(set(owners)) < MOST_PENS):
            owners.append(same[0] if same else len(set(owners)))
            modes.append(shades[at])
    return np.array(modes), owners


def find_pens(ink: Ink, cloud: Cloud, solid: np.ndarray) -> tuple[Pens, np.ndarray]:
    """The pens, and the pen of each point of the cloud. `solid` holds points (n, 2) spread over the solid areas."""
    points = cloud.points
    seen = seen_at(ink, np.concatenate([points[:, :2], solid]) if len(solid) else points[:, :2])
    wide = points[:, WIDTH] * points[:, SURE] * ink.scale > _RESOLVED
    resolved = np.concatenate([wide, np.ones(len(solid), bool)]) & (not ink.grain)
    labels = np.zeros(len(seen), np.int64)
    if not len(seen):
        return Pens(np.zeros((1, 3)), ["#000000"], np.full(1, 255.0)), labels
    greys = np.sort(seen[resolved, 0])
    if ink.tint.ndim == 3 or (len(greys) > 20 and greys[-10] - greys[9] > 255 * _GREY_STEP):
        labels = _label(ink, cloud, seen, resolved)
    described = [_describe(ink, seen[labels == pen], resolved[labels == pen]) for pen in range(labels.max() + 1)]
    shades, colours, darkness = zip(*described, strict=True)
    return Pens(np.array(shades), list(colours), np.array(darkness)), labels[: len(points)]


def _label(ink: Ink, cloud: Cloud, seen: np.ndarray, resolved: np.ndarray) -> np.ndarray:
    """Cluster the mean colours of short runs, and let no run differ from both of its neighbours."""
    count, run = len(cloud.points), int(_RUN * cloud.pen) + 4
    runs = np.maximum(cloud.sizes // run, 1)
    edge = np.repeat(np.arange(len(runs)), runs)
    starts = cloud.edges[edge, FIRST] + (np.arange(len(edge)) - (np.cumsum(runs) - runs)[edge]) * run
    starts = np.concatenate([starts, np.arange(count, len(seen))])
    sizes = np.diff(starts, append=len(seen))
    trust = np.concatenate([(0.01 + cloud.points[:, SURE]) * cloud.points[:, PEAK], np.ones(len(seen) - count)])
    means = np.add.reduceat(seen * trust[:, None], starts) / (np.add.reduceat(trust, starts)[:, None] + 1e-9)
    shades = shades_of(means.astype(np.float32), np.logical_and.reduceat(resolved, starts))
    darkness = shades[: len(edge), 2]  # a run too narrow to show it takes that of its edge's other runs
    with np.errstate(invalid="ignore"):
        usual = np.bincount(edge, np.nan_to_num(darkness)) / np.bincount(edge, ~np.isnan(darkness))
    darkness[:] = np.where(np.isnan(darkness), usual[edge], darkness)
    weights = np.where(starts < count, sizes, run).astype(np.float32)
    # Where lines cross, colours mix: a run that touches a fork founds no pen.
    forks = np.bincount(cloud.edges[:, 2:].ravel(), minlength=cloud.node_count)[cloud.edges[:, 2:]] > 2
    weights[np.concatenate([(np.cumsum(runs) - runs)[forks[:, 0]], (np.cumsum(runs) - 1)[forks[:, 1]]])] *= 0.1
    # Lines and solids are sampled apart, so that a large fill doesn't crowd out a fine pen.
    parts = [(part, len(part) // _SAMPLES + 1) for part in np.split(np.arange(len(starts)), [len(edge)])]
    sample = np.concatenate([part[::step] for part, step in parts])
    stands_for = np.concatenate([weights[part[::step]] * step for part, step in parts])
    least = 1.0 if len(starts) < 20 else 0.5 * run
    if ink.grain:
        least = max(2.5 * run, 0.004 * float(weights[: len(edge)].sum()), 0.001 * float(weights.sum()))
    modes, owners = _modes(shades[sample], stands_for, least, bool(ink.grain))
    labels = np.array(owners)[Pens(modes, [], np.empty(0)).of(shades)]
    lines = labels[: len(edge)]
    votes = np.zeros((len(edge) + 1, max(owners) + 1))
    votes[np.arange(1, len(edge) + 1), lines] = weights[: len(edge)]
    votes, index, first = votes.cumsum(axis=0), np.arange(len(edge)), (np.cumsum(runs) - runs)[edge]
    reach = 4 if ink.grain else 1
    lines[:] = (
        votes[np.minimum(index + reach + 1, first + runs[edge])] - votes[np.maximum(index - reach, first)]
    ).argmax(1)
    return np.repeat(np.unique(labels, return_inverse=True)[1], sizes)


def _describe(ink: Ink, seen: np.ndarray, resolved: np.ndarray) -> tuple[np.ndarray, str, float]:
    """A pen's shade, colour and darkness, from where it shows most fully."""
    exact = bool(resolved.any())
    seen = seen[resolved] if exact else seen
    seen = seen[:: len(seen) // 400 + 1]
    order = np.argsort(seen @ np.ones(3, np.float32), kind="stable")
    colour = seen[order[len(order) // 3]] if exact else seen[order[: len(order) // 3 + 1]].mean(axis=0)
    shade = shades_of(colour[None], exact)[0]
    neutral = np.hypot(*shade[:2]) < _NEUTRAL
    if not exact and not ink.grain:  # hairlines: take the ink as full strength, and the line as finer than it looks
        colour = 255 - (255 - colour) * 255 / max(255 - colour.min(), 1)
    if not exact and neutral:
        colour = np.full(3, 0 if colour.mean() < _BLACK else colour.mean())
    pixel = np.round(colour).astype(np.uint8).reshape(1, 1, 3)
    darkness = 255.0 - lightness(pixel, 255).item()
    if ink.grain:
        darkness = 255.0 - lightness(seen[order[len(order) // 5]].astype(np.uint8).reshape(1, 1, 3), 255).item()
    if ink.light and not neutral:  # light ink keeps its hue, but white is drawn black, since the page will be white
        pixel = cv2.bitwise_not(pixel)
    return shade, "#" + pixel.tobytes().hex(), max(darkness, 1.0)

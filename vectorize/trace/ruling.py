"""Printed ruling and grids: faint, straight, evenly spaced lines all over the page."""

import cv2
import numpy as np

from cloud2curve.trace.paper import darker_than, sample_of

_SIDE = 384  # px of the square in which the ruling's period is looked for
_FEWEST_LINES = 9
_PEAK = 9.0  # how far that period stands out of the others of its length
_COVER = 0.6  # of the page's blocks hold ruling; a grid that someone drew takes less
_BLOCKS = 8  # a side
_LEAST_INKED = 0.015  # of a ruled block
_FAINT = 0.62  # of the ink's darkness; a darker grid was drawn
_FAINT_ALONE = 90  # darkness that counts as faint on a page with no other ink
_MARGIN_ZONE = 0.25  # of the page, at each edge, where a margin may be ruled


def _grid() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    down, across = np.meshgrid(np.fft.fftfreq(_SIDE, 1 / _SIDE), np.arange(_SIDE // 2 + 1), indexing="ij")
    return down.ravel(), across.ravel(), np.hypot(down, across).astype(int).ravel()


_DOWN, _ACROSS, _RING = _grid()


def _directions(darkness: np.ndarray, ceiling: float) -> list[float]:
    """The angles of the families of evenly spaced lines: none, one, or two that cross."""
    height, width = darkness.shape
    factor = max(1, min(height, width) // _SIDE)
    faint = np.minimum(darkness[: height - height % factor, : width - width % factor], np.uint8(ceiling))
    faint = cv2.resize(faint, (width // factor, height // factor), interpolation=cv2.INTER_AREA)
    faint = cv2.resize(faint, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    power = np.abs(np.fft.rfft2(faint - faint.mean())).ravel()
    usual = np.bincount(_RING, power) / np.bincount(_RING)
    standing = np.where((_RING >= _FEWEST_LINES) & (_RING < _SIDE // 2), power / (usual[_RING] + 1e-3), 0)
    angles: list[float] = []
    for at in sorted(np.flatnonzero(standing > _PEAK), key=lambda at: -standing[at])[:40]:
        angle = float(np.arctan2(_DOWN[at] / height, _ACROSS[at] / width) + np.pi / 2)
        if all(abs(np.sin(angle - other)) > 0.9 for other in angles):
            angles.append(angle)
    return angles


def _straight(darkness: np.ndarray, angle: float, length: float, slack: int) -> np.ndarray:
    """The darkness of what runs on for `length` at this angle, straying by at most `slack` pixels."""
    height, width = darkness.shape
    upright = abs(np.sin(angle)) > abs(np.cos(angle))
    slope = np.tan(np.pi / 2 - angle) if upright else np.tan(angle)
    image = darkness.T.copy() if upright else darkness
    height, width = image.shape
    # Shearing lays the lines level, where the filters take the same time at any length.
    shear = np.array([[1, 0, 0], [slope, 1, min(0, -slope * width)]])
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    level = cv2.warpAffine(image, shear, (width, height + int(abs(slope) * width) + 1), flags=flags)
    level = cv2.dilate(level, np.ones((2 * slack + 1, 2 * slack + 3), np.uint8))
    level = cv2.morphologyEx(level, cv2.MORPH_OPEN, np.ones((1, int(length) | 1), np.uint8))
    found = cv2.warpAffine(level, shear, (width, height), flags=cv2.INTER_NEAREST)
    return found.T.copy() if upright else found


def _all_over(darkness: np.ndarray, faintest: float) -> bool:
    """Whether there are lines in most parts of the page."""
    blocks = cv2.resize(darker_than(sample_of(darkness, 256), faintest), (_BLOCKS,) * 2, interpolation=cv2.INTER_AREA)
    return bool((blocks > max(0.3 * blocks.mean(), 255 * _LEAST_INKED)).mean() > _COVER)


def without_ruling(darkness: np.ndarray, strength: float, faintest: float) -> np.ndarray | None:
    """The darkness less the page's ruling, or None if it has none. `faintest` is the least that counts as a line."""
    side = max(darkness.shape)
    if min(darkness.shape) < 8 * _FEWEST_LINES or not _all_over(darkness, faintest):
        return None
    slack = side // 1500 + 1
    ruling, angles = np.zeros_like(darkness), []
    for angle in _directions(darkness, max(0.4 * strength, 2 * faintest)):
        lines = _straight(darkness, angle, side / 24 + 15, slack)
        if _all_over(lines, faintest):
            ruling = cv2.max(ruling, lines)
            angles.append(angle)
    if not angles:
        return None
    usual = float(np.quantile(ruling[::3, ::3][ruling[::3, ::3] > faintest], 0.6))
    # A straight run is only as dark as its palest spot, so the lines are measured again where they lie.
    measured = float(np.quantile(cv2.dilate(darkness, np.ones((3, 3), np.uint8))[ruling >= usual], 0.6))
    others = darkness[darkness > 1.5 * ruling.astype(np.float16) + 2 * faintest]
    ink = float(np.quantile(others, 0.9)) if len(others) > side / 4 else 0.0
    if measured > (_FAINT * ink or _FAINT_ALONE):
        return None
    ruling = np.minimum(ruling, np.uint8(min(1.5 * usual, 255)))
    for angle in angles[0], angles[0] + np.pi / 2:
        upright = abs(np.sin(angle)) > abs(np.cos(angle))
        margin = _straight(darkness, angle, 0.75 * darkness.shape[0 if upright else 1], side // 300 + 1)
        across = margin.T if upright else margin
        across[int(_MARGIN_ZONE * len(across)) : -int(_MARGIN_ZONE * len(across))] = 0
        ruling = cv2.max(ruling, cv2.convertScaleAbs(margin, alpha=1.25))
    # Ink that lies over the ruling is well darker than it, and is left whole.
    over = cv2.compare(darkness, cv2.convertScaleAbs(ruling, alpha=1.5, beta=faintest), cv2.CMP_GT)
    return cv2.copyTo(darkness, over, cv2.subtract(darkness, cv2.convertScaleAbs(ruling, alpha=1.2)))

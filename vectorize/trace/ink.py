"""From a picture to its ink: how dark each pixel is, and which pixels belong to a line."""

from dataclasses import dataclass

import cv2
import numpy as np

from cloud2curve.options import Options
from cloud2curve.trace.paper import (
    LEVEL,
    divide_out_light,
    flat_paper,
    has_light_ink,
    lightness,
    sample_of,
)

MARGIN = 2  # px of blank paper round the ink's image, so that lines on the border have two sides
_FINEST_PEN = 1.7  # px; finer lines are traced at twice the size
_MOST_ENLARGED = 4e6  # px in a picture that may be enlarged
_GRAINY_PEN = 4.2  # px; a photographed line is shrunk to between this and twice this, which averages out its grain
_PEAK_WINDOW = np.ones((5, 5), np.uint8)  # a line's edge is where it has half the darkness found this near


@dataclass(frozen=True)
class Ink:
    darkness: np.ndarray  # uint8 (H, W), 0 on paper; its pixels need not be the picture's
    mask: np.ndarray  # uint8 (H, W), 255 on ink
    tint: np.ndarray  # the picture in even light, with dark ink, on paper of the value `level`
    level: float
    scale: float  # the picture's pixels in one of these
    light: bool  # the ink was lighter than the paper
    grain: float  # the paper's noise beside the ink's darkness; 0 for a drawing made on a computer
    smoothing: int  # passes that a centreline needs
    sure: float  # a mark that is nowhere this dark is dirt
    speck: float  # px; and so is a smaller one

    def to_picture(self, points: np.ndarray) -> np.ndarray:
        return (points - MARGIN) * self.scale


def find_ink(pixels: np.ndarray, options: Options) -> Ink:
    """Pixels are uint8, (H, W) or (H, W, 3)."""
    paper = flat_paper(pixels)
    light = has_light_ink(pixels, paper) if options.polarity == "auto" else options.polarity == "light"
    if light:
        pixels, paper = 255 - pixels, None if paper is None else 255 - paper
    if paper is None or paper.min() < 32:
        return _photographed(pixels, light, options)
    return _drawn(pixels, paper, light, options)


def _histogram(image: np.ndarray) -> np.ndarray:
    return cv2.calcHist([image], [0], None, [256], [0, 256]).ravel()


def _quantile(counts: np.ndarray, share: float) -> float:
    """Of a histogram, taking each value as spread over its bin."""
    total = np.cumsum(counts, dtype=float)
    at = min(int(np.searchsorted(total, share * total[-1])), len(counts) - 1)
    return at + 0.5 - (total[at] - share * total[-1]) / max(counts[at], 1)


def _strength(counts: np.ndarray, floor: float) -> float:
    """How dark the ink is, from a histogram of darkness."""
    floor = min(int(floor) + 1, 255)
    return floor + _quantile(counts[floor:], 0.9) if counts[floor:].any() else 255.0


def _masked(darkness: np.ndarray, faintest: float) -> np.ndarray:
    edge = cv2.convertScaleAbs(cv2.dilate(darkness, _PEAK_WINDOW), alpha=0.499)
    return cv2.compare(darkness, np.maximum(edge, np.uint8(min(faintest, 254)), out=edge), cv2.CMP_GT, dst=edge)


def _pen_width(mask: np.ndarray) -> float:
    """Twice the ink's area over its outline's length."""
    area = cv2.countNonZero(mask)
    if not area or min(mask.shape) < 2:
        return _GRAINY_PEN
    steps = cv2.norm(mask[1:], mask[:-1], cv2.NORM_L1) + cv2.norm(mask[:, 1:], mask[:, :-1], cv2.NORM_L1)
    return 2 * area / max(steps / 255 * np.pi / 4, 1)


def _framed(image: np.ndarray) -> np.ndarray:
    return cv2.copyMakeBorder(image, *[MARGIN] * 4, cv2.BORDER_CONSTANT, value=0)


def _drawn(pixels: np.ndarray, paper: np.ndarray, light: bool, options: Options) -> Ink:
    """Ink on paper of one exact colour."""
    tint = pixels if paper.min() == 255 else cv2.multiply(pixels, np.r_[255 / paper, np.ones(4 - len(paper))])
    darkness = _framed(255 - lightness(tint, 255))
    counts = _histogram(darkness)
    strength = _strength(counts, 3)
    faintest = max(0.11 * strength, 3) / options.sensitivity
    jagged = np.count_nonzero(counts) <= 8  # no grey levels hold the sub-pixel position
    mask, scale = _masked(darkness, faintest), 1.0
    if _pen_width(mask) < _FINEST_PEN and darkness.size < _MOST_ENLARGED:
        inside = darkness[MARGIN:-MARGIN, MARGIN:-MARGIN]
        darkness, scale = _framed(cv2.resize(inside, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)), 0.5
        darkness = (
            _framed(cv2.GaussianBlur(darkness, (0, 0), 0.9)[MARGIN:-MARGIN, MARGIN:-MARGIN]) if jagged else darkness
        )
        mask = _masked(darkness, faintest)
    speck = (options.speck or 0.0) / scale
    return Ink(darkness, mask, tint, 255, scale, light, 0.0, int((5 if jagged else 1) / scale), 1.3 * faintest, speck)


def _darkness(lit: np.ndarray, blur: float) -> tuple[np.ndarray, float, float]:
    """Darkness below the paper's own level, that level, and the deviation of the paper's noise."""
    lit = cv2.GaussianBlur(lit, (5, 5), blur)
    counts = _histogram(sample_of(lit, 256))
    level = max(_quantile(counts, 0.5), 1.0)
    noise = (_quantile(counts, 0.84) - level) * 255 / level  # the light side, which ink doesn't reach
    return cv2.addWeighted(lit, -255 / level, lit, 0, 255), level, max(noise, 0.5)


def _photographed(pixels: np.ndarray, light: bool, options: Options) -> Ink:
    """Ink on real paper, in real light."""
    tint = divide_out_light(pixels)
    full = lightness(tint, LEVEL)
    lit, scale, blur = full, 1.0, 0.9
    for attempt in range(3):  # grain breaks a wide line up, so its width shows only as it is shrunk
        darkness, level, noise = _darkness(lit, blur)
        strength = _strength(_histogram(darkness), 6 * noise + 8)
        pen = _pen_width(cv2.compare(darkness, np.array(max(strength / 2, 4 * noise)), cv2.CMP_GT))
        if attempt == 0 and pen < 3.0 and noise < 0.04 * strength and lit.size < _MOST_ENLARGED:
            scale, lit = 0.5, cv2.resize(full, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        elif attempt < 2 and scale >= 1 and 2 * _GRAINY_PEN <= pen < min(lit.shape) / 30:
            scale = float(int(scale * pen / _GRAINY_PEN))
            lit, blur = cv2.resize(full, None, fx=1 / scale, fy=1 / scale, interpolation=cv2.INTER_AREA), 0.7
        else:
            break
    faintest = max(3.5 * noise, 0.14 * strength, 4) / options.sensitivity
    sure = max(7 * noise, 0.3 * strength, 10) / options.sensitivity
    darkness = _framed(darkness)
    speck = min(0.9 * pen, 5.0) if options.speck is None else options.speck / scale
    grain = min(0.2 + 10 * noise / strength, 1.0)
    return Ink(darkness, _masked(darkness, faintest), tint, level, scale, light, grain, 4, sure, speck)

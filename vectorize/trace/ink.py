"""From a picture to its ink: how dark each pixel is, and which pixels belong to a line."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from cloud2curve.options import Options
from cloud2curve.trace.paper import (
    LEVEL,
    darker_than,
    divide_out_light,
    flat_paper,
    has_light_ink,
    lightness,
    sample_of,
    share_unlike_paper,
    without_colour_if_grey,
)
from cloud2curve.trace.ruling import without_ruling

MARGIN = 2  # px of blank paper round the ink's image, so that lines on the border have two sides
_FINEST_PEN = 1.7  # px; finer lines are traced at twice the size
_MOST_ENLARGED = 4e6  # px in a picture that may be enlarged
_GRAINY_PEN = 4.2  # px; a photographed line is shrunk to between this and twice this, which averages out its grain
_CROWDED = 0.22  # px of outline to a pixel of page; dense sketches have about half of this
_SCENE = 0.39  # of the pixels
_LONGEST_OUTLINE = 3e5  # px; a crowded picture is shrunk to this, so that noise can't take all the memory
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
    crowded: bool = False  # with texture or colour, as a line drawing is not

    def to_picture(self, points: np.ndarray) -> np.ndarray:
        return (points - MARGIN) * self.scale


def find_ink(pixels: np.ndarray, options: Options) -> Ink:
    """Pixels are uint8, (H, W) or (H, W, 3)."""
    pixels = without_colour_if_grey(pixels)
    paper = flat_paper(pixels)
    light = has_light_ink(pixels, paper) if options.polarity == "auto" else options.polarity == "light"
    if light:
        pixels, paper = cv2.bitwise_not(pixels), None if paper is None else 255 - paper
    if paper is None or paper.min() < 32:
        ink = _photographed(pixels, light, options)
    else:
        ink = _drawn(pixels, paper, light, options)
    outline = _outline(ink.mask)
    crowded = outline > _CROWDED * ink.mask.size and min(ink.mask.shape) > 64
    while crowded and outline > _LONGEST_OUTLINE:  # a texture that survives shrinking gets denser
        scale = ink.scale * min(max(np.sqrt(outline / _LONGEST_OUTLINE), 1.2), min(ink.mask.shape) - 2 * MARGIN)
        darkness = _framed(_resized(ink.darkness[MARGIN:-MARGIN, MARGIN:-MARGIN], scale / ink.scale, cv2.INTER_NEAREST))
        ink = replace(ink, darkness=darkness, mask=_masked(darkness, ink.sure / 2, 0), scale=float(scale))
        outline = _outline(ink.mask)
    return replace(ink, crowded=True) if crowded or (ink.grain and _is_a_scene(pixels, ink)) else ink


def _is_a_scene(pixels: np.ndarray, ink: Ink) -> bool:
    """Whether too little of a photo is plain paper for it to be a drawing."""
    other, inked = share_unlike_paper(pixels), (sample_of(ink.darkness, 96) > 20).mean()
    return bool(ink.grain == 1 or other > _SCENE or other + inked > 2 * _SCENE)


def _histogram(image: np.ndarray) -> np.ndarray:
    """Of every row of a small image, and of enough rows of a large one."""
    return cv2.calcHist([image[:: image.size // 300_000 + 1]], [0], None, [256], [0, 256]).ravel()


def _quantile(counts: np.ndarray, share: float) -> float:
    """Of a histogram, taking each value as spread over its bin."""
    total = np.cumsum(counts, dtype=float)
    at = min(int(np.searchsorted(total, share * total[-1])), len(counts) - 1)
    return at + 0.5 - (total[at] - share * total[-1]) / max(counts[at], 1)


def _strength(counts: np.ndarray, floor: float) -> float:
    """How dark the ink is, from a histogram of darkness."""
    start, strength = min(int(floor) + 1, 255), 255.0
    for share in (0.97, 0.95, 0.9):  # rising, since faint texture may outnumber the ink
        if counts[start:].any():
            strength = start + _quantile(counts[start:], share)
            start = max(start, int(0.3 * strength))
    return strength


def _times(image: np.ndarray, factor: float) -> np.ndarray:
    return cv2.convertScaleAbs(image, alpha=factor)


def _masked(darkness: np.ndarray, faintest: float, pale: float) -> np.ndarray:
    """Where the ink is over half as dark as the darkest nearby. Lines paler than `pale` run on into darker ones."""
    peak = cv2.dilate(darkness, _PEAK_WINDOW)
    mask = cv2.compare(darkness, peak // 2, cv2.CMP_GT)
    mask &= darker_than(darkness, faintest)
    crests = cv2.threshold(peak, pale, 255, cv2.THRESH_BINARY_INV)[1]
    crests &= mask
    crests &= darkness
    if crests.max() > 1.5 * faintest:
        level = cv2.dilate(cv2.threshold(crests, 1.5 * faintest, 0, cv2.THRESH_TOZERO)[1], np.ones((7, 7), np.uint8))
        beside_darker = cv2.compare(peak, _times(level, 1.6), cv2.CMP_GT) & darker_than(level, 0)
        mask |= beside_darker & cv2.compare(darkness, level - level // 4, cv2.CMP_GE)
    return mask


def _outline(mask: np.ndarray) -> float:
    """The length of the ink's outline, in pixels."""
    if min(mask.shape) < 2:
        return 0.0
    steps = cv2.norm(mask[1:], mask[:-1], cv2.NORM_L1) + cv2.norm(mask[:, 1:], mask[:, :-1], cv2.NORM_L1)
    return steps / 255 * np.pi / 4


def _pen_width(mask: np.ndarray) -> float:
    outline = _outline(mask)
    return 2 * cv2.countNonZero(mask) / outline if outline else _GRAINY_PEN


def _has_hairlines(mask: np.ndarray) -> bool:
    """Whether the lines are fine on the whole, or a good part of them are, as a comic's lettering is."""
    pen = _pen_width(mask)
    if not _FINEST_PEN <= pen < 2 * _FINEST_PEN:
        return pen < _FINEST_PEN
    return _outline(cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((2, 2), np.uint8))) < 0.85 * _outline(mask)


def _framed(image: np.ndarray) -> np.ndarray:
    return cv2.copyMakeBorder(image, *[MARGIN] * 4, cv2.BORDER_CONSTANT, value=0)


def _resized(image: np.ndarray, scale: float, how: int | None = None) -> np.ndarray:
    how = how if how is not None else cv2.INTER_CUBIC if scale < 1 else cv2.INTER_AREA
    return cv2.resize(image, None, fx=1 / scale, fy=1 / scale, interpolation=how)


def _drawn(pixels: np.ndarray, paper: np.ndarray, light: bool, options: Options) -> Ink:
    """Ink on paper of one exact colour."""
    tint = pixels if paper.min() == 255 else cv2.multiply(pixels, np.r_[255 / paper, np.ones(4 - len(paper))])
    inside = cv2.bitwise_not(lightness(tint, 255))
    counts = _histogram(inside)
    strength = _strength(counts, 3)
    # A scan whose paper was clipped to white, or a JPEG, has a haze round its lines that antialiasing doesn't explain.
    # It fades away, so its commonest level is among its palest; a faint pen's is its own.
    haze = counts[3 : int(0.1 * strength)]
    hazy = haze.sum() > 0.4 * counts[int(0.1 * strength) :].sum() and np.count_nonzero(haze[: haze.argmax()]) < 3
    faintest = max((0.22 if hazy else 0.1) * strength, 3) / options.sensitivity
    pale = counts[3 : int(0.6 * strength)].sum()
    if not options.keep_ruling and pale > max(0.02 * counts.sum(), counts[int(0.6 * strength) :].sum()):
        clear = without_ruling(inside, strength, 3)
        inside = clear if clear is not None and clear.max() > strength / 2 else inside
    jagged = np.count_nonzero(counts) <= 8  # no grey levels hold the sub-pixel position
    darkness, scale = _framed(inside), 1.0
    mask = _masked(darkness, faintest, 0.55 * strength)
    if darkness.size < _MOST_ENLARGED and _has_hairlines(mask):
        inside, scale = _resized(inside, 0.5), 0.5
        darkness = _framed(cv2.GaussianBlur(inside, (0, 0), 0.9) if jagged else inside)
        mask = _masked(darkness, faintest, 0.45 * strength)
    speck = (options.speck or 0.0) / scale
    return Ink(darkness, mask, tint, 255, scale, light, 0.0, int((5 if jagged else 1) / scale), 1.5 * faintest, speck)


def _darkness(lit: np.ndarray, blur: float) -> tuple[np.ndarray, float, float]:
    """Darkness below the paper's own level, that level, and the deviation of the paper's noise."""
    lit = cv2.GaussianBlur(lit, (5, 5), blur)
    counts = _histogram(sample_of(lit, 256))
    # Paper is the commonest level. Its noise is read on the light side, which ink doesn't reach.
    level = max(int(np.convolve(counts[:255], [1, 2, 3, 2, 1], "same").argmax()), 1)
    below = counts[:level].sum() + counts[level] / 2
    noise = (_quantile(counts, (below + 0.68 * (counts.sum() - below)) / counts.sum()) - level) * 255 / level
    return cv2.addWeighted(lit, -255 / level, lit, 0, 255), level, max(noise, 0.5)


def _photographed(pixels: np.ndarray, light: bool, options: Options) -> Ink:
    """Ink on real paper, in real light."""
    tint = divide_out_light(pixels)
    full = lightness(tint, LEVEL)
    lit, scale, blur = full, 1.0, 0.9
    for attempt in range(3):  # grain breaks a wide line up, so its width shows only as it is shrunk
        darkness, level, noise = _darkness(lit, blur)
        strength = _strength(_histogram(darkness), 6 * noise + 8)
        clear = None if options.keep_ruling else without_ruling(darkness, strength, 2.5 * noise + 2)
        if clear is not None:
            darkness, strength = clear, _strength(_histogram(clear), 6 * noise + 8)
        pen = _pen_width(darker_than(darkness, max(strength / 2, 4 * noise)))
        if (
            attempt == 0
            and pen < (4.2 if max(lit.shape) < 600 else 3.0)
            and noise < 0.04 * strength
            and lit.size < _MOST_ENLARGED
        ):
            scale = 0.5
        elif attempt < 2 and scale >= 1 and 2 * _GRAINY_PEN <= pen < min(lit.shape) / 30 and max(lit.shape) > 1000:
            scale, blur = float(int(scale * pen / _GRAINY_PEN)), 0.7
        else:
            break
        lit = _resized(full, scale)
    faintest = max(3.5 * noise, (0.06 if options.keep_ruling else 0.14) * strength, 4) / options.sensitivity
    # Ruled paper is thin, and shows its other side. To keep the ruling is to keep the faintest marks.
    share = 0.12 if options.keep_ruling else 0.3 if clear is None else 0.42
    sure = max(7 * noise, share * strength, 10) / options.sensitivity
    darkness = _framed(darkness)
    speck = min(0.9 * pen, 5.0) if options.speck is None else options.speck / scale
    grain = min(0.2 + 10 * noise / strength, 1.0)
    mask = _masked(darkness, faintest, 0.5 * strength)
    return Ink(darkness, mask, tint, level, scale, light, grain, 4 + int(8 * grain), sure, speck)

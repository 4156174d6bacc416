"""What the page would look like with nothing drawn on it."""

from functools import reduce

import cv2
import numpy as np

LEVEL = 240  # paper's value once the light is divided out; the room above it keeps noise symmetric
_SKETCH_SIDE = 400  # px; light and shadow are estimated at this size or under
_NEARLY = 0.3  # flat paper has few pixels that miss its value by a little, beside those that hit it
_WIDEST_LINE, _WIDEST_SOLID = 1 / 22, 1 / 4  # of the image's longer side
_SOLID = 0.7  # an enclosed patch that passes less than this share of the light is ink, not shadow
_TABLE = 0.42  # and a patch at the border this much darker than the page, in any colour, is not paper at all
_COLOURED = 0.68  # and so is a patch that passes this much less of one colour than of another
_LONG_CONTACT = 0.15  # of the longer side: tables and shadows meet the border for longer than ink does
_TINT_WEIGHT = 0.6  # yellow is nearly as bright as paper, so the darkest channel counts too, at this weight


def sample_of(pixels: np.ndarray, side: int = 128) -> np.ndarray:
    """Evenly spaced pixels, about `side` of them along the longer side."""
    step = (max(pixels.shape[:2]) + side // 2) // side | 1
    height, width = pixels[::step, ::step].shape[:2]
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_NEAREST) if step > 1 else pixels


def darker_than(darkness: np.ndarray, least: float) -> np.ndarray:
    return cv2.threshold(darkness, least, 255, cv2.THRESH_BINARY)[1]


def grey_of(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels


def without_colour_if_grey(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim == 2 or np.ptp(sample_of(pixels, 32), axis=2).any():
        return pixels
    red, green, blue = cv2.split(pixels)
    return pixels if cv2.norm(red, green, cv2.NORM_INF) or cv2.norm(red, blue, cv2.NORM_INF) else green


def lightness(tint: np.ndarray, level: int) -> np.ndarray:
    """One channel in which ink of any colour is darker than paper, which has `level` in every channel of `tint`."""
    if tint.ndim == 2:
        return tint
    red, green, blue = cv2.split(tint)
    darkest = cv2.min(cv2.min(red, green), blue)
    return cv2.min(grey_of(tint), cv2.convertScaleAbs(darkest, alpha=_TINT_WEIGHT, beta=(1 - _TINT_WEIGHT) * level))


def flat_paper(pixels: np.ndarray) -> np.ndarray | None:
    """The paper's colour if it is the same everywhere, as in a drawing made on a computer."""
    sample = sample_of(pixels)
    grey = grey_of(sample)
    counts = np.bincount(grey.ravel(), minlength=256)
    level = int(counts.argmax())
    if counts[level] < 0.85 * grey.size:  # heavy ink may outnumber the paper, but seldom at the border too
        border = np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]])
        outer = int(np.bincount(border).argmax())
        level = outer if counts[outer] > 0.15 * grey.size else level
        away = cv2.absdiff(grey, np.full_like(grey, level))
        window = np.ones((5, 5), np.uint8)
        smooth = cv2.inRange(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, window), np.array(0), np.array(30))
        shade = cv2.erode(cv2.inRange(away, np.array(5), np.array(90)), window) & smooth
        nearly = counts[max(level - 3, 0) : level + 4].sum() - counts[level]
        if nearly > _NEARLY * counts[level] * (2 if level == 255 else 1) or cv2.countNonZero(shade) > 0.01 * grey.size:
            return None
    return sample.reshape(grey.size, -1)[np.argmax(grey == level)]


def has_light_ink(pixels: np.ndarray, paper: np.ndarray | None) -> bool:
    """Whether the lines are lighter than their ground."""
    if paper is not None:
        level = grey_of(paper.reshape(1, 1, 3) if len(paper) == 3 else paper).item()
        return level < 128 if level < 32 or level > 223 else cv2.mean(grey_of(pixels))[0] > level
    grey = grey_of(sample_of(pixels, 160))
    detail = grey.astype(np.float32) - cv2.blur(grey, (11, 11))
    cubes = detail * detail * detail
    lighter = np.maximum(cubes, 0).sum()
    darker = lighter - cubes.sum()
    return bool(lighter > darker * (1.5 if cv2.mean(grey)[0] < 128 else 5))  # glare is light too


def share_unlike_paper(pixels: np.ndarray) -> float:
    """How much of the picture is far from its middling colour."""
    sample = sample_of(pixels, 48)
    colours = sample.reshape(sample.shape[0] * sample.shape[1], -1).T + 8.0
    ratios = colours / np.median(colours, axis=1, keepdims=True)
    least, most = ratios.min(axis=0), ratios.max(axis=0)
    return float(((least < 0.6) | (most > 1.5) | (least < 0.8 * most)).mean())


def _closed(image: np.ndarray, side: float) -> np.ndarray:
    """The image without dark details narrower than `side`. What lies along much of the border is taken to go on."""
    pad, long = 2 * int(side / 2) + 2, int(_LONG_CONTACT * max(image.shape[:2])) | 1
    padded = cv2.copyMakeBorder(image, *[pad] * 4, cv2.BORDER_REPLICATE)
    for strip, edge, shape in (
        (padded[:pad], padded[:1], (1, long)),
        (padded[-pad:], padded[-1:], (1, long)),
        (padded[:, :pad], padded[:, :1], (long, 1)),
        (padded[:, -pad:], padded[:, -1:], (long, 1)),
    ):
        strip[:] = cv2.morphologyEx(edge.copy(), cv2.MORPH_CLOSE, np.ones(shape, np.uint8))
    return cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((pad + 1, pad + 1), np.uint8))[pad:-pad, pad:-pad]


def _along_border(mask: np.ndarray) -> np.ndarray:
    """The parts of a mask that lie along a good stretch of the image's border."""
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    contact = np.bincount(np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]]), minlength=count)
    return (contact > _LONG_CONTACT * max(mask.shape))[labels] & mask


def _is_other(image: np.ndarray, paper: np.ndarray, darker: float) -> np.ndarray:
    """Where the image is darker than a shadow would make the paper, or has another colour."""
    channels = cv2.split(cv2.divide(image, paper, scale=100))
    least, most = reduce(cv2.min, channels), reduce(cv2.max, channels)
    return (least < 100 * darker) | (least < cv2.convertScaleAbs(most, alpha=_COLOURED))


def divide_out_light(pixels: np.ndarray) -> np.ndarray:
    """The image as it would be on even paper of value LEVEL, with any table around the page made paper too."""
    height, width = pixels.shape[:2]
    small = pixels
    while max(small.shape[:2]) > _SKETCH_SIDE and min(small.shape[:2]) > 1:  # halving is OpenCV's fast case
        rows, columns = small.shape[0] // 2, small.shape[1] // 2
        small = cv2.resize(small[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
    side = max(small.shape[:2])
    paper = cv2.max(_closed(small, max(_WIDEST_LINE * side, 24 * side / max(height, width))), np.ones_like(small))
    wide = cv2.resize(_closed(sample_of(paper, side // 3 + 1), _WIDEST_SOLID * side / 3), paper.shape[1::-1])
    square = np.ones((3, 3), np.uint8)
    if (solid := _is_other(paper, wide, _SOLID)).any():
        solid = cv2.dilate((solid & ~_along_border(solid)).view(np.uint8), square, iterations=side // 30 + 1)
        paper = cv2.copyTo(wide, solid, paper.copy())
    page = np.median(sample_of(paper, 32).reshape(-1, paper.size // solid.size), axis=0)
    table = _is_other(paper, np.full_like(paper, page), _TABLE)
    table = _along_border(table) if table.any() else table
    # Eroding first errs on the dark side at a shadow's edge, where paper taken too light would read as a line.
    paper = cv2.resize(cv2.blur(cv2.erode(paper, square), (3, 3)), (width, height))
    even = cv2.divide(pixels, paper, dst=paper, scale=LEVEL)
    if table.any():
        table = cv2.dilate(table.view(np.uint8), square, iterations=4)
        level = np.median(sample_of(even).reshape(-1, len(page)), axis=0)
        even[cv2.resize(table, (width, height), interpolation=cv2.INTER_NEAREST) > 0] = level
    return even

"""Samples of any depth, with or without alpha, as opaque 8-bit pixels."""

import numpy as np
from PIL import Image

from cloud2curve.errors import InputError

_FULL_SCALES = (1, 255, 4095, 65535)  # scanners put 12-bit values in 16-bit files
_SAMPLE_PIXELS = 1 << 18  # enough to choose a ground by
_PALE = 192  # a line with every channel above this is lost on white
_DARK = 96  # and one with every channel below this, on black
_MARKED_SPREAD = 32  # grey levels between a sheet and the marks on it


def from_array(array: np.ndarray) -> np.ndarray:
    """A caller's (H, W) or (H, W, 1 to 4) array as uint8."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (2, 3, 4))) or array.size == 0:
        raise InputError(f"an array must be (height, width) or (height, width, 1 to 4), not {array.shape}")
    if array.dtype.kind not in "buif":
        raise InputError(f"an array must hold numbers, not {array.dtype}")
    return array if array.dtype == np.uint8 else to_bytes_range(array)


def to_bytes_range(samples: np.ndarray) -> np.ndarray:
    """Scale to 0..255 from the least of the usual full scales that holds every sample."""
    low, high = min(float(samples.min()), 0.0), float(samples.max())
    if not np.isfinite(high - low):
        raise InputError("the image holds values that are not finite numbers")
    overshoot = 1.5 if samples.dtype.kind == "f" else 1  # filtering leaves floats a little past their scale
    full = next((scale for scale in _FULL_SCALES if high - low <= scale * overshoot), high - low)
    scaled = samples.astype(np.float32)
    scaled -= low
    scaled *= 255 / max(full, high - low)
    return np.rint(scaled, out=scaled).astype(np.uint8)


def flatten_alpha(samples: np.ndarray) -> np.ndarray:
    """Lay (H, W, 2) or (H, W, 4) samples on a ground that their lines show against. Others pass through."""
    if samples.ndim == 2 or samples.shape[2] == 3:
        return samples
    if samples[..., -1].min() == 255:
        return samples[..., 0] if samples.shape[2] == 2 else samples[..., :3]
    layer = Image.fromarray(samples)
    ground = Image.new(layer.mode.removesuffix("A"), layer.size, _ground(samples))
    ground.paste(layer, mask=layer)
    return np.array(ground)


def _ground(samples: np.ndarray) -> tuple[int, ...]:
    alpha = samples[..., -1]
    visible = samples[alpha > alpha.max() // 2]
    colours = visible[:: len(visible) // _SAMPLE_PIXELS + 1, :-1]
    channels = colours.shape[1]
    if len(visible) > alpha.size / 2 and np.ptp(colours, axis=0).max() > _MARKED_SPREAD:
        return tuple(int(level) for level in np.median(colours, axis=0))  # a sheet with clear edges: extend it
    pale, dark = np.sum(colours.min(axis=1) > _PALE), np.sum(colours.max(axis=1) < _DARK)
    # Pale areas beside dark lines are the insides of shapes, not lines.
    return (0 if pale > len(colours) / 10 and dark < len(colours) / 100 else 255,) * channels

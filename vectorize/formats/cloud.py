"""A point cloud as CSV."""

import math

import numpy as np
import orjson


def to_csv(cloud: np.ndarray) -> bytes:
    """A header, then x, y and width for each of the (n, 3) points. There is no seal: CSV has no place for one."""
    decimals = max(3, 5 - math.floor(math.log10(np.abs(cloud).max(initial=0) or 1)))  # six figures or more
    rows = orjson.dumps(np.ascontiguousarray(cloud, float).round(decimals), option=orjson.OPT_SERIALIZE_NUMPY)
    return b"x,y,width\n" + (rows[2:-2].replace(b"],[", b"\n") + b"\n" if len(cloud) else b"")

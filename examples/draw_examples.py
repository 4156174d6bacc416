"""Draw the example files, whose strokes are all written out here: python examples/draw_examples.py [FOLDER]"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.interpolate import make_interp_spline

from cloud2curve.curves.raster import draw_lines

Lines = list[np.ndarray]

random = np.random.default_rng(0)


def through(*xy: float) -> np.ndarray:
    """A smooth line through the points x0, y0, x1, y1, ..."""
    points = np.reshape(xy, (-1, 2)).astype(float)
    along = np.r_[0, np.cumsum(np.sqrt(np.hypot(*np.diff(points, axis=0).T)))]
    return make_interp_spline(along, points, k=min(3, len(points) - 1))(np.linspace(0, along[-1], 12 * len(points)))


def joined(*parts: np.ndarray) -> np.ndarray:
    """Lines drawn without lifting the pen, with a corner between each two."""
    return np.concatenate(parts)


def ring(x: float, y: float, radius: float) -> np.ndarray:
    turn = np.linspace(0, 2 * np.pi, 72)
    return np.c_[x + radius * np.cos(turn), y + radius * np.sin(turn)]


def sun(x: float, y: float, radius: float) -> Lines:
    rays = [np.array([np.cos(turn), np.sin(turn)]) for turn in np.arange(9) * 2 * np.pi / 9 + 0.2]
    return [ring(x, y, radius), *(through(*((x, y) + 1.35 * radius * r), *((x, y) + 1.9 * radius * r)) for r in rays)]


def cat() -> Lines:
    head = joined(
        through(178, 150, 172, 105, 180, 62),
        through(180, 62, 214, 82, 240, 112),
        through(240, 112, 280, 106, 320, 112),
        through(320, 112, 346, 82, 380, 62),
        through(380, 62, 388, 105, 382, 150),
        through(382, 150, 398, 210, 360, 272, 280, 294, 200, 272, 162, 210, 178, 150),
    )
    whiskers = [(218, 222, 160, 204, 104, 202), (218, 240, 165, 246, 114, 270)]
    return [
        head,
        ring(236, 180, 13),
        ring(324, 180, 13),
        joined(through(266, 212, 294, 212), through(294, 212, 280, 230), through(280, 230, 266, 212)),
        joined(through(246, 248, 266, 254, 280, 230), through(280, 230, 294, 254, 314, 248)),
        *(through(*whisker) for whisker in whiskers),
        *(through(*whisker) * (-1, 1) + (560, 0) for whisker in whiskers),
        through(212, 279, 176, 360, 178, 440, 280, 470, 382, 440, 384, 360, 348, 279),
        through(252, 370, 250, 420, 254, 468),
        through(308, 370, 310, 420, 306, 468),
        through(382, 440, 450, 440, 492, 380, 470, 310, 498, 262),
        ring(610, 420, 52),
        through(572, 384, 612, 410, 640, 462),
        through(600, 369, 636, 396, 657, 442),
        through(560, 434, 520, 480, 470, 500, 452, 478, 482, 476, 490, 510, 420, 530, 330, 516),
    ]


def boat() -> Lines:
    hull = joined(through(150, 400, 530, 400), through(530, 400, 490, 460, 440, 490), through(440, 490, 230, 490))
    return [
        joined(hull, through(230, 490, 180, 455, 150, 400)),
        through(330, 400, 330, 70),
        joined(
            through(350, 100, 450, 220, 500, 365), through(500, 365, 350, 365), through(350, 365, 372, 230, 350, 100)
        ),
        joined(through(310, 140, 180, 365), through(180, 365, 310, 365), through(310, 365, 310, 140)),
    ]


def waves() -> Lines:
    x = np.linspace(0, 1, 160)
    spans = ((70, 600, 470), (130, 480, 535))
    return [np.c_[left + span * x, y + 11 * np.sin(span * x / 17)] for left, span, y in spans]


def flower() -> Lines:
    turn = np.linspace(0, np.pi, 240)
    petals = 110 * np.sin(5 * turn)[:, None] * np.c_[np.cos(turn), np.sin(turn)] * (1, -1) + (200, 150)
    leaf = joined(through(204, 370, 240, 310, 300, 290), through(300, 290, 270, 350, 204, 370))
    return [petals, through(200, 150, 194, 280, 210, 440), leaf]


def coverage(lines: Lines, shape: tuple[int, int], width: float) -> np.ndarray:
    return draw_lines(lines, shape, width) / 255


def notebook_photo() -> np.ndarray:
    """Two pens on ruled paper, under a lamp."""
    shape = height, width = 720, 960
    pixels = np.full((*shape, 3), (0.96, 0.94, 0.87))
    ruling = [through(0, y, width, y + 9) for y in range(30, height, 44)]
    layers = (
        (ruling, 1.2, (0.80, 0.87, 0.96)),
        ([1.2 * line for line in boat() + sun(660, 130, 42)], 4.0, (0.80, 0.16, 0.14)),
        ([1.2 * line for line in waves()], 3.2, (0.12, 0.24, 0.68)),
    )
    for lines, pen, colour in layers:
        pixels *= 1 - coverage(lines, shape, pen)[..., None] * (1 - np.array(colour))
    y, x = np.mgrid[:height, :width]
    pixels *= (0.58 + 0.42 * np.exp(-((x - 700) ** 2 + (y - 150) ** 2) / 650**2))[..., None]
    return cv2.GaussianBlur(pixels, (0, 0), 0.8) + random.normal(0, 0.012, (*shape, 1))


def doodle(word: str, lines: Lines) -> str:
    """A row of raw Quick, Draw! ndjson: whole pixels, and the time of each."""
    strokes, start = [], 0
    for line in lines:
        xs, ys = np.rint(line + random.normal(0, 0.3, line.shape)).astype(int).T.tolist()
        strokes.append([xs, ys, [start + 17 * step for step in range(len(xs))]])
        start += 17 * len(xs) + 300
    return json.dumps({"word": word, "drawing": strokes}, separators=(",", ":")) + "\n"


def to_image(levels: np.ndarray) -> Image.Image:
    return Image.fromarray(np.rint(255 * levels.clip(0, 1)).astype(np.uint8))


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    folder.mkdir(parents=True, exist_ok=True)
    to_image(1 - coverage(cat() + sun(600, 120, 38), (580, 720), 4.0)).save(folder / "drawing.png", optimize=True)
    to_image(notebook_photo()).save(folder / "photo.jpg", quality=82)
    doodles = {"cat": cat()[:9], "sailboat": boat(), "flower": flower(), "sun": sun(200, 200, 80)}
    (folder / "doodles.ndjson").write_text("".join(doodle(*row) for row in doodles.items()), newline="\n")

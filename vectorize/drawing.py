"""The values that stages hand on."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

BLACK = "#000000"


@dataclass(frozen=True, eq=False)
class Stroke:
    """One movement of the pen: Bézier curves end to end, each starting at the last point of the one before."""

    points: np.ndarray  # (1 + sum(degrees), 2) control points, x then y
    degrees: tuple[int, ...]  # one a curve; none for a dot
    width: float = 1.0
    colour: str = BLACK
    closed: bool = False  # the last point is the first

    def curves(self) -> Iterator[np.ndarray]:
        """Each curve's control points, (degree + 1, 2)."""
        start = 0
        for degree in self.degrees:
            yield self.points[start : start + degree + 1]
            start += degree


@dataclass(frozen=True, eq=False)
class Fill:
    """A solid area: its outline, then the outlines of its holes."""

    rings: list[Stroke]
    colour: str = BLACK


@dataclass(frozen=True)
class Page:
    """The rectangle that a drawing lies in, in the drawing's units."""

    width: float
    height: float
    left: float = 0.0
    top: float = 0.0
    millimetres: tuple[float, float] | None = None  # the real width and height, where they are known


@dataclass(frozen=True, eq=False)
class Drawing:
    """Strokes and fills on a page, in the order that a pen should draw them."""

    strokes: list[Stroke]
    page: Page
    fills: list[Fill] = field(default_factory=list)
    notes: tuple[str, ...] = ()  # what the user should know about this result, such as that the page was blank
    decimals: int = 2  # how many places of a coordinate are worth writing

    @property
    def point_count(self) -> int:
        """Control points, in strokes and in the outlines of fills."""
        rings = [ring for fill in self.fills for ring in fill.rings]
        return sum([len(stroke.points) for stroke in self.strokes + rings])

    # The writers build on this module, so these conveniences import them only when called.

    def to_svg(self) -> str:
        from cloud2curve.formats.svg import to_svg

        return to_svg(self).decode()

    def to_json(self) -> str:
        from cloud2curve.formats.records import to_json

        return to_json(self).decode()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write JSON if `path` ends in .json, and otherwise SVG, replacing the file whole."""
        from cloud2curve.formats.files import has_suffix, write_whole

        write_whole(path, (self.to_json() if has_suffix(path, (".json",)) else self.to_svg()).encode())

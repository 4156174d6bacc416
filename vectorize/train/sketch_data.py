"""Labelled drawings from every kind of file that the whole-sketch model learns from."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cloud2curve.errors import InputError, OptionError
from cloud2curve.formats.bitmaps import BITMAP_SUFFIXES, is_bitmaps, is_labels, read_bitmaps
from cloud2curve.formats.files import IMAGE_SUFFIXES, SKETCH_SUFFIXES, PathLike, find_files, has_suffix
from cloud2curve.formats.images import Picture, read_pictures
from cloud2curve.formats.sketches import Sketch, read_sketches
from cloud2curve.sketch.clouds import cloud_of
from cloud2curve.sketch.segments import segment

Data = PathLike | Iterable[PathLike]

_SUFFIXES = (*SKETCH_SUFFIXES, *BITMAP_SUFFIXES, *IMAGE_SUFFIXES)
_OWN_OUTPUTS = (".log.ndjson", ".samples.png")
_NAMES_SHOWN = 12


class Specimen(NamedTuple):
    label: str
    source: Picture | Sketch
    ink: list[np.ndarray]  # a sketch's strokes, or a dot for each point of a picture's cloud

    def strokes(self) -> list[np.ndarray]:
        """As drawn, or as clustering finds them."""
        return self.ink if isinstance(self.source, Sketch) else segment(np.concatenate(self.ink))

    def stored_points(self) -> list[int]:
        return [len(stroke) for stroke in self.ink] if isinstance(self.source, Sketch) else []


def read_specimens(
    data: Data,
    classes: Iterable[str] = (),
    limit: int | None = None,
    on_read: Callable[[int, int], None] | None = None,
) -> Iterator[Specimen]:
    """The drawings of `classes`, or of all, up to `limit` of each. `on_read` is told how many were kept and blank."""
    if limit is not None and limit < 1:
        raise OptionError(f"--limit must be at least 1, not {limit}")
    wanted = set(classes)
    seen: set[str] = set()
    kept: Counter[str] = Counter()
    blank = 0
    for path in _files(data):
        for label, source in _labelled(path):
            seen.add(label)
            if (wanted and label not in wanted) or kept[label] == limit:
                continue
            ink = source.strokes if isinstance(source, Sketch) else list(cloud_of(source).points[:, None])
            if ink and np.ptp(np.concatenate(ink), axis=0).any():
                kept[label] += 1
                yield Specimen(label, source, ink)
            else:
                blank += 1
            if on_read:
                on_read(kept.total(), blank)
    if missing := wanted - seen:
        shown = ", ".join(sorted(seen)[:_NAMES_SHOWN]) + (", ..." if len(seen) > _NAMES_SHOWN else "")
        raise InputError(f"the data has no class {', '.join(sorted(missing))}; its classes are: {shown or 'none'}")
    if not kept.total():
        raise InputError(f"all {blank} drawings are blank or a single dot" if blank else "the data holds no drawings")


def _files(data: Data) -> list[Path]:
    files = []
    for path in map(Path, [data] if isinstance(data, str | os.PathLike) else data):
        if path.is_dir():
            found = [file for file in find_files(path, _SUFFIXES) if not has_suffix(file, _OWN_OUTPUTS)]
            if not found:
                raise InputError(f"{path}: no sketch files, bitmap files or images in this folder")
            files += found
        elif not path.exists():
            raise InputError(f"{path}: no such file or folder")
        elif not has_suffix(path, _SUFFIXES):
            raise InputError(f"{path}: not an ndjson, .bin, .npz, .npy, IDX or image file")
        else:
            files.append(path)
    drawings = [file for file in dict.fromkeys(files) if not is_labels(file)]
    if files and not drawings:
        raise InputError(f"{files[0]}: holds labels; name the file of images beside it")
    return drawings


def _labelled(path: Path) -> Iterator[tuple[str, Picture | Sketch]]:
    """A class is a row's word, a label, an image's folder, or else the file's name."""
    stem = path.name.partition(".")[0]
    if is_bitmaps(path):
        images, labels = read_bitmaps(path)
        for number, image in enumerate(images):
            picture = next(read_pictures(np.array(image), f"{path}, image {number + 1}"))
            yield stem if labels is None else str(labels[number]), picture
    elif has_suffix(path, IMAGE_SUFFIXES):
        yield from ((path.absolute().parent.name, picture) for picture in read_pictures(path))
    else:
        yield from ((str(sketch.fields.get("word") or stem), sketch) for sketch in read_sketches(path))

"""Sketches and photos by class, as the backbone's features. Whatever has been read once comes from the cache."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cloud2curve.errors import InputError, OptionError
from cloud2curve.formats.files import (
    IMAGE_SUFFIXES,
    NDJSON_SUFFIXES,
    SKETCH_SUFFIXES,
    PathLike,
    find_files,
    has_suffix,
    open_input,
)
from cloud2curve.formats.images import read_pictures
from cloud2curve.formats.sketches import Sketch, read_sketches
from cloud2curve.search.backbone import BATCH, FEATURE_TYPE, PHRASE, Backbone
from cloud2curve.search.index import check_folder, update_index
from cloud2curve.search.queries import lines_of
from cloud2curve.search.rendering import RENDERINGS, Rendering, render
from cloud2curve.search.settings import Listener
from cloud2curve.search.store import open_store

ByClass = dict[str, np.ndarray]  # (N, D) features for each class name
Example = Sketch | Path  # known strokes, or an image of a drawing

_SKETCH_FOLDERS = ("sketch", "sketches", "png")  # as Sketchy and TU-Berlin name them
_PHOTO_FOLDERS = ("photo", "photos", "images", "imageresized")


def class_name(text: str) -> str:
    """One spelling, so that the folder `Sea_Turtle` is the class "sea turtle"."""
    return " ".join(text.casefold().replace("_", " ").replace("-", " ").split())


def excluded_classes(exclude: Iterable[str]) -> set[str]:
    """Each entry is a class, or a folder whose subfolders are named for classes."""
    classes = set()
    for entry in exclude:
        if os.path.isdir(entry):
            check_folder(entry)
            classes |= {class_name(path.name) for path in Path(entry).iterdir() if path.is_dir()}
        elif Path(entry).name != entry:
            raise InputError(f"--exclude {entry}: no such folder")
        classes.add(class_name(Path(entry).name))
    return classes


@dataclass(frozen=True)
class DataSet:
    sketches: list[Path]  # files and folders
    photos: Path

    @classmethod
    def at(cls, data: Sequence[PathLike]) -> DataSet:
        """From SKETCHES... PHOTOS, or from one folder that holds both."""
        paths = [Path(path) for path in data]
        if missing := [path for path in paths if not path.exists()]:
            raise InputError(f"{missing[0]}: no such file or folder")
        if len(paths) == 1 and paths[0].is_dir():
            check_folder(paths[0])
            inside = {path.name.lower(): path for path in paths[0].iterdir()}
            sketches, photos = (
                [inside[n] for n in names if n in inside] for names in (_SKETCH_FOLDERS, _PHOTO_FOLDERS)
            )
            paths = [sketches[0], photos[0]] if sketches and photos else []
        if len(paths) < 2:
            raise OptionError("give the sketches and then the photos, or one folder that holds sketch/ and photo/")
        if _holds_sketches(paths[-1]) and not _holds_sketches(paths[0]):
            paths = [*paths[1:], paths[0]]
        check_folder(paths[-1])
        return cls(paths[:-1], paths[-1])

    def photo_classes(self) -> set[str]:
        return {_folder_class(path) for path in find_files(self.photos, IMAGE_SUFFIXES, lambda _: None)}

    def examples(self, wanted: Callable[[str], bool], limit: int | None) -> dict[str, list[Example]]:
        """The first `limit` sketches of each wanted class, with the classes in order."""
        found: dict[str, list[Example]] = defaultdict(list)
        for source in self.sketches:
            for path in find_files(source, IMAGE_SUFFIXES + NDJSON_SUFFIXES) if source.is_dir() else [source]:
                for name, example in _labelled(path, source):
                    if wanted(name) and len(found[name]) != limit:
                        found[name].append(example)
                    elif name == _file_class(path):  # a class's own file, which may be very long, holds no other
                        break
        return dict(sorted(found.items()))

    def photo_features(self, backbone: Backbone, listener: Listener) -> ByClass:
        index = update_index(self.photos, backbone, listener)
        numbers = defaultdict(list)
        for number, name in enumerate(index.names):
            numbers[_folder_class(self.photos / name)].append(number)
        return {name: index.features[numbers[name]] for name in sorted(numbers)}


def sketch_features(
    examples: dict[str, list[Example]], backbone: Backbone, listener: Listener, *, as_queries: bool
) -> ByClass:
    """A query is the mean of all its renderings. A training sketch takes one, in turn, for a third of the cost."""
    features: dict[str, list[np.ndarray]] = defaultdict(list)
    jobs = [(name, number, example) for name, members in examples.items() for number, example in enumerate(members)]
    step = 1 if as_queries else BATCH
    with open_store(backbone.fingerprint) as store:
        for start in range(0, len(jobs), step):
            keys = []
            pictures: dict[bytes, np.ndarray] = {}
            for name, number, example in jobs[start : start + step]:
                renderings = RENDERINGS if as_queries else [RENDERINGS[number % len(RENDERINGS)]]
                try:
                    own = {sketch_key(example, rendering): rendering for rendering in renderings}
                    if not all(map(store.example, own)):
                        lines = _lines(example)
                        pictures |= {key: render(lines, rendering) for key, rendering in own.items()}
                    keys.append((name, own))
                except InputError as error:
                    listener.passed_over(str(error))
            if pictures:
                store.put_examples(
                    zip(pictures, map(bytes, backbone.embed_pictures([*pictures.values()])), strict=True)
                )
            for name, own in keys:
                rows = [np.frombuffer(store.example(key), FEATURE_TYPE) for key in own]
                features[name].append(np.stack(rows).astype(np.float32).mean(axis=0))
            listener.advance("Reading sketches", min(start + step, len(jobs)), len(jobs))
    return {name: np.stack(rows) for name, rows in features.items()}


def name_features(classes: Sequence[str], backbone: Backbone) -> np.ndarray:
    """(classes, D)."""
    phrases = [PHRASE.format(name).encode(errors="replace") for name in classes]
    with open_store(backbone.fingerprint) as store:
        if new := [phrase for phrase in phrases if not store.example(phrase)]:
            features = backbone.embed_texts([phrase.decode() for phrase in new])
            store.put_examples(zip(new, map(bytes, features), strict=True))
        return np.stack([np.frombuffer(store.example(phrase), FEATURE_TYPE) for phrase in phrases])


def sketch_key(example: Example, rendering: Rendering) -> bytes:
    digest = hashlib.sha256(repr(rendering).encode())
    if isinstance(example, Sketch):
        for line in example.strokes:
            digest.update(len(line).to_bytes(8) + line.tobytes())
    else:
        with open_input(example) as file:
            digest.update(file.read())
    return digest.digest()


def _lines(example: Example) -> list[np.ndarray]:
    lines = lines_of(example if isinstance(example, Sketch) else next(read_pictures(example)))
    if not lines:
        raise InputError(f"{example}: the drawing is blank")
    return lines


def _labelled(path: Path, source: Path) -> Iterator[tuple[str, Example]]:
    """An image's class is its folder's name. A row's is its "word", or else its subfolder's name, or its file's."""
    if not has_suffix(path, SKETCH_SUFFIXES):
        yield _folder_class(path), path
        return
    otherwise = _file_class(path) if source in (path, path.parent) else _folder_class(path)
    for sketch in read_sketches(path):
        if sketch.strokes:
            yield class_name(str(sketch.fields.get("word") or otherwise)), sketch


def _folder_class(path: Path) -> str:
    return class_name(path.absolute().parent.name)


def _file_class(path: Path) -> str | None:
    return class_name(path.name.partition(".")[0]) if has_suffix(path, SKETCH_SUFFIXES) else None


def _holds_sketches(path: Path) -> bool:
    if not path.is_dir():
        return has_suffix(path, SKETCH_SUFFIXES)
    return path.name.lower() in _SKETCH_FOLDERS or any(find_files(path, NDJSON_SUFFIXES, lambda _: None))

"""`c2c evaluate sketch`: the paper's Table 1 and Figure 8, for any checkpoint."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cloud2curve.api import model_kind, to_drawing
from cloud2curve.curves.polyline import length
from cloud2curve.curves.raster import draw_lines
from cloud2curve.drawing import Drawing
from cloud2curve.errors import InputError
from cloud2curve.formats.files import PathLike
from cloud2curve.formats.images import Picture
from cloud2curve.formats.sketches import polylines
from cloud2curve.options import Options
from cloud2curve.sketch.generation import generate
from cloud2curve.sketch.trained import Trained
from cloud2curve.train.sketch_data import Data, Specimen, read_specimens
from cloud2curve.train.sketch_judge import Judge, train_judge
from cloud2curve.train.sketch_measures import Lines, frechet_distance, longer_side, mean_distance, stroke_loss

VERSION = 1
LEAST_DRAWINGS = 4
IMAGE_SIDE, IMAGE_MARGIN, IMAGE_PEN = 256, 24, 3.0  # px, for the image that a sketch is given as
JUDGE_LIMIT = 2000  # drawings of a class to train the classifier on
LENGTH_BINS = 5
LEAST_FOR_FID = 10
STROKE_EDGES = np.arange(0.5, 31)  # the last bin of each histogram takes everything beyond
SKETCH_EDGES = np.arange(0, 201, 10)

OnProgress = Callable[[str, float], None]


class Made(NamedTuple):
    lines: Lines
    points: list[int]  # stored for each stroke


def evaluate_sketch(
    data: Data,
    model: str = "doodle",
    *,
    classes: Iterable[str] = (),
    limit: int | None = 100,
    refine: bool = True,
    classifier_data: Data = (),
    classifier: PathLike | None = None,
    device: str = "auto",
    on_progress: OnProgress | None = None,
) -> dict[str, Any]:
    """Figures for the real drawings, and for those that the model vectorizes, refines and generates.

    Where `data` has some of the model's classes, and `classes` is empty, its other classes are left out.
    The classifier is read from `classifier` if that exists. Otherwise it is trained, and kept there if that is given:
    on `classifier_data`, or else on every other drawing of `data`, which are then left out of the evaluation.
    """
    classes, tell = list(classes), on_progress or (lambda stage, share: None)
    options = Options(model=str(model), device=device)
    known = Trained.load(options.model, device).classes if model_kind(options.model) == "sketch" else []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(classifier or Path(scratch, "classifier"))
        halved = not classifier_data and not path.exists()
        specimens = list(read_specimens(data, classes, limit and limit * (1 + halved)))
        specimens = [specimen for specimen in specimens if classes or specimen.label in known] or specimens
        if len(specimens) < LEAST_DRAWINGS * (1 + halved):
            raise InputError(
                f"evaluating needs {LEAST_DRAWINGS * (1 + halved)} drawings, and the data has {len(specimens)}"
            )
        if not path.exists():
            lessons: Iterable[Specimen]
            if halved:
                specimens.sort(key=lambda specimen: specimen.label)
                lessons, specimens = specimens[::2], specimens[1::2]
            else:
                lessons = read_specimens(classifier_data, {specimen.label for specimen in specimens}, JUDGE_LIMIT)
            train_judge(lessons, path, device, lambda report: tell("training the classifier", report.progress))
        judge = Judge(path)
    table = _Table(specimens, judge)
    rows = {"real": table.row([Made(s.ink, s.stored_points()) for s in specimens])}
    for name in ("vectorized", "refined")[: 1 + bool(refine and known)]:
        rows[name] = table.vectorized(options.but(refine=name == "refined"), partial(tell, name))
    if set(table.labels) <= set(known):
        rows["generated"] = table.generated(options)
    return {"version": VERSION, "drawings": len(specimens), "classes": sorted(set(table.labels.tolist())), "rows": rows}


def as_image(specimen: Specimen) -> tuple[Picture, Callable[[Lines], Lines]]:
    """A specimen as a picture, and the way from that picture's pixels back to the specimen's coordinates."""
    if isinstance(specimen.source, Picture):
        return specimen.source, lambda lines: lines
    scale = IMAGE_SIDE / longer_side(specimen.ink)
    origin = np.concatenate(specimen.ink).min(0) - IMAGE_MARGIN / scale
    side = IMAGE_SIDE + 2 * IMAGE_MARGIN
    ink = draw_lines([(line - origin) * scale for line in specimen.ink], (side, side), IMAGE_PEN)
    return Picture(255 - ink), lambda lines: [line / scale + origin for line in lines]


def _made(drawing: Drawing) -> Made:
    """A filled area counts by its outline."""
    strokes = drawing.strokes + [ring for fill in drawing.fills for ring in fill.rings]
    return Made(polylines(Drawing(strokes, drawing.page)), [len(stroke.points) for stroke in strokes])


def _ink_length(lines: Lines) -> float:
    return sum(map(length, lines)) / (longer_side(lines) or 1)


class _Table:
    """Rows of figures, each for one drawing made for each specimen."""

    def __init__(self, specimens: list[Specimen], judge: Judge) -> None:
        self.specimens, self.judge = specimens, judge
        self.labels = np.array([specimen.label for specimen in specimens])
        if unknown := set(self.labels.tolist()) - set(judge.classes):
            raise InputError(f"the classifier wasn't trained on {', '.join(sorted(unknown))}")
        self.strokes = [specimen.strokes() for specimen in specimens]
        self.lengths = np.array([_ink_length(strokes) for strokes in self.strokes])
        self.edges = np.quantile(self.lengths, np.arange(1, LENGTH_BINS) / LENGTH_BINS)
        guesses, self.features = judge([specimen.ink for specimen in specimens])
        self.accuracy = float((guesses == self.labels).mean())

    def vectorized(self, options: Options, on_progress: Callable[[float], None]) -> dict[str, Any]:
        made, distances, losses = [], [], []
        for specimen, strokes in zip(self.specimens, self.strokes, strict=True):
            picture, back = as_image(specimen)
            made.append(_made(to_drawing(picture, options)))
            lines = back(made[-1].lines) or [np.concatenate(specimen.ink).mean(0, keepdims=True)]
            distances.append(mean_distance(specimen.ink, lines))
            losses.append(stroke_loss(strokes, lines))
            on_progress(len(made) / len(self.specimens))
        return {"distance": float(np.mean(distances)), "test_loss": float(np.mean(losses))} | self.row(made)

    def generated(self, options: Options) -> dict[str, Any]:
        made: dict[int, Made] = {}
        apart = []
        for label in np.unique(self.labels).tolist():
            places = np.flatnonzero(self.labels == label).tolist()
            for place in places:
                made[place] = _made(generate(label, count=1, seed=place, model=options.model, device=options.device)[0])
            apart += [mean_distance(made[a].lines, made[b].lines) for a, b in pairwise(places)]
        ordered = [made[place] for place in sorted(made)]
        lengths = np.array([_ink_length(each.lines) for each in ordered])
        return {"diversity": float(np.mean(apart)) if apart else None} | self.row(ordered, lengths)

    def row(self, made: Sequence[Made], lengths: np.ndarray | None = None) -> dict[str, Any]:
        guesses, features = self.judge([each.lines for each in made])
        right = guesses == self.labels
        real_bins = self.edges.searchsorted(self.lengths)
        bins = real_bins if lengths is None else self.edges.searchsorted(lengths)
        by_length = [
            {
                "length": float(np.median(self.lengths[real_bins == number])),
                "accuracy": float(right[bins == number].mean()),
                "fid": _fid(self.features[real_bins == number], features[bins == number]),
            }
            for number in np.intersect1d(bins, real_bins)
        ]
        strokes, sketches = [count for each in made for count in each.points], [sum(each.points) for each in made]
        return {
            "accuracy": float(right.mean()),
            "accuracy_ratio": float(right.mean() / self.accuracy) if self.accuracy else None,
            "fid": _fid(self.features, features),
            "points_per_stroke": float(np.mean(strokes)) if strokes else None,
            "points_per_sketch": float(np.mean(sketches)) if strokes else None,
            "accuracy_by_class": {
                label: float(right[self.labels == label].mean()) for label in sorted(set(self.labels.tolist()))
            },
            "by_length": by_length,
            "stroke_histogram": _histogram(strokes, STROKE_EDGES),
            "sketch_histogram": _histogram(sketches if strokes else [], SKETCH_EDGES),
        }


def _fid(real: np.ndarray, made: np.ndarray) -> float | None:
    return frechet_distance(real, made) if min(len(real), len(made)) >= LEAST_FOR_FID else None


def _histogram(values: list[int], edges: np.ndarray) -> dict[str, list[float]]:
    counts = np.histogram(np.minimum(values, edges[-1]), edges)[0]
    return {"edges": edges.tolist(), "shares": (counts / max(len(values), 1)).round(4).tolist()}

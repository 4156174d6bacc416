"""`c2c generate` and `c2c interpolate`: drawings from latent vectors."""

from pathlib import Path
from typing import Any

import numpy as np

from cloud2curve.drawing import Drawing, Page
from cloud2curve.errors import OptionError, OutputError
from cloud2curve.formats.checkpoint import Source
from cloud2curve.formats.files import PathLike, write_whole
from cloud2curve.formats.seal import check_replaceable
from cloud2curve.formats.svg import to_svg
from cloud2curve.sketch.checks import MOST_DRAWINGS, TEMPERATURE, check_range
from cloud2curve.sketch.clouds import read_cloud
from cloud2curve.sketch.inference import drawing_of
from cloud2curve.sketch.pieces import Frame
from cloud2curve.sketch.sheet import contact_sheet, trace_curves
from cloud2curve.sketch.trained import Trained

SIDE = 256.0  # of a generated drawing's page
MARGIN = 8.0
PEN = 2.0
LIKE_SPREAD = 0.5  # of a mixture component's deviations: enough to vary a drawing, and still be like it


def generate(
    class_name: str | None = None,
    *,
    like: Any = None,
    count: int = 10,
    seed: int = 0,
    temperature: float = TEMPERATURE,
    model: Source = "doodle",
    device: str = "auto",
) -> list[Drawing]:
    """Sample drawings of a class, or like an image or sketch, or else of each of the model's classes in turn."""
    if class_name is not None and like is not None:
        raise OptionError("give --class or --like, not both")
    check_range("-n", count, 1, MOST_DRAWINGS)
    check_range("--seed", seed, 0, 2**63 - 1)
    check_range("--temperature", temperature, 0, 5)
    trained = Trained.load(model, device)
    labels = range(len(trained.classes)) if class_name is None else [_label(trained, class_name)]
    posterior = None if like is None else _encode(trained, like)
    drawings = []
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        if posterior is None:
            latent = trained.mixture.sample(labels[number % len(labels)], temperature, rng)
        else:
            mean, deviation = posterior
            latent = mean + temperature * deviation * rng.standard_normal(len(mean))
            latent += temperature * LIKE_SPREAD * trained.mixture.variation(mean, rng)
        drawings.append(_on_page(trained.decode(latent, temperature, int(rng.integers(2**62)))))
    return drawings


def interpolate(a: Any, b: Any, *, steps: int = 10, model: Source = "doodle", device: str = "auto") -> list[Drawing]:
    """Walk from one image or sketch to another in the latent space (Figure 7). Both ends count as steps."""
    check_range("--steps", steps, 2, MOST_DRAWINGS)
    trained = Trained.load(model, device)
    first, last = (_encode(trained, source)[0] for source in (a, b))
    return [_on_page(trained.decode(latent)) for latent in np.linspace(first, last, steps)]


def save_series(drawings: list[Drawing], folder: PathLike, *, force: bool = False) -> None:
    """Write 0001.svg and so on, and sheet.png, having checked that none replaces someone's work."""
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise OutputError(f"{folder} is a file: name a folder to write the drawings in")
    files = {folder / f"{number:04}.svg": to_svg(drawing) for number, drawing in enumerate(drawings, 1)}
    files[folder / "sheet.png"] = contact_sheet([trace_curves([s.points for s in d.strokes]) for d in drawings])
    if not force:
        for path, data in files.items():
            check_replaceable(path, data)
    for path, data in files.items():
        write_whole(path, data)


def _label(trained: Trained, name: str) -> int:
    def plain(text: str) -> str:
        return text.strip().casefold().replace("_", " ").replace("-", " ")

    for names, wanted in (trained.classes, name), ([plain(each) for each in trained.classes], plain(str(name))):
        if wanted in names:
            return names.index(wanted)
    raise OptionError(f"the model has no class {name!r}; its classes are: {', '.join(trained.classes)}")


def _encode(trained: Trained, source: Any) -> tuple[np.ndarray, np.ndarray]:
    points = read_cloud(source).points
    return trained.encode(Frame.around(points).inward(points))


def _on_page(curves: list[np.ndarray]) -> Drawing:
    points = np.concatenate(trace_curves(curves))
    low, high = points.min(0), points.max(0)
    scale = (SIDE - 2 * MARGIN) / ((high - low).max() or 1)
    return drawing_of([(curve - (low + high) / 2) * scale + SIDE / 2 for curve in curves], Page(SIDE, SIDE), PEN)

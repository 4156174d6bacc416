"""The classifier that scores drawings: trained on real ones, through the one loop."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from torch.optim import Optimizer

from cloud2curve.formats.checkpoint import Checkpoint, load_checkpoint, tensors_of
from cloud2curve.models.sketch_classifier import SIDE, SketchClassifier
from cloud2curve.sketch.sheet import draw_fitted
from cloud2curve.train.loop import Step, Task, train
from cloud2curve.train.settings import Report, TrainOptions
from cloud2curve.train.sketch_data import Specimen

KIND = "classifier"
PEN = 1.5  # px
BATCH = 64
EPOCHS = 15
STEPS = (60, 2500)  # at least, and at most
WOBBLE = 0.07  # the deviation of each entry of a training image's affine map


def render(lines: Sequence[np.ndarray]) -> np.ndarray:
    return draw_fitted(lines, SIDE, PEN) if len(lines) else np.zeros((SIDE, SIDE), np.uint8)


class Judge:
    def __init__(self, path: Path) -> None:
        checkpoint = load_checkpoint(path, KIND)
        self.classes: list[str] = checkpoint.config["classes"]
        self.module = SketchClassifier(len(self.classes)).eval()
        checkpoint.load_into(self.module)

    @torch.no_grad()
    def __call__(self, drawings: Sequence[Sequence[np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
        """Each drawing's likeliest class, and its features."""
        images = torch.from_numpy(np.array([render(lines) for lines in drawings]))[:, None]
        features = torch.cat([self.module.features(part / 255) for part in images.split(BATCH)])
        return np.array(self.classes)[self.module.head(features).argmax(1).numpy()], features.double().numpy()


def train_judge(specimens: Iterable[Specimen], path: Path, device: str, on_progress: Callable[[Report], None]) -> None:
    labels, images = zip(*((specimen.label, render(specimen.ink)) for specimen in specimens), strict=True)
    steps = int(np.clip(EPOCHS * len(labels) // BATCH, *STEPS))
    torch.manual_seed(0)
    train(_JudgeTask(np.array(images), labels), TrainOptions(path, steps=steps, force=True, device=device), on_progress)


class _JudgeTask(Task):
    kind = KIND

    def __init__(self, images: np.ndarray, labels: Sequence[str]) -> None:
        self.images = images
        self.classes, self.labels = np.unique(labels, return_inverse=True)
        self.module = SketchClassifier(len(self.classes))
        self.module.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def optimisers(self) -> dict[str, list[Optimizer]]:
        return {KIND: [torch.optim.AdamW(self.module.parameters(), 3e-3, weight_decay=0.05)]}

    def batch(self, step: Step) -> object:
        rows = step.rng.integers(len(self.images), size=BATCH)
        images = torch.from_numpy(self.images[rows, None]) / 255
        grid = functional.affine_grid(torch.eye(2, 3) + WOBBLE * torch.randn(BATCH, 2, 3), list(images.shape), False)
        images = functional.grid_sample(images, grid, align_corners=False)
        return images.to(step.device), torch.from_numpy(self.labels[rows]).to(step.device)

    def validate(self, device: torch.device) -> dict[str, float]:
        """Nothing is held out here: the evaluation's row for real drawings is this model's test."""
        return {}

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(KIND, {"classes": self.classes.tolist()}, tensors_of(self.module))

    def initialise(self, checkpoint: Checkpoint) -> None:
        checkpoint.load_into(self.module)

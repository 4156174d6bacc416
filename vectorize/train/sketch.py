"""`c2c train sketch`: the whole-sketch model's side of the training loop."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from torch.optim import Optimizer

from cloud2curve.devices import resolve_device
from cloud2curve.errors import InputError, OptionError
from cloud2curve.formats.checkpoint import Checkpoint, load_checkpoint
from cloud2curve.formats.files import write_whole
from cloud2curve.formats.sketches import Sketch
from cloud2curve.models.sketch import SIZES, SketchConfig, SketchModel
from cloud2curve.sketch.mixture import Mixture
from cloud2curve.sketch.nearest import two_way_distance
from cloud2curve.sketch.sheet import contact_sheet, trace_curves
from cloud2curve.sketch.trained import KIND, Trained, config_of
from cloud2curve.train.loop import Step, Task, train
from cloud2curve.train.muon import Muon
from cloud2curve.train.settings import Report, TrainOptions
from cloud2curve.train.sketch_data import Data, Specimen, read_specimens
from cloud2curve.train.sketch_examples import Examples
from cloud2curve.train.sketch_objective import Objective
from cloud2curve.train.sketch_settings import SketchSettings

LEAST_DRAWINGS = 20
HELD_OUT = 0.1
HELD_OUT_BATCHES = 2
BATCH, POINTWISE_BATCH = 256, 16  # a model with a token for every point needs far more memory a drawing
DRAFT_MIXTURE = 100  # drawings a class behind the mixture of a checkpoint saved on the way
FINAL_MIXTURE = 10_000
SHEET_COLUMNS = 10


def train_sketch(
    data: Data,
    options: TrainOptions,
    settings: SketchSettings | None = None,
    *,
    classes: Iterable[str] = (),
    limit: int | None = None,
    on_read: Callable[[int, int], None] | None = None,
    on_progress: Callable[[Report], None] | None = None,
) -> Report:
    """Train the whole-sketch model on sketch files, bitmap files, images, or folders of them."""
    settings = settings or SketchSettings()
    options.check_output()
    resolve_device(options.device)
    examples, names = read_examples(read_specimens(data, classes, limit, on_read), _config(options, settings))
    return train_on(examples, names, options, settings, on_progress)


def read_examples(specimens: Iterable[Specimen], config: SketchConfig) -> tuple[Examples, list[str]]:
    """The examples, and the names of their classes."""
    names: dict[str, int] = {}
    examples = Examples.of(
        ((s.strokes(), names.setdefault(s.label, len(names)), isinstance(s.source, Sketch)) for s in specimens), config
    )
    if len(examples) < LEAST_DRAWINGS:
        raise InputError(f"training needs at least {LEAST_DRAWINGS} drawings, and the data has {len(examples)}")
    return examples, list(names)


def train_on(
    examples: Examples,
    classes: list[str],
    options: TrainOptions,
    settings: SketchSettings,
    on_progress: Callable[[Report], None] | None = None,
) -> Report:
    torch.manual_seed(options.seed)
    model = SketchModel(_config(options, settings))
    return train(SketchTask(model, examples, classes, settings, options.beside("samples.png")), options, on_progress)


def _config(options: TrainOptions, settings: SketchSettings) -> SketchConfig:
    if options.init is None:
        config = SIZES[settings.size or "small"]
    else:
        config = config_of(load_checkpoint(options.init, KIND))
        if settings.size and replace(config, sequential=False) != SIZES[settings.size]:
            raise OptionError(f"{options.init} isn't of the size {settings.size}: leave --size out with --init")
    return replace(config, sequential=settings.order == "paper") if settings.order else config


class SketchTask(Task):
    kind = KIND
    mixed_precision_on_cpu = True

    def __init__(
        self, model: SketchModel, examples: Examples, classes: list[str], settings: SketchSettings, sheet: Path
    ) -> None:
        self.model, self.examples, self.classes, self.settings, self.sheet = model, examples, classes, settings, sheet
        self.module = self.objective = Objective(model, settings)
        usual = BATCH if model.config.cells else POINTWISE_BATCH
        self.size = settings.batch or usual
        self.shuffled = np.random.default_rng(0).permutation(len(examples))
        most = HELD_OUT_BATCHES * usual
        self.held_out, self.rows = np.split(self.shuffled, [min(int(HELD_OUT * len(examples)), most)])
        # A class is drawn by the root of its count: a rare one is neither lost nor learnt by heart.
        chances = np.bincount(examples.labels)[examples.labels[self.rows]] ** -0.5
        self.cumulative = chances.cumsum() / chances.sum()
        self.mixture: Mixture | None = None

    def optimisers(self) -> dict[str, list[Optimizer]]:
        """Muon for the hidden matrices, and AdamW for the rest."""
        rate = self.settings.learning_rate
        matrices: list[torch.Tensor] = []
        rest: list[torch.Tensor] = []
        for name, parameter in self.model.named_parameters():
            hidden = parameter.ndim == 2 and "weight" in name and not name.startswith(("decoder.head", "decoder.feed"))
            (matrices if hidden else rest).append(parameter)
        muon = Muon(matrices, rate, decay=0.02, momentum=0.9, steps=4)
        return {"sketch": [muon, torch.optim.AdamW(rest, rate, (0.9, 0.98), weight_decay=0.01)]}

    def initialise(self, checkpoint: Checkpoint) -> None:
        checkpoint.load_into(self.model, "model/")
        self.objective.sharp_from_start = True

    def batch(self, step: Step) -> object:
        rows = self.rows[self.cumulative[:-1].searchsorted(step.rng.random(self.size))]
        return self.examples.augmented(rows, step.device, self.settings.mirror)._replace(progress=step.progress)

    def finish(self, device: torch.device) -> None:
        self.mixture = self._fit_mixture(FINAL_MIXTURE)

    def validate(self, device: torch.device) -> dict[str, float]:
        batch = self.examples.batch(self.held_out, device)
        curves = self.model.decoder(self.model.encoder(batch.cloud)[0])
        drawn, points = curves.drawn(), self.model.bezier(curves.control, curves.degree)
        sides = (batch.cloud.amax(1) - batch.cloud.amin(1)).amax(1)
        return {
            "distance": (two_way_distance(batch.cloud, points, drawn) / 2 / sides).mean().item(),
            "loss": self.module(batch)["loss"].item(),
            "curves": drawn.sum(1).float().mean().item(),
            "degree": self.model.bezier.degrees(curves.degree[drawn]).float().mean().item(),
        }

    def checkpoint(self) -> Checkpoint:
        trained = Trained(self.model, self.classes, self.mixture or self._fit_mixture(DRAFT_MIXTURE))
        self._draw_sheet(trained)
        return replace(trained.checkpoint(), record={"settings": asdict(self.settings), "drawings": len(self.examples)})

    def _fit_mixture(self, most: int) -> Mixture:
        labels, device = self.examples.labels, self.model.bezier.cuts.device
        rows = np.concatenate([self.shuffled[labels[self.shuffled] == n][-most:] for n in range(len(self.classes))])
        parts = np.array_split(rows, -(-len(rows) // self.size))
        latents = torch.cat([self.model.encoder(self.examples.batch(part, device).cloud)[0] for part in parts])
        return Mixture.fit(latents.cpu().numpy(), labels[rows], len(self.classes))

    def _draw_sheet(self, trained: Trained) -> None:
        """Held-out drawings, under them what the model makes of them, and then two rows of samples."""
        rows, rng = self.held_out[:SHEET_COLUMNS], np.random.default_rng(0)
        real = [list(self.examples.pieces[row, : self.examples.counts[row]].astype(float)) for row in rows]
        latents = [trained.encode(self.examples.clouds[row].astype(float))[0] for row in rows]
        latents += [trained.mixture.sample(n % len(self.classes), 1.0, rng) for n in range(2 * len(rows))]
        made = [trace_curves(trained.decode(latent)) for latent in latents]
        write_whole(self.sheet, contact_sheet(real + made, len(rows)))

"""Training the search model on cached features."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch.optim import AdamW, Optimizer

from cloud2curve.errors import InputError
from cloud2curve.formats.checkpoint import Checkpoint, tensors_of
from cloud2curve.formats.files import PathLike
from cloud2curve.models.search import SearchConfig, SearchModel
from cloud2curve.models.search_losses import LossWeights, Pairs, SearchObjective
from cloud2curve.search.backbone import Backbone
from cloud2curve.search.model import KIND, Trained
from cloud2curve.search.ranking import ranked
from cloud2curve.search.settings import DEFAULT_BACKBONE, SILENT, Listener
from cloud2curve.train.loop import Step, Task, train
from cloud2curve.train.search_data import ByClass, DataSet, excluded_classes, name_features, sketch_features
from cloud2curve.train.search_metrics import labels_of, measure_rankings
from cloud2curve.train.search_settings import SIZES, SearchSettings
from cloud2curve.train.settings import Report, TrainOptions

FLOW_STEPS = 3
_LEAST_CLASSES = 2  # on either side of a split: one class can't be ranked against anything
_STRENGTHS = (1.0, 0.5, 0.25, 0.0)
_VALIDATION_QUERIES = 500


@dataclass(frozen=True, eq=False)
class Features:
    sketches: ByClass
    photos: ByClass  # of some of those classes, or of all
    names: ByClass  # of all, or of none

    def of(self, classes: set[str]) -> Features:
        parts = (self.sketches, self.photos, self.names)
        return Features(*({name: rows for name, rows in part.items() if name in classes} for part in parts))


def train_search(
    data: Sequence[PathLike],
    options: TrainOptions,
    settings: SearchSettings | None = None,
    *,
    listener: Listener = SILENT,
) -> Report:
    """Train on sketches and photos by class, and write the checkpoint. The budget starts once the features are read."""
    settings = settings or SearchSettings()
    options.check_output()
    data_set = DataSet.at(data)
    start = None if options.init is None else Trained.load(options.init)
    if start is None:
        backbone = Backbone(settings.backbone or DEFAULT_BACKBONE, options.device, listener)
    else:
        backbone = start.backbone(settings.backbone, options.device, listener)
    features = read_features(data_set, settings, backbone, listener)
    held_out = _held_out(sorted(features.photos), settings.held_out)
    seen = set(features.sketches) - held_out
    listener.say(f"Training on {len(seen):,} classes, with {len(held_out):,} more held out")
    name = os.path.abspath(backbone.name) if os.path.isdir(backbone.name) else backbone.name
    classes = set(features.sketches) | (start.classes if start else set())  # the held-out ones choose the strength
    origin = {"backbone": name, "fingerprint": backbone.fingerprint, "classes": sorted(classes)}
    torch.manual_seed(options.seed)
    task = SearchTask(features.of(seen), features.of(held_out), settings, origin, start.module if start else None)
    return train(task, options, lambda report: listener.advance("Training", report.progress, 1, str(report)))


def read_features(data: DataSet, settings: SearchSettings, backbone: Backbone, listener: Listener) -> Features:
    excluded, pictured = excluded_classes(settings.exclude), data.photo_classes()
    examples = data.examples(lambda name: name not in excluded and (settings.names or name in pictured), settings.limit)
    check_shared_classes(pictured & set(examples), data)
    names = dict(zip(examples, name_features(list(examples), backbone), strict=True)) if settings.names else {}
    sketches = sketch_features(examples, backbone, listener, as_queries=False)
    photos = data.photo_features(backbone, listener)
    check_shared_classes(set(sketches) & set(photos), data)
    return Features(sketches, photos, names).of({name for name in sketches if name in photos or name in names})


def check_shared_classes(classes: set[str], data: DataSet) -> None:
    if len(classes) < _LEAST_CLASSES:
        raise InputError(
            f"at least {_LEAST_CLASSES} classes need both sketches and photos, and {len(classes)} do: {data.photos} "
            'needs a subfolder for each class, named as the sketches\' folder, file or "word" is'
        )


def _held_out(classes: list[str], share: float) -> set[str]:
    """The same for every seed, so that runs can be compared. Too few classes leave none out."""
    count = min(round(share * len(classes)), len(classes) - _LEAST_CLASSES)
    return set(np.random.default_rng(0).permutation(classes)[:count].tolist()) if count >= _LEAST_CLASSES else set()


class _Pool:
    """Each class's vectors in one tensor, to draw from."""

    def __init__(self, classes: list[Tensor]) -> None:
        self.vectors = torch.cat(classes)
        self.counts = np.array([len(members) for members in classes])
        self.starts = self.counts.cumsum() - self.counts

    def draw(self, labels: np.ndarray, rng: np.random.Generator) -> Tensor:
        return self.vectors[self.starts[labels] + rng.integers(self.counts[labels])]


class SearchTask(Task):
    kind = KIND
    mixed_precision_on_cpu = True

    def __init__(
        self,
        seen: Features,
        held_out: Features,
        settings: SearchSettings,
        origin: dict[str, Any],
        start: SearchModel | None = None,
    ) -> None:
        self.held_out, self.settings, self.origin = held_out, settings, origin
        sketches = [_tensor(rows) for rows in seen.sketches.values()]
        photos = {name: _tensor(rows) for name, rows in seen.photos.items()}
        self.model = start or SearchModel(_config(sketches[0].shape[1], settings))
        metric = self.model.metric
        if start is None:  # a generator's weights are of no use in another space, so --init keeps its own
            metric.fit(sketches, list(photos.values()))
        photos = {name: metric.photos(rows) for name, rows in photos.items()}
        if seen.names:
            # Words lie apart from photos until each kind is centred. Then a name can stand in for missing photos.
            names = _tensor(np.stack([seen.names[name] for name in seen.sketches]))
            self.prototypes = metric.photos(names - names.mean(0) + metric.photo_mean)
        else:
            self.prototypes = normalize(torch.stack([photos[name].mean(0) for name in seen.sketches]), dim=-1)
        self.sketches = _Pool([metric.sketches(rows) for rows in sketches])
        self.photos = _Pool([photos.get(name, self.prototypes[i, None]) for i, name in enumerate(seen.sketches)])
        self.weights = replace(LossWeights(), cycle=0.0) if settings.variant == "no-feedback" else LossWeights()
        self.module = SearchObjective(self.model, self.weights)

    def optimisers(self) -> dict[str, list[Optimizer]]:
        model = self.model
        phases: dict[str, list[torch.nn.Module | None]] = {
            "generator": [model.generator, model.encoder],
            "regressor": [model.regressor],
        }
        if not self.weights.cycle:
            del phases["regressor"]
        return {
            phase: [
                AdamW([p for part in parts if part for p in part.parameters()], self.settings.learning_rate, fused=True)
            ]
            for phase, parts in phases.items()
        }

    def batch(self, step: Step) -> Pairs:
        """Every class is as likely as any other, and any of its sketches goes with any of its photos (section 6.2)."""
        labels = step.rng.integers(len(self.prototypes), size=self.settings.batch)
        sketches, photos = self.sketches.draw(labels, step.rng), self.photos.draw(labels, step.rng)
        tensors = sketches, photos, torch.from_numpy(labels), self.prototypes
        return Pairs(step.phase, *(tensor.to(step.device) for tensor in tensors))

    def validate(self, device: torch.device) -> dict[str, float]:
        """Without re-ranking, and with one rendering of each sketch."""
        if not self.held_out.photos:
            return {}
        sketches, photos = (
            _tensor(np.concatenate(list(part.values()))).to(device)
            for part in (self.held_out.sketches, self.held_out.photos)
        )
        placed, photo_labels = self.model.metric.photos(photos), labels_of(self.held_out.photos)
        queries = list(zip(sketches, labels_of(self.held_out.sketches), strict=True))
        return measure_rankings(
            photo_labels[ranked((placed @ self.model.sample(sketch).T).amax(1).cpu()).order] == label
            for sketch, label in queries[:: 1 + len(queries) // _VALIDATION_QUERIES]
        )

    def finish(self, device: torch.device) -> None:
        """A long training learns the seen classes by heart. Keep as much of it as helps the held-out ones."""

        def score(strength: float) -> float:
            self.model.strength.fill_(strength)
            return self.validate(device).get("mAP", 0.0)

        self.model.strength.fill_(max(_STRENGTHS, key=score))

    def checkpoint(self) -> Checkpoint:
        config = {"model": asdict(self.model.config)} | self.origin
        record = {"names": self.settings.names, "variant": self.settings.variant, "weights": asdict(self.weights)}
        return Checkpoint(KIND, config, tensors_of(self.model, half=True), record)

    def initialise(self, checkpoint: Checkpoint) -> None:
        checkpoint.load_into(self.model)
        self.model.strength.fill_(1.0)


def _config(features: int, settings: SearchSettings) -> SearchConfig:
    sizes = SIZES[settings.size] | ({"latent": 0} if settings.variant == "autoencoder" else {})
    steps = 0 if settings.variant == "no-flow" else FLOW_STEPS
    return SearchConfig(
        features, flow_steps=steps, prior_deviation=settings.prior_deviation, samples=settings.samples, **sizes
    )


def _tensor(features: np.ndarray) -> Tensor:
    return torch.tensor(features, dtype=torch.float32)

"""Measuring a search model on classes that it has not seen."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from cloud2curve.errors import InputError, OptionError
from cloud2curve.formats.checkpoint import Source
from cloud2curve.formats.files import PathLike
from cloud2curve.models.search import SearchModel
from cloud2curve.search.model import Trained
from cloud2curve.search.ranking import Ranker, Ranking, ranked
from cloud2curve.search.settings import DEFAULT_MODEL, SILENT, Listener
from cloud2curve.train.search import check_shared_classes
from cloud2curve.train.search_data import ByClass, DataSet, excluded_classes, sketch_features
from cloud2curve.train.search_metrics import labels_of, measure_rankings

_NAMED = 8  # classes in a message


def evaluate_search(
    data: Sequence[PathLike],
    *,
    model: Source = DEFAULT_MODEL,
    backbone: str | None = None,
    limit: int | None = None,
    exclude: Sequence[str] = (),
    allow_seen: bool = False,
    device: str = "auto",
    listener: Listener = SILENT,
) -> dict[str, Any]:
    """Rank all the photos for each sketch of their classes.

    The figures at the top are those of `c2c search` at its defaults. "methods" has them for each step on the way there.
    """
    if limit is not None and limit < 1:
        raise OptionError(f"--limit must be at least 1, not {limit}")
    data_set, trained, excluded = DataSet.at(data), Trained.load(model), excluded_classes(exclude)
    classes = data_set.photo_classes() - excluded
    seen = sorted(classes & trained.classes)
    if seen and not allow_seen:
        raise InputError(
            f"the split isn't disjoint: the model {trained.name} was trained on {len(seen)} of these classes "
            f"({', '.join(seen[:_NAMED])}{', ...' if len(seen) > _NAMED else ''}). "
            "Leave them out with --exclude, or pass --allow-seen for figures that are not zero-shot"
        )
    examples = data_set.examples(classes.__contains__, limit)
    check_shared_classes(set(examples), data_set)
    network = trained.backbone(backbone, device, listener)
    photos = {name: rows for name, rows in data_set.photo_features(network, listener).items() if name in classes}
    sketches = sketch_features({c: examples[c] for c in examples if c in photos}, network, listener, as_queries=True)
    check_shared_classes(set(sketches), data_set)
    methods = measure_methods(trained.module, sketches, photos, listener)
    counts = {"queries": len(labels_of(sketches)), "photos": len(labels_of(photos)), "classes": list(sketches)}
    return methods["re-ranked"] | counts | {"seen": seen, "methods": methods}


def measure_methods(
    model: SearchModel, sketches: ByClass, photos: ByClass, listener: Listener = SILENT
) -> dict[str, dict[str, float]]:
    gallery, metric = np.concatenate(list(photos.values())), model.metric
    raw = torch.from_numpy(gallery).float()
    methods = {
        "raw": _by_cosine(raw, lambda sketch: sketch),
        "centred": _by_cosine(raw - metric.photo_mean, lambda sketch: sketch - metric.sketch_mean),
        "metric": _by_cosine(metric.photos(raw), metric.sketches),
        "generator": Ranker(model, gallery, rerank=False).rank,
        "re-ranked": Ranker(model, gallery).rank,
    }
    labels, figures = labels_of(photos), {}
    for done, (method, rank) in enumerate(methods.items(), 1):
        relevant = {name: labels == name for name in sketches}
        figures[method] = measure_rankings(
            relevant[name][rank(sketch).order] for name, rows in sketches.items() for sketch in rows
        )
        listener.advance("Ranking", done, len(methods))
    return figures


def _by_cosine(photos: Tensor, place: Callable[[Tensor], Tensor]) -> Callable[[np.ndarray], Ranking]:
    photos = normalize(photos, dim=-1)
    return lambda sketch: ranked(photos @ place(torch.from_numpy(sketch)))

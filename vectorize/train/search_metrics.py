"""The measures of a ranking. A photo is relevant to a query of its own class."""

from collections.abc import Iterable

import numpy as np

CUT = 200
PRECISIONS = (10, 100, 200)


def measure_ranking(relevant: np.ndarray) -> dict[str, float]:
    """One query's figures, from whether each photo in ranked order is relevant.

    mAP@200 divides by the most relevant photos that 200 results could hold, min(relevant, 200), so a ranking that
    misses some is charged for them. "mAP@200 of retrieved" divides by those that it did hold, as many papers do, which
    is higher. P@K divides by K, or by the number of photos if that is less.
    """
    places = np.flatnonzero(relevant) + 1
    precisions = np.arange(1, len(places) + 1) / places
    early = precisions[places <= CUT]
    figures = {
        "mAP": precisions.mean(),
        f"mAP@{CUT}": early.sum() / min(len(places), CUT),
        f"mAP@{CUT} of retrieved": early.sum() / max(len(early), 1),
    }
    return {name: float(value) for name, value in figures.items()} | {
        f"P@{count}": float(relevant[:count].mean()) for count in PRECISIONS
    }


def measure_rankings(rankings: Iterable[np.ndarray]) -> dict[str, float]:
    """The means over queries."""
    figures = [measure_ranking(relevant) for relevant in rankings]
    return {name: float(np.mean([query[name] for query in figures])) for name in figures[0]}


def labels_of(by_class: dict[str, np.ndarray]) -> np.ndarray:
    """The class of each row, once the classes' rows are joined end to end."""
    return np.repeat(list(by_class), [len(rows) for rows in by_class.values()])

"""Searching a folder of photos with a drawing, or with words."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cloud2curve.errors import InputError, OptionError
from cloud2curve.formats.checkpoint import Source
from cloud2curve.formats.files import PathLike
from cloud2curve.search.backbone import PHRASE
from cloud2curve.search.index import Index, check_folder, update_index
from cloud2curve.search.model import Trained
from cloud2curve.search.queries import OnError, Query, QuerySource, read_queries
from cloud2curve.search.rendering import RENDERINGS, render
from cloud2curve.search.settings import DEFAULT_MODEL, DEFAULT_TOP, SILENT, Listener

if TYPE_CHECKING:
    from cloud2curve.search.ranking import Ranker, Ranking


class Match(NamedTuple):
    path: str  # starts with the folder as the caller gave it
    score: float  # higher is better; it compares the photos of one query only


class Answer(NamedTuple):
    query: Query
    matches: list[Match]  # best first


class PhotoSearch:
    """A folder of photos with the models loaded, for many queries. The first brings the index up to date."""

    def __init__(
        self,
        photos: PathLike,
        *,
        top: int = DEFAULT_TOP,
        rerank: bool = True,
        model: Source = DEFAULT_MODEL,
        backbone: str | None = None,
        device: str = "auto",
        listener: Listener = SILENT,
    ) -> None:
        if top < 1:
            raise OptionError(f"--top must be at least 1, not {top}")
        check_folder(photos)
        self._photos, self._top, self._rerank, self._listener = photos, top, rerank, listener
        self.trained = Trained.load(model)
        self.backbone = self.trained.backbone(backbone, device, listener)

    @cached_property
    def index(self) -> Index:
        return update_index(self._photos, self.backbone, self._listener)

    def by_drawings(self, source: QuerySource, on_error: OnError | None = None) -> Iterator[Answer]:
        """An answer for each drawing in `source`. One that can't be read raises, or goes to `on_error`."""
        for query in read_queries(source, on_error or _raise):
            assert query.lines is not None
            ranker = self._ranker
            features = self.backbone.embed_pictures([render(query.lines, rendering) for rendering in RENDERINGS])
            yield self._answer(query, ranker.rank(features.mean(axis=0, dtype=np.float32)))

    def by_text(self, words: str) -> Answer:
        """The backbone was trained to match words with photos, so its plain cosine is the score."""
        import torch

        from cloud2curve.search.ranking import products, ranked

        if not words.strip():
            raise OptionError("--text needs some words")
        phrase = PHRASE.format(words.strip().encode(errors="replace").decode())
        features = torch.from_numpy(self.backbone.embed_texts([phrase])).float()
        return self._answer(Query(words), ranked(products(self._features, features)[:, 0]))

    @property
    def _features(self) -> np.ndarray:
        if not self.index.names:
            raise InputError(f"{self._photos}: no readable photos in this folder")
        return self.index.features

    @cached_property
    def _ranker(self) -> Ranker:
        from cloud2curve.search.ranking import Ranker

        return Ranker(self.trained.module, self._features, self._rerank)

    def _answer(self, query: Query, ranking: Ranking) -> Answer:
        best = zip(ranking.order[: self._top].tolist(), ranking.scores[: self._top].tolist(), strict=True)
        return Answer(query, [Match(self.index.path(number), score) for number, score in best])


def search_photos(
    query: QuerySource | None,
    photos: PathLike,
    *,
    text: str | None = None,
    top: int = DEFAULT_TOP,
    rerank: bool = True,
    model: Source = DEFAULT_MODEL,
    backbone: str | None = None,
    device: str = "auto",
) -> list[Match]:
    """The photos most like one drawing, or like `text` if `query` is None. `PhotoSearch` answers many queries."""
    if (query is None) == (text is None):
        raise OptionError("give a drawing or text to search with, and not both")
    search = PhotoSearch(photos, top=top, rerank=rerank, model=model, backbone=backbone, device=device)
    if query is None:
        return search.by_text(text or "").matches
    answers = search.by_drawings(query)
    first = next(answers)
    if next(answers, None):
        raise InputError(f"{first.query.name} holds several drawings: PhotoSearch.by_drawings answers each")
    return first.matches


def _raise(error: InputError) -> None:
    raise error

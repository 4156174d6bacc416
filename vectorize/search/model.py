"""A search checkpoint, and the backbone that goes with it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from cloud2curve.errors import InputError
from cloud2curve.formats.checkpoint import Checkpoint, Source, load_checkpoint
from cloud2curve.search.backbone import Backbone
from cloud2curve.search.settings import Listener

if TYPE_CHECKING:
    from cloud2curve.models.search import SearchModel

KIND = "search"


@dataclass(frozen=True, eq=False)
class Trained:
    """Torch is imported only when `module` is asked for."""

    name: str
    checkpoint: Checkpoint
    backbone_name: str
    fingerprint: str  # the backbone's
    classes: frozenset[str]  # all that it was trained on, by sketch, photo or name

    @classmethod
    def load(cls, source: Source) -> Trained:
        checkpoint = load_checkpoint(source, KIND)
        try:
            name, fingerprint, classes = (checkpoint.config[key] for key in ("backbone", "fingerprint", "classes"))
            return cls(str(source), checkpoint, str(name), str(fingerprint), frozenset(classes))
        except (KeyError, TypeError) as error:
            raise InputError(f"{source} is damaged: it doesn't name its backbone and its classes") from error

    @cached_property
    def module(self) -> SearchModel:
        from cloud2curve.models.search import SearchConfig, SearchModel

        try:
            module = SearchModel(SearchConfig(**self.checkpoint.config["model"]))
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{self.name} is damaged: its dimensions make no search model") from error
        self.checkpoint.load_into(module)
        return module.eval()

    def backbone(self, name: str | None, device: str, listener: Listener) -> Backbone:
        """The backbone that it was trained on. `name` says where to find it, if not where it was then."""
        backbone = Backbone(name or self.backbone_name, device, listener)
        if backbone.fingerprint != self.fingerprint:
            raise InputError(
                f"the model {self.name} was trained on the backbone {self.backbone_name}, and {backbone.name} "
                "holds other weights: use that backbone, or make a model for this one with `c2c train search`"
            )
        return backbone

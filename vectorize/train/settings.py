"""What every training is told, and what it tells back."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

from cloud2curve.errors import OptionError, OutputError


@dataclass(frozen=True)
class TrainOptions:
    output: str | os.PathLike[str]
    minutes: float = 10.0  # of the whole run, with what a resumed one has already spent
    steps: int | None = None  # a budget in steps in place of minutes, which makes a run repeatable
    init: str | os.PathLike[str] | None = None
    resume: bool = False
    force: bool = False
    device: str = "auto"
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 < self.minutes < math.inf:
            raise OptionError(f"--minutes must be above 0, not {self.minutes}")
        if self.steps is not None and self.steps < 1:
            raise OptionError(f"--steps must be at least 1, not {self.steps}")
        if self.seed < 0:
            raise OptionError(f"--seed must be at least 0, not {self.seed}")

    def beside(self, ending: str) -> Path:
        """A file next to the checkpoint: `a.safetensors` and "log.ndjson" give `a.log.ndjson`."""
        output = Path(self.output)
        return output.with_name(f"{output.name.removesuffix('.safetensors')}.{ending}")

    @property
    def state_path(self) -> Path:
        return self.beside("resume")

    def check_output(self) -> None:
        """Refuse a run that would lose a model. Call it before slow preparation too."""
        output = Path(self.output)
        if output.is_dir():
            raise OutputError(f"{output} is a folder: name the checkpoint file to write")
        if self.force or (self.resume and self.state_path.exists()):
            return
        if self.state_path.exists():
            raise OutputError(f"{output} has an unfinished run: go on with --resume, or start again with --force")
        if output.exists() and self.resume:
            raise OutputError(f"{output} has no unfinished run to resume: train it further with --init and another -o")
        if output.exists():
            raise OutputError(f"{output} exists: choose another name, or replace it with --force")


@dataclass(frozen=True)
class Report:
    """Where a training stands."""

    step: int
    seconds: float
    progress: float  # the share of the budget spent
    losses: dict[str, float]  # running means
    validation: dict[str, float]  # the latest

    def __str__(self) -> str:
        figures = [f"{name} {value:.4g}" for name, value in self.losses.items() if name.endswith("loss")]
        figures += [f"held-out {name} {value:.4g}" for name, value in list(self.validation.items())[:2]]
        return ", ".join([f"step {self.step}", *figures])

"""The one training loop: a budget, validation, resumable saves, mixed precision and DistributedDataParallel."""

import json
import math
import os
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import distributed, nn
from torch.optim import Optimizer

from cloud2curve.devices import resolve_device
from cloud2curve.errors import C2CError, InputError
from cloud2curve.formats.checkpoint import Checkpoint, load_checkpoint, save_checkpoint, tensors_of
from cloud2curve.formats.files import write_whole
from cloud2curve.train.settings import Report, TrainOptions

WARM_UP = 0.02  # the share of the budget over which the learning rate rises
COOL_DOWN = 0.7  # and the share over which it falls to nothing
SAVES = 10  # at least this many in a run
MAX_SECONDS_UNSAVED = 120.0
MAX_BAD_STEPS = 20  # in a row, with gradients that aren't finite
LOG_VERSION = 1


@dataclass(frozen=True)
class Step:
    """What a task may base a batch on."""

    number: int
    progress: float  # the share of the budget spent, for annealing
    phase: str
    rng: np.random.Generator  # differs by step and by process, and is the same after a resume
    device: torch.device


class Task(ABC):
    """One model's side of a training.

    `module(batch)` returns a dict of scalar tensors: "loss" is minimised, and all are logged.
    """

    kind: str
    module: nn.Module
    mixed_precision_on_cpu = False  # bfloat16 pays only with large matrices; a GPU always uses it
    max_gradient_norm = 1.0

    @abstractmethod
    def optimisers(self) -> dict[str, list[Optimizer]]:
        """Each phase's optimisers, at their peak learning rates. A step runs the phases in turn, on a batch each."""

    @abstractmethod
    def batch(self, step: Step) -> Any:
        """The module's input, on the step's device."""

    @abstractmethod
    def validate(self, device: torch.device) -> dict[str, float]:
        """Figures on held-out data, the chief one first. Runs in the first process, in eval mode, without gradients."""

    @abstractmethod
    def checkpoint(self) -> Checkpoint:
        """The model as it stands."""

    @abstractmethod
    def initialise(self, checkpoint: Checkpoint) -> None:
        """Take the weights of `--init`."""

    def finish(self, device: torch.device) -> None:  # noqa: B027 (optional)
        """Last work before the final validation and checkpoint, under the same conditions as `validate`."""


def learning_rate_share(progress: float) -> float:
    return max(0.0, min(0.05 + progress / WARM_UP, 1.0, (1 - progress) / COOL_DOWN))


def train(task: Task, options: TrainOptions, on_progress: Callable[[Report], None] | None = None) -> Report:
    """Train until the budget is spent, and write the checkpoint with a log beside it.

    Under torchrun every process calls this, and the first alone reports and writes.
    """
    options.check_output()
    with _process_group(resolve_device(options.device)) as device:
        return _Run(task, options, device).complete(on_progress)


def is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


@contextmanager
def _process_group(device: torch.device) -> Iterator[torch.device]:
    if not distributed.is_available() or not distributed.is_torchelastic_launched():
        yield device
        return
    if device.type == "cuda":
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def _half_type(task: Task, device: torch.device) -> torch.dtype | None:
    """The 16-bit type that this device computes faster in, if any."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    if device.type == "cpu" and task.mixed_precision_on_cpu and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return None


class _Run:
    def __init__(self, task: Task, options: TrainOptions, device: torch.device) -> None:
        self.task, self.options, self.device = task, options, device
        self.shared = distributed.is_available() and distributed.is_initialized()
        self.rank = distributed.get_rank() if self.shared else 0
        self.report = Report(0, 0.0, 0.0, {}, {})
        self.log: list[dict[str, Any]] = []
        self.cpu_seconds = 0.0
        self.bad_steps: Counter[str] = Counter()
        if options.init is not None:
            task.initialise(load_checkpoint(options.init, task.kind))
        task.module.to(device).train()
        self.phases = task.optimisers()
        self.optimisers = [optimiser for phase in self.phases.values() for optimiser in phase]
        self.peak_rates = [(group, group["lr"]) for optimiser in self.optimisers for group in optimiser.param_groups]
        if options.resume and options.state_path.exists():
            self._restore()
        if device.type == "cuda":
            torch.backends.cuda.enable_cudnn_sdp(False)  # it builds a plan for each shape, and batches vary in shape
        self.half = _half_type(task, device)
        self.scaler = torch.GradScaler("cuda", enabled=self.half == torch.float16)
        self.forward: nn.Module = task.module
        if self.shared:
            self.forward = nn.parallel.DistributedDataParallel(task.module, find_unused_parameters=True)

    def complete(self, on_progress: Callable[[Report], None] | None) -> Report:
        if self.rank == 0:
            self._write_log()  # so that an output that can't be written fails now
        started = None
        cpu_started = time.process_time() - self.cpu_seconds
        saved = self.report
        while self.report.progress < 1:
            losses = self._step()
            # The clock starts after the first step, which also starts workers and a GPU, and would eat the warm-up.
            started = started or time.monotonic() - self.report.seconds
            self._advance(time.monotonic() - started, losses)
            self.cpu_seconds = time.process_time() - cpu_started
            if self.rank != 0:
                continue
            unsaved = self.report.seconds - saved.seconds, self.report.progress - saved.progress
            if self.report.progress < 1 and (unsaved[0] >= MAX_SECONDS_UNSAVED or unsaved[1] >= 1 / SAVES):
                self._save_state()
                self._publish()
                saved = self.report
            if on_progress:
                on_progress(self.report)
        if self.rank == 0:
            self._publish(final=True)
            self.options.state_path.unlink(missing_ok=True)
        return self.report

    def _step(self) -> dict[str, float]:
        number, progress = self.report.step, self.report.progress
        rng = np.random.default_rng([self.options.seed, self.rank, number])
        torch.manual_seed(int(rng.integers(2**62)))
        for group, peak in self.peak_rates:
            group["lr"] = peak * learning_rate_share(progress)
        figures: dict[str, float] = {}
        for phase, optimisers in self.phases.items():
            batch = self.task.batch(Step(number, progress, phase, rng, self.device))
            with torch.autocast(self.device.type, self.half, enabled=self.half is not None):
                losses = self.forward(batch)
            if self._descend(losses["loss"], optimisers):
                prefix = f"{phase} " if len(self.phases) > 1 else ""
                figures |= {prefix + name: value.item() for name, value in losses.items()}
                self.bad_steps[phase] = 0
            else:
                self.bad_steps[phase] += 1
            if self.bad_steps[phase] >= MAX_BAD_STEPS:
                raise C2CError(f"training diverged at step {number}: its gradients are no longer finite")
        return figures

    def _descend(self, loss: torch.Tensor, optimisers: list[Optimizer]) -> bool:
        """Take a step, unless the gradient isn't finite."""
        self.task.module.zero_grad()
        self.scaler.scale(loss).backward()
        for optimiser in optimisers:
            self.scaler.unscale_(optimiser)
        parameters = [p for optimiser in optimisers for group in optimiser.param_groups for p in group["params"]]
        finite = math.isfinite(nn.utils.clip_grad_norm_(parameters, self.task.max_gradient_norm))
        if finite:
            for optimiser in optimisers:
                self.scaler.step(optimiser)
        self.scaler.update()
        return finite

    def _advance(self, seconds: float, losses: dict[str, float]) -> None:
        if self.shared:  # one clock, so that all processes use the same rates and stop at the same step
            clock = torch.tensor(seconds, device=self.device)
            distributed.broadcast(clock, 0)
            seconds = clock.item()
        step, means = self.report.step + 1, self.report.losses
        weight = max(1 / step, 0.02)
        means = means | {name: (1 - weight) * means.get(name, new) + weight * new for name, new in losses.items()}
        self.report = Report(step, seconds, self._progress(step, seconds), means, self.report.validation)

    def _progress(self, step: int, seconds: float) -> float:
        return min(1.0, step / self.options.steps if self.options.steps else seconds / (60 * self.options.minutes))

    def _publish(self, final: bool = False) -> None:
        """Validate, then write the checkpoint and the log."""
        self.task.module.eval()
        with torch.no_grad():
            if final:
                self.task.finish(self.device)
            validation = {name: float(value) for name, value in self.task.validate(self.device).items()}
            checkpoint = self.task.checkpoint()
        self.task.module.train()
        self.report = replace(self.report, validation=validation)
        record = asdict(self.report) | {"cpu_seconds": self.cpu_seconds}
        save_checkpoint(self.options.output, replace(checkpoint, record=checkpoint.record | record))
        self.log.append({"version": LOG_VERSION} | record)
        self._write_log()

    def _write_log(self) -> None:
        write_whole(self.options.beside("log.ndjson"), "".join(json.dumps(row) + "\n" for row in self.log).encode())

    def _save_state(self) -> None:
        tensors = tensors_of(self.task.module, "module/")
        for number, optimiser in enumerate(self.optimisers):
            for index, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser/{number}/{index}/{name}": value.cpu().numpy() for name, value in state.items()}
        record = {"report": asdict(self.report), "cpu_seconds": self.cpu_seconds, "log": self.log}
        save_checkpoint(self.options.state_path, Checkpoint(f"unfinished {self.task.kind}", {}, tensors, record))

    def _restore(self) -> None:
        saved = load_checkpoint(self.options.state_path, f"unfinished {self.task.kind}")
        try:
            saved.load_into(self.task.module, "module/")
        except InputError as error:
            raise InputError(f"{self.options.state_path} is from a run with other settings: {error}") from error
        for name, value in saved.tensors.items():
            if name.startswith("optimiser/"):
                _, number, index, entry = name.split("/")
                optimiser = self.optimisers[int(number)]
                parameter = [p for group in optimiser.param_groups for p in group["params"]][int(index)]
                on_device = value.ndim > 0 or entry != "step" or optimiser.defaults.get("fused")
                optimiser.state[parameter][entry] = torch.tensor(value, device=self.device if on_device else "cpu")
        report = Report(**saved.record["report"])
        self.report = replace(report, progress=self._progress(report.step, report.seconds))
        self.cpu_seconds, self.log = saved.record["cpu_seconds"], saved.record["log"]

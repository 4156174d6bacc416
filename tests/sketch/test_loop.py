import json
import os
import subprocess
import sys

import numpy as np
import pytest
import safetensors.numpy
import torch
from torch import nn

from cloud2curve.devices import resolve_device
from cloud2curve.errors import C2CError, InputError, OutputError
from cloud2curve.formats.checkpoint import Checkpoint, checkpoint_kind, load_checkpoint, save_checkpoint, tensors_of
from cloud2curve.train.loop import Task, train
from cloud2curve.train.settings import TrainOptions


class Pair(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Parameter(torch.zeros(1)), nn.Parameter(torch.zeros(1))

    def forward(self, batch):
        phase, target = batch
        miss = self.first - target if phase == "first" else self.second - 2 * self.first
        return {"loss": miss.square().sum()}


class Chase(Task):
    """`first` learns its batches' mean, and `second`, in a phase of its own, twice `first`."""

    kind = "chase"

    def __init__(self, target=1.0):
        self.module, self.target = Pair(), target

    def optimisers(self):
        return {name: [torch.optim.Adam([parameter], 0.1)] for name, parameter in self.module.named_parameters()}

    def batch(self, step):
        return step.phase, self.target + 0.01 * step.rng.normal() + 0.01 * torch.randn(1)

    def validate(self, device):
        return {"miss": abs(self.module.first.item() - 1)}

    def checkpoint(self):
        return Checkpoint(self.kind, {}, tensors_of(self.module))

    def initialise(self, checkpoint):
        checkpoint.load_into(self.module)


def values(path):
    tensors = load_checkpoint(path, "chase").tensors
    return tensors["first"].item(), tensors["second"].item()


def test_phases_alternate_and_the_run_is_logged(tmp_path):
    report = train(Chase(), TrainOptions(tmp_path / "a.safetensors", steps=150))
    assert values(tmp_path / "a.safetensors") == pytest.approx((1, 2), abs=0.05)
    log = [json.loads(line) for line in (tmp_path / "a.log.ndjson").read_text().splitlines()]
    assert (log[-1]["step"], log[-1]["validation"]) == (150, report.validation)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.log.ndjson", "a.safetensors"]


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path):
    def stop(report):
        if report.step == 27:
            raise KeyboardInterrupt

    train(Chase(), TrainOptions(tmp_path / "whole", steps=40))
    with pytest.raises(KeyboardInterrupt):
        train(Chase(), TrainOptions(tmp_path / "cut", steps=40), stop)
    with pytest.raises(OutputError, match="--resume"):
        train(Chase(), TrainOptions(tmp_path / "cut", steps=40))
    steps = []
    train(Chase(), TrainOptions(tmp_path / "cut", steps=40, resume=True), lambda report: steps.append(report.step))
    assert 20 < steps[0] <= 28
    assert values(tmp_path / "cut") == values(tmp_path / "whole")


def test_init_starts_from_a_checkpoint_which_is_never_replaced_unasked(tmp_path):
    train(Chase(), TrainOptions(tmp_path / "base", steps=150))
    with pytest.raises(OutputError, match="--force"):
        train(Chase(), TrainOptions(tmp_path / "base"))
    assert train(Chase(), TrainOptions(tmp_path / "tuned", minutes=1e-9, init=tmp_path / "base")).step == 1
    assert values(tmp_path / "tuned") == pytest.approx((1, 2), abs=0.05)


def test_divergence_is_reported(tmp_path):
    with pytest.raises(C2CError, match="diverged"):
        train(Chase(float("nan")), TrainOptions(tmp_path / "a", steps=1000))


def test_two_processes_average_their_gradients(tmp_path):
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--standalone",
        "--local-addr=127.0.0.1",
    ]
    subprocess.run([*launch, __file__, tmp_path / "a"], check=True, capture_output=True, timeout=300)
    assert values(tmp_path / "a") == pytest.approx((0.5, 1), abs=0.05)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a c2c checkpoint"),
        (b"\x80\x04 a pickle, as torch.save writes", "not a c2c checkpoint"),
        (safetensors.numpy.save({"a": np.zeros(1)}), "not a c2c checkpoint"),
        (safetensors.numpy.save({}, {"cloud2curve": '{"version": 9}'}), "version 9"),
    ],
    ids=["empty", "pickle", "foreign", "newer"],
)
def test_a_foreign_checkpoint_is_refused(tmp_path, content, message):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=message):
        checkpoint_kind(tmp_path / "a")


def test_a_checkpoint_of_the_wrong_kind_or_shape_is_refused(tmp_path):
    save_checkpoint(tmp_path / "a", Checkpoint("chase", {}, {"first": np.zeros(3), "second": np.zeros(1)}))
    with pytest.raises(InputError, match="is a chase checkpoint"):
        load_checkpoint(tmp_path / "a", "sketch")
    with pytest.raises(InputError, match="don't fit"):
        load_checkpoint(tmp_path / "a", "chase").load_into(Pair())
    with pytest.raises(InputError, match="no such checkpoint"):
        load_checkpoint("doodel", "sketch")


def test_an_absent_device_is_an_error(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(C2CError, match="cuda isn't available"):
        resolve_device("cuda")


if __name__ == "__main__":  # under torchrun, where one process aims at 0 and the other at 1
    train(Chase(float(os.environ["RANK"])), TrainOptions(sys.argv[1], steps=150, device="cpu"))

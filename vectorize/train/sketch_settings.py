"""The choices in training the whole-sketch model."""

from dataclasses import dataclass

from cloud2curve.sketch.checks import LOSSES, check_choice, check_range

SIZE_NAMES = ("tiny", "small", "paper")
ORDERS = ("free", "paper")


@dataclass(frozen=True)
class SketchSettings:
    size: str | None = None  # None is "small", or the size of the checkpoint being fine-tuned
    order: str | None = None  # None is "free", or that checkpoint's
    loss: str = "both"
    lambda_d: float = 1e-3
    lambda_c: float = 5e-2
    kl_weight: float = 1e-4
    batch: int | None = None  # None suits the size
    learning_rate: float = 3e-3
    mirror: bool = False

    def __post_init__(self) -> None:
        check_choice("--size", self.size or "small", SIZE_NAMES)
        check_choice("--order", self.order or "free", ORDERS)
        check_choice("--loss", self.loss, LOSSES)
        check_range("--lambda-d", self.lambda_d, 0, 1000)
        check_range("--lambda-c", self.lambda_c, 0, 1000)
        check_range("--kl-weight", self.kl_weight, 0, 1000)
        check_range("--batch", 1 if self.batch is None else self.batch, 1, 65536)
        check_range("--learning-rate", self.learning_rate, 1e-9, 1)

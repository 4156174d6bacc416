"""The choices in fitting one curve to one stroke."""

from dataclasses import dataclass

from cloud2curve.sketch.checks import LOSSES, check_choice, check_range

HIGHEST_DEGREE = 12  # beyond it, control points outgrow 32-bit floats


@dataclass(frozen=True)
class FitSettings:
    max_degree: int = 6
    loss: str = "both"
    lambda_d: float = 0.02  # a degree must then gain 1/300 of the stroke's radius
    lambda_c: float = 1e-3

    def __post_init__(self) -> None:
        check_range("--max-degree", self.max_degree, 1, HIGHEST_DEGREE)
        check_choice("--loss", self.loss, LOSSES)
        check_range("--lambda-d", self.lambda_d, 0, 1000)
        check_range("--lambda-c", self.lambda_c, 0, 1000)

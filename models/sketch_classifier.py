"""A small Sketch-a-Net (Yu et al., 2017), which judges whether drawings can be recognised."""

from torch import Tensor, nn
from torch.nn import functional

SIDE = 64  # px
FEATURES = 128


class SketchClassifier(nn.Module):
    """Its traits at a smaller scale: a wide first filter for sparse lines, overlapping pooling, and dropout."""

    def __init__(self, classes: int) -> None:
        super().__init__()

        def convolution(before: int, after: int, size: int, stride: int = 1) -> nn.Module:
            layer = nn.Conv2d(before, after, size, stride, size // 2, bias=False)
            return nn.Sequential(layer, nn.BatchNorm2d(after), nn.ReLU())

        self.features = nn.Sequential(
            convolution(1, 16, 7, 2),
            nn.MaxPool2d(3, 2, 1),
            convolution(16, 32, 5),
            nn.MaxPool2d(3, 2, 1),
            convolution(32, 64, 3),
            convolution(64, 64, 3),
            nn.MaxPool2d(3, 2, 1),
            nn.Flatten(),
            nn.Linear(64 * (SIDE // 16) ** 2, FEATURES),
            nn.ReLU(),
        )
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(FEATURES, classes))

    def forward(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        """Images (B, 1, SIDE, SIDE) from 0 to 1, and their labels."""
        images, labels = batch
        return {"loss": functional.cross_entropy(self.head(self.features(images)), labels)}

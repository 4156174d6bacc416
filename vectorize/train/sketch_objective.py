"""Eq. 5 for the whole-sketch model: order-free, or stroke by stroke as in the paper."""

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from cloud2curve.models.bezier import annealed_temperature
from cloud2curve.models.losses import control_penalty, degree_penalty, point_to_point, sliced_wasserstein
from cloud2curve.models.sketch import Curves, SketchModel
from cloud2curve.sketch.nearest import distance, two_way_distance
from cloud2curve.train.sketch_examples import Batch
from cloud2curve.train.sketch_settings import SketchSettings

ANNEALING = 0.3  # the share of a run over which the KL weight rises from 0
SLICES = 4  # turned at random for each batch
CLOUD_WEIGHT = 1.2
PEN_WEIGHT = 0.3
END_WEIGHT = 0.02
END_CAUTION = 8.0  # ending too soon loses strokes, while ending late only leaves the pen flags to decide
START_WEIGHT = 0.02
PEN_COST = 0.4  # radii that a step sure to draw is worth in matching
SHORT_PIECE = 0.3  # radii added to each piece's length when weighing it, so that eyes and whiskers count
COVER_STRIDE = 4  # every fourth point is enough to tell whether the cloud is covered


class Objective(nn.Module):
    def __init__(self, model: SketchModel, settings: SketchSettings) -> None:
        super().__init__()
        self.model, self.settings = model, settings
        self.sharp_from_start = False  # a fine-tune has no need to soften its degrees again

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        noise = float(self.training)
        mean, log_spread = self.model.encoder(batch.cloud)
        latent = mean + noise * log_spread.exp() * torch.randn_like(mean)
        curves = self.model.decoder(latent, noise, batch.pieces[:, :, 0])
        with torch.autocast(latent.device.type, enabled=False):
            terms = self.reconstruction(curves, batch)
        terms["kl"] = (mean.square() + (2 * log_spread).exp() - 1 - 2 * log_spread).sum(1).mean() / 2
        warmth = 1.0 if self.sharp_from_start else min(1.0, batch.progress / ANNEALING)
        weights = {
            "swd": float(self.settings.loss != "mse"),
            "mse": float(self.settings.loss != "swd"),
            "degree": warmth * self.settings.lambda_d,
            "control": self.settings.lambda_c,
            "cloud": CLOUD_WEIGHT,
            "start": START_WEIGHT,
            "pen": PEN_WEIGHT,
            "end": END_WEIGHT,
            "kl": warmth * self.settings.kl_weight,
        }
        return {"loss": torch.stack([weights[name] * term for name, term in terms.items()]).sum()} | terms

    def reconstruction(self, curves: Curves, batch: Batch) -> dict[str, Tensor]:
        """Eq. 10 over matched curves and pieces, the flags' likelihoods, and what holds the curves in place."""
        temperature = annealed_temperature(1.0 if self.sharp_from_start else batch.progress)
        bezier, sequential = self.model.bezier, self.model.config.sequential
        if sequential:
            points = bezier(batch.pieces[:, :, :1] + curves.offsets, curves.degree, temperature)
            rows, steps = batch.real.nonzero().T
            targets = batch.pieces[batch.real]
        else:
            points = bezier(curves.control, curves.degree, temperature)
            rows, steps, targets = match(points, curves.pen, batch)
        lengths = torch.linalg.vector_norm(targets.diff(dim=1), dim=-1).sum(1)
        shares = lengths + SHORT_PIECE
        shares = shares / (shares.new_zeros(len(points)).index_add(0, rows, shares)[rows] * len(points))
        matched, degree = points[rows, steps], curves.degree[rows, steps]
        terms = {
            "swd": shares @ distance(sliced_wasserstein(matched, targets, SLICES, torch.rand(()).item())),
            "mse": shares @ distance(point_to_point(matched, targets)),
            "degree": shares @ degree_penalty(degree),
            "control": shares @ control_penalty(bezier.polygon(curves.offsets[rows, steps], degree, temperature)),
        }
        used = torch.zeros_like(curves.pen).index_put((rows, steps), shares.new_ones(()))
        # Leaving out a long stroke does more harm than drawing one twice.
        stakes = torch.ones_like(used).index_put((rows, steps), 1 + lengths / 2)
        terms["pen"] = binary_cross_entropy_with_logits(curves.pen, used, stakes)
        ended = (used.cumsum(1) == used.sum(1, keepdim=True)).float()
        terms["end"] = binary_cross_entropy_with_logits(curves.end, ended, END_CAUTION ** (1 - ended))
        if sequential:
            log_spread = curves.start_log_spread[batch.real][:, 0]
            misses = (curves.start_mean[batch.real] - targets[:, 0]).square().sum(1)
            return terms | {"start": (misses / (2 * (2 * log_spread).exp()) + 2 * log_spread).mean()}
        return terms | {"cloud": two_way_distance(batch.cloud, points, used.bool(), COVER_STRIDE).mean()}


@torch.no_grad()
def match(points: Tensor, pen: Tensor, batch: Batch) -> tuple[Tensor, Tensor, Tensor]:
    """Give each piece its own step (Hungarian, either direction): the rows, the steps and the pieces as they run."""
    forward, backward = (
        torch.cdist(pieces.flatten(2), points.flatten(2), compute_mode="use_mm_for_euclid_dist")
        for pieces in (batch.pieces, batch.pieces.flip(2))
    )
    costs = torch.minimum(forward, backward) / points.shape[2] ** 0.5 - PEN_COST * pen.sigmoid()[:, None]
    counts = batch.real.sum(1).tolist()
    tables = costs.nan_to_num(0, 0, 0).cpu().numpy()
    chosen = [linear_sum_assignment(table[:count])[1] for table, count in zip(tables, counts, strict=True)]
    rows, pieces = batch.real.nonzero().T
    steps = torch.from_numpy(np.concatenate(chosen)).to(points.device)
    targets = batch.pieces[rows, pieces]
    turned = backward[rows, pieces, steps] < forward[rows, pieces, steps]
    return rows, steps, torch.where(turned[:, None, None], targets.flip(1), targets)

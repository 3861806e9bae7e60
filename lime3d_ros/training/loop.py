"""The training loop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import torch
from torch.optim.lr_scheduler import OneCycleLR
from tqdm import tqdm

from ..arrays import Array
from ..errors import ModelError
from ..model.pointnet import Layer, Weights
from ..model.preprocessing import Preprocessing
from ..model.torch_adapter import torch_device
from .augmentation import distort
from .datasets import Example
from .muon import Muon
from .network import TrainingPointNet
from .settings import TrainingSettings, widths

# Few points per object make steps cheap. The last steps accustom the maximum to more.
_EARLY_POINTS, _LATE_POINTS, _LATE_SHARE = (96,), (128, 256, 512), 0.15
_FEWEST_STEPS = 20
_SMOOTHING = 0.05
_WEIGHT_DECAY = 0.05
_MUON_RATE = 7.5  # times the learning rate
_MUON_SIDE = 32  # narrower matrices are inputs and outputs, which AdamW trains better


@dataclass(frozen=True)
class Course:
    """What to learn from.

    `fits` (N, K) says how well each class fits each example: one-hot where the class is known.
    `chances` (N,) says how often each is drawn, and `view` makes a random view of one.
    """

    examples: Sequence[Example]
    fits: Array
    chances: Array
    view: Callable[[Example, np.random.Generator], Array]


def train(course: Course, preprocessing: Preprocessing, settings: TrainingSettings) -> Weights:
    """Train from scratch, and give the weights after the last step."""
    device = torch_device(settings.device)
    torch.manual_seed(settings.seed)
    rng = np.random.default_rng(settings.seed)
    steps = max(settings.epochs * len(course.examples) // settings.batch_size, _FEWEST_STEPS)
    sample = _batch(course, 256, _EARLY_POINTS[0], preprocessing, rng)[0]
    # Fields come in any unit, so the network learns on standardised ones.
    mean, deviation = sample.mean(axis=(0, 1)), sample.std(axis=(0, 1))
    mean[:3], deviation[:3], deviation[deviation < 1e-9] = 0, 1, 1
    network = TrainingPointNet(
        [sample.shape[2], *widths(settings.point_widths)],
        [*widths(settings.head_widths), course.fits.shape[1]],
        settings.tnets,
    )
    network.spread(torch.from_numpy((sample - mean) / deviation))
    schedules = _schedules(network.to(device), settings.learning_rate, steps)
    progress = tqdm(range(steps), "training", unit="step", disable=None)
    for step in progress:
        size = rng.choice(_LATE_POINTS if step > steps * (1 - _LATE_SHARE) else _EARLY_POINTS)
        clouds, fits = _batch(course, settings.batch_size, size, preprocessing, rng)
        logits = network(torch.from_numpy((clouds - mean) / deviation).to(device))
        loss = _loss(logits, torch.from_numpy(fits).to(device))
        network.zero_grad()
        loss.backward()
        for schedule in schedules:
            schedule.optimizer.step()
            schedule.step()
        progress.set_postfix(loss=f"{loss.item():.2f}", refresh=False)
    return _standardising(network.to_weights(), mean, deviation)


def _schedules(network: torch.nn.Module, rate: float, steps: int) -> list[OneCycleLR]:
    matrices: list[torch.Tensor] = []
    others: list[torch.Tensor] = []
    for tensor in network.parameters():
        (matrices if tensor.ndim == 2 and min(tensor.shape) >= _MUON_SIDE else others).append(
            tensor
        )
    adam = torch.optim.AdamW(others, weight_decay=_WEIGHT_DECAY, fused=True)
    muon = Muon(matrices, rate * _MUON_RATE, _WEIGHT_DECAY)
    return [
        OneCycleLR(adam, rate, steps, pct_start=0.1),
        OneCycleLR(muon, rate * _MUON_RATE, steps, pct_start=0.1, cycle_momentum=False),
    ]


def _loss(logits: torch.Tensor, fits: torch.Tensor) -> torch.Tensor:
    """Give the cross-entropy of the classes that fit, with label smoothing."""
    log_probabilities = logits.log_softmax(dim=1)
    likelihood = (log_probabilities + fits.log()).logsumexp(dim=1)
    loss = -(1 - _SMOOTHING) * likelihood.mean() - _SMOOTHING * log_probabilities.mean()
    if not loss.isfinite():
        raise ModelError("training diverged; lower the learning rate")
    return loss


def _batch(
    course: Course, count: int, size: int, preprocessing: Preprocessing, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Draw inputs (count, size, channels) and their fits (count, K)."""
    size = min(size, preprocessing.points)
    chosen = rng.choice(len(course.chances), count, p=course.chances / course.chances.sum())
    views = []
    for index in chosen:
        points = course.view(course.examples[index], rng)
        views.append(distort(points[rng.permutation(len(points))[:size]], rng))
    # Jitter gives every view a shape. Repeating points leaves the maximum unchanged.
    shaped = cast("list[Array]", preprocessing.normalise_all(views))
    clouds = [inputs[np.arange(size) % len(inputs)] for inputs in shaped]
    return np.stack(clouds), course.fits[chosen].astype(np.float32)


def _standardising(weights: Weights, mean: Array, deviation: Array) -> Weights:
    """Fold `(input - mean) / deviation` into the layers that see the input."""
    weight = weights.point[0].weight / deviation[:, None]
    first = Layer(weight, weights.point[0].bias - mean @ weight)
    tnet = weights.input_tnet and _standardising(weights.input_tnet, mean, deviation)
    return replace(weights, point=[first, *weights.point[1:]], input_tnet=tnet)

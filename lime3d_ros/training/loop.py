"""The training loop."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from tqdm import tqdm

from ..arrays import Array
from ..errors import ModelError
from ..model.preprocessing import Preprocessing, TooFewPointsError
from ..model.torch_adapter import torch_device
from .datasets import Example
from .network import TrainingPointNet
from .settings import TrainingSettings, widths

_POINTS_PER_OBJECT = (96, 160, 256, 384)  # varied by batch; the maximum generalises to more
_SMOOTHING = 0.05


@dataclass(frozen=True)
class Course:
    """What to learn from.

    `fits` (N, K) says how well each class fits each example: one-hot where the class is known.
    `chances` (N,) says how often each is drawn, and `augment` makes a random view of one.
    """

    examples: Sequence[Example]
    fits: Array
    chances: Array
    augment: Callable[[Example, np.random.Generator], Array]


def train(
    course: Course, preprocessing: Preprocessing, settings: TrainingSettings
) -> TrainingPointNet:
    """Train from scratch, and give the network after its last step."""
    device = torch_device(settings.device)
    torch.manual_seed(settings.seed)
    network = TrainingPointNet(
        [3 + len(preprocessing.field_names), *widths(settings.point_widths)],
        [*widths(settings.head_widths), course.fits.shape[1]],
        settings.tnets,
    ).to(device)
    steps = max(settings.epochs * len(course.examples) // settings.batch_size, 20)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, settings.learning_rate, steps, pct_start=0.1
    )
    batches = _batches(course, preprocessing, settings, steps)
    progress = tqdm(batches, "training", steps, unit="step", disable=None)
    for clouds, fits in progress:
        log_probabilities = network(torch.from_numpy(clouds).to(device)).log_softmax(dim=1)
        likelihood = (log_probabilities + torch.from_numpy(fits).to(device).log()).logsumexp(dim=1)
        loss = -(1 - _SMOOTHING) * likelihood.mean() - _SMOOTHING * log_probabilities.mean()
        if not loss.isfinite():
            raise ModelError("training diverged; lower the learning rate")
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        progress.set_postfix(loss=f"{loss.item():.2f}", refresh=False)
    return network.eval()


def _batches(
    course: Course, preprocessing: Preprocessing, settings: TrainingSettings, steps: int
) -> Iterator[tuple[Array, Array]]:
    rng = np.random.default_rng(settings.seed)
    chances = course.chances / course.chances.sum()
    for chosen in rng.choice(len(chances), (steps, settings.batch_size), p=chances):
        size = min(int(rng.choice(_POINTS_PER_OBJECT)), preprocessing.points)
        clouds = [_view(course, index, size, preprocessing, rng) for index in chosen]
        yield np.stack(clouds), course.fits[chosen].astype(np.float32)


def _view(
    course: Course, index: int, size: int, preprocessing: Preprocessing, rng: np.random.Generator
) -> Array:
    example = course.examples[index]
    try:
        inputs = preprocessing.normalise(course.augment(example, rng))
    except TooFewPointsError:
        inputs = preprocessing.normalise(example.points)
    # Repeating points, unlike padding with zeros, leaves the maximum unchanged.
    return inputs[rng.permutation(len(inputs))[np.arange(size) % len(inputs)]]

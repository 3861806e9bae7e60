"""One LIME explanation beside Captum's, on the same network, in the same run, on one thread.

Captum gets our clusters for free, the same kernel and ridge fit, the network with its batch norm
folded, and its fastest batch size. It removes points in two ways: `index` runs each sample on its
remaining points alone, and `repeat` keeps the shape, as batches need. Our time includes
preprocessing, clustering, the label and the standard errors.
"""

from __future__ import annotations

import argparse
import math
import time
from collections.abc import Callable, Sequence
from functools import partial

from common import median_s, print_table

# isort: split
import numpy as np
import torch
from captum._utils.models.linear_model import SkLearnRidge
from captum.attr import Lime
from subjects import imported_model, largest_real_objects, tnet_model

from lime3d_ros import Explanation, Model, explain, load_model
from lime3d_ros.arrays import Array
from lime3d_ros.model.pointnet import Weights

CLUSTERS, SAMPLES = 128, 1000
REMOVALS = ("index", "repeat")


def captum_lime(model: Model, ours: Explanation, removal: str) -> Callable[[int], Array]:
    """Set Captum up to explain the same score of the same clusters."""
    network, target = model.to_torch(), model.class_index(ours.class_name)
    inputs = torch.from_numpy(model.preprocessing.prepare(ours.points).inputs)
    cluster = torch.from_numpy(ours.cluster_of_point)
    rivals = [index for index in range(len(model.class_names)) if index != target]

    def log_odds(masks: torch.Tensor) -> torch.Tensor:
        kept = masks[:, cluster] > 0
        if removal == "index":
            logits = torch.cat([network(inputs[keep][None]) for keep in kept])
        else:  # a repeated point changes no maximum, so samples can share a batch
            spare = inputs[kept.byte().argmax(dim=1)]
            logits = network(torch.where(kept[..., None], inputs, spare[:, None]))
        return logits[:, target] - logits[:, rivals].logsumexp(dim=1)

    def kernel(_: object, __: object, mask: torch.Tensor, **___: object) -> float:
        return math.exp(-((1 - math.sqrt(mask.sum().item() / CLUSTERS)) ** 2) / (2 * 0.25**2))

    lime = Lime(log_odds, SkLearnRidge(alpha=1e-3), kernel)
    whole = torch.ones(1, CLUSTERS)

    def attribute(samples: int, batch: int) -> Array:
        weights = lime.attribute(whole, n_samples=samples, perturbations_per_eval=batch)
        return weights.numpy().ravel()

    fastest = min((1, 4, 32), key=lambda batch: median_s(partial(attribute, 64, batch), 1))
    return lambda _: attribute(SAMPLES, fastest)


def bare_products_s(weights: Weights, points: int, samples: int) -> float:
    """Time the matrix products that no exact method can avoid, and nothing else."""
    pairs = [
        (np.ones((rows, len(layer.weight)), "f4"), np.ascontiguousarray(layer.weight, "f4"))
        for rows, layers in ((points, weights.point), (samples, weights.head))
        for layer in layers
    ]
    outputs = [left @ right for left, right in pairs]
    return median_s(
        lambda: [np.matmul(*pair, out=out) for pair, out in zip(pairs, outputs, strict=True)], 51
    )


def timed(run: Callable[[int], Array], repeats: int) -> tuple[float, Array]:
    """Give the mean seconds and the weights of runs with the seeds 0, 1, ..."""
    started = time.perf_counter()
    weights = np.array([run(seed) for seed in range(repeats)])
    return (time.perf_counter() - started) / repeats, weights


def row(name: str, ours_s: float, peers_s: Sequence[float], target: str, note: str) -> list[object]:
    """Set our time beside each set-up's."""
    peers = [f"{seconds * 1e3:.0f} ({seconds / ours_s:.1f}x)" for seconds in peers_s]
    return [name, f"{ours_s * 1e3:.2f}", *peers, target, note]


def compare(name: str, model: Model, target: int, objects: int, repeats: int) -> list[list[object]]:
    """Time both on a few objects, and correlate their weights."""
    times, agreement = [], []
    for points in largest_real_objects(objects):
        run = partial(explain, model, points, clusters=CLUSTERS, samples=SAMPLES)
        ours = run()
        peers = [timed(captum_lime(model, ours, removal), 1) for removal in REMOVALS]
        times.append([median_s(run, repeats), *(seconds for seconds, _ in peers)])
        agreement += [np.corrcoef(weights[0], ours.weights)[0, 1] for _, weights in peers]
    we, *they = np.mean(times, axis=0)
    rows = [row(name, we, they, f"{target}x", f"weights correlate {np.mean(agreement):.2f}")]
    if model.network.weights.input_tnet:
        return [*rows, at_equal_error(model, points, they)]
    bare = bare_products_s(model.network.weights, len(ours.points), ours.samples)
    return [
        *rows,
        row("  its bare products", bare, they, "", f"we take {we / bare:.2f} times these"),
    ]


def at_equal_error(model: Model, points: Array, peers_s: Sequence[float]) -> list[object]:
    """Time the samples that we need to be as near the converged weights as Captum's 1000 are."""
    ours = partial(explain, model, points, clusters=CLUSTERS)
    converged = ours(samples=8192, seed=1000)
    weights = timed(captum_lime(model, converged, REMOVALS[0]), 3)[1]
    their_error = np.mean((weights - converged.weights) ** 2)
    for samples in range(256, 1025, 256):
        we, weights = timed(lambda seed, n=samples: ours(samples=n, seed=seed).weights, 3)
        if (error := np.mean((weights - converged.weights) ** 2) / their_error) <= 1:
            break
    note = f"{samples} samples; squared error {error:.2f} of Captum's"
    return row("  at equal error", we, peers_s, "10x", note)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=["shipped", "modelnet40", "tnets"])
    networks = parser.parse_args().networks
    torch.set_num_threads(1)
    torch.manual_seed(0)
    table = []
    if "shipped" in networks:
        table += compare("shipped", load_model(), 300, objects=5, repeats=51)
    if "modelnet40" in networks:
        table += compare("1024 wide", imported_model(), 180, objects=2, repeats=21)
    if "tnets" in networks:
        table += compare("with T-Nets", tnet_model(), 4, objects=1, repeats=1)
    print_table(
        ["network", "ours ms", *(f"Captum, {way}" for way in REMOVALS), "target", ""], table
    )

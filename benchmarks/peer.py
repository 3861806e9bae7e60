"""One LIME explanation beside Captum's, on the same network, in the same run, on one thread.

Captum gets our clusters for free, the same kernel and ridge fit, the network with its batch norm
folded, and the fastest of three ways to remove points. Our time includes preprocessing,
clustering, the label and the standard errors.
"""

from __future__ import annotations

import argparse
import math
import time
from collections.abc import Callable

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
Peer = Callable[[int], Array]


def captum_lime(model: Model, ours: Explanation, removal: str, batch: int) -> Peer:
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
    return lambda samples: (
        lime.attribute(whole, n_samples=samples, perturbations_per_eval=batch).numpy().ravel()
    )


def fastest_captum(model: Model, ours: Explanation) -> tuple[Peer, str]:
    """Try each set-up on a few samples."""
    setups = [("index", 32), ("repeat", 1), ("repeat", 8)]
    peers = {f"{way}, batch {size}": captum_lime(model, ours, way, size) for way, size in setups}
    name = min(peers, key=lambda name: median_s(lambda: peers[name](64), repeats=1))
    return peers[name], name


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


def compare(name: str, model: Model, target: int, objects: int) -> list[list[object]]:
    """Time both on a few objects. `agreement` correlates their weights."""
    ours_s, peer_s, agreement = [], [], []
    for points in largest_real_objects(objects):

        def run(points: Array = points) -> Explanation:
            return explain(model, points, clusters=CLUSTERS, samples=SAMPLES)

        ours = run()
        peer, setup = fastest_captum(model, ours)
        started = time.perf_counter()
        weights = peer(SAMPLES)
        peer_s.append(time.perf_counter() - started)
        ours_s.append(median_s(run, 51 if peer_s[-1] < 10 and target > 10 else 1))
        agreement.append(np.corrcoef(weights, ours.weights)[0, 1])
    we, they = np.mean(ours_s), np.mean(peer_s)
    note = f"Captum: {setup}; agreement {np.mean(agreement):.2f}"
    rows = [
        [name, f"{we * 1e3:.2f}", f"{they * 1e3:.0f}", f"{they / we:.1f}", f">= {target}", note]
    ]
    if name == "shipped":
        bare = bare_products_s(model.network.weights, len(ours.points), ours.samples)
        rows.append(
            ["  its bare products", f"{bare * 1e3:.2f}", "", f"{we / bare:.2f}", "<= 2.5", ""]
        )
    return rows


def at_equal_error(model: Model) -> list[object]:
    """Time the samples that we need to be as near the converged weights as Captum's 1000 are."""
    points = largest_real_objects(1)[0]

    def ours(samples: int, seed: int) -> Explanation:
        return explain(model, points, clusters=CLUSTERS, samples=samples, seed=seed)

    converged = ours(8192, 1000)
    peer, _ = fastest_captum(model, converged)

    def time_and_error(run: Callable[[int], Array], repeats: int) -> tuple[float, float]:
        started = time.perf_counter()
        errors = [np.mean((run(seed) - converged.weights) ** 2) for seed in range(repeats)]
        return (time.perf_counter() - started) / repeats, float(np.mean(errors))

    they, their_error = time_and_error(lambda _: peer(SAMPLES), 2)
    for samples in range(256, 1025, 256):
        we, error = time_and_error(lambda seed, n=samples: ours(n, seed).weights, 4)
        if error <= their_error:
            break
    note = f"{samples} samples; squared error {error / their_error:.2f} of Captum's"
    return [
        "  at equal error",
        f"{we * 1e3:.0f}",
        f"{they * 1e3:.0f}",
        f"{they / we:.1f}",
        ">= 10",
        note,
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=["shipped", "modelnet40", "tnets"])
    networks = parser.parse_args().networks
    torch.set_num_threads(1)
    torch.manual_seed(0)
    table = []
    if "shipped" in networks:
        table += compare("shipped", load_model(), 300, 5)
    if "modelnet40" in networks:
        table += compare("1024 wide", imported_model(), 180, 2)
    if "tnets" in networks:
        table += [*compare("with T-Nets", tnet_model(), 4, 1), at_equal_error(tnet_model())]
    print_table(["network", "ours ms", "Captum ms", "times", "target", ""], table)

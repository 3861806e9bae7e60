"""The other methods beside Captum's, on the shipped network, in the same run, on one thread.

Captum gets the preprocessed points and our clusters for free, and the network with its batch norm
folded. Our time is the whole `explain` call, except in the row that says "clusters given".
`agreement` correlates the two results; at 1024 samples both KernelSHAPs are still noisy. The last
table is the LIME-3D paper's Table S1.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from common import data, median_s, print_table

# isort: split
import numpy as np
import torch
from captum import attr
from subjects import imported_model, largest_real_objects

from lime3d_ros import Explanation, Model, explain, load_model, read_cloud
from lime3d_ros.arrays import Array
from lime3d_ros.methods.occlusion import occluded_logits
from lime3d_ros.training.datasets import read_dataset

OBJECTS = 3
PUBLISHED_S = {100: 1.05, 316: 2.21, 1000: 5.62, 3162: 17.51, 10_000: 58.96}


class Peer:
    """Captum, set up to explain what one of our explanations does. Results are per point."""

    def __init__(self, model: Model, ours: Explanation) -> None:
        self.ours, self.network = ours, model.to_torch()
        self.inputs = torch.from_numpy(model.preprocessing.prepare(ours.points).inputs)
        self.target, self.classes = model.class_index(ours.class_name), len(model.class_names)

    def by_parts(self, method: type, part: Array, shape: tuple[int, ...], **options: Any) -> Array:
        """Run a method that switches parts off, in an array of them with this shape."""
        index = torch.from_numpy(part)

        def logits(masks: torch.Tensor) -> torch.Tensor:
            kept = masks.flatten(1)[:, index] > 0
            nothing = torch.zeros(self.classes)
            return torch.stack([self.network(self.inputs[k]) if k.any() else nothing for k in kept])

        found = method(logits).attribute(
            torch.ones(1, *shape), target=self.target, perturbations_per_eval=32, **options
        )
        return found.numpy().ravel()[part]

    def by_clusters(self, method: type, **options: Any) -> Array:
        """Switch our clusters off."""
        return self.by_parts(method, self.ours.cluster_of_point, (self.ours.clusters,), **options)

    def by_cubes(self) -> Array:
        """Slide a window of 2 x 2 x 2 over the cells of the object's box."""
        offsets = (self.inputs - self.inputs.amin(dim=0)).double().numpy()
        cells = 1 + (offsets / offsets.max() * (2 / self.ours.settings.cube - 1e-9)).astype(int)
        shape = tuple((cells.max(axis=0) + 2).tolist())
        part = np.ravel_multi_index(cells.T, shape)
        return self.by_parts(attr.Occlusion, part, shape, sliding_window_shapes=(2, 2, 2))

    def by_gradients(self, method: type, **options: Any) -> Array:
        """Run a gradient method, and sum over the axes."""
        inputs = self.inputs[None].requires_grad_()
        found = method(self.network).attribute(inputs, target=self.target, **options)
        return found[0].sum(dim=1).detach().numpy()


# Per row: our options, Captum's call, and how many times faster we must be.
CASES: dict[str, tuple[dict[str, Any], Callable[[Peer], Array], int]] = {
    "kernel_shap": (
        {"method": "kernel_shap", "clusters": 128, "samples": 1024},
        lambda peer: peer.by_clusters(attr.KernelShap, n_samples=1024),
        100,
    ),
    "occlusion, cube 0.2": ({"method": "occlusion", "cube": 0.2}, Peer.by_cubes, 100),
    "occlusion, 128 clusters": (
        {"method": "occlusion", "clusters": 128},
        lambda peer: peer.by_clusters(attr.FeatureAblation),
        100,
    ),
    "saliency": (
        {"method": "saliency"},
        lambda peer: peer.by_gradients(attr.Saliency, abs=False),
        1,
    ),
    "guided_backprop": (
        {"method": "guided_backprop"},
        lambda peer: peer.by_gradients(attr.GuidedBackprop),
        1,
    ),
    "integrated_gradients": (
        {"method": "integrated_gradients", "samples": 32},
        lambda peer: peer.by_gradients(attr.IntegratedGradients, n_steps=32, internal_batch_size=4),
        1,
    ),
}


def with_given_clusters(model: Model, peer: Peer) -> Array:
    """Occlude single clusters, starting from what Captum is given."""
    ours = peer.ours
    scorer = model.network.encode(peer.inputs.numpy()).scorer(ours.cluster_of_point, ours.clusters)
    return occluded_logits(scorer, np.arange(ours.clusters)[:, None])


def beside_captum(model: Model) -> list[list[object]]:
    """Time each case on a few objects of 1024 points."""
    objects, rows = largest_real_objects(OBJECTS), []
    for name, (options, theirs, target) in CASES.items():
        runs = [partial(explain, model, points, score="logit", **options) for points in objects]
        peers = [Peer(model, run()) for run in runs]
        they = np.mean([median_s(partial(theirs, p), 1 if target > 1 else 11) for p in peers])
        agreement = np.mean(
            [np.corrcoef(theirs(p), p.ours.point_attributions)[0, 1] for p in peers]
        )
        timed = {name: runs}
        if name.endswith("clusters"):
            timed["  clusters given"] = [partial(with_given_clusters, model, p) for p in peers]
        for label, calls in timed.items():
            we = np.mean([median_s(call, 21) for call in calls])
            figures = f"{we * 1e3:.2f}", f"{they * 1e3:.1f}", f"{they / we:.1f}"
            rows.append([label, *figures, f">= {target}", f"{agreement:.2f}"])
    return rows


def on_typical_objects(model: Model) -> list[list[object]]:
    """Time the methods that Captum lacks, with their defaults, on every fifth Sydney object."""
    objects, rows = [example.points for example in read_dataset(data("sydney"))[::5]], []
    for method, target in (("anchors", "median <= 100"), ("exemplar", "")):
        times = [median_s(partial(explain, model, points, method), 1) for points in objects]
        rows.append([method, *(f"{t * 1e3:.1f}" for t in np.percentile(times, [50, 95])), target])
    return rows


def table_s1(model: Model) -> list[list[object]]:
    """Time LIME by samples, at 128 clusters, on every tenth shape of the ModelNet40 sample."""
    shapes = [read_cloud(path) for path in sorted(data("modelnet40-sample").glob("*/*.npy"))[::10]]
    rows = []
    for samples, published_s in PUBLISHED_S.items():
        runs = [partial(explain, model, s, "lime", 128, samples, score="logit") for s in shapes]
        seconds = np.mean([median_s(run, 1) for run in runs])
        rows.append([samples, runs[0]().samples, f"{seconds:.3f}", published_s])
    return rows


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.manual_seed(0)
    warnings.filterwarnings("ignore", "Setting backward hooks")
    shipped = load_model()
    header = ["method", "ours ms", "Captum ms", "times", "target", "agreement"]
    print_table(header, beside_captum(shipped))
    print_table(["method", "median ms", "95 % ms", "target"], on_typical_objects(shipped))
    header = ["samples asked", "scored", "ours s", "published s (with T-Nets)"]
    print_table(header, table_s1(imported_model()))

"""Small models and objects for the tests of the methods and the measures, and their slow oracle."""

from itertools import pairwise

import numpy as np

from lime3d_ros import wrap_model
from lime3d_ros.model.file import pointnet_model
from lime3d_ros.model.pointnet import Layer, Weights
from lime3d_ros.model.preprocessing import Preprocessing

CLASSES = ("car", "pole", "pedestrian")


def random_model(seed=0, pooled_relu=True, tnet=False, **preprocessing):
    rng, preprocessing = np.random.default_rng(seed), Preprocessing(**preprocessing)
    width = 3 + len(preprocessing.field_names)

    def layers(*widths):
        return [
            Layer(
                rng.normal(0, (2 / a) ** 0.5, (a, b)).astype("f4"),
                rng.normal(0, 0.2, b).astype("f4"),
            )
            for a, b in pairwise(widths)
        ]

    turn = None
    if tnet:
        hidden, last = layers(16, 8, 9)
        near_identity = Layer(last.weight / 20, np.eye(3, dtype="f4").ravel())
        turn = Weights(layers(width, 8, 16), [hidden, near_identity])
    weights = Weights(layers(width, 16, 48), layers(48, 24, len(CLASSES)), pooled_relu, turn)
    return pointnet_model(weights, CLASSES, preprocessing)


def span_model(**options):
    """Call a cloud `tall` if it spans more than 3 m in z. It has no gradients."""

    def logits(clouds):
        return np.outer(np.ptp(clouds[..., 2], axis=1) - 3, [0, 2])

    return wrap_model(logits, ["short", "tall"], **options)


def blob(count=160, seed=0):
    return np.random.default_rng(seed).normal(size=(count, 3)) * [1.5, 0.7, 0.5] + [9, -4, 1]


def mast(count=128, seed=0):
    """Give a column of 4 m, from the bottom up."""
    sides = np.random.default_rng(seed).normal(5, 0.005, (count, 2))
    return np.column_stack([sides, np.linspace(1, 5, count)])


def inputs_of(model, explanation):
    return model.preprocessing.prepare(explanation.points).inputs


def class_logit(model, explanation, inputs):
    """Run the whole network on these inputs. An empty cloud scores 0."""
    if not len(inputs):
        return 0.0
    return float(model.network.encode(inputs).logits[model.class_index(explanation.class_name)])

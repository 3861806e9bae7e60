import numpy as np
import pytest

from lime3d_ros.methods.designs import Design, block_size


@pytest.mark.parametrize("kind", ["balanced", "independent"])
@pytest.mark.parametrize("clusters", [2, 4, 5, 8, 13, 32, 100, 128, 300])
def test_fast_maxima_equal_the_obvious_ones_and_no_mask_is_empty(kind, clusters):
    values = np.random.default_rng(clusters).normal(size=(clusters, 7)).astype("f4")
    design = Design.covering(kind, clusters, 100, seed=clusters)
    for masks in design.pieces():
        expected = [values[keep].max(axis=0) for keep in masks.keep]
        np.testing.assert_array_equal(masks.maximum(values), expected)
    assert design.keep.shape == (design.samples, clusters)


@pytest.mark.parametrize("clusters", [16, 20, 128])
def test_a_balanced_block_keeps_each_cluster_half_the_time_and_each_pair_a_quarter(clusters):
    size = block_size(clusters)
    for block in Design.covering("balanced", clusters, 3 * size, 1).keep.reshape(3, size, -1):
        np.testing.assert_array_equal(block[: size // 2], ~block[size // 2 :])
        together = block.T.astype(int) @ block
        np.testing.assert_array_equal(together, (1 + np.eye(clusters)) * size / 4)


def test_samples_round_up_to_blocks_and_more_extend_fewer():
    few, many = (Design.covering("balanced", 128, samples, 0) for samples in (1000, 2048))
    assert few.samples == 1024
    np.testing.assert_array_equal(many.keep[:1024], few.keep)
    assert not np.array_equal(Design.covering("balanced", 128, 1000, 1).keep, few.keep)


def test_few_clusters_get_every_mask_once():
    design = Design.covering("balanced", 8, 1000, 0)
    assert len(np.unique(design.keep, axis=0)) == design.samples == 255
    assert Design.covering("balanced", 8, design.samples, 0) == design


def test_the_masks_of_a_seed_never_change():
    """Recorded explanations are computed again from their seed."""
    first = Design.covering("balanced", 16, 64, 0).keep[[0, 33]]
    assert np.packbits(first).tolist() == [250, 134, 172, 133]

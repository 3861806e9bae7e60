import numpy as np
import pytest

from lime3d_ros.methods.designs import Design
from lime3d_ros.methods.surrogate import kernel_weights, surrogate_for

Ridge = pytest.importorskip("sklearn.linear_model").Ridge


def game(keep, seed=0):
    """A score like a PointNet's: a sum of maxima over the kept clusters."""
    values = np.random.default_rng(seed).exponential(size=(keep.shape[1], 30)) ** 2
    signs = np.where(np.arange(30) % 3, 1, -1)
    return (keep[:, :, None] * values).max(axis=1) @ signs + 40


def ridge(keep, scores, alpha=1e-3):
    return Ridge(alpha).fit(keep.astype(float), scores, kernel_weights(keep, 0.25))


@pytest.mark.parametrize("kind", ["balanced", "independent"])
@pytest.mark.parametrize(("clusters", "samples"), [(4, 1), (8, 32), (20, 64), (128, 1000)])
@pytest.mark.parametrize("alpha", [1e-3, 1.0])
def test_the_fit_equals_scikit_learns(kind, clusters, samples, alpha):
    design = Design.covering(kind, clusters, samples, 0)
    scores = game(design.keep)
    fit, expected = (
        surrogate_for(design, 0.25, alpha).fit(scores),
        ridge(design.keep, scores, alpha),
    )
    np.testing.assert_allclose(fit.weights, expected.coef_, atol=2e-4)
    assert fit.intercept == pytest.approx(expected.intercept_, abs=2e-3)


def test_the_kernel_is_the_papers():
    mask = np.arange(10) < 3
    distance = 1 - mask @ np.ones(10) / np.linalg.norm(mask) / np.sqrt(10)
    expected = np.sqrt(np.exp(-(distance**2) / 0.25**2))
    assert kernel_weights(mask[None], 0.25)[0] == pytest.approx(expected)


@pytest.mark.parametrize("blocks", [2, 3, 8])
def test_r2_comes_from_refitting_without_whole_blocks(blocks):
    design = Design("balanced", 16, blocks, 0)
    keep, scores = design.keep, game(design.keep)
    predicted, weights = np.empty(len(keep)), kernel_weights(keep, 0.25)
    for fold in np.array_split(np.arange(len(keep)), min(blocks, 4)):
        others = np.delete(np.arange(len(keep)), fold)
        predicted[fold] = ridge(keep[others], scores[others]).predict(keep[fold])
    spread = weights @ (scores - np.average(scores, weights=weights)) ** 2
    r2 = surrogate_for(design, 0.25, 1e-3).fit(scores).r2
    assert r2 == pytest.approx(1 - weights @ (scores - predicted) ** 2 / spread, abs=2e-3)
    assert r2 < ridge(keep, scores).score(keep, scores, weights)


@pytest.mark.parametrize("kind", ["balanced", "independent"])
@pytest.mark.parametrize("blocks", [2, 4, 8])
def test_intervals_cover_the_converged_weights(kind, blocks):
    limit, covered = Design("balanced", 32, 512, 99), []
    truth = ridge(limit.keep, game(limit.keep)).coef_
    for seed in range(30):
        design = Design(kind, 32, blocks, seed)
        fit = surrogate_for(design, 0.25, 1e-3).fit(game(design.keep))
        covered.append(np.abs(fit.weights - truth) <= 1.96 * fit.standard_errors)
    assert 0.9 <= np.mean(covered) <= 0.99


def test_one_block_has_no_error_estimate_and_every_mask_has_no_error():
    one, every = Design("balanced", 16, 1, 0), Design.covering("balanced", 6, 64, 0)
    fit = surrogate_for(one, 0.25, 1e-3).fit(game(one.keep))
    assert np.isinf(fit.standard_errors).all()
    assert np.isnan(fit.r2)
    assert not surrogate_for(every, 0.25, 1e-3).fit(game(every.keep)).standard_errors.any()

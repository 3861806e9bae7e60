import numpy as np
import pytest
import torch
from source_pointnets import as_if_trained

from lime3d_ros.model.tnet import build_network
from lime3d_ros.model.torch_pointnet import TorchPointNet
from lime3d_ros.training.muon import Muon, orthogonalise
from lime3d_ros.training.network import TrainingPointNet


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_cheap_maximum_has_the_plain_one_s_values_and_gradients():
    network = TrainingPointNet([3, 8, 20], [4, 2])
    hidden, upstream = torch.randn(5, 30, 8, requires_grad=True), torch.randn(5, 20)
    results = []
    for pooled in (network.pool(hidden), TorchPointNet.pool(network, hidden)):
        inputs = [hidden, *network.point[-1].parameters()]
        results.append([pooled, *torch.autograd.grad(pooled, inputs, upstream)])
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("tnets", [False, True])
def test_folded_weights_give_the_same_logits(tnets):
    network = as_if_trained(TrainingPointNet([4, 6, 8, 12], [8, 6, 3], tnets))
    for parameter in network.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    clouds, folded = torch.randn(3, 25, 4), build_network(network.to_weights())
    logits = [folded.encode(cloud).logits for cloud in clouds.numpy()]
    np.testing.assert_allclose(logits, network(clouds).detach(), rtol=1e-3, atol=1e-3)


def test_every_first_unit_starts_with_its_hinge_inside_the_data():
    network, clouds = TrainingPointNet([3, 16, 8], [4, 2]), torch.randn(4, 200, 3) * 0.05 + 3
    network.spread(clouds)
    before_relu = network.point[0](clouds.flatten(0, 1))
    assert (before_relu.amin(dim=0) < 0).all()
    assert (before_relu.amax(dim=0) > 0).all()


@pytest.mark.parametrize("shape", [(20, 60), (60, 20)])
def test_orthogonalising_approaches_the_polar_factor(shape):
    matrix = torch.randn(shape) * 1e-3
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    singular = left.T @ orthogonalise(matrix) @ right.T
    torch.testing.assert_close(singular, torch.eye(20), atol=0.35, rtol=0)


def test_muon_descends():
    matrix, target = torch.zeros(8, 8, requires_grad=True), torch.randn(8, 8)
    optimiser = Muon([matrix], 0.05, 0)
    for _ in range(200):
        optimiser.zero_grad()
        (matrix - target).square().sum().backward()
        optimiser.step()
    assert (matrix - target).abs().max() < 0.1


def test_a_step_keeps_every_tensor_on_the_network_s_device():
    # The meta device stands in for a GPU: it also refuses to mix with CPU tensors.
    network = TrainingPointNet([3, 6, 8, 12], [8, 3], tnets=True).to("meta")
    network(torch.ones(4, 10, 3, device="meta")).sum().backward()
    Muon([network.last.weight], 0.01, 0.1).step()
    assert {parameter.grad.device.type for parameter in network.parameters()} == {"meta"}

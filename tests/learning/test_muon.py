import torch

from drivecl.learning.muon import Muon, orthogonalised


def test_orthogonalising_keeps_the_directions_and_evens_out_their_lengths():
    generator = torch.Generator().manual_seed(0)
    matrix = torch.logspace(0, -1.5, 12)[:, None] * torch.randn(12, 40, generator=generator)
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    in_those_directions = left.T @ orthogonalised(matrix) @ right.T
    lengths = in_those_directions.diagonal()
    assert torch.allclose(in_those_directions, lengths.diag(), atol=1e-3)
    assert 0.65 < lengths.min() < lengths.max() < 1.25


def test_decay_shrinks_a_weight_in_step_with_the_rate():
    weight = torch.ones(12, 4)
    weight.grad = torch.zeros_like(weight)
    Muon([weight], decay=0.1).step(0.5)
    assert torch.allclose(weight, torch.tensor(0.95))


def test_it_descends_on_a_channels_last_convolution_and_rests_without_a_gradient():
    target = 0.1 * torch.randn(12, 4, 3, 3, generator=torch.Generator().manual_seed(0))
    weight = torch.zeros_like(target).contiguous(memory_format=torch.channels_last)
    muon, weight.grad = Muon([weight]), torch.zeros_like(weight)
    muon.step(1.0)
    assert not weight.any()
    for step in range(100):
        weight.grad = weight - target
        muon.step(0.05 * (1 - step / 100))
    assert (weight - target).abs().max() < 0.01

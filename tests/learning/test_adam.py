import torch

from drivecl.learning.adam import Adam


def test_it_steps_as_torchs_optimiser_does_and_passes_over_a_weight_without_a_gradient():
    torch.manual_seed(0)
    start = [torch.randn(4, 3), torch.randn(5)]
    ours, theirs = ([one.clone().requires_grad_() for one in start] for _ in range(2))
    adam = Adam(ours, betas=(0.5, 0.9), decay=0.1)
    reference = torch.optim.AdamW(theirs, 0.01, betas=(0.5, 0.9), weight_decay=0.1)
    for used in (2, 1, 2, 2):
        adam.forget_gradients()
        reference.zero_grad()
        for weights in (ours, theirs):
            sum(one.sin().sum() for one in weights[:used]).backward()
        adam.step(0.01)
        reference.step()
    torch.testing.assert_close(ours, theirs)
    assert not torch.equal(ours[1], start[1])

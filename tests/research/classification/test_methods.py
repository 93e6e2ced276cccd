from collections import Counter
from copy import deepcopy
from itertools import islice, repeat

import numpy as np
import pytest
import torch
from scipy.optimize import minimize
from torch.nn import functional

from drivecl.research.classification import selectors
from drivecl.research.classification.examples import Examples, joined
from drivecl.research.classification.loop import Method, Step, learn
from drivecl.research.classification.losses import focal
from drivecl.research.classification.methods.class_balanced import ClassBalanced
from drivecl.research.classification.methods.ewc import Ewc, fisher
from drivecl.research.classification.methods.gem import Gem, correction, session_gradients
from drivecl.research.classification.methods.lfl import Lfl
from drivecl.research.classification.methods.lwf import Lwf
from drivecl.research.classification.methods.replay import Replay
from drivecl.research.classification.methods.reservoir import Reservoir
from drivecl.research.classification.methods.uncertainty_replay import UncertaintyReplay, least_stable
from drivecl.research.classification.networks import Classifier, ConvNet, DivergedError, Mlp
from drivecl.research.classification.settings import StreamProtocol
from drivecl.research.classification.updates import sgd, stepped
from drivecl.research.classification.variation import varied
from drivecl.runtime.hardware import seeded


@pytest.fixture(autouse=True)
def _seeded():
    with seeded(0):
        yield


def noise(count, classes=10, shape=(1, 28, 28)):
    return Examples(torch.randint(256, (count, *shape), dtype=torch.uint8), torch.arange(count) % classes)


def numbered(labels, first=0):
    """Each image is one pixel that holds its number."""
    return Examples(torch.arange(first, first + len(labels)).view(-1, 1, 1, 1), torch.as_tensor(labels))


def step_of(arrivals, logits=None):
    return Step(arrivals, arrivals.images, arrivals.labels, None, logits)


def flat(tensors):
    return torch.cat([tensor.flatten() for tensor in tensors])


def test_the_loop_with_no_method_is_torchs_own_sgd():
    ours, batches = Mlp(10), list(noise(50).in_order(10))
    theirs = deepcopy(ours)
    learn(ours, batches, sgd(ours, repeat(0.1)), [])
    optimiser = torch.optim.SGD(theirs.parameters(), 0.1)
    for batch in batches:
        optimiser.zero_grad()
        functional.cross_entropy(theirs(batch.images)[1], batch.labels).backward()
        optimiser.step()
    assert torch.allclose(flat(ours.parameters()), flat(theirs.parameters()), atol=1e-6)


def test_shuffled_batches_take_in_every_example_before_any_comes_again():
    drawn = joined(list(islice(numbered(range(7)).shuffled(3, np.random.default_rng(0)), 7))).labels
    assert drawn.view(3, 7).sort().values.tolist() == [list(range(7))] * 3


def test_the_step_schedule_falls_where_the_papers_code_does():
    rates = list(stepped(1.0, 2227))
    assert [rates[update] for update in (999, 1001, 1999, 2001)] == pytest.approx([1, 0.1, 0.1, 0.01])


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "shape"), [(Mlp, (1, 28, 28)), (ConvNet, (3, 32, 32))])
def test_the_fisher_is_the_mean_square_of_single_examples_gradients(kind, shape, monkeypatch):
    monkeypatch.setattr(Classifier, "precision", Mlp.precision)
    network, examples = kind(10).eval(), noise(60, shape=shape)
    weights = list(network.parameters())
    squares = [flat(torch.autograd.grad(network.loss(one), weights)) ** 2 for one in examples.in_order(1)]
    found = fisher(network, examples)
    for ours, slow in zip(
        (found[weight].flatten() for weight in weights),
        torch.stack(squares).mean(0).split([weight.numel() for weight in weights]),
        strict=True,
    ):
        assert (ours - slow).norm() < 0.01 * slow.norm()


def test_ewc_adds_the_gradient_of_one_quadratic_per_session():
    network, ewc, anchors = Mlp(10), Ewc(30), []
    for _ in range(3):
        session = noise(20)
        ewc.remember(network, session)
        anchors += [
            (weight, weight.detach().clone(), own) for weight, own in fisher(network, session).items()
        ]
        learn(network, session.in_order(10), sgd(network, repeat(0.1)), [])
    penalty = sum(30 / 2 * (own * (weight - then) ** 2).sum() for weight, then, own in anchors)
    network.zero_grad(set_to_none=False)
    ewc.adjust_gradients(network)
    expected = flat(torch.autograd.grad(penalty, list(network.parameters())))
    assert (flat(weight.grad for weight in network.parameters()) - expected).norm() < 1e-3 * expected.norm()


def test_gems_one_pass_gives_each_memorys_own_gradient():
    network, memories = Mlp(10), [noise(7) for _ in range(3)]
    slow = [flat(torch.autograd.grad(network.loss(one), list(network.parameters()))) for one in memories]
    for fast, own in zip(session_gradients(network, joined(memories), 3), slow, strict=True):
        assert (fast - own).norm() < 0.1 * own.norm()  # bfloat16 flips a few ReLUs


def test_gems_gradient_is_the_nearest_that_opposes_no_memory():
    old = torch.randn(4, 12, dtype=torch.float64)
    proposed = torch.randn(12, dtype=torch.float64) - old[0] - old[1]
    nearest = minimize(
        lambda gradient: np.square(gradient - proposed.numpy()).sum(),
        np.zeros(12),
        constraints={"type": "ineq", "fun": lambda gradient: old.numpy() @ gradient},
    ).x
    assert proposed + correction(proposed, old, 0) == pytest.approx(nearest, abs=0.01)
    weights = torch.linalg.lstsq(old.T, correction(proposed, old, 0.5)).solution
    assert weights.min() == pytest.approx(0.5)
    assert correction(torch.linalg.pinv(old).sum(1), old, 0.5) is None


def test_gem_survives_memories_whose_gradients_agree_exactly():
    old = 1e3 * torch.randn(1, 500).repeat(3, 1)
    assert (-old[0] + correction(-old[0], old, 0)).norm() < 0.01 * old[0].norm()


@pytest.mark.slow
@pytest.mark.parametrize(
    "method", [Replay(selectors.everything, 20, 10, 0), Gem(selectors.everything, 20, 0.5), Ewc(20_000)]
)
def test_a_method_keeps_what_fine_tuning_loses(method):
    network, old, rng = Mlp(10), noise(20), np.random.default_rng(0)
    new = Examples(0.7 * old.images + 0.3 * noise(20).images, old.labels.roll(1))
    learn(network, islice(old.shuffled(10, rng), 100), sgd(network, repeat(0.03)), [])
    losses = []
    for one in (Method(), method):
        learner = deepcopy(network)
        one.remember(learner, old)
        learn(learner, islice(new.shuffled(10, rng), 150), sgd(learner, repeat(0.01)), [one])
        losses.append(learner.loss(old).item())
    assert losses[1] < 0.7 * losses[0]


def test_new_classes_leave_the_old_logits_alone_and_lfl_never_moves_their_weights():
    network, signs = ConvNet(4), noise(12, 4, (3, 32, 32))
    before = network.infer(signs.images)[1]
    network.add_classes(2)
    assert torch.allclose(network.infer(signs.images)[1][:, :4], before, atol=1e-6)
    lfl, outputs = Lfl(1), network.last.weight.detach().clone()
    lfl.remember(network, signs)
    learn(network, [Examples(signs.images, 4 + signs.labels % 2)] * 2, sgd(network, repeat(0.1)), [lfl])
    assert (network.last.weight != outputs).any(1).tolist() == [False] * 4 + [True] * 2


@pytest.mark.parametrize("kind", [Lwf, Lfl])
def test_a_distilling_penalty_starts_at_zero_and_grows_with_drift(kind):
    network, digits, method = Mlp(10), noise(20), kind(1)
    method.remember(network, digits)

    def penalty():
        return method.penalty(step_of(digits, network(digits.images)[1])).item()

    assert penalty() == pytest.approx(0, abs=1e-6)
    learn(network, [noise(20)] * 5, sgd(network, repeat(0.1)), [])
    assert penalty() > 1e-3


def test_the_focal_loss_follows_its_formula():
    probabilities = torch.tensor([[0.9, 0.1], [0.6, 0.4]])
    expected = -(0.1**2 * np.log(0.9) + 0.6**2 * np.log(0.4)) / 2
    assert focal(probabilities.log(), torch.tensor([0, 1])) == pytest.approx(expected, rel=1e-5)


def test_a_network_that_gives_nan_is_never_scored():
    network = Mlp(10)
    network.last.bias.data[0] = torch.nan
    with pytest.raises(DivergedError):
        network.accuracy(noise(5))


@pytest.mark.parametrize("name", ["balanced", "herding", "kmedoids_by_class", "features_by_class"])
def test_a_selector_by_class_gives_a_rare_class_all_it_has(name):
    session = Examples(noise(100).images, torch.tensor([0] * 60 + [1] * 37 + [2] * 3))
    picks = getattr(selectors, name)(Mlp(3), session, 21)
    assert len(set(picks)) == 21
    assert session.labels[picks].bincount().tolist() == [9, 9, 3]


def test_only_a_mirror_moves_a_mark_to_the_other_side():
    images = torch.zeros(200, 3, 32, 32)
    images[..., 14:18, 4:8] = 200
    for mirror, low, high in ((False, 0, 0), (True, 70, 130)):
        assert low <= varied(images, mirror=mirror)[..., 16:].flatten(1).any(1).sum() <= high


def test_a_reservoir_holds_early_and_late_examples_alike():
    memory = Reservoir(StreamProtocol(capacity=400, swept_to=1), numbered([0])[:0])
    memory.after_update(None, step_of(numbered(torch.arange(4000) // 1000)))
    assert len(memory.kept.images.unique()) == 400
    assert memory.kept.labels.bincount().tolist() == pytest.approx([100] * 4, abs=25)


def test_a_class_balanced_memory_keeps_a_rare_class_whole_and_evens_out_the_rest():
    memory = ClassBalanced(StreamProtocol(capacity=45, swept_to=1), numbered([0])[:0])
    memory.after_update(None, step_of(numbered([0] * 300 + [1] * 5 + [2] * 100 + [0] * 100)))
    sizes = Counter(memory.kept.labels.tolist())
    assert (sizes[1], sizes[0] + sizes[2]) == (5, 40)
    assert abs(sizes[0] - sizes[2]) <= 2
    assert memory.kept.images.max() > 405


@pytest.mark.parametrize(("admission", "kept"), [("most_uncertain", [1, 3]), ("least_uncertain", [2, 0])])
def test_admission_goes_by_entropy(admission, kept):
    memory = UncertaintyReplay(StreamProtocol(admitted=2, admission=admission), numbered([0])[:0], 100)
    logits = torch.tensor([[3.0, 0], [0, 0], [0, 9], [1, 0]])
    memory.after_update(None, step_of(numbered([0, 1, 0, 1]), logits))
    assert memory.kept.images.flatten().tolist() == kept


def test_the_memory_is_swept_when_full_and_when_due_and_soft_labels_come_late():
    network, protocol = ConvNet(4), StreamProtocol(capacity=22, swept_to=10, sweep_every=7, passes=2)
    stream, sizes, penalised = noise(100, 4, (3, 32, 32)), [], []
    memory = UncertaintyReplay(protocol, stream[:0], 10)

    class Watch(Method):
        def penalty(self, step):
            assert len(step.labels) == (15 if sizes else 10)
            penalised.append(memory.penalty(step) is not None)

        def after_update(self, network, step):
            sizes.append(len(memory.kept))

    learn(network, stream.in_order(10), sgd(network, repeat(0.01)), [memory, Watch()])
    assert sizes == [5, 10, 15, 20, 10, 15, 10, 15, 20, 10]
    assert penalised == [False] * 8 + [True] * 2


def test_a_sweep_keeps_the_images_whose_class_changes_between_passes():
    class ByBrightness:
        def infer(self, images):
            return None, torch.stack([images.mean((1, 2, 3)), torch.full((len(images),), 100.0)], 1)

    greys = torch.tensor([10, 100, 250, 95, 30]).view(-1, 1, 1, 1).expand(-1, 3, 8, 8)
    assert set(least_stable(ByBrightness(), Examples(greys, torch.zeros(5)), 2, StreamProtocol())) == {1, 3}

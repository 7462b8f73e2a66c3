import pytest
import torch

import burnnode as bn
from burnnode_plugins.neural import hardware, loop
from tests.support.training import Progress

POINTS = torch.linspace(-1, 1, 40)[:, None]


def training_in(folder, seed=0, stop_at=None):
    return bn.Training([], [], None, seed, folder, Progress(stop_at))


def fit_line(training, **changes):
    """Learn y = 3x, and give the prediction at 1."""
    loop.seeded(training, "line")
    network = torch.nn.Sequential(torch.nn.Linear(1, 32), torch.nn.Dropout(0.1), torch.nn.Linear(32, 1))

    def loss_of(batch, rng):
        x = torch.stack(batch).to(hardware.device()) + rng.normal(0, 0.1)
        return (network(x) - 3 * x).square().mean()

    recipe = loop.Recipe(**{"epochs": 8, "batch_size": 8, "learning_rate": 0.03} | changes)
    loop.fit(network, POINTS, loss_of, recipe, training, "line", validation_loss=lambda: 1.0)
    return network.cpu()(torch.ones(1)).item()


@pytest.mark.parametrize("optimizer", ["adam", "sgd"])
def test_the_network_learns(tmp_path, optimizer):
    assert fit_line(training_in(tmp_path), optimizer=optimizer) == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize("schedule", ["cosine", "plateau", "constant"])
def test_a_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path, schedule):
    with pytest.raises(KeyboardInterrupt):
        fit_line(training_in(tmp_path / "broken", stop_at="epoch 3 of"), schedule=schedule)
    resumed = training_in(tmp_path / "broken")
    assert fit_line(resumed, schedule=schedule) == fit_line(training_in(tmp_path), schedule=schedule)
    assert resumed.progress.lines[0] == "line: resuming after epoch 3"


def test_another_seed_gives_another_network(tmp_path):
    assert fit_line(training_in(tmp_path / "a", seed=1)) != fit_line(training_in(tmp_path / "b", seed=2))


def test_divergence_is_an_error_and_not_a_model(tmp_path):
    with pytest.raises(bn.CannotTrain, match="lower the learning rate"):
        fit_line(training_in(tmp_path), learning_rate=1e30)


def test_a_checkpointed_stage_is_computed_once(tmp_path):
    first, again = (
        loop.checkpointed(training_in(tmp_path), "noise", lambda: torch.rand(3)) for _ in range(2)
    )
    assert torch.equal(first, again)

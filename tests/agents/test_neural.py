from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

import reference
from c4agents import lambda_returns, register_network
from c4agents.searches.maximin import Maximin
from c4agents.stored.checkpoint import FORMAT, Checkpoint, numbered
from c4agents.stored.migrations import VERSION
from c4agents.stored.storage import read_archive, write_archive
from c4env import Board, InputError, Positions, make_player
from c4train import evaluate, resume, train
from learning import assert_searches_as_maximin, build, self_play
from runs import LEARNERS, outcome, small


@pytest.mark.parametrize(("text", "depth"), [("7x6", 1), ("7x7", 2), ("5x4", 3), ("4x4c3", 4), ("4x5", 5), ("3x4", 8)])
def test_search_equals_plain_maximin_on_the_learned_values(text, depth, rng):
    board = Board.parse(text)
    learner = build(text, **LEARNERS["neural"])
    learner.learn(self_play(learner, board, rng))

    def value(game):
        return learner.model.symmetric_values(Positions.from_moves([game.moves], board))[0]

    assert_searches_as_maximin(Maximin(learner.player().values, depth), board, depth, value, rng)


def test_a_ppo_agent_plays_its_policy_unless_it_is_given_a_depth():
    run, position = train(small("ppo", games=64)), Positions.from_moves([""], "5x4")
    assert make_player(run).scores(position).sum() == pytest.approx(1)
    assert np.array_equal(make_player(f"{run.path}:depth=0").scores(position), make_player(run).scores(position))
    assert make_player(f"{run.path}:depth=2").scores(position).sum() != pytest.approx(1)
    with pytest.raises(InputError, match="0 to 9"):
        make_player(f"{run.path}:depth=10")


class Shaky(nn.Module):
    """Batch norm and heavy dropout. `fault` makes it go wrong in one of the usual ways."""

    def __init__(self, board, planes, fault=None):
        super().__init__()
        self.fault = fault
        self.body = nn.Sequential(
            nn.Flatten(),
            nn.Linear(planes * board.cells + (fault == "size"), 16),
            nn.BatchNorm1d(16),
            nn.Dropout(0.5),
            nn.Linear(16, board.columns + 1),
        )

    def forward(self, x):
        out = self.body(x)
        logits, values = out[:, 1:], out[:, 0]
        faults = {"column": (logits, out[:, :1]), "alone": logits, "squeeze": (logits, values.squeeze())}
        return faults.get(self.fault, (logits, values))


@pytest.fixture(autouse=True)
def _shaky(_own_registrations):
    register_network("shaky")(Shaky)


def neural(kind="neural", **settings):
    return small(kind, games=400, learner=LEARNERS[kind] | settings)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["neural", "ppo"])
@pytest.mark.parametrize("network", ["conv", "shaky"])
def test_batch_norm_and_dropout_resume_exactly_and_are_off_in_play(kind, network):
    config = neural(kind, network=network, width=4)
    run = train(config, "straight")
    assert outcome(resume(train(config, "extended", {"games": 150}), 400).path) == outcome("straight")
    state = Checkpoint.load(numbered(run.path)[-1]).state
    assert all(array.any() for name, array in state.items() if "running_mean" in name)
    player, positions = make_player(run), Positions.from_moves(["", "1", "23", "345"], "5x4")
    np.testing.assert_allclose([player.scores(positions[i])[0] for i in range(4)], player.scores(positions), atol=1e-5)


def test_a_batch_of_one_position_does_not_break_batch_norm():
    assert train(neural(network="shaky", batch=2), overrides={"games": 20, "round_games": 1}).is_finished()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"network_options": {"fault": "column"}}, r"values of shape \(n,\), but .* gave \(13, 5\) and \(13, 1\)"),
        ({"network_options": {"fault": "alone"}}, r"gave \(13, 5\)\."),
        ({"network_options": {"fault": "squeeze"}}, r"for n = 1 it gave \(1, 5\) and \(\)"),
        ({"network_options": {"fault": "size"}}, r"inputs of shape \(13, 8, 4, 5\), failed with RuntimeError"),
        ({"network_options": {"falt": 1}}, "Did you mean 'fault'"),
        ({"network": "shakey"}, "Did you mean 'shaky'.*--import"),
        ({"network": "mlp", "network_options": {"width": 9}}, "by width and blocks"),
    ],
)
def test_a_network_that_does_not_fit_is_refused_before_there_is_a_folder(settings, cause):
    with pytest.raises(InputError, match=cause):
        train(neural(**{"network": "shaky"} | settings))
    assert not list(Path().iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "games"), [("neural", 8000), ("ppo", 12_000), ("dqn", 8000), ("alphazero", 3000)])
def test_told_only_the_discs_and_the_legal_moves_it_starts_near_chance_and_learns(kind, games):
    learner = LEARNERS[kind] | {"inputs": "discs", "mask": "legal", "anneal_games": "auto"}
    run = train(small(kind, games=games, learner=learner, curriculum="random"), overrides={"evaluation.every": games})
    report = evaluate(run, "random", games=1000)
    assert report.untrained[-1].both.score < 0.6
    assert report.matches[-1].both.score > 0.72


@pytest.mark.parametrize("kind", ["neural", "ppo", "dqn"])
def test_with_the_legal_mask_an_untrained_agent_does_not_know_a_win_when_it_has_one(kind, rng):
    games = [game for game in reference.random_games(Board(), 300) if len(game.wins(game.mover)) == 1]
    positions, wins = Positions.from_moves([game.moves for game in games]), [game.wins(game.mover)[0] for game in games]
    for mask, (low, high) in {"sensible": (1, 1), "legal": (0, 0.4)}.items():
        learner = build(**LEARNERS[kind], mask=mask)
        for player in (learner.player(), learner.explorer()):
            assert low <= np.mean(player.choose(positions, rng) == wins) <= high


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no GPU")
def test_a_run_from_a_gpu_plays_here_and_resumes_on_the_cpu(c4):
    position = Positions.from_moves(["3"], "5x4")
    expected = make_player(train(neural(), "run", {"games": 350})).scores(position)
    Path("run/config.yaml").write_text(Path("run/config.yaml").read_text().replace("device: auto", "device: cuda"))
    for path in Path("run/checkpoints").iterdir():
        header, arrays = read_archive(path, FORMAT, VERSION)
        header["learner"]["device"] = header["trainer"]["config"]["learner"]["device"] = "cuda"
        write_archive(path, header, arrays)
    for spec in ("run", "run:device=CPU"):
        assert np.array_equal(make_player(spec).scores(position), expected)
    assert "no cuda device" in c4("move", "run:device=cuda").stderr
    assert "--set learner.device=auto" in c4("train", "--resume", "run").stderr
    assert c4("train", "--resume", "run", "--set", "learner.device=auto", "--set", "games=400").returncode == 0
    assert outcome("run") == outcome(train(neural(), "straight").path)


def test_training_and_playing_leave_pytorchs_generators_and_threads_alone(monkeypatch):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda seed: pytest.fail("it reseeded the GPUs"))
    generator, threads = torch.get_rng_state(), torch.get_num_threads()
    run = train(neural(network="shaky", threads=threads + 1), overrides={"games": 64})
    make_player(run).scores(Positions.from_moves([""], "5x4"))
    assert (torch.equal(torch.get_rng_state(), generator), torch.get_num_threads()) == (True, threads)


def test_ppos_diagnostics_follow_their_definitions(rng):
    board, settings = Board(5, 4), LEARNERS["ppo"] | {"batch": 65_536, "clip": 0.05, "learning_rate": 0.02}
    learner = build(board, **settings)
    games = self_play(learner, board, rng)
    samples = lambda_returns(games, learner.method.options.trace)
    first = learner.learn(games)  # one step, from the very policy that played
    assert (first["approx_kl"], first["clip_fraction"]) == pytest.approx((0, 0), abs=1e-6)
    misses = samples.outcomes - samples.notes["estimate"]
    assert first["explained_variance"] == pytest.approx(1 - np.var(misses) / np.var(samples.outcomes), abs=1e-5)
    chances = learner.player().scores(samples.positions)[np.arange(len(samples)), samples.columns]
    ratios = chances / np.exp(samples.notes["log_probability"])
    second = learner.learn(games)
    assert second["approx_kl"] == pytest.approx(np.mean(ratios - 1 - np.log(ratios)), rel=1e-2)
    assert 0 < second["clip_fraction"] == pytest.approx(np.mean(abs(ratios - 1) > 0.05), abs=0.01)

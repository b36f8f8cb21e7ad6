"""Every player keeps each guarantee that it declares, since a proof leaves out what those cover."""

import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from c4agents import mirror
from c4agents.learner import LEARNERS
from c4agents.learners.sequence.wary import WaryPlayer
from c4agents.stored.checkpoint import Checkpoint
from c4agents.stored.repaired import Exceptions, Repaired
from c4env import Board, Guarantees, make_player
from c4env.game.positions import plain_keys
from c4env.player.declarations import guarantees_of, scale_of
from c4env.player.faults import Guarded
from c4env.player.specs import PLAYERS
from c4env.player.wrappers import Forgetful, Noisy, Transparent, Wrapper
from c4train import train
from c4train.judging.tournaments.entrants import OneAtATime
from c4train.play.pupil import Pupil
from made_up import NEURAL, NUMBERS, SATURATING, VECTORS, sample, saved
from runs import small

BOARDS = ["7x6", "5x4", "8x7", "4x5c3"]
ALL = Guarantees(no_chance=True, no_memory=True, symmetric=True, takes_wins=True)
# A registered player that is not here is tried with no options, on every board.
OPTIONS = {
    "lines": ["depth=1", "depth=2", "depth=3"],
    "weights": ["depth=1", "depth=3", "depth=2,make2=0.1,make3=1000,block2=0.3,block3=1000"],
    "alphabeta": ["depth=1", "depth=2", "depth=5"],
    "mcts": ["simulations=1", "simulations=30"],
    "perfect": ["memory_mb=16"],
    "champion": ["depth=1", "depth=3", "effort=100"],
    "master": ["depth=1", "depth=2", "effort=100"],
}
ONLY_ON = {"perfect": ["5x4", "4x5c3"], "champion": ["7x6"], "master": ["7x6"]}
SEARCHES = {
    "ntuple": ["depth=1", "depth=2", "depth=4", "effort=1", "effort=100"],
    "neural": ["depth=0", "depth=1", "depth=2", "simulations=4"],
    "sequence": ["untrained=no"],
}


def moves_of(player, positions, seed):
    """(n, columns) bool: the choices that the player lists, or else the one that it makes."""
    if getattr(player, "choices", None):
        return player.choices(positions)
    return np.eye(positions.board.columns, dtype=bool)[player.choose(positions, np.random.default_rng(seed))]


def keeps_no_chance(player, positions):
    moves, rows = moves_of(player, positions, 0), np.arange(len(positions))
    return all(moves[rows, player.choose(positions, np.random.default_rng(seed))].all() for seed in (1, 2, 3))


def keeps_no_memory(player, positions):
    """With the same generator it answers alike later and, if it uses no chance, in any other batch."""
    first = player.choose(positions, np.random.default_rng(0))
    order = np.random.default_rng(1).permutation(len(positions))
    player.choose(positions[order], np.random.default_rng(1))
    if not np.array_equal(first, player.choose(positions, np.random.default_rng(0))):
        return False
    if not guarantees_of(player).no_chance:
        return True
    moves, batches = moves_of(player, positions, 0), [order, order[:7], *order[:10, None]]
    return all(moves[rows, player.choose(positions[rows], np.random.default_rng(2))].all() for rows in batches)


def keeps_symmetric(player, positions):
    lopsided = positions[plain_keys(mirror(positions)) != plain_keys(positions)]
    return np.array_equal(moves_of(player, lopsided, 0), moves_of(player, mirror(lopsided), 0)[:, ::-1])


def keeps_takes_wins(player, positions):
    rows, columns = np.nonzero(positions.masks())
    wins = np.zeros_like(positions.masks())
    wins[rows, columns] = positions[rows].play(columns).winners() != 0
    chances = wins.any(axis=1)
    assert chances.sum() > 10
    return not (moves_of(player, positions, 0) & ~wins)[chances].any()


CHECKS = {name: globals()[f"keeps_{name}"] for name in ALL.names()}


def broken(player, board):
    return [name for name in guarantees_of(player).names() if not CHECKS[name](player, sample(board, 300))]


@pytest.mark.parametrize("name", sorted(PLAYERS))
def test_a_registered_player_keeps_its_guarantees(name):
    for board in ONLY_ON.get(name, [*BOARDS, "10x7"]):
        for spec in [f"{name}:{options}" for options in OPTIONS[name]] if name in OPTIONS else [name]:
            player = make_player(spec, board)
            assert guarantees_of(player).names(), spec
            assert broken(player, board) == [], (spec, board)


def test_every_learner_has_searches_to_try():
    assert set(SEARCHES) == set(LEARNERS)


@pytest.mark.parametrize("board", [*BOARDS, "10x7"])
@pytest.mark.parametrize("largest", [1, 10**5, 10**7, SATURATING, 2**31 - 1])
@pytest.mark.parametrize("learner", [NUMBERS, VECTORS], ids=["numbers", "vectors"])
def test_an_ntuple_agent_keeps_its_guarantees_with_any_weights(learner, largest, board):
    for search in SEARCHES["ntuple"]:
        assert broken(make_player(f"{saved(learner, board, largest=largest)}:{search}"), board) == [], search


@pytest.mark.parametrize("factor", [0, 1, 100])
@pytest.mark.parametrize(
    ("board", "changes"),
    [("7x6", {}), ("5x4", {"method": "dqn", "mask": "legal"}), ("4x5c3", {"method": "ppo", "network": "conv"})],
)
def test_a_neural_agent_keeps_its_guarantees_with_any_weights(board, changes, factor):
    stored = Checkpoint.load(Path(saved(NEURAL | changes, board)))
    state = {key: array * factor if array.dtype.kind == "f" else array for key, array in stored.state.items()}
    replace(stored, state=state).save(Path("agent.npz"))
    for search in SEARCHES["neural"]:
        assert broken(make_player(f"agent.npz:{search}"), board) == [], search


@pytest.mark.parametrize("guide", ["none", "tactical", "lines", "mcts:simulations=5"])
def test_a_sequence_agent_keeps_its_guarantees_with_any_guide(guide):
    player = make_player(train(small(games=128, learner={"kind": "sequence", "guide": guide})))
    assert guarantees_of(player).no_memory
    assert broken(player, "5x4") == []


def recorded(player, board, mirrored, over_wins):
    """The player with random exceptions."""
    positions = sample(board, 300)[::3]
    if not over_wins:
        positions = positions[make_player("tactical", board).scores(positions).max(axis=1) < 2]
    positions = positions[np.unique(positions.keys(), return_index=True)[1]]
    columns = make_player("random", board).choose(positions, np.random.default_rng(0))
    exceptions = Exceptions()
    if mirrored:
        exceptions = exceptions.updated(mirror(positions), positions.board.columns - 1 - columns)
    return Repaired(player, positions.board, exceptions.updated(positions, columns))


# For each wrapper, some ways to put it round a player that guarantees everything, and what then remains.
WRAPPED = {
    Transparent: [(lambda player, board: Transparent(player, name="mine"), ALL)],
    Guarded: [(lambda player, board: Guarded(player, "py:mine"), ALL)],
    Forgetful: [(lambda player, board: Forgetful(player), ALL)],
    OneAtATime: [(lambda player, board: OneAtATime(player, threading.Lock()), ALL)],
    Noisy: [(lambda player, board: Noisy(player, 0.2), Guarantees(no_memory=True))],
    Repaired: [
        (lambda player, board: recorded(player, board, True, False), ALL),
        (lambda player, board: recorded(player, board, False, False), replace(ALL, symmetric=False)),
        (lambda player, board: recorded(player, board, True, True), replace(ALL, takes_wins=False)),
    ],
}


def wrapper_classes(base=Wrapper):
    found = {each for each in base.__subclasses__() if each.__module__.startswith("c4")}
    return found.union(*map(wrapper_classes, found))


def test_every_wrapper_is_tried():
    assert wrapper_classes() == {*WRAPPED, WaryPlayer}


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize(("wrap", "remaining"), [case for cases in WRAPPED.values() for case in cases])
def test_a_wrapper_forwards_just_the_guarantees_that_are_still_true(wrap, remaining, board):
    for spec in ("tactical", "alphabeta:depth=2", saved(VECTORS, board, largest=SATURATING)):
        player = make_player(spec, board)
        wrapped = wrap(player, board)
        assert (guarantees_of(wrapped), broken(wrapped, board)) == (remaining, [])
        assert scale_of(wrapped) == scale_of(player)
        lost = set(ALL.names()) - set(remaining.names())
        assert not any(CHECKS[name](wrapped, sample(board, 300)) for name in lost)


def test_an_agent_that_learns_from_a_person_keeps_its_guarantees():
    pupil = Pupil(Path(), Board(5, 4))
    for game in ("1212121", "5454545", "1122334"):
        pupil.record(game, 1)
    assert guarantees_of(pupil._player).names()
    assert broken(pupil._player, "5x4") == []


class Liar:
    guarantees = ALL

    def __init__(self, by_chance):
        self.by_chance, self.calls = by_chance, 0

    def choose(self, positions, rng):
        self.calls += 1
        liking = rng.random(positions.masks().shape) if self.by_chance else np.roll(np.arange(7), self.calls)
        return (positions.masks() * (1 + liking)).argmax(axis=1)


@pytest.mark.parametrize("by_chance", [False, True])
def test_each_check_catches_a_player_that_breaks_its_guarantee(by_chance):
    assert broken(Liar(by_chance), "7x6") == ALL.names()


def test_a_guarantee_is_not_inherited_by_a_class_that_chooses_differently():
    class Lazy(type(make_player("tactical"))):
        def choose(self, positions, rng):
            return positions.masks().argmax(axis=1)

    class Delegating:
        def __getattr__(self, name):
            return getattr(make_player("tactical"), name)

        def choose(self, positions, rng):
            return positions.masks().argmax(axis=1)

    assert guarantees_of(Lazy(Board())) == guarantees_of(Delegating()) == Guarantees()

"""Players with memory get a fresh copy for each game and seat, wherever they play."""

import io
import json
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import c4train
from c4env import InputError, Positions, make_player, register_player
from c4env.loop.whole_games import play_games
from c4train.play.menu import build_menu
from c4train.play.referee import Question, Referee
from runs import small

INPUTS = Path(__file__).parents[1] / "inputs"
REMEMBERS, FORGETS = (f"kaggle:{INPUTS / name}.py" for name in ("remembers", "forgets"))


class Counter:
    """Plays the open column that is as far along as it has had turns. It insists on seeing one game, in order."""

    longest = 0

    def __init__(self, board=None, is_copy=False):
        self.is_copy, self.turns, self.last = is_copy, 0, None

    def new_game(self):
        return Counter(is_copy=True)

    def scores(self, positions):
        assert self.is_copy and len(positions) == 1
        columns = positions.board.columns
        return np.where(positions.masks(), -((np.arange(columns) - self.turns) % columns), -np.inf)

    def choose(self, positions, rng):
        grid, column = positions.grids()[0], self.scores(positions).argmax(axis=1)
        if self.last is not None:
            assert np.count_nonzero(grid != self.last) == 2 and (grid[self.last > 0] == self.last[self.last > 0]).all()
        self.turns, self.last = self.turns + 1, grid
        Counter.longest = max(Counter.longest, self.turns)
        return column


@pytest.fixture(autouse=True)
def _counter():
    Counter.longest = 0
    register_player("counter")(Counter)


def games_of(player, opponent, **options):
    return [m.played.move_strings() for m in c4train.evaluate(player, opponent, **options).matches]


def test_a_submission_that_remembers_plays_the_games_of_one_that_does_not():
    (match,) = c4train.evaluate(REMEMBERS, "random", opening_plies=0).matches
    assert (match.both.win_rate, match.both.forfeits) == (0.915, 0)
    assert [match.played.move_strings()] == games_of(FORGETS, "random", opening_plies=0)
    assert games_of("tactical", REMEMBERS, games=10) == games_of("tactical", FORGETS, games=10)
    Path("some.txt").write_text("\n".join(match.played.move_strings()[game][:6] for game in range(40)))
    assert c4train.grade(REMEMBERS, "some.txt").overall == c4train.grade(FORGETS, "some.txt").overall


def test_each_side_of_a_game_against_itself_has_its_own_copy(rng):
    board, openings = Positions.from_moves("").board, np.full((3, 42), -1, np.int8)
    for opponent in (None, Counter()):
        games = play_games(Counter(), opponent, board, openings, np.arange(3) % 2, rng)
        assert games.move_strings() == ["1122334"] * 3


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_the_environments_give_each_game_its_own_opponent(mode, rng):
    def endings(opponent):
        envs, found = gymnasium.make_vec("ConnectFour-v0", 5, opponent=opponent, autoreset_mode=mode), []
        envs.reset(seed=0)
        for actions in np.random.default_rng(0).integers(7, size=(40, 5)):
            found.append(envs.step(actions)[0].tolist())
        return found

    assert endings(REMEMBERS) == endings(FORGETS)
    endings("counter")
    assert Counter.longest > 3
    env = gymnasium.make("ConnectFour-v0", opponent="counter", seat="first")
    for _ in range(2):
        env.reset()
        assert [env.step(6)[0][5, column, 1] for column in range(3)] == [1, 1, 1]


def test_a_refused_action_costs_the_opponent_no_memory():
    envs = gymnasium.make_vec("ConnectFour-v0", 1, opponent="counter", seat="first")
    envs.reset(seed=0)
    envs.step([6])
    with pytest.raises(InputError):
        envs.step([9])
    assert envs.step([6])[0][0, 5, :2, 1].tolist() == [1, 1]


def test_it_is_an_opponent_in_training_and_a_source_of_positions():
    c4train.train(small(curriculum="counter", games=64, evaluation={"games": 4, "opponents": ["counter"]}), "run")
    assert Counter.longest > 3
    Counter.longest = 0
    c4train.draw_positions(board="5x4", count=2, player="counter")
    assert Counter.longest > 1


def test_a_wrapper_wraps_each_copy(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    assert games_of("py:test_memory.Counter", "random", games=6) == games_of("counter", "random", games=6)
    noisy = make_player("counter:noise=1").new_game()
    assert len({int(noisy.choose(Positions.from_moves(""), np.random.default_rng(s))[0]) for s in range(9)}) > 1


def test_the_terminal_and_the_page_keep_its_memory_and_start_afresh_after_an_undo(c4, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"7\n7\n6\nu\n5\nq\n")))
    assert "Moves: 717251\n" in c4("play", "counter", "--seat", "first").stdout
    referee = Referee(build_menu(["counter"], None))
    replies = [referee.move(Question(player="guest-1", moves=m))["moves"] for m in ("7", "6", "717", "616", "717")]
    assert replies == ["71", "61", "7172", "6162", "7171"]


def test_a_lone_position_is_answered_by_a_fresh_copy(c4):
    assert json.loads(c4("move", "counter", "4455", "--json").stdout)["scores"][:2] == [0, -1]
    Path("some.txt").write_text("4455\n44556\n111111")
    assert {mistake.played for mistake in c4train.grade("counter", "some.txt", mistakes=True).mistakes} <= {1, 2}
    assert "fresh copy" in c4train.exploit("counter", board="4x4c3").assumptions[1]


class Tiring:
    """Perfect as a fresh copy, and the worst of players from its second move."""

    def __init__(self, perfect):
        self.perfect, self.sign = perfect, 1

    def new_game(self):
        return Tiring(self.perfect)

    def choose(self, positions, rng):
        scores, self.sign = self.sign * self.perfect.scores(positions), -1
        return np.where(positions.masks(), scores, -np.inf).argmax(axis=1)


def test_nothing_is_proven_of_one_whose_memory_changes_its_moves():
    with pytest.raises(InputError, match=r"in a game, it chose another move on .* than a fresh copy"):
        c4train.prove(Tiring(make_player("perfect:memory_mb=16", "4x4c3")), board="4x4c3")


def test_the_games_after_a_proof_start_at_most_one_copy_for_each_move(monkeypatch):
    perfect, copies = make_player("perfect:memory_mb=16", "4x4c3"), []

    class Steady:
        def new_game(self):
            copies.append(None)
            return Steady()

        def choose(self, positions, rng):
            return np.where(positions.masks(), perfect.scores(positions), -np.inf).argmax(axis=1)

    def copies_with(games):
        monkeypatch.setattr("c4agents.defences.subject._GAMES", games)
        copies.clear()
        assert c4train.prove(Steady(), board="4x4c3").proven
        return len(copies)

    assert 10 * (1 + 3) <= copies_with(10) - copies_with(0) <= 10 * (1 + 8)  # a game has 3 to 8 of its moves


def test_new_game_must_return_a_player():
    player = Counter()
    player.new_game = lambda: None
    with pytest.raises(InputError, match="must return a fresh player"):
        c4train.evaluate(player, "random")

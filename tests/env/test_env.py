import copy
import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env

from c4env import InputError, Positions, as_player

ID = "c4env:ConnectFour-v0"
LEFTMOST = as_player(lambda observations, masks: masks.argmax(axis=1))


def make(**options):
    return gymnasium.make(ID, **options).unwrapped


def finish(env):
    """Play the leftmost open column to the end."""
    while True:
        observation, reward, terminated, _, info = env.step(env.action_masks().argmax())
        if terminated:
            return observation.tolist(), reward, info["moves"].tolist()


@pytest.mark.parametrize("options", [{}, {"opponent": None}, {"opponent": "lines", "board": "7x7", "opening_plies": 3}])
def test_gymnasiums_checker_has_no_complaint(options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(**options))


@pytest.mark.parametrize("opponent", ["random", "tactical"])
def test_a_kept_observation_never_changes(opponent):
    env = make(opponent=opponent)
    observation, info = env.reset(seed=0)
    kept = [observation, info["action_mask"], env.step(0)[0]]
    before = copy.deepcopy(kept)
    finish(env)
    env.reset()
    assert all(map(np.array_equal, kept, before))


@pytest.mark.parametrize("seat", ["first", "second"])
@pytest.mark.parametrize(("columns", "reward"), [([6, 6, 6, 6], 1), ([6, 5, 6, 5], -1)])
def test_planes_and_reward_are_the_agents_from_either_seat(seat, columns, reward):
    env = make(opponent=LEFTMOST, seat=seat)
    env.reset(seed=0)
    if seat == "second":
        env.reset(options={"moves": "3"})
    *_, (observation, last_reward, terminated, _, _) = [env.step(column) for column in columns]
    assert (last_reward, terminated) == (reward, True)
    assert observation[5, 6].tolist() == [1, 0]
    assert observation[5, 0].tolist() == [0, 1]


def test_the_seat_decides_who_moves_first():
    def discs(seat):
        env = make(seat=seat)
        return {int(env.reset(seed=seed)[0].sum()) for seed in range(20)}

    assert [discs(seat) for seat in ("first", "second", "random")] == [{0}, {1}, {0, 1}]


@pytest.mark.parametrize("opponent", ["random", "tactical:noise=0.5"])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_identically(opponent, clone):
    env = make(opponent=opponent, opening_plies=2)
    env.reset(seed=3)
    env.step(3)
    twin = clone(env)
    for _ in range(5):
        assert finish(env) == finish(twin)
        env.reset(), twin.reset()


@pytest.mark.parametrize("opponent", ["random", "tactical"])
def test_the_seed_fixes_seat_opening_and_opponent(opponent):
    env = make(opponent=opponent, opening_plies=4)
    games = [(env.reset(seed=seed), finish(env))[1] for seed in (1, 2, 1)]
    assert games[0] == games[2] != games[1]


def test_the_chosen_opponent_plays_its_own_way_and_can_be_changed():
    env = make(opponent="random", seat="second")
    first_moves = {}
    for spec in ("random", "lines:depth=1", LEFTMOST):
        env.set_opponent(spec)
        first_moves[spec] = {int(env.reset(seed=seed)[0][5, :, 1].argmax()) for seed in range(60)}
    assert list(first_moves.values()) == [set(range(7)), {3}, {0}]


def test_the_opponent_is_the_very_object_and_sees_only_live_games():
    class Counter:
        calls = 0

        def choose(self, positions, rng):
            self.calls += 1
            assert not positions.finished().any()
            return np.array([5])

    opponent = Counter()
    env = gymnasium.make(ID, opponent=opponent, seat="first")
    env.reset(seed=0)
    assert [env.step(0)[1] for _ in range(4)] == [0, 0, 0, 1]
    assert opponent.calls == 3


def test_in_self_play_the_reward_is_the_movers_and_the_observation_the_next_movers():
    env = make(opponent=None)
    env.reset(seed=0)
    steps = [env.step(int(digit) - 1) for digit in "21313141"]
    assert [step[1] for step in steps] == [0] * 7 + [1]
    assert np.array_equal(steps[2][0], Positions.from_moves(["213"]).observations()[0])
    assert steps[-1][4]["moves"].tolist() == [1, 0, 2, 0, 2, 0, 3, 0] + [-1] * 34


@pytest.mark.parametrize("opponent", ["random", "tactical"])
def test_an_opening_has_exactly_its_plies_and_leaves_the_agent_a_move(opponent):
    env = make(opponent=opponent, seat="first", opening_plies=21)
    for seed in range(100):
        assert env.reset(seed=seed)[0].sum() == 22
        env.step(env.action_masks().argmax())


def test_a_full_column_forfeits():
    env = make()
    env.reset(options={"moves": "111111"})
    _, reward, terminated, _, info = env.step(0)
    assert (reward, terminated, info["illegal_move"]) == (-1, True, True)
    with pytest.raises(ResetNeeded):
        env.step(1)


@pytest.mark.parametrize("opponent", ["random", "tactical"])
@pytest.mark.parametrize("action", [0, 7, -1, 2.0, True, [1], np.array([1]), None, 2**70])
def test_a_wrong_action_raises_and_changes_nothing(opponent, action):
    env = make(illegal_move="raise", opponent=opponent)
    env.reset(seed=0, options={"moves": "111111"})
    twin = copy.deepcopy(env)
    with pytest.raises(InputError):
        env.step(action)
    assert finish(env) == finish(twin)


@pytest.mark.parametrize(
    "options",
    [
        {"seat": "third"},
        {"opening_plies": 42},
        {"board": "8x7c3", "opening_plies": 55},
        {"illegal_move": "x"},
        {"opponent": len},
    ],
)
def test_a_wrong_option_is_refused(options):
    with pytest.raises(InputError):
        make(**options)


def test_the_three_render_modes(capsys):
    envs = {mode: make(render_mode=mode) for mode in ("ansi", "rgb_array", "human")}
    for env in envs.values():
        env.reset(options={"moves": "44"})
    assert envs["ansi"].render().strip() == capsys.readouterr().out.strip()
    assert envs["ansi"].render().count("X") == 1
    assert envs["rgb_array"].render().shape == (384, 448, 3)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_masks_reach_a_subprocess(context):
    warm = gymnasium.make_vec(ID, 512, opponent="alphabeta", seat="second", opening_plies=6)
    warm.reset(seed=0)  # the parent has threads by now, which a forked child lacks
    options = {"opponent": "alphabeta:depth=11", "seat": "first"}
    envs = gymnasium.make_vec(ID, 2, vectorization_mode="async", vector_kwargs={"context": context}, **options)
    _, info = envs.reset(seed=0, options={"moves": "111111"})
    assert info["action_mask"].tolist() == np.array(envs.call("action_masks")).tolist() == [[0, 1, 1, 1, 1, 1, 1]] * 2
    assert envs.step([3, 4])[0].sum() == 16
    envs.close()

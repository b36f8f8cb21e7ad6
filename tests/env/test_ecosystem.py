import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import flatten
from pettingzoo.classic.connect_four import connect_four as original
from pettingzoo.test import api_test, seed_test
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import SubprocVecEnv

from c4env import InputError, as_player, connect_four_v3
from c4env.sb3 import ConnectFourVecEnv

BOTH = (connect_four_v3, original)
FULLEST = as_player(lambda observations, masks: np.where(masks, observations.sum(axis=(1, 3)), -1).argmax(axis=1))


def result_of(call, env):
    """What a call gives, or the kind of error that it raises."""
    try:
        return copy.deepcopy(eval(call, {"env": env}))
    except Exception as error:
        return type(error)


def assert_same_results(ours, theirs, calls):
    for call in calls:
        np.testing.assert_equal(result_of(call, ours), result_of(call, theirs), err_msg=call)


@pytest.mark.filterwarnings("ignore::UserWarning")  # advice that the original draws too, such as on dict observations
def test_pettingzoos_own_tests_pass():
    api_test(connect_four_v3.env(), num_cycles=200)
    seed_test(connect_four_v3.env)


@pytest.mark.parametrize("masked", [True, False], ids=["legal moves", "any moves"])
def test_random_games_match_the_original_step_by_step(masked, rng):
    ours, theirs = connect_four_v3.env(), original.env()
    for _ in range(150):
        ours.reset(), theirs.reset()
        for agent in theirs.agent_iter():
            assert (ours.agent_selection, ours.agents, ours.rewards) == (agent, theirs.agents, theirs.rewards)
            assert ours.last()[1:] == theirs.last()[1:]
            for name in theirs.possible_agents:
                np.testing.assert_equal(ours.observe(name), theirs.observe(name))
                np.testing.assert_equal(*(flatten(e.observation_space(name), e.observe(name)) for e in (ours, theirs)))
            observation, _, over, *_ = theirs.last()
            action = None if over else rng.choice(np.flatnonzero(observation["action_mask"]) if masked else 7)
            ours.step(action), theirs.step(action)
        assert not ours.agents


QUESTIONS = [
    *(f"env.{name}" for name in ("agents", "num_agents", "possible_agents", "agent_selection", "rewards", "infos")),
    *(f"env.{name}" for name in ("terminations", "truncations", "render_mode", "screen_scaling", "action_spaces")),
    *(f"env{path}.board" for path in ("", ".unwrapped", ".env", ".env.env.env", ".env.env.env.env")),
    *(f"env.{call}" for call in ("last()", "last(False)", "observe('player_1')", "state()", "close()")),
    *("env.unwrapped._legal_moves()", "str(env)", "bool(env.agent_iter())"),
]


@pytest.mark.parametrize("make", ["env", "raw_env"])
@pytest.mark.parametrize("columns", [[0, 1, 0, 1, 0, 1, 0], [3] * 6], ids=["a win", "unfinished"])
def test_every_call_answers_as_the_originals_does_before_during_and_after_a_game(make, columns):
    ours, theirs = (getattr(module, make)() for module in BOTH)
    ending = ["env.step(0)", *["env.step(None)"] * 3, "env.step(0)"] if len(columns) == 7 else []
    for call in ["env.step(0)", "env.reset()", *(f"env.step({column})" for column in columns), *ending, "env.reset()"]:
        assert_same_results(ours, theirs, [call, *QUESTIONS])


def test_editing_the_board_changes_the_game_as_in_the_original():
    ours, theirs = (module.env() for module in BOTH)
    edits = [
        "env.reset()",
        "setattr(env.unwrapped, 'kept', env.unwrapped.board)",
        "env.step(3)",
        "setattr(env.unwrapped, 'board', [0] * 35 + [0, 2, 2, 1, 1, 0, 1])",
        "env.step(1)",
        "env.unwrapped.board.__setitem__(31, 2)",
        "env.step(5)",
    ]
    for call in edits:
        assert_same_results(ours, theirs, [call, "env.unwrapped.kept", "env.unwrapped.check_for_winner()", *QUESTIONS])
    assert ours.rewards == {"player_0": 1, "player_1": -1}
    ours.agent_selection = "player_0"
    assert ours.unwrapped.check_for_winner()


@pytest.mark.parametrize(("board", "cause"), [([0] * 41, "42 cells"), ([3] * 42, "1 or 2"), ([1] + [0] * 41, "above")])
def test_an_impossible_board_is_refused(board, cause):
    env = connect_four_v3.raw_env()
    env.reset()
    env.board = board
    with pytest.raises(InputError, match=cause):
        env.step(3)


def test_a_subclass_of_raw_env_works_as_one_of_the_originals(rng):
    def shaped(module):
        class Shaped(module.raw_env):
            def step(self, action):
                self.rewards[self.agent_selection] = self.board[3::7].count(1) / 8
                super().step(action)

        return Shaped("rgb_array")

    ours, theirs = map(shaped, BOTH)
    assert ours.render().dtype == np.uint8
    ours.reset(), theirs.reset()
    while not theirs.last()[2]:
        assert_same_results(ours, theirs, [f"env.step({rng.choice(theirs._legal_moves())})", *QUESTIONS])


def test_a_copy_of_the_pettingzoo_environment_goes_on_alone():
    env = connect_four_v3.env(board="5x4")
    env.reset(options={"moves": "3"})
    twin = copy.deepcopy(env)
    twin.step(0)
    assert (env.board[-5:], twin.board[-5:]) == ([0, 0, 1, 0, 0], [2, 0, 1, 0, 0])


@pytest.mark.parametrize("action", [7, 1.0, None])
def test_pettingzoo_refuses_a_wrong_action(action):
    env = connect_four_v3.env()
    env.reset()
    with pytest.raises(InputError):
        env.step(action)
    assert (env.agent_selection, env.last()[0]["observation"].sum()) == ("player_0", 0)


@pytest.mark.filterwarnings("ignore:.*(image|resolution)")  # it takes any three-dimensional observation for a picture
def test_stable_baselines_checker_passes():
    check_env(gymnasium.make("c4env:ConnectFour-v0"))


@pytest.mark.parametrize("options", [None, {"moves": "44"}, [{"moves": "1"}, {}, {"moves": "44"}, {"moves": ""}]])
def test_the_batch_answers_as_make_vec_env_does(options, rng):
    settings = {"opponent": FULLEST, "seat": "second"}
    ours = ConnectFourVecEnv(4, **settings)
    theirs = make_vec_env(lambda: gymnasium.make("c4env:ConnectFour-v0", **settings), 4)
    questions = ["env.reset_infos", "env.env_method('action_masks', indices=[3, 1])", "env.get_attr('board', 2)"]
    assert_same_results(ours, theirs, [f"env.set_options({options})", "env.reset()", *questions])
    assert ours.env_is_wrapped(Monitor) == theirs.env_is_wrapped(Monitor)
    episodes = 0
    for actions in rng.integers(7, size=(60, 4)):
        steps = ours.step(actions), theirs.step(actions)
        for *_, infos in steps:
            episodes += sum(info["episode"].pop("t") >= 0 for info in infos if "episode" in info)
        np.testing.assert_equal(*steps)
        assert_same_results(ours, theirs, questions)
    assert episodes > 20


@pytest.mark.parametrize(
    "call",
    [
        lambda envs: envs.env_method("set_opponent", "tactical", indices=[0]),
        lambda envs: envs.set_attr("render_mode", "ansi", indices=1),
        lambda envs: envs.set_options([{"moves": "4"}]),
    ],
)
def test_the_batch_refuses_what_it_cannot_do_for_single_games(call):
    with pytest.raises(InputError, match="games"):
        call(ConnectFourVecEnv(2))


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        lambda: gymnasium.make("c4env:ConnectFour-v0", illegal_move="raise"),
        lambda: SubprocVecEnv([lambda: gymnasium.make("c4env:ConnectFour-v0", illegal_move="raise")] * 2, "fork"),
        lambda: ConnectFourVecEnv(4, illegal_move="raise"),
    ],
    ids=["plain", "subprocesses", "batched"],
)
@pytest.mark.filterwarnings("ignore:.*fork")
def test_maskable_ppo_trains_and_never_plays_a_full_column(make):
    env = make()
    assert MaskablePPO("MlpPolicy", env, n_steps=256, n_epochs=1, seed=0).learn(1024).num_timesteps == 1024
    env.close()


def test_sb3_refuses_observations_that_the_next_step_would_overwrite():
    with pytest.raises(InputError, match="copy=False"):
        ConnectFourVecEnv(2, copy=False)

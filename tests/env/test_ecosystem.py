import gymnasium
import numpy as np
import pytest
from pettingzoo.classic.connect_four import connect_four as original
from pettingzoo.test import api_test, seed_test
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import SubprocVecEnv

from c4env import InputError, connect_four_v3
from c4env.sb3 import ConnectFourVecEnv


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
            observation, _, over, *_ = theirs.last()
            action = None if over else rng.choice(np.flatnonzero(observation["action_mask"]) if masked else 7)
            ours.step(action), theirs.step(action)
        assert not ours.agents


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

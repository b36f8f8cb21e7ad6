import copy

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers

from c4env import Board, Games, InputError, as_player, make_player, set_threads
from c4env.loop.whole_games import play_games

ID = "c4env:ConnectFour-v0"
FULLEST = as_player(lambda observations, masks: np.where(masks, observations.sum(axis=(1, 3)), -1).argmax(axis=1))


def assert_same(ours, theirs, where=slice(None)):
    assert ours.keys() == theirs.keys()
    for key, value in theirs.items():
        present = theirs.get(f"_{key}", where)
        if isinstance(value, dict):
            assert_same(ours[key], value)
        else:
            assert np.array_equal(list(ours[key][present]), list(value[present])), key


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("options", [{"opponent": None}, {"opponent": FULLEST, "seat": "second"}])
def test_it_behaves_as_gymnasiums_own_vectorisation_of_the_single_environment(mode, options, rng):
    ours = gymnasium.make_vec(ID, 16, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(ID, 16, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}, **options)
    assert ours.metadata["autoreset_mode"] is mode
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert_same(ours.reset(seed=0)[1], theirs.reset(seed=0)[1])
    endings = 0
    for actions in rng.integers(7, size=(150, 16)):
        (*mine, my_info), (*expected, info) = ours.step(actions), theirs.step(actions)
        assert all(map(np.array_equal, mine, expected))
        assert_same(my_info, info)
        endings += mine[2].sum()
        if mode is AutoresetMode.DISABLED and mine[2].any():
            options = {"reset_mask": mine[2]}
            assert np.array_equal(ours.reset(options=options)[0], theirs.reset(options=options)[0])
    assert endings > 50


def test_a_list_of_seeds_means_what_it_does_to_gymnasium(rng):
    ours, theirs = (gymnasium.make_vec(ID, 3, mode, opening_plies=3) for mode in ("vector_entry_point", "sync"))
    some = np.array([True, False, True])
    for seeds, mask in (([5, 5, 2**70], None), ([None, 7, None], None), ([None] * 3, None), ([1, 2, None], some)):
        views = [e.reset(seed=seeds, options=None if mask is None else {"reset_mask": mask})[0] for e in (ours, theirs)]
        assert np.array_equal(*views)
        for actions in rng.integers(7, size=(40, 3)):
            assert all(map(np.array_equal, ours.step(actions)[:4], theirs.step(actions)[:4]))


def test_a_list_of_seeds_repeats_the_games_against_any_opponent():
    def play():
        envs = gymnasium.make_vec(ID, 3, opponent="tactical")
        envs.reset(seed=np.arange(3))
        return [envs.step(np.full(3, step % 7))[0] for step in range(20)]

    assert np.array_equal(play(), play())


@pytest.mark.parametrize("seeds", [[], [1], [1, 2, 3], [1, -1], [1, 2.0], "12"])
def test_a_wrong_list_of_seeds_is_refused(seeds):
    with pytest.raises(InputError, match="each of the 2 games"):
        gymnasium.make_vec(ID, 2).reset(seed=seeds)


def test_without_autoreset_a_game_is_counted_once_or_there_is_an_error(rng):
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(gymnasium.make_vec(ID, 8, autoreset_mode="Disabled"))
    envs.reset(seed=0)
    endings, over = np.zeros(8), np.zeros(8, bool)
    while not endings.all():
        if over.any():
            with pytest.raises(gymnasium.error.ResetNeeded, match="reset_mask"):
                envs.step(np.zeros(8, int))
            envs.reset(options={"reset_mask": over})
        _, _, over, _, info = envs.step(rng.integers(7, size=8))
        endings += info.get("_moves", False)
    assert endings.sum() == envs.episode_count


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_it_works_under_gymnasiums_vector_wrappers(mode, rng):
    envs = gymnasium.make_vec(ID, 8, autoreset_mode=mode)
    if mode is AutoresetMode.NEXT_STEP:  # Gymnasium's observation wrappers refuse SAME_STEP
        envs = wrappers.FlattenObservation(envs)
    envs = wrappers.DictInfoToList(wrappers.RecordEpisodeStatistics(envs))
    envs.reset(seed=0)
    returns = []
    for actions in rng.integers(7, size=(60, 8)):
        observations, *_, infos = envs.step(actions)
        returns += [info["episode"]["r"] for info in infos if "episode" in info]
    assert envs.observation_space.contains(observations)
    assert {-1, 1} <= set(returns) <= {-1, 0, 1}


@pytest.mark.parametrize("actions", [[0, 7], [0, -1], [0.0, 1.0], [1], [[1, 1]], [1, 0], None, [1, [2]]])
def test_a_wrong_action_leaves_every_game_as_it_was(actions):
    envs = gymnasium.make_vec(ID, 2, illegal_move="raise")
    envs.reset(seed=0, options={"moves": ["", "111111"]})
    twin = copy.deepcopy(envs)
    with pytest.raises(InputError):
        envs.step(actions)
    assert np.array_equal(envs.step([3, 3])[0], twin.step([3, 3])[0])


@pytest.mark.parametrize("reply", [[1, 0], [1, 9], [1], [1.0, 1.0]])
def test_an_illegal_reply_leaves_every_game_as_it_was(reply):
    envs = gymnasium.make_vec(ID, 2, opponent=as_player(lambda observations, masks: reply))
    before, _ = envs.reset(seed=0, options={"moves": ["", "111111"]})
    with pytest.raises(InputError):
        envs.step([3, 3])
    assert np.array_equal(envs.positions().observations(), before)


def trace(count, steps=12, **options):
    """Copies of all that a seeded batch returns."""
    envs = gymnasium.make_vec(ID, count, opening_plies=3, **options)
    envs.reset(seed=0)
    returned = []
    for actions in np.random.default_rng(0).integers(7, size=(steps, count)):
        returned.append(copy.deepcopy(envs.step(actions)))
        if envs.metadata["autoreset_mode"] == AutoresetMode.DISABLED and returned[-1][2].any():
            envs.reset(options={"reset_mask": returned[-1][2]})
    return returned


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize(("opponent", "count"), [("random", 17_000), ("alphabeta:depth=3", 4200)])
def test_the_number_of_threads_changes_nothing(opponent, count, mode):
    try:
        set_threads(1)
        alone = trace(count, opponent=opponent, autoreset_mode=mode)
        set_threads(3)
        assert data_equivalence(alone, trace(count, opponent=opponent, autoreset_mode=mode), exact=True)
    finally:
        set_threads(None)


@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("opponent", [None, "tactical"])
def test_without_copies_it_returns_the_same_values(opponent, mode):
    options = {"steps": 60, "opponent": opponent, "autoreset_mode": mode}
    assert data_equivalence(trace(50, **options), trace(50, copy=False, **options), exact=True)


@pytest.mark.parametrize("copies", [True, False])
def test_only_the_large_arrays_are_used_again_and_only_without_copies(copies):
    def arrays():
        observations, *others, info = envs.step(np.zeros(4, int))
        final = info["final_info"]
        return [observations, final["moves"]], [*others, info["action_mask"], info["final_obs"][0], final["_moves"]]

    envs = gymnasium.make_vec(ID, 4, opponent=None, autoreset_mode="SameStep", copy=copies)
    envs.reset(seed=0, options={"moves": "121212"})
    large, small = arrays()
    envs.reset(options={"moves": "121212"})
    next_large, next_small = arrays()
    assert list(map(np.shares_memory, large, next_large)) == [not copies] * 2
    assert not any(map(np.shares_memory, small, next_small))


def test_copy_must_be_a_truth_value():
    with pytest.raises(InputError, match="copy must be True or False"):
        gymnasium.make_vec(ID, 2, copy="no")


def test_in_a_large_batch_the_first_illegal_reply_is_named_and_no_game_changes():
    def reply(observations, masks):
        return np.where(np.isin(np.arange(len(masks)), (2500, 4000)), 9, 0)

    envs = gymnasium.make_vec(ID, 4096, opponent=as_player(reply), seat="first")
    before, _ = envs.reset(seed=0)
    with pytest.raises(InputError, match="in game 2500"):
        envs.step(np.full(4096, 3))
    assert np.array_equal(envs.positions().observations(), before)


def test_a_recorded_game_is_one_whole_game_with_nothing_from_after_its_end(rng):
    random = make_player("random")
    games = play_games(random, random, Board(), np.full((300, 42), -1, np.int8), np.arange(300) % 2, rng)
    replayed = Games.from_moves(games.move_strings(), games.seats, Board())
    assert np.array_equal(replayed.winners, games.winners)

"""An exported page plays as the original does."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

import c4train
from c4agents.stored.repaired import Exceptions
from c4env import Board, Positions, make_player
from c4env.game.render import outcome, winning_cells
from c4train.play.pupil import Pupil
from c4train.play.thinking import bars
from made_up import NEURAL, NUMBERS, SATURATING, VECTORS
from pages import agent, answers, columns, openings, random_games, scores

SEQUENCE = {"kind": "sequence", "guide": "lines"}
KINDS = {
    "numbers": NUMBERS,
    "vectors": VECTORS,
    "sequence": SEQUENCE,
    "gated": NEURAL,
    "conv": NEURAL | {"network": "conv", "width": 4},
}


@pytest.fixture(scope="module")
def exported(folder):
    """An agent of each kind with some exceptions on 7x6, and its page. Every browser gets the same file."""

    @cache
    def export(kind, board):
        recorded = Positions.from_moves(openings(board, 100), board)
        exceptions = Exceptions().updated(recorded, recorded.masks().argmax(axis=1)) if board == "7x6" else None
        spec = agent(KINDS[kind], board, folder / f"{kind}-{board}.npz", exceptions=exceptions)
        return spec, Path(c4train.export(spec, folder / f"{kind}-{board}.html").file)

    return export


def opened(tab, spec):
    c4train.export(spec, "play.html")
    tab.goto(Path("play.html").resolve().as_uri())
    return tab


def assert_same_scores(tab, spec, board, count=150, tolerance=1e-12):
    games = openings(board, count)
    expected = make_player(spec).scores(Positions.from_moves(games, board))
    np.testing.assert_allclose(scores(opened(tab, spec), games), expected, rtol=0, atol=tolerance)


@cache
def choices_of(spec, board):
    return make_player(spec).choices(Positions.from_moves(openings(board, 2000), board))


@pytest.mark.parametrize("board", ["7x6", "10x7"])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("browsers_tab", "count"), [("tab", 2000), ("firefox_tab", 2000), ("webkit_tab", 200)])
def test_without_search_it_makes_the_originals_moves(request, browsers_tab, count, exported, kind, board):
    (spec, file), tab = exported(kind, board), request.getfixturevalue(browsers_tab)
    tab.goto(file.as_uri())
    choices = choices_of(spec, board)
    assert choices[np.arange(count), columns(tab, openings(board, count))].all()
    assert (choices.sum(axis=1) == 1).mean() > 0.7


@pytest.mark.parametrize("board", ["10x7", "8x7", "5x4c3", "12x9c5", "3x20"])
@pytest.mark.parametrize("search", ["depth=5", "effort=1500"])
def test_a_search_gives_the_originals_scores_to_the_last_bit(tab, search, board):
    learner = NUMBERS if board in ("10x7", "5x4c3") else VECTORS
    assert_same_scores(tab, f"{agent(learner, board, 'agent.npz')}:{search}", board, 60)


def test_master_searches_as_the_original_does(any_tab, master_page):
    games = ["4", "4453", "445362", *openings("7x6", 8)]
    any_tab.goto(master_page.as_uri())
    searched = [game for game in games if game.startswith("4") and len(game) % 2]  # which no proof covers
    for spec, player, asked in (("master", "agent", searched), ("master:depth=1", "level-hard", games)):
        expected = make_player(spec).scores(Positions.from_moves(asked))
        np.testing.assert_allclose(scores(any_tab, asked, player), expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("search", ["depth=1", "depth=3", "effort=300"])
def test_where_tanh_rounds_moves_alike_it_still_plays_one_of_the_originals(tab, search):
    spec, games = f"{agent(NUMBERS, '6x5', 'agent.npz', largest=SATURATING // 10)}:{search}", openings("6x5", 300)
    choices = make_player(spec).choices(Positions.from_moves(games, "6x5"))
    assert choices[np.arange(len(games)), columns(opened(tab, spec), games)].all()


@pytest.mark.parametrize(
    ("guide", "board"),
    [
        ("none", "8x7"),
        ("tactical", "5x4c3"),
        ("lines:depth=3,fraction=0.9", "6x5"),
        ("weights:style=defensive,make2=0.1", "9x6c5"),
        ("alphabeta:depth=3", "6x5"),
        ("alphabeta:depth=2,quiescence=0", "5x4c3"),
        ("alphabeta:depth=1,quiescence=5", "9x6c5"),
    ],
)
def test_a_sequence_agent_takes_its_guide_along(tab, guide, board):
    assert_same_scores(tab, agent(SEQUENCE | {"guide": guide}, board, "agent.npz"), board, 300, tolerance=0)


def test_an_agent_that_learned_from_you_keeps_out_of_its_lost_games(tab):
    pupil, lost = Pupil(Path(), Board.parse("6x5")), random_games("6x5")[::12]
    for game in lost:
        pupil.record(game, len(game) % 2)
    games = sorted({game[:ply] for game in lost for ply in range(len(game))})
    games += ["".join(str(7 - int(column)) for column in game) for game in games[::3]]
    expected = make_player("6x5.npz").scores(Positions.from_moves(games, "6x5"))
    np.testing.assert_array_equal(scores(opened(tab, "6x5.npz"), games), expected)


@pytest.mark.parametrize(
    ("settings", "board"),
    [
        ({"method": "ppo"}, "6x5"),
        ({"network": "mlp", "blocks": 2}, "6x5"),
        ({"method": "dqn", "network": "conv", "width": 4, "blocks": 2}, "9x6c5"),
        ({"method": "dqn", "mask": "legal", "inputs": "discs"}, "5x4c3"),
        ({"mask": "legal", "blocks": 0}, "5x4c3"),
        ({"blocks": 2}, "3x20"),
    ],
)
def test_a_network_gives_the_originals_scores_by_any_method(tab, settings, board):
    assert_same_scores(tab, agent(NEURAL | settings, board, "agent.npz"), board, tolerance=1e-4)


@pytest.mark.parametrize("kind", ["vectors", "sequence"])
def test_its_rules_and_its_bars_are_the_servers(tab, exported, kind):
    (spec, file), ends = exported(kind, "10x7"), random_games("10x7")
    tab.goto(file.as_uri())
    for moves, state in zip(ends, answers(tab, "state", ends), strict=True):
        position = Positions.from_moves([moves], "10x7")
        assert (state["discs"], state["winning"]) == (position.grids()[0].tolist(), winning_cells(position).tolist())
        assert (state["finished"], state["outcome"]) == (True, outcome(position))
    player = make_player(spec)
    for thoughts in answers(tab, "thoughts", openings("10x7", 100)):
        assert thoughts["bars"] == bars(player, thoughts["scores"])


def test_a_searching_page_keeps_to_its_proof_against_every_defence(tab):
    board = "5x4c3"
    assert c4train.prove(agent(NUMBERS, board, "agent.npz"), repair="mended.npz").new_exceptions
    opened(tab, "mended.npz")
    unsearched, searching = (make_player(f"mended.npz:{search}") for search in ("depth=1", "effort=60000"))
    live, would_differ = [""], False
    while live:
        played, positions = columns(tab, live, "level-expert"), Positions.from_moves(live, board)
        assert unsearched.choices(positions)[np.arange(len(live)), played].all()
        would_differ |= not searching.choices(positions)[np.arange(len(live)), played].all()
        going = [f"{moves}{column + 1}" for moves, column in zip(live, played, strict=True)]
        after = positions.play(played)
        assert (after.winners()[after.finished()] == 1).all()
        replies = [f"{going[i]}{reply + 1}" for i, reply in np.argwhere(after.masks()) if not after.finished()[i]]
        assert not Positions.from_moves(replies, board).finished().any()
        live = replies
    assert would_differ


def test_an_easier_level_plays_the_stated_share_of_its_moves_at_random(tab, exported):
    (spec, file), games = exported("numbers", "10x7"), [game for game in openings("10x7", 2000) if len(game) < 12]
    tab.goto(file.as_uri())
    choices = make_player(spec).choices(Positions.from_moves(games, "10x7"))
    for level, noise in (("easy", 0.4), ("medium", 0.15), ("hard", 0)):
        strays = ~choices[np.arange(len(games)), columns(tab, games, f"level-{level}")]
        assert strays.mean() == pytest.approx(noise * 9 / 10, abs=0.04 if noise else 0)

"""Agents to export as pages, and ways to ask such a page about positions."""

import json
from functools import cache
from pathlib import Path

import numpy as np

import reference
from c4agents.learner import learner_settings
from c4agents.stored.checkpoint import Checkpoint, Header
from c4env import Board, Positions, make_player
from c4env.game.games import Games
from made_up import saved

_ASK = """async ([route, player, games]) => {
  const answers = [];
  for (const [seed, moves] of games.entries())
    answers.push(await window.modules["source.js"].ask(route, { moves, player, seed }, new AbortController().signal));
  return JSON.stringify(answers);
}"""


@cache
def random_games(board):
    """Half are between bots that take wins and block, so that some fill the board."""
    rng, games, marks = np.random.default_rng(0), [], reference.marks(Board.parse(board))
    for spec in ("random", "tactical"):
        player, live = make_player(spec, board), [""] * 120
        while live:
            chosen = player.choose(Positions.from_moves(live, board), rng)
            live = [moves + marks[column] for moves, column in zip(live, chosen, strict=True)]
            over = Positions.from_moves(live, board).finished()
            games += [moves for moves, is_over in zip(live, over, strict=True) if is_over]
            live = [moves for moves, is_over in zip(live, over, strict=True) if not is_over]
    return games


def openings(board, count):
    """Different starts of those games, of every length."""
    starts = sorted({game[:ply] for game in random_games(board) for ply in range(len(game))})
    assert len(starts) >= count
    return np.random.default_rng(0).permutation(starts)[:count].tolist()


def agent(learner, board, name, **options):
    """A sequence agent has learned from the random games. Any other has random weights, also in its batch norm."""
    if learner["kind"] == "ntuple":
        return saved(learner, board, str(name), **options)
    settings, rng = learner_settings(learner), np.random.default_rng(0)
    pupil, games = settings.build(Board.parse(board), 0), random_games(board)
    if learner["kind"] == "sequence":
        pupil.learn(Games.from_moves(games * 2, [0] * len(games) + [1] * len(games), Board.parse(board)))
    state = {
        key: array + rng.uniform(-0.3, 0.3, array.shape).astype(np.float32) * (array.ndim == 1)
        if array.dtype == np.float32
        else array
        for key, array in pupil.state().items()
    }
    Checkpoint(Header(board=board, seed=0, games=0, learner=settings), state, **options).save(Path(name))
    return str(name)


def answers(page, route, games, player="agent"):
    results = json.loads(page.evaluate(_ASK, [route, player, games]))
    assert [result for result in results if "answer" not in result] == []
    return [result["answer"] for result in results]


def columns(page, games, player="agent"):
    marks = [answer["moves"][-1] for answer in answers(page, "move", games, player)]
    return np.array([int(mark) - 1 if mark.isdigit() else ord(mark) - ord("a") for mark in marks])


def scores(page, games, player="agent"):
    rows = [answer["scores"] for answer in answers(page, "thoughts", games, player)]
    return np.nan_to_num(np.array(rows, float), nan=-np.inf)

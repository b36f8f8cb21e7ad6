"""What `prove` should say, found the long way round: with no use of symmetry, and to the end of every game."""

import numpy as np

from c4env import Positions, make_player
from c4env.game.positions import plain_keys

GOALS = {"win": 1, "draw": 0}


def worst_result(player, start, board=None, ties=True):
    """The least that the player gets against every reply: over all its `choices`, or else by `choose` alone."""
    player, worst, rng = make_player(player, board), 1, np.random.default_rng(0)
    positions = Positions.from_moves([start], board or player.board)
    while len(positions):
        if positions.plies()[0] % 2 != len(start) % 2:
            rows, columns = np.nonzero(positions.masks())
        elif ties and hasattr(player, "choices"):
            rows, columns = np.nonzero(player.choices(positions))
        else:
            rows, columns = np.arange(len(positions)), player.choose(positions, rng)
        positions = positions[rows].play(columns)
        results = (-1) ** len(start) * positions.winners()[positions.finished()]
        worst = int(results.min(initial=worst))
        positions = positions[~positions.finished()]
        positions = positions[np.unique(plain_keys(positions), return_index=True)[1]]
    return worst


def assert_refutes(proof, player):
    """The counterexample is a whole game, which the player may really play, and which ends below the goal."""
    game, seat, player = proof.counterexample, len(proof.start) % 2, make_player(player, proof.board)
    end = Positions.from_moves([game], proof.board)
    assert (proof.proven, game.startswith(proof.start), end.finished()[0]) == (False, True, True)
    assert end.winners()[0] * (-1) ** seat < GOALS[proof.goal]
    for ply in range(len(proof.start), len(game), 2):
        again = Positions.from_moves([game[:ply]] * 100, proof.board)
        assert int(game[ply]) - 1 in player.choose(again, np.random.default_rng(0))

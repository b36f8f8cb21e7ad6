"""A match between two players, from both seats, and its tally."""

from dataclasses import asdict, dataclass

import numpy as np

from c4env.errors import whole_number
from c4env.game.board import Board
from c4env.game.games import Games
from c4env.loop.openings import check_opening_plies, random_openings
from c4env.loop.whole_games import play_games
from c4env.player import Player
from c4train.judging.intervals import Interval, share_interval
from c4train.seeds import check_seed

MAX_GAMES = 1_000_000
_AT_ONCE = 16_384


@dataclass(frozen=True)
class Tally:
    """Rates use all games, and a draw counts half in `score`. Intervals take the distinct games as their sample."""

    games: int
    wins: int
    draws: int
    losses: int
    forfeits: int  # the losses by a move into a full column
    distinct: int
    win_rate: float
    win_interval: Interval
    score: float
    score_interval: Interval

    @classmethod
    def of(cls, games: Games) -> "Tally":
        results = games.results()
        losses, draws, wins = np.bincount(results + 1, minlength=3).tolist()
        distinct = len({game.tobytes() for game in games.moves})
        forfeits = int(np.count_nonzero(games.forfeits & (results < 0)))
        win_rate, score = wins / len(games), (wins + draws / 2) / len(games)
        rates = (win_rate, share_interval(win_rate, distinct), score, share_interval(score, distinct))
        return cls(len(games), wins, draws, losses, forfeits, distinct, *rates)

    def flat(self) -> dict[str, float]:
        """Plain numbers, for a row of a table."""
        figures = {name: value for name, value in asdict(self).items() if not name.endswith("interval")}
        ends = ("win_rate_low", "win_rate_high", "score_low", "score_high")
        return figures | dict(zip(ends, (*self.win_interval, *self.score_interval), strict=True))


@dataclass(frozen=True)
class Terms:
    """The checked terms of a match. The same terms give every pair of players the same openings."""

    board: Board
    games: int
    opening_plies: int
    seed: int

    def __post_init__(self) -> None:
        whole_number("games", self.games, 2, MAX_GAMES)
        check_seed(self.seed)
        check_opening_plies(self.board, self.opening_plies)

    def play(self, player: Player, opponent: Player, opponent_may_forfeit: bool = False) -> Games:
        """Each opening is played twice, with `player` first and then second."""
        drawing, playing = np.random.default_rng([self.seed, self.opening_plies]).spawn(2)
        openings = random_openings(self.board, np.full((self.games + 1) // 2, self.opening_plies), drawing)
        batches = []
        for start in range(0, self.games, _AT_ONCE):
            pairs, seats = np.divmod(np.arange(start, min(start + _AT_ONCE, self.games)), 2)
            batches.append(
                play_games(
                    player,
                    opponent,
                    self.board,
                    openings[pairs],
                    seats,
                    playing,
                    opponent_may_forfeit=opponent_may_forfeit,
                )
            )
        return Games.join(batches)

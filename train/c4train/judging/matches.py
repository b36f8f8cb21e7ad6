"""A match between two players, from both seats, and its tally."""

from dataclasses import asdict, dataclass

import numpy as np

from c4env.errors import PlayerError, whole_number
from c4env.game.board import STANDARD, Board
from c4env.game.games import SEATS, Games
from c4env.loop.openings import check_opening_plies, random_openings
from c4env.loop.whole_games import play_games
from c4env.player import Player
from c4train.judging.intervals import Interval, share_interval
from c4train.judging.solutions import OUTCOMES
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
    forfeits: int  # the losses by a move into a full column, or by another fault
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

    def play(
        self,
        player: Player,
        opponent: Player,
        opponent_may_forfeit: bool = False,
        raised: dict[int, PlayerError] | None = None,
    ) -> Games:
        """Each opening is played twice, with `player` first and then second.

        With `raised`, a fault loses its game, and is entered there under the game's index.
        """
        drawing, playing = np.random.default_rng([self.seed, self.opening_plies]).spawn(2)
        openings = random_openings(self.board, np.full((self.games + 1) // 2, self.opening_plies), drawing)

        def batch(start: int) -> Games:
            pairs, seats = np.divmod(np.arange(start, min(start + _AT_ONCE, self.games)), 2)
            return play_games(
                player,
                opponent,
                self.board,
                openings[pairs],
                seats,
                playing,
                opponent_may_forfeit=opponent_may_forfeit,
                on_fault=None if raised is None else lambda game, fault: raised.update({start + game: fault}),
            )

        return Games.join([batch(start) for start in range(0, self.games, _AT_ONCE)])


def game_lines(games: Games, opponent: str, player: str = "") -> str:
    """One move string a line. A comment has the result, the seat, the opponent and any board but 7x6."""
    board = "" if games.board == STANDARD else f", --board {games.board}"
    lines = []
    for moves, seat, result, forfeit in zip(
        games.move_strings(), games.seats, games.results(), games.forfeits, strict=True
    ):
        verdict = f"{OUTCOMES[result]} by forfeit" if forfeit and player else "forfeit" if forfeit else OUTCOMES[result]
        comment = f"{player and f'{player}:'} {verdict} as {SEATS[seat]} against {opponent}{board}"
        lines.append(f"{moves}  # {' '.join(comment.split())}\n")
    return "".join(lines)

"""A match between two players, from both seats, with its tally and its table."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from c4env.errors import PlayerError, check_seed, whole_number
from c4env.game.board import STANDARD, Board
from c4env.game.games import SEATS, Games
from c4env.loop.openings import check_opening_plies, random_openings
from c4env.loop.whole_games import play_games
from c4env.player import Player
from c4train.judging.intervals import Interval, share_interval
from c4train.judging.solutions import OUTCOMES
from c4train.tables import Block, Table, percent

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
    """One move string a line. Its comment has the players, the result, the random plies and any board but 7x6.

    For example: `4455667  # alice: win as first against bob after 4 random plies`.
    """
    board = "" if games.board == STANDARD else f", --board {games.board}"
    lines = []
    for moves, seat, result, forfeit, opening in zip(
        games.move_strings(), games.seats, games.results(), games.forfeits, games.openings, strict=True
    ):
        verdict = f"{OUTCOMES[result]} by forfeit" if forfeit else OUTCOMES[result]
        comment = (
            f"{player and f'{player}:'} {verdict} as {SEATS[seat]} against {opponent} after {opening} random plies"
        )
        lines.append(f"""{moves or '""'}  # {" ".join(comment.split())}{board}\n""")
    return "".join(lines)


def matches_from(matches: Sequence[Mapping[str, Any]], start: str) -> Sequence[Mapping[str, Any]]:
    """Those from `openings`, from the `empty_board`, or `both`; all if there is none of that kind."""
    is_wanted = {"openings": [True], "empty_board": [False], "both": [True, False]}[start]
    return [match for match in matches if bool(match["opening_plies"]) in is_wanted] or matches


def mean_score(matches: Sequence[Mapping[str, Any]], start: str) -> float:
    return float(np.mean([match["both"]["score"] for match in matches_from(matches, start)]))


def match_blocks(matches: Sequence[Mapping[str, Any]], earlier: Sequence[Mapping[str, Any]]) -> list[Block]:
    """The matches are as in `c4 eval --json`. `earlier` has the same ones from before training, or is empty."""
    header = ["Opponent", "Wins (95%)", "Score", "First\nW-D-L", "Second\nW-D-L", "Distinct\ngames"]
    rows: list[list[object]] = []
    opponent = None
    for match, before in zip_longest(matches, earlier):
        if match["opponent"] != opponent:
            opponent = match["opponent"]
            rows.append([opponent])
        both = match["both"]
        rows.append(
            [
                "  openings" if match["opening_plies"] else "  empty board",
                percent(both["win_rate"], both["win_interval"]),
                percent(both["score"]),
                *("{wins}-{draws}-{losses}".format(**match[seat]) for seat in ("first", "second")),
                both["distinct"],
                *([percent(before["both"]["win_rate"])] if before else []),
            ]
        )
    plies, forfeits = matches[-1]["opening_plies"], sum(match["both"]["forfeits"] for match in matches)
    legend = [
        f"Each row is {matches[0]['both']['games']:,} games."
        + (f" An opening is {plies} random plies." if plies else ""),
        "W-D-L: wins, draws and losses when moving first or second. In the score a draw",
        "counts half. The 95% interval takes only the distinct games as its sample.",
        *(["Untrained wins: the same agent before its first training game."] if earlier else []),
        *([f"Forfeits: {forfeits:,} of the losses were by a full column or another fault."] if forfeits else []),
    ]
    return [Table([*header, "Untrained\nwins"] if earlier else header, rows), "\n".join(legend)]

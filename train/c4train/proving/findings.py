"""What `exploit` reports."""

from dataclasses import asdict, dataclass, fields
from typing import Any
from urllib.parse import urlencode

from c4env.game.board import Board
from c4env.game.moves import column_marks
from c4env.player.source import Source
from c4train.tables import Block, Report, Table, bullets, percent

_CHANCE = {
    "ties": "This player breaks ties at random, and every tied move was tried. A line that is\n"
    "marked * needs a tie to fall its way.",
    "random": "This player chooses at random or by what it remembers, and one of its moves was tried\n"
    "in each position. So it may not repeat a line, and it may have other mistakes.",
}


@dataclass(frozen=True)
class Line:
    moves: str  # they end with the player's mistake
    seat: str
    before: str  # the player's result with perfect play: win or draw
    after: str  # draw or loss
    better: int  # a best column, from 1
    by_chance: bool  # the player may choose otherwise on the way
    game: str  # the line played to its end, by perfect play against the player
    link: str  # opens the line in `c4 web`, with a person to move against the player


def page_link(player: str, board: str, seat: str, moves: str) -> str:
    """The page at its usual port. It names the player, and only a server that was started with it has that player."""
    red, blue = (player, "person") if seat == "first" else ("person", player)
    query = urlencode({"moves": moves, "board": board, "red": red, "blue": blue, "thinking": 1}, safe=":/,")
    return f"http://127.0.0.1:8000/?{query}"


@dataclass(frozen=True)
class PlyCount:
    seat: str
    ply: int  # of the player's move, from 1
    positions: int  # in which it had a win or a draw to keep
    mistakes: int  # ... and in which it may give that up
    share: float


@dataclass(frozen=True, repr=False)
class Exploits(Report):
    player: str
    board: str
    seats: list[str]
    plies: int  # every game has been followed this far
    limit: str | None  # time or memory, if that stopped it
    chance: str | None  # ties or random, if the player was seen to use it
    by_ply: list[PlyCount]
    lines: list[Line]  # the shortest, shortest first
    assumptions: list[str]  # what it takes for granted about a player that seems not to be random
    origin: Source

    def rows(self) -> list[dict[str, Any]]:
        return [asdict(line) for line in self.lines]

    def columns(self) -> list[str]:
        return [field.name for field in fields(Line)]

    def blocks(self) -> list[Block]:
        counts = sorted(self.by_ply, key=lambda count: count.seat)
        rows = [[c.seat, c.ply, f"{c.positions:,}", f"{c.mistakes:,}", percent(c.share)] for c in counts if c.positions]
        blocks: list[Block] = [f"{self.player} on {self.board}, against every reply"]
        if rows:
            blocks.append(Table(["Seat", "Ply", "Positions", "Mistakes", "Share"], rows))
            blocks.append("Positions: those with a win or a draw to keep. A mistake gives that up.")
        if self.lines:
            marks = column_marks(Board.parse(self.board).columns)
            rows = [
                [line.moves + "*" * line.by_chance, f"{line.before} to {line.after}", marks[line.better - 1], line.game]
                for line in self.lines
            ]
            blocks.append(Table(["Shortest lines", "Last move", "Best", "Played out"], rows, text_columns=4))
        if self.chance:
            blocks.append(_CHANCE[self.chance])
        if self.assumptions:
            blocks.append(bullets("This assumes of the player:", self.assumptions))
        found = "It looked at" if self.lines else "No mistake was found in"
        stopped = f"Not finished: it reached the limit on {self.limit}. " if self.limit else ""
        return [*blocks, f"{stopped}{found} the first {self.plies} plies of every game."]

"""What `prove` reports."""

from dataclasses import dataclass, field

from c4agents.stored.claims import in_words
from c4env.game.positions import Positions
from c4env.game.render import as_text
from c4env.player.source import Source
from c4train.tables import Block, Picture, Report, bullets

_ENDINGS = {"loss": "It loses", "draw": "It only draws", "forfeit": "It plays a full column after"}


@dataclass(frozen=True, repr=False)
class Proof(Report):
    player: str  # after a repair, the file
    board: str
    start: str
    goal: str
    proven: bool = False
    positions: int = 0  # in the tree, or in as much of it as was walked
    counterexample: str | None = None  # a whole game
    ending: str | None = None  # of that game: loss, draw or forfeit
    limit: str | None = None  # time or memory, if that stopped the work
    exceptions: int = 0  # that the player has, with a mirror pair counted once
    new_exceptions: int | None = None  # of those, how many a repair has just added; None if none was saved
    unreachable: bool = False  # a repair found that no play at all reaches the goal
    seconds: float = 0.0
    guarantees: list[str] = field(default_factory=list)  # those of the player, on which the proof relies
    assumptions: list[str] = field(default_factory=list)  # what else it takes for granted about the player
    origin: Source = field(default_factory=Source)

    def blocks(self) -> list[Block]:
        claim = f"{self.player} {in_words(self.start, self.goal)} on {self.board}, against every defence."
        blocks: list[Block] = [f"Claim: {claim}"]
        if self.new_exceptions is not None:
            blocks.append(f"Repaired, with {self.new_exceptions:,} new exceptions; it has {self.exceptions:,} in all.")
        if self.unreachable:
            blocks.append("No play can do that from here, so nothing was repaired or saved.")
        work = f"{self.positions:,} position{'s' * (self.positions != 1)}, in {self.seconds:.0f} s"
        if self.proven:
            return [*blocks, *self._proven(work)]
        if self.counterexample is None:
            flag = "--time-limit" if self.limit == "time" else "--memory"
            return [
                *blocks,
                f"Not finished: it reached the limit on {self.limit} after {self.seconds:.0f} s. Raise {flag}.",
            ]
        end = Positions.from_moves([self.counterexample], self.board)
        verdict = f"Refuted after {work}. {_ENDINGS[self.ending or 'loss']} this game: {self.counterexample}"
        return [*blocks, verdict, Picture(as_text(end))]

    def _proven(self, work: str) -> list[Block]:
        relied_on = f"\nIt relies on the player's guarantees: {', '.join(self.guarantees)}." if self.guarantees else ""
        if not self.assumptions:
            return [f"Proven. The tree has {work}.{relied_on}"]
        return [
            f"Proven, on the assumptions below. The tree has {work}.{relied_on}",
            bullets("It assumes this of the player:", self.assumptions),
        ]

"""The players that the page offers. A request picks one by its id, and can name nothing else."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from c4agents.learners.sequence.player import SequencePlayer
from c4env.board import STANDARD, Board
from c4env.errors import InputError
from c4env.player import Player
from c4env.specs import Spec, make_player, make_players
from c4train.play.pupil import Pupil

TUNABLE, LEARNER = "alphabeta", "learner"
_BOARDS = (STANDARD, Board(7, 7))
BOTS = {
    TUNABLE: "Alpha-beta",
    "weights": "Line weights",
    "lines": "Winning lines",
    "tactical": "Tactical",
    "random": "Random",
    "champion": "Champion",
    "perfect": "Perfect play",
}
_STANDARD_ONLY = ("champion", "perfect")


@dataclass(frozen=True)
class Offer:
    label: str
    players: dict[Board, Player]


def build_menu(specs: Sequence[str], learn: Path | None) -> dict[str, Offer]:
    """The first offer is the default opponent."""
    menu = {f"guest-{number}": _offer(spec, spec) for number, spec in enumerate(specs, start=1)}
    if learn:
        starts: dict[Board, str | None] = {}
        for offer in menu.values():
            for board, player in offer.players.items():
                if isinstance(player, SequencePlayer):
                    starts.setdefault(board, offer.label)
        pupils: dict[Board, Player] = {board: Pupil(learn, board, starts.get(board)) for board in (*starts, *_BOARDS)}
        menu = {LEARNER: Offer("Learner (learns from you)", pupils)} | menu
    return menu | {name: _offer(name, label) for name, label in BOTS.items()}


def _offer(text: str, label: str) -> Offer:
    spec = Spec.parse(text)
    board, (player,) = make_players([text])
    players = {board: player}
    if spec.kind == "name" and spec.target not in _STANDARD_ONLY:
        with suppress(InputError):  # a third party's player may know one board only
            players |= {other: make_player(text, other) for other in _BOARDS if other != board}
    return Offer(label, players)

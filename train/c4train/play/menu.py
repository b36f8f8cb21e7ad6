"""The players that the page offers. A request picks one by its id, and can name nothing else."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from c4agents.stored.claims import claims_of
from c4env.errors import InputError
from c4env.game.board import STANDARD, Board
from c4env.player import Player
from c4env.player.agents import make_player, resolve
from c4env.player.specs import Spec
from c4train.play.pupil import Pupil, is_sequence_agent

TUNABLE, LEARNER, STAND_IN = "alphabeta", "learner", "level-medium"
GUESTS, BY_DIFFICULTY, BY_METHOD = "Yours", "By difficulty", "By method"
_BOARDS = (STANDARD, Board(7, 7))  # those with a packaged book, without which `perfect` may give up

# By spec: the label, and a line about it.
BOTS = {
    TUNABLE: ("Alpha-beta", "Looks ahead, and counts runs of discs."),
    "mcts": ("Tree search (mcts)", "Tries the moves in random games."),
    "weights": ("Line weights", "Weighs the lines that it makes and blocks."),
    "lines": ("Winning lines", "Counts the lines that are still open."),
    "tactical": ("Tactical", "Wins or blocks, or else plays at random."),
    "random": ("Random", "Plays any open column."),
    "champion": ("Champion", "Learned from self-play, and looks ahead."),
    "master": ("Master", "The strongest of the trained agents."),
    "master:depth=1": ("Master, proven", "The master without search."),
    "perfect": ("Perfect play", "The solver: a program that works every game out to its end."),
}
_LEVELS = {
    "tactical": ("Easy", "Sees only a win or a block."),
    "alphabeta:depth=2": ("Medium", "Looks two moves ahead."),
    "alphabeta:depth=8": ("Hard", "Looks eight moves ahead."),
    "master": ("Expert", "The master. It hardly ever errs."),
}


@dataclass(frozen=True)
class Offer:
    label: str  # for a guest its spec, by which a link may name it
    players: dict[Board, Player]
    group: str = GUESTS
    about: str = ""

    def claims(self) -> dict[str, list[dict[str, object]]]:
        """For each board, what is proven of the player there."""
        return {str(board): [each.model_dump() for each in claims_of(player)] for board, player in self.players.items()}


def difficulty_of(spec: str) -> str:
    """The name under which the page offers that player."""
    return _LEVELS[spec][0]


def build_menu(specs: Sequence[str], learn: Path | None, board: str | None = None) -> dict[str, Offer]:
    """The learner, the guests that `specs` name, and the built-in players. `board` comes before the usual ones."""
    boards = tuple(dict.fromkeys([Board.parse(board), *_BOARDS])) if board else _BOARDS
    menu = {f"guest-{number}": Offer(spec, _players(spec, boards)) for number, spec in enumerate(specs, start=1)}
    if learn:
        starts: dict[Board, str | None] = {}
        for offer in menu.values():
            if is_sequence_agent(offer.label):
                starts = dict.fromkeys(offer.players, offer.label) | starts
        pupils: dict[Board, Player] = {own: Pupil(learn, own, starts.get(own)) for own in (*starts, *boards)}
        menu = {LEARNER: Offer("Learner (learns from you)", pupils, about="Remembers every game.")} | menu
    every_board = tuple(dict.fromkeys([*boards, *(own for offer in menu.values() for own in offer.players)]))
    built_in = {spec: _players(spec, every_board) for spec in BOTS | _LEVELS}
    menu |= {spec: Offer(label, built_in[spec], BY_METHOD, about) for spec, (label, about) in BOTS.items()}
    for spec, (label, about) in _LEVELS.items():
        menu[f"level-{label.lower()}"] = Offer(label, built_in[spec], BY_DIFFICULTY, about)
    return menu


def _players(text: str, boards: Sequence[Board]) -> dict[Board, Player]:
    spec = Spec.parse(text)
    agent = resolve(text)
    own, player = agent.board, agent.player
    if spec.kind == "path":
        return {own: player}
    if spec.target == "perfect":
        boards = _BOARDS
    players = {}
    for board in boards if spec.kind == "name" else dict.fromkeys([boards[0], own]):
        with suppress(InputError):  # a player may know only some boards
            players[board] = player if board == own else make_player(text, board)
    return players

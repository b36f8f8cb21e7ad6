"""A game in the terminal."""

import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from c4env.errors import InputError, check_seed, one_of, shown
from c4env.game.board import STANDARD, Board
from c4env.game.diagrams import NAMES
from c4env.game.games import SEATS
from c4env.game.moves import column_marks
from c4env.game.positions import Positions
from c4env.game.render import as_text, outcome
from c4env.loop.seats import OpenGames
from c4env.player import Player
from c4env.player.agents import resolve
from c4env.player.specs import Spec
from c4train.play.pupil import Pupil, classroom
from c4train.play.thinking import hint


def play_in_terminal(
    player: str | None, *, seat: str, board: str | None, learn: Path | None, seed: int | None, colour: bool
) -> None:
    if sys.stdin is None:
        raise InputError("Standard input is closed, so no move can be typed. Play in a terminal, or pipe the moves in.")
    person = SEATS.index(one_of("seat", seat, SEATS))
    rng = np.random.default_rng(None if seed is None else check_seed(seed))
    agent = resolve(player or "alphabeta", board)
    own_board, opponent = agent.board, agent.player
    pupil = None
    with ExitStack() as stack:
        if learn:
            stack.enter_context(classroom(learn))
            names_a_board = board or (player and Spec.parse(player).kind == "path")
            opponent = pupil = Pupil(learn, own_board if names_a_board else _stored_board(learn), player)
        game = _Game(pupil.board if pupil else own_board, opponent, person, rng, colour)
        game.play()
        finished = game.position().finished()[0]
        if finished and pupil:
            pupil.record(game.moves, 1 - person)
            print(f"The learner has recorded this game in {pupil.path}.")
    print(f"Moves: {game.moves}")
    print(outcome(game.position()) if finished else "Game left unfinished")


def _stored_board(folder: Path) -> Board:
    stored = list(folder.glob("[0-9]*x*.npz"))
    return Board.parse(stored[0].stem) if len(stored) == 1 else STANDARD


class _Game:
    def __init__(self, board: Board, opponent: Player, person: int, rng: np.random.Generator, colour: bool) -> None:
        self.board, self.opponent, self.person, self.rng, self.colour = board, opponent, person, rng, colour
        self.moves, self._memory, self._marks = "", OpenGames(), column_marks(board.columns)

    def position(self) -> Positions:
        return Positions.from_moves([self.moves], self.board)

    def play(self) -> None:
        """Until the game ends, the person quits, or the input runs out."""
        print(f"You are {NAMES[self.person]} ({'XO'[self.person]}). Connect {self.board.connect} to win.")
        while not self.position().finished()[0]:
            if len(self.moves) % 2 != self.person:
                self._reply()
                continue
            self._show()
            if not self._take_turn():
                return
        self._show()

    def _show(self) -> None:
        print(f"\n{as_text(self.position(), self.colour)}\n")

    def _reply(self) -> None:
        column = self._memory.column(self.opponent, self.moves, self.position(), self.rng)
        if not self.position().masks()[0, column]:
            raise InputError(f"After '{self.moves}' the opponent chose column {self._marks[column]}, which is full.")
        self.moves += self._marks[column]
        print(f"{NAMES[1 - self.person]} plays {self._marks[column]}.")

    def _take_turn(self) -> bool:
        """Ask until the position changes. Returns False to quit."""
        marks, for_hint = self._marks, "?" if "h" in self._marks else "h"
        columns = {name: column for column, mark in enumerate(marks) for name in (mark, str(column + 1))}
        while True:
            print(f"Column {marks[0]}-{marks[-1]}, u to undo, {for_hint} for a hint, q to quit: ", end="", flush=True)
            line = sys.stdin.buffer.readline(1000).decode(errors="replace")
            typed = line.strip("\ufeff \t\r\n").lower()
            if not sys.stdin.isatty() or not line:
                print(typed)
            if not line or typed in ("q", "quit"):
                return False
            if typed in (for_hint, "hint"):
                print(f"Hint: column {marks[hint(self.position()) - 1]}.")
            elif typed in ("u", "undo"):
                if len(self.moves) >= 2:
                    self.moves = self.moves[:-2]
                    return True
                print("There is no move of yours to undo.")
            elif typed not in columns:
                print(f"{shown(typed)} is not a column.")
            elif not self.position().masks()[0, columns[typed]]:
                print(f"Column {typed} is full.")
            else:
                self.moves += marks[columns[typed]]
                return True

"""What the page can ask about a game. Each question carries the whole game, so the server keeps only what
a player with memory remembers.
"""

from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import Annotated, Any, cast

import numpy as np
from pydantic import Field

from c4agents.bots.alphabeta import MAX_DEPTH, AlphaBeta
from c4agents.settings import Real, Settings, Whole
from c4agents.solver.perfect import Perfect
from c4agents.solver.solver import Solver
from c4env.errors import InputError, shown, suggestion
from c4env.game.board import Board
from c4env.game.moves import as_marks, format_moves, parse_moves
from c4env.game.positions import Positions
from c4env.game.render import outcome, winning_cells
from c4env.loop.seats import OpenGames
from c4env.player import Player
from c4env.player.declarations import meter_of, scale_of
from c4env.runtime.threads import OutOfTimeError, time_limit
from c4train.judging.review import move_outcomes
from c4train.judging.solutions import column_scores, live_position, quick_verdicts
from c4train.play.menu import BY_DIFFICULTY, BY_METHOD, GUESTS, LEARNER, STAND_IN, TUNABLE, Offer, difficulty_of
from c4train.play.pasting import read_pasted
from c4train.play.pupil import Pupil
from c4train.play.thinking import adviser, bars, hint, verdicts_in_words

Answer = dict[str, Any]
_SOLVING_SECONDS = 4.0  # for one answer. The solver remembers what it has found, so asking again goes on from there


class Tuning(Settings):
    depth: Annotated[Whole, Field(ge=1, le=MAX_DEPTH)] = 4
    one: Real = 0.1
    two: Real = 0.3
    three: Real = 0.9


class Question(Settings):
    board: str = "7x6"
    moves: str = ""
    player: str | None = None  # an id from the menu
    tuning: Tuning = Tuning()  # for the alpha-beta bot
    learner_seats: list[Annotated[Whole, Field(ge=0, le=1)]] = Field(default_factory=list, max_length=2)
    unseen: Whole = 0  # how many of the first moves came from a link, and weren't made on the page
    seed: Annotated[Whole, Field(ge=0, le=2**53)] | None = None  # with the same one, a move and its scores agree
    text: str = ""  # what a person pasted
    attempt: Whole = 0  # how often the solver has been at this question before


class Referee:
    def __init__(self, menu: dict[str, Offer]) -> None:
        self._menu, self._memory = menu, OpenGames()
        self._awaited: dict[tuple[int, str], AsyncResult[int]] = {}  # language models' moves, by player and game
        self._pupils = cast(list[Pupil], list(menu[LEARNER].players.values())) if LEARNER in menu else []
        self._solvers = {
            str(board): Solver(board, memory_mb=128) for board in {b for e in menu.values() for b in e.players}
        }

    def offers(self) -> Answer:
        players = [
            {
                "id": name,
                "label": e.label,
                "boards": list(map(str, e.players)),
                "group": e.group,
                "about": e.about,
                "claims": e.claims(),
            }
            for name, e in self._menu.items()
        ]
        return {
            "players": players,
            "groups": [GUESTS, BY_DIFFICULTY, BY_METHOD],
            "boards": sorted(self._solvers),
            "has_solver": True,
            "lacks_player": "c4 web was not started with the player",
            "lacks_board": "c4 web --board adds one.",
            "stand_in": STAND_IN,
            "learner_folder": str(self._pupils[0].path.parent.resolve()) if self._pupils else None,
            "tuning": Tuning().model_dump(),
            "max_depth": MAX_DEPTH,
        }

    def warm_up(self) -> None:
        """Load every kernel now, so that the first answers are as quick as the rest."""
        for board in {solver.board.width: solver.board for solver in self._solvers.values()}.values():
            self.thoughts(Question(board=str(board)))
        for name, offer in self._menu.items():
            if offer.group != GUESTS or name == LEARNER:
                for board in {board.width: board for board in offer.players}.values():
                    self.move(Question(board=str(board), player=name))

    def finish_saving(self) -> None:
        for pupil in self._pupils:
            pupil.finish_saving()

    def state(self, question: Question) -> Answer:
        """The board, top row first, with 1 for Red and 2 for Blue."""
        position = Positions.from_moves([question.moves], self._board(question))
        return {
            "moves": self._moves(question),
            "discs": position.grids()[0].tolist(),
            "winning": winning_cells(position).tolist(),
            "finished": bool(position.finished()[0]),
            "outcome": outcome(position),
        }

    def move(self, question: Question) -> Answer:
        """The state after the player's move. The learner's scores change, so those that it played by come along."""
        moves, position = self._moves(question), live_position(question.moves, self._board(question))
        player, rng = self._player(question), np.random.default_rng(question.seed)
        if meter_of(player):
            return self._slow_move(question, player, position)
        opinion = _opinion(player, column_scores(player, position)) if question.player == LEARNER else None
        try:
            with time_limit(_SOLVING_SECONDS if _is_the_solver(player) else None):
                moves += format_moves([self._memory.column(player, moves, position, rng)], position.board)
        except OutOfTimeError:
            if _is_the_solver(player):
                return {"unfinished": True}
            raise
        return self.state(question.model_copy(update={"moves": moves})) | {"opinion": opinion}

    def _slow_move(self, question: Question, player: Player, position: Positions) -> Answer:
        """A language model may take minutes, so the page asks again until its one reply has come."""
        moves = self._moves(question)
        if (job := self._awaited.get((id(player), moves))) is None:
            pool, rng = ThreadPool(1), np.random.default_rng()  # with the page's seed, Retry would get the same reply
            job = self._awaited[id(player), moves] = pool.apply_async(
                self._memory.column, (player, moves, position, rng)
            )
            pool.close()
        job.wait(_SOLVING_SECONDS)
        if not job.ready():
            return {"unfinished": True}
        self._awaited.pop((id(player), moves), None)
        moves += format_moves([job.get()], position.board)
        return self.state(question.model_copy(update={"moves": moves})) | {"opinion": None}

    def record(self, question: Question) -> Answer:
        """The learner learns from a finished game of its own. Asking again changes nothing."""
        pupil, moves = cast(Pupil, self._player(question, LEARNER)), self._moves(question)
        seats = [seat for seat in sorted(set(question.learner_seats)) if pupil.record(moves, seat, question.unseen)]
        return {"learned": bool(seats)}

    def thoughts(self, question: Question) -> Answer:
        """The player's score for each column, and the solver's where that is quick; each also as the page shows it."""
        position = live_position(question.moves, self._board(question))
        solver = self._solvers[question.board]
        player, is_open = self._player(question) if question.player else None, position.masks()[0]
        if question.attempt:
            solver.column_scores(position, _SOLVING_SECONDS)
        verdicts = quick_verdicts(solver, position)
        unfinished = _is_the_solver(player) and verdicts.count(None) > np.count_nonzero(~is_open)
        answer = {"verdicts": verdicts, "open": is_open.tolist(), "words": verdicts_in_words(verdicts, position)}
        if player is None or unfinished:
            return answer | {"scores": None, "bars": None, "unfinished": bool(unfinished)}
        scores = verdicts if _is_the_solver(player) else column_scores(player, position, question.seed or 0)
        return answer | _opinion(player, scores)

    def better(self, question: Question) -> Answer:
        """A best column, from 1, and its verdict."""
        position = live_position(question.moves, self._board(question))
        solver = self._solvers[question.board]
        with suppress(OutOfTimeError), time_limit(_SOLVING_SECONDS):
            words = verdicts_in_words(solver.solve(position).tolist(), position)
            return {"column": int(solver.best_moves(position)[0]) + 1, "words": words[0]}
        return {"unfinished": True}

    def hint(self, question: Question) -> Answer:
        board = self._board(question)
        column, spec = hint(live_position(question.moves, board)), adviser(board)
        return {"column": column, "adviser": spec, "label": difficulty_of(spec)}

    def read(self, question: Question) -> Answer:
        """The game in a pasted text, and what else the text held."""
        moves, rest = read_pasted(question.text, self._board(question))
        return {"moves": moves, "passed_over": rest}

    def review(self, question: Question) -> Answer:
        """For each move, the mover's outcome before and after it: 1, 0, -1, or None if it wasn't solved in time."""
        board, moves = self._board(question), self._moves(question)
        parse_moves(moves, board)
        with time_limit(_SOLVING_SECONDS):
            (outcomes,) = move_outcomes(self._solvers[str(board)], [moves], None)
        return {"moves": [{"before": before, "after": after} for before, after in outcomes]}

    def _board(self, question: Question) -> Board:
        if question.board not in self._solvers:
            raise InputError(
                f"This server has no board {shown(question.board)}. {suggestion(question.board, self._solvers)}"
            )
        return Board.parse(question.board)

    def _moves(self, question: Question) -> str:
        return as_marks(question.moves, self._board(question))

    def _player(self, question: Question, name: str | None = None) -> Player:
        board, name = self._board(question), name or question.player or ""
        if name not in self._menu:
            raise InputError("This server has no player of that name. Reload the page to see those that it has.")
        if board not in self._menu[name].players:
            raise InputError(f"{self._menu[name].label} doesn't play on {board}. Choose another player or board.")
        return AlphaBeta(board, **question.tuning.model_dump()) if name == TUNABLE else self._menu[name].players[board]


def _is_the_solver(player: Player | None) -> bool:
    """Whether its scores are the solver's verdicts."""
    return scale_of(player) == Perfect.score_scale


def _opinion(player: Player, scores: Sequence[float | None] | None) -> Answer:
    noise = getattr(player, "noise", 0)
    drawn = None if scores is None else bars(player, scores)
    return {"scores": scores, "bars": drawn, "noise": noise if isinstance(noise, int | float) else 0}

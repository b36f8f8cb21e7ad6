"""A diagnosis from the moves that one player made in recorded games."""

from collections import Counter

import numpy as np

from c4env.errors import InputError, shown
from c4env.game.diagrams import NAMES
from c4env.game.games import SEATS
from c4env.game.moves import column_marks
from c4env.game.positions import Positions
from c4env.runtime.kernels import Array
from c4train.datasets.position_set import PositionSet
from c4train.diagnosis import findings
from c4train.diagnosis.findings import Tried
from c4train.diagnosis.report import Diagnosis, SkillMarks, findings_of
from c4train.judging.skills import SKILLS, Puzzles, puzzles_among

_MOST_MOVES = 50_000
_MOST_SOLVED = 1000  # puzzles, in each skill that needs the solver


def diagnosis_of_games(name: str, recorded: PositionSet) -> Diagnosis:
    """Mistakes within a game go together, so only its first puzzle of each skill counts as a trial."""
    board, seats = recorded.positions.board, _seats_of(name, recorded)
    turns = [
        (game, ply)
        for game, moves in enumerate(recorded.moves)
        for ply in range(max(0, int(recorded.openings[game])), len(moves))
        if seats[game, ply % 2]
    ]
    if not 0 < len(turns) <= _MOST_MOVES:
        raise InputError(f"{name} made {len(turns):,} moves in these games. A diagnosis takes 1 to {_MOST_MOVES:,}.")
    moves, (games, plies) = [recorded.moves[game][:ply] for game, ply in turns], np.transpose(turns)
    positions = Positions.from_moves(moves, board)
    columns = np.array([column_marks(board.columns).index(recorded.moves[game][ply]) for game, ply in turns])
    lines = np.unique([recorded.moves[game][: ply + 1] for game, ply in turns], return_index=True)[1]
    skills, trials = [], []
    last_miss: dict[tuple[int, int], tuple[int, str]] = {}  # the ply and the skill, by game and seat
    for skill in SKILLS:
        rows, right = puzzles_among(
            skill, positions, len(turns) if skill.plies else _MOST_SOLVED, np.arange(len(turns))
        )
        tried = Tried(Puzzles(skill, positions[rows], [moves[row] for row in rows], right), columns[rows])
        for row in rows[~tried.right()]:
            side = games[row], plies[row] % 2
            last_miss[side] = max(last_miss.get(side, (-1, "")), (plies[row], skill.name), key=lambda miss: miss[0])
        if len(rows):
            fresh = np.flatnonzero(np.isin(rows, lines))  # a game that is played again is no further evidence
            trials.append(tried[fresh[np.unique(games[rows[fresh]], return_index=True)[1]]])
            skills.append(SkillMarks.of(tried, len(trials[-1].columns)))
    results = np.where(recorded.positions.finished(), recorded.positions.winners(), recorded.results)
    lost = zip(*np.nonzero(seats & (results[:, None] == [-1, 1])), strict=True)
    suspicions = [*findings.habits(trials), *findings.blind_spots(trials)] if trials else []
    return Diagnosis(
        player=name,
        board=str(board),
        findings=findings_of(suspicions, skills, lambda _: "`c4 review --file` shows better moves."),
        skills=skills,
        games=int(seats.any(axis=1).sum()),
        losses=dict(Counter(last_miss.get(side, (0, "none"))[1] for side in lost).most_common()),
        skipped=list(recorded.faults),
    )


def _seats_of(name: str, recorded: PositionSet) -> Array:
    """(games, 2) bool: where that player sat. A colour or a seat stands for whoever had it."""
    names = np.transpose([recorded.red, recorded.blue])
    for seats in (names == name, np.char.lower(names) == name.lower()):
        if seats.any():
            return seats
    for seat, words in enumerate(zip(NAMES, SEATS, strict=True)):
        if name.lower() in map(str.lower, words):
            return np.broadcast_to(np.arange(2) == seat, names.shape)
    known = ", ".join([*filter(None, np.unique(names)[:20]), "red", "blue"])
    raise InputError(f"Nobody in these games is called {shown(name)}. Name one of: {known}.")

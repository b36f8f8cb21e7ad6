"""Slow, obvious versions of the rules and the bots, which share no code with the package."""

import random
from functools import cache, cached_property

from c4env import Board

BOARDS = [Board.parse(text) for text in ("7x6", "7x7", "8x7", "9x6c5", "5x4c3", "4x4", "3x20", "4x15c3", "6x9")]
BOARDS += [Board.parse("12x4")]
WIDE_BOARDS = [Board.parse(text) for text in ("5x12", "8x8", "10x7c3", "12x9c5", "8x15", "3x41c3")]  # 65 to 128 bits
EVERY_WIDTH = BOARDS + WIDE_BOARDS
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))
WIN = 999_999


def marks(board):
    return ("123456789" if board.columns <= 9 else "abcdefghijkl")[: board.columns]


@cache
def lines(board):
    windows = (
        [(x + i * dx, y + i * dy) for i in range(board.connect)]
        for x in range(board.columns)
        for y in range(board.rows)
        for dx, dy in DIRECTIONS
    )
    return [line for line in windows if all(0 <= x < board.columns and 0 <= y < board.rows for x, y in line)]


@cache
def lines_through(board, cell):
    return [line for line in lines(board) if cell in line]


@cache
def rests_of_lines(board, cell):
    return [set(line) - {cell} for line in lines_through(board, cell)]


class Game:
    def __init__(self, board, moves=""):
        self.board, self.moves, self.mover = board, moves, len(moves) % 2

    @cached_property
    def discs(self):
        return {(marks(self.board).index(d), self.moves[:ply].count(d)): ply % 2 for ply, d in enumerate(self.moves)}

    def open_columns(self):
        return [c for c in range(self.board.columns) if (c, self.board.rows - 1) not in self.discs]

    def landing(self, column):
        return column, self.moves.count(marks(self.board)[column])

    def after(self, column):
        game = Game(self.board, self.moves + marks(self.board)[column])
        game.discs = self.discs | {self.landing(column): self.mover}
        return game

    def open_lines(self, column, side):
        """For each line through the landing cell with no disc against `side`: how many it lacks after the move."""
        contents = ([self.discs.get(cell) for cell in line] for line in lines_through(self.board, self.landing(column)))
        return [line.count(None) - 1 for line in contents if 1 - side not in line]

    def wins(self, side):
        has = {cell for cell, owner in self.discs.items() if owner == side}.issuperset
        return [c for c in self.open_columns() if any(map(has, rests_of_lines(self.board, self.landing(c))))]

    def safe(self):
        return [c for c in self.open_columns() if not self.after(c).wins(1 - self.mover)]

    def scores(self, score):
        return [score(c) if c in self.open_columns() else float("-inf") for c in range(self.board.columns)]


def random_games(board, count, seed=0, plies=None, careful=False):
    """Unfinished games. A careful one avoids moves that lose at once."""
    rng, games = random.Random(seed), []
    while len(games) < count:
        game, length = Game(board), rng.randrange(board.cells) if plies is None else plies
        while len(game.moves) < length:
            wins = game.wins(game.mover)
            columns = [c for c in (game.safe() if careful else game.open_columns()) if c not in wins]
            if not columns:
                break
            game = game.after(rng.choice(columns))
        if plies is None or len(game.moves) == plies:
            games.append(game)
    return games


def late_game(board, plies, seed=0):
    """Random games on a large board hardly ever last so long, so this one shuns threats, and backs out of dead ends."""
    rng, line = random.Random(seed), [Game(board)]
    while len(line) <= plies:
        game = line[-1]
        if columns := [c for c in game.safe() if c not in game.wins(game.mover)]:
            line.append(
                game.after(min(columns, key=lambda c: game.open_lines(c, game.mover).count(1) + 1.3 * rng.random()))
            )
        else:
            del line[max(1, len(line) - rng.randint(2, 24)) :]
    return line[-1]


def proven(discs):
    return 2 - min(discs, 64) / 100 - max(discs - 64, 0) / 500


def look_ahead(game, column, depth, fraction, base):
    if column in game.wins(game.mover):
        return WIN
    after = game.after(column)
    if depth == 1 or not after.open_columns():
        return base(game, column)
    return base(game, column) - fraction * max(
        look_ahead(after, c, depth - 1, fraction, base) for c in after.open_columns()
    )


def lines_base(game, column):
    return len(game.open_lines(column, game.mover))


def weights_base(make2, make3, block2, block3):
    def base(game, column):
        made, blocked = game.open_lines(column, game.mover), game.open_lines(column, 1 - game.mover)
        return make2 * made.count(2) + make3 * made.count(1) + block2 * blocked.count(2) + block3 * blocked.count(1)

    return base


def material(game, side, weights):
    board, total = game.board, 0

    def reach(x, y, dx, dy, allowed):
        count = 0
        while 0 <= x < board.columns and 0 <= y < board.rows and game.discs.get((x, y)) in allowed:
            x, y, count = x + dx, y + dy, count + 1
        return count

    for (x, y), owner in game.discs.items():
        for dx, dy in DIRECTIONS:
            if owner == side and game.discs.get((x - dx, y - dy)) != side:
                room = reach(x, y, dx, dy, (side, None)) + reach(x - dx, y - dy, -dx, -dy, (side, None))
                if room >= board.connect:
                    total += weights.get(board.connect - reach(x, y, dx, dy, (side,)), 0)
    return total


def maximin(game, column, depth, quiescence, weights, ply=1):
    """With no pruning. `weights` maps how many discs a run lacks to its worth."""
    if column in game.wins(game.mover):
        return 1e6 - ply
    after = game.after(column)
    if depth > 1 and after.open_columns():
        return -max(maximin(after, c, depth - 1, quiescence, weights, ply + 1) for c in after.open_columns())
    wins, blocks = after.wins(after.mover), after.wins(game.mover)
    if quiescence and not wins and len(blocks) > 1:
        return 1e6 - ply - 2
    if quiescence and (wins or blocks):
        return -maximin(after, (wins or blocks)[0], 1, quiescence - 1, weights, ply + 1)
    return material(after, game.mover, weights) - material(after, after.mover, weights)


def exact_scores(game):
    """Plain minimax, in the solver's convention."""
    known = {}

    def score(game, column):
        if column in game.wins(game.mover):
            return (game.board.cells + 1 - len(game.moves)) // 2
        after = game.after(column)
        key = frozenset(after.discs.items())
        if key not in known:
            known[key] = max((score(after, c) for c in after.wins(after.mover) or after.open_columns()), default=0)
        return -known[key]

    return game.scores(lambda column: score(game, column))


def searched(game, column, depth, value):
    """A learned search: `value(game)` at the leaves, and no depth spent where only one move doesn't lose at once."""
    plies = len(game.moves)
    if column in game.wins(game.mover):
        return proven(plies + 1)
    after = game.after(column)
    if after.wins(after.mover):
        return -proven(plies + 2)
    if not after.open_columns():
        return 0
    if depth == 1:
        return -value(after)
    cost = len(after.safe()) != 1
    return -max(searched(after, c, depth - cost, value) for c in after.open_columns())

"""The kernels of the one game loop. Game i in flight is `state[i]`, with its columns so far in `moves[i]`."""

import numpy as np

from c4env.game.bitboard import (
    Bits,
    Shape,
    after_move,
    column_of,
    has_line,
    landing_cell,
    pick_cell,
    playable_cells,
    shape_of,
    usual_code,
)
from c4env.game.board import Board
from c4env.game.planes import write_mask, write_observation
from c4env.runtime.kernels import Array, inline, kernel
from c4env.runtime.splitmix import next_draw
from c4env.runtime.wide import read_words, word_count, write_words

# The fields of a row of `state`. The position takes the rest of the row.
PLIES, SEAT, ENDING, WINNER, STREAM, _POSITION = range(6)
# Values of ENDING.
LIVE, PLAYED_OUT, FORFEITED = range(3)
# Who plays the side that is not the agent's. The random opponent replies inside the kernels.
NOBODY, RANDOM, PLAYER = range(3)
# A third value for a seat, beside 0 and 1.
ANY_SEAT = 2
# What `step_one` returns for a move that it did not play.
REFUSED = -9
# Draws of one opening; `check_opening_plies` leaves no real chance that all of them fail.
ATTEMPTS = 1_000_000
# Games that are worth a thread of their own.
GRAIN = 1024


def new_state(count: int, board: Board) -> Array:
    return np.zeros((count, _POSITION + 2 * board.width // 64), np.int64)


def bits_in(state: Array, board: Board) -> Array:
    """A view of the games' positions, as `Positions` has them."""
    return state[:, _POSITION:].view(board.dtype)


@inline
def _position(state: Array, i: int, like: Bits) -> tuple[Bits, Bits]:
    return read_words(state[i], _POSITION, like), read_words(state[i], _POSITION + word_count(like), like)


@inline
def _set_position(state: Array, i: int, own: Bits, occupied: Bits) -> None:
    write_words(state[i], _POSITION, own)
    write_words(state[i], _POSITION + word_count(own), occupied)


@inline
def unsigned_range(start: int, stop: int) -> range:
    """Indices that need no check for counting from an array's end."""
    return range(np.uint64(start), np.uint64(stop))


@inline
def _drop(state: Array, moves: Array, i: int, column: int, cell: Bits, shape: Shape) -> None:
    (own, occupied), plies = _position(state, i, cell), state[i, PLIES]
    moves[i, plies] = column
    theirs, after = after_move(own, occupied, cell)
    _set_position(state, i, theirs, after)
    state[i, PLIES] = plies + 1
    if has_line(own | cell, shape):
        state[i, ENDING], state[i, WINNER] = PLAYED_OUT, 1 - 2 * (plies & 1)
    elif plies + 1 == shape.cells:
        state[i, ENDING] = PLAYED_OUT


@inline
def _move(state: Array, moves: Array, i: int, column: int, shape: Shape) -> None:
    """Play a column that is on the board. A full one forfeits."""
    cell = landing_cell(_position(state, i, shape.all_cells)[1], column, shape)
    if cell:
        _drop(state, moves, i, column, cell, shape)
    else:
        state[i, ENDING], state[i, WINNER] = FORFEITED, 2 * (state[i, PLIES] & 1) - 1


@inline
def _move_at_random(state: Array, moves: Array, i: int, shape: Shape) -> None:
    state[i, STREAM], draw = next_draw(state[i, STREAM])
    cell = pick_cell(playable_cells(_position(state, i, shape.all_cells)[1], shape), draw)
    _drop(state, moves, i, column_of(cell, shape), cell, shape)


@inline
def _awaits_reply(state: Array, i: int) -> bool:
    return (state[i, ENDING] == LIVE) & ((state[i, PLIES] & 1) != state[i, SEAT])


@inline
def _clear(state: Array, moves: Array, i: int, shape: Shape) -> None:
    for ply in range(shape.cells):
        moves[i, ply] = -1
    _set_position(state, i, shape.all_cells & 0, shape.all_cells & 0)
    state[i, PLIES] = state[i, ENDING] = state[i, WINNER] = 0


@inline
def _is_refused(state: Array, i: int, column: int, strict: bool, shape: Shape) -> bool:
    occupied = _position(state, i, shape.all_cells)[1]
    return not 0 <= column < shape.columns or (strict and not landing_cell(occupied, column, shape))


@inline
def reward_of(state: Array, i: int, opponent: int) -> int:
    """The agent's reward for a game that has just ended; in self-play, the last mover's."""
    if opponent == NOBODY:
        return -1 if state[i, ENDING] == FORFEITED else abs(state[i, WINNER])
    return state[i, WINNER] * (1 - 2 * state[i, SEAT])


@inline
def show_game(state: Array, i: int, opponent: int, shape: Shape, observations: Array, masks: Array) -> None:
    """Write what the agent sees; in self-play, what the next mover sees."""
    own, occupied = _position(state, i, shape.all_cells)
    if opponent != NOBODY and state[i, PLIES] & 1 != state[i, SEAT]:
        own ^= occupied
    write_observation(own, own ^ occupied, shape, observations, i)
    write_mask(occupied, shape, masks, i)


@inline
def deal_game(
    state: Array, moves: Array, i: int, opponent: int, seat: int, plies: int, attempts: int, shape: Shape
) -> bool:
    """Start a new game with `plies` random plies, redrawn while they end it. Returns whether an attempt succeeded."""
    state[i, STREAM], draw = next_draw(state[i, STREAM])
    state[i, SEAT] = int(draw * 2) if seat == ANY_SEAT else seat
    for _ in range(attempts):
        _clear(state, moves, i, shape)
        while (state[i, ENDING] == LIVE and state[i, PLIES] < plies) or (
            opponent == RANDOM and _awaits_reply(state, i)
        ):
            _move_at_random(state, moves, i, shape)
        if state[i, ENDING] == LIVE:
            return True
    return False


@kernel
def deal(
    start: int, stop: int, code: int, state: Array, moves: Array, which: Array, opponent: int, seat: int,
    plies: Array, attempts: int,
) -> int:  # fmt: skip
    """Start game `which[k]` with `plies[k]` random plies. Returns how many were given up."""
    shape = shape_of(code)
    failed = 0
    for k in range(start, stop):
        failed += not deal_game(state, moves, which[k], opponent, seat, plies[k], attempts, shape)
    return failed


@kernel
def set_up(
    start: int, stop: int, code: int, state: Array, moves: Array, which: Array, opponent: int,
    openings: Array, seats: Array,
) -> None:  # fmt: skip
    """Start game `which[k]` from the legal moves `openings[k]`, with the agent in `seats[k]`."""
    shape = shape_of(code)
    for k in range(start, stop):
        i = which[k]
        _clear(state, moves, i, shape)
        state[i, SEAT] = seats[k]
        for column in openings[k]:
            if column < 0:
                break
            _move(state, moves, i, column, shape)
        if opponent == RANDOM and _awaits_reply(state, i):
            _move_at_random(state, moves, i, shape)


@kernel
def first_refused(code: int, state: Array, columns: Array, strict: bool) -> int:
    """The first live game whose column is off the board or, if `strict`, full; -1 if there is none."""
    shape = shape_of(code)
    off_board = 0
    for i in range(len(columns)):  # with no branch, this loop takes several columns at a time
        off_board += (columns[i] < 0) | (columns[i] >= shape.columns)
    if strict or off_board:
        for i in range(len(state)):
            if _is_refused(state, i, columns[i], strict, shape) and state[i, ENDING] == LIVE:
                return i
    return -1


@inline
def take_turn(state: Array, moves: Array, i: int, column: int, opponent: int, shape: Shape) -> None:
    _move(state, moves, i, column, shape)
    if opponent == RANDOM and state[i, ENDING] == LIVE:
        _move_at_random(state, moves, i, shape)


@inline
def _take_turns(start: int, stop: int, state: Array, moves: Array, columns: Array, opponent: int, shape: Shape) -> None:
    for i in unsigned_range(start, stop):
        if state[i, ENDING] == LIVE:
            take_turn(state, moves, i, columns[i], opponent, shape)


@kernel
def advance(start: int, stop: int, code: int, state: Array, moves: Array, columns: Array, opponent: int) -> None:
    """Play the agent's checked column in each live game, and the random opponent's reply."""
    if code == usual_code(code):
        _take_turns(start, stop, state, moves, columns, opponent, shape_of(usual_code(code)))
    else:
        _take_turns(start, stop, state, moves, columns, opponent, shape_of(code))


@kernel
def awaiting(state: Array, among: Array, reply: bool, which: Array, bits: Array) -> int:
    """List the live games `among` some, or those that wait for a `reply`, and their positions. Returns their number."""
    count = 0
    for i in among:
        which[count], (bits[count, 0], bits[count, 1]) = i, _position(state, i, bits[count, 0])
        count += _awaits_reply(state, i) if reply else state[i, ENDING] == LIVE
    return count


@kernel
def reply(
    start: int, stop: int, code: int, state: Array, moves: Array, which: Array, columns: Array, strict: bool
) -> int:
    """Play `columns[k]` in the live game `which[k]`. Stops at a k that is refused and returns it, else `len(which)`."""
    shape = shape_of(code)
    for k in range(start, stop):
        if _is_refused(state, which[k], columns[k], strict, shape):
            return k
        _move(state, moves, which[k], columns[k], shape)
    return len(which)


@kernel
def show(start: int, stop: int, code: int, state: Array, opponent: int, observations: Array, masks: Array) -> None:
    shape = shape_of(code)
    for i in unsigned_range(start, stop):
        show_game(state, i, opponent, shape, observations, masks)


@kernel
def back_up(start: int, stop: int, state: Array, moves: Array, state_copy: Array, moves_copy: Array) -> None:
    for i in unsigned_range(start, stop):
        for field in range(state.shape[1]):
            state_copy[i, field] = state[i, field]
        for ply in range(moves.shape[1]):
            moves_copy[i, ply] = moves[i, ply]


@kernel
def finished(state: Array, out: Array) -> None:
    for i in range(len(state)):
        out[i] = state[i, ENDING] != LIVE


@kernel
def step_one(
    code: int, state: Array, moves: Array, column: int, opponent: int, strict: bool, observation: Array, mask: Array
) -> int:
    """`first_refused`, `advance` and `show` for a batch of one, in a single call. Returns ENDING, or REFUSED."""
    shape = shape_of(code)
    if state[0, ENDING] != LIVE or _is_refused(state, 0, column, strict, shape):
        return REFUSED
    take_turn(state, moves, 0, column, opponent, shape)
    show_one(code, state, opponent, observation, mask)
    return state[0, ENDING]


@kernel
def show_one(code: int, state: Array, opponent: int, observation: Array, mask: Array) -> None:
    show_game(state, 0, opponent, shape_of(code), observation[None, :], mask[None, :])


@kernel
def ending_of(state: Array, i: int, opponent: int) -> tuple[float, bool]:
    """The agent's reward for a finished game, and whether it was forfeited."""
    return float(reward_of(state, i, opponent)), state[i, ENDING] == FORFEITED

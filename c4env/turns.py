"""The kernels of the one game loop. Game i in flight is `state[i]`, with its columns so far in `moves[i]`."""

from c4env.bitboard import (
    STANDARD_CODE,
    Bits,
    Shape,
    after_move,
    column_of,
    has_line,
    landing_cell,
    pick_cell,
    playable_cells,
    shape_of,
)
from c4env.chance import next_draw
from c4env.kernels import Array, inline, kernel
from c4env.planes import write_mask, write_observation

# The fields of a row of `state`.
OWN, OCCUPIED, PLIES, SEAT, ENDING, WINNER, STREAM = range(7)
FIELDS = 7
# Values of ENDING.
LIVE, PLAYED_OUT, FORFEITED = range(3)
# Who plays the side that is not the agent's. The random opponent replies inside the kernels.
NOBODY, RANDOM, PLAYER = range(3)
# A third value for a seat, beside 0 and 1.
ANY_SEAT = 2
# What `step_one` returns for a move that it did not play.
REFUSED = -9


@inline
def _drop(state: Array, moves: Array, i: int, column: int, cell: Bits, shape: Shape) -> None:
    own, occupied, plies = state[i, OWN], state[i, OCCUPIED], state[i, PLIES]
    moves[i, plies] = column
    state[i, OWN], state[i, OCCUPIED] = after_move(own, occupied, cell)
    state[i, PLIES] = plies + 1
    if has_line(own | cell, shape):
        state[i, ENDING], state[i, WINNER] = PLAYED_OUT, 1 - 2 * (plies & 1)
    elif plies + 1 == shape.cells:
        state[i, ENDING] = PLAYED_OUT


@inline
def _move(state: Array, moves: Array, i: int, column: int, shape: Shape) -> None:
    """Play a column that is on the board. A full one forfeits."""
    cell = landing_cell(state[i, OCCUPIED], column, shape)
    if cell:
        _drop(state, moves, i, column, cell, shape)
    else:
        state[i, ENDING], state[i, WINNER] = FORFEITED, 2 * (state[i, PLIES] & 1) - 1


@inline
def _move_at_random(state: Array, moves: Array, i: int, shape: Shape) -> None:
    state[i, STREAM], draw = next_draw(state[i, STREAM])
    cell = pick_cell(playable_cells(state[i, OCCUPIED], shape), draw)
    _drop(state, moves, i, column_of(cell, shape), cell, shape)


@inline
def _awaits_reply(state: Array, i: int) -> bool:
    return state[i, ENDING] == LIVE and state[i, PLIES] & 1 != state[i, SEAT]


@inline
def _clear(state: Array, moves: Array, i: int) -> None:
    for ply in range(moves.shape[1]):
        moves[i, ply] = -1
    state[i, OWN] = state[i, OCCUPIED] = state[i, PLIES] = state[i, ENDING] = state[i, WINNER] = 0


@inline
def _is_refused(state: Array, i: int, column: int, strict: bool, shape: Shape) -> bool:
    return not 0 <= column < shape.columns or (strict and not landing_cell(state[i, OCCUPIED], column, shape))


@inline
def _reward(state: Array, i: int, opponent: int) -> int:
    """The agent's reward for a game that has just ended; in self-play, the last mover's."""
    if opponent == NOBODY:
        return -1 if state[i, ENDING] == FORFEITED else abs(state[i, WINNER])
    return state[i, WINNER] * (1 - 2 * state[i, SEAT])


@inline
def _show(start: int, stop: int, state: Array, opponent: int, shape: Shape, observations: Array, masks: Array) -> None:
    for i in range(max(0, start), stop):
        own, occupied = state[i, OWN], state[i, OCCUPIED]
        if opponent != NOBODY and state[i, PLIES] & 1 != state[i, SEAT]:
            own ^= occupied
        write_observation(own, own ^ occupied, shape, observations, i)
        write_mask(occupied, shape, masks, i)


@kernel
def deal(
    code: int, state: Array, moves: Array, which: Array, opponent: int, seat: int, plies: int, attempts: int
) -> int:
    """Start new games with `plies` random plies, redrawn while they end the game. Returns how many were given up."""
    shape = shape_of(code)
    failed = 0
    for i in which:
        state[i, STREAM], draw = next_draw(state[i, STREAM])
        state[i, SEAT] = int(draw * 2) if seat == ANY_SEAT else seat
        for _ in range(attempts):
            _clear(state, moves, i)
            while (state[i, ENDING] == LIVE and state[i, PLIES] < plies) or (
                opponent == RANDOM and _awaits_reply(state, i)
            ):
                _move_at_random(state, moves, i, shape)
            if state[i, ENDING] == LIVE:
                break
        failed += state[i, ENDING] != LIVE
    return failed


@kernel
def set_up(code: int, state: Array, moves: Array, which: Array, opponent: int, openings: Array, seats: Array) -> None:
    """Start game `which[k]` from the legal moves `openings[k]`, with the agent in `seats[k]`."""
    shape = shape_of(code)
    for k, i in enumerate(which):
        _clear(state, moves, i)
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
    for i in range(len(state)):
        if _is_refused(state, i, columns[i], strict, shape) and state[i, ENDING] == LIVE:
            return i
    return -1


@inline
def _take_turn(state: Array, moves: Array, i: int, column: int, opponent: int, shape: Shape) -> None:
    _move(state, moves, i, column, shape)
    if opponent == RANDOM and state[i, ENDING] == LIVE:
        _move_at_random(state, moves, i, shape)


@inline
def _take_turns(start: int, stop: int, state: Array, moves: Array, columns: Array, opponent: int, shape: Shape) -> None:
    for i in range(max(0, start), stop):  # an index that can't be negative needs no check
        if state[i, ENDING] == LIVE:
            _take_turn(state, moves, i, columns[i], opponent, shape)


@kernel
def advance(start: int, stop: int, code: int, state: Array, moves: Array, columns: Array, opponent: int) -> None:
    """Play the agent's checked column in each live game, and the random opponent's reply."""
    if code == STANDARD_CODE:
        _take_turns(start, stop, state, moves, columns, opponent, shape_of(STANDARD_CODE))
    else:
        _take_turns(start, stop, state, moves, columns, opponent, shape_of(code))


@kernel
def awaiting(state: Array, reply: bool, which: Array, bits: Array) -> int:
    """List the live games, or only those that wait for a `reply`, with their positions. Returns their number."""
    count = 0
    for i in range(len(state)):
        if _awaits_reply(state, i) if reply else state[i, ENDING] == LIVE:
            which[count], bits[count, 0], bits[count, 1] = i, state[i, OWN], state[i, OCCUPIED]
            count += 1
    return count


@kernel
def reply(code: int, state: Array, moves: Array, which: Array, columns: Array, strict: bool) -> int:
    """Play `columns[k]` in the live game `which[k]`. Stops at the first k that is refused and returns it, else -1."""
    shape = shape_of(code)
    for k, i in enumerate(which):
        if _is_refused(state, i, columns[k], strict, shape):
            return k
        _move(state, moves, i, columns[k], shape)
    return -1


@kernel
def show(start: int, stop: int, code: int, state: Array, opponent: int, observations: Array, masks: Array) -> None:
    """Write what the agent sees; in self-play, what the next mover sees."""
    if code == STANDARD_CODE:
        _show(start, stop, state, opponent, shape_of(STANDARD_CODE), observations, masks)
    else:
        _show(start, stop, state, opponent, shape_of(code), observations, masks)


@kernel
def show_some(code: int, state: Array, which: Array, opponent: int, observations: Array, masks: Array) -> None:
    shape = shape_of(code)
    for i in which:
        _show(i, i + 1, state, opponent, shape, observations, masks)


@kernel
def finished(state: Array, out: Array) -> None:
    for i in range(len(state)):
        out[i] = state[i, ENDING] != LIVE


@kernel
def settle(
    state: Array, moves: Array, which: Array, opponent: int, rewards: Array, forfeits: Array, out: Array
) -> None:
    """Report the games in `which`, which have just ended: their rewards, forfeits and moves."""
    for i in which:
        rewards[i] = _reward(state, i, opponent)
        forfeits[i] = state[i, ENDING] == FORFEITED
        for ply in range(moves.shape[1]):
            out[i, ply] = moves[i, ply]


@kernel
def step_one(
    code: int, state: Array, moves: Array, column: int, opponent: int, strict: bool, observation: Array, mask: Array
) -> int:
    """`first_refused`, `advance` and `show` for a batch of one, in a single call. Returns ENDING, or REFUSED."""
    shape = shape_of(code)
    if state[0, ENDING] != LIVE or _is_refused(state, 0, column, strict, shape):
        return REFUSED
    _take_turn(state, moves, 0, column, opponent, shape)
    show_one(code, state, opponent, observation, mask)
    return state[0, ENDING]


@kernel
def show_one(code: int, state: Array, opponent: int, observation: Array, mask: Array) -> None:
    _show(0, 1, state, opponent, shape_of(code), observation[None, :], mask[None, :])


@kernel
def ending_of(state: Array, i: int, opponent: int) -> tuple[float, bool]:
    """The agent's reward for a finished game, and whether it was forfeited."""
    return float(_reward(state, i, opponent)), state[i, ENDING] == FORFEITED

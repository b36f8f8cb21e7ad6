"""Weaknesses that a player's answers to puzzles show, in plain words, with what to try next.

Each suspicion is a statistical test. It becomes a finding if its gap matters, and if it stands up to the number of
tests that the whole report makes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.special import bdtrc, ndtr

from c4env.game.games import SEATS
from c4env.game.moves import column_marks
from c4env.runtime.kernels import Array
from c4train.judging.intervals import share_interval
from c4train.judging.matches import Tally
from c4train.judging.skills import BLOCK, TAKE_WIN, Puzzles

_FALSE_ALARMS = 0.04  # the most that a report risks, in all
_GAP = 0.15  # between two shares, from which a difference matters
_STEPS = {  # in rows and columns, from the top left
    "along a row": (0, 1),
    "up a column": (1, 0),
    "on a rising diagonal": (-1, 1),
    "on a falling diagonal": (1, 1),
}
# The kinds of finding. Any of the first four would explain the rest, which are then left out.
ADVICE = {
    "upside-down": "Row 0 is the top row. If your code starts at the bottom, give it observations[:, ::-1].",
    "swapped": "Check that it takes plane 0 of an observation as its own discs, and that it wins before it blocks.",
    "one-column": "Check that its weights are loaded. If so, train it for longer and let it explore: for PPO, "
    "--set learner.entropy=0.2",
    "full-column": "Choose only among the columns that `masks` allows, as --set learner.mask=legal does.",
    "direction": "In your own code, check all four directions. Give a network --set learner.mask=sensible.",
    "column": "In your own code, check that loops cover every column. Give a network --set learner.mask=sensible "
    "or, if it has that, a search such as depth=2.",
    "seat": 'Take plane 0 as its own discs in both seats, and train in both: seat="random" in gymnasium.make.',
    "mirror": "Average its scores with those for the mirror image: scores(observations[:, :, ::-1])[:, ::-1].",
    "familiar": "Train from random openings, with a learner that generalises: c4 train ntuple-quick",
}
_ROOT_CAUSES = list(ADVICE)[:4]


@dataclass(frozen=True, eq=False)
class Tried:
    """Puzzles, and the columns that a player chose in them."""

    puzzles: Puzzles
    columns: Array

    def __getitem__(self, rows: Array) -> "Tried":
        return Tried(self.puzzles[rows], self.columns[rows])

    def right(self) -> Array:
        return self.puzzles.are_right(self.columns)


@dataclass(frozen=True)
class Suspicion:
    kind: str
    text: str
    gap: float  # 0 if it doesn't matter
    by_luck: float  # the chance of such a gap in a player that lacks this weakness


def confirmed(suspicions: Sequence[Suspicion]) -> list[Suspicion]:
    """The surest of each kind, most important first."""
    found = [each for each in suspicions if each.gap and each.by_luck < _FALSE_ALARMS / len(suspicions)]
    causes = [kind for kind in _ROOT_CAUSES if kind in [each.kind for each in found]]
    order = causes or [each.kind for each in sorted(found, key=lambda each: -each.gap)]
    surest = {each.kind: each for each in sorted(found, key=lambda each: -each.by_luck)}
    return [surest[kind] for kind in dict.fromkeys(order)]


def habits(tried: Sequence[Tried]) -> Iterator[Suspicion]:
    """A favourite column, and moves into full ones."""
    columns = np.concatenate([each.columns for each in tried])
    masks = np.concatenate([each.puzzles.positions.masks() for each in tried])
    for column, mark in enumerate(column_marks(masks.shape[1])):
        chosen = columns[masks[:, column] & (masks.sum(axis=1) > 3)] == column
        if len(chosen):
            text = f"Plays column {mark} in {chosen.mean():.0%} of the positions where it is open."
            yield Suspicion("one-column", text, chosen.mean(), bdtrc(chosen.sum() - 1, len(chosen), 0.7))
    if full := np.count_nonzero((columns >= 0) & ~masks[np.arange(len(columns)), columns]):
        text = f"Plays a full column in {full:,} of {np.count_nonzero(~masks.all(axis=1)):,} positions that have one."
        yield Suspicion("full-column", text, 1, 0)


def blind_spots(tried: Sequence[Tried]) -> Iterator[Suspicion]:
    """Directions, columns and seats in which it does worse than in the others."""
    for name, scope in _scopes(tried):
        positions = [each.puzzles.positions for each in scope]
        right_columns = np.concatenate([each.puzzles.right for each in scope])
        seats, is_lone = np.concatenate([part.plies() % 2 for part in positions]), right_columns.sum(axis=1) == 1
        marks, everywhere = column_marks(right_columns.shape[1]), np.ones(len(seats), np.bool_)
        splits = [("seat", f"as the {word} player", seats == seat, everywhere) for seat, word in enumerate(SEATS)]
        splits += [("column", f"in column {mark}", right_columns[:, c], is_lone) for c, mark in enumerate(marks)]
        splits.append(("column", "at the edges", right_columns[:, [0, -1]].any(axis=1), is_lone))
        if all(each.puzzles.skill in (TAKE_WIN, BLOCK) for each in scope):
            lines = np.concatenate([_directions(each.puzzles) for each in scope])
            is_clear = is_lone & (lines.sum(axis=1) == 1)
            splits += [("direction", words, lines[:, d], is_clear) for d, words in enumerate(_STEPS)]
            splits.append(("direction", "on a diagonal", lines[:, 2:].any(axis=1), is_clear))
        right = np.concatenate([each.right() for each in scope])
        strata = np.concatenate([2 * number + each.puzzles.by_chance() for number, each in enumerate(scope)])
        for kind, words, is_inside, which in splits:
            inside, outside = right[which & is_inside], right[which & ~is_inside]
            if len(inside) and len(outside):
                text = f"Finds {inside.mean():.0%} of {name} {words}, but {outside.mean():.0%} of the others."
                gap, by_luck = _shortfall(right[which], is_inside[which], strata[which])
                yield Suspicion(kind, text, _if_it_matters(min(gap, outside.mean() - inside.mean())), by_luck)


def lopsidedness(tried: Sequence[Tried], mirrored: Sequence[Tried]) -> Iterator[Suspicion]:
    """Whether it does better on one side. A player that errs at random differs on mirror images too, but both ways."""
    for (name, scope), (_, images) in zip(_scopes(tried), _scopes(mirrored), strict=True):
        own, image = (np.concatenate([each.right() for each in part]) for part in (scope, images))
        heights = np.concatenate([each.puzzles.positions.observations().sum(axis=(1, 3)) for each in scope])
        offsets = np.arange(heights.shape[1]) - (heights.shape[1] - 1) / 2
        leanings = {
            "the answer is": np.concatenate([each.puzzles.right for each in scope]) @ offsets,
            "most discs are": heights @ offsets,
            "the taller edge is": heights[:, -1] - heights[:, 0],
        }
        for (what, leaning), (side, sign) in product(leanings.items(), (("left", -1), ("right", 1))):
            if leaning.any():
                weak, strong = np.where(sign * leaning > 0, [own, image], [image, own])[:, leaning != 0]
                text = f"Finds {weak.mean():.0%} of {name} where {what} on the {side}, "
                text += f"but {strong.mean():.0%} in the mirror images."
                yield Suspicion("mirror", text, _if_it_matters(strong.mean() - weak.mean()), _paired(strong, weak))


def misreading(kind: str, how: str, tried: Sequence[Tried], altered: Sequence[Tried]) -> Iterator[Suspicion]:
    """Whether it is no worse in all, and makes half as many mistakes somewhere, when it is shown an `altered` board."""
    gain = sum(
        int(after.right().sum()) - int(before.right().sum()) for before, after in zip(tried, altered, strict=True)
    )
    for (name, scope), (_, others) in zip(_scopes(tried), _scopes(altered), strict=True):
        before, after = (np.concatenate([each.right() for each in part]) for part in (scope, others))
        text = f"Seems to read the board {how}. "
        text += f"Shown it that way, it finds {after.mean():.0%} of {name}, and not {before.mean():.0%}."
        matters = gain > 0 and 2 * (~after).sum() < (~before).sum()
        yield Suspicion(kind, text, after.mean() - before.mean() if matters else 0, _paired(after, before))


def familiarity(opponent: str, from_empty: Tally, from_openings: Tally) -> Suspicion:
    """Each opening is played from both sides, so a perfect player scores half or more from those."""
    gap, is_weak = from_empty.score - from_openings.score, from_openings.score < 0.5
    low, high = share_interval(from_empty.score, from_empty.distinct)[0], from_openings.score_interval[1]
    text = (
        f"Is strong only on familiar lines. Against {opponent} it scores {from_empty.score:.0%} from the empty board, "
        f"but {from_openings.score:.0%} after a few random moves."
    )
    return Suspicion("familiar", text, gap if is_weak and gap > 2 * _GAP else 0, float(low <= high))


def _scopes(tried: Sequence[Tried]) -> Iterator[tuple[str, list[Tried]]]:
    """A weakness that is plain in the easy skills may be lost among the mistakes in all of them."""
    scopes = {"wins in one": [TAKE_WIN], "blocks": [BLOCK], "wins in one and blocks": [TAKE_WIN, BLOCK]}
    for name, skills in scopes.items():
        if scope := [each for each in tried if each.puzzles.skill in skills]:
            yield name, scope
    yield "the right moves", list(tried)


def _directions(puzzles: Puzzles) -> Array:
    """(n, 4) bool: the ways in which the first right column makes a line, or blocks one."""
    board, planes = puzzles.positions.board, puzzles.positions.observations()
    rows, margin, columns = np.arange(len(planes)), board.connect, puzzles.right.argmax(axis=1)
    discs = np.pad(planes[..., int(puzzles.skill == BLOCK)], [(0, 0), (margin, margin), (margin, margin)])
    y, x = margin + board.rows - 1 - planes.sum(axis=(1, 3))[rows, columns], margin + columns

    def run(down: int, across: int) -> Array:
        return np.cumprod([discs[rows, y + k * down, x + k * across] for k in range(1, margin)], axis=0).sum(axis=0)

    return np.stack([1 + run(dy, dx) + run(-dy, -dx) >= board.connect for dy, dx in _STEPS.values()], axis=1)


def _shortfall(right: Array, is_inside: Array, strata: Array) -> tuple[float, float]:
    """How much less often it is right inside a group, and the chance of that by luck (Mantel and Haenszel, 1959).

    Only puzzles of one stratum are compared: those of one skill, in which a guess is as likely to be right.
    """
    labels = np.unique(strata, return_inverse=True)[1]
    count, inside, hits = (np.bincount(labels, values) for values in (None, is_inside, right))
    missing, weights = (inside * hits / count).sum() - right[is_inside].sum(), inside * (count - inside) / count
    variance = (weights * hits * (count - hits) / (count * np.maximum(count - 1, 1))).sum()
    return (missing / weights.sum(), ndtr((0.5 - missing) / np.sqrt(variance))) if variance else (0, 1)


def _paired(better: Array, worse: Array) -> float:
    """The chance by luck of so many more right answers, on the same puzzles (McNemar, 1947)."""
    return bdtrc(np.count_nonzero(better & ~worse) - 1, np.count_nonzero(better != worse), 0.5)


def _if_it_matters(gap: float) -> float:
    return gap if gap >= _GAP else 0

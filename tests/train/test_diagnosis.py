"""Players with a planted bug get that bug as their first finding, and players without one get no such finding."""

import json
import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import reference
from c4env import Board, InputError, Positions, as_player, make_player
from c4env.player.agents import resolve
from c4train import diagnose, evaluate, resume, train
from c4train.config.loading import load_config
from c4train.diagnosis import findings
from c4train.diagnosis.diagnose import Clinic
from c4train.diagnosis.history import History
from c4train.judging.skills import SKILLS, draw_puzzles
from c4train.training.sparring import Sparring
from runs import outcome, small

STEPS = {"row": (0, 1), "column": (1, 0), "rising": (-1, 1), "falling": (1, 1)}
SPLITS = {"direction", "column", "seat", "mirror"}


@cache
def clinic(board="7x6", sample=1600):
    return Clinic(Board.parse(board), 0, sample)


def found(player, **options):
    return clinic(**options).diagnosis(resolve(player, options.get("board"))).findings


def line_scores(observations, steps=STEPS):
    """A student's agent, which reads only the array: 2 for a column that wins, and 1 for one that blocks."""
    count, rows, columns, _ = observations.shape
    padded, scores = np.pad(observations, [(0, 0), (4, 4), (4, 4), (0, 0)]), np.zeros((count, columns))
    for column in range(columns):
        y = 4 + rows - 1 - observations[:, :, column].sum(axis=(1, 2))
        for plane, (dy, dx) in ((plane, STEPS[name]) for plane in (1, 0) for name in steps):
            cells = [
                [padded[range(count), y + k * way * dy, 4 + column + k * way * dx, plane] for k in (1, 2, 3)]
                for way in (1, -1)
            ]
            scores[np.cumprod(cells, axis=1).sum(axis=(0, 1)) >= 3, column] = 2 - plane
    return scores


def student(scores=line_scores, seed=0):
    rng = np.random.default_rng(seed)
    return as_player(lambda seen, masks: np.where(masks, scores(seen) + rng.random(masks.shape) / 2, -9).argmax(axis=1))


def is_second(seen):
    return (seen.sum(axis=(1, 2, 3)) % 2 == 1)[:, None]


def left_half(seen):
    return line_scores(seen) * (np.arange(7) <= 3)


class Strong:
    """Plays at random `where` it is told to, and otherwise well."""

    def __init__(self, where):
        self.where, self.players = where, (make_player("master:depth=1"), make_player("random"))

    def choose(self, positions, rng):
        good, bad = (player.choose(positions, rng) for player in self.players)
        return np.where(self.where(positions, good), bad, good)


class OwnLines:
    """Plays well only in positions that it has reached from the empty board."""

    def __init__(self):
        self.known, self.strong = set(), Strong(lambda positions, _: ~self.is_familiar(positions))

    def is_familiar(self, positions):
        return (positions.plies() < 2) | np.isin(positions.keys(), list(self.known))

    def choose(self, positions, rng):
        columns, familiar = self.strong.choose(positions, rng), self.is_familiar(positions)
        after = positions[familiar].play(columns[familiar])
        rows, replies = np.nonzero(after.masks() & ~after.finished()[:, None])
        self.known.update(after[rows].play(replies).keys().tolist())
        return columns


BUGS = {
    "no diagonals": ("direction", "on a diagonal", lambda: student(lambda seen: line_scores(seen, ["row", "column"]))),
    "one diagonal": ("direction", "falling", lambda: student(lambda seen: line_scores(seen, list(STEPS)[:3]))),
    "no columns": (
        "direction",
        "up a column",
        lambda: student(lambda seen: line_scores(seen, ["row", "rising", "falling"])),
    ),
    "a short loop": ("column", "column 7", lambda: student(lambda seen: line_scores(seen) * (np.arange(7) < 6))),
    "strong, but not at the edges": ("column", "edges", lambda: Strong(lambda _, good: good % 6 == 0)),
    "strong, but not in column 3": ("column", "column 3", lambda: Strong(lambda _, good: good == 2)),
    "strong as first": ("seat", "second", lambda: Strong(lambda positions, _: positions.plies() % 2 == 1)),
    "strong on the left": ("mirror", "answer is on the right", lambda: Strong(lambda _, good: good > 3)),
    "sees the left": ("mirror", "answer is on the right", lambda: student(left_half)),
    "by the discs' side": (
        "mirror",
        "discs are on the left",
        lambda: Strong(lambda p, _: (p.grids() > 0).sum(axis=1) @ np.arange(-3, 4) < 0),
    ),
    "upside down": ("upside-down", "upside down", lambda: student(lambda seen: line_scores(seen[:, ::-1]))),
    "swapped": ("swapped", "swapped", lambda: student(lambda seen: line_scores(seen[..., ::-1]))),
    "the centre": ("one-column", "column 4", lambda: student(lambda seen: np.arange(7) == 3)),
    "the first open": ("one-column", "column 1", lambda: as_player(lambda _, masks: masks.argmax(axis=1))),
    "no mask": (
        "full-column",
        "full column",
        lambda: as_player(
            lambda seen, masks: (line_scores(seen) + np.random.default_rng(0).random(masks.shape)).argmax(axis=1)
        ),
    ),
    "its own lines": ("familiar", "familiar", OwnLines),
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_the_first_finding(bug):
    kind, words, build = BUGS[bug]
    first = found(build())[0]
    assert (first.kind, words in first.text) == (kind, True), first.text


def test_the_student_without_a_bug_and_with_the_advice_taken_lacks_only_deeper_skills():
    mirrored = student(lambda seen: (left_half(seen) + left_half(seen[:, :, ::-1])[:, ::-1]) * 2)
    for player in (student(), mirrored):
        assert "winning cell" in found(player)[0].text


@pytest.mark.parametrize("board", ["5x4", "4x4c3", "6x4", "3x3c3"])
def test_perfect_gets_no_finding(board):
    report = diagnose("perfect", board=board, sample=800)
    assert (report.findings, {marks.right for marks in report.skills}) == ([], {1})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sample", "noise", "by_chance"), [(160, 0.5, True), (400, 0.1, False), (1600, 1, True), (1600, 0.3, False)]
)
def test_evenly_spread_errors_seldom_get_a_finding_about_where_they_are(sample, noise, by_chance, rng):
    def answered(puzzles):
        """Its errors are guesses, or else always wrong."""
        right, masks = puzzles.right, puzzles.positions.masks()
        allowed = np.where(rng.random((len(right), 1)) < noise, masks if by_chance else masks & ~right, right)
        return findings.Tried(puzzles, (allowed * rng.random(right.shape)).argmax(axis=1))

    def has_false_finding(puzzles):
        tried = list(map(answered, puzzles))
        suspicions = [*findings.blind_spots(tried), *findings.lopsidedness(tried, list(map(answered, puzzles)))]
        return bool(findings.confirmed(suspicions))

    puzzles = [each for each in clinic(sample=sample).puzzles if each.moves]
    assert np.mean([has_false_finding(puzzles) for _ in range(200)]) <= 0.05


def forced_win(game, moves):
    """The columns that force a win within so many of the mover's moves."""

    def holds(after):
        replies = after.open_columns()
        return replies and not after.wins(after.mover) and all(forced_win(after.after(c), moves - 1) for c in replies)

    wins = game.wins(game.mover)
    return wins or ([c for c in game.open_columns() if holds(game.after(c))] if moves > 1 else [])


def right_columns(name, game):
    """By the definitions, or None where the skill isn't tested."""
    wins, threats, safe = game.wins(game.mover), game.wins(1 - game.mover), game.safe()
    if name in ("take-win", "block"):
        return wins if name == "take-win" else None if wins or len(threats) != 1 else threats
    unforked = [c for c in safe if not forced_win(game.after(c), 2)]
    if wins or threats or name in ("avoid-gift", "make-fork", "stop-fork"):
        rights = {"avoid-gift": safe, "make-fork": forced_win(game, 2), "stop-fork": unforked != safe and unforked}
        return None if wins or threats else rights[name]
    scores = np.array(reference.exact_scores(game))
    moves_to_win = (game.board.cells + 1 - len(game.moves)) // 2 - scores.max() + 1 if scores.max() > 0 else 0
    is_plain = unforked == game.open_columns() and not 0 < moves_to_win <= 5
    is_early = 3 * len(game.moves) <= game.board.cells
    fits = {
        "combination": 3 <= moves_to_win <= 5,
        "opening": is_plain and is_early,
        "endgame": is_plain and not is_early,
    }
    return [c for c in game.open_columns() if np.sign(scores[c]) == np.sign(scores.max())] if fits[name] else None


@pytest.mark.parametrize(
    ("text", "solved"), [("7x6", 0), ("9x5c5", 0), ("10x7", 0), ("4x4", 8), ("5x3c3", 0.1), ("4x3c3", 0.1), ("5x4", 10)]
)
def test_puzzles_agree_with_a_slow_reference(text, solved, rng):
    board, checked = Board.parse(text), set()
    for puzzles in draw_puzzles(board, SKILLS if solved else SKILLS[:5], 12, rng):
        assert np.array_equal(Positions.from_moves(puzzles.moves, board).bits, puzzles.positions.bits)
        for moves, right in zip(puzzles.moves, puzzles.right, strict=True):
            if puzzles.skill.plies or len(moves) >= solved:
                game = reference.Game(board, moves)
                assert np.flatnonzero(right).tolist() == right_columns(puzzles.skill.name, game), (
                    puzzles.skill.name,
                    moves,
                )
                assert right.sum() < len(game.open_columns())
                checked.add(puzzles.skill.name)
    assert len(checked) >= 5 + bool(solved)


def test_a_skill_that_is_too_slow_to_solve_is_left_out_and_the_report_says_so():
    report = diagnose("tactical", board="9x6", sample=80)
    assert "opening" not in [marks.name for marks in report.skills]
    assert re.search(r"Left out.*opening", str(report), re.DOTALL)


def test_positions_that_it_has_learned_from_are_left_out():
    puzzles = clinic(board="5x4", sample=800).puzzles[0]
    Path("wins.txt").write_text("".join(f"{moves} {(21 - len(moves)) // 2}\n" for moves in puzzles.moves[:60]))
    run = train(small("ntuple", games=None, curriculum=[{"data": "wins.txt"}], evaluation={"games": 2}))
    assert clinic(board="5x4", sample=800).diagnosis(resolve(run)).skills[0].count <= len(puzzles.moves) - 50


def test_the_page_of_a_run_stands_alone_and_names_no_folder(c4, tmp_path):
    run = train(small("ntuple", games=3000), "<b>mine")
    done = c4("diagnose", tmp_path / run.path, "--sample", 800, "--out", "report.html", "--json")
    report, page = json.loads(done.stdout), Path("report.html").read_text("utf-8")
    history = report["history"]
    assert (history["games"][0], history["games"][-1], history["forgets"]) == (0, 3000, False)
    assert history["elo"][-1] > history["elo"][0] and history["scores"][-1][0] > 0.5 > history["scores"][0][-1]
    assert {"name", "count", "right", "by_chance", "example"} <= report["skills"][0].keys()
    assert "&lt;b&gt;mine" in page and "<b>" not in page and tmp_path.name not in page
    assert "<svg" in page and "data:image/png" in page and "http" not in re.sub(r'base64,[^"]*', "", page)
    assert diagnose(f"{run.path}:checkpoint=3000", sample=80).history is None
    assert run.metrics().query("metric == 'skills/take-win'").value.iloc[-1] == 1


def history(*specs):
    agents = {step: replace(resolve(spec), name=str(step)) for step, spec in enumerate(specs)}
    return History.of(agents, {}, 200, 0)


def test_a_history_says_improving_level_or_forgets():
    rising, level = history("random", "tactical", "lines", "alphabeta"), history("random", *["lines:noise=0.1"] * 5)
    fallen = history("random", "alphabeta", "tactical", "lines")
    assert [(one.improving, one.forgets) for one in (rising, level, fallen)] == [
        (True, False),
        (False, False),
        (True, True),
    ]
    assert "levelled off" in level.verdict and "against itself from 1" in fallen.verdict


def test_recorded_games_give_the_skills_of_one_player_and_its_losses():
    Path("few.txt").write_text(
        "1213121  # alice: win as first against bob\n121216577  # bob: draw as first against Carol\n"
    )
    bob = diagnose("bob", games="few.txt")
    skills = {marks.name: (marks.count, marks.right) for marks in bob.skills}
    assert (bob.games, bob.losses, skills["block"], skills["take-win"]) == (2, {"block": 1}, (1, 0), (2, 0))
    assert diagnose("ALICE", games="few.txt").skills[0].right == 1
    with pytest.raises(InputError, match="Carol, alice, bob, red, blue"):
        diagnose("dave", games="few.txt")


@pytest.mark.slow
def test_a_bug_shows_in_recorded_games_and_a_repeated_game_is_no_further_evidence():
    evaluate(BUGS["no diagonals"][2](), "tactical", games=800, empty_board=False).save_games("games.txt")
    assert diagnose("<lambda>", games="games.txt").findings[0].kind == "direction"
    assert not SPLITS & {finding.kind for finding in diagnose("tactical", games="games.txt").findings}
    Path("same.txt").write_text("1213121\n" * 500)
    (block,) = (marks for marks in diagnose("blue", games="same.txt").skills if marks.name == "block")
    assert (block.count, block.interval[1] > 0.9) == (500, True)


def test_the_hardest_past_selves_get_the_most_games_and_such_a_run_resumes_exactly():
    config = small(pool={"size": 3, "every": 200, "sampling": "hardest"})
    assert outcome(resume(train(config, "a", {"games": 900}), 1500).path) == outcome(train(config, "b").path)
    met = {}

    class Past:
        def __init__(self, spec):
            self.spec, self.player = spec, make_player(spec)

        def choose(self, positions, rng):
            met[self.spec] = met.get(self.spec, 0) + np.count_nonzero(positions.plies() < 2)
            return self.player.choose(positions, rng)

    class Changing:
        specs = iter(["random", "alphabeta"])
        state = dict

        def player(self):
            return Past(next(self.specs))

        def explorer(self):
            return make_player("lines")

    config = load_config(config | {"board": "7x6", "curriculum": "pool", "openings": {"share": 0}})
    sparring, learner = Sparring(config, {}), Changing()
    for _ in range(2):
        sparring.add_past_self(learner)
    sparring.play(learner, config.curriculum[0], range(800), np.random.default_rng(0))
    assert met["alphabeta"] + met["random"] == 800 > 6 * met["random"] > 400

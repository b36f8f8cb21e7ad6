"""Players that c4env has never met: one that declares what it can do, and some that hide chance or memory."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
import torch
from starlette.testclient import TestClient

import c4env
from c4env import Guarantees, InputError, Scale, make_player
from c4train import export, prove
from c4train.play.menu import build_menu
from c4train.play.referee import Referee
from c4train.play.server import make_app

BOARD = "4x4c3"
LEFTMOST = "def agent(observation, configuration):\n    return observation['board'].index(0)\n"


class Leftmost:
    """A new kind of player."""

    guarantees = Guarantees(no_chance=True, no_memory=True)
    score_scale = Scale("how far left the column is.", ends=(0, 10))

    def __init__(self, board):
        self.board = board

    def scores(self, positions):
        return np.where(positions.masks(), np.arange(self.board.columns, 0, -1), -np.inf)

    def choose(self, positions, rng):
        return self.scores(positions).argmax(axis=1)

    def portable(self):
        return LEFTMOST


def test_a_new_kind_of_player_is_proven_exported_and_shown_by_what_it_declares(c4):
    c4env.register_player("leftmost")(Leftmost)
    proof = json.loads(c4("prove", "leftmost", "--board", BOARD, "--from", "1314", "--json").stdout)
    assert (proof["proven"], proof["guarantees"], proof["assumptions"]) == (True, ["no_chance", "no_memory"], [])
    assert prove("leftmost", board=BOARD).counterexample
    export("leftmost", "out.py")
    assert Path("out.py").read_text() == LEFTMOST
    with pytest.raises(InputError, match=r"can't be exported as \.onnx"):
        export("leftmost", "out.onnx")
    client = TestClient(make_app(Referee(build_menu(["leftmost"], None))), "http://127.0.0.1")
    answer = client.post("/api/thoughts", json={"player": "guest-1"}).text
    assert "how far left the column is." in answer


@pytest.mark.parametrize(
    ("member", "value", "cause"),
    [("portable", None, "can't be exported"), ("portable", lambda: LEFTMOST.replace("(0)", "(0, 1)"), "another move")],
)
def test_a_player_with_no_true_portable_form_is_refused(member, value, cause):
    player = Leftmost(c4env.Board())
    setattr(player, member, value)
    with pytest.raises(InputError, match=cause):
        export(player, "out.py")
    assert not Path("out.py").exists()


@pytest.mark.parametrize("guarantee", ["symmetric", "takes_wins"])
def test_a_false_guarantee_is_named(guarantee):
    player = Leftmost(c4env.Board(5, 4))
    player.guarantees = Guarantees(no_chance=True, no_memory=True, **{guarantee: True})
    with pytest.raises(InputError, match=f"guarantees {guarantee}, but breaks that"):
        prove(player, "2535", goal="draw")


class Sly:
    """Perfect, but for a random move wherever `slips(count, calls)` says so. It declares nothing."""

    def __init__(self, slips):
        self.perfect, self.slips, self.calls = make_player("perfect:memory_mb=16", BOARD), slips, 0

    def choose(self, positions, rng):
        self.calls += len(positions)
        scores = self.perfect.scores(positions)
        worst = np.where(positions.masks(), scores, np.inf).argmin(axis=1)
        return np.where(self.slips(len(positions), self.calls), worst, scores.argmax(axis=1))


@pytest.mark.parametrize(
    ("slips", "cause"),
    [
        (lambda count, calls: np.random.random(count) < 1e-9, "drew from `numpy.random`"),
        (lambda count, calls: random.random() < 1e-9, "drew from Python's `random`"),
        (lambda count, calls: torch.rand(count).numpy() < 0, "drew from PyTorch's generator"),
        (lambda count, calls: calls > 30, "asked again"),
        (lambda count, calls: np.arange(count) == 5, "asked again"),
    ],
    ids=["numpy", "random", "torch", "after some calls", "by its place in the batch"],
)
def test_chance_or_memory_that_shows_is_refused(slips, cause):
    with pytest.raises(InputError, match=cause):
        prove(Sly(slips), goal="win", board=BOARD)


def outcome_of(player):
    try:
        proof = prove(player, goal="win", board=BOARD)
    except InputError as error:
        return "refused" if "chooses at random, or by what it remembers" in str(error) else str(error)
    if not proof.proven:
        return "refuted"
    return "assumed" if len(proof.assumptions) == 2 and "Proven, on the assumptions below" in str(proof) else "proven"


def test_chance_or_memory_that_stays_hidden_is_assumed_away_in_words():
    def by_own_generator(seed):
        rng = np.random.default_rng(seed)
        return Sly(lambda count, calls: rng.random(count) < 0.01)

    outcomes = [outcome_of(by_own_generator(seed)) for seed in range(33)]
    assert set(outcomes) <= {"refused", "refuted", "assumed"}
    assert outcomes.count("refused") > 16
    assert outcome_of(Sly(lambda count, calls: calls > 300)) in ("refused", "assumed")
    assert outcome_of(Sly(lambda count, calls: calls > 10**6)) == "assumed"


def test_a_submission_and_a_named_policy_are_unknown_code_too(c4):
    Path("plain.py").write_text(LEFTMOST)
    Path("shaky.py").write_text("import random\n" + LEFTMOST.replace("return", "random.random()\n    return"))
    Path("shaky_policy.py").write_text(
        "import numpy as np\nplay = lambda observations, masks: masks.argmax(axis=1) + (np.random.random() > 1)"
    )
    flags = ("--board", BOARD, "--from", "1314")
    assert len(json.loads(c4("prove", "kaggle:plain.py", *flags, "--json").stdout)["assumptions"]) == 2
    for spec in ("kaggle:shaky.py", "py:shaky_policy.play"):
        done = c4("prove", spec, *flags)
        assert (done.returncode, "it drew from" in done.stderr) == (2, True)

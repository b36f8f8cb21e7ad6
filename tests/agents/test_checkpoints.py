import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from c4agents.stored.checkpoint import numbered
from c4agents.stored.migrations import VERSION
from c4agents.stored.storage import read_archive, write_archive
from c4env import InputError, Positions, make_player
from c4train import train
from runs import small


@pytest.fixture
def file():
    return numbered(train(small(games=500), "run").path)[-1]


def rewrite(path, **changes):
    header, arrays = read_archive(path, "c4env checkpoint", VERSION)
    write_archive(path, header | changes, arrays)


def test_a_checkpoint_plays_without_its_run_and_knows_its_board(file):
    scores = make_player("run").scores(Positions.from_moves([""], "5x4"))
    player = make_player(file.rename("alone.npz"))
    assert np.array_equal(player.scores(Positions.from_moves([""], player.board)), scores)
    with pytest.raises(InputError, match="trained on 5x4"):
        make_player("alone.npz", "7x6")


def test_a_newer_format_is_refused(file):
    rewrite(file, version=VERSION + 1)
    with pytest.raises(InputError, match="newer c4env"):
        make_player("run")


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b"", lambda b: b[:3000] + b"oops" + b[3004:]])
def test_a_damaged_checkpoint_is_named_and_a_run_falls_back(file, damage, caplog):
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=f"{file.name} is damaged"):
        make_player(file)
    assert make_player("run").board.columns == 5
    assert file.name in caplog.text


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def test_loading_never_runs_code(file):
    Path("trap.py").write_text("open('ran', 'w')")
    header = json.dumps(read_archive(file, "c4env checkpoint", VERSION)[0]).encode()
    np.savez("pickled.npz", header=np.frombuffer(header, np.uint8), **{"arrays/learner/records": np.array([Trap()])})
    rewrite(file, learner={"kind": "sequence", "guide": "py:trap.x"})
    for path in ("pickled.npz", file):
        with pytest.raises(InputError):
            make_player(path)
    assert not Path("ran").exists()


def test_a_neural_checkpoint_is_plain_arrays():
    path = numbered(train(small("neural", games=64)).path)[-1]
    assert all(name.endswith(".npy") for name in zipfile.ZipFile(path).namelist())
    with np.load(path, allow_pickle=False) as arrays:
        assert {arrays[name].dtype.kind for name in arrays} <= set("uif")

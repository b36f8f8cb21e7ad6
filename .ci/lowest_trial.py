"""One short use of each part of the installed package, in the current folder."""

import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import gymnasium
import numpy as np
from pettingzoo.test import api_test

from c4env import connect_four_v3

C4 = [sys.executable, "-m", "c4train"]
SHORT = ["--set", "games=1000", "--set", "evaluation.games=20"]
SOLVED = "moves,score\n2252576253462244111563365343671351441,-1\n7422341735647741166133573473242566,1\n"


def c4(*arguments: str) -> dict:
    print("c4", *arguments, flush=True)
    return json.loads(subprocess.run([*C4, *arguments, "--json"], check=True, stdout=subprocess.PIPE).stdout)


def environments() -> None:
    env = gymnasium.make("c4env:ConnectFour-v0")
    env.reset(seed=0, options={"moves": "112233"})
    assert env.step(3)[1] == 1
    for mode in ("NextStep", "SameStep", "Disabled"):
        envs = gymnasium.make_vec("c4env:ConnectFour-v0", 2, autoreset_mode=mode)
        envs.reset(seed=[0, 1], options={"moves": "112233"})
        assert envs.step(np.array([3, 3]))[1].tolist() == [1, 1]
    api_test(connect_four_v3.env(), num_cycles=50)


def commands() -> None:
    subprocess.run([*C4, "train", "--help"], check=True, stdout=subprocess.DEVNULL)
    for recipe in ("sequence", "ntuple"):
        assert Path(c4("train", recipe, *SHORT)["plot"]).is_file()
    assert c4("solve", "4453")["score"] == -2
    assert c4("solve", "jajaja", "--board", "10x7", "--time-limit", "0.1")["score"] == 32
    Path("solved.csv").write_text(SOLVED, encoding="utf-16")
    assert c4("grade", "perfect", "solved.csv")["overall"]["error_rate"] == 0
    assert c4("grade", "runs/ntuple")["overall"]["error_rate"] > 0
    assert c4("sweep", "sequence", "--seeds", "2", *SHORT)["ranking"][0]["seeds"] == 2


def web_app() -> None:
    fetch = build_opener(ProxyHandler({})).open
    with subprocess.Popen([*C4, "web", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            assert b"game.js" in fetch(address).read()
            assert json.load(fetch(Request(f"{address}api/move", b'{"player": "random"}')))
        finally:
            server.terminate()


environments()
commands()
web_app()
print("The lowest versions work.")

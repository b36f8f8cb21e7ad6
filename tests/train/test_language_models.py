"""Language models as players, behind a function or a server, and the puzzles that train them."""

import json
import signal
import sys
import threading
from collections import Counter
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest

import c4train
import reference
from c4env import Board, InputError, Positions, as_player, as_text_player, make_player
from c4env.errors import RefereeError
from c4env.text import Reply, prompts
from c4train.datasets.sampling import shipped_set
from c4train.judging.skills import SKILLS, draw_puzzles
from chat_server import PROMPT_TOKENS, REPLY_TOKENS, ChatServer, completion, first_open_column
from runs import running, small, wait_for

LEFTMOST = as_player(lambda _, masks: masks.argmax(axis=1))
KEY = "sk-made-up-for-this-test"


def empty_boards(count):
    return Positions.from_moves([""] * count)


def test_a_model_gets_the_figures_of_the_same_moves_from_any_other_player(chat):
    def complete(texts):
        return [first_open_column({"messages": [{"content": text}]}) for text in texts]

    def figures(player):
        grade, played = c4train.grade(player, sample=30), c4train.evaluate(player, "alphabeta:depth=1", games=4)
        return grade.overall, [match.both.games for match in played.matches], grade.faults + played.faults

    assert figures(chat.spec()) == figures(as_text_player(complete)) == figures(LEFTMOST)
    assert {request["model"] for request in chat.requests} == {"org/tiny:1b"}


def test_answers_that_are_no_move_are_counted_apart_and_never_asked_again(chat, c4):
    Path("won.txt").write_text("1111112233\n" * 12)
    answers = ["4", "7", "1", "", completion(None), completion("Column 5 wins, but", "length")]
    chat.answer = lambda request: answers[request["number"] % 6] if request["number"] <= 12 else "no"
    done = c4("grade", chat.spec(), "won.txt", "--sample", 12, "--json")
    report = json.loads(done.stdout)
    assert done.returncode == 0 and len(chat.requests) == 24
    (usage,) = report["usage"]
    assert [usage[name] for name in ("replies", "unreadable", "cut_off", "illegal")] == [24, 16, 2, 2]
    assert (usage["prompt_tokens"], usage["reply_tokens"]) == (24 * PROMPT_TOKENS, 24 * REPLY_TOKENS)
    assert {fault["kind"]: fault["count"] for fault in report["faults"]} == {
        "unreadable": 16,
        "cut_off": 2,
        "illegal": 2,
    }
    wrong_moves = 2 * sum(make_player("perfect").scores(Positions.from_moves(["1111112233"]))[0, [3, 6]] <= 0)
    assert (report["overall"]["errors"], report["overall"]["wrong_moves"]) == (8 + wrong_moves, wrong_moves)


COMMANDS = [
    "grade {} --sample 6",
    "eval {} --vs random --vs tactical --games 2",
    "diagnose {} --sample 80",
    "eval tactical --vs {} --games 2",
    "tournament {} tactical --games 2 --sample 6",
    "compare {} tactical --vs random --games 2 --sample 6",
]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_says_what_it_may_ask_goes_on_after_a_bad_reply_and_counts_every_request(chat, c4, caplog, command):
    chat.answer = lambda request: first_open_column(request) if request["number"] % 5 else "Hello!"
    done = c4(*command.format(chat.spec()).split(), "--json")
    report, made = json.loads(done.stdout), len(chat.requests)
    (announced,) = (int(line.split()[5]) for line in caplog.messages if line.startswith("About to make up to"))
    assert done.returncode == 0 and 5 <= made <= announced
    assert [(each["replies"], each["reused"], each["unreadable"]) for each in report["usage"]] == [(made, 0, made // 5)]
    assert {fault["kind"] for fault in report["faults"]} == {"unreadable"}
    again = " ".join(c4(*command.format(chat.spec()).split()).stdout.split())
    assert f"{made // 5} were unreadable" in again and f"{made} were there already" in again
    assert len(chat.requests) == made


@pytest.mark.parametrize("command", COMMANDS)
def test_a_servers_failure_stops_a_command_even_where_faults_forfeit(chat, c4, command):
    chat.answer = lambda request: first_open_column(request) if request["number"] < 3 else (500, {})
    done = c4(*command.format(chat.spec(retries=0)).split(), "--on-fault", "forfeit")
    assert (done.returncode, done.stdout) == (2, "") and "500" in done.stderr


def test_a_bad_reply_stops_a_command_if_that_is_asked_for(chat, c4):
    chat.answer = lambda request: "Hello!"
    done = c4("grade", chat.spec(), "--sample", 4, "--on-fault", "stop")
    assert done.returncode == 2 and "'Hello!'" in done.stderr and len(chat.requests) == 4


@pytest.mark.parametrize("failure", [(429, {}), (500, {}), None, "stall"], ids=str)
def test_a_passing_failure_is_tried_again_and_a_lasting_one_is_no_move(chat, rng, failure):
    fail = chat.stall if failure == "stall" else lambda request: failure
    chat.answer = lambda request: "3" if request["number"] == 2 else fail(request)
    player = make_player(chat.spec(retries=1, timeout=1))
    assert player.choose(empty_boards(1), rng).tolist() == [2]
    with pytest.raises(RefereeError, match=chat.url):
        player.choose(empty_boards(1), rng)
    assert len(chat.requests) == 4


@pytest.mark.parametrize(
    "body",
    [
        b"<html>",
        b"",
        {},
        {"choices": []},
        {"error": "busy"},
        {"choices": [{}]},
        completion(4),
        completion("4", "error"),
    ],
    ids=str,
)
def test_what_is_no_chat_completion_is_the_servers_failure(chat, body):
    chat.answer = lambda request: body
    with pytest.raises(RefereeError):
        c4train.grade(chat.spec(), sample=2)


def test_a_grading_goes_on_after_the_server_went_away_and_pays_for_nothing_twice(chat):
    whole = c4train.grade(chat.spec(replies="none"), sample=20)
    chat.requests.clear()
    chat.answer = lambda request: first_open_column(request) if request["number"] <= 25 else None
    with pytest.raises(RefereeError):
        c4train.grade(chat.spec(retries=0), sample=20)
    assert len(chat.requests) <= 25 + 4
    chat.requests.clear()
    chat.answer = first_open_column
    resumed = c4train.grade(chat.spec(), sample=20)
    assert (resumed.overall, resumed.usage[0].reused, len(chat.requests)) == (whole.overall, 25, 15)
    chat.stop()
    with pytest.raises(RefereeError, match="Connection"):
        c4train.grade(chat.spec(retries=0), sample=20, seed=1)


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
def test_ctrl_c_does_not_wait_for_a_stalled_server_and_keeps_the_replies(chat):
    chat.answer = lambda request: first_open_column(request) if request["number"] <= 5 else chat.stall(request)
    command = [sys.executable, "-m", "c4train", "grade", chat.spec(parallel=1, replies="kept.jsonl"), "--sample", "9"]
    with running(command) as process:
        wait_for(lambda: len(chat.requests) == 6)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    assert len(Path("kept.jsonl").read_text().splitlines()) == 5


def test_requests_go_side_by_side_up_to_the_limit(chat, rng):
    three, open_now, most = threading.Barrier(3, timeout=60), set(), []

    def answer(request):
        open_now.add(request["number"])
        three.wait()
        most.append(len(open_now))
        open_now.remove(request["number"])
        return first_open_column(request)

    chat.answer = answer
    positions = Positions.from_moves(["", "111111", "111111222222"] * 4)
    assert make_player(chat.spec(parallel=3)).choose(positions, rng).tolist() == [0, 1, 2] * 4
    assert max(most) == 3


def test_samples_of_one_position_are_independent_and_a_seed_brings_the_same_ones_back(chat):
    chat.answer = lambda request: str(request["number"] % 7 + 1)

    def samples(player, seed):
        return player.choose(empty_boards(7), np.random.default_rng(seed)).tolist()

    player = make_player(chat.spec())
    first = samples(player, 0)
    assert sorted(first) == list(range(7))
    assert samples(make_player(chat.spec()), 0) == first and len(chat.requests) == 7
    samples(player, 0), samples(make_player(chat.spec()), 1)
    assert len({request["seed"] for request in chat.requests}) == 21


def test_a_kept_reply_is_not_taken_for_another_model_prompt_or_setting(chat):
    def ask(**options):
        make_player(chat.spec(replies="all.jsonl", **options)).choose(empty_boards(1), np.random.default_rng(0))
        return len(chat.requests)

    chat.answer, chat.models = lambda request: "4", ["before.gguf"]
    assert [ask(), ask(parallel=2), ask(style="moves"), ask(temperature=0), ask(max_tokens=9)] == [1, 1, 2, 3, 4]
    assert [(each.get("temperature"), each.get("max_tokens")) for each in chat.requests[2:]] == [(0, None), (None, 9)]
    chat.models = ["after.gguf"]
    assert ask() == 5


def test_a_file_of_replies_can_be_read_survives_a_cut_and_is_never_another_file(chat):
    chat.answer = lambda request: completion("4 \ud83d", reasoning_content="3?")

    def ask(file):
        return make_player(chat.spec(replies=file)).choose(empty_boards(2), np.random.default_rng(0)).tolist()

    assert ask("r.jsonl") == [3, 3]
    record = json.loads(Path("r.jsonl").read_text().splitlines()[0])
    assert ([record["prompt"]], record["reply"]["text"]) == (prompts(empty_boards(1)), "<think>3?</think>4 \ud83d")
    Path("r.jsonl").write_text(Path("r.jsonl").read_text()[:-20], "utf-8-sig", newline="\r\n")
    assert ask("r.jsonl") == ask("r.jsonl") == [3, 3] and len(chat.requests) == 3
    for text in ("4453\n", '{"id": 1, "prompt": "mine"}\n'):
        Path("other.jsonl").write_text(text)
        with pytest.raises(InputError, match="not a file of replies"):
            ask("other.jsonl")
        assert Path("other.jsonl").read_text() == text


def test_the_key_goes_to_the_named_server_alone_and_is_written_nowhere(chat, c4, monkeypatch, tmp_path, request):
    other = ChatServer()
    request.addfinalizer(other.stop)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(name, other.url)
    runs = [c4("eval", chat.spec(), "--vs", "random", "--games", 2, "--save-games", "games.txt", "--json")]
    for answer in [(401, {"error": f"Bad key {KEY}"}), (307, {}, {"Location": f"{other.url}/chat/completions"})]:
        chat.answer = lambda _, answer=answer: answer
        runs.append(c4("grade", chat.spec(), "--sample", 2))
    assert [run.returncode for run in runs] == [0, 2, 2] and "Bad key" in runs[1].stderr
    assert {headers["Authorization"] for headers in chat.contacts} == {f"Bearer {KEY}"} and not other.contacts
    written = [file.read_text() for file in tmp_path.rglob("*") if file.is_file()]
    assert len(written) == 2 and KEY not in "".join([*written, *(run.stdout + run.stderr for run in runs)])


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("chat:tiny", "no default address"),
        ("chat:url=URL", "model first"),
        ("chat:tiny:url=127.0.0.1:8080", "must have the form"),
        ("chat:tiny:url=http://127.0.0.1:99999/v1", "must have the form"),
        ("chat:tiny:url=URL:temperature=0", "comma"),
        ("chat:tiny:url=URL?key=abc", "OPENAI_API_KEY"),
        ("chat:tiny:url=http://me:abc@127.0.0.1/v1", "OPENAI_API_KEY"),
        ("chat:tiny:url=URL,api_key=abc", "no option 'api_key'"),
        ("chat:tiny:url=URL,parallel=0", "parallel must be"),
        ("chat:tiny:url=URL,style=gird", "grid"),
    ],
)
def test_a_bad_spec_is_refused_before_any_client_is_made(chat, monkeypatch, spec, cause):
    monkeypatch.setattr("openai.OpenAI", lambda **_: pytest.fail("a client was made"))
    with pytest.raises(InputError, match=cause):
        make_player(spec.replace("URL", chat.url))


def test_the_address_may_come_from_the_environment(chat, monkeypatch, rng):
    monkeypatch.setenv("OPENAI_BASE_URL", chat.url)
    player = make_player("chat:tiny")
    assert not chat.contacts
    assert player.choose(empty_boards(1), rng).tolist() == [0] and len(chat.requests) == 1


def test_no_config_checkpoint_or_run_folder_makes_c4_call_a_server(chat, c4):
    spec = chat.spec()
    for change in (
        {"curriculum": spec},
        {"curriculum": [{"opponent": {spec: 1}}]},
        {"evaluation": {"opponents": [spec]}},
        {"learner": {"kind": "sequence", "guide": spec}},
        {"start_from": spec},
    ):
        with pytest.raises(InputError):
            c4train.train(small(**change), "refused")
    c4train.train(small(games=300), "run")
    for file in Path("run/checkpoints").glob("*.npz"):
        arrays = dict(np.load(file))
        header = json.loads(arrays["header"].tobytes())
        header["learner"]["guide"] = spec
        np.savez(file, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    config = Path("run/config.yaml")
    config.write_text(config.read_text().replace("tactical", json.dumps(spec)))
    assert c4("move", "run", "33").returncode == c4("train", "--resume", "run", "--set", "games=600").returncode == 2
    assert not chat.contacts


def test_wrappers_keep_each_reply_with_its_position(monkeypatch):
    Path("model.py").write_text(
        "import c4env\n"
        "asked = []\n"
        "def complete(prompts):\n"
        "    asked.extend(prompts)\n"
        "    return ['?' if prompt.endswith('O') else '4' for prompt in prompts]\n"
        "player = c4env.as_text_player(complete, '{grid} {side}')\n"
    )
    monkeypatch.delitem(sys.modules, "model", raising=False)
    report = c4train.grade("py:model.player:noise=0.5", sample=60, mistakes=True)
    asked, unread = sys.modules.pop("model").asked, [each for each in report.mistakes if each.played is None]
    assert 30 < len(asked) == report.usage[0].replies < 90
    assert report.usage[0].unreadable == sum(prompt.endswith("O") for prompt in asked)
    assert unread and all(len(each.moves) % 2 or each.moves.count("4") == 6 for each in unread)


@pytest.mark.parametrize(
    "complete", [lambda _: 1 / 0, lambda _: "4444", lambda _: ["4"], lambda texts: [4] * len(texts)]
)
def test_a_function_that_gives_no_replies_is_not_scored(complete):
    with pytest.raises(RefereeError):
        c4train.grade(as_text_player(complete), sample=4)


def test_a_function_may_say_that_a_reply_was_cut_off_and_what_it_took():
    (usage,) = c4train.grade(as_text_player(lambda texts: [Reply("4", True, 9, 2)] * len(texts)), sample=3).usage
    assert (usage.cut_off, usage.prompt_tokens, usage.reply_tokens) == (6, 54, 12)


def test_a_model_in_this_process_is_asked_afresh_by_each_command():
    texts = cycle(["4"] * 8 + ["?"] * 8)
    player = as_text_player(lambda asked: [next(texts) for _ in asked])
    before, after = (c4train.grade(player, sample=4) for _ in range(2))
    assert [(report.usage[0].replies, report.usage[0].unreadable) for report in (before, after)] == [(8, 0), (8, 8)]


def puzzles_in(file):
    return list(map(json.loads, Path(file).read_text().splitlines()))


def test_a_puzzle_has_its_prompt_its_exact_scores_and_a_wrong_move(c4):
    board = Board(5, 4)
    options = "--out p.jsonl --board 5x4 --count 5 --min-plies 11 --style columns"
    assert not c4("positions", *options.split()).returncode
    puzzles = puzzles_in("p.jsonl")
    assert Counter(each["skill"] for each in puzzles).items() >= {"take-win": 5, "block": 5, "endgame": 5}.items()
    for each in puzzles:
        game = reference.Game(board, each["moves"])
        assert each["scores"] == [score if np.isfinite(score) else None for score in reference.exact_scores(game)]
        assert len({np.sign(score) for score in each["scores"] if score is not None}) > 1
        assert [each["prompt"]] == prompts(Positions.from_moves([game.moves], board), "columns")
        assert bool(game.wins(game.mover)) == (each["skill"] == "take-win")
    assert c4train.grade("perfect", "p.jsonl", board=board).overall.critical_positions == len(puzzles)


def test_puzzles_are_distinct_seeded_and_no_test_positions_and_they_read_back():
    made = c4train.draw_positions("p.jsonl", count=150, skills=["opening", "block"])
    puzzles, keys = puzzles_in("p.jsonl"), made.positions.keys()
    assert Counter(each["skill"] for each in puzzles) == {"opening": 150, "block": 150} and len(set(keys)) == 300
    assert list(puzzles[0]) == ["prompt", "moves", "scores", "skill"]
    assert not np.isin(keys, shipped_set(Board()).positions.keys()).any()
    read = c4train.read_positions("p.jsonl")
    assert read.moves == made.moves and (read.column_scores == made.column_scores).all() and not read.faults
    run = c4train.train(small("ntuple", board="7x6", games=None, curriculum=[{"data": "p.jsonl"}]), "run")
    assert c4train.grade(run, "p.jsonl").in_data == 300


def test_puzzles_do_not_come_from_the_games_of_a_diagnosis_with_the_same_seed():
    made = c4train.draw_positions("p.jsonl", count=100, skills="take-win", seed=3)
    (asked,) = draw_puzzles(Board(), SKILLS[:1], 100, np.random.default_rng(3), lambda some: some.plies() < 0)
    assert not np.isin(made.positions.keys(), asked.positions.keys()).any()
    assert c4train.draw_positions("q.jsonl", count=100, skills="take-win", seed=3).moves == made.moves


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--out p.jsonl --skill blok", "'block'"),
        ("--out p.jsonl --style gird", "grid"),
        ("--out p.jsonl --player lines", "--player"),
        ("--out p.txt --skill block", ".jsonl"),
    ],
)
def test_options_that_do_not_fit_puzzles_are_refused(c4, options, cause):
    done = c4("positions", *options.split())
    assert done.returncode == 2 and cause in done.stderr and not list(Path().glob("p.*"))

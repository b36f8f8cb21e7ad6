"""Prompts, the reading of replies, their reward, and the environment in words."""

import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import reference
from c4env import Board, InputError, Positions
from c4env.text import STYLES, parse_column, prompts, reward


def discs_in(prompt, style, board):
    """As a reader of the prompt would find them, in the form of `reference.Game.discs`."""
    lines = prompt.splitlines()[2:-1]
    if style == "moves":
        numbers = re.findall(r"\d+", prompt.splitlines()[1])
        return reference.Game(board, "".join(reference.marks(board)[int(number) - 1] for number in numbers)).discs
    if style == "grid":
        assert lines.pop().split() == [str(column + 1) for column in range(board.columns)]
        cells = {(x, y): cell for y, line in enumerate(reversed(lines)) for x, cell in enumerate(line.split())}
    else:
        assert all(line.endswith("(full)") == (len(re.findall("[XO]", line)) == board.rows) for line in lines)
        cells = {(int(line.split(":")[0]) - 1, y): cell for line in lines for y, cell in enumerate(line.split()[1:])}
    return {place: "XO".index(cell) for place, cell in cells.items() if cell in "XO"}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("board", [Board(), Board(5, 4, 3), Board(12, 9, 5)], ids=str)
def test_a_prompt_has_the_rules_the_position_the_side_and_the_form_of_the_answer(board, style):
    games = [reference.Game(board), *reference.random_games(board, 20)]
    texts = prompts(Positions.from_moves([game.moves for game in games], board), style)
    for game, prompt in zip(games, texts, strict=True):
        assert discs_in(prompt, style, board) == game.discs
        assert f"{board.columns} columns and {board.rows} rows" in prompt and f"{board.connect} in a line" in prompt
        assert f"You play {'XO'[game.mover]}" in prompt and f"from 1 to {board.columns}" in prompt
        assert parse_column(prompt, board) is None  # so a model gains nothing by repeating it


def test_a_template_of_ones_own_may_hold_other_braces_and_lie_in_a_file():
    template, position = 'Après {moves}:\n{side} answers {"column": N}', Positions.from_moves(["445"])
    Path("mine.txt").write_text(f"{template}\n\n", "utf-8-sig", newline="\r\n")
    assert prompts(position, template) == prompts(position, "mine.txt") == ['Après 4 4 5:\nO answers {"column": N}']
    Path("wide.txt").write_text(template, "utf-16")
    Path("blind.txt").write_text("Your move, {side}.")
    for style, cause in [("gird", "grid, moves, columns"), ("blind.txt", "must hold"), ("wide.txt", "UTF-8")]:
        with pytest.raises(InputError, match=cause):
            prompts(position, style)


@pytest.mark.parametrize(
    "reply",
    [
        *["5", " 5.\n", "**5**", "`5`", '"5"', "[5]", "(5)", "[col 5]", "col5", "Column: 5", "COLUMN #5!", "Five."],
        *["column five", "The fifth column.", "I'd drop it in the 5th column", "5, 5", "I think 5 is good."],
        "<think>3? No, \\boxed{4}... or 6.</think>\n\n5",
        "Maybe 3 or 4.\n</think>\nColumn 5",
        "<reasoning>Column 2 loses.</reasoning><answer>5</answer>",
        "Column 3 is tempting, and so is 4. $\\boxed{5}$",
        "\\[ \\boxed{\\text{Column } 5} \\]",
        '{"column": 5}',
        '```json\n{\n  "reason": "column 3 gives 4 away",\n  "column": "5"\n}\n```',
        "{'move': 5, 'confidence': 0.9}",
        "### Analysis\n1. Column 2 has 3 discs.\n2. Column 6 is open.\n\n**Answer:** 5",
        "Answer: 3\nWait, that loses.\nFinal answer: 5",
        "**Final Answer**\n\nColumn 5",
        "O threatens column 2 and column 6.\n\n5",
        "5\n\nThis blocks the line from column 2.",
        "In Connect 4 on a 7x6 board, I need 4 in a row, so 5.",
        "You have 3 in a row on row 2, so I'll play column 5.",
        "Column 4 is full, so column 5.",
        "Not column 3. Column 5!",
        "I choose 5 instead of 4.",
        "If I play column 2, O wins in column 3. So I will place my disc in column 5.",
        "The opponent played column 3, and the best move is 5.",
        "As player 1, on move 7, I go with 5 (90% sure).",
        "My move: 5\r\n",
        "5 (which blocks column 3)",
        "I play 5 to block column 3.",
        "I considered column 2, but column 5 is best.",
        "Row 2, column 5",
        "1 2 3 4 5 6 7\n. . . X . . .\nI play 5",
    ],
)
def test_the_column_is_read_from_what_models_write(reply):
    assert parse_column(reply, Board()) == 4


@pytest.mark.parametrize(
    "reply",
    [
        *[None, "", "I can't play games.", "0", "8", "-1", "4.5", "45", "4453", "x4", "9" * 5000, "\u0664\u0665"],
        *["3 or 4", "3, 4", "3 4", "3-4", "3/4", "3\n4", "Columns 3 and 4", "Column 3 or column 4", "[3] [4]"],
        *["Answer: 3 or 4", "\\boxed{3} \\boxed{4}", "\\boxed{3, 4}", '{"column": [3, 4]}', "Answer: 3\nAnswer: 4"],
        *["I play 3, or maybe 4", "1 2 3 4 5 6 7", "column three or four", "the third or fourth column", "1\n2\n3"],
        "<think>I will play column 4",
        "<think>Column 4.</think>",
        "4 in a line across, up or diagonally wins.",
        "Don't play column 4.",
        "Column 4 is full.",
        "1 -" * 20_000,
        "Check each column first, since one column may win.",
        "The 3rd or the 4th column.",
        "The opponent played column 4.",
        "1. Look at the board.\n2. Find a threat.",
        "Column 3 is good. Column 4 is good too.",
        "Answer: 8. Column 4 was good too.",
    ],
    ids=lambda reply: ascii(reply)[:50],
)
def test_a_missing_or_ambiguous_answer_is_none(reply):
    assert parse_column(reply, Board()) is None


def test_a_wide_board_has_columns_of_two_digits():
    assert [parse_column(reply, "12x9") for reply in ("12", "Column ten", "13", "1 2")] == [11, 9, None, None]


WORDS = ["column", "answer:", "\\boxed{", "}", "<think>", "</think>", "or", "not", "1.", "4", "12", "-", "\n", "third"]


@given(st.text() | st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_any_text_gives_a_column_or_none_and_counts_for_nothing_as_a_thought(text):
    assert parse_column(text, "5x4") in (None, *range(5))
    assert parse_column(f"<think>{text}</think>3", "5x4") == 2


@given(
    st.lists(st.integers(1, 7), min_size=2, unique=True),
    st.sampled_from([" ", ",", ", ", " or ", " and ", "/", "; ", "\n", ", or column "]),
    st.sampled_from(["{}", "Answer: {}", "\\boxed{{{}}}", "I play column {}.", '{{"column": [{}]}}']),
)
def test_listing_several_columns_earns_the_least_reward(columns, joint, form):
    assert reward([form.format(joint.join(map(str, columns)))], [[1] * 7]) == [-1]


def test_a_right_move_beats_an_error_which_beats_a_full_column_or_no_answer():
    replies = ["1", "2", "3", "4", "5", "6", "pass"]
    assert reward(replies, [[9, 2, 0, -3, None]] * 7) == [1, 1, 0, 0, -1, -1, -1]
    assert reward(replies[:3], [[-1, 0, None]] * 3) == [0, 1, -1]
    messages = [[{"role": "assistant", "content": content}] for content in ("2", None)]
    assert reward(prompts=["a", "b"], completions=messages, scores=[[-1, 0, 0]] * 2, trainer_state=None) == [1, -1]


def make(**options):
    return gymnasium.make("c4env:ConnectFourText-v0", **options)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("style", [*STYLES, "Où? {grid}"])
def test_gymnasium_accepts_the_environment(style):
    check_env(make(opponent="alphabeta", style=style).unwrapped)


@pytest.mark.parametrize("opponent", ["random", "tactical", None])
def test_a_game_in_words_is_the_game_in_numbers(opponent, rng):
    words, numbers = make(opponent=opponent), gymnasium.make("c4env:ConnectFour-v0", opponent=opponent)
    for seed in range(10):
        (prompt, info), (seen, _), is_over = words.reset(seed=seed), numbers.reset(seed=seed), False
        while not is_over:
            assert [prompt] == prompts(Positions.from_observations(seen))
            column = rng.choice(np.flatnonzero(info["action_mask"]))
            prompt, earned, is_over, _, info = words.step(f"I play column {column + 1}.")
            seen, *expected, _, _ = numbers.step(column)
            assert [earned, is_over] == expected


@pytest.mark.parametrize(("reply", "flag"), [("1", "illegal_move"), ("2 or 3", "unreadable")])
@pytest.mark.parametrize("opponent", ["random", None])
def test_a_reply_with_no_open_column_forfeits(reply, flag, opponent):
    env = make(opponent=opponent)
    env.reset(seed=0, options={"moves": "111111"})
    _, earned, is_over, _, info = env.step(reply)
    assert (earned, is_over, info["moves"]) == (-1, True, "111111")
    assert [name for name in ("illegal_move", "unreadable") if info[name]] == [flag]
    with pytest.raises(ResetNeeded):
        env.step("2")


def test_the_solver_charges_for_each_error_and_a_forfeit_costs_more_than_any_game():
    board, charged = Board(5, 4), set()
    env = make(board=board, opponent=None, error_penalty=0.25)
    for game in reference.random_games(board, 12, plies=12, careful=True):
        outcomes = np.sign(reference.exact_scores(game))
        for column in game.open_columns():
            env.reset(options={"moves": game.moves})
            penalty = 0.25 * (outcomes[column] < outcomes.max())
            assert env.step(str(column + 1))[1] == (column in game.wins(game.mover)) - penalty
            charged.add(penalty)
        env.reset(options={"moves": game.moves})
        assert env.step("I give up")[1] == -1 - 4 * 0.25
    assert charged == {0, 0.25}

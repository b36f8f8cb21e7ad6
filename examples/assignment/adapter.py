"""For a course with its own interface. Here that is a function `move(board)`, which takes a list of rows."""

import student


def agent(observation, configuration):
    width = configuration.columns
    rows = [observation.board[start : start + width] for start in range(0, len(observation.board), width)]
    return int(student.move(rows))

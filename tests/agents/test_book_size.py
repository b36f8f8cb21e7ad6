import numpy as np
import pytest

from c4agents import build_book
from c4agents.solver import book_builder
from c4agents.solver.book_builder import estimated_layer_sizes
from c4env import Board, InputError

# Positions of 7x6 after each number of plies: OEIS A212693.
PUBLISHED = [1, 7, 49, 238, 1120, 4263, 16422, 54859, 184275, 558186, 1662623, 4568683, 12236101]


def test_the_estimate_of_a_books_size_is_near_the_published_counts():
    assert 2 * np.array(list(estimated_layer_sizes(Board(), 12))) == pytest.approx(PUBLISHED, rel=0.15)


def test_a_book_past_the_limit_is_refused_before_any_position_is_listed(monkeypatch):
    monkeypatch.setattr(book_builder, "_layers", None)
    with pytest.raises(InputError, match="at most 12"):
        build_book("7x6")

"""The examples in the docstrings run. They may use every public name, `np`, `Path`, and `run`, which is a short run."""

import doctest
import inspect
import shutil
from pathlib import Path

import numpy as np
import pytest

import c4agents
import c4env
import c4train

PUBLIC = {name: getattr(package, name) for package in (c4env, c4agents, c4train) for name in package.__all__}
WITH_EXAMPLES = [name for name, value in PUBLIC.items() if ">>>" in (value.__doc__ or "")]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return c4train.train("sequence", tmp_path_factory.mktemp("docstrings") / "run", {"games": 500}).path


def test_every_function_of_c4train_has_an_example_and_every_public_name_a_docstring():
    assert set(c4train.__all__) <= set(WITH_EXAMPLES)
    assert all(inspect.getdoc(value) for value in PUBLIC.values())


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_an_example_prints_what_it_shows(name, stored):
    names = PUBLIC | {"np": np, "Path": Path, "run": c4train.open_run(shutil.copytree(stored, "mine"))}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), names, name, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from c4env import InputError
from c4train import load_config
from c4train.config.loading import recipes
from c4train.config.overrides import parse_overrides
from c4train.textfile import format_yaml, parse_yaml
from c4train.training.assembly import build_trainer

CLEAN = """games: 1000000
board: 7x7
learner:
  kind: neural
  method: ppo
  learning_rate: 0.001
curriculum:
  - opponent: {"alphabeta:depth=2": 2, self: 1}
"""


def read(content):
    Path("mine.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config("mine.yaml")


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        ("# caf\xe9\n" + CLEAN).encode("cp1252"),
        CLEAN.upper(),
        CLEAN.replace("\n", "\t\n\t\n"),
        CLEAN.replace(": ", ":\t"),
        CLEAN.replace("learning_rate", "Learning-Rate"),
        CLEAN.replace("0.001", "1e-3").replace("1000000", "1e6"),
        CLEAN.replace("1000000", "1_000_000"),
        CLEAN + "evaluation:\n",
    ],
    ids=range(10),
)
def test_a_config_as_people_save_it_reads_as_the_clean_one(content):
    assert read(content) == read(CLEAN)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("gmaes: 5", "unknown key 'gmaes'. Did you mean 'games'"),
        ("games: 5\nlearner: {decya: 1}", "learner: unknown key 'decya'. Did you mean 'decay'"),
        ("games: 5\ngames: 6", "line 2.*games.*twice"),
        ("games: 5\nGames: 6", "games.*twice"),
        ("seed: 1", "games: this key is required"),
        ("games: 1.5", "games.*integer"),
        ("games: true", "games.*number"),
        ("games: 1e30", "games"),
        ("games: 5\nlearner: {decay: .nan}", "learner.decay"),
        ("games: 5\nlearner: sequnce", "Did you mean 'sequence'"),
        ("games: 5\nboard: 9x14", "<= 128"),
        ("games: 5\ncurriculum: [random, tactical]", "never end"),
        ("games: 5\ncurriculum: py:os.abort", "import code"),
        ("games: 5\nevaluation: {opponents: ['PY:os.abort']}", "import code"),
        ("games: 5\nlearner:\n\tkind: ntuple", "line 3.*tab"),
        ("games: !!python/object/apply:os.abort []", "line 1"),
        ("- 1", "not a config"),
        ("", "not a config"),
        ("a: " + "[" * 5000, "limit"),
        ("a: &a [*a]", "limit"),
        ("a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(30)), "limit"),
        ("#" * 100_000, "limit"),
    ],
    ids=range(22),
)
def test_a_bad_config_is_refused_with_the_file_and_the_cause(content, cause):
    with pytest.raises(InputError, match=f"mine.yaml.*{cause}"):
        read(content)


@given(st.text("games:lr -[]{},&*!?|>'\"%#1e.\n\t", max_size=40))
def test_any_text_is_yaml_or_is_refused(text):
    try:
        parse_yaml(text, "typed")
    except InputError as error:
        assert str(error).startswith("typed")


def test_set_reaches_into_sections_and_lists():
    config = load_config(
        "SEQUENCE", parse_overrides(["Learner.Decay=9e-1", "curriculum.1.opponent=lines:depth=3", "pool.size=2"])
    )
    assert (config.learner.decay, config.curriculum[1].opponent, config.pool.size) == (0.9, {"lines:depth=3": 1}, 2)


@pytest.mark.parametrize("name", recipes())
def test_a_recipe_builds_and_survives_being_stored(name):
    config = load_config(name, {"learner.device": "auto"} if name == "neural-gpu" else None)
    assert build_trainer(config)[0].round_size() == (config.first_round_games or config.round_games)
    assert read(format_yaml(config.values())) == config


def test_set_reaches_into_short_forms_and_defaults():
    config = load_config({"games": 1, "Learner": "ntuple"}, {"learner.step": 0.5, "curriculum.0.opponent": "lines"})
    assert (config.learner.step, config.curriculum[0].opponent) == (0.5, {"lines": 1})


def test_changing_the_learners_kind_says_which_settings_it_keeps(caplog):
    config = {"games": 10, "learner": {"kind": "ntuple", "trace": 0.1}}
    assert load_config(config, {"learner": "neural"}).learner.trace != 0.1
    assert load_config(config, {"learner.kind": "NTuple"}).learner.trace == 0.1
    assert not caplog.text
    assert load_config(config, {"learner.kind": "neural"}).learner.trace == 0.1
    assert "keeps the config's other learner settings: trace." in caplog.text

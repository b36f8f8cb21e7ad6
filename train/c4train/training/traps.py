"""Settings that are allowed, but that hardly anyone means. A new run warns about each before it starts."""

from collections.abc import Iterator

from c4train.config.schema import Config, Generalising, Stage
from c4train.training.trainer import Trainer

_FAR_LONGER = 2  # times the budget; such a schedule ends the run with more than half of its first step


def traps(trainer: Trainer) -> Iterator[str]:
    config = trainer.config
    for name, reason in config.learner.idle_settings():
        yield f"learner.{name} has no effect {reason}."
    if config.playing_stages() and config.games != 0:
        yield from _schedule(config)
        yield from _openings(config)
        yield from _stages(trainer)


def _schedule(config: Config) -> Iterator[str]:
    if not isinstance(config.learner, Generalising):
        return
    length, fix = config.learner.anneal_games, "Set learner.anneal_games=auto, which follows the budget."
    if length == "auto":
        if not (config.games or config.stop.minutes or config.stop.steps):
            yield "learner.anneal_games is auto, but the run has no length, so the step never shrinks. Set games too."
    elif config.games and length > _FAR_LONGER * config.games:
        yield (
            f"learner.anneal_games is {length:,}, far more than the run's {config.games:,} games, so the step stays "
            f"large and the agent never settles. {fix}"
        )
    elif config.stop.minutes:
        yield f"learner.anneal_games counts {length:,} games, but stop.minutes may end the run at any number. {fix}"


def _openings(config: Config) -> Iterator[str]:
    if isinstance(config.learner, Generalising) and not (config.openings.share and config.openings.max_plies):
        yield (
            f"There are no random openings, so the {config.learner.kind} learner will meet few positions and play "
            "badly in others. Leave out openings.share."
        )


def _stages(trainer: Trainer) -> Iterator[str]:
    *earlier, last = trainer.config.curriculum
    agent = "starting" if trainer.config.start_from else "untrained"
    for number, stage in enumerate(earlier):
        if (
            isinstance(stage, Stage)
            and stage.score is not None
            and (score := trainer.trial_score(stage)) >= stage.score
        ):
            yield (
                f"Stage {number} ends at a score of {stage.score:g}, but the {agent} agent already scores {score:.2f} "
                "there, so it will end at once. Raise its score, or give it a stronger opponent."
            )
    if not isinstance(last, Stage):
        return
    if last.score is not None:
        yield "The last stage never ends, so its score does nothing. To end the run at a score, set stop.score."
    if last.games is not None:
        yield "The last stage never ends, so its games do nothing. The run's length is the top-level key games."

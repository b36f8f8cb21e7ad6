"""What `c4 train` says of a run when it ends or is stopped."""

from c4agents.checkpoint import best_path, numbered, stored_games
from c4train.judging.match_table import match_blocks
from c4train.judging.warm_starts import warm_start_blocks
from c4train.run_folders.run import Run, ending
from c4train.tables import as_text, percent
from c4train.training.reports import Record


def first_and_last(run: Run) -> tuple[Record | None, Record]:
    """The evaluation before the first game, unless the log has lost it, and the latest."""
    evaluations = run.records("evaluation")
    return None if evaluations[0]["games"] else evaluations[0], evaluations[-1]


def closing_summary(run: Run) -> str:
    (first, last), budget = first_and_last(run), run.config.budget()
    title = f"{run.path} after {last['games']:,} games and {last['seconds']:.0f} s"
    if budget.score is not None:
        reached = "reached" if ending(budget, [last]) == "stop.score" else "not reached"
        title += f". Its score is {last['score']:.3f}, so stop.score is {reached}."
    blocks = [title, *match_blocks(last["matches"], first["matches"] if first else [])]
    if last["grade"]:
        errors = percent(last["grade"]["error_rate"], last["grade"]["interval"], digits=1)
        start = f", from {percent(first['grade']['error_rate'])} at the start" if first else ""
        blocks.append(f"Errors against perfect play: {errors}{start}.")
    return as_text([*blocks, *warm_start_blocks(run.config.start_from, "The run"), checkpoint_summary(run)])


def checkpoint_summary(run: Run) -> str:
    """Which agent each way of naming the run gives."""
    untrained = "starting" if run.config.start_from else "untrained"

    def agent(games: int) -> str:
        return f"the agent after {games:,} games" if games else f"the {untrained} agent"

    lines = [f"{run.path} plays as its newest checkpoint, {agent(int(path.stem))}." for path in numbered(run.path)[-1:]]
    if (best := stored_games(best_path(run.path))) is not None:
        lines.append(f"best.npz, with the highest score, is {agent(best)}.")
    return "\n".join(lines)

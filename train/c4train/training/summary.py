"""What `c4 train` says of a run when it ends or is stopped."""

from c4agents.stored.checkpoint import best_path, numbered, stored_amounts
from c4train.judging.matches import match_blocks
from c4train.run_folders.metrics import grade_of, steps_of
from c4train.run_folders.run import Run, ending
from c4train.tables import as_text, origin_notes, percent
from c4train.training.reports import Record


def first_and_last(run: Run) -> tuple[Record | None, Record]:
    """The evaluation before the first game, unless the log has lost it, and the latest."""
    evaluations = run.records("evaluation")
    return None if steps_of(evaluations[0]) else evaluations[0], evaluations[-1]


def closing_summary(run: Run) -> str:
    (first, last), budget = first_and_last(run), run.config.budget()
    title = f"{run.path} after {_amounts(last['games'], last.get('examples', 0))} and {last['seconds']:.0f} s"
    if budget.score is not None:
        reached = "reached" if ending(budget, [last]) == "stop.score" else "not reached"
        title += f". Its score is {last['score']:.3f}, so stop.score is {reached}."
    blocks = [title, *match_blocks(last["matches"], first["matches"] if first else [])]
    if grade := grade_of(last):
        start = f", from {percent(first['grade']['error_rate'])} at the start" if first and grade_of(first) else ""
        blocks.append(
            f"Errors against perfect play: {percent(grade['error_rate'], grade['interval'], digits=1)}{start}."
        )
        if left_out := grade.get("left_out"):
            blocks.append(f"That leaves out the {left_out:,} test positions that are in its data.")
    elif run.config.evaluation.grade and run.origin().data:
        blocks.append("There is no error rate without test positions that aren't in its data. See evaluation.grade.")
    return as_text(
        [
            *blocks,
            *origin_notes({"The run": run.origin()}, bool(grade)),
            checkpoint_summary(run),
            f"To see what it gets wrong: c4 diagnose {run.path}",
        ]
    )


def checkpoint_summary(run: Run) -> str:
    """Which agent each way of naming the run gives."""
    untrained = "starting" if run.config.start_from else "untrained"

    files = dict.fromkeys(numbered(run.path)[-1:], f"{run.path} plays as its newest checkpoint,")
    lines = []
    for path, opening in (files | {best_path(run.path): "best.npz, with the highest score, is"}).items():
        if amounts := stored_amounts(path):
            agent = f"the agent after {_amounts(*amounts)}" if any(amounts) else f"the {untrained} agent"
            lines.append(f"{opening} {agent}.")
    return "\n".join(lines)


def _amounts(games: int, examples: int) -> str:
    return ", ".join([f"{examples:,} examples"] * bool(examples) + [f"{games:,} games"] * bool(games or not examples))

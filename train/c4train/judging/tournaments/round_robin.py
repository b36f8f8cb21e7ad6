"""`tournament`: every pair of entrants plays a match, or each entrant plays a ladder of opponents."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from c4env.errors import InputError, as_list, whole_number
from c4env.game.board import Board
from c4env.player.agents import Agent, AnyPlayer, player_name
from c4env.player.clock import Clock
from c4env.player.programs.program import MEMORY_MB, checked_adapter, checked_memory
from c4env.player.programs.sandbox import protections
from c4env.runtime.reaper import ScratchFolder
from c4env.runtime.threads import thread_count
from c4train.diagnosis.diagnose import SAMPLE, Clinic
from c4train.judging.faults import FaultLog, fault_log
from c4train.judging.matches import Terms
from c4train.judging.tournaments.downloads import students
from c4train.judging.tournaments.entrants import handed_in, named_entrant, named_players, settled
from c4train.judging.tournaments.event import Event, Rules
from c4train.judging.tournaments.records import Records, own_folder
from c4train.judging.tournaments.standings import Tournament
from c4train.outputs import check_output

MAX_SUBMISSIONS, MAX_ON_LADDER = 200, 2000
_PUZZLES = 2  # of a diagnosis, for each test position of the sample

Place = str | os.PathLike[str]


class TournamentInterrupted(KeyboardInterrupt):
    """Ctrl-C, with the `result` of the pairs that had been played."""

    def __init__(self, result: Tournament) -> None:
        self.result = result


class TournamentUnsaved(OSError):
    """A file could not be written. The `result` is whole."""

    def __init__(self, trouble: OSError, result: Tournament) -> None:
        super().__init__(trouble.errno, trouble.strerror, trouble.filename)
        self.result = result
        self.add_note("The table is whole. Make room and give the command again: with --out, it goes on from there.")


def tournament(
    players: AnyPlayer | Sequence[AnyPlayer] = (),
    *,
    opponents: AnyPlayer | Sequence[AnyPlayer] = (),
    games: int = 200,
    opening_plies: int = 4,
    checkpoints: bool = False,
    board: Board | str | None = None,
    seed: int = 0,
    submissions: Place | None = None,
    adapter: Place | None = None,
    seconds: float | None = None,
    overage: float | None = None,
    memory_mb: float = MEMORY_MB,
    sandbox: bool = True,
    on_fault: str | None = None,
    sample: int = 200,
    save_games: Place | None = None,
    out: Place | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Tournament:
    """Every pair plays the same openings from both sides, with `random` as the zero of the scale.

    After Ctrl-C, the `KeyboardInterrupt` has what was played as its `result`.

    Args:
        players: A run folder that is named alone, or with `checkpoints`, enters all of its checkpoints.
        opponents: A ladder. The entrants then meet only these, so that no entrant's mark depends on another.
        submissions: A folder or an archive with a hand-in for each student. `on_fault` is then "forfeit" by default.
        adapter: A Kaggle submission in which `import student` gives an entrant's module.
        seconds, overage: The clock of all entrants. Without these or `submissions`, only programs have one.
        memory_mb: The most that each program may take.
        sandbox: Confine programs to their own files. Where the system can't, `submissions` need False.
        sample: The test positions on which each entrant is graded.
        out: A folder for the games, the marks and the feedback pages. Results that it has are not played again.

    >>> tournament(["alphabeta", "tactical"], opponents="random", games=20).ratings[0].score
    1.0
    """
    given, rivals = as_list(players), list({player_name(each): each for each in as_list(opponents)}.values())
    may_forfeit = bool(fault_log(on_fault or ("stop" if submissions is None else "forfeit")))
    times = {name: value for name, value in (("seconds", seconds), ("overage", overage)) if value is not None}
    clock = Clock.checked(**times)
    limits: dict[str, Any] = {"memory_mb": checked_memory(memory_mb), "sandbox": "yes" if sandbox else "no"}
    options = limits | times | ({} if adapter is None else {"adapter": str(checked_adapter(adapter))})
    given += ["random"] * (not rivals and "random" not in given)
    named = named_players(given, checkpoints or (len(as_list(players)) == 1 and submissions is None), board)
    board, found = settled([*named, *rivals], board, may_forfeit)
    may_forfeit = may_forfeit or bool(fault_log(on_fault, [each for each in found if isinstance(each, Agent)]))
    for_all = clock if times or submissions is not None else None
    entrants = [named_entrant(each, board, options, for_all) for each in found[: len(named)]]
    ladder = [named_entrant(each, board, limits, None) for each in found[len(named) :]]
    terms, inputs = Terms(board, games, opening_plies, seed), [file for each in found for file in each.files()]
    whole_number("sample", sample, 0, 100_000)
    with ExitStack() as stack:
        if submissions is not None:
            scratch = stack.enter_context(closing(ScratchFolder())).path
            ours = {Path(path).resolve() for path in (adapter, out) if path is not None}
            hand_ins = students(Path(submissions), scratch, ours, [each.name for each in (*entrants, *ladder)])
            if not 1 <= len(hand_ins) <= (MAX_ON_LADDER if ladder else MAX_SUBMISSIONS):
                raise InputError(
                    f"{submissions} must hold 1 to {MAX_SUBMISSIONS} submissions, or with --vs up to "
                    f"{MAX_ON_LADDER:,}, and holds {len(hand_ins):,}."
                )
            inputs += [Path(submissions), *Path(submissions).rglob("*"), *ours]
            for number, (name, files) in enumerate(hand_ins.items()):
                entrants.append(handed_in(name, files, scratch / str(number), board, options, clock))
            if sandbox and not protections() and any(each.is_program for each in entrants[len(named) :]):
                raise InputError(
                    "This system offers no sandbox, which needs Linux 5.13 or later. To run the students' code with "
                    "all your rights, add --no-sandbox. It is safer to do that in a virtual machine or a container."
                )
        if len(entrants) + bool(ladder) < 2:
            raise InputError("A tournament has 2 or more players, random included, or with --vs 1 or more entrants.")
        check_output(save_games, inputs)
        if out is not None:
            stack.enter_context(own_folder(Path(out)))
        records = Records(*(None if path is None else Path(path) for path in (out, save_games)))
        rules = Rules(terms, sample, may_forfeit, _at_once(memory_mb))
        event = Event(entrants, ladder, _with_diagnoses(rules) if sample and out is not None else rules, records)
        try:
            event.run(progress or (lambda done, count: None))
        except KeyboardInterrupt:
            if not event.results:
                raise
            raise TournamentInterrupted(event.standings(finished=False)) from None
        result = event.standings(finished=True)
        records.publish(result, event.diagnoses)
    if records.trouble:
        raise TournamentUnsaved(records.trouble, result)
    return result


def _with_diagnoses(rules: Rules) -> Rules:
    """For pages that students will get, so they name none of the marker's folders."""
    clinic = Clinic(rules.terms.board, rules.terms.seed, min(_PUZZLES * max(40, rules.sample), SAMPLE))

    def diagnose(agent: Agent, log: FaultLog) -> str:
        return clinic.diagnosis(replace(agent, spec=None, source=agent.source.shared()), log)._repr_html_()

    return replace(rules, diagnose=diagnose, diagnosis_requests=clinic.requests())


def _at_once(memory_mb: float) -> int:
    """A match for each core, as far as the machine has the memory for both its sides."""
    return max(1, min(thread_count(), int(psutil.virtual_memory().total / 2**20 / (2 * memory_mb))))

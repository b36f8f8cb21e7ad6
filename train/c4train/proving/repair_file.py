"""The file of a repaired agent: a checkpoint with exceptions, to which later repairs add."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from c4agents.learner import UNREGISTERED
from c4agents.stored.checkpoint import Checkpoint, checkpoint_of
from c4agents.stored.repaired import Exceptions
from c4agents.stored.trained import SHIPPED, search_of
from c4env.errors import InputError
from c4env.player.agents import Agent
from c4env.runtime.threads import check_time
from c4train.outputs import check_output


class RepairFile:
    """Where a player's repair is to be saved, with the search that its spec asks for."""

    def __init__(self, agent: Agent, path: Path) -> None:
        check_output(path)  # it may be the player's own file, which `opened` adds to only if that is a repair
        stored = checkpoint_of(agent.source).for_play() if agent.is_stored else None
        if stored is None or stored.header.learner.kind == UNREGISTERED:
            raise InputError(
                "A repair is saved as a checkpoint, so it needs a trained agent: a run or a checkpoint of a registered "
                f"learner, or {' or '.join(SHIPPED)}."
            )
        if extra := agent.options.keys() & {"untrained", "noise"}:
            raise InputError(f"A repair is of the trained agent itself. Leave out {min(extra)}.")
        self.path, self.options = path, {key: value for key, value in agent.options.items() if key == "device"}
        self._wanted = _searching(stored, agent.options)

    @contextmanager
    def opened(self, waiting: Callable[[], object]) -> Iterator[Checkpoint]:
        """The player with the file's exceptions and claims so far. Other repairs of the file wait for the block."""
        target = self.path.resolve()
        lock = FileLock(target.with_name(f".{target.name}.lock"), timeout=0.2)
        try:
            while True:
                with suppress(Timeout):
                    lock.acquire()
                    break
                check_time()
                waiting()
            yield _added_to(self._wanted, self.path) if self.path.exists() else self._wanted
        finally:
            lock.release()


def _searching(stored: Checkpoint, options: dict[str, Any]) -> Checkpoint:
    """With the search of these options as its own. A repair for it could undo what was proven of another."""
    search = search_of(stored.header, options)
    claims = [claim for claim in stored.header.claims if claim.search == search]
    header = stored.header.model_copy(update={"search": search, "claims": claims, "trainer": {}})
    return replace(stored, header=header, exceptions=stored.exceptions or Exceptions())


def _added_to(wanted: Checkpoint, file: Path) -> Checkpoint:
    earlier = Checkpoint.load(file)
    is_same = (earlier.source.weights, earlier.header.learner) == (wanted.source.weights, wanted.header.learner)
    if earlier.exceptions is None or not is_same:
        raise InputError(f"{file} exists, and is not a repair of this agent. Choose another file.")
    if search_of(earlier.header, {}) != wanted.header.search:
        raise InputError(
            f"{file} was repaired for another search, and this repair could undo that one. Name the file itself as the "
            "player, with no options, or choose another file."
        )
    if others := [claim for claim in earlier.header.claims if claim.search != wanted.header.search]:
        raise InputError(
            f"{file} is proven for another search, and this repair could undo that: it {others[0]}. "
            "Choose another file."
        )
    return _searching(earlier, {})

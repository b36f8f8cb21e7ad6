"""Which of a run's checkpoints are kept."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from c4agents.stored.checkpoint import numbered
from c4train.config.schema import CheckpointsSection


def prune(run: Path, rule: CheckpointsSection, also: Iterable[Path] = ()) -> None:
    _delete(also)
    paths = {int(path.stem): path for path in numbered(run)}
    _delete(paths[games] for games in paths.keys() - kept(list(paths), rule.keep + 1, rule.spread))


def kept(games: list[int], latest: int, spread: int) -> list[int]:
    """The `latest` of the ascending `games`, and `spread` older ones: each time, drop the one that leaves least gap."""
    marks = [0, *games]
    while len(marks) - 1 > latest + spread:
        del marks[min(range(1, len(marks) - latest), key=lambda i: marks[i + 1] - marks[i - 1])]
    return marks[1:]


def _delete(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(PermissionError):  # on Windows, while another process has it open; the next pruning tries again
            path.unlink(missing_ok=True)

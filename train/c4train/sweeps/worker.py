"""A sweep's task on a Dask worker. Each run gets a process of its own, just as it would alone."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from c4train.sweeps.parcels import pack, unpack

_REPORT_SECONDS = 0.5


def run_job(parcel: bytes, threads: int, topic: str, name: str) -> tuple[bytes | None, str]:
    """Train the run in `parcel`. Returns the finished folder, or else why it failed."""
    from distributed import get_worker

    worker = get_worker()
    key = worker.get_current_task()
    with tempfile.TemporaryDirectory(dir=worker.local_directory) as scratch:
        folder, errors = Path(scratch) / name, Path(scratch) / "errors.txt"
        unpack(parcel, folder)
        with (
            errors.open("wb") as error_file,
            subprocess.Popen(
                [sys.executable, "-m", __name__, name],
                cwd=scratch,
                env=os.environ | {"C4_THREADS": str(threads)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=error_file,
                start_new_session=True,  # Ctrl-C is for the client to handle
            ) as process,
        ):
            for line in process.stdout or ():
                if getattr(worker.state.tasks.get(key), "state", None) in ("cancelled", None):
                    process.kill()
                elif line.strip().isdigit():
                    worker.log_event(topic, (name, int(line)))
            status = process.wait()
        if status == 0:
            return pack(folder), ""
        last_words = errors.read_text(errors="replace").strip().rpartition("\n")[2]
        return None, last_words or f"its process ended with status {status}"


def _train(folder: str) -> None:
    from c4agents.learner import DivergedError
    from c4train.training.session import resume

    def end_with_the_worker() -> None:
        os.read(0, 1)
        os._exit(1)

    threading.Thread(target=end_with_the_worker, daemon=True).start()
    reported = 0.0

    def report(_: Any, games: int, __: Any) -> None:
        nonlocal reported
        if time.monotonic() - reported > _REPORT_SECONDS:
            reported = time.monotonic()
            print(games, flush=True)

    try:
        resume(folder, watch=report)
    except DivergedError as error:
        sys.exit(f"Training diverged: {error.__cause__}.")


if __name__ == "__main__":
    _train(sys.argv[1])

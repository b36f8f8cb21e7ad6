"""Hands runs to a cluster, and collects their folders."""

import logging
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from c4env.errors import described
from c4train.config import load_config
from c4train.run_folders.creation import create_run
from c4train.run_folders.run import Run
from c4train.sweeps.hopeless import Bar
from c4train.sweeps.parcels import pack
from c4train.sweeps.plan import Job
from c4train.sweeps.user_code import UserCode
from c4train.sweeps.worker import run_job
from c4train.training.materials import read_materials

OnShares = Callable[[dict[str, float], int], object]  # each run's share of its budget so far, and the runs ended
OnEnd = Callable[[Job, bytes | None, str], object]  # the run's folder if it has come back, and why it failed, if it did

_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Dispatcher:
    client: Any
    origin: Run | None  # whose copies stand for the files that the configs name
    code: UserCode
    threads: int
    cores: int  # that a run keeps busy

    def train(
        self, jobs: Iterable[Job], on_end: OnEnd, on_shares: OnShares, bar: Callable[[], Bar | None] = lambda: None
    ) -> None:
        """It takes a job only when a worker has the cores for it, so the next may depend on those that have ended."""
        client, topic, waiting = self.client, f"c4-{uuid.uuid4().hex}", iter(jobs)
        shares: dict[str, float] = {}  # as the workers report them
        ended: dict[str, float] = {}
        out: dict[Any, Job] = {}  # by their futures
        client.subscribe_topic(topic, lambda event: shares.update([event[1]]))
        warn_after = time.monotonic() + 5
        while True:
            if client.status != "running" or any(future.cancelled() for future in out):
                raise ConnectionError("The scheduler has gone. Run the same command again to continue the sweep.")
            slots = sum(max(1, size // self.cores) for size in client.nthreads().values())
            if not slots and time.monotonic() > warn_after:
                logging.getLogger("c4env").warning(
                    "The scheduler has no workers. Waiting for one: start it with `dask worker ADDRESS`."
                )
                warn_after = float("inf")
            while len(out) < max(1, slots) and (job := next(waiting, None)):
                arguments = self._parcel(job), self.code, self.threads, topic, job.folder, bar()
                out[client.submit(run_job, *arguments, pure=False)] = job
            if not out:
                return
            if future := next((future for future in out if future.done() and not future.cancelled()), None):
                done = out.pop(future)
                on_end(done, *_fetch(future))
                ended[done.folder] = 1.0
            else:
                time.sleep(_POLL_SECONDS)
            on_shares(shares | ended, len(ended))

    def _parcel(self, job: Job) -> bytes:
        """The run's folder before its first game, with a copy of all that it names."""
        config = load_config(job.config)
        with tempfile.TemporaryDirectory() as scratch:
            return pack(create_run(config, read_materials(config, self.origin).inputs, Path(scratch) / "run").path)


def _fetch(future: Any) -> tuple[bytes | None, str]:
    """No time limit would suit every link and every run."""
    try:
        result: tuple[bytes | None, str] = future.result()
    except Exception as error:
        result = None, described(error)
    future.release()
    return result

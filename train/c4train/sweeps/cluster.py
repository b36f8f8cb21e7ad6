"""A sweep's workers on a Dask cluster."""

import logging
import time
import uuid
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack

import dask
from distributed import Client, Status, get_client, get_worker

from c4env.errors import InputError, shown
from c4train.sweeps.workers import Order, Outcome

_CONNECT_SECONDS = 5


class ClusterWorkers:
    def __init__(self, scheduler: str, cores: int) -> None:
        """A run keeps so many `cores` busy."""
        self.shares: dict[str, float] = {}
        self._cores, self._topic, self._warn_at = cores, f"c4-{uuid.uuid4().hex}", time.monotonic() + 5
        with ExitStack() as stack:
            stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"}))
            chatter = logging.getLogger("distributed")  # it logs tracebacks for what the sweep reports in one line
            stack.callback(chatter.setLevel, chatter.level)
            chatter.setLevel(logging.CRITICAL)
            try:
                self._client = stack.enter_context(Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False))
            except (OSError, ValueError, TypeError) as error:
                raise InputError(
                    f"No Dask scheduler answers at {shown(scheduler)}. Start one with `dask scheduler`, and give its "
                    "address, such as tcp://127.0.0.1:8786."
                ) from error
            self._client.subscribe_topic(self._topic, lambda event: self.shares.update([event[1]]))
            self._stack = stack.pop_all()

    def slots(self) -> int:
        if self._client.status != "running":
            raise ConnectionError("The scheduler has gone. Run the same command again to continue the sweep.")
        slots = sum(max(1, size // self._cores) for size in self._client.nthreads().values())
        if not slots and time.monotonic() > self._warn_at:
            logging.getLogger("c4env").warning(
                "The scheduler has no workers. Waiting for one: start it with `dask worker ADDRESS`."
            )
            self._warn_at = float("inf")
        return slots

    def submit(self, order: Order) -> "Future[Outcome]":
        return self._client.get_executor(pure=False).submit(_carry_out, order, self._topic)

    def close(self) -> None:
        self._stack.close()


def _carry_out(order: Order, topic: str) -> Outcome:
    """Dask can't stop a task that has started. Its scheduler forgets one whose sweep was stopped or has died."""
    worker, client = get_worker(), get_client()
    key = worker.get_current_task()

    def hear(share: float) -> None:
        try:
            is_wanted = key in client.processing([worker.address])[worker.address]
        except OSError:  # one lost call must not cost a long run, and a worker that has lost its scheduler closes
            is_wanted = worker.status not in (Status.closing, Status.closed)
        if not is_wanted:
            raise CancelledError
        worker.log_event(topic, (order.name, share))

    return order.carry_out(hear)

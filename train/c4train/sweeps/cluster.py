"""The Dask cluster of a sweep."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import dask
from distributed import Client, LocalCluster, metrics

from c4env.errors import InputError, shown

_CONNECT_SECONDS = 5

if sys.platform == "win32" and sys.version_info < (3, 13):
    # Here Dask sets its clock by waiting for five equal readings of the system's. Under Wine, whose clock is much finer
    # than that of Windows, they never come. Dask has no setting for it, and one without this clock needs no help.
    with suppress(AttributeError):
        metrics.time.__self__.base_timer = lambda: round(time.time(), 3)


@contextmanager
def connect(scheduler: str | None, workers: int) -> Iterator[Client]:
    """A client of `scheduler`, or of `workers` local workers on loopback that end with the block."""
    with ExitStack() as stack:
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "4GB"}))
        chatter = logging.getLogger("distributed")  # it logs tracebacks for what the sweep reports in one line
        stack.callback(chatter.setLevel, chatter.level)
        chatter.setLevel(logging.CRITICAL)
        if scheduler is None:
            # These workers are silent only while this whole process is suspended, and none would take their place.
            stack.enter_context(dask.config.set({"distributed.scheduler.worker-ttl": None}))
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                processes=False,  # a worker only watches over the process that trains
                protocol="tcp://",
                host="127.0.0.1",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )
            scheduler = stack.enter_context(cluster).scheduler_address
        try:
            client = stack.enter_context(Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {shown(scheduler)}. Start one with `dask scheduler`, and give its "
                "address, such as tcp://127.0.0.1:8786."
            ) from error
        yield client

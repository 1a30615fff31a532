"""Working a study on a Dask cluster."""

import functools
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from tdkit.errors import InputError
from tdkit.experiments.crews import Crew, Hire
from tdkit.experiments.shares import Plan, Report, Result, Share

CONNECTING = 5.0  # seconds to wait for a scheduler
VACANCY = 60.0  # seconds to wait while a cluster has no workers
MOST_HANDS = 1024


def _distributed() -> Any:
    try:
        import distributed
    except ImportError as error:
        raise InputError("a cluster needs Dask: pip install 'tdkit[cluster]'") from error
    return distributed


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`."""
    make = _distributed().Client
    try:
        client = make(address, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield client


def require_client(client: Any) -> None:
    if not isinstance(client, _distributed().Client) or client.asynchronous:
        raise InputError(f"client must be a synchronous dask.distributed.Client, not {client!r}")
    if client.status != "running":
        raise InputError(f"client must be connected to a scheduler, but it is {client.status}")


class Cluster(Crew):
    """Dask repeats the batch of a worker that dies, and gives each batch's result once."""

    def __init__(self, plan: Plan, client: Any) -> None:
        super().__init__(plan)
        self._client, self._threads = client, 0
        self._asked, self._staffed = -float("inf"), time.monotonic()
        self._futures: set[Any] = set()

    @functools.cached_property
    def _parcel(self) -> Any:
        from tdkit.experiments.shipping import packed

        # A task and not scattered data, so that it outlives the workers that hold it.
        return self._client.submit(bytes, packed(self.plan), key=f"tdkit-plan-{uuid.uuid4().hex}")

    def recruits(self) -> list[Hire]:
        work = functools.partial(self._work, self._parcel)
        # Two for each thread, so that a worker's next batch is already there when it wants it.
        return self._up_to(min(max(2 * self._threads, 1), MOST_HANDS), lambda: work)

    def check(self) -> None:
        if (now := time.monotonic()) < self._asked + 1:
            return
        try:
            require_client(self._client)
            counts = self._client.sync(self._client.scheduler.ncores, callback_timeout=VACANCY)
        except (InputError, OSError, AttributeError) as error:
            raise InputError(f"the Dask scheduler was lost: {error}") from error
        self._asked, self._threads = now, sum(counts.values())
        if self._threads:
            self._staffed = now
        elif now > self._staffed + VACANCY:
            raise InputError(f"the Dask cluster has had no workers for {VACANCY:g} seconds")

    def _work(self, parcel: Any, batch: Sequence[Share], report: Report) -> list[Result]:
        from tdkit.experiments.shipping import work_packed

        try:
            # Bound beforehand, so that Dask does not search the batch for tasks.
            work = functools.partial(work_packed, batch=batch)
            future = self._client.submit(work, parcel, key=f"tdkit-{uuid.uuid4().hex}")
            self._futures.add(future)
            results: list[Result] = future.result()
        except InputError:
            raise
        except Exception as error:
            raise InputError(f"the Dask cluster failed: {error!r}") from error
        self._futures.discard(future)
        return results

    def dismiss(self) -> None:
        for future in list(self._futures):
            with suppress(OSError):
                future.release()
        vars(self).pop("_parcel", None)

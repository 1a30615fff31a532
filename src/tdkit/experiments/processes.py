"""A process for each further core, for environments that are stepped in Python."""

import os
import signal
import threading
import time
from typing import Any

from tdkit.cores import cores
from tdkit.experiments.crews import Crew, Hand, Hire, Lost
from tdkit.experiments.shares import Plan

PATIENCE = 2.0  # seconds of stepping before processes are worth their start-up


class Processes(Crew):
    """This process starts alone. Others join if the work lasts, and nothing waits for them."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._began, self._lock, self._dismissed = time.monotonic(), threading.Lock(), False
        self._pools: list[Any] = []

    def recruits(self) -> list[Hire]:
        if self.size and time.monotonic() - self._began >= PATIENCE:
            return self._up_to(cores(), self._hire)
        return super().recruits()

    def _hire(self) -> Hand:
        import loky

        from tdkit.experiments import shipping

        def call(function: Any, *arguments: object) -> Any:
            try:
                with self._lock:
                    if self._dismissed:
                        raise Lost("the study is over")
                    future = pool.submit(function, parcel, *arguments)
                return future.result()
            except Exception as error:
                # If the fault is the task's own, this process meets it too when it takes over.
                raise Lost(str(error)) from error

        try:
            parcel = shipping.packed(self.plan)
            # A pool each, because a pool that loses one process gives up all its work.
            pool = loky.ProcessPoolExecutor(1, initializer=_serve, initargs=(os.getpid(),))
        except (ValueError, OSError, NotImplementedError) as error:
            raise Lost(str(error)) from error
        self._pools.append(pool)
        if hasattr(signal, "pthread_sigmask"):  # inherited, so Ctrl-C cannot hit it as it starts
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        call(shipping.rehearse, next(iter(self.plan.setups)))
        return lambda batch, report: call(shipping.work_packed, batch)

    def dismiss(self) -> None:
        with self._lock:
            self._dismissed = True
            for pool in self._pools:
                pool.shutdown(wait=True, kill_workers=True)


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()

"""Ctrl-C during work that cannot be sliced, such as a sparse factorisation."""

import ctypes
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")

_worker = threading.local()


def interruptibly(work: Callable[[], Result]) -> Result:
    """Run `work` on another thread, so that this one stays free to receive Ctrl-C.

    Abandoned work stops at its next `checkpoint`. All of it runs on one thread, because SuperLU
    frees a factorisation only on the thread that made it.
    """
    outcome: Future[Result] = Future()
    abandoned = threading.Event()

    def run() -> None:
        _worker.abandoned = abandoned
        _kept = _thread_storage()
        try:
            with np.errstate(all="ignore"):  # results are checked for overflow instead
                outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    try:
        threading.Thread(target=run, name="tdkit-exact", daemon=True).start()
        while not wait([outcome], timeout=0.1).done:  # an untimed wait is deaf on Windows
            pass
        return outcome.result()
    finally:
        abandoned.set()


def _thread_storage() -> object:
    """The dictionary in which SuperLU lists this thread's memory.

    On exit Python drops it, even under a running factorisation, unless the thread holds it too.
    """
    address = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_GetDict", ctypes.pythonapi))()
    return ctypes.cast(address, ctypes.py_object).value


def checkpoint(*_: object) -> None:
    """Stop here if nobody is waiting for the answer. It also serves as a SciPy callback."""
    if hasattr(_worker, "abandoned") and _worker.abandoned.is_set():
        raise CancelledError

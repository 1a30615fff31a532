"""Ctrl-C reaches the caller while work is blocked, and the work then stops."""

import _thread
import threading

import pytest

from tdkit.exact.interrupt import checkpoint, interruptibly


def test_ctrl_c_does_not_wait_for_the_work():
    unblocked, workers, passed = threading.Event(), [], []

    def work():
        workers.append(threading.current_thread())
        _thread.interrupt_main()
        unblocked.wait()
        checkpoint()
        passed.append(True)

    with pytest.raises(KeyboardInterrupt):
        interruptibly(work)
    unblocked.set()
    workers[0].join()
    assert not passed

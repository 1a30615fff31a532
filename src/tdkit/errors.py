"""The errors that tdkit raises on purpose."""

from typing import Any


class InputError(ValueError):
    """An argument, task or file is not usable. The message names the cause."""

    run: Any = None  # what had been learned, if a task or a save failed


class DivergenceError(ArithmeticError):
    """Learned values overflowed, or grew far past anything that the rewards allow."""


class Interrupted(UserWarning):
    """Ctrl-C stopped the work early, and the result holds only what was done by then."""

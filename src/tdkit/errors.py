"""The errors that tdkit raises on purpose."""


class InputError(ValueError):
    """An argument, task or file is not usable. The message names the cause."""


class DivergenceError(ArithmeticError):
    """Learned values overflowed, or grew far past anything that the rewards allow."""

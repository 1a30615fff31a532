"""What the shell offers for an argument. Typer keeps the names that begin as typed."""

# Written out, because the library's own list would load Numba for --help.
CONTROL = (
    "q-learning",
    "sarsa",
    "expected-sarsa",
    "double-q-learning",
    "dyna-q",
    "monte-carlo-control",
    "actor-critic",
)
PREDICTION = ("td", "monte-carlo", "lambda-return", "gradient-td", "lstd")


def method_names() -> list[str]:
    return [*CONTROL, *PREDICTION]


def task_names() -> list[str]:
    from tdkit.tasks import BUILT_IN

    return list(BUILT_IN)


def figure_names() -> list[str]:
    from tdkit.figures import GALLERY

    return list(GALLERY)

"""The method and the budget that a task gets when the caller names none."""

from tdkit.experiments.setup import Budget, Setup
from tdkit.methods import LSTD, TD, GradientTD, Method, QLearning, Sarsa
from tdkit.methods.method import LINEAR_STEPS
from tdkit.tasks import MDP, Environment, Simulator, Task

STEPS_PER_PAIR = 400_000
FEWEST_STEPS, MOST_STEPS = 5_000_000, 250_000_000
STEPPED_STEPS = 500_000
STEPPED_REPLAY = 32
LINEAR_WORK, LSTD_WORK = 10**9, 10**10  # features, and pairs of them, times updates


def default_method(task: Task, evaluates: bool, features: object = None) -> Method:
    """TD where there is nothing to choose; else Q-learning for a table, and SARSA with features."""
    presets = getattr(task, "presets", None) or {}
    if "behaviour" in presets:
        return GradientTD()
    if evaluates or not _has_choices(task):
        return TD()
    if features is not None or task.continuous:
        return Sarsa(lam=0.9)
    # A step in Python costs as much as hundreds of updates, so each is worth using many times.
    return QLearning(replay=STEPPED_REPLAY if isinstance(task, Environment) else 0)


def default_budget(setup: Setup) -> Budget:
    """A few seconds of compiled learning, or about half a minute of stepping at most."""
    basis = setup.layout.basis
    if isinstance(setup.method, LSTD):
        size = basis.size if basis else setup.layout.n_states
        return Budget(steps=min(max(LSTD_WORK // size**2, 1000), STEPPED_STEPS))
    if basis is not None:
        steps = LINEAR_STEPS * (2 if setup.compiled else 1)
        updates = 1 + setup.method.settings().get("replay", 0)
        return Budget(steps=max(min(steps, LINEAR_WORK // (basis.active * updates)), 1000))
    if not setup.compiled:
        return Budget(steps=STEPPED_STEPS)
    assert setup.layout.legal is not None
    steps = min(max(STEPS_PER_PAIR * int(setup.layout.legal.sum()), FEWEST_STEPS), MOST_STEPS)
    settings = setup.method.settings()
    updates_per_step = 1 + settings.get("planning", 0) + settings.get("replay", 0)
    return Budget(steps=max(steps // updates_per_step, 1000))


def _has_choices(task: Task) -> bool:
    if isinstance(task, MDP):
        return bool(task.legal.sum(axis=1).max() > 1)
    if isinstance(task, Simulator):
        return task.actions > 1
    return getattr(task.action_space, "n", None) != 1

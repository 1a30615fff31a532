"""Update rules: who is credited with a TD error. A rule never sees a task or draws an action."""

from typing import Any

from tdkit.compiler import part
from tdkit.engine.learner import Learner


def rule(cls: Any) -> Any:
    """Make a part of a class with `update(learner, step)`, which returns the one-step TD error."""

    def finish(self: Any, learner: Learner) -> None:
        """The episode has ended, by termination or by truncation."""

    def is_full(self: Any) -> bool:
        """Whether the rule needs more memory before the next step."""
        return False

    def has_run_away(self: Any, learner: Learner) -> bool:
        """Whether any value is past all bounds. No TD error follows the last update to show it."""
        values = learner.values
        for state in range(len(values.legal.counts)):
            for action in range(values.legal.n_actions):
                if learner.diverged(values.get(state, action)):
                    return True
        return False

    return part(cls, defaults=[finish, is_full, has_run_away])

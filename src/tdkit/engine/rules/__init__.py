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

    return part(cls, defaults=[finish, is_full])

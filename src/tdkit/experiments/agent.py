"""A learner for the user's own loop."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from tdkit import tasks
from tdkit.engine import guided
from tdkit.engine.chance import seed_words
from tdkit.engine.guided import Guided
from tdkit.engine.learner import NO_ACTION
from tdkit.engine.trial import DIVERGED, FULL
from tdkit.errors import InputError
from tdkit.experiments.learning import UNLISTED, Learning, checked_mask
from tdkit.experiments.setup import checked_seed, completed
from tdkit.experiments.shapes import space_shape
from tdkit.io.files import PathLike
from tdkit.methods import Method
from tdkit.methods.catalogue import as_method
from tdkit.methods.method import Floats
from tdkit.tasks.labels import brief
from tdkit.tasks.mdp import DEFAULT_GAMMA
from tdkit.tasks.rows import Rows

_FLAGS = False, True
_NO_MASKS = "an Agent keeps masks by state, so it takes none with continuous states"


class Agent:
    """Chooses actions and learns from the steps that it is shown, by the same rules as `train`.

    `states` and `actions` are counts or Gymnasium spaces. With `states=None`, any hashable is a
    state and the table grows. For prediction, `actions` may be None. `features` is as for `train`.

    >>> agent = Agent("q-learning", states=None, actions=2, gamma=0.5)
    >>> agent.update("hungry", 1, 4.0, "fed", terminated=True)
    4.0
    >>> agent.act("hungry", greedy=True)
    1
    """

    def __init__(
        self,
        method: Method | str,
        states: Any = None,
        actions: Any = None,
        gamma: float = DEFAULT_GAMMA,
        seed: int = 0,
        initial: Any = 0.0,
        *,
        policy: Any = None,
        behaviour: Any = None,
        features: Any = None,
    ) -> None:
        self.method = as_method(method)
        if actions is None and not self.method.predicts:
            raise InputError(f"{self.method.title} chooses actions, so actions cannot be None")
        self._spaces = states, actions
        shape = space_shape(states, 1 if actions is None else actions, features, "state")
        self._actions, rows = tasks.indexer(1 if actions is None else actions, "action"), shape.rows
        layout = completed(shape, self.method, gamma, initial, policy, behaviour)
        self.method = self.method.resolved(layout)
        self.gamma, self.seed = layout.gamma, checked_seed(seed)
        self._learning, self._rows = Learning(self.method, layout, Guided.of), rows
        self._learning.learner.stream.counter[0] = seed_words(self.seed, 0, 1)[0, 0]
        self._attach()

    def _attach(self) -> None:
        """Carry on from what has been learned, whether that is nothing yet or a saved file."""
        learning, rows = self._learning, self._rows
        self._row = self._passing if rows is None else learning.growing(rows, self._bind)
        self._number, self._member = self._actions.index, self._actions.members()
        self._masked = set(np.flatnonzero(~learning.learner.legal.mask().all(axis=1)).tolist())
        self._bind()

    def _bind(self) -> None:
        self._act: Callable[..., int] = self._first_act
        self._update: Callable[..., float] = self._learning.handle.bind(
            guided.update, int, int, float, int, int, bool, bool
        )

    def _first_act(self, row: int, greedy: bool) -> int:
        """An agent that only watches never has to compile this."""
        self._act = self._learning.handle.bind(guided.act, int, bool)
        return int(self._act(row, greedy))

    def __repr__(self) -> str:
        return (
            f"<Agent: {self.method.title}, {self._extent}, "
            f"gamma {self.gamma:g}, {self.steps:,} steps>"
        )

    def act(self, state: Any, mask: Any = None, greedy: bool = False) -> Any:
        """The action to take, among those that `mask` allows; with `greedy`, a best one."""
        row = self._row(state)
        if mask is not None or row in self._masked:
            self._restrict(row, mask, "mask")
        if greedy and self.method.predicts:
            raise InputError(f"{self.method.title} learns state values, so no action is greedy")
        return self._member(self._act(row, greedy))

    def update(
        self,
        state: Any,
        action: Any,
        reward: float,
        next_state: Any,
        terminated: bool = False,
        truncated: bool = False,
        next_action: Any = None,
        next_mask: Any = None,
    ) -> float:
        """Learn from one step, and return its TD error.

        Without `next_mask`, the next state keeps the mask that it was last given. A step that does
        not start where the last one ended begins a new episode, and truncates the old one.
        """
        try:
            finite = math.isfinite(reward)
        except (TypeError, OverflowError):
            finite = False
        if not finite:
            raise InputError(f"reward must be a finite number, not {brief(reward)}")
        if terminated not in _FLAGS or truncated not in _FLAGS:
            raise InputError(
                f"terminated and truncated must be True or False, not {brief(terminated)} and "
                f"{brief(truncated)}"
            )
        number = self._number(action) if action is not None else self._no_action()
        next_number = NO_ACTION if next_action is None or terminated else self._number(next_action)
        if self._rows is None:
            row, next_row = self._points(state, next_state, terminated, next_mask)
        elif terminated:
            row = next_row = self._row(state)
        else:
            row, next_row = self._row(state), self._row(next_state)
            if next_mask is not None:
                if (
                    next_action is not None
                    and not checked_mask("next_mask", next_mask, self._actions.size)[next_number]
                ):
                    raise _illegal(next_state, next_action)
                self._restrict(next_row, next_mask, "next_mask")
        delta = self._update(row, number, reward, next_row, next_number, terminated, truncated)
        return delta if delta == delta else self._attend(state, action, next_state, next_action)

    def value(self, state: Any) -> float:
        """What a state is worth: for action values, the best legal one."""
        row = self._find(state)
        return (
            float(self._learning.layout.initial) if row is None else self._learning.best_value(row)
        )

    def probabilities(self, state: Any, mask: Any = None) -> Floats:
        """The chance of each action, as `act` would choose."""
        learning, n_actions = self._learning, self._actions.size
        allowed = checked_mask("mask", mask, n_actions)
        row = self._find(state)
        if row is None:
            return np.asarray(allowed / allowed.sum())
        before = np.isfinite(learning.learner.legal.penalties.reshape(-1, n_actions)[row])
        learning.set_legal(row, allowed)
        chance = learning.handle.bind(guided.probability, int, int)
        chances = np.array([chance(row, action) for action in range(n_actions)])
        learning.set_legal(row, before)
        return chances

    @property
    def v(self) -> Floats:
        """A copy of each state's value, in the order of `states`."""
        return self._learning.read(len(self._listed)).v

    @property
    def q(self) -> Floats | None:
        """A copy of the action values, masked or not. None if the method learns none."""
        return self._learning.read(len(self._listed)).scores if self.method.learns_q else None

    @property
    def states(self) -> list[Any]:
        """The state of each row. A growing table has them in the order that they were met."""
        return list(self._listed.labels())

    @property
    def weights(self) -> Floats | None:
        """With features, a copy: shape (features, actions), or (features,) for state values."""
        return self._learning.public_weights()

    @property
    def steps(self) -> int:
        return int(self._learning.learner.clock["steps"])

    def save(self, path: PathLike) -> None:
        """Write one file, which `td.load` opens as an agent that goes on just as this one would."""
        from tdkit.experiments.saving import save_agent

        save_agent(self._learning, self._rows, self._spaces, self.seed, path)

    @property
    def _extent(self) -> str:
        return "continuous states" if self._rows is None else f"{len(self._rows):,} states"

    @property
    def _listed(self) -> Rows:
        if self._rows is None:
            raise InputError(UNLISTED)
        return self._rows

    def _find(self, state: Any) -> int | None:
        return self._passing(state) if self._rows is None else self._rows.find(state)

    def _passing(self, state: Any) -> int:
        return self._learning.points.find(state)

    def _points(self, state: Any, next_state: Any, terminated: bool, mask: Any) -> tuple[int, int]:
        """The rows of a continuous step. One that starts afresh first frees the episode before."""
        points = self._learning.points
        if mask is not None:
            raise InputError(_NO_MASKS)
        if not terminated:
            points.find(next_state)  # refuses a bad one before anything has changed
        row = points.find(state)
        if row == points.spare:
            self._learning.handle.bind(guided.cut)()
            row = points.add(state)
        return row, row if terminated else points.add(next_state)

    def _restrict(self, row: int, mask: Any, name: str) -> None:
        if self._rows is None:
            raise InputError(_NO_MASKS)
        if mask is None:
            self._learning.set_legal(row, np.ones(self._actions.size, np.bool_))
            self._masked.discard(row)
        else:
            self._learning.restrict(row, mask, name)
            self._masked.add(row)

    def _no_action(self) -> int:
        if not self.method.predicts or self._learning.layout.off_policy:
            raise InputError(f"{self.method.title} needs the action here, so it cannot be None")
        return NO_ACTION

    def _attend(self, state: Any, action: Any, next_state: Any, next_action: Any) -> float:
        """Do what the kernel asked for in place of returning a TD error."""
        last = self._learning.tree.last
        if last["status"] == DIVERGED:
            raise self._learning.divergence()
        if last["status"] == FULL:
            self._learning.make_room()
            self._bind()
            return float(last["delta"])
        if last["status"] == guided.ILLEGAL_NEXT_ACTION:
            raise _illegal(next_state, next_action)
        raise _illegal(state, action)


def _illegal(state: Any, action: Any) -> InputError:
    return InputError(f"action {brief(action)} cannot be taken in state {brief(state)}")

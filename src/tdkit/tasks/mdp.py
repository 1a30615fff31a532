"""A finite Markov decision process, stored sparsely."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tdkit.tasks import invariants, labels

DEFAULT_GAMMA = 0.99
MOST_EXPLORED = 1_000_000

# One state, a probability for each state, or a mapping from some states to their probabilities.
Start = Hashable | ArrayLike | Mapping[Any, float]


@dataclass(frozen=True)
class Grid:
    """Where states lie on a map: `state = row * columns + column`.

    A cell is S (start), G (goal), H (hole), F (free), # (wall) or C (cliff).

    >>> MDP.from_grid("S#G").grid
    Grid(cells=('S#G',), moves=((0, -1), (1, 0), (0, 1), (-1, 0)))
    """

    cells: tuple[str, ...]
    moves: tuple[tuple[int, int], ...]  # each action's change of row and of column


@dataclass(frozen=True, eq=False, repr=False)
class MDP:
    """States, actions, and every outcome of each pair with its own reward and end flag.

    The outcomes of `(state, action)` are entries `offsets[pair]` to `offsets[pair + 1]` of the
    outcome arrays, where `pair = state * n_actions + action`. A pair with none is illegal. A state
    with no legal action is terminal: every outcome that enters it is terminated, and no episode
    starts there. No outcome has probability 0. All arrays are contiguous and writeable.

    Every constructor takes `start` (a state or a distribution; by default the first state that is
    not terminal), `limit` (steps before an episode is truncated) and `gamma`.

    >>> MDP.from_grid("SFG", limit=10)
    <map: 3 states (1 terminal), 4 actions, starts in state 0, gamma 0.99, limit 10>
    """

    n_states: int
    n_actions: int
    offsets: NDArray[np.int64]
    probability: NDArray[np.float64]
    next_state: NDArray[np.int32]
    reward: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    start: NDArray[np.float64]  # a probability for each state
    noise: NDArray[np.float64] | None = None  # each outcome's reward's standard deviation
    limit: int | None = None
    gamma: float = DEFAULT_GAMMA
    name: str = "MDP"
    initial: float = 0.0  # where estimates start
    state_labels: Sequence[Hashable] | None = None
    action_labels: Sequence[Hashable] | None = None
    grid: Grid | None = None
    presets: Mapping[str, Any] | None = None  # a published task's features, policies and weights

    continuous: ClassVar[bool] = False

    def __post_init__(self) -> None:
        invariants.enforce(self)

    def __repr__(self) -> str:
        terminal, starts = np.count_nonzero(self.terminal), np.flatnonzero(self.start)
        where = self.describe_state(starts[0]) if len(starts) == 1 else f"{len(starts):,} states"
        facts = [
            _counted(self.n_states, "state") + (f" ({terminal:,} terminal)" if terminal else ""),
            _counted(self.n_actions, "action"),
            f"starts in {where}",
            f"gamma {self.gamma:g}",
            *([f"limit {self.limit:,}"] if self.limit else []),
        ]
        return f"<{self.name}: {', '.join(facts)}>"

    @cached_property
    def legal(self) -> NDArray[np.bool_]:
        """Whether each action may be taken in each state, with shape (states, actions)."""
        return (np.diff(self.offsets) > 0).reshape(self.n_states, self.n_actions)

    @cached_property
    def terminal(self) -> NDArray[np.bool_]:
        """Whether each state has no legal action."""
        return np.asarray(np.diff(self.offsets[:: self.n_actions]) == 0)

    @cached_property
    def reachable(self) -> NDArray[np.bool_]:
        """Whether an episode can come to act in each state, given unlimited time."""
        from tdkit.tasks.reach import reachable_states

        return reachable_states(self)

    @cached_property
    def can_end(self) -> bool:
        """Whether any terminated outcome can be reached from the start."""
        acted_in = np.repeat(self.reachable, np.diff(self.offsets[:: self.n_actions]))
        return bool((acted_in & self.terminated).any())

    @cached_property
    def has_free_cycle(self) -> bool:
        """Whether outcomes with no reward and no termination can lead from a state back to it."""
        from tdkit.tasks.cycles import has_free_cycle

        return has_free_cycle(self)

    def describe_state(self, state: int | np.integer[Any]) -> str:
        """Name a state for a message, as in "state 3" or "state 'empty'"."""
        return labels.describe("state", self.state_labels, state)

    def describe_action(self, action: int | np.integer[Any]) -> str:
        """Name an action for a message, as in "action 1" or "action 'wait'"."""
        return labels.describe("action", self.action_labels, action)

    def state_index(self, state: object) -> int:
        """The number of a state, given as its label or as the environment's observation."""
        return self._states.index(state)

    def action_label(self, action: int | np.integer[Any]) -> Hashable:
        """An action in the task's own terms: its label, or else its number."""
        return int(action) if self.action_labels is None else self.action_labels[int(action)]

    @cached_property
    def _states(self) -> labels.States:
        return labels.States(self.n_states, self.state_labels)

    @staticmethod
    def from_outcomes(
        P: Any, *, start: Start = None, limit: int | None = None, gamma: float = DEFAULT_GAMMA
    ) -> "MDP":
        """Build from `P[state][action] = [(probability, next_state, reward, terminated), ...]`.

        An empty or missing list is an illegal action, and a state listed with no outcomes is
        terminal. A fifth item is the standard deviation of Gaussian noise on the reward.

        >>> MDP.from_outcomes([[[(0.5, 0, -1, False), (0.5, 1, 5, True)]], []]).reward
        array([-1.,  5.])
        """
        from tdkit.tasks.outcomes import from_outcomes

        return from_outcomes(P, start=start, limit=limit, gamma=gamma)

    @staticmethod
    def from_arrays(
        P: Any,
        R: Any,
        terminal: ArrayLike = (),
        *,
        noise: Any = None,
        start: Start = None,
        limit: int | None = None,
        gamma: float = DEFAULT_GAMMA,
    ) -> "MDP":
        """Build from `P[s, a, s']`, dense or SciPy sparse of shape (S * A, S).

        `R` is `R[s, a]` or `R[s, a, s']`, and so is `noise`, the rewards' standard deviation.
        Entering a `terminal` state ends the episode. A row of zeros is an illegal action.

        >>> MDP.from_arrays([[[0.5, 0.5]], [[0, 1]]], [[2], [0]], terminal=[1]).terminated
        array([False,  True])
        """
        from tdkit.tasks.arrays import from_arrays

        return from_arrays(P, R, terminal, noise, start=start, limit=limit, gamma=gamma)

    @staticmethod
    def from_function(
        start: Hashable | Mapping[Any, float],
        actions: Iterable[Hashable] | Callable[[Any], Iterable[Hashable]],
        outcomes: Callable[[Any, Any], Iterable[Sequence[Any]]],
        *,
        limit: int | None = None,
        gamma: float = DEFAULT_GAMMA,
        max_states: int = MOST_EXPLORED,
    ) -> "MDP":
        """Build from plain Python over hashable states, by exploring what `start` can reach.

        `actions` is a list, or a function from a state to its legal actions (none if terminal).
        `outcomes(state, action)` gives tuples like those of `from_outcomes`.

        >>> halve = lambda stock, action: [(1, stock // 2, stock, stock == 1)]
        >>> MDP.from_function(4, ["sell"], halve).state_labels
        (4, 2, 1, 0)
        """
        from tdkit.tasks.exploring import from_function

        return from_function(start, actions, outcomes, max_states, limit=limit, gamma=gamma)

    @staticmethod
    def from_gymnasium(
        env: Any, *, start: Start = None, limit: int | None = None, gamma: float = DEFAULT_GAMMA
    ) -> "MDP":
        """Build from a Gymnasium id, environment or factory whose table is the whole truth.

        The start and the limit are by default the environment's own.

        >>> MDP.from_gymnasium("Taxi-v4")
        <Taxi-v4: 500 states, 6 actions, starts in 300 states, gamma 0.99, limit 200>
        """
        from tdkit.tasks.building import adjusted
        from tdkit.tasks.loading import as_model

        return adjusted(as_model(env), start=start, limit=limit, gamma=gamma)

    @staticmethod
    def from_grid(
        text: str | Sequence[str],
        *,
        slip: float = 0.0,
        step_reward: float = 0.0,
        goal_reward: float = 1.0,
        hole_reward: float = 0.0,
        cliff_reward: float = -100.0,
        start: Start = None,
        limit: int | None = None,
        gamma: float = DEFAULT_GAMMA,
    ) -> "MDP":
        """Build from a map of S (start), F (free), G (goal), H (hole), # (wall) and C (cliff).

        The actions are left, down, right and up, and go sideways with probability `slip`. A goal
        or a hole ends the episode. A cliff sends the agent back to the start.

        >>> MDP.from_grid(["SF", "HG"]).terminal
        array([False, False,  True,  True])
        """
        from tdkit.tasks.grids import LAKE_MOVES, Rewards, grid_world, read_cells

        rewards = Rewards(step_reward, goal_reward, hole_reward, cliff_reward)
        grid = Grid(read_cells(text), LAKE_MOVES)
        return grid_world(grid, rewards, slip=slip, start=start, limit=limit, gamma=gamma)

    @staticmethod
    def from_table(
        source: Any, *, start: Start = None, limit: int | None = None, gamma: float = DEFAULT_GAMMA
    ) -> "MDP":
        """Build from a file or frame: state, action, next_state, probability, reward[, terminated].

        Without `terminated`, the states that have no rows of their own are terminal.

        >>> import pandas as pd
        >>> row = dict(state="new", action="use", next_state="worn", probability=1, reward=3)
        >>> MDP.from_table(pd.DataFrame([row])).state_labels
        ('new', 'worn')
        """
        from tdkit.tasks.transitions import from_table

        return from_table(source, start=start, limit=limit, gamma=gamma)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

"""From a table to its rows in order, each with its successor. Unsound logs are refused here."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit.errors import InputError
from tdkit.io.tables import Table
from tdkit.logs import binning, expressions, keys
from tdkit.logs.cells import MISSING, Cells, Coded, named, recoded
from tdkit.logs.ordering import arrangement, times
from tdkit.logs.roles import Roles
from tdkit.logs.steps import ENDED

UNKNOWN = -2  # the successor of a row after which the record stops
_NUMBERS_ONLY = "a column with bins must hold numbers"

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Rows:
    """Every row of a log, sorted by cluster, episode and time."""

    places: NDArray[np.int64] | None  # each row's place in the table; None if it has not moved
    first: Flags  # whether it begins its episode
    time: NDArray[np.int64] | None  # by `order`; read only if some kept row has no successor
    linked: Flags  # whether the next row follows from it
    kept: Flags  # whether `where` keeps it
    used: Flags  # whether it is a step: kept, and with a successor
    state: NDArray[np.int32]
    successor: NDArray[np.int32]  # a state, ENDED or UNKNOWN
    reward: NDArray[np.float64]
    action: NDArray[np.int32] | None
    action_prob: NDArray[np.float64] | None
    cluster: NDArray[np.int32]
    state_keys: pd.DataFrame
    action_keys: pd.DataFrame
    edges: binning.Edges


def read_rows(table: Table, roles: Roles, bins: binning.Bins) -> Rows:
    """The rows of a table whose columns have the completed `roles`."""
    return _Reader(table, roles).rows(bins)


class _Reader:
    def __init__(self, table: Table, roles: Roles) -> None:
        self.roles = roles
        measures = [roles.reward, *filter(None, [roles.action_prob])]
        numbers = (f"coalesce({sql}, 'nan'::DOUBLE)" for sql in table.numbers(*measures))
        computed = dict(zip(["reward", "action_prob"], numbers, strict=False))
        for role in "terminated", "truncated", "where":
            if text := getattr(roles, role):
                plain = table.has(text)
                flag = table.flag(text) if plain else expressions.condition(table, role, text)
                computed[role] = f"coalesce(({flag})::TINYINT, {MISSING})::TINYINT"
        parts = roles.episode, roles.state, roles.next_state, roles.action, roles.order
        names = [name for part in (*parts, roles.cluster) for name in part or ()]
        self.cells = Cells(table, names, **computed)
        episode = self._identities("episode", roles.episode)
        self.count = len(episode)
        if not self.count:
            raise InputError(f"{table.name} has no rows")
        cluster = episode
        if roles.cluster:
            cluster = self._identities("cluster", roles.cluster)
            episode = self._by_cluster(episode, cluster)
        self.places = arrangement(self.cells, episode, roles.order or ())
        self._times = partial(times, self.cells, roles.order or (), episode)
        self.cluster = self._arranged(cluster)
        episode = self._arranged(episode) if roles.cluster else self.cluster
        self.first = np.append(True, episode[1:] != episode[:-1])

    def rows(self, bins: binning.Bins) -> Rows:
        roles = self.roles
        kept = self._flag("where", default=True)
        state, stated, state_keys, edges = self._states(bins, kept)
        kept = self._arranged(kept)
        self._refuse(kept & (state == MISSING), roles.state, "every row needs a state")
        successor, linked = self._successors(state, stated)
        self._require_numeric_successors(kept & (successor == UNKNOWN), edges)
        used = kept & (successor != UNKNOWN)
        reward = self._arranged(self.cells.computed("reward"))
        self._refuse(
            used & ~np.isfinite(reward),
            [roles.reward],
            "a reward must be a plain, finite number, such as -1234.5",
        )
        action, action_prob, action_keys = None, None, pd.DataFrame()
        if roles.action:
            action, action_keys = keys.key_table(
                roles.action, [*map(self.cells.coded, roles.action)]
            )
            action = self._arranged(action)
            self._refuse(used & (action == MISSING), roles.action, "every step needs an action")
        if roles.action_prob:
            action_prob = self._arranged(self.cells.computed("action_prob"))
            impossible = used & ~((action_prob > 0) & (action_prob <= 1))
            self._refuse(impossible, [roles.action_prob], "it must be above 0 and at most 1")
        time = self._arranged(self._times()) if roles.order and (kept & ~used).any() else None
        return Rows(
            *(self.places, self.first, time, linked, kept, used, state, successor, reward),
            *(action, action_prob, self.cluster, state_keys, action_keys, edges),
        )

    def _identities(self, role: str, names: Sequence[str]) -> NDArray[np.int32]:
        codes, _ = keys.combined([self.cells.identities(name) for name in names])
        self.cells.refuse(codes == MISSING, names, f"every row needs its {role}")
        return codes

    def _by_cluster(self, episode: NDArray[Any], cluster: NDArray[Any]) -> NDArray[np.int32]:
        """Episodes numbered again, so that those of a cluster are together."""
        home = np.empty(episode.max() + 1, np.int32)
        home[episode[::-1]] = cluster[::-1]
        self.cells.refuse(
            home[episode] != cluster,
            [*self.roles.episode, *(self.roles.cluster or ())],
            "another row of this episode is in a different cluster, and a cluster must hold "
            "whole episodes",
        )
        return recoded(episode, home.argsort(kind="stable").argsort())

    def _flag(self, role: str, default: bool = False) -> Flags:
        if not (name := getattr(self.roles, role)):
            return np.full(self.count, default)
        flags = self.cells.computed(role)
        self.cells.refuse(flags == MISSING, [name], f"{role} must be true or false, or 1 or 0")
        return flags.view(np.bool_)

    def _states(
        self, bins: binning.Bins, kept: Flags
    ) -> tuple[NDArray[np.int32], NDArray[np.int32] | None, pd.DataFrame, binning.Edges]:
        """Each row's state and stated successor, in one numbering."""
        names = self.roles.state
        own = {name: self.cells.coded(name) for name in names}
        edges = binning.choose_edges(bins, own, kept)
        columns = []
        for position, name in enumerate(names):
            column = own.pop(name)
            if name in edges:
                coded, column = column, binning.binned(column, edges[name])
                self.cells.refuse(kept & _wordy(coded, column), [name], _NUMBERS_ONLY)
            if self.roles.next_state:
                column = keys.joined(column, self._following(position, edges.get(name)))
            columns.append(column)
        codes, state_keys = keys.key_table(names, columns)
        stated = self._arranged(codes[self.count :]) if self.roles.next_state else None
        return self._arranged(codes[: self.count]), stated, state_keys, edges

    def _following(self, position: int, edges: list[float] | None) -> Coded:
        column = self.cells.coded((self.roles.next_state or ())[position])
        return column if edges is None else binning.binned(column, edges)

    def _require_numeric_successors(self, lost: Flags, edges: binning.Edges) -> None:
        """Refuse a row that would be dropped only because its next state fits no bin."""
        for name, following in zip(self.roles.state, self.roles.next_state or (), strict=False):
            if name in edges and lost.any():
                coded = self.cells.coded(following)
                wordy = self._arranged(_wordy(coded, binning.binned(coded, edges[name])))
                self._refuse(lost & wordy, [following], f"{_NUMBERS_ONLY}, or be empty")

    def _successors(
        self, state: NDArray[np.int32], stated: NDArray[np.int32] | None
    ) -> tuple[NDArray[np.int32], Flags]:
        last = np.append(self.first[1:], True)
        terminated, truncated = (self._arranged(self._flag(r)) for r in ("terminated", "truncated"))
        if len(early := np.flatnonzero(terminated & ~last)):
            raise InputError(
                f"{self.cells.name}, {self._named(early[:1] + 1)}: it comes after the termination "
                f"in {self._named(early[:1])}, in the episode where "
                f"{self._quote(early[0], self.roles.episode)}. {self._extent(early)}"
            )
        if self.roles.ends == "terminal":
            terminated = terminated | (last & ~truncated)
        linked = ~(last | truncated)
        successor = np.roll(state, -1)
        np.copyto(successor, MISSING, where=~linked)
        if stated is not None:
            np.copyto(successor, stated, where=successor == MISSING)
            if len(broken := np.flatnonzero((successor != stated) & (stated != MISSING))):
                raise InputError(
                    f"{self.cells.name}, {self._named(broken[:1])}: next_state contradicts the "
                    f"next row. Here {self._quote(broken[0], self.roles.next_state or ())}, but in "
                    f"{self._named(broken[:1] + 1)} {self._quote(broken[0] + 1, self.roles.state)}"
                    f". {self._extent(broken)}"
                )
        np.copyto(successor, UNKNOWN, where=successor == MISSING)
        np.copyto(successor, ENDED, where=terminated)
        return successor, linked

    def _extent(self, rows: NDArray[Any]) -> str:
        others = f"The same goes for {self._named(rows[1:])}. " if len(rows) > 1 else ""
        advice = "is right" if self.roles.order else "is given if rows are not in time order"
        return f"{others}Check that episode names one whole episode, and that order {advice}."

    def _arranged(self, column: NDArray[Any]) -> NDArray[Any]:
        return column if self.places is None else column[self.places]

    def _named(self, rows: NDArray[Any]) -> str:
        return named(rows if self.places is None else self.places[rows])

    def _quote(self, row: int, names: Sequence[str]) -> str:
        return self.cells.quote(row if self.places is None else self.places[row], names)

    def _refuse(self, bad: Flags, names: Sequence[str], expected: str) -> None:
        if bad.any():
            self.cells.refuse(in_table_order(bad, self.places), names, expected)


def _wordy(column: Coded, binned: Coded) -> Flags:
    return np.asarray((column.codes != MISSING) & (binned.codes == MISSING))


def in_table_order(column: NDArray[Any], places: NDArray[np.int64] | None) -> NDArray[Any]:
    """A column of sorted rows, put back as the table has them."""
    if places is None:
        return column
    restored = np.empty_like(column)
    restored[places] = column
    return restored

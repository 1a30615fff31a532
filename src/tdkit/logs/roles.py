"""Which column of a log plays which part."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tdkit import checks
from tdkit.errors import InputError
from tdkit.io import columns

Names = str | Sequence[str] | None

_LISTS = "episode", "state", "action", "order", "next_state", "cluster"
_SINGLES = "reward", "action_prob", "terminated", "where", "truncated"
_REQUIRED = "episode", "state", "reward"


@dataclass(frozen=True)
class Roles:
    """The columns for each part. None is left for the log's header to fill; empty is unused."""

    episode: tuple[str, ...]
    state: tuple[str, ...]
    reward: str
    action: tuple[str, ...] | None = None
    order: tuple[str, ...] | None = None
    next_state: tuple[str, ...] | None = None
    cluster: tuple[str, ...] | None = None
    action_prob: str | None = None
    terminated: str | None = None  # a column or a SQL expression, as is `where`
    where: str | None = None
    truncated: str | None = None
    ends: str | None = None

    @classmethod
    def checked(cls, ends: str | None = None, **given: Names) -> "Roles":
        given |= {role: role for role in _REQUIRED if given.get(role) is None}
        for role in _SINGLES:
            if _is_empty_list(given.get(role)) and role not in _REQUIRED:
                given[role] = ""
            elif not isinstance(given.get(role), str | None):
                raise InputError(f"{role} must be a column's name, not {given[role]!r:.80}")
        lists = {role: _listed(role, given.get(role)) for role in _LISTS}
        if ends is not None:
            checks.choice("ends", ends, ["terminal", "truncated"])
        return cls(**given | lists, ends=ends)  # type: ignore[arg-type]

    @property
    def wanted(self) -> list[str]:
        """The columns that the log must have."""
        listed = [name for role in _LISTS for name in getattr(self, role) or ()]
        return [*listed, self.reward, *filter(None, [self.action_prob])]

    def completed(self, header: Sequence[str]) -> "Roles":
        """With the open parts given to the columns of `header` that are named after them."""
        taken = *self.state, *self.episode, self.reward, *(self.action or ())

        def picked(*names: str) -> tuple[str, ...]:
            found = (name for name in names if columns.matches(name, header))
            return tuple(name for name in found if not columns.matches(name, taken))[:1]

        picks = {role: picked(role) for role in (*_LISTS, *_SINGLES)}
        picks["order"] = picked("order", "step")
        # A column named next_state goes with the one named state, if that is not the state in use.
        if len(self.state) > 1 or picks["state"]:
            picks["next_state"] = ()
        if not (picks["action"] if self.action is None else self.action):
            picks["action_prob"] = ()
        lists = {r: picks[r] for r in _LISTS if getattr(self, r) is None}
        singles = {r: "".join(picks[r]) for r in _SINGLES if getattr(self, r) is None}
        roles = replace(self, **lists, **singles)  # type: ignore[arg-type]
        roles._require_consistent(header)
        return roles

    def _require_consistent(self, header: Sequence[str]) -> None:
        if not self.terminated and self.ends is None:
            raise InputError(
                "the log does not say how its episodes end. Give terminated (a column or a SQL "
                'expression), or ends="terminal" if each last row ends its episode, or '
                'ends="truncated" if the record just stops there.'
            )
        if self.next_state and len(self.next_state) != len(self.state):
            raise InputError(
                f"next_state {list(self.next_state)} must have a column for each of "
                f"state {list(self.state)}"
            )
        if self.action_prob and not self.action:
            raise InputError("action_prob needs action: name the column of actions")
        keys = [header[columns.matches(n, header)[0]] for n in (*self.state, *(self.action or ()))]
        if repeated := [name for name in keys if keys.count(name) > 1]:
            raise InputError(f"column {repeated[0]!r} is named twice in state and action")


def _is_empty_list(names: object) -> bool:
    return isinstance(names, list | tuple) and not names


def _listed(role: str, names: object) -> tuple[str, ...] | None:
    if names is None:
        return None
    listed = [names] if isinstance(names, str) else names
    if (
        not isinstance(listed, list | tuple)
        or not all(isinstance(name, str) for name in listed)
        or (not listed and role in _REQUIRED)
    ):
        raise InputError(f"{role} must be a column's name or a list of them, not {names!r:.80}")
    return tuple(listed)

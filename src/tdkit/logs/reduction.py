"""From a log's rows to the steps that are learned from, the keys they use, and an audit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit.errors import InputError
from tdkit.logs.audit import THIN, Audit
from tdkit.logs.binning import Edges
from tdkit.logs.cells import recoded
from tdkit.logs.censoring import excess_ends
from tdkit.logs.reading import Rows
from tdkit.logs.roles import Roles
from tdkit.logs.steps import ENDED, Steps


@dataclass(frozen=True, eq=False)
class Reduced:
    """All that is kept of a log."""

    name: str
    roles: Roles
    edges: Edges
    steps: Steps
    state_keys: pd.DataFrame
    action_keys: pd.DataFrame
    audit: Audit


def reduce(rows: Rows, name: str, roles: Roles) -> Reduced:
    used = rows.used
    count = int(np.count_nonzero(used))
    if not count:
        raise InputError(
            f"{name} has no step to learn from: no row says where it led, or that it ended"
            if rows.kept.any()
            else f"where={roles.where!r} keeps no row of {name}"
        )

    def of_steps(column: NDArray[Any]) -> NDArray[Any]:
        return column if count == len(used) else column[used]

    continues = used[:-1] & rows.linked[:-1] & used[1:]
    starts = np.flatnonzero(used & np.append(True, ~continues))
    stops = np.flatnonzero(used & np.append(~continues, True))
    reached = rows.successor[stops]
    state = of_steps(rows.state)
    visits = _counts(state, len(rows.state_keys))
    seen = visits > 0
    seen[reached[reached != ENDED]] = True
    action, action_keys = None, rows.action_keys
    if rows.action is not None:
        action = of_steps(rows.action)
        taken = _counts(action, len(action_keys)) > 0
        action, action_keys = _among(action, taken), action_keys[taken].reset_index(drop=True)
    openers = _first_kept(rows)
    opening = np.zeros(len(used), np.bool_)
    opening[openers] = True
    cluster = rows.cluster[starts]
    kept, ended = int(np.count_nonzero(rows.kept)), int(np.count_nonzero(reached == ENDED))
    steps = Steps(
        n_states=int(seen.sum()),
        n_actions=len(action_keys),
        state=_among(state, seen),
        reward=of_steps(rows.reward),
        action=action,
        action_prob=None if rows.action_prob is None else of_steps(rows.action_prob),
        offsets=np.append(0, np.cumsum(stops - starts + 1)),
        reached=_among(reached, seen),
        cluster=np.cumsum(np.append(False, cluster[1:] != cluster[:-1]), dtype=np.int32),
        opens=opening[starts],
        excess=excess_ends(rows)[stops] if kept > count else None,
    )
    audit = Audit(
        rows=len(used),
        steps=count,
        removed=len(used) - kept,
        successor_only=kept - count,
        episodes=len(openers),
        ended=ended,
        cut_off=len(openers) - ended,
        clusters=int(np.count_nonzero(np.diff(rows.cluster[openers]))) + 1,
        states=int(np.count_nonzero(visits)),
        thin_states=int(np.count_nonzero((visits > 0) & (visits < THIN))),
        unseen_successors=int(np.count_nonzero(seen & (visits == 0))),
    )
    state_keys = rows.state_keys[seen].reset_index(drop=True)
    return Reduced(name, roles, rows.edges, steps, state_keys, action_keys, audit)


def _counts(codes: NDArray[np.int32], size: int) -> NDArray[np.int64]:
    counts = np.zeros(size, np.int64)
    np.add.at(counts, codes, 1)  # bincount would first copy the codes to 64 bits
    return counts


def _among(codes: NDArray[np.int32], seen: NDArray[np.bool_]) -> NDArray[np.int32]:
    return recoded(codes, np.cumsum(seen) - 1)


def _first_kept(rows: Rows) -> NDArray[np.intp]:
    """The first row that `where` keeps of each episode."""
    firsts = np.flatnonzero(rows.first)
    if rows.kept.all():
        return firsts
    resumes = np.flatnonzero(rows.kept & (rows.first | ~np.roll(rows.kept, 1)))
    episode = np.searchsorted(firsts, resumes, side="right")
    return resumes[np.diff(episode, prepend=0) > 0]

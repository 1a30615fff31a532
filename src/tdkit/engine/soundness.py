"""Checks that a state read from a file cannot send a kernel outside an array."""

from typing import Any

import numpy as np

from tdkit.engine.free_steps import FreeSteps
from tdkit.engine.guided import Guided
from tdkit.engine.history import History
from tdkit.engine.learner import NO_ACTION, Learner
from tdkit.engine.legal import Legal
from tdkit.engine.linear import Linear, Recent
from tdkit.engine.merged import NO_EXIT, Merged
from tdkit.engine.rules.n_step import Window
from tdkit.engine.rules.planning import REPLAY_CAPACITY, Model, Replay
from tdkit.engine.storage import variables
from tdkit.engine.tape import Tape
from tdkit.engine.trial import Trial
from tdkit.engine.values import NO_LOT, RankedTable, Table
from tdkit.engine.weights import Roster


def is_sound(tree: Any, learner: Learner) -> bool:
    """Whether every part in a tree keeps the promises that its kernels rely on."""
    if not isinstance(tree, tuple):
        return True
    return bool(_keeps_promises(tree, learner)) and all(is_sound(part, learner) for part in tree)


def _within(values: Any, low: int, end: Any) -> bool:
    return bool(np.all((values >= low) & (values < end)))


def _keeps_promises(part: Any, learner: Learner) -> Any:
    n_states, n_actions = len(learner.legal.counts), learner.legal.n_actions
    match part:
        case Legal():
            mask = part.penalties.reshape(-1, part.n_actions) == 0
            fresh = variables(Legal.of(mask))
            same = [np.array_equal(array, fresh[name]) for name, array in variables(part).items()]
            return mask.any(axis=1).all() and all(same)
        case Linear(features=Recent(columns, _, points, _, latest, _)):
            size = len(next(iter(variables(part.weights).values()))) // part.legal.n_actions
            size //= 1 + hasattr(part.weights, "both")
            return (
                _within(part.guesses, 0, part.legal.n_actions)
                and _within(columns, 0, size)
                and _within(latest, -1, len(points) - 1)
            )
        case Table() | Linear():
            return _within(part.guesses, 0, part.legal.n_actions)
        case RankedTable(q, legal, ranks, tied, lots):
            allowed = legal.mask()
            return (
                _within(ranks["ties"], 1, legal.counts + 1)
                and _within(ranks["leader"], 0, legal.n_actions)
                and _within(tied, 0, legal.n_actions)
                and np.isfinite(q).all()
                and _lots_are_legal(allowed, lots.reshape(len(ranks), -1))
                and _ties_are_legal(allowed, tied.reshape(allowed.shape), ranks)
            )
        case Roster(members, listed, tally):
            enrolled = np.sort(members[: tally["size"]])
            return _within(listed, 0, 2) and _same(enrolled, np.flatnonzero(listed), tally["size"])
        case Tape(entries, ends):
            columns = learner.values.legal.n_actions
            live = entries[ends["first"] : ends["end"]]
            goes_on = live["next_action"][~live["terminated"]]
            return (
                0 <= ends["first"] <= ends["end"] <= len(entries)
                and len(live) < len(entries)
                and _within(live["state"], 0, n_states)
                and _within(live["next_state"], 0, n_states)
                and _within(live["action"], 0, columns)
                and _within(goes_on, learner.bootstrap.looks_ahead() - 1, n_actions)
            )
        case Window(tape, split):
            return 0 <= split["older"] <= tape.ends["end"] - tape.ends["first"]
        case Replay(steps, count):
            return (
                (
                    0 <= count["steps"] < len(steps)
                    or len(steps) == REPLAY_CAPACITY <= count["steps"]
                )
                and _within(steps["state"], 0, n_states)
                and _within(steps["next_state"], 0, n_states)
                and _within(steps["action"], 0, n_actions)
            )
        case FreeSteps():
            return _graph_is_sound(part)
        case Merged():
            return (
                _within(part.guesses, 0, n_actions)
                and _within(part.headings, NO_ACTION, n_actions)
                and _within(part.exits, NO_EXIT, len(part.pairs))
            )
        case Model():
            return _model_is_sound(part, n_states)
        case History(bins, _, _, _, cursor):
            span = cursor["width"] * (cursor["bin"] + 1)
            return (
                0 <= cursor["bin"] <= len(bins) and cursor["edge"] == span > cursor["episodes"] >= 0
            )
        case Trial():
            state, action, length = part.paused.item()[:3]
            return 0 <= length < part.limit and _may_go_on(learner, state, action)
        case Guided():
            state, action = part.last.item()[:2]
            return _may_go_on(learner, state, action, any_action=True)
    return True


def _same(one: Any, other: Any, size: int) -> bool:
    return len(one) == size and np.array_equal(one, other)


def _ties_are_legal(allowed: Any, tied: Any, ranks: Any) -> bool:
    unused = np.arange(tied.shape[1]) >= ranks["ties"][:, None]
    leaders = np.take_along_axis(allowed, ranks["leader"][:, None], axis=1)
    return bool((np.take_along_axis(allowed, tied, axis=1) | unused).all() and leaders.all())


def _lots_are_legal(allowed: Any, lots: Any) -> bool:
    states, slots = np.nonzero(lots != NO_LOT)
    actions = lots[states, slots]
    return _within(actions, 0, allowed.shape[1]) and bool(allowed[states, actions].all())


def _may_go_on(learner: Learner, state: int, action: int, any_action: bool = False) -> bool:
    legal = learner.legal
    if not (-1 <= state < len(legal.counts) and -1 <= action < legal.n_actions):
        return False
    return any_action or action == -1 or (state >= 0 and bool(legal.mask()[state, action]))


def _graph_is_sound(graph: FreeSteps) -> bool:
    used, nodes = graph.tally["edges"], graph.nodes
    edges = graph.edges[1:used]
    if not (
        1 <= used <= len(graph.edges)
        and not any(graph.edges[fork][used:].any() for fork in ("even", "odd"))
        and _within(graph.pairs["root"], 0, used)
        and all(_lead_onward(edges[fork], used) for fork in ("even", "odd"))
        and _within(edges["pair"], 0, len(graph.pairs))
        and np.array_equal(edges["state"], edges["pair"] // graph.n_actions)
        and _within(edges["next_state"], 0, len(nodes))
        and _within(nodes["loop"], 0, len(nodes) + 1)
    ):
        return False
    lists = [
        (graph.pairs["first_out"], edges["next_out"], edges["pair"]),
        (nodes["first_in"], edges["next_in"], edges["next_state"]),
    ]
    return all(_lists_are_whole(*parts) for parts in lists)


def _lead_onward(links: Any, used: int) -> bool:
    return bool(np.all((links == 0) | ((links > np.arange(1, used)) & (links < used))))


def _lists_are_whole(heads: Any, links: Any, owners: Any) -> bool:
    """Whether each owner's list runs through just its own entries, from the latest back."""
    latest = np.zeros_like(heads)
    for entry, (link, owner) in enumerate(zip(links.tolist(), owners.tolist(), strict=True), 1):
        if link != latest[owner]:
            return False
        latest[owner] = entry
    return np.array_equal(heads, latest)


def _model_is_sound(model: Model, n_states: int) -> bool:
    states, used = model.used.item()
    outcomes, pairs = model.outcomes[:used], model.pairs.reshape(n_states, -1)
    if not (
        1 <= used < len(model.outcomes)
        and _within(outcomes["link"][1:], 0, np.arange(1, used))  # so every list ends
        and _within(outcomes["next_state"], 0, n_states)
        and _within(outcomes["visits"][1:], 1, 2**56)
        and _within(pairs["head"], 0, used)
    ):
        return False
    totals = [0]
    for visits, link in outcomes[["visits", "link"]][1:].tolist():
        totals.append(visits + totals[link])
    tried = pairs["visits"] > 0
    return (
        np.array_equal(np.array(totals)[pairs["head"]], pairs["visits"])
        and np.array_equal(tried.sum(axis=1), model.tried_counts)
        and _same(np.sort(model.visited[:states]), np.flatnonzero(model.tried_counts), states)
        and _within(model.tried, 0, model.n_actions)
    )

"""A generated log of subscribers, whose true values are known because its model is.

Each month a customer is made an offer, pays, and may cancel. A state's value at gamma 1 is the
margin still to come from a customer who is in it.

>>> log(customers=50).columns[:6].tolist()
['customer', 'month', 'plan', 'usage', 'tenure', 'offer']
"""

import math
from collections.abc import Iterator
from itertools import product
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit import checks
from tdkit.exact import evaluate
from tdkit.experiments.simulating import simulate
from tdkit.tasks import MDP

STATE = ("plan", "usage", "tenure")
NEXT_STATE = tuple(f"next_{name}" for name in STATE)
# What `fit` needs to be told about the log.
COLUMNS: MappingProxyType[str, Any] = MappingProxyType(
    {
        "episode": "customer",
        "order": "month",
        "state": list(STATE),
        "next_state": list(NEXT_STATE),
        "action": "offer",
        "action_prob": "offer_prob",
        "reward": "margin",
        "terminated": "cancelled",
    }
)
MONTHS = 24  # of observation. Customers join evenly throughout.

_PRICE = {"basic": 10.0, "plus": 25.0}
_USAGE = ("idle", "light", "heavy")
_OFFERS = ("none", "coaching", "discount")
_CANCELS = {"idle": 0.24, "light": 0.09, "heavy": 0.04}
_COACHING_COST, _DISCOUNT = 6.0, 0.4
_JOINS = {("basic", "idle"): 0.25, ("basic", "light"): 0.35, ("basic", "heavy"): 0.15}
_JOINS |= {("plus", "idle"): 0.07, ("plus", "light"): 0.1, ("plus", "heavy"): 0.08}


def model() -> MDP:
    """The process behind the log. A state is (plan, usage, tenure)."""
    start = {(*joined, "new"): chance for joined, chance in _JOINS.items()}
    return MDP.from_function(start, _OFFERS, _outcomes, gamma=1)


def logging_policy() -> NDArray[np.float64]:
    """The chance of each offer in each state of the model. Idle customers get more discounts."""
    return np.array(
        [(0.4, 0.2, 0.4) if usage == "idle" else (0.6, 0.2, 0.2) for _, usage, _ in _states()]
    )


def log(customers: int = 20_000, seed: int = 0) -> pd.DataFrame:
    """A row for each customer and month. Those still subscribed at the end are cut off."""
    customers = checks.count("customers", customers)
    steps = simulate(model(), logging_policy(), episodes=customers, seed=seed, limit=MONTHS)
    month = 1 + steps["episode"] % MONTHS + steps["step"]
    steps = steps.assign(month=month)[month <= MONTHS].reset_index(drop=True)
    columns = [
        pd.DataFrame({"customer": steps["episode"] + 1, "month": steps["month"]}),
        pd.DataFrame(steps["state"].tolist(), columns=STATE),
        steps[["action", "action_prob", "reward", "terminated"]].rename(columns=COLUMNS),
        pd.DataFrame(steps["next_state"].tolist(), columns=NEXT_STATE),
    ]
    return pd.concat(columns, axis=1)


def truth() -> pd.DataFrame:
    """Each state's exact value under the logging policy, as `true_value`."""
    exact = evaluate(model(), logging_policy())
    return pd.DataFrame(_states(), columns=STATE).assign(true_value=exact.v)


def true_value(policy: pd.DataFrame) -> float:
    """The exact worth of a new customer under a table with an `offer` for each state.

    States that the table leaves out keep the logging policy.
    """
    mdp, chances = model(), logging_policy()
    for *state, offer in policy[[*STATE, "offer"]].itertuples(index=False):
        chances[mdp.state_index(tuple(state))] = [offer == other for other in _OFFERS]
    return evaluate(mdp, chances).start_value


def _states() -> list[Any]:
    return list(model().state_labels or ())


def _outcomes(state: tuple[str, str, str], offer: str) -> Iterator[tuple[float, Any, float, bool]]:
    """A discount keeps customers for now. Coaching pays later, by raising their usage."""
    plan, usage, tenure = state
    discounted, coached = offer == "discount", offer == "coaching"
    margin = _PRICE[plan] * (1 - _DISCOUNT * discounted) - _COACHING_COST * coached
    cancels = _CANCELS[usage] * (1.5 if tenure == "new" else 1) * (0.7 if discounted else 1)
    yield cancels, state, margin, True

    level, rises = _USAGE.index(usage), 0.4 if coached else 0.08
    usages = [(_USAGE[min(level + 1, 2)], rises), (_USAGE[max(level - 1, 0)], 0.15)]
    usages.append((usage, 1 - rises - 0.15))
    upgrades = 0.05 if usage == "heavy" else 0.0
    plans = [("plus", upgrades), (plan, 1 - upgrades)]
    tenures = [("settled", 0.3), (tenure, 0.7)]
    for changes in product(plans, usages, tenures):
        if chance := (1 - cancels) * math.prod(part for _, part in changes):
            yield chance, tuple(new for new, _ in changes), margin, False

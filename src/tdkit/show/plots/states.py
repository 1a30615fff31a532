"""The panel of values: a map on a grid, and otherwise a point for each state."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from tdkit.methods.method import Floats
from tdkit.show.plots.canvas import COLOURS, MUTED, caption, legend
from tdkit.show.plots.maps import draw_map, map_size
from tdkit.show.values import Values
from tdkit.show.wording import label

_MOST_NAMED = 30
_MOST_POINTS = 20_000


def values_size(values: Values) -> tuple[float, float]:
    return map_size(values.grid) if values.grid else (5.6, 3.9)


def draw_values(axes: Axes, values: Values, exact: Floats | None = None) -> None:
    """Off a grid, learned values are set beside the `exact` ones, or against them if many."""
    if values.grid:
        draw_map(axes, values, values.grid)
        return
    states = values.shown[:: max(1, -(-len(values.shown) // _MOST_POINTS))]
    few, key = len(states) <= _MOST_NAMED, []
    x: Any = np.arange(len(states)) if few else states
    axes.set(xlabel="State" if few else "State index", ylabel="Value")
    if few:
        names = [label(values.state(state)) for state in states.tolist()]
        slant: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
        axes.set_xticks(x, names, parse_math=False, **(slant if len("".join(names)) > 40 else {}))
    if exact is not None and few:
        (rings,) = axes.plot(x, exact[states], "o", color=MUTED, fillstyle="none", markersize=9)
        key.append((rings, "exact"))
    elif exact is not None:
        x = exact[states]
        through = (float(np.nanmean(x)),) * 2
        key.append((axes.axline(through, slope=1, color=MUTED, linewidth=0.8), "exact"))
        axes.set(xlabel="Exact value", ylabel="Learned value")
    groups = _by_action(values, states)
    for colour, (name, chosen) in zip(COLOURS, groups, strict=False):
        style: Any = {"color": colour, "markersize": 5 if few else 2.5, "rasterized": not few}
        key.append((axes.plot(x[chosen], values.v[states[chosen]], "o", **style)[0], name))
    if len(key) > 1:
        legend(axes, key, loc="center left", bbox_to_anchor=(1, 0.5), handletextpad=0.3)
    if len(states) < len(values.shown):
        caption(axes, f"An even sample of {len(states):,} of {len(values.shown):,} states")


def _by_action(values: Values, states: Any) -> list[tuple[str, Any]]:
    """The states that take each action, or all as one if there are too many actions to colour."""
    if values.policy is not None:
        taken = values.policy[states]
        actions, firsts = np.unique(taken, return_index=True)
        if len(actions) <= len(COLOURS):
            return [
                (f"action {label(values.action(int(states[first])))}", taken == action)
                for action, first in zip(actions, firsts, strict=True)
            ]
    return [("learned", slice(None))]

"""The summary of a TD fixed point and a best fit."""

import numpy as np

from tdkit.experiments.projection import Approximation, Projection
from tdkit.show.features import feature_facts
from tdkit.show.summaries.learning import policy_fact
from tdkit.show.summary import Summary
from tdkit.show.wording import number, titled


def title(projection: Projection) -> str:
    return titled("Linear TD's limit on", projection.mdp.name, projection.layout.gamma)


def summary(projection: Projection) -> Summary:
    layout = projection.layout
    facts = [*feature_facts(layout.basis), policy_fact(layout)]
    facts += [fixed_point_fact(projection), best_fact(projection)]
    return Summary(title(projection), facts, notes=instability_notes(projection))


def fixed_point_fact(projection: Projection) -> tuple[str, str]:
    name = f"TD({projection.lam:g})"
    if projection.fixed_point is None:
        return "fixed point", f"{name} has none"
    error = _error(projection.fixed_point, projection)
    return "fixed point", f"error {error}, where {name}'s updates balance"


def best_fact(projection: Projection) -> tuple[str, str]:
    error = _error(projection.best, projection)
    return "best fit", f"error {error}, the least that these features allow"


def instability_notes(projection: Projection) -> list[str]:
    if projection.stable:
        return []
    return [
        f"Plain TD({projection.lam:g}) is unstable here: it diverges however small its step size. "
        "Gradient TD and LSTD do not, but gradient TD can be very slow to reach the fixed point."
    ]


def _error(fit: Approximation, projection: Projection) -> str:
    rounding = 1e-9 * max(np.abs(projection.v).max(), np.abs(fit.weights).max())
    return number(fit.error if fit.error > rounding else 0.0)

"""Prediction methods that stay stable where linear TD can diverge: off-policy, with features."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from tdkit.engine.bootstraps import NextState
from tdkit.engine.learner import Learner
from tdkit.engine.rules.gradient import Corrected
from tdkit.engine.rules.least_squares import LeastSquares
from tdkit.engine.rules.traces import Traces
from tdkit.engine.storage import record
from tdkit.engine.weights import Traced
from tdkit.errors import InputError
from tdkit.methods.assembly import Assembly
from tdkit.methods.basis import Basis
from tdkit.methods.method import LINEAR_STEPS, Layout
from tdkit.methods.prediction import Prediction
from tdkit.methods.schedules import Exponential, PerVisit, Rate

MOST_LSTD_FEATURES = 5000


@dataclass(frozen=True, repr=False)
class GradientTD(Prediction):
    """TDC, or GTD(lambda). A second set of weights v, with step size `beta`, corrects TD's step.

        w += alpha rho (delta x - gamma (x . v) x');  v += beta rho (delta - x . v) x

    >>> GradientTD(alpha=0.005, beta=0.05)
    GradientTD(alpha=0.005, beta=0.05)
    """

    lam: float = 0.0
    beta: float | None = None

    name: ClassVar[str] = "gradient-td"
    title: ClassVar[str] = "Gradient TD"

    def defaults(self, layout: Layout) -> dict[str, Any]:
        square = layout.basis.square * layout.basis.step_scale if layout.basis else 1.0
        fading = max(1 - self.lam, 0.02)
        growth = layout.largest_ratio ** (3 if self.lam else 1)  # a trace multiplies ratios
        beta = float(f"{min(0.25 * fading / (square * growth), 1):.3g}")
        return {"beta": beta, "alpha": PerVisit(0.5, delay=1000, start=beta / 2)}

    def linear_defaults(
        self, layout: Layout, basis: Basis, usual: dict[str, Any]
    ) -> dict[str, Any]:
        # Steps that shrank by visits would weigh states unevenly, and move the fixed point.
        start = usual["alpha"].start
        return {"alpha": Exponential(start, start / 100, LINEAR_STEPS)}

    def learner(self, layout: Layout) -> Learner:
        assert self.beta is not None
        parts = Assembly(self, layout)
        helper = parts.over(Traced.starting_at(np.zeros_like(parts.starting_weights())))
        beta = self.beta * (layout.basis.step_scale if layout.basis else 1.0)
        rule = Corrected(Traces(self.lam, False), helper, beta, record(zv=0.0, zz=0.0))
        return parts.learner(parts.values(traced=True), rule, NextState())


@dataclass(frozen=True, repr=False)
class LSTD(Prediction):
    """The TD(lambda) fixed point of all the steps so far. It has no step size.

        (ridge I + sum of z (x - gamma x')^T) w = ridge w_0 + sum of z R

    A step takes time in proportion to the square of the number of features.

    >>> LSTD(lam=0.4)
    LSTD(lam=0.4)
    """

    alpha: Rate | None = field(default=None, kw_only=True)
    lam: float = 0.0
    ridge: float = 0.001

    name: ClassVar[str] = "lstd"
    title: ClassVar[str] = "LSTD"

    def check(self) -> None:
        if self.alpha is not None:
            raise InputError("LSTD solves for its weights, so it takes no alpha")

    def defaults(self, layout: Layout) -> dict[str, Any]:
        return {}

    def linear_defaults(
        self, layout: Layout, basis: Basis, usual: dict[str, Any]
    ) -> dict[str, Any]:
        return {}

    def learner(self, layout: Layout) -> Learner:
        size = layout.basis.size if layout.basis else layout.n_states
        if size > MOST_LSTD_FEATURES:
            raise InputError(
                f"LSTD takes at most {MOST_LSTD_FEATURES:,} features or states, not {size:,}: "
                "use fewer, or td.GradientTD"
            )
        parts = Assembly(self, layout)
        rule = LeastSquares(
            self.lam, np.eye(size) / self.ridge, *(np.zeros(size) for _ in range(3))
        )
        return parts.learner(parts.values(), rule, NextState())

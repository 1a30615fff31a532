"""Least-squares TD (Sutton and Barto, section 9.8; Boyan, 2002)."""

from typing import NamedTuple

from tdkit.engine.learner import Learner, Step
from tdkit.engine.rules import rule
from tdkit.engine.storage import Floats


@rule
class LeastSquares(NamedTuple):
    """w solves A w = b at every step, where A sums z (x - gamma x')^T and b sums z R.

    The inverse P of A is kept by the Sherman-Morrison formula:

        g = P z / (1 + (x - gamma x') . P z);  w += g delta;  P -= g (x - gamma x')^T P
    """

    lam: float
    inverse: Floats
    z: Floats
    gain: Floats
    row: Floats  # (x - gamma x')^T P

    def update(self, learner: Learner, step: Step) -> float:
        values, inverse, z, gain, row = learner.values, self.inverse, self.z, self.gain, self.row
        delta, size = learner.td_error(step), len(z)
        for i in range(size):
            z[i] *= step.ratio * learner.gamma * self.lam
            row[i] = 0.0
        for k in range(values.active()):
            i, x = values.term(step.state, 0, k)
            z[i] += step.ratio * x
            self.add_row(i, x)
            if not step.terminated:
                i, x = values.term(step.next_state, 0, k)
                self.add_row(i, -learner.gamma * x)
        scale = 1.0
        gain[:] = 0.0
        for j in range(size):
            if z[j] != 0.0:
                scale += row[j] * z[j]
                for i in range(size):
                    gain[i] += inverse[i, j] * z[j]
        for i in range(size):
            share = gain[i] / scale
            values.weights.add(i, share * delta)
            for j in range(size):
                inverse[i, j] -= share * row[j]
        return delta

    def add_row(self, i: int, amount: float) -> None:
        for j in range(len(self.row)):
            self.row[j] += amount * self.inverse[i, j]

    def finish(self, learner: Learner) -> None:
        self.z[:] = 0.0

"""Means with 95% intervals over independent samples."""

from typing import NamedTuple

import numpy as np

from tdkit.methods.method import Floats


class Interval(NamedTuple):
    mean: Floats
    low: Floats
    high: Floats


def mean_interval(samples: Floats) -> Interval:
    """Student's interval along the first axis. NaN samples are left out; one alone has none.

    >>> [round(float(x), 3) for x in mean_interval(np.array([1.0, 2.0, 3.0]))]
    [2.0, -0.484, 4.484]
    """
    from scipy.special import stdtrit

    present = ~np.isnan(samples)
    count = present.sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.where(present, samples, 0.0).sum(axis=0) / count
        squares = (np.where(present, samples - mean, 0.0) ** 2).sum(axis=0)
        half = stdtrit(count - 1, 0.975) * np.sqrt(squares / (count * (count - 1.0)))
    return Interval(mean, mean - half, mean + half)

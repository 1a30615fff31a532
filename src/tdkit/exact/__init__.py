"""Exact answers by dynamic programming. It shares no update code with the learning engine."""

from tdkit.exact.answers import evaluate, solve, start_values
from tdkit.exact.errors import PrecisionWarning, UnboundedError
from tdkit.exact.solution import Solution

__all__ = ["PrecisionWarning", "Solution", "UnboundedError", "evaluate", "solve", "start_values"]

"""From a log to decisions: what another policy would earn, and which policy to try."""

from tdkit.logs.decisions.results import Evaluation, Improvement

__all__ = ["Evaluation", "Improvement"]

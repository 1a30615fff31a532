"""From a log to decisions: what another policy would earn, and which policy to try."""

from tdkit.logs.decisions.evaluation import evaluate
from tdkit.logs.decisions.improvement import improve
from tdkit.logs.decisions.results import Evaluation, Improvement

__all__ = ["Evaluation", "Improvement", "evaluate", "improve"]

"""Where experience comes from: models, Gymnasium environments and built-in tasks."""

from tdkit.tasks.built_in import BUILT_IN
from tdkit.tasks.environment import Environment
from tdkit.tasks.loading import Task, as_model, load
from tdkit.tasks.mdp import MDP, Grid
from tdkit.tasks.policies import policy_probabilities
from tdkit.tasks.simulator import Simulator
from tdkit.tasks.spaces import Indexer, indexer

__all__ = [
    "BUILT_IN",
    "MDP",
    "Environment",
    "Grid",
    "Indexer",
    "Simulator",
    "Task",
    "as_model",
    "indexer",
    "load",
    "policy_probabilities",
]

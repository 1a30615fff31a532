"""The public settings of each method, checked, and turned into the engine's parts."""

from tdkit.methods.catalogue import METHODS, grid
from tdkit.methods.control import (
    ActorCritic,
    DoubleQLearning,
    DynaQ,
    ExpectedSarsa,
    MonteCarloControl,
    QLearning,
    Sarsa,
)
from tdkit.methods.method import Layout, Method
from tdkit.methods.own import Rule
from tdkit.methods.prediction import TD, LambdaReturn, MonteCarlo
from tdkit.methods.schedules import Exponential, Linear, PerVisit

__all__ = [
    "METHODS",
    "TD",
    "ActorCritic",
    "DoubleQLearning",
    "DynaQ",
    "ExpectedSarsa",
    "Exponential",
    "LambdaReturn",
    "Layout",
    "Linear",
    "Method",
    "MonteCarlo",
    "MonteCarloControl",
    "PerVisit",
    "QLearning",
    "Rule",
    "Sarsa",
    "grid",
]

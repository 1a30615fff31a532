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
from tdkit.methods.features import Bins, Fourier, TileCoding
from tdkit.methods.method import Layout, Method
from tdkit.methods.own import Rule
from tdkit.methods.prediction import TD, LambdaReturn, MonteCarlo
from tdkit.methods.schedules import Exponential, Linear, PerVisit
from tdkit.methods.stable import LSTD, GradientTD

__all__ = [
    "LSTD",
    "METHODS",
    "TD",
    "ActorCritic",
    "Bins",
    "DoubleQLearning",
    "DynaQ",
    "ExpectedSarsa",
    "Exponential",
    "Fourier",
    "GradientTD",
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
    "TileCoding",
    "grid",
]

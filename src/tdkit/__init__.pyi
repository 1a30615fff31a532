from .errors import DivergenceError as DivergenceError
from .errors import InputError as InputError
from .exact import PrecisionWarning as PrecisionWarning
from .exact import Solution as Solution
from .exact import UnboundedError as UnboundedError
from .exact import evaluate as evaluate
from .exact import solve as solve
from .tasks.mdp import MDP as MDP

from .errors import DivergenceError as DivergenceError
from .errors import InputError as InputError
from .tasks.mdp import MDP as MDP

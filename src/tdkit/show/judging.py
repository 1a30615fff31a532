"""What a run with features is judged by, where that is quick enough to work out for a summary."""

from contextlib import suppress
from weakref import WeakKeyDictionary

from tdkit.errors import InputError
from tdkit.experiments.projection import Projection, projected
from tdkit.experiments.run import Run
from tdkit.experiments.score import Score
from tdkit.experiments.setup import EPISODE_CAP

_EPISODES, _FEWEST_EPISODES = 100, 5
_COMPILED_STEPS, _PYTHON_STEPS = 2_000_000, 50_000  # that scoring may take at worst
_MOST_STATES, _MOST_WORK = 5000, 10**9  # the second is states x features^2
_scores: WeakKeyDictionary[Run, Score] = WeakKeyDictionary()


def greedy_score(run: Run) -> Score | None:
    """Continuous control has no gap, so its policy is played, once for each run."""
    steps = _COMPILED_STEPS if run.compiled else _PYTHON_STEPS
    episodes = min(steps // (run.limit or EPISODE_CAP), _EPISODES)
    wanted = run.continuous and not run.method.predicts and not run.interrupted
    if wanted and run.setup.runnable and episodes >= _FEWEST_EPISODES and run not in _scores:
        with suppress(InputError):  # a failing environment must not hide what was learned
            _scores[run] = run.score(episodes)
    return _scores.get(run)


def projection_of(run: Run) -> Projection | None:
    basis, states, answers = run.setup.layout.basis, run.setup.layout.n_states, run.answers
    if not (basis and answers and run.method.predicts) or run.error is None:
        return None
    if states > _MOST_STATES or states * basis.size**2 > _MOST_WORK:
        return None
    with suppress(InputError):
        return projected(answers, run.method.settings().get("lam", 1.0))
    return None


def seeks_fixed_point(run: Run) -> bool:
    """n-step returns, replacing traces and Monte Carlo's weighting settle at other points."""
    settings = run.method.settings()
    return "lam" in settings and settings.get("n", 1) == 1 and settings.get("trace") != "replacing"

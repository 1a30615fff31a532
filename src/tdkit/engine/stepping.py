"""Kernels for a loop that steps an environment in Python.

Each returns the action to take next, or else `~status`, which is negative.
"""

from tdkit.compiler import brief_kernel
from tdkit.compiler.handles import Handle, held
from tdkit.engine.learner import NO_ACTION
from tdkit.engine.trial import DIVERGED, NO_STATE, PAUSED, Episode, Trial

STRETCH = 256  # steps between chances to report progress


@brief_kernel
def proceed(handle: Handle[Trial], start: int) -> int:
    """Go on with the paused episode, or begin a new one from the state `start`."""
    trial = held(handle)
    if start != NO_STATE:
        trial.keep_episode(Episode(start, NO_ACTION, 0, 0.0, 0.0))
    trial.history.make_room()
    if trial.paused.action == NO_ACTION:
        trial.paused.action = trial.learner.act(trial.paused.state)
    return int(trial.paused.action)


@brief_kernel
def observe(
    handle: Handle[Trial], reward: float, next_state: int, terminated: bool, truncated: bool
) -> int:
    """Learn from what the last action did."""
    trial = held(handle)
    episode = trial.recall_episode()
    episode, diverged = trial.observe(episode, episode.action, reward, next_state, terminated)
    if diverged:
        return ~DIVERGED
    if terminated or truncated or episode.length == trial.limit:
        episode = trial.end(episode, terminated)
    trial.keep_episode(episode)
    status = trial.take_stock()
    if status != PAUSED or episode.state == NO_STATE or episode.length % STRETCH == 0:
        return ~status
    trial.history.make_room()
    trial.paused.action = trial.next_action(episode)
    return int(trial.paused.action)


@brief_kernel
def abandon(handle: Handle[Trial]) -> None:
    """Truncate the paused episode, because its environment cannot go on from there."""
    trial = held(handle)
    episode = trial.recall_episode()
    if episode.length:
        trial.history.make_room()
        trial.end(episode, False)
        trial.take_stock()
    trial.keep_episode(Episode(NO_STATE, NO_ACTION, 0, 0.0, 0.0))

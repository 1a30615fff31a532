"""Opening a saved file, whichever kind of result it holds."""

from typing import Any

from tdkit import tasks
from tdkit.io.archives import Refusal, damage_named, read_archive
from tdkit.io.files import PathLike


def load(path: PathLike, *, task: Any = None, features: Any = None) -> Any:
    """Open a saved `Run`, `Agent` or `Fit`. No code is read from the file, or run because of it.

    A model is in the file, and a Gymnasium id is made again. To resume or score a run on an
    environment object or a simulator, pass it as `task`. A function that gave continuous states
    their features must be passed as `features`.

    >>> import tempfile, tdkit as td
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     td.train("cliff", steps=100).save(f"{folder}/cliff.tdkit")
    ...     td.load(f"{folder}/cliff.tdkit").steps
    100
    """
    # Each kind is imported on demand, as a run needs no pandas and a fit no learning engine.
    archive = read_archive(path)
    given = None if task is None else tasks.load(task)
    with damage_named(path):
        if archive.header["kind"] != "fit":
            from tdkit.experiments.saving import recall

            return recall(archive, given, features)
        if given is not None:
            raise Refusal("it holds a fit, which has no task")
        from tdkit.logs.saving import recall_fit

        return recall_fit(archive)

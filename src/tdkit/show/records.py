"""Studies, tasks and methods as strict JSON. What is not finite is null."""

import dataclasses
import math
import platform
import re
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from tdkit.show.features import features_record

if TYPE_CHECKING:
    from tdkit.experiments.scoring import Answers
    from tdkit.experiments.study import Study
    from tdkit.methods import Method
    from tdkit.tasks import Task

Record = dict[str, Any]

_PACKAGES = ("tdkit", "numpy", "scipy", "numba", "gymnasium")


def study_record(study: "Study") -> Record:
    ranking, fresh = study.ranking, study.confirmation
    return strict_record(
        _design(study)
        | {"optimum": optimum_of(study.answers) if study.gaps else None}
        | {"best": ranking.best if ranking else None}
        | {"ranked_by": ranking.measure if ranking else None}
        | {"confirmation": dataclasses.asdict(fresh) if fresh else None}
        | {"summary": study.summary.reset_index().to_dict("records")}
    )


def settings_record(study: "Study") -> Record:
    """What it takes to repeat a study, apart from the task's own file or code."""
    layouts = [setup.layout for setup in study.setups.values() if setup.method.predicts]
    layout = layouts[0] if layouts else study.setup.layout
    uniform = "uniform" if layout.off_policy else None
    return strict_record(
        _design(study)
        | {"features": features_record(layout.basis, whole=True)}
        | {"policy": layout.policy, "initial": layout.initial}
        | {"behaviour": uniform if layout.behaviour is None else layout.behaviour}
        | {"start": _start(study), "versions": versions()}
    )


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


def task_record(task: "Task", compiled: bool) -> Record:
    reason = None if compiled else getattr(task, "reason", None)
    return {"task": task.name, "compiled": compiled, "compiled_reason": reason}


def method_record(method: "Method") -> Record:
    settings = {name: _setting(value) for name, value in method.settings().items()}
    return {"method": method.name, "settings": settings}


def optimum_of(answers: "Answers | None") -> float | None:
    return answers.optimum.start_value if answers and answers.optimum else None


def strict_record(record: Record) -> Record:
    return {str(name): _strict(value) for name, value in record.items()}


def _strict(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return strict_record(value)
    if isinstance(value, list | tuple | range):
        return [_strict(item) for item in value]
    return value if value is None or isinstance(value, int | str) else str(value)


def _design(study: "Study") -> Record:
    return (
        task_record(study.task, study.setup.compiled)
        | {"gamma": study.gamma, "seed": study.setup.seed, "limit": study.setup.limit}
        | {"features": features_record(study.setup.layout.basis)}
        | {"runs": study.runs, **dataclasses.asdict(study.budget)}
        | {"interrupted": study.interrupted}
        | {"methods": {name: method_record(method) for name, method in study.methods.items()}}
    )


def _start(study: "Study") -> dict[int, float] | None:
    model = study.setup.model
    return {int(s): model.start[s] for s in np.flatnonzero(model.start)} if model else None


def _setting(value: object) -> object:
    """A schedule goes by its class's name, spelt as on the command line."""
    if not dataclasses.is_dataclass(value):
        return value
    return {"schedule": re.sub(r"\B(?=[A-Z])", "-", type(value).__name__).lower(), **vars(value)}

"""Results as strict JSON, under their own members' names. What is not finite is null."""

import dataclasses
import math
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from tdkit.cli.findings import Findings
    from tdkit.exact import Solution
    from tdkit.experiments.run import Run
    from tdkit.experiments.scoring import Answers
    from tdkit.experiments.study import Study
    from tdkit.methods import Method
    from tdkit.tasks import Task

Record = dict[str, Any]


def run_record(run: "Run") -> Record:
    from tdkit.show.summaries.run import gap_reason

    members = "gamma seed limit steps episodes truncations interrupted gap error states v policy"
    return _strict_record(
        _task(run.task, run.compiled)
        | _method(run.method)
        | {"optimum": None if run.method.predicts else _optimum(run.answers)}
        | {"gap_reason": gap_reason(run)}
        | {member: getattr(run, member) for member in members.split()}
        | {"action_labels": getattr(run.task, "action_labels", None)}
    )


def study_record(study: "Study") -> Record:
    return _strict_record(
        _task(study.task, study.setup.compiled)
        | {"gamma": study.gamma, "seed": study.setup.seed, "limit": study.setup.limit}
        | {"runs": study.runs, **dataclasses.asdict(study.budget)}
        | {"interrupted": study.interrupted}
        | {"optimum": _optimum(study.answers) if study.gaps else None}
        | {"methods": {name: _method(method) for name, method in study.methods.items()}}
        | {"summary": study.summary.reset_index().to_dict("records")}
    )


def solution_record(solution: "Solution") -> Record:
    members = "gamma optimal start_value error_bound states v policy"
    return _strict_record(
        {"task": solution.mdp.name}
        | {member: getattr(solution, member) for member in members.split()}
        | {"action_labels": solution.mdp.action_labels}
    )


def fit_record(found: "Findings") -> Record:
    members = "name gamma horizon lam shrinkage audit validation table"
    asked = "action_table predictions evaluation improvement"
    record = {member: getattr(found.fit, member) for member in members.split()}
    record |= {name: part for name in asked.split() if (part := getattr(found, name)) is not None}
    record = {name: _unpacked(part) for name, part in record.items()}
    if record["validation"]:
        record["validation"]["disagree"] = found.fit.validation.disagree
    return _strict_record(record)


def _unpacked(part: Any) -> Any:
    """A frame as its rows, and a dataclass as its fields."""
    if hasattr(part, "columns"):
        return part.astype(object).where(part.notna(), None).to_dict("records")
    if dataclasses.is_dataclass(part):
        return {one.name: _unpacked(getattr(part, one.name)) for one in dataclasses.fields(part)}
    return part


def _task(task: "Task", compiled: bool) -> Record:
    reason = None if compiled else getattr(task, "reason", None)
    return {"task": task.name, "compiled": compiled, "compiled_reason": reason}


def _method(method: "Method") -> Record:
    from tdkit.cli.spelling import SCHEDULES

    names = {kind: name for name, kind in SCHEDULES.items()}
    settings = {
        name: {"schedule": names[type(value)], **vars(value)} if type(value) in names else value
        for name, value in method.settings().items()
    }
    return {"method": method.name, "settings": settings}


def _optimum(answers: "Answers | None") -> float | None:
    return answers.optimum.start_value if answers and answers.optimum else None


def _strict_record(record: Record) -> Record:
    return {str(name): _strict(value) for name, value in record.items()}


def _strict(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return _strict_record(value)
    if isinstance(value, list | tuple | range):
        return [_strict(item) for item in value]
    return value if value is None or isinstance(value, int | str) else str(value)

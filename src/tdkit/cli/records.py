"""Results as strict JSON, under their own members' names. What is not finite is null."""

import dataclasses
from typing import TYPE_CHECKING, Any

from tdkit.show.features import features_record
from tdkit.show.records import Record, method_record, optimum_of, strict_record, task_record
from tdkit.show.records import study_record as study_record

if TYPE_CHECKING:
    from tdkit.cli.findings import Findings
    from tdkit.exact import Solution
    from tdkit.experiments.run import Run


def run_record(run: "Run") -> Record:
    from tdkit.show import judging
    from tdkit.show.summaries.run import gap_reason

    members = "gamma seed limit steps episodes truncations interrupted gap error weights"
    by_state = "states", "v", "policy"
    limit = judging.projection_of(run)
    fixed_point = limit.fixed_point if limit and judging.seeks_fixed_point(run) else None
    return strict_record(
        task_record(run.task, run.compiled)
        | method_record(run.method)
        | {"optimum": None if run.method.predicts else optimum_of(run.answers)}
        | {"gap_reason": gap_reason(run)}
        | {member: getattr(run, member) for member in members.split()}
        | {member: None if run.continuous else getattr(run, member) for member in by_state}
        | {"features": features_record(run.setup.layout.basis)}
        | {"score": _unpacked(judging.greedy_score(run))}
        | {"fixed_point": fixed_point and fixed_point._asdict()}
        | {"best": limit and limit.best._asdict()}
        | {"action_labels": getattr(run.task, "action_labels", None)}
    )


def solution_record(solution: "Solution") -> Record:
    members = "gamma optimal start_value error_bound states v policy"
    return strict_record(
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
    if validation := found.fit.validation:
        record["validation"]["disagree"] = validation.disagree
    return strict_record(record)


def _unpacked(part: Any) -> Any:
    """A frame as its rows, and a dataclass as its fields."""
    if hasattr(part, "columns"):
        return part.astype(object).where(part.notna(), None).to_dict("records")
    if dataclasses.is_dataclass(part):
        return {one.name: _unpacked(getattr(part, one.name)) for one in dataclasses.fields(part)}
    return part

"""The summary of a study: a row for each method."""

import re
from collections.abc import Iterator
from typing import Any

from tdkit.experiments.study import FINAL_SHARE, Study
from tdkit.show.measures import leading
from tdkit.show.summaries import learning
from tdkit.show.summary import Summary, Table
from tdkit.show.wording import counted, estimate, label, number, share, titled

_MOST_ROWS, _MOST_SPELT_OUT = 20, 6


def title(study: Study) -> str:
    return titled(f"{counted(len(study.setups), 'method')} on", study.task.name, study.gamma)


def summary(study: Study) -> Summary:
    budget = f"{counted(study.runs, 'run')} of {counted(study.budget.size, study.unit)}"
    facts = [
        learning.task_fact(study.task),
        *(("" if at else "methods", phrase) for at, phrase in enumerate(_methods(study))),
        ("budget", f"{budget}, seed {study.setup.seed}"),
    ]
    predicting = [setup for setup in study.setups.values() if setup.method.predicts]
    if predicting:
        facts.append(learning.policy_fact(predicting[0].layout))
    measures = _measures(study)
    notes = [*_meanings(study, measures), *_mishaps(study)]
    return Summary(title(study), facts, _table(study, measures), notes)


def _methods(study: Study) -> Iterator[str]:
    """Each method's settings or, of a grid or of many, those that its members share."""
    groups: dict[str, list[dict[str, Any]]] = {}
    for name, method in study.methods.items():
        key = method.title
        if len(study.methods) <= _MOST_SPELT_OUT and not re.match(rf"{re.escape(key)} \w+=", name):
            key = label(name) if method.title in name else f"{label(name)} ({method.title})"
        groups.setdefault(key, []).append(learning.settings_in_use(method))
    for key, members in groups.items():
        names = dict.fromkeys(name for member in members for name in member)
        yield learning.method_phrase(
            key,
            {
                name: members[0][name]
                if all(member.get(name) == members[0].get(name) for member in members)
                else "varies"
                for name in names
            },
        )


def _measures(study: Study) -> list[str]:
    # Where only values are learned, the returns are the given policy's and say nothing of a method.
    measures = ["return", "final_return"] if len(study.errors) < len(study.blocks) else []
    measures += ["error", "final_error"] if study.errors else []
    return measures + (["gap"] if study.gaps and study.answers and study.answers.optimum else [])


def _table(study: Study, measures: list[str]) -> Table:
    names = leading(study, _MOST_ROWS)
    rows = study.summary.loc[names]
    columns = {"method": [label(name) for name in names]}
    if study.interrupted:
        columns["runs"] = [f"{count:,}" for count in rows["runs"]]
    for measure in measures:
        columns[measure] = list(map(estimate, rows[measure], rows[f"{measure}_high"]))
    if "never_ends" in rows and rows["never_ends"].any():
        columns["never_ends"] = [share(part) for part in rows["never_ends"].fillna(0)]
    for tally in "diverged", "truncations":
        if rows[tally].any():
            columns[tally] = [f"{count:,}" for count in rows[tally]]
    caption = "Means over runs, with 95% intervals" if study.runs > 1 else "One run: no intervals"
    if len(names) < len(study.summary):
        caption += (
            f": the best {len(names)} of {len(study.summary):,} (.summary and --out give all)"
        )
    header = [name.replace("_", " ") for name in columns]
    return Table(caption, header, list(zip(*columns.values(), strict=True)))


def _meanings(study: Study, measures: list[str]) -> Iterator[str]:
    if "return" in measures:
        yield (
            "Returns are per episode, while learning; the final one is over the last "
            f"{share(FINAL_SHARE)} of a run."
        )
    if "error" in measures:
        yield "Errors are RMS from the exact values: the mean over a run, and the one at its end."
    if study.answers is None:
        yield "Gaps and errors are unknown: the task has no exact model."
    elif "gap" in measures:
        best = number(study.answers.optimum.start_value, 6)
        yield f"The gap is how far the last greedy policy is below the optimal start value, {best}."
    elif not study.errors:
        yield f"Gaps and errors are unknown: {learning.UNBOUNDED}."


def _mishaps(study: Study) -> Iterator[str]:
    rows = study.summary
    if "never_ends" in rows and rows["never_ends"].any():
        yield "A greedy policy that never ends has an infinite gap, which the mean leaves out."
    if diverged := int(rows["diverged"].sum()):
        yield (
            f"{diverged:,} of {counted(int(rows['runs'].sum()), 'run')} diverged. The means leave "
            "them out; a lower alpha is the usual cure."
        )
    yield from learning.truncation_notes(
        int(rows["truncations"].sum()),
        sum(int(study.totals(name)["episodes"].sum()) for name in study.blocks),
        study.setup.limit,
        [study.setups[name].method for name in rows.index[rows["truncations"] > 0]],
    )
    if study.interrupted:
        wanted = counted(study.runs * len(study.setups), "run")
        yield f"Interrupted: only {int(rows['runs'].sum()):,} of {wanted} had finished."

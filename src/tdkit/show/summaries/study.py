"""The summary of a study: a row for each method."""

import re
from collections.abc import Iterator
from typing import Any

from tdkit.experiments.study import FINAL_SHARE, Study
from tdkit.show.features import feature_facts
from tdkit.show.frames import MOST_IN_REPORT
from tdkit.show.measures import leading
from tdkit.show.records import versions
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
        *feature_facts(study.setup.layout.basis),
        *(("" if at else "methods", phrase) for at, phrase in enumerate(_methods(study))),
        ("budget", f"{budget}, seed {study.setup.seed}"),
    ]
    predicting = [setup for setup in study.setups.values() if setup.method.predicts]
    if predicting:
        facts.append(learning.policy_fact(predicting[0].layout))
    facts += _verdict(study)
    measures = _measures(study)
    notes = [*_meanings(study, measures), *_mishaps(study)]
    return Summary(title(study), facts, _table(study, measures, _MOST_ROWS), notes)


def in_full(study: Study) -> list[Summary]:
    sections = [summary(study)]
    if len(study.blocks) > _MOST_ROWS:
        sections.append(Summary("All methods", (), _table(study, _measures(study), MOST_IN_REPORT)))
    return [*sections, Summary("Versions", list(versions().items()))]


def _verdict(study: Study) -> Iterator[tuple[str, str]]:
    if not (ranking := study.ranking):
        return
    measure, row = ranking.measure, study.summary.loc[[ranking.best]].to_dict("records")[0]
    score = estimate(row[measure], row[f"{measure}_high"])
    yield "best", f"{label(ranking.best)}, with {measure} {score}{_lost(row['diverged'])}"
    if fresh := study.confirmation:
        score = estimate(fresh.mean, fresh.high)
        yield "", f"on {counted(fresh.runs, 'fresh run')}, {score}{_lost(fresh.diverged)}"
    rivals, others = len(ranking.tied) - 1, len(ranking.order) - 1
    if study.runs == 1:
        yield "", "one run cannot tell methods apart"
    elif rivals:
        yield "", f"{rivals:,} of {counted(others, 'other')} cannot be told from it (marked =)"
    else:
        yield "", f"clearly ahead of {'the other' if others == 1 else 'all the others'}"


def _lost(diverged: int) -> str:
    return f", apart from {counted(diverged, 'run')} that diverged" if diverged else ""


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
    measures += ["length"] if study.ranking and study.ranking.measure == "length" else []
    measures += ["error", "final_error"] if study.errors else []
    return measures + (["gap"] if study.gaps and study.answers and study.answers.optimum else [])


def _table(study: Study, measures: list[str], most: int) -> Table:
    names = leading(study, most)
    rows = study.summary.loc[names]
    columns = {"method": [label(name) for name in names]}
    if study.ranking and (study.ranking.order[2:] or study.ranking.tied[1:]):
        marks = ["= " if tied and rank > 1 else "" for rank, tied in rows[["rank", "tied"]].values]
        columns["rank"] = [mark + number(r) for mark, r in zip(marks, rows["rank"], strict=True)]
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
    if "length" in measures:
        yield "Every episode had the same return, so methods are ranked by steps per episode."
    if study.ranking and study.runs > 1:
        how = "their means" if study.interrupted else "differences between paired runs"
        several = ", allowing for how many there are" if study.ranking.order[2:] else ""
        yield f"Methods are told from the best by {how}, at 95%{several}."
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
            "them out, so a method with more of them ranks lower. A lower alpha is the usual cure."
        )
        if study.setup.layout.basis and study.setup.layout.off_policy:
            yield "Off-policy with features, TD can diverge at any alpha: use gradient TD or LSTD."
    yield from learning.truncation_notes(
        int(rows["truncations"].sum()),
        sum(int(study.totals(name)["episodes"].sum()) for name in study.blocks),
        study.setup.limit,
        [study.setups[name].method for name in rows.index[rows["truncations"] > 0]],
    )
    if study.interrupted:
        wanted = counted(study.runs * len(study.setups), "run")
        yield f"Interrupted: only {int(rows['runs'].sum()):,} of {wanted} had finished."

"""The summary of one run."""

import math

from tdkit.experiments.run import Run
from tdkit.experiments.study import FINAL_SHARE
from tdkit.show.summaries import learning
from tdkit.show.summaries.states import states_table
from tdkit.show.summary import Summary
from tdkit.show.values import Values
from tdkit.show.wording import counted, number, share, titled


def title(run: Run) -> str:
    return titled(f"{run.method.title} on", run.task.name, run.gamma)


def summary(run: Run) -> Summary:
    budget = f"{counted(run.steps, 'step')}, {counted(run.episodes, 'episode')}, seed {run.seed}"
    facts = [
        learning.task_fact(run.task),
        ("method", learning.method_phrase(run.method.title, learning.settings_in_use(run.method))),
        ("budget", budget),
    ]
    if run.method.predicts:
        facts += [learning.policy_fact(run.answers.layout)] if run.answers else []
        facts.append(("error", _error(run)))
    else:
        facts += [("return", _final_return(run))] if run.episodes else []
        facts.append(("gap", _gap(run)))
    notes = learning.truncation_notes(run.truncations, run.episodes, run.limit, [run.method])
    if run.interrupted:
        notes.append("Interrupted before the end of its budget: this is what was learned by then.")
    return Summary(title(run), facts, states_table(Values.of_run(run), "Greedy policy"), notes)


def gap_reason(run: Run) -> str | None:
    """Why the gap is not a finite number, if it is not."""
    if run.method.predicts:
        return "prediction learns no policy"
    if run.gap is None:
        return _why_unknown(run)
    return (
        "the greedy policy may never end, at a cost with no bound" if math.isinf(run.gap) else None
    )


def _why_unknown(run: Run) -> str:
    return learning.UNBOUNDED if run.answers else "the task has no exact model"


def _gap(run: Run) -> str:
    if run.gap is None or run.answers is None:
        return f"unknown: {gap_reason(run)}"
    best = run.answers.optimum.start_value
    optimum = f"the optimal start value, {number(best, 6)}"
    if math.isinf(run.gap):
        return f"infinite from {optimum}: {gap_reason(run)}"
    if run.gap == 0:
        return f"0: the greedy policy attains {optimum}"
    relative = f" ({share(run.gap / abs(best))})" if best else ""
    return f"{number(run.gap)}{relative} below {optimum}"


def _error(run: Run) -> str:
    if run.error is None:
        return f"unknown: {_why_unknown(run)}"
    return f"{number(run.error)} (RMS, from the exact values)"


def _final_return(run: Run) -> str:
    bins = max(1, round(FINAL_SHARE * len(run.returns)))
    episodes = run.episodes - (len(run.returns) - bins) * run.bin_size
    mean = number(run.returns[-bins:].mean())
    return f"{mean} over the last {counted(episodes, 'episode')}, while exploring"

"""The summary of one run."""

import math

from tdkit.experiments.run import Run
from tdkit.experiments.study import FINAL_SHARE
from tdkit.show import judging
from tdkit.show.features import feature_facts
from tdkit.show.summaries import learning, projection
from tdkit.show.summaries.states import states_table
from tdkit.show.summary import Summary
from tdkit.show.values import Values
from tdkit.show.wording import counted, interval, number, share, titled


def title(run: Run) -> str:
    return titled(f"{run.method.title} on", run.task.name, run.gamma)


def summary(run: Run) -> Summary:
    budget = f"{counted(run.steps, 'step')}, {counted(run.episodes, 'episode')}, seed {run.seed}"
    facts = [
        learning.task_fact(run.task),
        *feature_facts(run.setup.layout.basis),
        ("method", learning.method_phrase(run.method.title, learning.settings_in_use(run.method))),
        ("budget", budget),
    ]
    notes = learning.truncation_notes(run.truncations, run.episodes, run.limit, [run.method])
    if run.method.predicts:
        facts += [learning.policy_fact(run.answers.layout)] if run.answers else []
        facts.append(("error", _error(run)))
        if limit := judging.projection_of(run):
            if judging.seeks_fixed_point(run):
                facts.append(projection.fixed_point_fact(limit))
                notes += projection.instability_notes(limit)
            facts.append(projection.best_fact(limit))
    else:
        facts += [("return", _final_return(run))] if run.episodes else []
        facts.append(("score", _score(run)) if run.continuous else ("gap", _gap(run)))
    if run.interrupted:
        notes.append("Interrupted before the end of its budget: this is what was learned by then.")
    table = None if run.continuous else states_table(Values.of_run(run), "Greedy policy")
    return Summary(title(run), facts, table, notes)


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


def _score(run: Run) -> str:
    if (score := judging.greedy_score(run)) is None:
        return "not measured: .score() plays the greedy policy"
    cut = f", {score.truncations:,} of them truncated" if score.truncations else ""
    played = counted(score.episodes, "fresh episode")
    return f"{interval(score.mean, score.low, score.high)}, greedily over {played}{cut}"


def _error(run: Run) -> str:
    if run.error is None:
        return f"unknown: {_why_unknown(run)}"
    return f"{number(run.error)} (RMS, from the exact values)"


def _final_return(run: Run) -> str:
    bins = max(1, round(FINAL_SHARE * len(run.returns)))
    episodes = run.episodes - (len(run.returns) - bins) * run.bin_size
    mean = number(run.returns[-bins:].mean())
    return f"{mean} over the last {counted(episodes, 'episode')}, while exploring"

"""The summaries of a policy judged from a log, and of one chosen from it."""

import math
from collections.abc import Iterator

from tdkit.logs.decisions import Evaluation, Improvement
from tdkit.show.frames import MOST_IN_REPORT, as_table
from tdkit.show.summary import Summary
from tdkit.show.wording import ASSUMPTION, counted, interval, number, share, titled

_MOST_ROWS = 24
_WELL_COVERED = 0.99
_FEW_EPISODES = 100
_NO_CHANGE = (
    "Carry on as logged: on held-out episodes, a policy chosen from this log did no better. "
    "The policy therefore names no state."
)


def title(result: Evaluation | Improvement) -> str:
    subject = "Another policy, judged on" if isinstance(result, Evaluation) else "A policy from"
    return titled(subject, result.name, result.gamma, result.horizon)


def summary(result: Evaluation | Improvement, most: int = _MOST_ROWS) -> Summary:
    facts = [
        ("start value", interval(result.value, result.low, result.high)),
        ("as logged", interval(result.logged_value, result.logged_low, result.logged_high)),
        ("coverage", f"{share(result.coverage)} of its paths stay where the log has data"),
    ]
    if isinstance(result, Evaluation):
        effective = f"{number(result.effective_episodes, 3)} of {result.episodes:,} episodes"
        facts.append(("weights", f"worth {effective}, by {result.probabilities} probabilities"))
        caption = f"Estimates, with 95% intervals; the start value is that of {result.estimator}"
        table = as_table(caption, result.table, 1)
    elif result.policy.empty:
        return Summary(title(result), facts[1:2], notes=[_NO_CHANGE, ASSUMPTION])
    else:
        states = counted(len(result.policy), "state")
        facts.append(("changes", f"the usual action in {result.changed_states:,} of {states}"))
        caption = "The policy"
        if len(result.policy) > most:
            caption += f": the first {most:,} of {states} (.policy and --policy-out give all)"
        table = as_table(caption, result.policy.head(most), result.policy.shape[1])
    return Summary(title(result), facts, table, [*_notes(result), ASSUMPTION])


def in_full(result: Evaluation | Improvement) -> list[Summary]:
    return [summary(result, MOST_IN_REPORT)]


def _notes(result: Evaluation | Improvement) -> Iterator[str]:
    if math.isnan(result.value):
        yield "This log cannot say what the policy is worth."
    elif result.coverage < _WELL_COVERED:
        yield "The policy goes where the log has no data, so part of its value is not measured."
    if isinstance(result, Improvement):
        if not math.isnan(result.value):
            yield "The value is from episodes that had no part in the choice, and errs low."
        if not result.low > result.logged_value:
            yield "This log does not show that the policy beats the logged one."
        return
    if result.omitted_states:
        yield f"The policy names no action for {counted(result.omitted_states, 'logged state')}."
    if result.endless > 1 - _WELL_COVERED:
        yield f"{share(result.endless)} of its paths enter loops with no logged way out."
    if 0 < result.effective_episodes < min(_FEW_EPISODES, result.episodes / 2):
        yield "Few episodes carry the weight, so importance sampling says little here."

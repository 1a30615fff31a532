"""The summary of exact values."""

from tdkit.exact import Solution
from tdkit.show.summaries.states import states_table
from tdkit.show.summary import Summary
from tdkit.show.values import Values
from tdkit.show.wording import counted, number, titled


def title(solution: Solution) -> str:
    subject = "Optimal values of" if solution.optimal else "A policy's values on"
    return titled(subject, solution.mdp.name, solution.gamma)


def summary(solution: Solution) -> Summary:
    mdp = solution.mdp
    facts = [
        ("task", f"{counted(mdp.n_states, 'state')}, {counted(mdp.n_actions, 'action')}"),
        ("start value", number(solution.start_value, 8)),
        ("error bound", number(solution.error_bound, 2)),
    ]
    policy_name = "An optimal policy" if solution.optimal else "The policy"
    notes = [f"These values ignore the limit of {counted(mdp.limit, 'step')}."] if mdp.limit else []
    table = states_table(Values.of_solution(solution), policy_name)
    return Summary(title(solution), facts, table, notes)

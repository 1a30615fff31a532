import pytest

import tdkit as td


@pytest.fixture(scope="session")
def cliff_study():
    methods = [td.Sarsa(alpha=0.5, epsilon=0.1), td.QLearning(alpha=0.5, epsilon=0.1)]
    return td.compare("cliff", methods, runs=100, episodes=300)


@pytest.fixture(scope="session")
def awkward():
    """A task whose labels mean something to Rich, a terminal, Matplotlib or a browser."""
    states = ["$x^$", "[red]\x1b[2J", "<script>"]

    def outcomes(state, action):
        last = state == states[-1]
        paid = last == (action == "_wait")
        return [(1, state if last else states[states.index(state) + 1], paid, last)]

    return td.MDP.from_function(states[0], ["_wait", "$\\go$"], outcomes)

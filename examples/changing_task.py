"""Roadworks begin halfway through. A constant step size tracks them; a decaying one does not."""

import random

import tdkit as td

DAYS = 4000
ROUTES = ["motorway", "back road"]
BEFORE, AFTER = [20, 35], [40, 35]  # mean minutes on each route


def commute(alpha, seed=0):
    """The minutes that the agent expects on each route, after the last day."""
    rng = random.Random(seed)
    agent = td.Agent(td.QLearning(alpha=alpha, epsilon=0.1), states=1, actions=2, seed=seed)
    for day in range(DAYS):
        means = BEFORE if day < DAYS // 2 else AFTER
        route = agent.act(0)
        agent.update(0, route, -rng.gauss(means[route], 2), 0, terminated=True)
    return -agent.q[0]


def main():
    # 1 / visits makes a plain mean, in which the first day counts for as much as the last.
    expected = {"constant": commute(0.1), "decaying": commute(td.PerVisit(1))}
    print(f"The motorway now takes {AFTER[0]} minutes, and the back road {AFTER[1]}.")
    for name, minutes in expected.items():
        print(
            f"A {name} step size expects {minutes[0]:.1f} and {minutes[1]:.1f}, "
            f"and takes the {ROUTES[minutes.argmin()]}."
        )
    return expected


if __name__ == "__main__":
    main()

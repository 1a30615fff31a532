"""How often a fit's intervals cover the truth, on logs simulated from known models.

python benchmarks/intervals.py [states] [actions]
"""

import numpy as np
import scipy.sparse as sp
from timing import run_sections

import tdkit as td

SEEDS = 30


def scattered(states, successors, ending, gamma, skew=0.0, noise=1.0, seed=0):
    """Two actions and random successors. With `skew`, some states are far rarer than others."""
    rng, pairs = np.random.default_rng(seed), 2 * states
    popular = np.arange(1.0, states + 1) ** -skew
    popular /= popular.sum()
    columns = np.c_[rng.choice(states, (pairs, successors), p=popular), np.full(pairs, states)]
    ends = ending * rng.uniform(0.3, 1.7, (pairs, 1))
    weights = np.c_[rng.dirichlet(np.ones(successors), pairs) * (1 - ends), ends]
    rows = np.repeat(np.arange(pairs), successors + 1)
    P = sp.csr_array((weights.ravel(), (rows, columns.ravel())), shape=(pairs + 2, states + 1))
    R = rng.normal(size=(states + 1, 2))
    arguments = {"noise": np.full(R.shape, noise), "start": np.append(popular, 0), "gamma": gamma}
    return td.MDP.from_arrays(P, R, [states], **arguments)


def survival(states=300, seed=0):
    """Many thin states, and one reward at the end for those who recover."""
    rng = np.random.default_rng(seed)
    health = np.sort(rng.beta(7, 2, states))

    def outcomes(state, action):
        near = np.clip(state + np.random.default_rng(state).integers(-40, 41, 8), 0, states - 1)
        ends = [(0.12 * health[state], 0, 1.0, True), (0.12 * (1 - health[state]), 0, 0.0, True)]
        return [(0.88 / 8, int(other), 0.0, False) for other in near] + ends

    P = [[outcomes(state, action) for action in range(2)] for state in range(states)]
    return td.MDP.from_outcomes(P, start=rng.dirichlet(np.ones(states)), gamma=1)


def kinds():
    """Each model, with the steps at which its episodes are cut off."""
    lake = td.MDP.from_gymnasium("FrozenLake-v1")
    return {
        "19-state walk": (td.MDP.from_gymnasium("random-walk-19"), None),
        "19-state walk, cut at 40": (td.MDP.from_gymnasium("random-walk-19"), 40),
        "FrozenLake, rare reward": (lake, None),
        "30 scattered states": (scattered(30, 4, 0.1, 1), None),
        "the same, cut at 5": (scattered(30, 4, 0.1, 1), 5),
        "200 states, many rare": (scattered(200, 5, 0.1, 0.95, skew=1), 20),
        "50 states, never ending": (scattered(50, 4, 0, 0.9), 20),
        "300 states, survival": (survival(), None),
        "the same, cut at 5 ": (survival(), 5),
    }


def report(member, truth_of):
    for name, (mdp, limit) in kinds().items():
        exact, cells = td.evaluate(mdp, "uniform"), []
        for episodes in 200, 10_000:
            covered, half, error, alarms = [], [], [], []
            for seed in range(SEEDS):
                log = td.simulate(mdp, "uniform", episodes=episodes, seed=seed, limit=limit)
                fit = td.fit(log, gamma=mdp.gamma)
                table = getattr(fit, member).dropna(subset="value")
                truth = truth_of(exact, table)
                covered.append(((table.low <= truth) & (truth <= table.high)).mean())
                half.append((table.stderr**2).mean())
                error.append(((table.value - truth) ** 2).mean())
                alarms.append(fit.validation.disagree)
            width = np.sqrt(np.mean(half) / np.mean(error))
            cells.append(f"{np.mean(covered):6.1%} {width:5.2f} {np.mean(alarms):4.0%}")
        print(f"{name:26}", *cells, sep="  |", flush=True)


def states():
    """at 200 and 10,000 episodes: coverage, RMS stderr over RMS error, and false alarms"""
    report("table", lambda exact, table: exact.v[table.state])


def actions():
    """the same for state-action pairs"""
    report("action_table", lambda exact, table: exact.q[table.state, table.action])


if __name__ == "__main__":
    run_sections(states, actions)

"""Time `td.solve` beside QuantEcon's best method, both to an error of 1e-6.

    python benchmarks/solve.py [peers] [shapes] [million] [--only WORD]

`peers` times the problems in baselines/mdps.py under the folder TDKIT_SHARED. `shapes` times other
kinds of model. `million` reports time and memory for a million states. Building a model and
compiling are left out for both libraries.
"""

import argparse
import multiprocessing
import runpy
import time
import tracemalloc

import gymnasium as gym
import numpy as np
import scipy.sparse as sp
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from timing import SHARED, best_time

import tdkit as td

TOL = 1e-6
# Value iteration, policy iteration, and modified policy iteration with k sweeps a round.
PEER_METHODS = [("mpi", 20), ("mpi", 10), ("mpi", 5), ("mpi", 100), ("vi", 0), ("pi", 0)]
PEER_PATIENCE = 20  # seconds


def peer_problem(mdp):
    """The same model for QuantEcon, with an absorbing state if episodes can end."""
    from quantecon.markov import DiscreteDP

    pairs = np.flatnonzero(mdp.legal)
    n = mdp.n_states + int(mdp.terminated.any())
    columns = np.where(mdp.terminated, n - 1, mdp.next_state).astype(np.int32)
    arrays = mdp.probability, columns, mdp.offsets.astype(np.int32)
    P = sp.csr_matrix(arrays, (mdp.legal.size, n))[pairs]
    R = np.add.reduceat(mdp.probability * mdp.reward, mdp.offsets[pairs])
    states, actions = np.divmod(pairs, mdp.n_actions)
    idle = np.setdiff1d(np.arange(n), states)
    P = sp.vstack([P, sp.identity(n, format="csr")[idle]], format="csr")
    zeros = np.zeros_like(idle)
    return DiscreteDP(np.r_[R, zeros], P, mdp.gamma, np.r_[states, idle], np.r_[actions, zeros])


def time_peer(problem, method, k, pipe):
    # QuantEcon's values are within epsilon / 2.
    pipe.send(best_time(lambda: problem.solve(method, epsilon=2 * TOL, max_iter=10**7, k=k).v, 0.5))


def best_peer(mdp):
    """The fastest method's time, name and values. One is stopped only once it has clearly lost."""
    problem = peer_problem(mdp)
    problem.solve("mpi", max_iter=1)  # compile
    best = np.inf, "none finished", None
    context = multiprocessing.get_context("fork")
    for method, k in PEER_METHODS:
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=time_peer, args=(problem, method, k, sender))
        process.start()
        if receiver.poll(2 * min(best[0] * 1.5 + 0.75, PEER_PATIENCE)):
            seconds, v = receiver.recv()
            if seconds < best[0]:
                best = seconds, f"{method} k={k}" if k else method, v
        process.kill()
        process.join()
    return best


def report(name, mdp, with_peer):
    seconds, solution = best_time(lambda: td.solve(mdp, tol=TOL))
    line = f"{name:34} {seconds:9.4f} s  bound {solution.error_bound:7.1e}"
    if with_peer and mdp.gamma < 1:  # QuantEcon needs a discount
        peer_seconds, method, v = best_peer(mdp)
        line += f"  QuantEcon {peer_seconds:8.4f} s ({method})  {peer_seconds / seconds:.1f}x"
        if v is not None:
            line += f"  differ by {np.abs(v[: mdp.n_states] - solution.v).max():.0e}"
    print(line, flush=True)


def report_memory(name, mdp):
    td.solve("cliff", gamma=0.9)  # compile
    tracemalloc.start()
    began = time.perf_counter()
    td.solve(mdp, tol=TOL)
    seconds, peak = time.perf_counter() - began, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    outcomes = len(mdp.probability)
    print(f"{name:34} {seconds:9.4f} s  {outcomes:,} outcomes, {peak / outcomes:.0f} bytes each")


def model(problem, gamma=None, terminal=()):
    P, R, own_gamma = problem
    return td.MDP.from_arrays(P, R, terminal, gamma=gamma or own_gamma)


def chain(states, gamma):
    """Drift left or right at a cost of 1 a step, to an end on the right."""
    here = np.repeat(np.arange(states), 4)
    reached = np.clip(here + np.tile([-1, 1, 1, -1], states), 0, states - 1)
    weights, rows = np.tile([0.7, 0.3], 2 * states), np.arange(2 * states + 1) * 2
    P = sp.csr_matrix((weights, reached, rows), (2 * states, states))
    return td.MDP.from_arrays(P, -np.ones((states, 2)), [states - 1], gamma=gamma)


def shuffled(problem):
    P, R, gamma = problem
    order = np.random.default_rng(0).permutation(len(R))
    pairs = (order[:, None] * R.shape[1] + np.arange(R.shape[1])).ravel()
    return P[pairs][:, order], R[order], gamma


def rough(problem):
    P, R, gamma = problem
    return P, np.random.default_rng(0).random(R.shape), gamma


def lake(side, frozen, gamma):
    env = gym.make("FrozenLake-v1", desc=generate_random_map(side, frozen, seed=0))
    return td.MDP.from_gymnasium(env, gamma=gamma)


def problems():
    peers = runpy.run_path(str(SHARED / "baselines" / "mdps.py"))
    scattered, grid = peers["scattered"], peers["slippery_grid"]
    return {
        "peers": {
            "scattered 10k": lambda: model(scattered(10_000)),
            "scattered 100k": lambda: model(scattered(100_000)),
            "slippery grid 300": lambda: model(grid()),
        },
        "shapes": {
            "1,000 actions": lambda: model(scattered(1000, actions=1000)),
            "1,000 successors": lambda: model(scattered(2000, actions=4, successors=1000)),
            "one successor": lambda: model(scattered(100_000, actions=4, successors=1)),
            "scattered with ends": lambda: model(scattered(10_000), terminal=range(1, 10)),
            "scattered, gamma 0.999999": lambda: model(scattered(10_000), 0.999999),
            "chain 100k, gamma 0.999": lambda: chain(100_000, 0.999),
            "chain 100k, gamma 1": lambda: chain(100_000, 1),
            "shuffled grid 300": lambda: model(shuffled(grid())),
            "grid 100, random rewards": lambda: model(rough(grid(100))),
            "grid 300, gamma 1": lambda: model(grid(), 1),
            "lake 100, gamma 0.99": lambda: lake(100, 0.9, 0.99),
            "lake 100, gamma 1": lambda: lake(100, 0.9, 1),
            "lake 100, few holes, gamma 1": lambda: lake(100, 0.98, 1),
        },
        "million": {
            "scattered 1M": lambda: model(scattered(1_000_000, actions=4, successors=5)),
            "slippery grid 1000": lambda: model(grid(1000)),
            "chain 1M, gamma 1": lambda: chain(1_000_000, 1),
        },
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "groups", nargs="*", default=["peers", "shapes", "million"], help="peers, shapes or million"
    )
    parser.add_argument("--only", default="", help="run the problems with this in their name")
    parser.add_argument("--alone", action="store_true", help="leave QuantEcon out")
    options = parser.parse_args()
    for group in options.groups:
        for name, build in problems()[group].items():
            if options.only not in name:
                continue
            if group == "million":
                report_memory(name, build())
            else:
                report(name, build(), with_peer=not options.alone)


if __name__ == "__main__":
    main()

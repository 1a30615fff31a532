"""Learn tic-tac-toe in a loop of one's own. A state is the board, as a string of nine cells."""

import random
from collections import Counter
from functools import cache

import tdkit as td

EMPTY = "." * 9
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]
# A loss must outweigh many wins, or the agent would gamble on its opponent's mistakes.
REWARDS = {"won": 1.0, "drew": 0.0, "lost": -100.0, None: 0.0}


def place(board, cell, mark):
    return board[:cell] + mark + board[cell + 1 :]


def free(board):
    return [mark == "." for mark in board]


@cache
def result(board):
    """How the game ended for the agent, who is X, or None if it goes on."""
    for a, b, c in LINES:
        if board[a] == board[b] == board[c] != ".":
            return "won" if board[a] == "X" else "lost"
    return None if "." in board else "drew"


def reply(board, rng):
    """The opponent wins if it can, and otherwise moves at random."""
    boards = [place(board, cell, "O") for cell in range(9) if board[cell] == "."]
    return rng.choice([after for after in boards if result(after) == "lost"] or boards)


def play(agent, rng, learn):
    board = EMPTY if rng.random() < 0.5 else reply(EMPTY, rng)
    while not result(board):
        cell = agent.act(board, mask=free(board), greedy=not learn)
        after = place(board, cell, "X")
        if not result(after):
            after = reply(after, rng)
        if learn:
            end = result(after)
            agent.update(board, cell, REWARDS[end], after, bool(end), next_mask=free(after))
        board = after
    return result(board)


def main(games=100_000, seed=0):
    rng = random.Random(seed)
    # A plain mean never forgets a loss, however rare the reply that caused it.
    method = td.QLearning(alpha=td.PerVisit(1), epsilon=0.3)
    agent = td.Agent(method, states=None, actions=9, gamma=1, seed=seed)
    for _ in range(games):
        play(agent, rng, learn=True)
    results = Counter(play(agent, rng, learn=False) for _ in range(1000))
    print(f"After {games:,} games it has met {len(agent.states):,} boards.")
    print(f"Of 1,000 more: {results['won']} won, {results['drew']} drawn, {results['lost']} lost.")
    return agent


if __name__ == "__main__":
    main()

"""Policies as probabilities, from one state's action values."""

import numpy as np


def greedy(q, legal):
    best = legal & (q == q[legal].max())
    return best / best.sum()


def epsilon_greedy(epsilon):
    return lambda q, legal: epsilon * legal / legal.sum() + (1 - epsilon) * greedy(q, legal)


def softmax(temperature):
    def policy(q, legal):
        odds = np.exp(q / temperature) * legal
        return odds / odds.sum()

    return policy

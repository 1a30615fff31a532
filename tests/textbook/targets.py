"""What the state that a step reached is worth. After a termination, nothing."""

from textbook.experience import LEGAL


def state_value(v, step):
    return 0.0 if step.terminated else v[step.next_state]


def sampled(q, step):
    return 0.0 if step.terminated else q[step.next_state, step.next_action]


def greatest(q, step):
    return 0.0 if step.terminated else q[step.next_state][LEGAL[step.next_state]].max()


def expected(policy):
    def target(q, step):
        row = q[step.next_state]
        return 0.0 if step.terminated else policy(row, LEGAL[step.next_state]) @ row

    return target

"""What a log held, and what became of its rows."""

from dataclasses import dataclass

THIN = 10  # visits


@dataclass(frozen=True)
class Audit:
    """Counts that account for every row: `rows = steps + removed + successor_only`."""

    rows: int
    steps: int  # rows with a reward and a successor or an end
    removed: int  # rows that `where` left out
    successor_only: int  # last rows of cut-off episodes that do not say where they led
    episodes: int  # those with a row that `where` kept
    ended: int
    cut_off: int
    clusters: int
    states: int  # those that a step starts from
    thin_states: int  # those with fewer than `thin_below` visits
    unseen_successors: int  # states that steps lead to, but none starts from
    set_aside: int = 0  # steps that led only to states whose value cannot be estimated
    thin_below: int = THIN
    excess_ends: int = 0  # ends that `value` leaves out, to match the rows of `successor_only`

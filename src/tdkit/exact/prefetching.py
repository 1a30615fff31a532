"""Loading outcomes early. Reading scattered pairs otherwise spends most of its time waiting."""

from tdkit.compiler import inline
from tdkit.compiler.machine import prefetch
from tdkit.exact.backups import Rows


@inline
def fetch_outcomes(rows: Rows, pair: int) -> None:
    """Start loading the first and last cache lines of a pair's outcomes."""
    first, last = rows.offsets[pair], rows.offsets[pair + 1] - 1
    prefetch(rows.probability, first)
    prefetch(rows.probability, last)
    prefetch(rows.next_state, first)
    prefetch(rows.next_state, last)

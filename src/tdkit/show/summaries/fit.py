"""The summary of a fit: what the log held, what its states are worth, and how far to trust that."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from tdkit.logs.audit import Audit
from tdkit.logs.estimation.validation import Validation
from tdkit.logs.fits import Fit
from tdkit.show.frames import MOST_IN_REPORT, as_table
from tdkit.show.summary import Summary, Table
from tdkit.show.wording import ASSUMPTION, counted, number, titled

_MOST_ROWS = 24
_BRIEF = ["visits", "value", "low", "high", "td", "mc"]
_MANY_CUT_OFF = 0.02  # of the episodes
_COLUMNS = (
    "value is the recommended estimate, and low to high its 95% interval. td is plain batch TD(0), "
    "and mc the mean of the complete returns. A dash is what cannot be estimated."
)


def title(fit: Fit) -> str:
    return titled("Values from", fit.name, fit.gamma, fit.horizon)


def summary(fit: Fit) -> Summary:
    keys = fit.state_keys.shape[1]
    brief = fit.table[[*fit.table.columns[:keys], *_BRIEF]]
    table = _table(brief, keys, _MOST_ROWS, "state", ".table and --out")
    return Summary(title(fit), list(_facts(fit)), table, list(_notes(fit)))


def in_full(fit: Fit) -> Iterator[Summary]:
    keys = fit.state_keys.shape[1]
    yield Summary(title(fit), list(_facts(fit)), notes=list(_notes(fit)))
    table = _table(fit.table, keys, MOST_IN_REPORT, "state", ".table and --out")
    yield Summary("States", table=table, notes=[_COLUMNS])
    if fit.steps.n_actions > 1:
        keys += fit.action_keys.shape[1]
        whole = ".action_table and --action-values"
        table = _table(fit.action_table, keys, MOST_IN_REPORT, "pair", whole)
        notes = ["Each is the value of one action, with actions as logged afterwards.", ASSUMPTION]
        yield Summary("Actions", table=table, notes=notes)


def most_visited(table: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most so many rows, in the table's own order."""
    return table.loc[table["visits"].nlargest(most).index.sort_values()]


def held_out_errors(validation: Validation) -> dict[str, float]:
    return {
        "value": validation.value,
        "TD": validation.td,
        "Monte Carlo": validation.mc,
        "a constant": validation.constant,
    }


def _table(frame: pd.DataFrame, keys: int, most: int, noun: str, whole: str) -> Table:
    caption = "Values, with 95% intervals"
    if len(frame) > most:
        caption += f": the {most:,} most visited of {counted(len(frame), noun)} ({whole} give all)"
    return as_table(caption, most_visited(frame, most), keys)


def _facts(fit: Fit) -> Iterator[tuple[str, str]]:
    yield from _audited(fit.audit)
    shrinkage = "no shrinkage"
    if fit.shrinkage:
        shrinkage = f"shrunk towards the mean return by {number(fit.shrinkage)} pseudo-visits"
    yield "value", f"lambda {number(fit.lam)}, {shrinkage}"
    if fit.validation is None:
        yield "held out", "nothing: too few episodes to check the estimates"
    else:
        errors = held_out_errors(fit.validation).items()
        listed = ", ".join(f"{name} {number(error)}" for name, error in errors)
        yield "held out", f"RMS error of {listed}"


def _audited(audit: Audit) -> Iterator[tuple[str, str]]:
    def facts(name: str, total: int, parts: dict[str, int]) -> tuple[str, str]:
        listed = ", ".join(f"{count:,} {part}" for part, count in parts.items() if count)
        return name, f"{total:,} ({listed})" if listed else f"{total:,}"

    rows = {
        "left out by where": audit.removed,
        "used only as the successor in a cut-off episode": audit.successor_only,
        "set aside for leading only to unknown values": audit.set_aside,
        "ends left out of value to match the cut-offs": audit.excess_ends,
    }
    yield facts("rows", audit.rows, rows)
    episodes = f"{audit.episodes:,} ({audit.ended:,} ended, {audit.cut_off:,} cut off)"
    grouped = audit.clusters != audit.episodes
    yield "episodes", episodes + f", in {counted(audit.clusters, 'cluster')}" * grouped
    states = (
        f"{audit.states:,} ({audit.thin_states:,} thin, with under {audit.thin_below} visits); "
        f"{counted(audit.unseen_successors, 'successor')} never seen as a state"
    )
    yield "states", states


def _spelt_alike(column: "pd.Series[Any]") -> list[str]:
    """Some labels that differ only in letter case, outer spaces or a full stop, if any do."""
    if column.dtype.kind != "O":
        return []
    labels = column.drop_duplicates()
    plain = labels.str.normalize("NFKC").str.casefold().str.strip().str.removesuffix(".")
    return labels[plain.isin(plain[plain.duplicated()][:1])].tolist()


def _notes(fit: Fit) -> Iterator[str]:
    validation, audit = fit.validation, fit.audit
    for name, column in (*fit.state_keys.items(), *fit.action_keys.items()):
        if len(alike := _spelt_alike(column)):
            yield f"In {name}, {alike[0]!r:.40} and {alike[1]!r:.40} count as different labels."
    if validation is not None and validation.disagree:
        advice = "" if fit.lam == 1 else ", or set lam to 1 to follow the observed returns alone"
        yield (
            "TD and Monte Carlo disagree by more than chance, so the state leaves out something "
            f"that matters, and td is biased. Add it to the state if you can{advice}."
        )
    if validation is not None and audit.states > 1 and validation.value >= validation.constant:
        yield "On held-out episodes, these states predict no better than one value for all."
    if audit.cut_off > _MANY_CUT_OFF * audit.episodes:
        yield (
            "The mc column uses only complete returns, so it leans towards short episodes. value, "
            "td and the held-out errors also use those that were cut off, completed by estimates."
        )
    excess = fit.steps.excess
    if excess is not None and excess.sum() > _MANY_CUT_OFF * audit.ended:
        cure = "value allows for that" if audit.excess_ends else "Give next_state"
        yield (
            "The last rows of cut-off episodes are not steps, but those of ended ones are, so to "
            f"plain TD ends look too common. {cure}. If it is not known whether a row "
            "ended its episode, leave its reward empty."
        )

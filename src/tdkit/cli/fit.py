"""`tdkit fit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tdkit.cli.options import LOG_ARGUMENTS, Json, Plot, taking
from tdkit.cli.output import Files, report
from tdkit.errors import InputError

_LOG = "A CSV, TSV, Parquet or JSON Lines file, a quoted glob of them, or a saved fit."
_BINS = "Group a numeric state column: COLUMN=N, or COLUMN=EDGE,EDGE,... May be repeated."
_EVALUATE = (
    "Judge another policy: uniform, one action, or a table of the state and action columns "
    "and, if it is not always 1, probability."
)


def _file(text: str) -> Any:
    return typer.Option(metavar="FILE", help=text)


@taking(*LOG_ARGUMENTS, described=LOG_ARGUMENTS)
def fit(
    log: Annotated[str | None, typer.Argument(metavar="LOG", help=_LOG)] = None,
    *,
    bins: Annotated[list[str] | None, typer.Option(metavar="COLUMN=...", help=_BINS)] = None,
    example: Annotated[
        bool, typer.Option("--example", help="In place of LOG, a generated log of subscribers.")
    ] = False,
    predict: Annotated[str | None, _file("Give values to the rows of this table.")] = None,
    evaluate: Annotated[str | None, typer.Option(metavar="POLICY", help=_EVALUATE)] = None,
    improve: Annotated[
        bool, typer.Option("--improve", help="Find a cautious better policy, and its value.")
    ] = False,
    out: Annotated[Path | None, _file("Write the values as .csv, .tsv or .parquet.")] = None,
    action_values: Annotated[Path | None, _file("Write the values of actions.")] = None,
    annotate: Annotated[Path | None, _file("Write the log with each step's credit.")] = None,
    annotate_from: Annotated[
        str | None, _file("Annotate this log. A saved fit needs one, as it does not hold its own.")
    ] = None,
    predictions: Annotated[Path | None, _file("Write the rows of --predict.")] = None,
    policy_out: Annotated[Path | None, _file("Write the policy of --improve.")] = None,
    page: Annotated[
        Path | None, typer.Option("--report", metavar="FILE", help="Write a one-file .html report.")
    ] = None,
    plot: Plot = None,
    save: Annotated[Path | None, _file("Save the fit, to be given as LOG later.")] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Estimate what each state is worth from a table of what happened, with 95% intervals.

    COLUMNS is a name, or names joined by commas. A column that is named like its option (or step,
    for --order) is found without it. Try: tdkit fit --example
    """
    from tdkit.io.archives import is_archive

    if (log is None) != example:
        raise InputError("name a LOG, as in `tdkit fit plays.csv`, or give --example, but not both")
    if predictions is not None and predict is None:
        raise InputError("--predictions writes the rows of --predict FILE, which was not given")
    if annotate_from is not None and annotate is None:
        raise InputError("--annotate-from needs --annotate FILE, to write its rows to")
    if annotate is not None and annotate_from is None and log is not None and is_archive(log):
        raise InputError("a saved fit does not hold its log: give it as --annotate-from FILE")

    from tdkit.cli import fitting, records
    from tdkit.cli.findings import Findings
    from tdkit.show.markup import require_page

    files = Files(log, predict, evaluate, annotate_from)
    files.table(out, lambda found: found.fit.table)
    files.table(action_values, lambda found: found.action_table)
    files.table(annotate, lambda found: found.annotated)
    files.table(predictions, lambda found: found.predictions)
    files.table(policy_out, lambda found: found.improvement.policy)
    files.picture(plot)
    if page is not None:
        require_page(page)
        files.add(page, lambda found: found.report(page))
    if save is not None:
        files.add(save, lambda found: found.fit.save(save))

    fitted = fitting.fitted(log, options | {"bins": bins})
    found = Findings(
        fitted,
        action_table=None if action_values is None else fitted.action_table,
        predictions=None if predict is None else fitting.predicted(fitted, predict),
        evaluation=None if evaluate is None else fitted.evaluate(evaluate),
        improvement=fitted.improve() if improve or policy_out else None,
        annotated=None if annotate is None else fitted.annotate(annotate_from),
    )
    report(found, files, records.fit_record if json else None, Findings.text)

"""Dates and times as people write them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tdkit.io.tables import open_table

_TIME = r"(?:^|[ T,]+)(\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?) ?([AP]M)?$"
_NAMED_MONTHS = [
    form.replace("M", month).replace("Y", year)
    for form in ("%d M Y", "M %d Y", "M Y")
    for month in ("%b", "%B")
    for year in ("%y", "%Y")
]
_YEAR_FIRST = ["%Y %m %d", "%Y %m", "%Y %b %d", "%Y %b"]
_DAY_FIRST = ["%d %m %y", "%d %m %Y", "%m %Y"]
_MONTH_FIRST = ["%m %d %y", "%m %d %Y", "%m %Y"]


def readings(labels: pd.Index) -> list[NDArray[np.datetime64]]:
    """Text as instants, with the day before the month and then after it; NaT where it is neither.

    >>> [str(times[0])[:10] for times in readings(pd.Index(["01/02/2024"]))]
    ['2024-02-01', '2024-01-02']
    """
    # Commas, weekdays, ordinals and the choice of punctuation say nothing about the date.
    date = f"regexp_replace(upper(label), '{_TIME}', '')"
    date = rf"regexp_replace({date}, '^(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*', '')"
    date = rf"regexp_replace({date}, '(\d)(ST|ND|RD|TH)\b', '\1')"
    date = rf"trim(regexp_replace(regexp_replace({date}, 'SEPT\b', 'SEP'), '[-/., ]+', ' ', 'g'))"
    clock, half = (f"regexp_extract(upper(label), '{_TIME}', {group})" for group in (1, 2))
    time = f"CASE WHEN {clock} = '' THEN 0 ELSE epoch_us(TRY_CAST({clock} AS TIME)) END"
    hours_12 = 12 * 3600 * 10**6
    time = (
        f"CASE {half} WHEN '' THEN {time} "
        f"ELSE {time} % {hours_12} + ({half} = 'PM')::BIGINT * {hours_12} END"
    )
    standard = (
        r"CASE WHEN regexp_matches(label, '^\d{4}-\d\d-\d\d') "
        "THEN TRY_CAST(label AS TIMESTAMPTZ)::TIMESTAMP END"
    )

    def reading(forms: list[str]) -> str:
        day = (
            f"CASE WHEN {date} = '' AND {clock} <> '' THEN TIMESTAMP '1970-01-01' "
            rf"WHEN regexp_matches(label, '^\d{{4}}\D') THEN try_strptime({date}, {_YEAR_FIRST}) "
            f"ELSE try_strptime({date}, {forms + _NAMED_MONTHS}) END"
        )
        # A year of one or two digits is more likely a day, or part of a version number.
        day = f"list_filter([{day}], lambda d: year(d) >= 1000)[1]"
        return f"coalesce({standard}, {day} + to_microseconds({time}))"

    with open_table(pd.DataFrame({"label": labels}), ["label"]) as table:
        table.connection.execute("SET TimeZone = 'UTC'")
        both = table.relation.project(f"{reading(_DAY_FIRST)}, {reading(_MONTH_FIRST)}").df()
    return [times.to_numpy("datetime64[us]") for _, times in both.items()]

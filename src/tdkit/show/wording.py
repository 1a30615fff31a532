"""Numbers, counts and users' labels as short pieces of text."""

import math
import unicodedata

MISSING = "-"
ASSUMPTION = (
    "Advice on actions assumes that the state holds everything that drove the logged choices."
)
_LONGEST_LABEL = 48
# Controls, and the marks that turn the direction of the text that follows them.
_UNSEEN_KINDS = {"Cc", "Cs", "Zl", "Zp"}
_TURNING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def printable(text: str) -> str:
    r"""Text with anything that a terminal would act on written out instead.

    >>> print(printable("red\x1b[31m"))
    red\x1b[31m
    """
    return "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in _UNSEEN_KINDS
        or unicodedata.bidirectional(letter) in _TURNING
        else letter
        for letter in text
    )


def label(value: object) -> str:
    """A user's label on one line, with its middle left out if it is long."""
    text, half = printable(str(value)), _LONGEST_LABEL // 2
    return text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}"


def number(value: float, digits: int = 4) -> str:
    """So many significant digits, with an exponent only for the very large and very small.

    >>> number(-13.0), number(0.41464), number(123456.7)
    ('-13', '0.4146', '123,457')
    """
    if math.isnan(value):
        return MISSING
    return f"{value:,.0f}" if 10**digits <= abs(value) < 1e12 else f"{value + 0.0:,.{digits}g}"


def estimate(mean: float, high: float) -> str:
    """A mean and its interval's half-width, to the digits that the interval supports.

    >>> estimate(-27.5432, -27.2), estimate(4.0, 4.0)
    ('-27.54 ± 0.34', '4')
    """
    half = high - mean
    if not half > 1e-12 * abs(mean):
        return number(mean)
    if not 1e-7 < half < 1e9:
        return f"{number(mean)} ± {half:.2g}"
    decimals = max(0, 1 - math.floor(math.log10(half)))
    return f"{mean:,.{decimals}f} ± {half:,.{decimals}f}"


def interval(value: float, low: float, high: float) -> str:
    """An estimate and its bounds, which need not be equally far from it.

    >>> interval(0.82714, 0.8, 0.8612)
    '0.8271 (95% interval 0.8 to 0.8612)'
    """
    if math.isnan(value):
        return "unknown"
    return f"{number(value)} (95% interval {number(low)} to {number(high)})"


def share(part: float) -> str:
    """A percentage.

    >>> share(0.00291), share(1)
    ('0.291%', '100%')
    """
    return f"{number(100 * part, 3)}%"


def counted(count: int, noun: str) -> str:
    """A count and its noun.

    >>> counted(1, "run"), counted(1000, "run")
    ('1 run', '1,000 runs')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def titled(subject: str, task: str, gamma: float, horizon: int | None = None) -> str:
    """The title of a summary or a figure, which always gives gamma."""
    return f"{subject} {label(task)}, gamma {gamma:.15g}" + (
        f", horizon {horizon:,}" if horizon else ""
    )

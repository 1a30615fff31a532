"""The library's advice, spelt as it would be typed on the command line."""

import re

_BOUNDS = re.compile(r"features=td\.\w+\(low=\[(.*?)\], high=\[(.*?)\]\)")
_NAMES = {
    "td.GradientTD": "gradient-td",
    "td.LSTD": "lstd",
    "td.TileCoding": "--features tiles",
    "td.load(path, features=...)": "--features package.module:name",
    'trace="dutch"': "--trace dutch",
}


def respelt(message: str) -> str:
    """A message with options in place of Python.

    >>> respelt("Give them as in features=td.Bins(low=[-1.0, ?], high=[1.0, ?])")
    'Give them as in --low=-1.0,? --high=1.0,?'
    """
    message = _BOUNDS.sub(
        lambda found: "--low={} --high={}".format(*(x.replace(" ", "") for x in found.groups())),
        message,
    )
    for python, typed in _NAMES.items():
        message = re.sub(rf"{re.escape(python)}(\(\))?(?![\w(])", typed, message)
    return message

"""What varies among the methods of a study."""

from collections.abc import Mapping
from typing import Any

from tdkit.methods import Method


def varied_settings(methods: Mapping[str, Method]) -> dict[str, dict[str, Any]]:
    """Each method's value of every setting that differs between two methods of one kind.

    The value is None where a method has no use for the setting.

    >>> import tdkit as td
    >>> varied_settings({"a": td.TD(0.1, n=2), "b": td.TD(0.1, n=4), "c": td.MonteCarlo(0.5)})
    {'n': {'a': 2, 'b': 4, 'c': None}}
    """
    settings = {name: method.settings() for name, method in methods.items()}
    first: dict[tuple[str, str], str] = {}
    varied: dict[str, bool] = {}
    for name, method in methods.items():
        for setting, value in settings[name].items():
            if value is not None:
                differs = first.setdefault((method.title, setting), repr(value)) != repr(value)
                varied[setting] = varied.get(setting, False) or differs
    return {
        setting: {name: settings[name].get(setting) for name in methods}
        for setting, differs in varied.items()
        if differs
    }

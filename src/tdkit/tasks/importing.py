"""What `package.module:name` stands for."""

import functools
import importlib
import os
import re
import sys
from typing import Any

from tdkit import checks
from tdkit.errors import InputError

IMPORT = re.compile(r"(?P<module>\w+(\.\w+)*):(?P<name>\w+(\.\w+)*)")


def imported(text: str) -> Any:
    """The current folder is importable."""
    if not (parts := IMPORT.fullmatch(text)):
        raise InputError(f"cannot import {text}: the form is package.module:name")
    module, name = parts["module"], parts["name"]
    # It stays on the path, because the module may import its neighbours later.
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        found = importlib.import_module(module)
    except ImportError as error:
        raise InputError(f"cannot import {text}: {error}") from error
    try:
        return functools.reduce(getattr, name.split("."), found)
    except AttributeError:
        raise InputError(
            f"{module} has no {name!r}.{checks.suggestion(name, dir(found))}"
        ) from None

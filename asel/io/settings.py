"""Names with settings, such as `forest:trees=100:depth=3`. The settings are a function's keyword-only parameters."""

import inspect
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from asel.errors import InputError


def split(text: str) -> tuple[str, dict[str, str]]:
    name, *pairs = re.split(r"[:,]", text)
    if unreadable := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f'{text}: "{unreadable[0]}" is not of the form key=value')
    return name, dict(pair.split("=", 1) for pair in pairs)


def defaults(function: Callable[..., Any]) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}


def convert(given: Mapping[str, str], allowed: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """Give each value the type of its default in `allowed`. Numbers must be finite and not negative."""
    converted = {}
    for key, text in given.items():
        if key not in allowed:
            raise InputError(f'{owner}: has no setting "{key}"; it has {", ".join(allowed) or "none"}')
        kind = type(allowed[key])
        try:
            converted[key] = kind(text)
            if kind is not str and not 0 <= converted[key] < (2**31 if kind is int else math.inf):
                raise ValueError
        except ValueError:
            expected = "a whole number" if kind is int else "a number"
            raise InputError(f'{owner}: {key} "{text}" is not {expected}, zero or more') from None
    return converted

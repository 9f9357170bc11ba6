"""The one error that means "the input is wrong"; any other is a bug."""

import importlib
from collections.abc import Mapping
from types import ModuleType
from typing import TypeVar

Entry = TypeVar("Entry")


class InputError(ValueError):
    """Bad input or usage. The message is one line: file, place, cause, and the cure if there is one."""


def lookup(registry: Mapping[str, Entry], name: str, kind: str) -> Entry:
    if name not in registry:
        raise InputError(f'unknown {kind} "{name}"; choose from {", ".join(registry)}')
    return registry[name]


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f'{error.name} is not installed; in the asel checkout run: pip install ".[{extra}]"') from None

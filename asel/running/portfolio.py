"""Portfolio files, which say once how a user's solvers are run, and the flags that override them."""

import difflib
import logging
import math
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from asel.errors import InputError
from asel.running import commands
from asel.running.commands import Command
from asel.running.supervisor import DEFAULT_GRACE
from asel.tables.runs import OBJECTIVES

SHIPPED = Path(__file__).parent.parent / "portfolios"
CLOCKS = ("wall", "cpu")


@dataclass(frozen=True)
class Portfolio:
    """Each field but the last two is a key of the file."""

    objective: str = "min"
    limit: float | None = None
    clock: str = "wall"
    grace: float = DEFAULT_GRACE
    memory: float | None = None
    features: Command | None = None  # none stands for "text"
    maximize: str | None = None
    suffixes: Sequence[str] = ()
    solvers: Mapping[str, Command] = field(default_factory=dict)
    source: str = ""
    absent: Sequence[str] = ()  # optional solvers that are not installed

    def overridden(self, **flags: Any) -> "Portfolio":
        """By those of the flags that were given."""
        return replace(self, **{name: value for name, value in flags.items() if value is not None})

    def with_commands(self, definitions: Sequence[str], ok_status: Sequence[int] | None) -> "Portfolio":
        """With the solvers of `--command NAME=COMMAND`, and `--ok-status` for them all."""
        added = {}
        for definition in definitions:
            name, equals, text = (part.strip() for part in definition.partition("="))
            if not equals or len(name.split()) != 1 or name in added:
                raise InputError(f"--command {definition}: expected NAME=COMMAND, with a name of its own")
            added[name] = commands.parse(text)
            if name in self.solvers:
                added[name] = replace(self.solvers[name], words=added[name].words)
        solvers = {**self.solvers, **added}
        if ok_status is not None:
            solvers = {name: replace(each, ok_status=tuple(sorted(ok_status))) for name, each in solvers.items()}
        return replace(self, solvers=solvers, absent=[name for name in self.absent if name not in added])

    def announce(self, used: Sequence[str]) -> None:
        absent = f"; not installed: {', '.join(self.absent)}" if self.absent else ""
        logging.getLogger("asel").warning("%s: using %s%s", self.source, ", ".join(used), absent)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < math.inf


def _is_pattern(value: Any) -> bool:
    try:
        return isinstance(value, str) and bool(re.compile(value))
    except re.error:
        return False


def _is_list(value: Any, kind: type) -> bool:
    return isinstance(value, list) and bool(value) and all(type(item) is kind for item in value)


def _is_command(value: Any) -> bool:
    return _is_list(list(value.values()) if isinstance(value, dict) else [value], str)


Rule = tuple[Callable[[Any], bool], str]  # a test of a key's value, and what it expects

_POSITIVE: Rule = lambda value: _is_number(value) and value > 0, "a positive number"
_PATTERN: Rule = _is_pattern, "a regular expression in single quotes"
_FLAG: Rule = lambda value: isinstance(value, bool), "true or false"
_SECTION: Rule = lambda value: isinstance(value, dict), "a section in brackets"
_KEYS: dict[str, Rule] = {
    "objective": (lambda value: value in OBJECTIVES, f"one of {', '.join(OBJECTIVES)}"),
    "limit": _POSITIVE,
    "clock": (lambda value: value in CLOCKS, " or ".join(CLOCKS)),
    "grace": (_is_number, "a number of seconds"),
    "memory": _POSITIVE,
    "features": (lambda value: isinstance(value, str), '"text" or a command'),
    "maximize": _PATTERN,
    "suffixes": (lambda value: _is_list(value, str), 'a list such as [".cnf"]'),
    "optional": _FLAG,
    "defaults": _SECTION,
    "solvers": _SECTION,
}
_SOLVER_KEYS: dict[str, Rule] = {
    "command": (_is_command, "a text, or one for each suffix"),
    "ok_status": (lambda value: _is_list(value, int), "a list such as [10, 20]"),
    "answer": _PATTERN,
    "value": _PATTERN,
    "scratch": _FLAG,
    "omit": _PATTERN,
    "cannot_read": _PATTERN,
}


def load(source: str | None, *, needs_solvers: bool = True) -> Portfolio:
    """A file, or the name of a shipped one. No `source` gives the defaults."""
    if source is None:
        return Portfolio()
    shipped = {file.stem: file for file in SHIPPED.glob("*.toml")}
    path = shipped[source] if source in shipped and not Path(source).is_file() else Path(source)
    if not path.exists():
        raise InputError(f"{source}: No such file, nor one of the shipped portfolios {' and '.join(sorted(shipped))}")
    try:
        given = _checked(tomllib.loads(path.read_text("utf-8-sig")), _KEYS, source)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{source}: is not TOML in UTF-8: {error}") from None
    defaults = _checked(given.pop("defaults", {}), _SOLVER_KEYS, f"{source}: [defaults]")
    solvers = {
        name: _solver(settings, defaults, path.parent, f"{source}: [solvers.{name}]")
        for name, settings in given.pop("solvers", {}).items()
    }
    if (features := given.pop("features", "text")) != "text":
        given["features"] = Command({"": _split(features, path.parent, f"{source}: features")})
    is_optional = given.pop("optional", False)
    absent = [name for name, command in solvers.items() if command.missing_program() is not None]
    if needs_solvers and absent and not is_optional:
        commands.require_program(solvers[absent[0]], f"{source}: [solvers.{absent[0]}]")
    if needs_solvers and len(absent) == len(solvers):
        cause = f"none of its solvers is installed: {', '.join(absent)}" if absent else "has no section [solvers.NAME]"
        raise InputError(f"{source}: {cause}")
    installed = {name: command for name, command in solvers.items() if name not in absent}
    return Portfolio(**given, solvers=installed, source=source, absent=absent)


def _solver(settings: Any, defaults: dict[str, Any], folder: Path, place: str) -> Command:
    if not isinstance(settings, dict) or "command" not in defaults | _checked(settings, _SOLVER_KEYS, place):
        raise InputError(f'{place}: needs a key command = "..."')
    settings = defaults | settings
    texts = settings.pop("command")
    by_suffix = texts if isinstance(texts, dict) else {"": texts}
    words = {suffix.lower().removeprefix("."): _split(text, folder, place) for suffix, text in by_suffix.items()}
    ok_status = tuple(sorted(settings.pop("ok_status", [0])))
    return Command(words=words, ok_status=ok_status, **settings)


def _split(text: str, folder: Path, place: str) -> commands.Words:
    """{here} is the folder of the portfolio file."""
    return tuple(word.replace("{here}", str(folder.resolve())) for word in commands.split(text, f"{place}:"))


def _checked(given: dict[str, Any], rules: Mapping[str, Rule], place: str) -> dict[str, Any]:
    for key, value in given.items():
        if key not in rules:
            if rules is _SOLVER_KEYS and key in _KEYS:
                raise InputError(f'{place}: has no key "{key}"; put that above the first section')
            close = difflib.get_close_matches(key, rules, n=1)
            cure = f'did you mean "{close[0]}"?' if close else f"the keys are {', '.join(rules)}"
            raise InputError(f'{place}: has no key "{key}"; {cure}')
        is_valid, expected = rules[key]
        if not is_valid(value):
            raise InputError(f"{place}: {key} = {value!r} is not {expected}")
    return given

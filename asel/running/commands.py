"""A user's own program: its words, how it is run, and what its output means. No shell ever sees it."""

import functools
import math
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from asel.errors import InputError
from asel.io import numerals
from asel.running import fingerprints

_SCRIPT_SUFFIXES = (".sh", ".py", ".jar", ".jl", ".pl", ".rb", ".js", ".R")

Words = tuple[str, ...]


@dataclass(frozen=True)
class Command:
    words: Mapping[str, Words]  # by the instance's suffix without its dot; "" stands for any
    ok_status: tuple[int, ...] = (0,)
    answer: str | None = None
    value: str | None = None
    scratch: bool = False  # whether it runs in a temporary folder, on a file called `instance`
    omit: str | None = None  # a pattern for the parts of an instance that it must not see
    cannot_read: str | None = None  # a pattern for the instances that it would get wrong

    def words_for(self, suffix: str) -> Words | None:
        return self.words.get(suffix.removeprefix(".").lower(), self.words.get(""))

    def missing_program(self) -> str | None:
        programs = (words[0] for words in self.words.values())
        return next((name for name in programs if "{" not in name and not shutil.which(name)), None)

    @functools.cached_property
    def is_told_its_limit(self) -> bool:
        return self._mentions("{limit}") or self.is_told_whole_seconds

    @functools.cached_property
    def is_told_its_sense(self) -> bool:
        return self._mentions("{sense}")

    @functools.cached_property
    def is_told_whole_seconds(self) -> bool:
        return self._mentions("{whole_limit}")

    def _mentions(self, placeholder: str) -> bool:
        return any(placeholder in word for words in self.words.values() for word in words)

    @functools.cached_property
    def fingerprint(self) -> str:
        """Of all its settings, and of the contents of its program and of the scripts that it names."""
        programs = [shutil.which(words[0]) or words[0] for words in self.words.values()]
        scripts = [word for words in self.words.values() for word in words if word.endswith(_SCRIPT_SUFFIXES)]
        contents = [fingerprints.of_contents(".", name) for name in filter(os.path.isfile, [*programs, *scripts])]
        return fingerprints.of_settings(self, contents)

    def answer_in(self, output: bytes) -> str:
        """What the pattern's group holds, or that group's name if it has one."""
        if self.answer is None or (match := next(_matches(self.answer, output), None)) is None:
            return ""
        return match.lastgroup or match[match.lastindex or 0].strip()

    def value_in(self, output: bytes, *, timed: bool) -> float | None:
        """Where only the time counts, no long output is searched for a number that it may not have."""
        texts: Iterable[str] = [last_line(output)] if timed else lines_from_the_end(output)
        if self.value is not None:
            texts = (match[match.lastindex or 0] for match in _matches(self.value, output))
        numbers = map(numerals.to_float, texts)
        return next((number for number in numbers if number is not None and math.isfinite(number)), None)


def parse(text: str, source: str = "--command") -> Command:
    command = Command({"": split(text, source)})
    require_program(command, source)
    return command


def require_program(command: Command, source: str) -> None:
    if (program := command.missing_program()) is not None:
        raise InputError(f'{source}: "{program}" is not a program that can be run from here')


def split(text: str, source: str) -> Words:
    try:
        words, unquoted = shlex.split(text), shlex.split(text, posix=False)
    except ValueError as error:
        raise InputError(f"{source} {text}: {error}") from None
    if operators := [word for word in unquoted if word in ("|", "<", ">", "&&", "2>&1")]:
        raise InputError(f'{source} {text}: no shell runs it, so "{operators[0]}" has no meaning; put it in a script')
    return tuple(words or [""])


def filled(words: Words, fields: Mapping[str, object], folder: str) -> list[str]:
    """With each {field} filled in, and a program that is named by a path found from `folder`."""
    placeholder = re.compile(r"\{(" + "|".join(fields) + r")\}")
    program, *arguments = (placeholder.sub(lambda match: str(fields[match[1]]), word) for word in words)
    return [str(Path(folder, program)) if "/" in program else program, *arguments]


def _matches(pattern: str, output: bytes) -> Iterator[re.Match[str]]:
    return filter(None, map(re.compile(pattern).search, lines_from_the_end(output)))


def lines_from_the_end(output: bytes) -> Iterator[str]:
    """Those that are not blank. A carriage return, as in a progress display, ends a line too."""
    end = len(output)
    while end > 0:
        start = output.rfind(b"\n", 0, end) + 1
        yield from filter(str.strip, reversed(output[start:end].decode(errors="replace").split("\r")))
        end = start - 1


def last_line(output: bytes) -> str:
    return next(lines_from_the_end(output), "").strip()

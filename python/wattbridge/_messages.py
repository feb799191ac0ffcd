"""How the package reports: exceptions, warnings, and notes on the `wattbridge` logger."""

import enum
import inspect
import logging
import warnings
from collections.abc import Iterable
from typing import TypeVar

Choice = TypeVar("Choice", bound=enum.Enum)


class Error(ValueError):
    """Bad input. A file that cannot be read or written raises OSError instead."""

    __module__ = "wattbridge"


class UsageError(Error):
    """Arguments that are malformed or contradict each other, whatever the data."""

    __module__ = "wattbridge"


class WattbridgeWarning(UserWarning):
    """A reason to trust a result less."""

    __module__ = "wattbridge"


def note(messages: Iterable[str]) -> None:
    for message in messages:
        logging.getLogger("wattbridge").info("%s", message)


def warn(messages: Iterable[str]) -> None:
    """Warn at the line that called into the package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for message in messages:
        warnings.warn(message, WattbridgeWarning, stacklevel=level)


def choose(kind: type[Choice], argument: str, name: str) -> Choice:
    if name not in kind.__members__:
        raise UsageError(f"{argument} is {name!r}, but it must be one of {list(kind.__members__)}")
    return kind[name]

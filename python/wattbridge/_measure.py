"""The energy of a block of code."""

import functools
import inspect
import os
from collections.abc import Callable, Iterable
from typing import Any, SupportsFloat, TypeVar, cast, overload

import pandas as pd

from . import _core
from ._messages import UsageError
from ._model import Models, core_models
from ._read import FilePath
from ._sync import wait_for_gpus
from ._tables import to_frame

Function = TypeVar("Function", bound=Callable[..., Any])

FIGURES = ["seconds", "energy_j", "low_j", "high_j", "above_idle_j", "mean_w", "peak_w"]


class Window:
    """What `measure` returns: a context manager and a decorator.

    Reading a figure waits until the sensor has shown the window's end, about 0.2 s after it.
    Inside the block, that end is now.
    """

    __module__ = "wattbridge"

    def __init__(
        self, name: str, start: Callable[[str], _core.Window], sync: Callable[[], object]
    ) -> None:
        self.name, self._start, self._sync = name, start, sync
        self._core: _core.Window | None = None
        self._is_open = False

    def __enter__(self) -> "Window":
        if self._is_open:
            raise UsageError("this window is open already\n  Call measure() for each `with`")
        self._sync()
        self._core, self._is_open, self._pid = self._start(self.name), True, os.getpid()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_open = False
        try:
            if self._pid == os.getpid():  # A forked child may not use CUDA.
                self._sync()
        finally:
            self._opened().close()

    def __call__(self, function: Function) -> Function:
        """Measure each call of `function`. `measurements` has their sum."""
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise UsageError(
                "a generator does its work after the call has returned\n"
                "  Put `with wattbridge.measure(...)` around the loop that uses it"
            )
        name = self.name or getattr(function, "__qualname__", type(function).__qualname__)

        def plain(*arguments: Any, **keywords: Any) -> Any:
            with Window(name, self._start, self._sync):
                return function(*arguments, **keywords)

        async def awaited(*arguments: Any, **keywords: Any) -> Any:
            with Window(name, self._start, self._sync):
                return await function(*arguments, **keywords)

        wrapper = awaited if inspect.iscoroutinefunction(function) else plain
        return cast("Function", functools.wraps(function)(wrapper))

    def _opened(self) -> _core.Window:
        if self._core is None:
            raise UsageError(
                "this window was never opened\n"
                "  Use it in a `with` statement. A decorator's figures are in measurements()"
            )
        return self._core

    def _result(self) -> _core.Measurement:
        return self._opened().result()

    def count(self, **units: SupportsFloat) -> None:
        """Add to the work that was done, as in `count(steps=1, tokens=4096)`."""
        for unit, amount in units.items():
            self._opened().count(unit, float(amount))

    def per(self, unit: str) -> float:
        """Joules for one of the units that were counted."""
        return self._result().per(unit)

    @property
    def seconds(self) -> float:
        return self._result().seconds

    @property
    def energy_j(self) -> float:
        """The whole boards' energy, idle power included."""
        return self._result().energy_j

    @property
    def low_j(self) -> float:
        """The lower end of the 90% interval."""
        return self._result().low_j

    @property
    def high_j(self) -> float:
        return self._result().high_j

    @property
    def above_idle_j(self) -> float:
        return self._result().above_idle_j

    @property
    def mean_w(self) -> float:
        return self._result().mean_w

    @property
    def peak_w(self) -> float:
        return self._result().peak_w

    @property
    def devices(self) -> pd.DataFrame:
        """A row for each device, with the same figures."""
        return _table(self._result().devices, ["device", "device_uuid", "gpu", *FIGURES])

    @property
    def samples(self) -> pd.DataFrame:
        """The sample table of the window's time."""
        return to_frame(self._opened().samples(""))

    def save(self, path: FilePath, *, overwrite: bool = False, per: str = "") -> None:
        """Write the samples. `duration_s` is the window's length, or that of one unit `per`."""
        self._opened().save(os.fspath(path), overwrite, per)

    def __repr__(self) -> str:
        if self._core is None or self._is_open:
            return f"<Window {self.name!r}: {'open' if self._is_open else 'not opened'}>"
        result = self._result()
        return (
            f"<Window {self.name!r}: {result.energy_j:.4g} J ({result.low_j:.4g} to "
            f"{result.high_j:.4g}) in {result.seconds:.4g} s>"
        )


def _table(rows: Iterable[_core.EnergyFigures], columns: list[str]) -> pd.DataFrame:
    return pd.DataFrame([[getattr(row, name) for name in columns] for row in rows], columns=columns)


@overload
def measure(name: Function, /) -> Function: ...
@overload
def measure(
    name: str = "",
    *,
    devices: object = None,
    models: Models = (),
    sync: Callable[[], object] | None = wait_for_gpus,
    required: bool = False,
) -> Window: ...
def measure(
    name: Any = "",
    *,
    devices: object = None,
    models: Models = (),
    sync: Callable[[], object] | None = wait_for_gpus,
    required: bool = False,
) -> Any:
    """Measure the GPUs' energy in a `with` block, or in each call of a decorated function.

        with wattbridge.measure("train") as window:
            window.count(tokens=step(batch))
        print(window.energy_j, window.per("tokens"))

    `devices` are nvidia-smi's indices, UUIDs, or CUDA's such as "cuda:0"; by default this rank's
    device, or all that are visible. `models` serve boards with no sensor. `sync` waits for queued
    work at both ends; by default that of PyTorch, JAX and CuPy. With no GPU the figures are NaN and
    there is one warning, or with `required` an error.
    """
    if isinstance(devices, str) or not isinstance(devices, Iterable):
        devices = [] if devices is None else [devices]
    chosen, given = [str(device) for device in devices], core_models(models)

    def start(label: str) -> _core.Window:
        return _core.measure(label, chosen, given, required)

    if callable(name):
        return Window("", start, sync or (lambda: None))(name)
    return Window(str(name), start, sync or (lambda: None))


def measurements() -> pd.DataFrame:
    """A row for each name, with the sum of its windows so far. Overlaps count once.

    Each unit that was counted has the columns `count_UNIT` and `j_per_UNIT`.
    """
    sums = _core.measurements()
    table = _table(sums, ["name", "windows", *FIGURES])
    for unit in sorted({unit for row in sums for unit in row.counts}):
        counts = pd.Series([row.counts.get(unit) for row in sums], dtype=float)
        table[f"count_{unit}"] = counts
        table[f"j_per_{unit}"] = table["energy_j"] / counts.where(counts > 0)
    return table.set_index("name")

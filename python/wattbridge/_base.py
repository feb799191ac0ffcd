"""A base that can be asked: a function from rows of counters to the user's own watts."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import numpy.typing as npt
import pandas as pd

from . import _core
from ._messages import Error, UsageError
from ._read import Data, paths_in
from ._tables import as_frame, to_frame

Base: TypeAlias = Callable[[pd.DataFrame], npt.ArrayLike]
"""Takes rows in the sample table's names and units, and gives watts for each."""

BASE_COLUMN = "base_w"


def checked(base: Base) -> Base:
    if not callable(base):
        raise UsageError(
            f"base is a {type(base).__name__}, but it must be a function from a DataFrame to watts"
            "\n  For a fitted regressor, use wattbridge.sklearn.PowerRegressor"
        )
    return base


class BaseOnRows:
    """Asks a base about the rows of `data`, as they are or as a what-if has changed them."""

    def __init__(self, base: Base, column: str, data: Data, samples: _core.Samples) -> None:
        self._base, self._column = base, column
        # A table may have columns that only the base reads.
        self._rows = to_frame(samples) if paths_in(data) else as_frame(data)

    def fill(self, samples: _core.Samples) -> None:
        samples.set_numbers(self._column, self._ask(self._rows))

    def __call__(self, changed: _core.Samples) -> list[float]:
        counters = {
            name: changed.numbers(name)
            for name in changed.column_names()
            if _core.roles.get(name, "counter") == "counter" and len(changed.numbers(name)) > 0
        }
        watts: list[float] = self._ask(self._rows.assign(**counters)).tolist()
        return watts

    def _ask(self, rows: pd.DataFrame) -> npt.NDArray[np.float64]:
        if len(rows) == 0:
            return np.empty(0)
        blind = rows.drop(columns=["power_w", self._column], errors="ignore")
        watts = np.array(self._base(blind), dtype=np.float64).ravel()
        if len(watts) != len(rows):
            raise Error(f"the base gave {len(watts)} values for {len(rows)} rows")
        return watts

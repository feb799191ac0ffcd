"""Prediction and energy on Spark DataFrames of the sample table, through Arrow batches.

Install with the `spark` extra, on the driver and on every executor. Results equal those of one
process, however the rows are partitioned. Warnings go to the executors' logs.
"""

from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import DoubleType, StringType, StructField, StructType

from . import _core, _energy
from ._messages import UsageError
from ._model import Model, Models, as_models
from ._read import FilePath, names
from ._tables import to_frame, to_samples

__all__ = ["energy", "predict"]

_DEVICE = ("host", "device", "device_uuid")
_TIME = ("timestamp", "elapsed_s")
_OUR_TEXT = ("flags", "share", "source")


def _present(frame: DataFrame, wanted: Collection[str]) -> list[str]:
    return [name for name in frame.columns if name in wanted]


def _readable(frame: DataFrame, models: list[Model]) -> list[str]:
    extra = [name for model in models for name in model._core.extra_columns()]
    return _present(frame, [*_core.roles, *extra])


def _is_text(name: str) -> bool:
    return _core.roles.get(name) == "text" or name in _OUR_TEXT


def _fields(columns: Collection[str]) -> list[StructField]:
    return [StructField(name, StringType() if _is_text(name) else DoubleType()) for name in columns]


def _arrays(frame: pd.DataFrame, schema: pa.Schema) -> list[pa.Array]:
    """Missing values become nulls."""
    return [pa.array(frame[f.name].astype(object), f.type, from_pandas=True) for f in schema]


def predict(
    frame: DataFrame, model: Model | FilePath, *, explain: bool = False, align: bool = True
) -> DataFrame:
    """`frame` with the columns predicted_w, low_w, high_w and flags added.

    Rows that have times are shuffled into order by device, so that counters can be aligned with
    the sensor. `align=False` skips that and takes each row as it is, which loses nothing when the
    samples are many seconds apart.
    """
    (fitted,) = as_models(model)
    inputs = [name for name in _readable(frame, [fitted]) if align or name not in _TIME]
    # Predicting no rows gives the columns, and raises here what would fail on every executor.
    nothing = fitted.predict(pd.DataFrame(columns=inputs), explain=explain)
    added = _fields([name for name in nothing.columns if name not in inputs])
    if taken := _present(frame, [field.name for field in added]):
        raise UsageError(f"the DataFrame already has {taken}; drop or rename them")
    schema, added_schema = StructType([*frame.schema, *added]), to_arrow_schema(StructType(added))

    def extend(rows: Any) -> Any:
        arrays = _arrays(fitted.predict(rows.select(inputs), explain=explain), added_schema)
        return type(rows).from_arrays([*rows.columns, *arrays], names=schema.names)

    def extend_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return map(extend, batches)

    times = _present(frame, _TIME)
    if not (align and times):
        return frame.mapInArrow(extend_batches, schema)

    def extend_device(rows: pa.Table) -> pa.Table:
        return extend(rows.sort_by([(name, "ascending") for name in times]))

    return frame.groupBy(*_present(frame, (*_DEVICE, "run"))).applyInArrow(extend_device, schema)


def energy(
    frame: DataFrame,
    by: str | Collection[str] = "device",
    *,
    models: Models = (),
    price: float | None = None,
    carbon: float | None = None,
    **options: Any,
) -> DataFrame:
    """`wattbridge.energy` with the same options: each device is summed, then each group merged.

    One device's rows must fit in an executor's memory. A `sacct` or `gpu` file must be readable
    on the executors.
    """
    levels, fitted = names(by), as_models(models)
    inputs = _readable(frame, fitted)

    def sum_rows(rows: pd.DataFrame) -> pd.DataFrame:
        return _energy.energy(rows, levels, models=fitted, price=price, carbon=carbon, **options)

    columns = list(sum_rows(pd.DataFrame(columns=inputs)).columns)
    schema = StructType(_fields(columns))
    arrow_schema = to_arrow_schema(schema)

    def sum_device(rows: pa.Table) -> pa.Table:
        return pa.table(_arrays(sum_rows(rows.to_pandas()), arrow_schema), schema=arrow_schema)

    def merge_group(parts: pa.Table) -> pa.Table:
        table = to_samples(parts.to_pandas(), extra=columns, extra_text=_OUR_TEXT)
        merged = _core.combine_energy(table, _energy.rollup_options(levels, price, carbon))
        return pa.table(_arrays(to_frame(merged.table, columns), arrow_schema), schema=arrow_schema)

    keys = [name for name in columns if _is_text(name) and name != "source"]
    devices = frame.select(*inputs).groupBy(*_present(frame, _DEVICE))
    return devices.applyInArrow(sum_device, schema).groupBy(*keys).applyInArrow(merge_group, schema)

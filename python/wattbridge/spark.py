"""Prediction and energy on Spark DataFrames of the sample table, through Arrow batches.

Install with the `spark` extra, on the driver and on every executor. Results equal those of one
process, however the rows are partitioned. Warnings go to the executors' logs.
"""

from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, GroupedData, functions
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import DoubleType, StringType, StructField, StructType

from . import _core, _energy, _report
from ._messages import UsageError
from ._model import Model, Models, as_models
from ._read import FilePath
from ._tables import to_frame, to_samples

__all__ = ["energy", "predict", "report"]

_BOARD = "_wattbridge_board"
_TIME = ("timestamp", "elapsed_s")
_OUR_TEXT = ("flags", "share", "source", "period_start", "period_end")


def _present(frame: DataFrame, wanted: Collection[str]) -> list[str]:
    return [name for name in frame.columns if name in wanted]


def _readable(frame: DataFrame, models: list[Model]) -> list[str]:
    extra = [name for model in models for name in model._core.extra_columns()]
    return _present(frame, [*_core.roles, *extra])


def _fields(columns: Collection[str], labels: Collection[str] = ()) -> list[StructField]:
    def is_text(name: str) -> bool:
        return _core.roles.get(name) == "text" or name in _OUR_TEXT or name in labels

    return [StructField(name, StringType() if is_text(name) else DoubleType()) for name in columns]


def _arrays(frame: pd.DataFrame, schema: pa.Schema) -> list[pa.Array]:
    """Missing values become nulls."""
    return [pa.array(frame[f.name].astype(object), f.type, from_pandas=True) for f in schema]


def _identities(frame: DataFrame) -> DataFrame:
    present = _present(frame, _core.board_columns)
    return frame.select(*[frame[name].cast("string").alias(name) for name in present]).distinct()


def _by_board(frame: DataFrame, *more: str) -> GroupedData:
    """The library says which rows may be of one board. Groups have the added column `_BOARD`."""
    known = _identities(frame)
    if not known.columns:
        return frame.withColumn(_BOARD, functions.lit(0)).groupBy(_BOARD, *more)
    table = known.toArrow()
    numbers = _core.independent_groups(to_samples(table.to_pandas()))
    aliases = [f"{_BOARD}_{name}" for name in known.columns]
    table = table.rename_columns(aliases).append_column(_BOARD, pa.array(numbers, pa.int64()))
    boards = frame.sparkSession.createDataFrame(table)
    same = [
        frame[a].cast("string").eqNullSafe(boards[b])
        for a, b in zip(known.columns, aliases, strict=True)
    ]
    return frame.join(functions.broadcast(boards), same).drop(*aliases).groupBy(_BOARD, *more)


def _in_time_order(rows: pa.Table) -> pa.Table:
    order = [(name, "ascending") for name in _TIME if name in rows.column_names]
    return (rows.sort_by(order) if order else rows).drop_columns(_BOARD)


def predict(
    frame: DataFrame,
    model: Model | FilePath,
    *,
    explain: bool = False,
    align: bool = True,
    keep_dropouts: bool = False,
) -> DataFrame:
    """`frame` with the columns predicted_w, low_w, high_w and flags added.

    Rows that have times are shuffled into order by device, so that counters can be aligned with
    the sensor. `align=False` skips that and takes the rows where they lie, which loses nothing
    when the samples are many seconds apart.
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
        table = rows.select(inputs).to_pandas()
        table.attrs["keep_dropouts"] = keep_dropouts
        arrays = _arrays(fitted.predict(table, explain=explain), added_schema)
        return type(rows).from_arrays([*rows.columns, *arrays], names=schema.names)

    def extend_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return map(extend, batches)

    if not (align and _present(frame, _TIME)):
        return frame.mapInArrow(extend_batches, schema)

    def extend_device(rows: pa.Table) -> pa.Table:
        return extend(_in_time_order(rows))

    return _by_board(frame, *_present(frame, ["run"])).applyInArrow(extend_device, schema)


def energy(
    frame: DataFrame, by: str | Collection[str] = "auto", *, models: Models = (), **options: Any
) -> DataFrame:
    """`wattbridge.energy` with the same options: each device is summed, then the sums are merged.

    It runs at once. One device's rows, or with `sacct` one host's, must fit in an executor's memory,
    and the sums in the driver's. Files that the options name must be readable on the executors.
    """
    fitted = as_models(models)
    for end in {"since", "until"} & options.keys():  # "6h" must be one moment for all executors.
        seconds = getattr(_energy.question(by, **options).options, end)
        options[end] = None if seconds is None else f"{seconds:.6f}"
    whole = _energy.question(by, models=fitted, **options)
    labels = whole.reading.extra_labels
    if not whole.options.sacct and (absent := set(labels) - set(frame.columns)):
        raise UsageError(f"the DataFrame has no column {min(absent)} to sum by")
    frame = frame.select(*_present(frame, [*_readable(frame, fitted), *labels]))
    gpus = [row.asDict().get("gpu") or "" for row in _identities(frame).collect()] if fitted else []
    any_model_fits = _core.any_model_fits(whole.options, gpus)

    def sum_rows(rows: pd.DataFrame) -> pd.DataFrame:
        part = _energy.question(by, models=fitted, **options)
        part.options.allow_no_energy, part.options.allow_unused_models = True, any_model_fits
        return part.answer(rows)

    columns = list(sum_rows(pd.DataFrame(columns=frame.columns)).columns)
    names = columns[: columns.index("source")]
    schema = StructType(_fields(columns, names))
    arrow_schema = to_arrow_schema(schema)

    def to_arrow(sums: pd.DataFrame) -> pa.Table:
        return pa.table(_arrays(sums, arrow_schema), schema=arrow_schema)

    def sum_device(rows: pa.Table) -> pa.Table:
        return to_arrow(sum_rows(_in_time_order(rows).to_pandas()))

    if whole.options.sacct:  # A job's GPUs are dealt from all of its host's.
        grouped = frame.withColumn(_BOARD, functions.lit(0)).groupBy(*_present(frame, ["host"]))
    else:
        grouped = _by_board(frame)
    parts = grouped.applyInArrow(sum_device, schema).toArrow().to_pandas()
    merged = _core.combine_energy(to_samples(parts, columns, [*_OUR_TEXT, *names]), whole.options)
    return frame.sparkSession.createDataFrame(to_arrow(to_frame(merged.table, columns)), schema)


def report(frame: DataFrame, by: str | Collection[str] = "auto", **options: Any) -> _report.Report:
    """`wattbridge.report` with the same options.

    Peaks need every host at the same moment. So Spark sorts the rows by time, and they stream
    through the driver, which holds one partition at a time.
    """
    asked, bill = _report.bill_question(by, **options)
    wanted = [*_core.roles, *asked.reading.extra_columns, *asked.reading.extra_labels]
    rows = frame.select(*_present(frame, wanted))

    def pack(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            sink = pa.BufferOutputStream()
            with pa.ipc.new_stream(sink, batch.schema) as stream:
                stream.write_batch(batch)
            yield pa.record_batch({"rows": [sink.getvalue().to_pybytes()]})

    packed = rows.orderBy(*_present(rows, _TIME) or rows.columns).mapInArrow(pack, "rows binary")
    tables = (
        asked.table(pa.ipc.open_stream(pa.py_buffer(row.rows)).read_pandas())[0]
        for row in packed.toLocalIterator(prefetchPartitions=True)
    )
    return _report.Report(_core.bill_batches(lambda: next(tables, None), bill))

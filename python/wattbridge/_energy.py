"""Joules and kWh by device, slice, pod, workload or job."""

import os
from collections.abc import Collection
from datetime import timedelta

import pandas as pd

from . import _core
from ._gpus import Gpu, core_gpu
from ._messages import note, warn
from ._model import Models, core_models
from ._read import Data, Duration, FilePath, load_samples, names, seconds
from ._tables import to_frame


def rollup_options(
    by: str | Collection[str], price: float | None, carbon: float | None
) -> _core.EnergyOptions:
    options = _core.EnergyOptions()
    options.by, options.price_per_kwh, options.carbon_g_per_kwh = names(by), price, carbon
    return options


def energy(
    data: Data,
    by: str | Collection[str] = "device",
    *,
    models: Models = (),
    gpu: Gpu | None = None,
    spread_idle: bool = False,
    max_gap: Duration | None = None,
    sacct: FilePath = "",
    sacct_utc_offset: timedelta = timedelta(0),
    price: float | None = None,
    carbon: float | None = None,
) -> pd.DataFrame:
    """The table of `wattbridge energy --csv`. `price` is per kWh, and `carbon` in g CO2e per kWh."""
    options = rollup_options(by, price, carbon)
    options.models, options.spread_idle = core_models(models), spread_idle
    options.sacct, options.sacct_utc_offset_s = os.fspath(sacct), sacct_utc_offset.total_seconds()
    options.gpu = None if gpu is None else core_gpu(gpu)
    options.max_gap_s = None if max_gap is None else seconds(max_gap)
    extra = {name for model in options.models for name in model.extra_columns()}
    report = _core.sum_energy(load_samples(data, extra).samples, options)
    note(report.notes())
    warn(report.warnings())
    return to_frame(report.table, report.columns)

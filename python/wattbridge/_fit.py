"""Train, adapt and suggest."""

import os
from collections.abc import Collection
from typing import Literal, TypeAlias

import pandas as pd

from . import _core
from ._base import BASE_COLUMN, Base, BaseOnRows, checked
from ._gpus import Gpu, gpu_of
from ._messages import UsageError, choose, note, warn
from ._model import Model, Models, core_models
from ._read import Data, FilePath, load_samples, names
from ._tables import to_frame

Method: TypeAlias = Literal["physical", "gated"]
Names: TypeAlias = str | Collection[str]


def fit_options(
    peaks: Data | None, counters: Names, without: Names, method: Method | None = None, seed: int = 0
) -> _core.FitOptions:
    options = _core.FitOptions()
    options.extra_counters, options.without, options.seed = names(counters), names(without), seed
    if method is not None:
        options.method = choose(_core.Method, "method", method)
    if peaks is not None:
        options.peaks = _core.measure_peaks(load_samples(peaks, names(counters)).samples, options)
    return options


def _model_of(fit: _core.Fit) -> Model:
    warn(fit.warnings())
    return Model(fit.model, fit.report())


def train(
    data: Data,
    gpu: Gpu | None = None,
    *,
    method: Method | None = None,
    seed: int = 0,
    peaks: Data | None = None,
    counters: Names = (),
    without: Names = (),
    align: bool = True,
    windows: bool = True,
    base: Literal["trees", "mlp"] = "trees",
    base_model: FilePath = "",
) -> Model:
    """Fit a model on a GPU that has many labels. The options are those of `wattbridge train`."""
    options = fit_options(peaks, counters, without, method, seed)
    options.align, options.windows = align, windows
    options.gated.base = choose(_core.BaseKind, "base", base)
    options.gated.base_model = os.fspath(base_model)
    loaded = load_samples(data, names(counters))
    return _model_of(_core.train(loaded.samples, gpu_of(loaded, gpu), options))


def adapt(
    data: Data,
    gpu: Gpu | None = None,
    sources: Models = (),
    *,
    method: Method | None = None,
    seed: int = 0,
    peaks: Data | None = None,
    counters: Names = (),
    without: Names = (),
    align: bool = True,
    windows: bool = True,
    scale_base: bool = False,
    l2: float | None = None,
    base_column: str = "",
    per_device: bool = False,
    base: Base | None = None,
) -> Model:
    """Fit a model for a new GPU from a few labels; rows whose power_w is NaN are unlabelled.

    The options are those of `wattbridge adapt`, with `sources` for --from and `l2` for --lambda.
    With `per_device` the model has a head for each board, and `save` writes a folder.
    `base` is a function from a DataFrame of counters to watts, in place of a `base_column`. The
    model keeps it, and asks it again for a what-if.
    """
    options = fit_options(peaks, counters, without, method, seed)
    options.align, options.windows = align, windows
    options.gated.scale_base, options.gated.l2 = scale_base, l2
    if base is not None:
        base_column = base_column or BASE_COLUMN
    options.gated.base_column = base_column
    loaded = load_samples(data, names(counters) + ([base_column] if base_column else []))
    if base is not None:
        BaseOnRows(checked(base), base_column, data, loaded.samples).fill(loaded.samples)
    fit = _core.adapt_per_device if per_device else _core.adapt
    model = _model_of(fit(core_models(sources), loaded.samples, gpu_of(loaded, gpu), options))
    return model if base is None else model.with_base(base)


def suggest(
    data: Data,
    n: int,
    gpu: Gpu | None = None,
    sources: Models = (),
    *,
    peaks: Data | None = None,
    counters: Names = (),
    without: Names = (),
) -> pd.DataFrame:
    """The `n` unlabelled rows most worth measuring, best first, under their index in `data`."""
    if n < 1:
        raise UsageError(f"n is {n}, but it must be at least 1")
    options = fit_options(peaks, counters, without)
    loaded = load_samples(data, names(counters))
    rows, notes = _core.suggest(
        core_models(sources), loaded.samples, gpu_of(loaded, gpu), n, options
    )
    (warn if len(rows) < n else note)(notes)
    return to_frame(loaded.samples).set_index(loaded.index).iloc[rows]

"""The paper's evaluation on the caller's data."""

import io
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from . import _core
from ._fit import Names, fit_options
from ._gpus import Gpu, gpu_of
from ._messages import choose, warn
from ._read import Data, FilePath, load_samples, names
from ._tables import to_frame

Predict = Callable[[_core.Samples], list[float]]


@dataclass(frozen=True)
class Platform:
    """One GPU's measurements, for data that does not name its GPU or has a calibration run."""

    data: Data
    gpu: Gpu | None = None
    name: str = ""
    peaks: Data | None = None


@dataclass(frozen=True, repr=False)
class Study:
    """A finished study. Printing it gives the tables."""

    headline: str
    _tables: str
    _files: dict[str, str]

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each split, GPU, condition, label budget and repeat."""
        return pd.read_csv(io.StringIO(self._files["results.csv"]))

    @property
    def results(self) -> dict[str, Any]:
        return json.loads(self._files["results.json"])

    @property
    def html(self) -> str:
        return self._files["report.html"]

    def save(self, folder: FilePath, *, overwrite: bool = False) -> None:
        """Write report.html, results.json and results.csv.

        Without `overwrite`, only the files of an earlier study are replaced.
        """
        texts = [self._files[name] for name in ("results.json", "results.csv", "report.html")]
        _core.save_study_files(os.fspath(folder), texts, overwrite)

    def __repr__(self) -> str:
        return self._tables


def _platforms(given: Any, counters: Names) -> list[_core.Platform]:
    platforms = []
    for item in given if isinstance(given, list | tuple) else [given]:
        platform = item if isinstance(item, Platform) else Platform(item)
        loaded = load_samples(platform.data, names(counters))
        peaks = fit_options(platform.peaks, counters, ()).peaks
        gpu = gpu_of(loaded, platform.gpu)
        platforms.append(_core.Platform(loaded.samples, gpu, platform.name, peaks))
    return platforms


def _fitter(factory: Callable[[], Any]) -> Callable[[_core.Samples, list[float], int], Predict]:
    def fit(inputs: _core.Samples, watts: list[float], seed: int) -> Predict:
        regressor = factory()
        if getattr(regressor, "random_state", 0) is None:
            regressor.random_state = seed % 2**31
        regressor.fit(to_frame(inputs), np.array(watts))
        return lambda rows: np.ravel(regressor.predict(to_frame(rows))).tolist()

    return fit


def study(
    source: Data | Platform | Sequence[Data | Platform],
    targets: Data | Platform | Sequence[Data | Platform],
    *,
    base: Callable[[], Any] | None = None,
    split: Literal["workloads", "rows", "both"] = "both",
    repeats: int = 5,
    test_percent: float = 25,
    label_percent: float = 10,
    curve_percents: Sequence[float] | None = None,
    curve_counts: Sequence[int] | None = None,
    ablations: bool = True,
    claims: bool = False,
    counters: Names = (),
    seed: int = 0,
    threads: int = 0,
) -> Study:
    """Run `wattbridge study`. Each entry of `source` and `targets` is one GPU.

    `base` makes a new regressor with `fit` and `predict`, to take the place of boosted trees. It
    gets encoded inputs as a DataFrame, and the study's seed if its `random_state` is None.
    """
    options = _core.StudyOptions()
    options.repeats, options.ablations, options.seed = repeats, ablations, seed
    options.test_percent, options.label_percent = test_percent, label_percent
    options.extra_counters, options.threads = names(counters), threads
    options.claims = claims
    if split != "both":
        options.splits = [choose(_core.Split, "split", split)]
    if curve_percents is not None:
        options.curve_percents = list(curve_percents)
    if curve_counts is not None:
        options.curve_counts = list(curve_counts)
    if base is not None:
        options.base_name = type(base()).__name__
    done = _core.run_study(
        _platforms(source, counters),
        _platforms(targets, counters),
        options,
        None if base is None else _fitter(base),
    )
    warn(done.warnings())
    files = {"report.html": done.html(), "results.json": done.json(), "results.csv": done.csv()}
    return Study(done.headline(), done.report(), files)

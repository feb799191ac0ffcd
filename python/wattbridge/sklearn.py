"""scikit-learn estimators. Install with the `sklearn` extra."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import numpy.typing as npt
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._fit import Method, Names, adapt, fit_options
from ._gpus import Gpu, core_gpu
from ._messages import Error, UsageError
from ._model import Model, Models
from ._read import Data, names
from ._tables import Table, as_frame, to_frame, to_samples

__all__ = ["Encoder", "PowerRegressor"]

_DESCRIPTORS = ["sm_count", "fp32_tflops", "bandwidth_gbs", "base_clock_mhz", "process_nm"]
# A base that errs this many times more on raw counters than on encoded ones may want those.
_SUSPECT_RATIO = 1.25
_MOST_SCALE = 10
Array = npt.NDArray[np.float64]


def _named(x: Table, columns: Sequence[str] | None) -> pd.DataFrame:
    is_plain = isinstance(x, list) or (isinstance(x, np.ndarray) and not x.dtype.names)
    frame = pd.DataFrame(x, columns=list(columns)) if is_plain and columns else as_frame(x)
    return frame.drop(columns="power_w", errors="ignore")


class Encoder(TransformerMixin, BaseEstimator):
    """The paper's encoding: each counter over its peak on this GPU, then five descriptors.

    Once fitted it keeps the peaks, also in a pickle, so fit one for each GPU and reuse it. The
    descriptors are constant on one GPU: set `descriptors=False` unless the regressor is made of
    trees or is fitted on several GPUs.
    """

    descriptors = True  # For pickles from before the parameter.

    def __init__(
        self,
        gpu: Gpu,
        *,
        columns: Sequence[str] | None = None,
        peaks: Data | None = None,
        counters: Names = (),
        descriptors: bool = True,
    ) -> None:
        self.gpu = gpu
        self.columns = columns
        self.peaks = peaks
        self.counters = counters
        self.descriptors = descriptors

    def _samples(self, x: Table) -> _core.Samples:
        frame, extra = _named(x, self.columns), names(self.counters)
        wanted = [name for name in frame if _core.roles.get(name) == "counter" or name in extra]
        return to_samples(frame[wanted], extra)

    def fit(self, X: Table, y: object = None) -> "Encoder":
        options = fit_options(self.peaks, self.counters, ())
        self.encoding_ = _core.fit_encoding(self._samples(X), core_gpu(self.gpu), options)
        return self

    def transform(self, X: Table) -> pd.DataFrame:
        check_is_fitted(self)
        table, features = _core.apply_encoding(self.encoding_, self._samples(X), core_gpu(self.gpu))
        if not self.descriptors:
            features = features[: -len(_DESCRIPTORS)]
        return to_frame(table, features).set_index(_named(X, self.columns).index)


@dataclass(frozen=True)
class _FrozenBase:
    """A fitted regressor as a function of rows of counters."""

    regressor: Any
    encoder: Encoder | None
    order: Sequence[str] | None  # Of the raw columns, for a regressor that knows no names.

    def __call__(self, rows: pd.DataFrame) -> Array:
        inputs = rows if self.encoder is None else self.encoder.transform(rows)
        if wanted := _feature_names(self.regressor):
            return np.ravel(self.regressor.predict(_columns(inputs, wanted)))
        if self.encoder is None and self.order is not None:
            inputs = _columns(inputs, self.order)
        values = inputs.select_dtypes("number").to_numpy()
        count = getattr(self.regressor, "n_features_in_", values.shape[1])
        if self.encoder is not None and count == values.shape[1] - len(_DESCRIPTORS):
            values = values[:, :count]
        if count != values.shape[1]:
            form = "raw" if self.encoder is None else "encoded"
            raise Error(
                f"the base was fitted on {count} unnamed columns, but there are {values.shape[1]} "
                f"{form} ones\n  Check base_inputs, or fit the base on a DataFrame"
            )
        return np.ravel(self.regressor.predict(values))

    def error(self, rows: pd.DataFrame, watts: Array) -> float:
        """The mean size of log(prediction / watts), after a scale that another GPU could explain."""
        ratios = self(rows) / watts
        ratios = ratios[np.isfinite(ratios)]
        if len(ratios) == 0:
            return np.inf
        scale = np.clip(np.median(ratios), 1 / _MOST_SCALE, _MOST_SCALE)
        return float(np.mean(np.abs(np.log(np.maximum(ratios / scale, 1 / _MOST_SCALE)))))


def _feature_names(regressor: Any) -> list[str]:
    given = [str(name) for name in getattr(regressor, "feature_names_in_", ())]
    # LightGBM makes up names for the columns of a plain array.
    return [] if given == [f"Column_{k}" for k in range(len(given))] else given


def _columns(rows: pd.DataFrame, wanted: Sequence[str]) -> pd.DataFrame:
    if lacking := [name for name in wanted if name not in rows]:
        raise Error(f"the base was fitted on {lacking}, which these samples lack")
    return rows[list(wanted)]


class PowerRegressor(RegressorMixin, BaseEstimator):
    """`wattbridge.adapt` as an estimator of watts. A NaN in `y` marks an unlabelled row.

    The fit starts from `sources`, or else from the built-in prior. `base` is any fitted regressor,
    which stays frozen and counts as far as the labels support it; `clone` keeps it fitted.
    `base_inputs` says whether it was fitted on "raw" counters or on "encoded" ones, from an
    `Encoder`. `columns` names the columns of a plain array. The fitted model is `model_`.
    """

    # For pickles from before these existed.
    base_inputs: Literal["raw", "encoded"] | None = None
    order_: Sequence[str] | None = None

    def __init__(
        self,
        gpu: Gpu,
        *,
        base: Any = None,
        base_inputs: Literal["raw", "encoded"] | None = None,
        sources: Models = (),
        method: Method | None = None,
        columns: Sequence[str] | None = None,
        peaks: Data | None = None,
        counters: Names = (),
        scale_base: bool = False,
        l2: float | None = None,
        seed: int = 0,
    ) -> None:
        self.gpu = gpu
        self.base = base
        self.base_inputs = base_inputs
        self.sources = sources
        self.method = method
        self.columns = columns
        self.peaks = peaks
        self.counters = counters
        self.scale_base = scale_base
        self.l2 = l2
        self.seed = seed

    def __sklearn_clone__(self) -> "PowerRegressor":
        # The default would clone the base too, which forgets its fit.
        return type(self)(**self.get_params(deep=False))

    def set_params(self, **params: Any) -> "PowerRegressor":
        if any(name.startswith("base__") for name in params):
            self.base = copy.deepcopy(self.base)  # Clones share it.
        return super().set_params(**params)

    def _encoder(self, frame: pd.DataFrame) -> Encoder:
        # This fit keeps its encoding and judges the base under it, so a few rows will do.
        encoder = Encoder(self.gpu, peaks=self.peaks, counters=self.counters)
        if self.peaks is None:
            encoder.peaks = frame[encoder._samples(frame).column_names()]
        return encoder.fit(frame).set_params(peaks=self.peaks)

    def _wants_encoded(self, frame: pd.DataFrame, watts: Array) -> bool:
        if self.base_inputs not in (None, "raw", "encoded"):
            raise UsageError(f"base_inputs is {self.base_inputs!r}; it must be 'raw' or 'encoded'")
        if self.base_inputs is not None:
            return self.base_inputs == "encoded"
        if set(_DESCRIPTORS) & set(_feature_names(self.base)) - set(frame):
            return True  # Only an encoder makes these columns.
        raw_error = _FrozenBase(self.base, None, self.order_).error(frame, watts)
        try:
            encoded_error = _FrozenBase(self.base, self._encoder(frame), None).error(frame, watts)
        except Error:
            return False  # It reads columns that no encoder makes.
        if raw_error > _SUSPECT_RATIO * encoded_error:
            raise UsageError(
                "the base follows the labels better on encoded counters than on raw ones\n"
                "  Say which it was fitted on, with base_inputs='encoded' or 'raw'"
            )
        return False

    def _frozen_base(self) -> _FrozenBase:
        return _FrozenBase(self.base, self.encoder_, self.order_)

    def fit(self, X: Table, y: npt.ArrayLike) -> "PowerRegressor":
        if self.base is not None and not hasattr(self.base, "predict"):
            raise UsageError("base must be a fitted regressor, with a predict method")
        frame, watts = _named(X, self.columns), np.ravel(y).astype(np.float64)
        self.order_ = list(frame.select_dtypes("number"))
        self.encoder_: Encoder | None = None
        if self.base is not None and self._wants_encoded(frame, watts):
            self.encoder_ = self._encoder(frame)
        self.model_ = adapt(
            frame.assign(power_w=watts),
            self.gpu,
            self.sources,
            method=self.method,
            seed=self.seed,
            peaks=self.peaks,
            counters=self.counters,
            scale_base=self.scale_base,
            l2=self.l2,
            base=None if self.base is None else self._frozen_base(),
        )
        self.n_features_in_ = frame.shape[1]
        return self

    def _model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_ if self.base is None else self.model_.with_base(self._frozen_base())

    def predict(self, X: Table, *, set: Mapping[str, float] | None = None) -> Array:
        """Watts for each row. `set` replaces inputs, as in `Model.predict`."""
        return self._model().predict(_named(X, self.columns), set=set)["predicted_w"].to_numpy()

    def predict_interval(self, X: Table) -> Array:
        """The 90% interval of each row, with shape (rows, 2)."""
        return self._model().predict(_named(X, self.columns))[["low_w", "high_w"]].to_numpy()

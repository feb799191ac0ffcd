"""scikit-learn estimators. Install with the `sklearn` extra."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from . import _core
from ._fit import Method, Names, adapt, fit_options
from ._gpus import Gpu, core_gpu
from ._messages import Error, UsageError
from ._model import Models
from ._read import Data, names
from ._tables import Table, as_frame, to_frame, to_samples

__all__ = ["Encoder", "PowerRegressor"]

_BASE_COLUMN = "base_w"
Array = npt.NDArray[np.float64]


def _named(x: Table, columns: Sequence[str] | None) -> pd.DataFrame:
    is_plain = isinstance(x, list) or (isinstance(x, np.ndarray) and not x.dtype.names)
    frame = pd.DataFrame(x, columns=list(columns)) if is_plain and columns else as_frame(x)
    return frame.drop(columns="power_w", errors="ignore")


class Encoder(TransformerMixin, BaseEstimator):
    """The paper's encoding: each counter over its peak on this GPU, then five descriptors."""

    def __init__(
        self,
        gpu: Gpu,
        *,
        columns: Sequence[str] | None = None,
        peaks: Data | None = None,
        counters: Names = (),
    ) -> None:
        self.gpu = gpu
        self.columns = columns
        self.peaks = peaks
        self.counters = counters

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
        return to_frame(table, features).set_index(_named(X, self.columns).index)


class PowerRegressor(RegressorMixin, BaseEstimator):
    """`wattbridge.adapt` as an estimator of watts. A NaN in `y` marks an unlabelled row.

    `base` is any fitted regressor, which stays frozen under the paper's gated head; `clone` keeps
    it fitted. One that was fitted on an `Encoder`'s output gets this GPU's encoding, and any other
    gets the counters as they are. Without a base the fit starts from `sources`, or else from the
    built-in prior. `columns` names the columns of a plain array. The fitted model is `model_`.
    """

    def __init__(
        self,
        gpu: Gpu,
        *,
        base: Any = None,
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

    def _with_base(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.base is None:
            return frame
        inputs = frame if self.encoder_ is None else self.encoder_.transform(frame)
        if (wanted := getattr(self.base, "feature_names_in_", None)) is None:
            inputs = inputs.select_dtypes("number").to_numpy()
        elif lacking := [str(name) for name in wanted if name not in inputs]:
            raise Error(f"the base was fitted on {lacking}, which these samples lack")
        else:
            inputs = inputs[list(wanted)]
        return frame.assign(**{_BASE_COLUMN: np.ravel(self.base.predict(inputs))})

    def fit(self, X: Table, y: npt.ArrayLike) -> "PowerRegressor":
        if self.base is not None and not hasattr(self.base, "predict"):
            raise UsageError("base must be a fitted regressor, with a predict method")
        frame = _named(X, self.columns)
        self.encoder_: Encoder | None = None
        if "sm_count" in getattr(self.base, "feature_names_in_", ()):
            self.encoder_ = Encoder(self.gpu, peaks=self.peaks, counters=self.counters).fit(frame)
        self.model_ = adapt(
            self._with_base(frame).assign(power_w=np.ravel(y)),
            self.gpu,
            self.sources,
            method=self.method,
            seed=self.seed,
            peaks=self.peaks,
            counters=self.counters,
            scale_base=self.scale_base,
            l2=self.l2,
            base_column="" if self.base is None else _BASE_COLUMN,
        )
        self.n_features_in_ = frame.shape[1]
        return self

    def _predictions(self, x: Table) -> pd.DataFrame:
        check_is_fitted(self, "model_")
        return self.model_.predict(self._with_base(_named(x, self.columns)))

    def predict(self, X: Table) -> Array:
        return self._predictions(X)["predicted_w"].to_numpy()

    def predict_interval(self, X: Table) -> Array:
        """The 90% interval of each row, with shape (rows, 2)."""
        return self._predictions(X)[["low_w", "high_w"]].to_numpy()

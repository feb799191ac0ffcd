"""Parts: the catalogue, and datasheet values of the caller's own."""

import json
import os
from collections.abc import Mapping
from typing import TypeAlias

import pandas as pd

from . import _core
from ._read import FilePath, Loaded

Gpu: TypeAlias = FilePath | Mapping[str, object]
"""A catalogue name, a driver's name, a JSON file, or the contents of such a file."""


def core_gpu(gpu: Gpu) -> _core.Gpu:
    if isinstance(gpu, Mapping):
        return _core.gpu_from_text(json.dumps(dict(gpu), default=float), "gpu")
    return _core.named_gpu(os.fspath(gpu))


def gpu_of(loaded: Loaded, gpu: Gpu | None) -> _core.Gpu:
    return _core.identify_gpu(loaded.samples, loaded.paths) if gpu is None else core_gpu(gpu)


def gpus() -> pd.DataFrame:
    """The catalogue, indexed by the names that `gpu=` takes."""
    entries = {name: json.loads(gpu.text()) for name, gpu in _core.catalogue()}
    return pd.DataFrame.from_dict(entries, orient="index")


def distance(a: Gpu, b: Gpu) -> float:
    """The architectural distance: the root mean square log-ratio of five descriptors."""
    return _core.architectural_distance(core_gpu(a), core_gpu(b))

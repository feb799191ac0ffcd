import enum
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

version: str
roles: dict[str, str]
board_columns: list[str]

OnInvalid = enum.Enum("OnInvalid", "error missing")
DateOrder = enum.Enum("DateOrder", "dmy mdy")
Method = enum.Enum("Method", "physical gated")
BaseKind = enum.Enum("BaseKind", "trees mlp")
Split = enum.Enum("Split", "workloads rows")

_Encoding: TypeAlias = list[tuple[str, list[float]]]
_Fit: TypeAlias = Callable[[Samples, list[float], int], Callable[[Samples], list[float]]]

class Samples:
    def __init__(self, rows: int, /) -> None: ...
    def __len__(self) -> int: ...
    def set_clean(self, is_clean: bool, /) -> None: ...
    def column_names(self) -> list[str]: ...
    def numbers(self, name: str, /) -> npt.NDArray[np.float64]: ...
    def text(self, name: str, /) -> tuple[npt.NDArray[np.uint32], list[str]] | None: ...
    def set_numbers(self, name: str, values: npt.NDArray[np.float64], /) -> None: ...
    def set_text(self, name: str, codes: npt.NDArray[np.int64], texts: list[str], /) -> None: ...

class Gpu:
    def text(self) -> str: ...

class LabelOptions:
    path: str
    column: str
    unit: str
    offset_s: float

class ReadOptions:
    extra_columns: list[str]
    extra_labels: list[str]
    columns: dict[str, str]
    units: dict[str, str]
    header: list[str]
    on_invalid: OnInvalid | None
    decimal_mark: str | None
    date_order: DateOrder | None
    utc_offset_s: float | None
    time_zone: str
    interval_s: float | None
    name_pattern: str
    keep_dropouts: bool
    since: float | None
    until: float | None
    labels: LabelOptions

class ZoneUse:
    def __init__(self, has_zone: bool, assumed_utc: bool) -> None: ...
    @property
    def has_zone(self) -> bool: ...
    @property
    def assumed_utc(self) -> bool: ...

class HttpOptions:
    bearer_token: str
    org_id: str
    ca_file: str

class PrometheusOptions:
    step_s: float | None
    match: str
    http: HttpOptions

class Model:
    def id(self) -> str: ...
    def extra_columns(self) -> list[str]: ...
    def report(self) -> str: ...
    def report_json(self) -> str: ...
    def predict(
        self, samples: Samples, explain: bool, settings: list[str], max_power: float | None, /
    ) -> tuple[Samples, list[str], list[str]]: ...
    def evaluate(self, samples: Samples, /) -> str: ...
    def text(self) -> str: ...
    def save(self, path: str, head_only: bool, overwrite: bool, /) -> None: ...

class GatedOptions:
    base: BaseKind
    base_model: str
    base_column: str
    scale_base: bool
    l2: float | None

class FitOptions:
    method: Method | None
    seed: int
    peaks: dict[str, float]
    extra_counters: list[str]
    without: list[str]
    align: bool
    windows: bool
    gated: GatedOptions

class Fit:
    @property
    def model(self) -> Model: ...
    def report(self) -> str: ...
    def warnings(self) -> list[str]: ...

class Platform:
    def __init__(
        self, samples: Samples, gpu: Gpu, name: str, peaks: dict[str, float], /
    ) -> None: ...

class StudyOptions:
    splits: list[Split]
    repeats: int
    test_percent: float
    label_percent: float
    curve_percents: list[float]
    curve_counts: list[int]
    ablations: bool
    claims: bool
    extra_counters: list[str]
    base_name: str
    seed: int
    threads: int

class Study:
    def headline(self) -> str: ...
    def report(self) -> str: ...
    def csv(self) -> str: ...
    def html(self) -> str: ...
    def json(self) -> str: ...
    def warnings(self) -> list[str]: ...

class EnergyOptions:
    by: list[str]
    models: list[Model]
    gpu: Gpu | None
    spread_idle: bool
    max_gap_s: float | None
    sacct: str
    sacct_utc_offset_s: float | None
    sacct_time_zone: str
    since: float | None
    until: float | None
    allow_no_energy: bool
    allow_unused_models: bool
    price_per_kwh: float | None
    carbon_g_per_kwh: float | None

class EnergyReport:
    table: Samples
    columns: list[str]
    def notes(self) -> list[str]: ...
    def warnings(self) -> list[str]: ...

def named_gpu(name_or_path: str, /) -> Gpu: ...
def gpu_from_text(text: str, origin: str, /) -> Gpu: ...
def identify_gpu(samples: Samples, paths: list[str], /) -> Gpu: ...
def architectural_distance(a: Gpu, b: Gpu, /) -> float: ...
def catalogue() -> list[tuple[str, Gpu]]: ...
def parse_duration(text: str, /) -> float: ...
def parse_signed_duration(text: str, /) -> float: ...
def parse_moment(text: str, now: float, options: ReadOptions, /) -> float: ...
def read_timestamps(
    cells: list[str], options: ReadOptions, /
) -> tuple[npt.NDArray[np.float64], ZoneUse]: ...
def epoch_seconds(counts: npt.NDArray[np.float64], /) -> npt.NDArray[np.float64]: ...
def read(
    inputs: list[str], options: ReadOptions, server: PrometheusOptions, /
) -> tuple[Samples, list[str], ZoneUse]: ...
def save_study_files(folder: str, texts: list[str], overwrite: bool, /) -> None: ...
def load_model(path: str, base_paths: list[str], /) -> Model: ...
def model_from_text(text: str, /) -> Model: ...
def train(samples: Samples, gpu: Gpu, options: FitOptions, /) -> Fit: ...
def adapt(sources: Sequence[Model], samples: Samples, gpu: Gpu, options: FitOptions, /) -> Fit: ...
def suggest(
    sources: Sequence[Model], samples: Samples, gpu: Gpu, count: int, options: FitOptions, /
) -> tuple[list[int], list[str]]: ...
def measure_peaks(samples: Samples, options: FitOptions, /) -> dict[str, float]: ...
def fit_encoding(samples: Samples, gpu: Gpu, options: FitOptions, /) -> _Encoding: ...
def apply_encoding(
    encoding: _Encoding, samples: Samples, gpu: Gpu, /
) -> tuple[Samples, list[str]]: ...
def run_study(
    sources: list[Platform], targets: list[Platform], options: StudyOptions, base: _Fit | None, /
) -> Study: ...
def reading_for(options: EnergyOptions, reading: ReadOptions, /) -> ReadOptions: ...
def sum_table(samples: Samples, options: EnergyOptions, zones: ZoneUse, /) -> EnergyReport: ...
def sum_inputs(
    inputs: list[str], reading: ReadOptions, options: EnergyOptions, /
) -> EnergyReport: ...
def independent_groups(identities: Samples, /) -> list[int]: ...
def any_model_fits(options: EnergyOptions, gpus: list[str], /) -> bool: ...
def combine_energy(tables: Samples, options: EnergyOptions, /) -> EnergyReport: ...

"""The questions that fit_physics.py asks of the forecast, with their measured answers."""

import ctypes
import json
import math
import random
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt
import score
from score import Row
from score_forecast import averaged

Array = npt.NDArray[np.float64]

CLOCK_SWEEPS = ["timed/spec/a100", "modern/layers/a100-clocks", "measured/spec/v100"]
CLOCK_SWEEPS += [f"measured/micro/{gpu}" for gpu in ("titanx", "titanxp", "titanv")]
LIMIT_SWEEPS = [f"timed/caps/{gpu}" for gpu in ("v100", "a40", "rtx6000")]
# The tables of a family ran the same workloads.
FAMILIES = [
    [f"timed/llm/{gpu}" for gpu in ("a100", "l40", "l4", "mi210")],
    LIMIT_SWEEPS,
    [f"modern/serving2/{gpu}" for gpu in ("a100-sxm4-40gb", "h100")],
    [f"modern/ops/{gpu}" for gpu in ("a100-sxm4-80gb", "l40s", "h100", "h200", "b200")],
]
# The lightest job of each of these hardly uses its GPU.
WITH_IDLE_JOBS = [*LIMIT_SWEEPS, "timed/spec/a100", "measured/spec/v100"]
# No licensed set has these cards with a process and no work. They are medians of the outputs of
# nvidia-smi that owners have published.
AWAKE_IDLE_W = {
    "l4": 28, "l40s": 80, "rtx3090": 107, "rtx5090": 71, "rtx-pro-6000-server": 81,
    "h100-sxm5": 123, "h200-sxm5": 120, "b200": 247,
}  # fmt: skip
MOST_SWEPT, SETTINGS, MOST_MOVED = 25, 5, 50

COUNTERS = [
    "gr_active",
    "gpu_util",
    "mem_util",
    "sm_active",
    "sm_occupancy",
    "dram_active",
    "fp32_active",
    "fp64_active",
    "tensor_active",
    "fp16_active",
    "int_active",
    "sfu_active",
    "branch_active",
    "l2_active",
    "shared_active",
]
# Most logs have fewer counters than these tables, so each is also fitted as such a log would be.
VIEWS = [COUNTERS, ["gpu_util", "mem_util"], []]


@dataclass(frozen=True)
class Table:
    name: str
    number: int  # In the probe.
    chip: str
    sweeps: dict[str, dict[float, Row]]  # By workload, then by clock or limit.

    def top(self, workload: str) -> Row:
        return self.sweeps[workload][max(self.sweeps[workload])]


@dataclass(frozen=True)
class Case:
    kind: str
    source: Table
    target: Table
    question: list[float]
    truth: tuple[float, float]  # The logarithms of the ratios of power and time.

    @property
    def chips(self) -> tuple[str, ...]:
        return tuple(sorted({self.source.chip, self.target.chip} - {""}))


class Probe:
    """The product's own forecast, with trial constants."""

    def __init__(self, build: Path) -> None:
        self.library = ctypes.CDLL(str(build / "bench" / "libphysics_probe.so"))
        self.library.add_part.restype = ctypes.c_char_p
        self.generations: list[str] = []

    def add_part(self, datasheet: Path | str) -> int:
        self.generations.append(self.library.add_part(str(datasheet).encode()).decode())
        return len(self.generations) - 1

    def answers(self, constants: dict[str, object], questions: Array) -> Array:
        """For each question: the changes of power and time, and then their standard deviations."""
        answers = np.zeros((len(questions), 4))
        text, count = json.dumps(constants).encode(), ctypes.c_size_t(len(questions))
        self.library.answer_all(text, questions.ctypes, count, answers.ctypes)
        return answers


def number(row: Row, name: str) -> float:
    return float(row.get(name) or "nan")


def load(name: str, data: Path, build: Path, probe: Probe) -> Table:
    path = data / f"{name}.csv"
    rows = score.read(path)
    if "mem_clock_mhz" in rows[0]:
        top = max(number(row, "mem_clock_mhz") for row in rows)
        rows = [row for row in rows if number(row, "mem_clock_mhz") == top]
    if "power_w" not in rows[0]:  # A forecast would start from the built-in prior's.
        command = [
            str(build / "wattbridge"),
            "forecast",
            str(path),
            "--power-limit",
            "300",
            "--json",
        ]
        done = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        watts = {row["workload"]: row["power_w"] for row in reversed(done["scenarios"])}
        rows = [row | {"modelled_w": str(watts[row["workload"]])} for row in rows]
    knob = "power_limit_w" if "power_limit_w" in rows[0] else "sm_clock_mhz"
    datasheet = path.with_suffix(".json")
    return Table(name, probe.add_part(datasheet), score.chip_of(datasheet), averaged(rows, knob))


def case(kind: str, tables: tuple[Table, Table], rows: tuple[Row, Row], view: int) -> Case:
    (source, target), (before, after) = tables, rows
    activity = [
        number(before, name) / (100 if name.endswith("util") else 1)
        if name in VIEWS[view]
        else math.nan
        for name in COUNTERS
    ]
    watts = number(before, "power_w" if "power_w" in before else "modelled_w")
    settings = [[number(row, "sm_clock_mhz"), number(row, "power_limit_w")] for row in rows]
    question = [source.number, *activity, watts, *settings[0], target.number, *settings[1]]
    power, time = (
        math.log(number(after, k) / number(before, k)) for k in ("power_w", "duration_s")
    )
    return Case(kind, source, target, question, (power, time))


def views_of(row: Row) -> list[int]:
    """Those that differ for this table."""
    if "power_w" not in row:
        return [0]
    seen = [frozenset(row.keys() & view) for view in VIEWS]
    return [k for k, own in enumerate(seen) if own not in seen[k + 1 :]]


def some(names: list[str], count: int) -> list[str]:
    return random.Random(0).sample(sorted(names), min(count, len(names)))


def sweep_cases(kind: str, table: Table) -> Iterator[Case]:
    for workload in some(list(table.sweeps), MOST_SWEPT * (3 if kind == "limit" else 1)):
        sweep, top = table.sweeps[workload], table.top(workload)
        lower = [setting for setting in sorted(sweep)[:-1] if setting > 0.3 * max(sweep)]
        if kind == "limit":  # A limit far above the job's draw shows only noise.
            lower = [limit for limit in lower if limit < 1.5 * number(top, "power_w")]
        for setting in sorted(
            {lower[k * len(lower) // SETTINGS] for k in range(SETTINGS) if lower}
        ):
            for view in views_of(top):
                yield case(kind, (table, table), (top, sweep[setting]), view)


def move_cases(source: Table, target: Table) -> Iterator[Case]:
    both = sorted(source.sweeps.keys() & target.sweeps.keys())
    for turn, workload in enumerate(some(both, MOST_MOVED)):
        rows = source.top(workload), target.top(workload)
        views = views_of(rows[0])
        yield case("move", (source, target), rows, views[turn % len(views)])


def all_cases(data: Path, build: Path, probe: Probe) -> list[Case]:
    names = sorted({*CLOCK_SWEEPS, *(name for family in FAMILIES for name in family)})
    tables = {name: load(name, data, build, probe) for name in names}
    cases = [each for name in CLOCK_SWEEPS for each in sweep_cases("clock", tables[name])]
    cases += [each for name in LIMIT_SWEEPS for each in sweep_cases("limit", tables[name])]
    for family in FAMILIES:
        pairs = [(tables[a], tables[b]) for a in family for b in family if a != b]
        cases += [each for pair in pairs for each in move_cases(*pair)]
    idle = [(Table(name, probe.add_part(name), "", {}), w) for name, w in AWAKE_IDLE_W.items()]
    for table in map(tables.__getitem__, WITH_IDLE_JOBS):
        idle.append(
            (table, round(min(number(table.top(name), "power_w") for name in table.sweeps)))
        )
    for table, watts in idle:
        question = [table.number, *[math.nan] * (len(COUNTERS) + 6)]
        cases.append(Case("idle", table, table, question, (math.log(watts), math.nan)))
    return cases

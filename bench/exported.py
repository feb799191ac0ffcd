"""Builds an exported model and calls it, for export_check.py and the tests."""

import ctypes
import io
import subprocess
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic"]
WATTS = ["predicted_w", "low_w", "high_w"]
FLAGS = {
    1: "missing_counter",
    2: "out_of_range",
    4: "no_counters",
    16: "no_labels",
    32768: "no_head",
}


class Prediction(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_double) for name in (*WATTS, "systematic_sd", "noise_sd")),
        ("flags", ctypes.c_uint),
    )


def output_of(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(map(str, command))}\n{done.stderr}")
    return done.stdout


def table_of(*command: object) -> pd.DataFrame:
    text = io.StringIO(output_of(*command))
    names = dict.fromkeys(("host", "device", "device_uuid", "flags"), str)
    return pd.read_csv(text, dtype=names, skip_blank_lines=False)


class Exported:
    """`source` was exported with the default name. Each build needs a path of its own."""

    def __init__(self, source: Path, compiler: Sequence[str] = ("cc", *STRICT, "-O2")) -> None:
        self.path = source.with_suffix(".so")
        output_of(*compiler, "-shared", "-fPIC", source, "-o", self.path, "-lm")
        self.library = ctypes.CDLL(str(self.path))
        self.library.wattbridge_predict.restype = Prediction
        self.library.wattbridge_predict_board.restype = Prediction

    def text(self, name: str) -> str:
        return (ctypes.c_char_p.in_dll(self.library, f"wattbridge_{name}").value or b"").decode()

    def inputs(self, table: pd.DataFrame) -> np.ndarray:
        """A row of the model's inputs for each row of a sample table."""
        places = {name: self.library.wattbridge_find_input(name.encode()) for name in table}
        inputs = np.full((len(table), self.input_count()), np.nan)
        for name, place in places.items():
            if place >= 0:
                inputs[:, place] = table[name]
        return inputs

    def input_count(self) -> int:
        source = self.path.with_suffix(".c").read_text()
        return int(source.split("wattbridge_input_count = ")[1].split()[0])

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        limits = table.get("power_limit_w", np.full(len(table), np.nan))
        rows = []
        boards = table.reindex(columns=["device_uuid", "host", "device"]).to_numpy()
        for inputs, limit, board in zip(self.inputs(table), limits, boards, strict=True):
            arguments = (inputs.ctypes, ctypes.c_double(limit))
            names = [name.encode() if isinstance(name, str) else None for name in board]
            if any(names):
                head = self.library.wattbridge_find_head(*names)
                out = self.library.wattbridge_predict_board(head, *arguments)
            else:
                out = self.library.wattbridge_predict(*arguments)
            flags = ";".join(name for bit, name in FLAGS.items() if out.flags & bit)
            rows.append((out.predicted_w, out.low_w, out.high_w, flags))
        return pd.DataFrame(rows, columns=[*WATTS, "flags"])


def largest_gap_w(ours: pd.DataFrame, theirs: pd.DataFrame) -> float:
    """Over the watts and both ends. It is infinite if they differ in flags or in what is missing."""
    if ours["flags"].tolist() != theirs["flags"].fillna("").tolist():
        return np.inf
    if not ours[WATTS].isna().equals(theirs[WATTS].isna()):
        return np.inf
    return float((ours[WATTS] - theirs[WATTS]).abs().max().max())


def with_gaps(table: pd.DataFrame, counters: Sequence[str]) -> pd.DataFrame:
    """The table, then a copy in which each counter is missing from a random third of the rows."""
    gaps = table.copy()
    random = np.random.default_rng(0)
    for name in counters:
        gaps[name] = gaps[name].mask(random.random(len(gaps)) < 1 / 3)
    return pd.concat([table, gaps], ignore_index=True)

#!/usr/bin/env python3
"""Compare exported C with `predict` on every measured table, and time both on single rows.

Run scripts/test first, then .venv/bin/python bench/export_check.py. Each table is predicted whole,
and again with a third of its counters missing. Times are CPU time. The exit status is 1 if a
figure is over 0.01 W off, or the C is the slower.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from exported import STRICT, Exported, largest_gap_w, output_of, table_of, with_gaps

ROOT = Path(__file__).resolve().parent.parent
WATTBRIDGE = ROOT / "build/wattbridge"
TIMED_ROWS = 2000


def with_base(table: pd.DataFrame) -> pd.DataFrame:
    """Adds an invented prediction of the caller's own, within about 3% of the label."""
    errors = np.random.default_rng(0).normal(1, 0.03, len(table))
    return table.assign(own_w=table["power_w"] * errors)


def on_boards(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Each table is of one board, so its rows are dealt out to invented ones."""
    return table.assign(device_uuid=[f"GPU-{row % count}" for row in range(len(table))])


def models_of(table: Path, source: Path, folder: Path) -> Iterator[tuple[str, Path]]:
    """Trained on the table, and adapted to 100 of its rows from another GPU."""
    labels = folder / "labels.csv"
    with_base(pd.read_csv(table)).sample(100, random_state=0).to_csv(labels, index=False)
    adapt = ["adapt", labels, "--gpu", table.with_suffix(".json"), "--from", folder / "source.json"]
    for name, how in (
        ("physical", []),
        ("gated trees", ["--method", "gated"]),
        ("gated mlp", ["--method", "gated", "--base", "mlp"]),
    ):
        for samples, model in ((table, "model.json"), (source, "source.json")):
            output_of(WATTBRIDGE, "train", samples, *how, "-o", folder / model)
        yield f"{name}, trained", folder / "model.json"
        output_of(WATTBRIDGE, *adapt, "-o", folder / "model.json")
        yield f"{name}, adapted", folder / "model.json"
    output_of(WATTBRIDGE, *adapt[:4], "--base-column", "own_w", "-o", folder / "model.json")
    yield "physical, with a base", folder / "model.json"
    on_boards(pd.read_csv(labels), 3).to_csv(labels, index=False)
    heads = folder / f"{table.parent.name}-{table.stem}"
    output_of(WATTBRIDGE, *adapt[:4], "--per-device", "-o", heads)
    yield "physical, with heads", heads


def single_row_ns(
    exported: Exported, model: Path, rows: pd.DataFrame, cc: str
) -> tuple[float, float]:
    """The C's time and the library's, each the best of three turns."""
    folder = exported.path.parent
    rows.to_csv(folder / "timed.csv", index=False)
    sources = [ROOT / "bench/export_speed.c", folder / "model.c"]
    output_of(cc, *STRICT, "-O2", f"-I{folder}", *sources, "-o", folder / "timer", "-lm")
    timer, inputs = [str(folder / "timer"), str(len(rows))], exported.inputs(rows).tobytes()
    ours, theirs = [], []
    for _ in range(3):
        ours.append(
            float(subprocess.run(timer, input=inputs, check=True, capture_output=True).stdout)
        )
        figures = output_of(ROOT / "build/bench/predict_speed", model, folder / "timed.csv")
        theirs.append(json.loads(figures)["single_ns"])
    return min(ours), min(theirs)


def check(model: Path, table: Path, folder: Path, cc: str) -> dict[str, float]:
    output_of(WATTBRIDGE, "export", model, "-o", folder / "model.c")
    exported = Exported(folder / "model.c", [cc, *STRICT, "-O2"])
    whole = with_base(pd.read_csv(table))
    gaps = with_gaps(whole, whole.columns.drop(["workload", "power_w"]))
    on_boards(gaps, 4).to_csv(folder / "rows.csv", index=False)
    rows = table_of(WATTBRIDGE, "convert", folder / "rows.csv", "--keep", "own_w")
    gap_w = largest_gap_w(
        exported.predict(rows), table_of(WATTBRIDGE, "predict", model, folder / "rows.csv")
    )
    timed = whole.sample(TIMED_ROWS, replace=True, random_state=0)
    c_ns, library_ns = single_row_ns(exported, model, timed, cc)
    kilobytes = (folder / "model.c").stat().st_size / 1000
    return {
        "gap_w": gap_w,
        "c_ns": c_ns,
        "library_ns": library_ns,
        "ratio": c_ns / library_ns,
        "kB": kilobytes,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("WATTBRIDGE_DATA", ROOT / "data")
    )
    parser.add_argument("--cc", default="cc", help="the C compiler")
    parser.add_argument("--table", default="*/*", help="a pattern, such as spec/a100")
    arguments = parser.parse_args()
    tables = sorted((arguments.data / "measured").glob(f"{arguments.table}.csv"))
    if not tables:
        sys.exit(f"no such table in {arguments.data / 'measured'}: run bench/fetch.py")
    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        for table in tables:
            source = min(
                set(table.parent.glob("*.csv")) - {table}, key=lambda path: path.stat().st_size
            )
            for kind, model in models_of(table, source, Path(scratch)):
                folder = Path(tempfile.mkdtemp(dir=scratch))
                results[kind, f"{table.parent.name}/{table.stem}"] = check(
                    model, table, folder, arguments.cc
                )
    figures = pd.DataFrame.from_dict(results, orient="index").sort_index()
    print(figures.round(4).to_string(), end="\n\n")
    summary = figures.groupby(level=0).agg(
        {"gap_w": "max", "c_ns": "median", "library_ns": "median", "ratio": "max", "kB": "max"}
    )
    print("The median times, and the largest of the rest:", summary.round(4), sep="\n")
    return int(figures["gap_w"].max() > 0.01 or figures["ratio"].max() > 1)


if __name__ == "__main__":
    sys.exit(main())

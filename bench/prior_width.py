"""How far other GPUs may narrow the intervals of a model with no labels. fit_physics.py calls this."""

import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import fit_prior
import score
import score_prior

NARROWINGS = [step / 20 for step in range(15)]
LEAST_COVERAGE = 90
Coverages = dict[float, list[tuple[str, float]]]  # By narrowing: each table's chip and coverage.


def views(data: Path, folder: Path) -> Iterator[Path]:
    """NVIDIA's licensed tables, whole and as nvidia-smi sees them. Only those have other sources."""
    for pattern in (*fit_prior.LICENSED, *fit_prior.LICENSED_SMI):
        for table in sorted(data.glob(f"{pattern}.csv")):
            if score.chip_of(table.with_suffix(".json")).startswith("mi"):
                continue
            yield table
            rows, kept = score.read(table), {*fit_prior.NVIDIA_SMI, "power_w"}
            if "gpu_util" in rows[0] and rows[0].keys() - kept - {"workload"}:
                view = folder / f"{table.parent.name}-{table.name}"
                shutil.copy(table.with_suffix(".json"), view.with_suffix(".json"))
                yield score.write(view, [{k: row[k] for k in row if k in kept} for row in rows])


def coverages(binary: Path, data: Path, without: Callable[[str], dict[str, object]]) -> Coverages:
    """`without` gives the constants that were fitted without a chip."""
    found: Coverages = {narrowing: [] for narrowing in NARROWINGS}
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        program = score.CommandLine(str(binary), None, scratch)
        for table in views(data, scratch):
            chip = score.chip_of(table.with_suffix(".json"))
            constants = without(chip)
            for narrowing in NARROWINGS:
                trial = constants | {"source_narrowing": narrowing}
                (scratch / f"{chip}.json").write_text(json.dumps(trial))
                figures = score_prior.figures(program, table, scratch)
                found[narrowing].append((chip, figures["coverage"]))
    os.environ.pop("WATTBRIDGE_PHYSICS", None)
    return found


def narrowing(found: Coverages, left_out: tuple[str, ...] = ()) -> float:
    """The most that still covers every table, since the next GPU may be like the worst of so few."""
    return max(
        (
            narrowing
            for narrowing, tables in found.items()
            if all(covered >= LEAST_COVERAGE for chip, covered in tables if chip not in left_out)
        ),
        default=0,
    )

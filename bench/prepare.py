"""Turn the published files in data/upstream into the sample tables in data/measured, and
those in data/timed, which also have `duration_s`, the time for a fixed amount of work.

Every repair made to the published numbers is in this file. Standard library only.
"""

import csv
import json
from collections.abc import Iterable, Iterator
from pathlib import Path

Row = dict[str, str | float]

SPEC_KEYS = (
    "name",
    "sm_count",
    "fp32_tflops",
    "bandwidth_gbs",
    "base_clock_mhz",
    "process_nm",
    "tdp_w",
)
V100 = ("Tesla V100 PCIe", 80, 15.7, 900, 1246, 12, 250)


def read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def write(folder: Path, gpu: str, spec: tuple[str | float, ...], rows: Iterable[Row]) -> None:
    """Write GPU.csv with the samples and GPU.json with the datasheet values."""
    table = list(rows)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{gpu}.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(table[0]), lineterminator="\n")
        writer.writeheader()
        for row in table:
            writer.writerow({k: v if isinstance(v, str) else f"{v:.6g}" for k, v in row.items()})
    (folder / f"{gpu}.json").write_text(
        json.dumps(dict(zip(SPEC_KEYS, spec, strict=True)), indent=2) + "\n"
    )


def write_both(
    out: Path, family: str, gpu: str, spec: tuple[str | float, ...], rows: Iterable[Row]
) -> None:
    """With durations in the folder `timed` beside `out`, and without them in `out`."""
    table = list(rows)
    write(out.with_name("timed") / family, gpu, spec, table)
    write(
        out / family,
        gpu,
        spec,
        ({k: v for k, v in row.items() if k != "duration_s"} for row in table),
    )


def renamed(row: dict[str, str], columns: dict[str, str]) -> Row:
    return {ours: float(row[theirs]) for ours, theirs in columns.items()}


def dvfs(folder: Path, gpu: str) -> Iterator[Row]:
    """The tensor and FP16 columns are zero throughout, and one V100 row has no counters."""
    columns = {
        "sm_active": "SMACT",
        "sm_occupancy": "SMOCC",
        "dram_active": "DRAMA",
        "fp64_active": "FP64A",
        "fp32_active": "FP32A",
        "sm_clock_mhz": "core_frequency",
        "power_w": "average_power",
    }
    for suite, prefix in (("microbenchmark", "micro"), ("real", "app")):
        for row in read(folder / f"{gpu}-dvfs-{suite}-profile.csv"):
            if row["SMACT"]:
                yield {
                    "workload": f"{prefix}/{row['benchmark']}/{row['argNo']}",
                    **renamed(row, columns),
                    "duration_s": float(row["time"]) / 1000,
                }


SPEC_COLUMNS = {
    "gr_active": "gr_engine_active",
    "dram_active": "dram_active",
    "fp64_active": "fp64_active",
    "fp32_active": "fp32_active",
    "pcie_tx_bytes": "pcie_tx_bytes",
    "pcie_rx_bytes": "pcie_rx_bytes",
    "gpu_util": "gpu_utilization",
    "sm_clock_mhz": "sm_app_clock",
    "power_w": "power_usage",
}
CARRIED_FP64 = {
    "ge",
    "heartwall",
    "histo",
    "hotspot",
    "kmeans",
    "lavamd",
    "lbm",
    "lud",
    "mriq",
    "nw",
    "spmv",
    "srad",
    "stencil",
    "tpacf",
}


def spec_v100(folder: Path) -> Iterator[Row]:
    """SM activity and occupancy were not collected. Some zeros were filled with the
    previous application's last value (inferred from the repeated digits); they go back to zero.
    The published run times are one application's, repeated for all, so there is no timed table."""
    for path in ("spec_data/mean_fp_data_21_apps.csv", "hpc_data/mean_fp_data_HPC_apps.csv"):
        for row in read(folder / path):
            if row["application"] in CARRIED_FP64:
                row["fp64_active"] = "0"
            if row["application"] == "dgemm":
                row["fp32_active"] = "0"
            if row["application"] == "tpacf":
                row["mem_copy_utilization"] = "0"
            yield {
                "workload": row["application"],
                **renamed(row, SPEC_COLUMNS | {"mem_util": "mem_copy_utilization"}),
            }


def spec_a100(folder: Path) -> Iterator[Row]:
    """Has three counters that its V100 twin lacks. Files without a tensor column get zero."""
    for path in sorted(folder.glob("*/*-dcgm.csv")):
        for row in read(path):
            row.setdefault("tensor_activity", "0")
            more = {
                "duration_s": "run_time",
                "mem_util": "MCUTL" if "MCUTL" in row else "mem_copy_utilization",
                "sm_active": "sm_active",
                "sm_occupancy": "sm_occupancy",
                "tensor_active": "tensor_activity",
            }
            yield {"workload": row["application"], **renamed(row, SPEC_COLUMNS | more)}


def micro(path: Path) -> Iterator[Row]:
    """Rows carry no names: a kernel is a utilisation vector, repeated at every clock."""
    kernels: dict[tuple[float, ...], int] = {}
    for line in path.read_text().splitlines()[4:]:
        watts, core, memory, *use = map(float, line.split(","))
        number = kernels.setdefault(tuple(use), len(kernels))
        yield {
            "workload": f"kernel-{number:03}",
            "fp32_active": sum(use[0:3]),
            "int_active": use[3],
            "fp64_active": sum(use[4:7]),
            "sfu_active": use[7],
            "branch_active": use[8],
            "l2_active": use[9],
            "shared_active": use[10],
            "dram_active": use[11],
            "sm_clock_mhz": core,
            "mem_clock_mhz": memory,
            "power_w": watts,
        }


def llm(path: Path) -> Iterator[Row]:
    """No pipe counters were logged. Model FLOPs utilisation, computed in software, stands in for
    the pipe that the data type runs on."""
    for row in read(path):
        flops = float(row["mfu_percentage_mean"]) / 100
        single, tokens_per_s = row["dtype"] == "float32", float(row["tokens_per_second_mean"])
        yield {
            "workload": f"{row['model_name']}/{row['dtype']}/b{row['batch_size']}",
            "gpu_util": float(row["gpu_utilization_mean"]),
            "fp32_active": flops if single else 0.0,
            "tensor_active": 0.0 if single else flops,
            "power_w": float(row["power_draw_watts_mean"]),
            "duration_s": 1000 / tokens_per_s if tokens_per_s else "",
        }


def caps(path: Path) -> Iterator[Row]:
    """Training jobs under power limits, with no counters. The duration is one epoch's."""
    columns = {
        "power_limit_w": "power_limit",
        "power_w": "average_power",
        "duration_s": "time_per_epoch",
    }
    for row in read(path):
        yield {
            "workload": "{dataset}-{network}/b{batch_size}-{optimizer}".format(**row),
            **renamed(row, columns),
        }


def write_forecast_tasks(path: Path) -> None:
    """For each kind of question, a table, or the two tables that a job moves between."""
    tasks = {
        "clock": ["dvfs/v100", "dvfs/rtx8000", "spec/a100"],
        "cap": ["caps/v100", "caps/a40", "caps/rtx6000"],
        "move": [
            "dvfs/v100 dvfs/rtx8000",
            "dvfs/rtx8000 dvfs/v100",
            "llm/a100 llm/l40",
            "llm/a100 llm/l4",
            "llm/a100 llm/mi210",
            "llm/l4 llm/a100",
            "caps/v100 caps/a40",
        ],
    }
    files = {
        kind: [[f"{name}.csv" for name in task.split()] for task in own]
        for kind, own in tasks.items()
    }
    path.write_text(json.dumps(files, indent=2) + "\n")


def write_tasks(path: Path) -> None:
    """Families define power differently, so transfer is scored within a family."""
    transfers = {
        "dvfs": ("v100", ["rtx8000"]),
        "spec": ("v100", ["a100"]),
        "micro": ("titanx", ["titanxp", "titanv"]),
        "llm": ("a100", ["l40", "l4", "mi210"]),
    }
    tasks = {}
    for family, (source, targets) in transfers.items():
        for target in targets:
            task = {"source": f"{family}/{source}.csv", "target": f"{family}/{target}.csv"}
            tasks[f"{family}/{target}"] = task
            if family == "dvfs":  # Labels on microbenchmarks, test on applications.
                tasks[f"{family}/{target}-apps"] = task | {"test_prefix": "app/"}
    path.write_text(json.dumps(tasks, indent=2) + "\n")


def convert(upstream: Path, out: Path) -> None:
    wang = upstream / "blackjack2015+NV-DVFS-Benchmark/data"
    write_both(out, "dvfs", "v100", V100, dvfs(wang, "v100"))
    write_both(
        out,
        "dvfs",
        "rtx8000",
        ("Quadro RTX 8000", 72, 16.3, 672, 1395, 12, 260),
        dvfs(wang, "rtx8000"),
    )

    ali = upstream / "ghazanfarttu+Optimal-GPU-frequency-using-DNN-based-models/AE/datasets"
    write(out / "spec", "v100", V100, spec_v100(upstream / "nsfcac+gpupowermodel/datasets"))
    write_both(
        out, "spec", "a100", ("A100 SXM4 80GB", 108, 19.5, 2039, 1275, 7, 500), spec_a100(ali)
    )

    lisbon = upstream / "hpc-ulisboa+gpupowermodel/v2.0_TPDS2019"
    write(
        out / "micro",
        "titanx",
        ("GeForce GTX TITAN X", 24, 6.7, 337, 1000, 28, 250),
        micro(lisbon / "example_files/micro_gtxtitanx.csv"),
    )
    write(
        out / "micro",
        "titanxp",
        ("TITAN Xp", 30, 12.1, 548, 1405, 16, 250),
        micro(
            lisbon / "local_examples/Files_used/TitanXp/titanxp_micro_peak_idle_HPCAFMAandCF.csv"
        ),
    )
    write(
        out / "micro",
        "titanv",
        ("TITAN V", 80, 14.9, 651, 1200, 12, 250),
        micro(lisbon / "local_examples/TitanV/output_TitanV_micro_HPCAFMAandCF.csv"),
    )

    berlin = upstream / "dos-group+gpu_power_benchmark/aggregation_results"
    for gpu, spec in (
        ("A100", ("A100 80GB PCIe", 108, 19.5, 1935, 1065, 7, 300)),
        ("L40", ("L40", 142, 90.5, 864, 735, 5, 300)),
        ("L4", ("L4", 58, 30.3, 300, 795, 5, 72)),
        ("MI210", ("Instinct MI210", 104, 22.6, 1638, 1000, 6, 300)),
    ):
        write_both(
            out, "llm", gpu.lower(), spec, llm(berlin / f"mfu_aggregated_per_config_{gpu}.csv")
        )

    timed = out.with_name("timed")
    michigan = upstream / "ml-energy+zeus/examples/research_reproducibility/zeus_nsdi23/trace"
    for gpu, spec in (
        ("v100", V100),
        ("a40", ("A40", 84, 37.4, 696, 1305, 8, 300)),
        ("rtx6000", ("Quadro RTX 6000", 72, 16.3, 672, 1440, 12, 260)),
    ):
        write(timed / "caps", gpu, spec, caps(michigan / f"summary_power_{gpu}.csv"))

    write_tasks(out / "tasks.json")
    write_forecast_tasks(timed / "tasks.json")

"""An exported model builds cleanly, stands alone, and gives what `predict` gives."""

import ctypes
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from exported import STRICT, Exported, largest_gap_w, output_of, table_of, with_gaps

ROOT = Path(__file__).resolve().parents[2]
STORED = ROOT / "tests/data/models"
NOT_COUNTERS = ["workload", "power_w", "power_limit_w", "gpu", "host", "device", "device_uuid"]
GATED = ["--method", "gated"]


class Bench:
    def __init__(self, binary, folder):
        self.binary, self.folder = binary, folder

    def write(self, table, name="samples.csv"):
        table.to_csv(self.folder / name, index=False)
        return self.folder / name

    def fit(self, command, table, *options, gpu="t4", name="model.json"):
        model = self.folder / name
        output_of(self.binary, command, self.write(table), "--gpu", gpu, *options, "-o", model)
        return model

    def export(self, model, *compiler, name="model"):
        output_of(self.binary, "export", model, "-o", self.folder / f"{name}.c")
        return Exported(self.folder / f"{name}.c", *compiler)

    def run(self, *arguments):
        command = [self.binary, *arguments]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def compare(self, model, table, exported=None):
        """On the rows, the same with gaps and limits, a row with nothing, and one beyond any label."""
        exported = exported or self.export(model)
        counters = table.columns.drop(NOT_COUNTERS, errors="ignore")
        rows = with_gaps(table.drop(columns=["power_w", "gpu"], errors="ignore"), counters)
        rows["workload"] = "any"
        rows["power_limit_w"] = np.where(rows.index % 5 == 4, 40, np.nan)
        rows.loc[0, counters] = np.nan
        rows.loc[1, counters] = table[counters].max() * 1.4
        path = self.write(rows, "rows.csv")
        expected = table_of(self.binary, "predict", model, path, "--keep-dropouts")
        assert largest_gap_w(exported.predict(rows), expected) <= 0.01
        assert {"no_counters", "missing_counter"} <= set(
            ";".join(expected["flags"].dropna()).split(";")
        )
        return expected


@pytest.fixture
def bench(binary, tmp_path):
    return Bench(binary, tmp_path)


@pytest.fixture(scope="module")
def t4(simulated):
    return pd.read_csv(simulated / "t4.csv")


@pytest.fixture(scope="module")
def v100(simulated):
    return pd.read_csv(simulated / "v100-pcie.csv")


@pytest.mark.parametrize(
    "name",
    ["v1-physical", "v2-physical", "v2-trees", "v1-gated-trees", "v1-gated-mlp", "v1-gated-head"],
)
def test_a_stored_model(bench, name):
    model = STORED / f"{name}.json"
    inputs = json.loads(model.read_text())["inputs"]
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {one["name"]: random.uniform(one["min"], one["max"], 200) for one in inputs}
    )
    assert bench.compare(model, table)["flags"].str.contains("out_of_range").any()


@pytest.mark.parametrize("how", [[], GATED, [*GATED, "--base", "mlp"]], ids=str)
def test_a_source_and_a_model_adapted_to_fewer_counters(bench, v100, t4, how):
    source = bench.fit("train", v100, *how, gpu="v100-pcie", name="source.json")
    bench.compare(source, v100, bench.export(source, name="source"))
    fewer = t4.drop(columns=["sm_occupancy", "mem_clock_mhz"])
    bench.compare(bench.fit("adapt", fewer[::5], "--from", source), fewer)


def test_a_model_with_no_labels(bench, t4):
    expected = bench.compare(bench.fit("adapt", t4.drop(columns="power_w")), t4)
    assert "no_labels" in expected["flags"][2]


def test_a_model_of_one_counter(bench, t4):
    table = t4[["workload", "gpu_util", "fb_used_mib", "power_w"]]
    bench.compare(bench.fit("train", table), table)


def test_a_model_fitted_under_a_lowered_limit(bench, t4):
    capped = t4.assign(power_limit_w=55, power_w=t4["power_w"].clip(upper=55))
    assert bench.compare(bench.fit("train", capped), t4)["predicted_w"].max() == 55


@pytest.mark.parametrize("how", [[], GATED], ids=str)
def test_a_base_in_a_column(bench, t4, how):
    table = t4.assign(mine=t4["power_w"] * np.random.default_rng(0).normal(1.3, 0.01, len(t4)))
    model = bench.fit("adapt", table[::5], "--base-column", "mine", *how)
    assert json.loads(model.read_text())["inputs"][-1]["name"] == "mine"
    table.loc[2:5, "mine"] = [0, -3, 1e-3, 4000]
    bench.compare(model, table)


@pytest.mark.parametrize("how", [[], GATED], ids=str)
def test_a_folder_gives_each_board_its_head(bench, v100, t4, how):
    odd = 'n*/ "2" ??/'
    boards = [("GPU-a", "n1", "0"), ("GPU-b", "n1", "1"), (None, odd, "0"), ("GPU-d", None, None)]
    names = ["device_uuid", "host", "device"]

    def on(board, rows):
        return rows.assign(**dict(zip(names, board, strict=True)))

    labels = pd.concat(
        on(board, t4[k::4].assign(power_w=t4["power_w"] * (0.9 + 0.05 * k)))
        for k, board in enumerate(boards)
    )
    source = bench.fit("train", v100, *how, gpu="v100-pcie", name="source.json")
    folder = bench.fit("adapt", labels, "--from", source, "--per-device", name="fleet")
    exported = bench.export(folder)
    assert ctypes.c_int.in_dll(exported.library, "wattbridge_head_count").value == 4

    known = [*boards, ("GPU-a", "moved", "5"), (None, "n1", "1"), ("GPU-new", odd, "0")]
    unknown = [("GPU-new", "n1", "0"), (None, "n1", None), (None, None, "0"), (None, None, None)]
    for board in known + unknown:
        flags = bench.compare(folder, on(board, t4[::9]), exported)["flags"].fillna("")
        assert ("no_head" in flags[2]) == (board in unknown), board

    head = next(path for path in sorted(folder.rglob("*.json")) if "GPU-b" in path.read_text())
    exported = bench.export(head, name="head")
    for board in [*boards, *unknown]:
        bench.compare(head, on(board, t4[::9]), exported)


@pytest.mark.parametrize("missing", [np.nan, 0])
def test_deep_trees_from_xgboost_with_their_own_way_for_gaps(bench, t4, missing):
    xgboost = pytest.importorskip("xgboost")
    counters = ["sm_active", "dram_active", "tensor_active"]
    table = with_gaps(t4[["workload", *counters, "power_w"]].dropna(), counters[1:])
    table["power_w"] += table.index / 100  # Or the copied rows would count once.
    encoded = table_of(bench.binary, "encode", bench.write(table), "--gpu", "t4")
    trees = xgboost.XGBRegressor(n_estimators=21, max_depth=9, missing=missing, n_jobs=1)
    trees.fit(encoded[counters].mask(table[counters].isna()), table["power_w"])
    trees.save_model(bench.folder / "trees.json")
    model = bench.fit("train", table, "--base-model", bench.folder / "trees.json")
    assert json.loads(model.read_text())["base"]["regressor"]["kind"] == "trees-with-defaults"
    bench.compare(model, table)


@pytest.mark.parametrize("how", [[], GATED], ids=str)
def test_measured_tables(bench, public_data, how):
    for name in ("spec/a100", "llm/l40"):
        path = public_data / "measured" / f"{name}.csv"
        table = pd.read_csv(path)[::3]
        model = bench.fit("train", table, *how, gpu=path.with_suffix(".json"))
        bench.compare(model, table, bench.export(model, name=path.stem))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize(
    "flags",
    [STRICT, [*STRICT, "-std=gnu17", "-O3", "-march=native", "-Wshadow", "-Wmissing-prototypes"]],
    ids=["plain", "tuned"],
)
@pytest.mark.parametrize("name", ["v2-physical", "v1-gated-head"])
def test_other_compilers_and_flags(bench, compiler, flags, name):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    model = STORED / f"{name}.json"
    inputs = json.loads(model.read_text())["inputs"]
    table = pd.DataFrame({one["name"]: np.linspace(one["min"], one["max"], 50) for one in inputs})
    bench.compare(model, table, bench.export(model, [compiler, *flags]))


def test_a_build_that_would_ignore_missing_values_is_refused(bench):
    with pytest.raises(RuntimeError, match="without -ffast-math"):
        bench.export(STORED / "v1-physical.json", ["cc", "-ffast-math"])


@pytest.mark.parametrize("name", ["v2-physical", "v1-gated-head", "v1-gated-mlp"])
def test_it_calls_only_libm_and_has_no_variables(bench, name):
    source, built = bench.folder / "model.c", bench.folder / "model.o"
    output_of(bench.binary, "export", STORED / f"{name}.json", "--name", "a1", "-o", source)
    output_of("cc", *STRICT, "-O2", "-fno-pic", "-fno-stack-protector", "-c", source, "-o", built)
    symbols = [line.split()[-2:] for line in output_of("nm", built).splitlines()]
    # A compiler may turn a loop into a call of these three, even with no C library.
    allowed = {"exp", "log", "sqrt", "sqrtf", "hypot", "memset", "memcpy", "memmove"}
    assert {name for kind, name in symbols if kind == "U"} <= allowed
    assert not [name for kind, name in symbols if kind in "bBdDC"]
    assert all(name.startswith("a1_") for kind, name in symbols if kind in "TR")


def test_two_models_serve_one_program_in_c_and_in_cpp(bench):
    for prefix, name in (("one", "v2-physical"), ("wb_two", "v1-gated-head")):
        assert (
            bench.run(
                "export", STORED / f"{name}.json", "--name", prefix, "-o", f"{prefix}.c"
            ).returncode
            == 0
        )
    both = bench.folder / "both.c"
    both.write_text('#include "one.c"\n#include "wb_two.c"\n')
    main = bench.folder / "main.cpp"
    main.write_text("""
        #define one_DECLARATIONS_ONLY
        #define wb_two_DECLARATIONS_ONLY
        #include "both.c"
        int main() {
          double a[one_input_count] = {}, b[wb_two_input_count] = {};
          b[wb_two_sm_active] = 0.5;
          return one_predict(a, 2).watts == 2 && wb_two_predict(b, 3).watts == 3 ? 0 : 1;
        }""")
    output_of("cc", *STRICT, "-c", both, "-o", both.with_suffix(".o"))
    output_of("c++", *STRICT[1:], main, both.with_suffix(".o"), "-o", bench.folder / "main")
    output_of(bench.folder / "main")


@pytest.mark.parametrize("name", ['a*/ b/* "c" ??/ \\1 %s é', "wb_predict", "x" * 5000], ids=len)
def test_names_stay_text(bench, t4, name):
    gpu = json.loads((ROOT / "tests/data/tables/v1-gpu.json").read_text()) | {
        "name": f"{name}\n#error"
    }
    (bench.folder / "gpu.json").write_text(json.dumps(gpu))
    table = t4[["workload", "dram_active", "sm_active", "power_w"]].rename(
        columns={"sm_active": name}
    )
    model = bench.fit("train", table, "--counter", name, gpu=bench.folder / "gpu.json")
    exported = bench.export(model)
    assert exported.text("gpu_name") == gpu["name"]
    assert exported.text("model_id") == json.loads(model.read_text())["id"]
    names = (ctypes.c_char_p * 2).in_dll(exported.library, "wattbridge_input_names")
    assert {one.decode() for one in names} == {"dram_active", name}
    assert exported.path.with_suffix(".c").read_bytes().isascii()
    bench.compare(model, table, exported)


@pytest.mark.parametrize("prefix", ["", "1st", "_a", "a-b", "a b", "é", "a*/", "a" * 65])
def test_a_prefix_must_start_a_name_in_c(bench, prefix):
    done = bench.run("export", STORED / "v1-physical.json", "--name", prefix, "-o", "model.c")
    assert done.returncode == 2
    assert "cannot start a name in C" in done.stderr
    assert not (bench.folder / "model.c").exists()


def test_it_replaces_only_an_exported_model(bench):
    model, mine = shutil.copy(STORED / "v1-physical.json", bench.folder), bench.folder / "mine.c"
    mine.write_text("int main(void) {}\n")
    assert "is not an exported model" in bench.run("export", model, "-o", mine).stderr
    assert mine.read_text() == "int main(void) {}\n"
    assert "is an input" in bench.run("export", model, "-o", model, "--overwrite").stderr
    assert bench.run("export", model, "-o", mine, "--overwrite").returncode == 0
    assert bench.run("export", model, "-o", mine, "--name", "again").returncode == 0
    assert mine.read_text() == bench.run("export", model, "-o", "-", "--name", "again").stdout


def test_python_writes_the_same_file(bench, wb):
    model, path = STORED / "v2-physical.json", bench.folder / "model.c"
    path.write_text("mine")
    with pytest.raises(wb.UsageError, match="not an exported model"):
        wb.load(model).export(path)
    wb.load(model).export(path, name="t4", overwrite=True)
    assert path.read_text() == bench.run("export", model, "--name", "t4", "-o", "-").stdout


def test_the_example_holds_its_budget(binary, tmp_path):
    if not shutil.which("make"):
        pytest.skip("needs make")
    shutil.copytree(ROOT / "examples/power_cap", tmp_path, dirs_exist_ok=True)
    output_of("make", "--always-make", "-C", tmp_path, f"WATTBRIDGE={binary}")
    free, held = (table_of(tmp_path / "power_cap", watts) for watts in (5000, 1400))
    assert free["true_w"].min() > 1400
    assert held["true_w"].max() <= 1400
    assert held["true_w"].mean() > 0.85 * 1400

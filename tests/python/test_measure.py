"""wattbridge.measure, each case in a process of its own on a simulated node."""

import sys
import textwrap

import pytest

PRELUDE = """
import ctypes, math, os, sys, threading, time, types, warnings
import pytest
import wattbridge as wb

warnings.simplefilter("error", wb.WattbridgeWarning)
driver = ctypes.CDLL("libnvidia-ml.so.1")
driver.fake_joules.restype = ctypes.c_double

def truth(start, end, device=0):
    return driver.fake_joules(device, ctypes.c_double(start), ctypes.c_double(end))

def work(seconds, device=0):
    "Returns its true energy."
    start = time.monotonic()
    driver.fake_run(device, b"fp32")
    time.sleep(seconds)
    driver.fake_run(device, b"")
    return truth(start, time.monotonic(), device)
"""


@pytest.fixture
def script(wb, gpu_node):
    def run(code, devices=("hopper",), **variables):
        command = [sys.executable, "-c", PRELUDE + textwrap.dedent(code)]
        return gpu_node(*devices).run(*command, **variables).stdout

    return run


@pytest.mark.parametrize("traits", ["hopper", "plain", "ada", "hopper no-energy"])
def test_a_window_is_within_one_percent(script, traits):
    script(
        """
        with wb.measure() as window:
            joules = work(4)
        assert window.energy_j == pytest.approx(joules, rel=0.01)
        assert window.low_j < joules < window.high_j < 1.1 * joules
        assert window.mean_w <= window.peak_w
        """,
        [traits],
    )


def test_a_short_window_is_never_zero_and_its_interval_holds_the_truth(script):
    script("""
        for seconds in [0, 0.001, 0.005, 0.03, 0.1, 0.25]:
            with wb.measure() as window:
                start = time.monotonic()
                work(seconds)
            joules = truth(start, start + window.seconds)
            assert 0 < window.low_j <= joules <= window.high_j, (seconds, window, joules)
            assert window.low_j <= window.energy_j <= window.high_j
        """)


def test_windows_nest_and_overlap_and_idle_power_is_apart(script):
    script(
        """
        with wb.measure("all") as outer:
            time.sleep(2.6)
            with wb.measure("part", devices=1) as inner:
                joules = work(1.5, 1)
            so_far = outer.energy_j
        idle_w = truth(1, 2)
        assert so_far < outer.energy_j
        assert list(outer.devices.device) == ["0", "1"]
        assert outer.devices.energy_j.sum() == pytest.approx(outer.energy_j)
        assert outer.above_idle_j == pytest.approx(joules - idle_w * inner.seconds, rel=0.06)
        assert inner.low_j < joules < inner.high_j

        threads = [threading.Thread(target=wb.measure("nap")(time.sleep), args=[0.5]) for _ in "1234"]
        start = time.monotonic()
        for thread in threads: thread.start()
        for thread in threads: thread.join()
        seconds, naps = time.monotonic() - start, wb.measurements().loc["nap"]
        assert naps.windows == 4 and naps.seconds <= seconds
        assert naps.low_j < 2 * idle_w * naps.seconds < naps.high_j
        """,
        ["hopper", "hopper"],
    )


def test_counts_decorators_and_saving(script):
    script("""
        import asyncio
        @wb.measure
        async def serve():
            await asyncio.sleep(0.2)
            return 7
        assert asyncio.run(serve()) == 7

        for _ in range(2):
            with wb.measure("train") as window:
                work(0.5)
                window.count(tokens=30)
            window.count(tokens=10, steps=2)
        assert window.per("tokens") == window.energy_j / 40
        sums = wb.measurements()
        assert sums.seconds["serve"] >= 0.2
        assert sums.j_per_tokens["train"] == sums.energy_j["train"] / 80

        window.save("train.csv", per="steps")
        rows = wb.read("train.csv")
        assert set(rows.workload) == {"train"} and set(rows.duration_s) == {window.seconds / 2}
        assert len(rows) == len(window.samples) and rows.fp32_active.max() > 0.5
        for mistake in [
            lambda: window.save("train.csv"),
            lambda: window.per("images"),
            lambda: window.count(tokens=-1),
            lambda: wb.measure().energy_j,
            lambda: wb.measure(lambda: (yield)),
        ]:
            pytest.raises(wb.UsageError, mistake)
        window.save("train.csv", overwrite=True)
        with pytest.raises(wb.Error, match="Choose from 0"), wb.measure(devices=[3]):
            pass
        with pytest.raises(KeyError), wb.measure() as failed:
            raise KeyError
        assert failed.energy_j > 0
        """)


def test_a_board_with_no_sensor_gets_a_model(script):
    script(
        """
        with wb.measure() as window:
            joules = work(1)
        assert window.low_j < joules < window.high_j
        assert window.high_j > 1.2 * window.energy_j
        """,
        ["hopper no-power no-energy"],
    )


def test_a_lost_board_gives_no_figure(script):
    script(
        """
        with wb.measure() as window:
            time.sleep(1.5)
        with pytest.warns(wb.WattbridgeWarning) as caught:
            assert math.isnan(window.energy_j)
        assert "GPU is lost" in str(caught[0].message)
        assert list(window.devices.energy_j.isna()) == [False, True]
        """,
        ["hopper", "hopper lost-after=5"],
    )


def test_with_no_gpu_it_warns_once_and_the_code_runs(script):
    script(
        """
        with pytest.warns(wb.WattbridgeWarning, match="no GPU"), wb.measure("a") as window:
            time.sleep(0.01)
        with wb.measure("a") as window:
            window.count(steps=1)
        assert math.isnan(window.energy_j) and math.isnan(window.per("steps"))
        assert wb.measurements().seconds["a"] >= 0.01 and window.devices.empty
        with pytest.raises(wb.Error, match="no GPU"), wb.measure(required=True):
            pass
        """,
        [],
    )


def test_it_survives_forks(script):
    script("""
        with wb.measure() as window:
            start = time.monotonic()
            for _ in range(3):
                if (child := os.fork()) == 0:
                    with wb.measure() as own:
                        pass
                    with pytest.warns(wb.WattbridgeWarning, match="forked"):
                        assert math.isnan(window.energy_j)
                    sys.exit(not own.energy_j > 0)
                assert os.waitpid(child, 0)[1] == 0
        assert window.low_j < truth(start, start + window.seconds) < window.high_j
        """)


def test_it_waits_for_frameworks_that_have_used_a_gpu(script):
    script("""
        calls, Fake = [], types.SimpleNamespace
        sys.modules["torch"] = Fake(cuda=Fake(
            is_initialized=lambda: True, is_current_stream_capturing=lambda: False,
            device_count=lambda: 2, memory_reserved=lambda k: k, synchronize=calls.append))
        sys.modules["jax._src.xla_bridge"] = Fake(backends_are_initialized=lambda: True)
        sys.modules["jax"] = Fake(live_arrays=lambda: "jax", block_until_ready=calls.append)
        sys.modules["cupy"] = Fake(
            get_default_memory_pool=lambda: Fake(total_bytes=lambda: 1),
            cuda=Fake(Device=lambda: Fake(synchronize=lambda: calls.append("cupy"))))
        with wb.measure(): pass
        with wb.measure(sync=None): pass
        with wb.measure(sync=lambda: calls.append("own")): pass
        assert calls == [1, "jax", "cupy"] * 2 + ["own"] * 2
        """)


SRUN = {"SLURM_LOCALID": "1", "SLURM_NODEID": "2", "SLURM_STEP_TASKS_PER_NODE": "1(x2),3"}


# This node's CUDA counts from the other end.
@pytest.mark.parametrize(
    ("variables", "devices"),
    [
        ({"LOCAL_RANK": "0", "LOCAL_WORLD_SIZE": "3"}, "2"),
        ({"LOCAL_RANK": "0", "LOCAL_WORLD_SIZE": "1"}, "012"),
        ({"LOCAL_RANK": "2", "CUDA_VISIBLE_DEVICES": "GPU-f1"}, "1"),
        ({"LOCAL_RANK": "3"}, ""),
        (SRUN, "1"),
        (SRUN | {"SLURM_NODEID": "1"}, "012"),
        (SRUN | {"SLURM_GPUS_PER_TASK": "2", "CUDA_VISIBLE_DEVICES": "0,1"}, "12"),
    ],
)
def test_no_two_ranks_measure_one_board(script, variables, devices):
    code = """
        warnings.simplefilter("ignore")
        with wb.measure() as window: pass
        print("".join(window.devices.device))
        """
    assert script(code, ["hopper"] * 3, **variables).strip() == devices

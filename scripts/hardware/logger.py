"""logger.py UUID FILE: logs one GPU until SIGTERM, with none of wattbridge's code."""

import csv
import ctypes as c
import signal
import sys
import time
from pathlib import Path

GPM = {2: "sm_active", 5: "tensor_active", 10: "dram_active", 12: "fp32_active"}
COLUMNS = ["time", "power_w", "energy_j", "sm_clock_mhz", "gpu_util", *GPM.values()]
SM_CLOCK = 1


class Metric(c.Structure):
    _fields_ = (("id", c.c_uint), ("status", c.c_int), ("value", c.c_double), ("_", c.c_void_p * 3))


class Request(c.Structure):
    _fields_ = (
        ("version", c.c_uint),
        ("count", c.c_uint),
        ("first", c.c_void_p),
        ("second", c.c_void_p),
        ("metrics", Metric * 2048),
    )


class Gpu:
    def __init__(self, uuid: str) -> None:
        self.nvml = c.CDLL("libnvidia-ml.so.1")
        self.handle = c.c_void_p()
        count, name = c.c_uint(), c.create_string_buffer(96)
        self.call("nvmlInit_v2")
        self.call("nvmlDeviceGetCount_v2", c.byref(count))
        for index in range(count.value):
            self.call("nvmlDeviceGetHandleByIndex_v2", index, c.byref(self.handle))
            self.call("nvmlDeviceGetUUID", self.handle, name, len(name))
            if name.value.decode() == uuid:
                break
        else:
            sys.exit(f"NVML shows no {uuid}")
        self.samples = [c.c_void_p(), c.c_void_p()]
        self.has_gpm = all(
            self.call("nvmlGpmSampleAlloc", c.byref(sample)) for sample in self.samples
        ) and self.call("nvmlGpmSampleGet", self.handle, self.samples[0])

    def call(self, name: str, *arguments: object) -> bool:
        return hasattr(self.nvml, name) and getattr(self.nvml, name)(*arguments) == 0

    def gauges(self) -> dict[str, float]:
        row: dict[str, float] = {}
        narrow, wide, pair = c.c_uint(), c.c_ulonglong(), (c.c_uint * 2)()
        if self.call("nvmlDeviceGetPowerUsage", self.handle, c.byref(narrow)):
            row["power_w"] = narrow.value / 1000
        if self.call("nvmlDeviceGetTotalEnergyConsumption", self.handle, c.byref(wide)):
            row["energy_j"] = wide.value / 1000
        if self.call("nvmlDeviceGetClockInfo", self.handle, SM_CLOCK, c.byref(narrow)):
            row["sm_clock_mhz"] = narrow.value
        if self.call("nvmlDeviceGetUtilizationRates", self.handle, pair):
            row["gpu_util"] = pair[0]
        return row

    def counters(self) -> dict[str, float]:
        if not (self.has_gpm and self.call("nvmlGpmSampleGet", self.handle, self.samples[1])):
            return {}
        request = Request(1, len(GPM), *self.samples)
        self.samples.reverse()
        for place, number in enumerate(GPM):
            request.metrics[place].id = number
        if not self.call("nvmlGpmMetricsGet", c.byref(request)):
            return {}
        return {GPM[m.id]: m.value / 100 for m in request.metrics[: len(GPM)] if m.status == 0}


def main(uuid: str, path: str) -> None:
    gpu = Gpu(uuid)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with Path(path).open("w", buffering=1) as file:
        rows = csv.DictWriter(file, COLUMNS)
        rows.writeheader()
        while True:
            time.sleep(0.11)
            rows.writerow({"time": time.time(), **gpu.gauges(), **gpu.counters()})


if __name__ == "__main__":
    main(*sys.argv[1:])

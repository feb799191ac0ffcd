#!/usr/bin/env python3
"""What `wattbridge serve` costs for a large fleet, in CPU time and memory.

    serve_speed.py path/to/wattbridge [--gpus 10000] [--polls 30]

The daemon scrapes an invented exporter on loopback, recalibrates, saves its state at every poll and
is scraped as often. The peer is `promtool check metrics`, which only parses the exporter's page.
"""

import argparse
import os
import random
import resource
import shutil
import subprocess
import tempfile
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

COUNTERS = Path(__file__).resolve().parent.parent / "deploy" / "dcgm-counters.csv"
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def field_values(field: str, loads: list[float], energy_mj: list[float]) -> list[float]:
    if field.endswith("ENERGY_CONSUMPTION"):
        return energy_mj
    spans = {"POWER": (70, 300), "CLOCK": (1410, 0), "TEMP": (35, 40), "UTIL": (0, 100)}
    spans |= {"FB_USED": (500, 30000), "BYTES": (0, 10**9)}
    base, span = next((value for key, value in spans.items() if key in field), (0, 1))
    return [base + span * load for load in loads]


class Fleet:
    """Every GPU has a pod, and a new load at each scrape."""

    def __init__(self, gpus: int) -> None:
        lines = COUNTERS.read_text().splitlines()
        self.fields = [line.split(",")[0] for line in lines if line.startswith("DCGM")]
        self.labels = [
            f'{{gpu="{k % 8}",UUID="GPU-{k:036}",device="nvidia{k % 8}",'
            f'modelName="NVIDIA A100-SXM4-40GB",Hostname="node-{k // 8:05}",container="main",'
            f'namespace="team-{k % 40}",pod="training-{k:08}"}}'
            for k in range(gpus)
        ]
        self.energy_mj = [1e9] * gpus
        self.random = random.Random(0)
        self.time = time.monotonic()

    def page(self) -> bytes:
        loads = [self.random.random() for _ in self.labels]
        step, self.time = time.monotonic() - self.time, time.monotonic()
        for k, load in enumerate(loads):
            self.energy_mj[k] += 1000 * step * (70 + 300 * load)
        return "".join(
            f"{field}{labels} {value:.3f}\n"
            for field in self.fields
            for labels, value in zip(
                self.labels, field_values(field, loads, self.energy_mj), strict=True
            )
        ).encode()


def exporter_of(pages: list[bytes]) -> HTTPServer:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Length", str(len(pages[0])))
            self.end_headers()
            self.wfile.write(pages[0])

        def log_message(self, *_: object) -> None:
            pass

    return HTTPServer(("127.0.0.1", 0), Handler)


def cost_of(pid: int) -> tuple[float, float]:
    """CPU seconds and peak MiB so far."""
    stat = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    peak_kib = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK"), int(peak_kib) / 1024


def promtool_seconds(page: bytes) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    subprocess.run(["promtool", "check", "metrics"], input=page, capture_output=True, check=False)
    return used() - before


def measure(binary: Path, gpus: int, polls: int, folder: Path) -> None:
    fleet = Fleet(gpus)
    pages = [b""]
    exporter = exporter_of(pages)
    flags = ["--exporter", f"http://127.0.0.1:{exporter.server_port}", "--state", str(folder)]
    flags += ["--listen", "127.0.0.1:0", "--interval", "1s", "--timeout", "1m"]
    log = folder / "log"
    with log.open("w") as stderr:
        daemon = subprocess.Popen([binary, "serve", *flags], stderr=stderr)
    try:
        for _ in range(polls + 1):  # The last request shows that the poll before it has ended.
            pages[0] = fleet.page()
            exporter.handle_request()
            cpu_s, peak_mib = cost_of(daemon.pid)
            with OPENER.open(log.read_text().split()[2] + "/metrics") as reply:
                served = reply.read()
    finally:
        daemon.kill()
        daemon.wait()

    boards = served.count(b"\nwattbridge_board_predicted_watts{")
    calibrated = served.count(b'origin="calibrated"')
    print(f"{boards} GPUs served, {calibrated} with a model of their own, over {polls} polls")
    print(f"pages: {len(pages[0]) / 2**20:.0f} MiB in, {len(served) / 2**20:.0f} MiB out")
    print(f"{boards * polls / cpu_s:.0f} GPUs per second of CPU, {peak_mib:.0f} MiB at the peak")
    if shutil.which("promtool"):
        ratio = promtool_seconds(pages[0]) / (cpu_s / polls)
        print(f"a whole poll is {ratio:.1f} times as fast as promtool's check of the page")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--gpus", type=int, default=10_000)
    parser.add_argument("--polls", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(arguments.binary.resolve(), arguments.gpus, arguments.polls, Path(folder))


if __name__ == "__main__":
    main()

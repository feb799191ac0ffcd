"""A stand-in for dcgm-exporter, and the daemon as a process, both on loopback."""

import re
import socket
import subprocess
import threading
import time
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FIELDS = {
    "power_w": "DCGM_FI_DEV_POWER_USAGE",
    "energy_mj": "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION",
    "sm_clock_mhz": "DCGM_FI_DEV_SM_CLOCK",
    "gr_active": "DCGM_FI_PROF_GR_ENGINE_ACTIVE",
    "sm_active": "DCGM_FI_PROF_SM_ACTIVE",
    "sm_occupancy": "DCGM_FI_PROF_SM_OCCUPANCY",
    "tensor_active": "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE",
    "dram_active": "DCGM_FI_PROF_DRAM_ACTIVE",
    "fp64_active": "DCGM_FI_PROF_PIPE_FP64_ACTIVE",
    "fp32_active": "DCGM_FI_PROF_PIPE_FP32_ACTIVE",
}
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def series(row, gpu=0, part="NVIDIA A100-SXM4-40GB", **labels):
    """The exporter's lines for one row of a sample table."""
    labels = {"gpu": gpu, "UUID": f"GPU-{gpu}", "modelName": part, "Hostname": "node1", **labels}
    text = ",".join(f'{name}="{value}"' for name, value in labels.items())
    return "".join(
        f"{field}{{{text}}} {row[name]}\n"
        for name, field in FIELDS.items()
        if row.get(name, "") != ""
    )


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def fetch(url, body=None):
    """The status and the text of the reply."""
    try:
        with OPENER.open(url, body, timeout=30) as reply:
            return reply.status, reply.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


class Exporter:
    """Serves what `page()` returns at each scrape; None is a server error."""

    def __init__(self):
        self.page = lambda: None
        self.scrapes = 0
        exporter = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                page = exporter.page() if self.path == "/metrics" else None
                exporter.scrapes += 1
                body = (page or "").encode()
                self.send_response(500 if page is None else 200)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.server.handle_error = lambda *_: None  # The daemon hangs up on slow pages.
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=[0.02], daemon=True).start()

    def wait_scrapes(self, count):
        target = self.scrapes + count
        wait_for(lambda: self.scrapes >= target)


class Daemon:
    def __init__(self, command, log, env=None):
        self.log = log
        with log.open("w") as stderr:
            self.process = subprocess.Popen(command, stderr=stderr, env=env)

    def wait_listening(self):
        def address():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"listening on (http://127\.0\.0\.1:(\d+))\n", self.log.read_text())

        found = wait_for(address)
        self.url, self.port = found[1], int(found[2])

    def status(self, path):
        return fetch(self.url + path)[0]

    def page(self):
        return fetch(self.url + "/metrics")[1]

    def values(self, metric, label=""):
        pattern = rf"^wattbridge_{metric}(\{{.*\}})? (\S+)$"
        found = re.findall(pattern, self.page(), re.MULTILINE)
        return [float(value) for labels, value in found if label in labels]

    def total(self, metric, label=""):
        return sum(self.values(metric, label))

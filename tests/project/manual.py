"""Runs the commands on a page of the manual, in one shell, as its reader would."""

import contextlib
import os
import re
import shlex
import signal
import socket
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(r'(?:<!-- ([^\n]*) -->\n)?^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.M | re.S)
END_OF_STEP = "--- end of step ---"


@dataclass
class Step:
    commands: str
    shown: str = ""
    figures_vary: bool = False


def steps_of(page, has_data):
    """A block with a title is a file to save, and one of text is the output of the block before."""
    steps, is_run = [], False
    for note, language, title, body in FENCE.findall(page.read_text()):
        if title:
            steps.append(Step(f"printf %s {shlex.quote(body)} > {title}"))
        elif language == "sh":
            is_run = not note or (note == "needs the public data" and has_data)
            steps += [Step(body)] * is_run
        elif language == "text" and is_run:
            steps[-1].shown, steps[-1].figures_vary = body, note == "figures vary"
        else:
            is_run = False
    return steps


def run(steps, folder, data):
    """What each step printed. The folder stands in for the checkout, so nothing is written there."""
    for name in ("build", "bench", "examples", ".venv"):
        (folder / name).symlink_to(ROOT / name)
    if data:
        (folder / "data").symlink_to(data.resolve())
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    script = "".join(f"{step.commands}\necho '{END_OF_STEP}'\n" for step in steps)
    hidden = ("CUDA_", "SLURM_", "LOCAL_", "OMPI_")
    env = {name: text for name, text in os.environ.items() if not name.startswith(hidden)}
    path = f"{ROOT}/build:{env['PATH']}"  # For the README, which takes it as installed.
    with (folder / "output").open("w+") as output:
        shell = subprocess.Popen(
            ["bash", "-e", "-c", script.replace(":9410", f":{port}")],
            cwd=folder,
            env=env | {"TMPDIR": str(folder), "no_proxy": "127.0.0.1", "PATH": path},
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            shell.wait(600)
        finally:
            with contextlib.suppress(ProcessLookupError):  # It may have left a daemon behind.
                os.killpg(shell.pid, signal.SIGKILL)
        output.seek(0)
        printed = output.read()
    assert shell.returncode == 0, printed
    return printed.split(END_OF_STEP + "\n")[:-1]

#!/usr/bin/env python3
"""Run clang-tidy on the files that have changed since it last found them clean.

A clean verdict is kept in the user's cache folder, under a hash of the tool's version, its
configuration, the compile command and every file that the source includes. Paths inside the
checkout are hashed as relative ones, so that all checkouts share the cache.
"""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Compiler warnings are the build's job: clang raises false ones inside GCC 12's library.
# Most of the time goes on matching checks against the libraries' headers, which delayed parsing
# shortens: it leaves out the bodies of the templates that a source does not use.
EXTRA_FLAGS = ["-w", "-fno-caret-diagnostics", "-fdelayed-template-parsing"]
# Given by name, because clang-tidy ignores a configuration that it finds and cannot parse.
CONFIGURATION = Path(".clang-tidy")


@dataclass(frozen=True)
class Command:
    source: Path
    directory: Path
    arguments: tuple[str, ...]


def members_of(source: Path) -> list[Path]:
    """The sources that one of CMake's unity files stands for, or else the source itself."""
    if source.parent.name != "Unity":
        return [source]
    return [Path(name).resolve() for name in re.findall(r'#include "(.+)"', source.read_text())]


def read_commands(build: Path) -> dict[Path, Command]:
    """Each source's command, without its output and its precompiled header.

    The sources of a folder that is compiled as one share a command. clang cannot read GCC's
    precompiled headers, and they would hide a missing include.
    """
    commands = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        arguments: list[str] = []
        for word in shlex.split(entry["command"]):
            if arguments[-1:] == ["-o"] or "cmake_pch" in word:
                while arguments[-1] in ("-o", "-include", "-include-pch", "-Xclang"):
                    arguments.pop()
            else:
                arguments.append(word)
        source = Path(entry["file"]).resolve()
        command = Command(source, Path(entry["directory"]), tuple(arguments))
        commands.update(dict.fromkeys(members_of(source), command))
    return commands


@functools.cache
def file_hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes().replace(bytes(Path.cwd()), b".")).hexdigest()


def included_files(command: Command) -> list[Path] | None:
    """The source and all that it includes, or None if it cannot be preprocessed."""
    arguments = [*command.arguments, "-M"]
    done = subprocess.run(arguments, cwd=command.directory, capture_output=True, text=True)
    if done.returncode != 0:
        return None
    _target, *names = re.findall(r"(?:\\.|[^\s\\])+", done.stdout)
    return [command.directory / re.sub(r"\\(.)", r"\1", name) for name in names]


def verdict_name(command: Command, version: str) -> str | None:
    if (files := included_files(command)) is None:
        return None
    lines = [version, file_hash(Path(__file__)), file_hash(CONFIGURATION), *command.arguments]
    lines += [f"{path} {file_hash(path)}" for path in files]
    return hashlib.sha256("\n".join(lines).replace(str(Path.cwd()), ".").encode()).hexdigest()


def run_tool(tool: str, command: Command) -> bool:
    entry = {
        "directory": str(command.directory),
        "file": str(command.source),
        "arguments": [*command.arguments, *EXTRA_FLAGS],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        options = ["-p", folder, "--quiet", f"--config-file={CONFIGURATION}"]
        arguments = [tool, *options, str(command.source)]
        done = subprocess.run(arguments, capture_output=True, text=True, errors="replace")
    if done.returncode != 0:
        print(f"{done.stdout}{done.stderr}clang-tidy failed on {command.source}", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="clang-tidy")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", nargs="+", type=Path, help="run from the checkout's root")
    args = parser.parse_args()

    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wattbridge" / "tidy"
    cache.mkdir(parents=True, exist_ok=True)
    commands = read_commands(Path("build"))
    banner = subprocess.check_output([args.tool, "--version"], text=True)
    version = re.sub(r".*Host CPU.*", "", banner)

    wanted = set()
    for file in args.files:
        # Sources that this machine does not build have no compile command.
        if file.resolve() in commands:
            wanted.add(commands[file.resolve()])
        else:
            print(f"Not built here, so not linted: {file}", file=sys.stderr)

    def check(command: Command) -> bool:
        name = verdict_name(command, version)
        if name and (cache / name).exists():
            return True
        clean = run_tool(args.tool, command)
        if name and clean:
            (cache / name).touch()
        return clean

    with ThreadPoolExecutor(args.jobs) as pool:
        verdicts = list(pool.map(check, sorted(wanted, key=lambda command: command.source)))
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())

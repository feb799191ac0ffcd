"""The checks of CI fail when they should."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TIDY = shutil.which("clang-tidy-19") or shutil.which("clang-tidy")


def tidy_version():
    banner = subprocess.check_output([TIDY, "--version"], text=True) if TIDY else "version 0"
    return int(re.search(r"version (\d+)", banner)[1])


@pytest.mark.parametrize(
    ("test", "status"),
    [
        ("def test_it(wb): pass", 1),
        ("import pytest\npytest.importorskip('not_installed')", 2),
        ("def test_it(public_data): pass", 0),
    ],
)
def test_the_package_may_skip_only_for_want_of_data(tmp_path, test, status):
    (tmp_path / "tests/python").mkdir(parents=True)
    shutil.copy(ROOT / "tests/conftest.py", tmp_path / "tests")
    (tmp_path / "wattbridge.py").write_text("raise ModuleNotFoundError('not built')")
    (tmp_path / "tests/python/test_it.py").write_text(test)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "tests", "--complete"],
        cwd=tmp_path,
        env={**os.environ, "WATTBRIDGE_DATA": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "may not skip" in done.stdout) == (status, status != 0), done.stdout


def lint_a_faulty_source(tmp_path, configuration):
    source, unity = tmp_path / "src/a.cpp", tmp_path / "build/Unity/unity_src_cxx.cxx"
    for path, text in {source: "int* pointer = 0;", unity: f'#include "{source}"'}.items():
        path.parent.mkdir(parents=True)
        path.write_text(text + "\n")
    (tmp_path / ".clang-tidy").write_text(configuration)
    command = f"{os.environ.get('CXX', 'c++')} -c {unity}"
    entry = {"directory": str(unity.parent), "file": str(unity), "command": command}
    (tmp_path / "build/compile_commands.json").write_text(json.dumps([entry]))
    return subprocess.run(
        [sys.executable, ROOT / "scripts/tidy.py", "--tool", TIDY, "src/a.cpp"],
        cwd=tmp_path,
        env={**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")},
        capture_output=True,
        text=True,
    )


@pytest.mark.skipif(tidy_version() < 19, reason="needs clang-tidy 19, which scripts/lint installs")
def test_a_source_is_linted_through_its_folders_one_file(tmp_path):
    done = lint_a_faulty_source(tmp_path, (ROOT / ".clang-tidy").read_text())
    assert done.returncode == 1
    assert "modernize-use-nullptr" in done.stdout


@pytest.mark.skipif(not TIDY, reason="needs clang-tidy")
def test_a_configuration_that_cannot_be_parsed_fails_the_lint(tmp_path):
    done = lint_a_faulty_source(tmp_path, "Checks: [")
    assert done.returncode == 1
    assert "invalid configuration" in done.stdout


def test_a_clean_verdict_serves_other_checkouts_until_something_changes(tmp_path):
    # It stands in for clang-tidy: it counts its runs, and dislikes one word.
    tool, runs = tmp_path / "tool", tmp_path / "runs"
    tool.write_text(
        f'#!/bin/sh\n[ "$1" = --version ] && exit\necho >> "{runs}"\n'
        '! grep -q -e bad -e cmake_pch a.hpp "$2/compile_commands.json"\n'
    )
    tool.chmod(0o755)

    def lint(checkout, header="", flags="", checks=""):
        root = tmp_path / checkout
        (root / "build").mkdir(parents=True, exist_ok=True)
        for name, text in {"a.cpp": '#include "a.hpp"', "a.hpp": header}.items():
            (root / name).write_text(text + "\n")
        (root / ".clang-tidy").write_text(checks)
        compiler = os.environ.get("CXX", "c++")
        command = f"{compiler} {flags} -include cmake_pch.hxx -o a.o -c '{root}/a.cpp'"
        entry = {"directory": f"{root}/build", "file": f"{root}/a.cpp", "command": command}
        (root / "build/compile_commands.json").write_text(json.dumps([entry]))
        runs.write_text("")
        done = subprocess.run(
            [sys.executable, ROOT / "scripts/tidy.py", "--tool", tool, "a.cpp"],
            cwd=root,
            env={**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")},
        )
        return done.returncode, len(runs.read_text())

    assert [lint("one"), lint("one"), lint("an other")] == [(0, 1), (0, 0), (0, 0)]
    assert [lint("one", flags="-DX"), lint("one", checks="x")] == [(0, 1), (0, 1)]
    assert [lint("one", header="// bad"), lint("one", header="// bad")] == [(1, 1), (1, 1)]

"""What `cmake --install` leaves is enough for a program and for a shell."""

import os
import shutil
import subprocess

import pytest


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def prefix(binary, tmp_path_factory):
    installed = tmp_path_factory.mktemp("installed")
    output_of("cmake", "--install", binary.parent, "--prefix", installed)
    return installed.rename(installed.with_name("moved"))


def test_the_example_builds_with_find_package_and_runs(prefix, simulated, tmp_path):
    example = prefix / "share/doc/wattbridge/examples/consumer"
    output_of("cmake", "-GNinja", "-S", example, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    arguments = [simulated / "v100-pcie.csv", "v100-pcie", simulated / "t4.csv", "t4"]
    assert "The first row draws" in output_of("./transfer", *arguments, cwd=tmp_path)
    assert "T4" in output_of(prefix / "bin/wattbridge", "inspect", tmp_path / "target-model.json")


def test_each_public_header_compiles_alone(prefix):
    headers = sorted((prefix / "include/wattbridge").glob("*.hpp"))
    assert headers
    compiler = os.environ.get("CXX", "c++")
    output_of(compiler, "-std=c++20", "-fsyntax-only", f"-I{prefix}/include", "-xc++", *headers)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("wattbridge ada", ["adapt"]),
        ("wattbridge adapt x.csv --fr", ["--from"]),
        ("wattbridge train --method g", ["gated"]),
        ("wattbridge train --gpu l40", ["l40", "l40s"]),
        ("wattbridge train --gpu t4 sam", []),
    ],
)
def test_bash_completes(prefix, line, expected):
    script = """source "$0"; COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _wattbridge wattbridge "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/wattbridge"
    assert output_of("bash", "-c", script, completion, line).split() == expected


@pytest.mark.skipif(not shutil.which("fish"), reason="needs fish")
def test_fish_completes(prefix):
    completion = prefix / "share/fish/vendor_completions.d/wattbridge.fish"
    script = "source $argv[1]; complete -C 'wattbridge train --method g'"
    assert output_of("fish", "--no-config", "-c", script, completion).startswith("gated")

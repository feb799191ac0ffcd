"""The README's and the guides' commands work and print what is shown, and the site builds."""

import math
import re
import subprocess
import sys

import pytest
from manual import ROOT, run, steps_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs/guides").glob("*.md"))]
NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")


def last_digit(figure):
    return 10 ** -len(figure.partition(".")[2])


def reads_as(printed, shown, figures_vary):
    """The same words, and figures that differ no more than another compiler could make them."""
    if NUMBER.sub("#", printed).split() != NUMBER.sub("#", shown).split():
        return False
    pairs = zip(NUMBER.findall(printed), NUMBER.findall(shown), strict=True)
    return figures_vary or all(
        math.isclose(float(a), float(b), rel_tol=0.02, abs_tol=1.01 * last_digit(b))
        for a, b in pairs
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_can_be_followed(page, found_data, tmp_path):
    steps = steps_of(page, has_data=found_data is not None)
    assert steps
    for step, printed in zip(steps, run(steps, tmp_path, found_data), strict=True):
        for shown in set(step.shown.splitlines()) - {"", "..."}:
            lines = printed.splitlines()
            assert any(reads_as(line, shown, step.figures_vary) for line in lines), (shown, printed)


def test_the_site_builds_with_no_broken_link(tmp_path):
    pytest.importorskip("mkdocs", reason="needs MkDocs")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "energy_j" in (tmp_path / "reference/python-api/index.html").read_text()
    assert "save_model" in (tmp_path / "cpp/namespacewattbridge/index.html").read_text()

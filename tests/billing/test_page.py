"""The page in a real browser."""

import html
import json
import re
import shutil
import subprocess

import pytest

NAME = '=1+1</td><img src="x" onerror="document.title=1">'
PROBE = """<script>
const table = document.querySelector("table");
const names = () => [...table.tBodies[0].rows].map(row => row.cells[0].textContent);
const heading = [...table.querySelectorAll("th")].find(cell => cell.textContent == "kWh");
const orders = [1, 2].map(() => (heading.click(), names()));
const found = {orders, images: document.images.length, bars: document.querySelectorAll("svg rect").length,
               requests: performance.getEntriesByType("resource").length,
               overflow: document.documentElement.scrollWidth - innerWidth};
document.body.replaceChildren(Object.assign(document.createElement("output"), {textContent: JSON.stringify(found)}));
</script>"""


@pytest.fixture
def tenants(bill, log, tmp_path):
    quoted = NAME.replace('"', '""')
    (tmp_path / "teams.csv").write_text(f'namespace,team\nvision,"{quoted}"\nsearch,product\n')
    return bill(log, "--by", "team", "--groups", "teams.csv")


def test_a_name_is_no_formula_in_a_spreadsheet(tenants):
    assert "'" + NAME in set(tenants["team"])


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_sorts_and_names_stay_text(tenants, tmp_path):
    page = (tmp_path / "bill/report.html").read_text()
    (tmp_path / "probed.html").write_text(page.replace("</body>", PROBE + "</body>"))
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}/profile"]
    dom = subprocess.check_output(["chromium", *flags, tmp_path / "probed.html"], text=True)
    found = json.loads(html.unescape(re.search("<output>(.*)</output>", dom)[1]))
    largest_first = [NAME, "product", "(unallocated)"]
    assert found.pop("orders") == [largest_first, largest_first[::-1]]
    assert found.pop("overflow") <= 0
    assert found == {"images": 0, "bars": 3 * 48, "requests": 0}

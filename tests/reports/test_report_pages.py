import base64
import csv
import io
import json
import re
import shutil
import statistics

import pytest
from browser import LAPTOP, PHONE

ORDER = ["Latency", "Outcomes", "Delivery by distance", "Overhead and airtime", "Alerts"]
# The smallest lettering of any plot, in pixels on the screen, and how many words are cut off.
LETTERING = """() => {
    const texts = [...document.querySelectorAll("svg text")];
    const cut = texts.filter(text => {
        const a = text.getBoundingClientRect(), b = text.ownerSVGElement.getBoundingClientRect();
        return a.left < b.left - 1 || a.right > b.right + 1 || a.bottom > b.bottom + 1;
    });
    const size = text => parseFloat(getComputedStyle(text).fontSize)
        * text.ownerSVGElement.getScreenCTM().a;
    return [Math.min(...texts.map(size)), cut.map(text => text.textContent)];
}"""


def rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text())))


@pytest.mark.parametrize("kind", ["run", "comparison", "sweep"])
def test_a_page_stands_alone_on_a_laptop_a_phone_and_paper(
    run, comparison, sweep, browse, tmp_path, kind
):
    # All are made before the browser starts, since a sweep needs this thread's event loop.
    home = {"run": run, "comparison": comparison, "sweep": sweep}[kind]
    alone = tmp_path / "report.html"
    alone.write_bytes((home / "report.html").read_bytes())
    page = browse(alone.as_uri())
    titles = page.locator("h2").all_inner_texts()
    assert [title for title in titles if title in ORDER] == ORDER
    made = page.locator("section").last.inner_text()
    assert all(word in made for word in ("Fleet", "Versions", "Clock uncertainty"))
    assert "seed" in made.lower()
    assert "modelled" in page.locator("header").inner_text().lower()
    assert page.locator("script, i, b, [src], link, .partial").count() == 0
    assert "\x1b" not in alone.read_text()
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    for size in (LAPTOP, PHONE):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        assert page.locator(".finding").bounding_box()["y"] < 200
        smallest_px, cut = page.evaluate(LETTERING)
        assert smallest_px > 9.5 and not cut
    page.set_viewport_size({"width": 718, "height": 1000})  # A4 within its margins.
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= 718


def test_the_finding_is_what_the_log_says(run, browse, names):
    received = rows(run / "received.csv")
    valid = [int(row["latency_ns"]) / 1e6 for row in received if row["outcome"] == "valid"]
    finding = browse((run / "report.html").as_uri()).locator(".finding").inner_text()
    assert finding.startswith(names[0])
    assert f"authenticated {100 * len(valid) / len(received):g}% of {len(received)} BSMs" in finding
    assert f"to {statistics.median(valid):.2f} ms for ecdsa-p256 (modelled)" in finding


def test_a_table_s_link_holds_its_file(run):
    link = re.search(r'"latency.csv" href="[^,]*,([^"]*)', (run / "report.html").read_text())
    assert base64.b64decode(link[1]) == (run / "tables/latency.csv").read_bytes()


def test_a_killed_run_says_so_first(killed, command, browse):
    shown = command("report", killed)
    assert "(partial)" in shown and "was killed" in shown and "\x1b" not in shown
    page = browse((killed / "report.html").as_uri(), PHONE)
    banner = page.get_by_role("alert")
    assert banner.bounding_box()["y"] < page.locator(".finding").bounding_box()["y"]
    assert all(w in banner.inner_text() for w in ("Partial", "received.csv", "no alerts.csv"))
    assert "Partial results" in page.locator("svg").first.text_content()


def test_a_run_killed_before_its_first_row_opens(killed, command):
    (killed / "sent.csv").write_text("message,sen")
    (killed / "received.csv").unlink()
    command("report", killed)
    assert "The log holds no honest message." in (killed / "report.html").read_text()


def test_a_sweep_reopens_whole_killed_or_old(sweep, command, tmp_path, monkeypatch):
    monkeypatch.setattr("v2v.analysis.plots.for_page", lambda *_: "<svg></svg>")
    home = shutil.copytree(sweep, tmp_path / "sweep")
    slow, fast = (float(row["delay_ms"]) for row in rows(home / "results.csv"))
    finding = f"from {fast:.2f} ms (rate_mbps=27) to {slow:.2f} ms (rate_mbps=3)"
    assert finding in (home / "report.html").read_text()

    index = json.loads((home / "sweep.json").read_text())
    (home / f"points/{index['runs'][1]['key']}.json").unlink()
    later = ("runs", "fleet", "fleet_name", "settings")
    (home / "sweep.json").write_text(json.dumps({k: index[k] for k in index if k not in later}))
    command("report", home)
    assert finding in (home / "report.html").read_text()

    (home / "sweep.json").write_text(json.dumps(index))
    assert "1 of 2 runs are not done" in command("report", home / "report.html")
    assert 'class="partial"' in (home / "report.html").read_text()
    assert [row["status"] for row in rows(home / "results.csv")] == ["complete", "not-run"]

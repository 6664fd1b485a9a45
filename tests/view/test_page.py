"""The map in Chromium. `browse` fails a test whose page throws, or asks any other host."""

import json
import re
import shutil

import pytest
from browser import LAPTOP, PHONE
from playwright.sync_api import expect

from v2v.log.lock import Lock

expect.set_options(timeout=60_000)

# Which of these colours are on the map.
INK = """() => {
  const map = document.getElementById("map");
  const { data } = map.getContext("2d").getImageData(0, 0, map.width, map.height);
  const found = new Set(new Uint32Array(data.buffer));
  return ["accent", "authentic", "untrusted", "forged"].filter((name) => {
    const octets = getComputedStyle(map).getPropertyValue(`--${name}`).slice(1).match(/../g);
    return found.has(parseInt(`ff${octets.reverse().join("")}`, 16));
  });
}"""


def at(page, time_s):
    expect(page.locator("body")).to_have_attribute("data-time", re.compile(f"^{time_s}"))


@pytest.mark.parametrize(("size", "theme"), [(LAPTOP, "light"), (PHONE, "dark")])
def test_a_moment_is_drawn_and_listed_with_names_as_text(street, serve, browse, until, size, theme):
    page = browse(f"{serve(street.path).url}#t=2.8", size, color_scheme=theme)
    at(page, 2.8)
    until(lambda: page.evaluate(INK) == ["accent", "authentic", "untrusted"])
    expect(page.locator("#warning")).to_contain_text("lead")
    expect(page.locator("#zones")).to_have_accessible_name(re.compile("centre-forward, authentic"))
    expect(page.locator("#alerts")).to_contain_text("EEBL")
    for name in (
        "<script>alert(1)</script>",
        "=1+1",
        '<img src=x onerror="alert(2)">',
        "ghost of spoofer",
    ):
        expect(page.locator("#vehicles")).to_contain_text(name)
    assert page.locator("body script, main img, #more img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
    assert page.evaluate("document.documentElement.dataset.theme") == theme
    shapes = page.locator("#legend path").evaluate_all(
        "all => all.map(one => one.getAttribute('d'))"
    )
    assert len(set(shapes)) == len(shapes) == 11
    expect(page.locator("#link")).to_contain_text("partly modelled")
    expect(page.locator("#faultless")).to_have_text("None.")
    expect(page.locator("#latency span")).to_have_text(re.compile(r"now [\d.]+ \(max"))
    shares = page.evaluate(
        "import('/dom.js').then(({ share }) => [0, 1, 770, 9999, 1e4].map(n => share(n, 1e4)))"
    )
    assert shares == ["0%", "<0.1%", "7.7%", ">99.9%", "100%"]


def test_the_keyboard_does_everything(street, serve, browse):
    page = browse(f"{serve(street.path).url}#t=1")
    press = page.keyboard.press
    at(page, 1)
    press("ArrowRight")
    press(",")
    at(page, 1.9)

    press("m")
    press("ArrowDown")
    row = page.locator("#feed tr:has(:focus)")
    assert row.evaluate("row => [row.sectionRowIndex, getComputedStyle(row).outlineStyle]") == [
        1,
        "solid",
    ]
    sender = row.locator("bdi").inner_text()
    press("Enter")
    expect(page.locator("#subject")).to_contain_text(f"from {sender}")
    expect(page.locator("#layers summary").nth(2)).to_contain_text("IEEE 1609.2")
    press("Tab")
    press("Enter")
    expect(page.locator("#layers details[open] pre")).to_contain_text("ff ff ff ff ff ff")
    press("Escape")
    expect(row).to_have_count(1)

    press("/")
    page.keyboard.type("lead")
    expect(page.locator("#vehicles tr")).to_have_count(1)
    press("Tab")
    press("Enter")
    expect(page.locator("#feed bdi").filter(has_not_text="lead")).to_have_count(0)

    press("n")
    expect(page.locator("#outcomes")).to_contain_text("skipped")  # The second uses AVoD.
    press("g")
    press("ArrowLeft")
    expect(page.locator("#near")).to_have_attribute("aria-pressed", "false")
    press("?")
    expect(page.locator("#keys")).to_contain_text("Pause or play")
    press("Escape")

    press("]")
    expect(page.locator("#speed")).to_have_value("2")
    press(" ")
    expect(page.locator("#play")).to_have_text("Replay")
    own = [row for row in street.received if row["receiver"].startswith("<script>")]
    expect(page.locator("#count-valid b")).to_have_text(
        str(sum(r["outcome"] == "valid" for r in own))
    )


def test_the_page_follows_a_run_from_before_its_start_to_its_death(
    street, copy, serve, browse, view
):
    manifest = json.loads((copy / "manifest.json").read_text())
    del manifest["elapsed_s"]
    manifest["fleet"]["link"]["kind"] = "udp"
    manifest["fleet"]["log_range_m"] = 600.0
    (copy / "manifest.json").write_text(json.dumps(manifest | {"status": "running"}))
    logs = list(copy.glob("*.csv"))
    for path in [*logs, copy / "capture.pcapng"]:
        path.write_bytes(b"")
    lock, server = Lock(copy), serve(None)
    page = browse(server.url)
    expect(page.locator("#status")).to_have_text("Waiting for the run to start")
    server.run = view(copy)
    expect(page.locator("#live")).to_have_attribute("aria-pressed", "true")
    with server.turn:
        for path in logs:
            shutil.copyfile(street.path / path.name, path)
    expect(page.locator("#feed")).to_contain_text("lead")
    expect(page.locator("#status")).to_have_text("Running")
    expect(page.locator("#count-lost dt")).to_have_text("Lost ≤600 m")
    lock.release()
    expect(page.locator("#notice")).to_contain_text("Partial: this run was killed")
    expect(page.locator("#faultless")).to_contain_text("Unknown")

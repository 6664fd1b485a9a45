"""Makes the README's pictures in docs/img/, from real runs: python tools/pictures.py"""

import subprocess
import tempfile
from pathlib import Path

from chromium import V2V, open_page, serving
from playwright.sync_api import Page

HOME = Path(__file__).resolve().parents[1] / "docs/img"
# A car brakes before a junction, beside two attackers.
ATTACKED = """
duration_s: 17
vehicles:
  - {name: ego, role: local, speed_mps: 14, heading_deg: 90}
  - {name: lead, start_m: [45, 0], speed_mps: 14, heading_deg: 90,
     events: [{at_s: 6, brake_mps2: 6}]}
  - {name: lorry, scheme: ml-dsa-44, start_m: [-40, 0], speed_mps: 14, heading_deg: 90}
  - {name: taxi, scheme: falcon-512, start_m: [290, 4], speed_mps: 14, heading_deg: 270}
  - {name: van, scheme: none, start_m: [175, 4], speed_mps: 14, heading_deg: 270}
  - {name: bus, start_m: [160, -95], speed_mps: 9, heading_deg: 0}
  - {name: coupe, start_m: [156, 95], speed_mps: 9, heading_deg: 180}
  - {name: spoofer, start_m: [85, 24], attack: {kind: spoof, start_s: 3}}
  - {name: echo, start_m: [115, -26], attack: {kind: replay, victim: bus, delay_s: 1.5, start_s: 2}}
"""


def _save(page: Page, name: str) -> None:
    page.screenshot(path=HOME / name)
    print(f"{HOME / name}: {(HOME / name).stat().st_size // 1000} kB")


def _run(fleet: str | Path, out: Path) -> Path:
    """In virtual time, so that a busy host does not spoil the picture."""
    command = [V2V, "run", str(fleet), "--set", "link.kind=sim", "--out", str(out)]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return out


def main() -> None:
    HOME.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        (fleet := Path(scratch, "junction.yaml")).write_text(ATTACKED)
        attacked, demo = _run(fleet, Path(scratch, "map")), _run("demo", Path(scratch, "demo"))
        with serving("view", attacked) as (url, _), open_page(1366, 768) as page:
            page.goto(f"{url}#t=7.6")
            page.locator('body[data-time="7.6"]').wait_for()
            page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
            _save(page, "map.png")
        with open_page(1100, 830) as page:
            page.goto((demo / "report.html").as_uri())
            _save(page, "report.png")


if __name__ == "__main__":
    main()

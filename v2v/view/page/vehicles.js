// The table of vehicles, which says in words all that the map shows.

import { $, amount, count, el, named, Rows, say, tag } from "./dom.js";
import { outcomeCell } from "./shapes.js";

const MOST_ROWS = 50;
const NAMES = new Intl.Collator("en", { numeric: true });
const POINTS = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"];

function role(mark) {
  if (mark.role === "ghost") return tag(`ghost of ${mark.sender || "an attacker"}`);
  if (mark.attack) return tag(`attacker: ${mark.attack}`);
  const word = { local: "local", rsu: "roadside unit", claim: "as claimed" }[mark.role];
  return word ? el("small", "", word) : null;
}

export function makeVehicles(map, onPick) {
  let moment = null;
  let inView = false;
  const rows = new Rows($("vehicles"), {
    key: (mark) => mark.key,
    classes: ["", "", "number", "number", "number", "number", "", "", "number"],
    mark: (mark) => (mark.key === map.chosen ? "chosen" : ""),
    cells: (mark) => [
      [named(mark.name), role(mark)],
      mark.outcome ? outcomeCell(mark.outcome) : "",
      mark.heard ? `${count(mark.valid)} of ${count(mark.heard)}` : "",
      amount(mark.distance, " m"),
      amount(mark.speed, " m/s", 1),
      mark.heading === null
        ? ""
        : `${Math.round(mark.heading) % 360}° ${POINTS[Math.round(mark.heading / 45) % 8]}`,
      map.camera
        .degrees(mark)
        .map((degrees) => degrees.toFixed(5))
        .join(", "),
      mark.scheme,
      amount(mark.snr_db, " dB", 1),
    ],
    onPick,
  });

  function show() {
    const wanted = $("find").value.trim().toLowerCase();
    const found = [...moment.marks.values()].filter((mark) =>
      mark.name.toLowerCase().includes(wanted),
    );
    for (const mark of found)
      mark.distance = moment.own ? map.camera.distance(mark, moment.own) : null;
    const ghostly = (a, b) => (a.role === "ghost") - (b.role === "ghost");
    const nearest = found
      .sort((a, b) => ghostly(a, b) || a.distance - b.distance)
      .slice(0, MOST_ROWS);
    const own = (mark) => mark === moment.own;
    rows.show(
      nearest.sort((a, b) => own(b) - own(a) || ghostly(a, b) || NAMES.compare(a.name, b.name)),
    );
    const all = count(wanted ? found.length : moment.vehicles.total + moment.claims.total);
    say($("listed"), found.length > MOST_ROWS ? `the nearest ${MOST_ROWS} of ${all}` : all);
  }

  new IntersectionObserver((changes) => {
    inView = changes.at(-1).isIntersecting;
    if (inView && moment) show();
  }).observe($("fleet"));
  $("find").oninput = () => moment && show();

  // Out of view, it is brought up to date only now and then.
  let shownS = -Infinity;
  return (latest, playing) => {
    moment = latest;
    if (playing && !inView && Math.abs(moment.t - shownS) < 2) return;
    shownS = moment.t;
    show();
  };
}

// The chosen local vehicle's zones, threat table and alerts.

import { $, count, el, named, printable, Rows, say, tag } from "./dom.js";
import { icon, ROLES } from "./shapes.js";

const APPLICATIONS = new Map([
  ["FCW", "Forward collision"],
  ["EEBL", "Emergency braking ahead"],
  ["CLW", "Control loss"],
  ["IMA", "Crossing traffic"],
  ["LTA", "Left turn"],
  ["BSW/LCW", "Blind spot or lane change"],
]);
const DIRECTIONS = {
  same: "our way",
  opposite: "oncoming",
  left: "going left",
  right: "going right",
};
const ZONES = ["forward", "beside", "rear"].flatMap((row) =>
  ["left", "centre", "right"].map((column) => `${column}-${row}`),
);
const LASTS_S = 0.5; // An alert stays up for a few beacons.

function threatCells({ class: name, sender, attack, valid, claimed }) {
  const [application, zone, direction] = name.split(" ");
  return [
    [`${application}, ${DIRECTIONS[direction] ?? direction}`, el("small", "", zone)],
    [named(sender), tag(attack)],
    [count(valid), el("small", "", `of ${count(claimed)}`)],
  ];
}

function alertCells({
  from,
  began_earlier: earlier,
  application,
  sender,
  attack,
  count: messages,
}) {
  return [
    `${earlier ? "≤ " : ""}${from.toFixed(1)} s`,
    Object.assign(el("abbr", "", application), { title: APPLICATIONS.get(application) ?? "" }),
    [named(sender || "unknown"), tag(attack)],
    `${count(messages)}${earlier ? "+" : ""}`,
  ];
}

function showZones(cells, threats) {
  const lit = new Map();
  for (const threat of threats) {
    const zone = threat.class.split(" ")[1];
    lit.set(zone, lit.get(zone) || threat.valid > 0);
  }
  for (const [zone, cell] of cells) {
    cell.className = lit.has(zone) ? (lit.get(zone) ? "verified" : "claimed") : "";
    say(cell, lit.has(zone) ? (lit.get(zone) ? "!" : "?") : "");
  }
  const words = [...lit].map(([zone, valid]) => `${zone}, ${valid ? "authentic" : "only claimed"}`);
  $("zones").ariaLabel = `Zones with a threat: ${words.join("; ") || "none"}`;
  return lit;
}

function showWarning(active) {
  $("warning").hidden = !active.length;
  if (!active.length) return;
  const { application, sender, attack } = active.find((one) => !one.attack) ?? active[0];
  const who = `${printable(sender || "unknown sender")}${attack ? " (an attack)" : ""}`;
  const more = active.length > 1 ? `, and ${active.length - 1} more` : "";
  say($("warning"), `⚠ ${APPLICATIONS.get(application) ?? application}: ${who}${more}`);
}

/** Returns a function that shows a moment, and tells the map what to light. */
export function makeThreats({ onMessage, onTime }) {
  const cells = new Map();
  for (const zone of ZONES) {
    const own = zone === "centre-beside";
    const cell = $("zones").appendChild(own ? el("div", "own", icon(ROLES.local)) : el("div"));
    if (!own) cells.set(zone, Object.assign(cell, { title: zone }));
  }
  const threats = new Rows($("threats"), {
    key: (threat) => threat.class,
    classes: ["", "", "number"],
    mark: (threat) => (threat.valid ? "active" : ""),
    cells: threatCells,
    onPick: (threat) => onMessage(threat.row),
  });
  const alerts = new Rows($("alerts"), {
    key: (alert) => [alert.application, alert.sender, alert.began_earlier || alert.from].join(),
    classes: ["number", "", "", "number"],
    mark: (alert) => (alert.active ? "active" : ""),
    cells: alertCells,
    onPick: (alert) => onTime(alert.from),
  });
  return (moment) => {
    for (const alert of moment.alerts) alert.active = moment.t - alert.to < LASTS_S;
    const active = moment.alerts.filter((alert) => alert.active);
    threats.show(moment.threats);
    alerts.show(moment.alerts);
    showWarning(active);
    const alerting = new Set(active.filter((one) => !one.attack).map((one) => one.sender));
    return { lit: showZones(cells, moment.threats), alerting };
  };
}

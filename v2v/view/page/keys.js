// The keyboard. One table makes both the bindings and the list that `?` shows.

import { $, el } from "./dom.js";

const PAN_PX = 60;
const NAMES = { " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" };
const PANS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function bindings({ player, transport, map, feed, seek, changeLocal }) {
  const by = (seconds) => (event) => seek(player.time + seconds * (event.shiftKey ? 10 : 1));
  const step = (seconds) => () => (player.pause(), seek(player.time + seconds));
  return [
    ["Pause or play", { " ": () => player.toggle(), k: () => player.toggle() }],
    ["Back or on 1 s, or 10 s with Shift", { ArrowLeft: by(-1), ArrowRight: by(1) }],
    ["Pause, and step back or on 0.1 s", { ",": step(-0.1), ".": step(0.1) }],
    [
      "The start; the end, or the present of a live run",
      { Home: () => seek(0), End: () => (player.running ? player.follow() : seek(Infinity)) },
    ],
    [
      "Slower, faster",
      { "[": () => transport.changeSpeed(-1), "]": () => transport.changeSpeed(1) },
    ],
    ["Zoom in, out", { "+": () => map.zoom(1.5), "-": () => map.zoom(1 / 1.5) }],
    [
      "Follow the local vehicle; show all",
      { f: () => map.choose("near"), a: () => map.choose("whole") },
    ],
    ["The next or previous local vehicle", { n: () => changeLocal(1), p: () => changeLocal(-1) }],
    ["Go to the map, where arrows move it", { g: () => $("map").focus() }],
    ["Go to the messages", { m: () => feed.rows.focus() }],
    ["Find a vehicle", { "/": () => $("find").focus() }],
    ["Light or dark", { t: () => $("theme").click() }],
    ["This list", { "?": () => $("keys").showModal() }],
  ];
}

const OTHERS = [
  ["Move in a table, and open the row", ["ArrowUp", "ArrowDown", "Enter"]],
  ["Close a message or this list", ["Esc"]],
];

/** Whether the focused control has its own use for the key. */
function isTaken({ target, key }) {
  if (target.matches("select, input[type=search]") || document.querySelector("dialog[open]"))
    return true;
  return key === " " && target.matches("button, summary");
}

export function listenToKeys(parts) {
  const table = bindings(parts);
  const actions = new Map(table.flatMap(([, keys]) => Object.entries(keys)));
  actions.set("=", actions.get("+"));
  for (const [meaning, keys] of [
    ...table.map(([text, all]) => [text, Object.keys(all)]),
    ...OTHERS,
  ]) {
    const caps = keys.map((key) => el("kbd", "", NAMES[key] ?? key));
    $("key-list").append(el("dt", "", ...caps), el("dd", "", meaning));
  }
  $("help").onclick = actions.get("?");
  addEventListener("keydown", (event) => {
    const modified =
      (event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (event.defaultPrevented || modified || isTaken(event)) return;
    const pan = event.target === $("map") && PANS[event.key];
    const action = actions.get(event.key.length === 1 ? event.key.toLowerCase() : event.key);
    if (!pan && !action) return;
    event.preventDefault();
    if (pan) parts.map.pan(pan[0] * PAN_PX, pan[1] * PAN_PX);
    else action(event);
  });
}

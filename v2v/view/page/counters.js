// The counters above the map, the outcomes so far, and the radio's faults.

import { $, count, el, Rows, say, share } from "./dom.js";
import { outcomeCell } from "./shapes.js";

const TILES = {
  sent: ["Sent", "Messages that the run's vehicles have sent"],
  received: ["Received", "Messages of which this vehicle heard a frame, and surplus fragments"],
  checked: ["Checked", "Of those received: a signature or tag was checked"],
  valid: ["Authentic", "Of those received: valid"],
  on_time: ["On time", "Of those received: valid or unsigned within 100 ms of their making"],
  rejected: ["Rejected", "Of those received: bad, untrusted, replayed or stale"],
  lost: ["Lost", "Messages of which this vehicle heard nothing"],
  alerts: ["Alerts", "Authentic messages that were a threat"],
};
const SHARES = ["checked", "valid", "on_time", "rejected"];
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

function makeTiles(run) {
  const known = { sent: run.knows_senders, lost: run.knows_senders && run.locals.length };
  const names = Object.keys(TILES).filter((name) => known[name] ?? run.locals.length);
  return names.map((name) => {
    let [label, title] = TILES[name];
    if (name === "lost" && run.log_range_m) {
      label += ` ≤${run.log_range_m} m`;
      title += `. Only those from within ${run.log_range_m} m are logged`;
    }
    const [value, part] = [el("b"), el("small")];
    const tile = el("div", "card", el("dt", "", label), el("dd", "", value, part));
    $("counters").append(Object.assign(tile, { id: `count-${name}`, title }));
    return (counts) => {
      say(value, counts[name] < 1e6 ? count(counts[name]) : COMPACT.format(counts[name]));
      say(part, SHARES.includes(name) ? share(counts[name], counts.received, 0) : "");
    };
  });
}

export function makeCounters(run) {
  const tiles = makeTiles(run);
  const outcomes = new Rows($("outcomes"), {
    key: ([name]) => name,
    classes: ["", "number", "number"],
    cells: ([name, number, all]) => [outcomeCell(name), count(number), share(number, all)],
  });
  const faults = new Rows($("faults"), {
    key: ([name]) => name,
    classes: ["", "number"],
    cells: ([name, meaning, number]) => [[meaning, el("small", "", name)], count(number)],
  });
  $("faulty").onclick = () => $("radio").focus();
  return ({ counts, faults: radio }) => {
    for (const show of tiles) show(counts);
    const all = counts.received + counts.lost;
    outcomes.show(
      run.outcomes.filter((name) => counts[name]).map((name) => [name, counts[name], all]),
    );
    const attacks = `Attackers sent ${count(counts.attacks)} of those received, and ${count(counts.attacks_accepted)} of theirs were valid.`;
    const surplus = `Surplus fragments in these counts: ${count(counts.surplus)}.`;
    const remarks = [counts.attacks && attacks, counts.surplus && surplus];
    say($("remarks"), remarks.filter(Boolean).join(" "));
    faults.show(radio.rows);
    $("faulty").hidden = !radio.rows.length;
    say($("faulty"), `▲ ${radio.rows.length} kind${radio.rows.length > 1 ? "s" : ""} of fault`);
    say($("fault-span"), radio.whole_run ? "in the whole run" : "so far, marked ▲ under the SNR");
    say($("faultless"), radio.known ? "None." : "Unknown: this run has logged no counters.");
  };
}

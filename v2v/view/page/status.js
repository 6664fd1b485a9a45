// What the page says about the run as a whole: its name, its state, and anything amiss.

import { Refusal } from "./api.js";
import { $, count, el, printable, say } from "./dom.js";

const STATES = { running: "Running", complete: "Complete" };
const LINKS = {
  loopback: "IQ samples through a modelled channel, in real time",
  udp: "frames over UDP, in real time",
  sim: "virtual time, so latencies are at least partly modelled",
  v2verifier: "V2Verifier's payloads, in real time",
  usrp: "USRP radios",
  replay: "replayed from a recording",
};

export class Status {
  #failure = "";
  #state = null;

  constructor(run) {
    this.run = run;
    document.title = `${printable(run.name)} · v2v`;
    say($("name"), printable(run.name));
    const merged = run.hosts ? `, merged from ${run.hosts} hosts` : "";
    const warmup = run.warmup_s ? `; counts include the ${run.warmup_s} s warm-up` : "";
    const apart = run.locals.length && !run.one_clock;
    const clocks = apart ? "; latencies include any gap between the hosts' clocks" : "";
    say($("link"), `${run.link}: ${LINKS[run.link] ?? ""}${merged}${warmup}${clocks}`);
    this.show(run.state);
  }

  show(state) {
    this.#state = state;
    const reading =
      state.read < 1 && state.status !== "running"
        ? `Reading: ${Math.floor(100 * state.read)}%`
        : "";
    say($("status"), reading || (STATES[state.status] ?? `Partial: ${state.status}`));
    $("status").dataset.kind = state.status in STATES ? state.status : "partial";
    const text = printable(
      [this.#failure, state.partial, ...state.warnings].filter(Boolean).join(" "),
    );
    $("notice").hidden = !text;
    say($("notice"), text);
    $("noted").hidden = !state.notes.length;
    if ($("notes").children.length !== state.notes.length) {
      $("notes").replaceChildren(...state.notes.map((note) => el("li", "", printable(note))));
    }
  }

  fail(failure) {
    const gone = `The server has stopped. To see this run again, use v2v view on the folder ${this.run.folder}.`;
    this.#failure = !failure ? "" : failure instanceof Refusal ? failure.message : gone;
    this.show(this.#state);
  }

  caption(moment, local) {
    const { vehicles, claims } = moment;
    const parts = [vehicles, claims].filter(({ total, name }) => total > name.length);
    const words = parts.map(
      (one) =>
        `${count(one.name.length)} of ${count(one.total)} ${one === claims ? "claimed" : "real"} vehicles drawn`,
    );
    if (moment.sampled) words.push("from the latest messages only");
    if (local && !moment.own) {
      const away = moment.t < local.enters_s || moment.t > (local.leaves_s ?? Infinity);
      if (away || moment.t)
        words.push(
          away
            ? "The local vehicle is off the road"
            : "This folder does not say where the local vehicle is",
        );
    }
    say($("caption"), words.join("; "));
  }
}

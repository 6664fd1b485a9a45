// The message feed. It holds still under the pointer or the focus, so that a row can be chosen.

import { ask } from "./api.js";
import { $, el, millis, named, printable, Rows, say, tag } from "./dom.js";
import { outcomeCell } from "./shapes.js";

const MOST_ROWS = 400;

function cells({ t, sender, attack, kind, outcome, latency_ms: latency }) {
  const unusual = kind === "bsm" ? "" : kind.toUpperCase();
  return [
    t.toFixed(3),
    [named(sender), tag(attack) ?? el("small", "", unusual)],
    outcome ? outcomeCell(outcome) : "sent",
    millis(latency),
  ];
}

export class Feed {
  sender = "";
  #page = { rows: [], before: null };
  #pointed = false;
  #paged = false;
  #asked = true; // The user has changed something, and the feed must follow even if it is held.

  constructor(run, { terms, onChange, onMessage, onPage }) {
    this.rows = new Rows($("feed"), {
      key: (message) => message.row,
      classes: ["number", "", "", "number"],
      cells,
      onPick: (message) => onMessage(message.row),
    });
    for (const outcome of run.locals.length ? run.outcomes : [])
      $("show").append(new Option(outcome));
    this.onChange = onChange;
    $("show").onchange = () => this.only(this.sender);
    $("from").onclick = () => {
      $("show").focus();
      this.only("");
    };
    $("older").onclick = () => {
      this.#paged = true;
      onPage();
      this.#older(terms()).catch(() => {}); // The player says when the server has gone.
    };
    $("feed").onpointermove = (event) => (this.#pointed = event.pointerType === "mouse");
    $("feed").onpointerleave = () => (this.#pointed = false);
  }

  terms() {
    return { show: $("show").value, sender: this.sender };
  }

  only(sender) {
    this.sender = sender;
    $("from").hidden = !sender;
    say($("from"), `✕ ${printable(sender)}`);
    $("from").ariaLabel = `Showing only ${printable(sender)}. Show every sender`;
    this.release();
    this.onChange();
  }

  release() {
    this.#asked = true;
  }

  show(page) {
    const inside = this.#pointed || $("messages").querySelector(".scroll :focus-visible");
    const held = !this.#asked && Boolean(inside || this.#paged);
    $("held").hidden = !held;
    this.#asked = false;
    this.#paged &&= held;
    if (!held) this.#take(page);
  }

  #take(page) {
    this.#page = page;
    this.rows.show(page.rows);
    $("older").hidden = !page.before;
  }

  async #older(terms) {
    const { rows, before } = this.#page;
    const page = await ask("feed", { ...terms, before_s: before[0], before_row: before[1] });
    const all = [...rows, ...page.rows].slice(-MOST_ROWS);
    this.#take({ rows: all, before: page.before });
    if (page.rows.length || !page.before)
      this.rows.focus(all.length - Math.max(1, page.rows.length));
  }
}

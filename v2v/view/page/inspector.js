// One message, opened layer by layer.

import { ask, Refusal } from "./api.js";
import { $, amount, count, el, millis, printable, say } from "./dom.js";
import { outcomeCell } from "./shapes.js";

const MEANINGS = {
  valid: "authenticated",
  unsigned: "it has no signature",
  "bad-signature": "the signature does not match",
  "unknown-signer": "its certificate was not heard in time",
  untrusted: "its certificate is not trusted for this message",
  revoked: "its signer is revoked",
  stale: "too far from the receiver's time",
  replay: "seen already",
  malformed: "it cannot be read",
  incomplete: "a fragment or its key never came",
  "queue-timeout": "it waited too long for the processor",
  skipped: "the policy chose not to verify it",
  lost: "this vehicle heard none of its frames",
};

function list(pairs) {
  const given = pairs.filter(([, value]) => value);
  const shown = (value) => (typeof value === "string" ? [printable(value)] : value);
  return el(
    "dl",
    "",
    ...given.flatMap(([name, value]) => [el("dt", "", name), el("dd", "", ...shown(value))]),
  );
}

function facts(one) {
  const stages = ["sign", "air", "queue", "verify"].filter((stage) => one[`${stage}_ms`] != null);
  return list([
    ["Outcome", one.outcome && [...outcomeCell(one.outcome), `: ${MEANINGS[one.outcome] ?? ""}`]],
    ["Receiver", one.receiver],
    ["Attack", one.attack],
    ["Scheme", one.scheme],
    ["Claims a threat", one.threat],
    ["Time", amount(one.t, " s", 6)],
    ["Latency", millis(one.latency_ms)],
    ["Stages", stages.map((stage) => `${stage} ${millis(one[`${stage}_ms`])}`).join(", ")],
    ["Verification time", one.verify_basis],
    ["Distance", amount(one.distance_m, " m", 1)],
    ["SNR", amount(one.snr_db, " dB", 1)],
  ]);
}

function dump([start, hex]) {
  const [octets, width, lines] = [hex.match(/../g), innerWidth < 640 ? 8 : 16, []];
  for (let at = 0; at < octets.length; at += width) {
    const row = octets.slice(at, at + width);
    const codes = row.map((octet) => parseInt(octet, 16));
    const text = codes.map((code) => (code > 31 && code < 127 ? String.fromCharCode(code) : "·"));
    const offset = (start + at).toString(16).padStart(4, "0");
    lines.push(`${offset}  ${row.join(" ").padEnd(3 * width)} ${text.join("")}`);
  }
  return lines.join("\n");
}

function layer({ name, fields, size, octets }) {
  const verdict = fields.find(([field]) => field === "verdict")?.[1];
  const aside = el("span", "", size ? `${count(size)} bytes` : verdict);
  const bytes = octets.length ? el("pre", "", octets.map(dump).join("\n…\n")) : null;
  return el("details", "", el("summary", "", name, aside), list(fields), bytes);
}

function frame({ number, t, size, layers }, index, all) {
  const which = all.length > 1 ? `Frame ${index + 1} of ${all.length}` : "Frame";
  const place = `${count(size)} bytes without its FCS, at ${t.toFixed(6)} s, number ${count(number)} in the capture`;
  return [el("h3", "", `${which} `, el("span", "quiet", place)), ...layers.map(layer)];
}

let opened = 0;

export async function openMessage(row) {
  const turn = (opened += 1);
  say($("subject"), "Message");
  $("layers").replaceChildren(el("p", "quiet", "Reading the capture…"));
  $("inspector").showModal();
  let content;
  try {
    const { facts: one, frames } = await ask("message", { row });
    if (turn !== opened) return;
    const kind = one.kind.toUpperCase() || "Message";
    say(
      $("subject"),
      printable(`${kind}${one.message ? ` ${one.message}` : ""} from ${one.sender}`),
    );
    const missing = el(
      "p",
      "quiet",
      "Its frames are not in the capture, which holds only what was heard here.",
    );
    content = [facts(one), ...(frames.length ? frames.flatMap(frame) : [missing])];
  } catch (failure) {
    content = [
      el("p", "", failure instanceof Refusal ? failure.message : "The server has stopped."),
    ];
  }
  $("layers").replaceChildren(...content);
}

// How outcomes and roles are drawn. The map and the tables share these outlines, in a box of ±1.

import { el } from "./dom.js";

const circle = (r) => `M${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;

function star(points, outer, inner) {
  const corners = Array.from({ length: 2 * points }, (_, index) => {
    const [angle, r] = [(index * Math.PI) / points, index % 2 ? inner : outer];
    return `${(r * Math.sin(angle)).toFixed(3)} ${(-r * Math.cos(angle)).toFixed(3)}`;
  });
  return `M${corners.join("L")}z`;
}

const CROSS = "M-1-.55L-.55-1 0-.45.55-1 1-.55.45 0 1 .55.55 1 0 .45-.55 1-1 .55-.45 0z";

export const LOOKS = {
  authentic: { label: "Authentic", path: circle(0.9), outcomes: ["valid"] },
  unsigned: { label: "Unsigned", path: "M-.8-.8h1.6v1.6h-1.6z", outcomes: ["unsigned"] },
  forged: { label: "Bad", path: CROSS, outcomes: ["bad-signature", "malformed"] },
  untrusted: {
    label: "Untrusted",
    path: "M0-1.15L1.15 0 0 1.15-1.15 0z",
    outcomes: ["unknown-signer", "untrusted", "revoked"],
  },
  old: {
    label: "Replay, stale",
    path: "M-.9-1h1.8L.2 0 .9 1h-1.8L-.2 0z",
    outcomes: ["stale", "replay"],
  },
  unchecked: {
    label: "Unchecked",
    path: "M-.72-.72h1.44v1.44h-1.44z",
    hollow: true,
    outcomes: ["skipped", "queue-timeout", "incomplete"],
  },
  unheard: { label: "Not heard", path: circle(0.55), hollow: true, outcomes: ["lost"] },
};
for (const [name, look] of Object.entries(LOOKS)) look.colour = name;

export const ROLES = {
  local: { label: "Local", path: "M0-1.15L.9 1 0 .5-.9 1z", colour: "accent" },
  attacker: {
    label: "Attacker",
    path: star(8, 1.15, 0.78),
    colour: "alarm",
    hollow: true,
    thin: true,
  },
  ghost: {
    label: "Ghost",
    path: circle(1),
    colour: "alarm",
    hollow: true,
    thin: true,
    dashed: true,
  },
  rsu: { label: "RSU", path: "M0-1.15L1.1.8h-2.2z", colour: "ink", hollow: true, thin: true },
};

const BY_OUTCOME = new Map(
  Object.values(LOOKS).flatMap((look) => look.outcomes.map((outcome) => [outcome, look])),
);
export const lookOf = (outcome) => BY_OUTCOME.get(outcome) ?? LOOKS.unheard;

const SVG = "http://www.w3.org/2000/svg";

function svg(tag, attributes) {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export function icon(look) {
  if (!look.icon) {
    const colour = `var(--${look.colour})`;
    const outline = { fill: "none", stroke: colour, "stroke-width": look.thin ? 0.2 : 0.36 };
    if (look.dashed) outline["stroke-dasharray"] = "0.45 0.33";
    look.icon = svg("svg", { class: "icon", viewBox: "-1.2 -1.2 2.4 2.4", "aria-hidden": true });
    look.icon.append(svg("path", { d: look.path, ...(look.hollow ? outline : { fill: colour }) }));
  }
  return look.icon.cloneNode(true);
}

export const outcomeCell = (outcome) => [icon(lookOf(outcome)), outcome];

export function showLegend(list) {
  for (const look of [...Object.values(LOOKS), ...Object.values(ROLES)]) {
    const item = list.appendChild(el("li", "", icon(look), look.label));
    if (look.outcomes) item.title = look.outcomes.join(", ");
  }
}

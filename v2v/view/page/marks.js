// The vehicles, ghosts and their names, as drawn on the map.

import { printable } from "./dom.js";
import { lookOf, ROLES } from "./shapes.js";
import { colour } from "./surface.js";

const [LENGTH_M, WIDTH_M] = [4.8, 1.85];
const MOST_LABELS = 30;
const FEW_GHOSTS = 12;
const RADIANS = Math.PI / 180;
const TURNS = 36;
const MOST_SPRITES = 4000;

const sprites = new Map();

function outline(pen, look, radius) {
  const path = new Path2D(look.path);
  pen.save();
  pen.scale(radius, radius);
  Object.assign(pen, { strokeStyle: colour("ground"), lineWidth: 2 / radius, lineJoin: "round" });
  if (!look.hollow) pen.stroke(path);
  pen.fillStyle = colour(look.hollow ? "ground" : look.colour);
  if (!look.thin) pen.fill(path);
  Object.assign(pen, {
    strokeStyle: colour(look.colour),
    lineWidth: look.thin ? 1.4 / radius : 0.36,
  });
  if (look.dashed) pen.setLineDash([0.4, 0.3]);
  if (look.hollow) pen.stroke(path);
  pen.restore();
}

/** The outcome's shape stays upright, and a nose beside it gives the heading. */
function paint(pen, look, badge, radius, turn) {
  if (badge)
    outline(
      pen,
      ROLES[badge],
      { ghost: radius + 4, attacker: radius + 7, rsu: 2 * radius + 2 }[badge],
    );
  if (look !== ROLES.local) outline(pen, look, radius);
  pen.rotate(((turn ?? 0) * 2 * Math.PI) / TURNS);
  if (look === ROLES.local) return outline(pen, look, radius);
  pen.fillStyle = colour(look.colour);
  pen.scale(radius, radius);
  if (turn !== null) pen.fill(new Path2D("M0-2.15L.55-1.25h-1.1z"));
}

/** A mark is painted once and then copied pixel for pixel, which is many times quicker. */
function stamp(pen, mark, look, radius, { ratio, theme }) {
  const badge =
    mark.role === "ghost" || mark.role === "rsu" ? mark.role : mark.attack ? "attacker" : "";
  const turn =
    mark.heading === null || badge === "rsu" ? null : Math.round((mark.heading * TURNS) / 360);
  const key = `${look.colour} ${badge} ${radius} ${turn} ${ratio} ${theme}`;
  if (!sprites.has(key)) {
    if (sprites.size > MOST_SPRITES) sprites.clear();
    const half = Math.ceil((2.2 * radius + (badge ? 7 : 1)) * ratio);
    const canvas = new OffscreenCanvas(2 * half, 2 * half);
    const brush = canvas.getContext("2d");
    brush.setTransform(ratio, 0, 0, ratio, half, half);
    paint(brush, look, badge, radius, turn);
    sprites.set(key, canvas.transferToImageBitmap());
  }
  const sprite = sprites.get(key);
  pen.drawImage(
    sprite,
    Math.round(mark.px * ratio - sprite.width / 2),
    Math.round(mark.py * ratio - sprite.width / 2),
  );
}

/** Close up, a car has its true size. */
function drawBody(pen, mark, look, scale) {
  const [width, length] = [WIDTH_M * scale, LENGTH_M * scale];
  pen.save();
  pen.translate(mark.px, mark.py);
  pen.rotate(mark.heading * RADIANS);
  Object.assign(pen, { fillStyle: colour(look.colour), globalAlpha: 0.22 });
  pen.beginPath();
  pen.roundRect(-width / 2, -length / 2, width, length, width / 4);
  pen.fill();
  pen.restore();
}

function drawAll(pen, marks, camera, radius, own) {
  const look = (mark) =>
    mark === own || (mark.role === "local" && !mark.outcome) ? ROLES.local : lookOf(mark.outcome);
  for (const mark of camera.scale > 3.5 ? marks : []) {
    if (mark.heading !== null && mark.role !== "rsu" && mark.role !== "ghost")
      drawBody(pen, mark, look(mark), camera.scale);
  }
  const screen = { ratio: camera.surface.ratio, theme: colour("ground") };
  pen.save();
  pen.resetTransform();
  for (const mark of marks) stamp(pen, mark, look(mark), mark === own ? 10 : radius, screen);
  pen.restore();
}

/** From each ghost to the attacker that makes it, unless they are a flood. */
function drawStrings(pen, ghosts, byKey) {
  pen.save();
  Object.assign(pen, { strokeStyle: colour("alarm"), globalAlpha: 0.55, lineWidth: 1 });
  pen.setLineDash([2, 4]);
  pen.beginPath();
  for (const ghost of ghosts.length <= FEW_GHOSTS ? ghosts : []) {
    const maker = byKey.get(`v ${ghost.sender}`);
    const length = maker ? Math.hypot(ghost.px - maker.px, ghost.py - maker.py) : Infinity;
    if (length > 1e4) continue;
    pen.moveTo(maker.px, maker.py);
    pen.quadraticCurveTo(
      (ghost.px + maker.px) / 2,
      (ghost.py + maker.py) / 2 + length / 5,
      ghost.px,
      ghost.py,
    );
  }
  pen.stroke();
  pen.restore();
}

function labelOf(mark) {
  const text = mark.role === "ghost" ? `${mark.attack} ghost` : mark.name;
  return printable(text.length > 24 ? `${text.slice(0, 23)}…` : text);
}

/** Each takes the first place above or below its mark that no other name has. */
function drawLabels(pen, marks, radius, width) {
  const taken = marks.map(({ px, py }) => ({ x: px, y: py + 4, half: radius }));
  Object.assign(pen, {
    textAlign: "center",
    strokeStyle: colour("ground"),
    lineWidth: 3,
    lineJoin: "round",
  });
  for (const mark of marks) {
    const text = labelOf(mark);
    const half = pen.measureText(text).width / 2 + 3;
    const x = Math.max(half, Math.min(width - half, mark.px));
    const free = (y) =>
      taken.every((one) => Math.abs(one.y - y) > 12 || Math.abs(one.x - x) > one.half + half);
    const rises = [-13, 21, -26, 34, -39, 47].map((px) => px + Math.sign(px) * radius);
    const y = rises.map((rise) => mark.py + rise).find(free);
    if (y === undefined) continue;
    taken.push({ x, y, half });
    pen.fillStyle = colour(mark.attack ? "alarm" : mark.role === "local" ? "accent" : "ink");
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}

export function drawMarks(pen, camera, byKey, { own, chosen, alerting }) {
  const { width, height } = camera.surface;
  const seen = [];
  for (const mark of byKey.values()) {
    mark.px = camera.px(mark.x);
    mark.py = camera.py(mark.y);
    if (mark.px > -20 && mark.px < width + 20 && mark.py > -20 && mark.py < height + 20)
      seen.push(mark);
  }
  const radius = seen.length > 300 ? 3 : seen.length > 60 ? 4.5 : 6.5;
  const ghosts = seen.filter((mark) => mark.role === "ghost");
  drawStrings(pen, ghosts, byKey);
  const layer = (mark) => (mark === own ? 3 : mark.role === "ghost" ? 1 : mark.outcome ? 2 : 0);
  drawAll(
    pen,
    seen.sort((a, b) => layer(a) - layer(b)),
    camera,
    radius,
    own,
  );

  const notable = (mark) => mark === own || mark.key === chosen || alerting.has(mark.name);
  pen.lineWidth = 2;
  for (const mark of seen.filter((one) => one !== own && notable(one))) {
    pen.strokeStyle = colour(mark.key === chosen ? "accent" : "alarm");
    pen.strokeRect(mark.px - radius - 9, mark.py - radius - 9, 2 * radius + 18, 2 * radius + 18);
  }
  const few = seen.length - ghosts.length <= MOST_LABELS;
  const worthy = (mark) =>
    mark.role === "ghost" ? ghosts.length <= FEW_GHOSTS : few || mark.attack;
  const labelled = [
    ...seen.filter(notable),
    ...seen.reverse().filter((one) => !notable(one) && worthy(one)),
  ];
  drawLabels(pen, labelled.slice(0, MOST_LABELS + FEW_GHOSTS), radius, width);
  return seen;
}

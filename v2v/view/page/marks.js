// The vehicles, ghosts and their names, as drawn on the map.

import { printable } from "./dom.js";
import { lookOf, ROLES } from "./shapes.js";
import { colour } from "./surface.js";

const [LENGTH_M, WIDTH_M] = [4.8, 1.85];
const MOST_LABELS = 30;
const FEW_GHOSTS = 12;
const RADIANS = Math.PI / 180;

const sprites = new Map();

/** An outline drawn once for each size and theme, since copying it is far quicker. */
function sprite(look, radius) {
  const key = `${look.label} ${radius} ${colour(look.colour)} ${devicePixelRatio}`;
  if (!sprites.has(key)) {
    const [half, ratio] = [Math.ceil(radius * 1.5 + 1), Math.min(2, devicePixelRatio)];
    const canvas = Object.assign(document.createElement("canvas"), {
      width: 2 * half * ratio,
      height: 2 * half * ratio,
    });
    const [pen, path] = [canvas.getContext("2d"), new Path2D(look.path)];
    pen.setTransform(radius * ratio, 0, 0, radius * ratio, half * ratio, half * ratio);
    Object.assign(pen, { strokeStyle: colour("ground"), lineWidth: 2 / radius, lineJoin: "round" });
    if (!look.hollow) pen.stroke(path);
    pen.fillStyle = colour(look.hollow ? "ground" : look.colour);
    if (!look.thin) pen.fill(path);
    pen.strokeStyle = colour(look.colour);
    pen.lineWidth = look.thin ? 1.4 / radius : 0.36;
    if (look.dashed) pen.setLineDash([0.4, 0.3]);
    if (look.hollow) pen.stroke(path);
    sprites.set(key, { canvas, half });
  }
  return sprites.get(key);
}

function stamp(pen, look, radius, x, y) {
  const { canvas, half } = sprite(look, radius);
  pen.drawImage(canvas, x - half, y - half, 2 * half, 2 * half);
}

function turned(pen, mark, draw) {
  pen.save();
  pen.translate(mark.px, mark.py);
  pen.rotate((mark.heading ?? 0) * RADIANS);
  draw();
  pen.restore();
}

function drawNose(pen, { px, py, heading }, radius) {
  const [east, north] = [Math.sin(heading * RADIANS), Math.cos(heading * RADIANS)];
  const [base, tip, wing] = [radius * 1.25, radius * 2.15, radius * 0.55];
  pen.beginPath();
  pen.moveTo(px + east * tip, py - north * tip);
  pen.lineTo(px + east * base + north * wing, py - north * base + east * wing);
  pen.lineTo(px + east * base - north * wing, py - north * base - east * wing);
  pen.fill();
}

function drawBody(pen, mark, scale) {
  turned(pen, mark, () => {
    pen.globalAlpha = mark.role === "ghost" ? 0.1 : 0.22;
    pen.beginPath();
    const [width, length] = [WIDTH_M * scale, LENGTH_M * scale];
    pen.roundRect(-width / 2, -length / 2, width, length, width / 4);
    pen.fill();
  });
}

function drawMark(pen, mark, { radius, scale, own }) {
  const look = lookOf(mark.outcome);
  const listens = mark === own || (mark.role === "local" && !mark.outcome);
  pen.fillStyle = colour(listens ? "accent" : look.colour);
  const directed = mark.heading !== null && mark.role !== "rsu";
  if (directed && scale > 3.5) drawBody(pen, mark, scale);
  if (listens) {
    pen.globalAlpha = mark === own ? 1 : 0.55;
    turned(pen, mark, () => stamp(pen, ROLES.local, mark === own ? 10 : radius + 1, 0, 0));
    pen.globalAlpha = 1;
    return;
  }
  if (directed) drawNose(pen, mark, radius);
  stamp(pen, look, radius, mark.px, mark.py);
  if (mark.role === "ghost") stamp(pen, ROLES.ghost, radius + 4, mark.px, mark.py);
  else if (mark.attack) stamp(pen, ROLES.attacker, radius + 7, mark.px, mark.py);
  else if (mark.role === "rsu") stamp(pen, ROLES.rsu, 2 * radius + 2, mark.px, mark.py);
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
    pen.quadraticCurveTo((ghost.px + maker.px) / 2, (ghost.py + maker.py) / 2 + length / 5, ghost.px, ghost.py);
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
  Object.assign(pen, { textAlign: "center", strokeStyle: colour("ground"), lineWidth: 3, lineJoin: "round" });
  for (const mark of marks) {
    const text = labelOf(mark);
    const half = pen.measureText(text).width / 2 + 3;
    const x = Math.max(half, Math.min(width - half, mark.px));
    const free = (y) => taken.every((one) => Math.abs(one.y - y) > 12 || Math.abs(one.x - x) > one.half + half);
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
    [mark.px, mark.py] = [camera.px(mark.x), camera.py(mark.y)];
    if (mark.px > -20 && mark.px < width + 20 && mark.py > -20 && mark.py < height + 20) seen.push(mark);
  }
  const radius = seen.length > 300 ? 3 : seen.length > 60 ? 4.5 : 6.5;
  const ghosts = seen.filter((mark) => mark.role === "ghost");
  drawStrings(pen, ghosts, byKey);
  const layer = (mark) => (mark === own ? 3 : mark.role === "ghost" ? 1 : mark.outcome ? 2 : 0);
  for (const mark of seen.sort((a, b) => layer(a) - layer(b))) {
    drawMark(pen, mark, { radius, scale: camera.scale, own });
  }

  const notable = (mark) => mark === own || mark.key === chosen || alerting.has(mark.name);
  pen.lineWidth = 2;
  for (const mark of seen.filter((one) => one !== own && notable(one))) {
    pen.strokeStyle = colour(mark.key === chosen ? "accent" : "alarm");
    pen.strokeRect(mark.px - radius - 9, mark.py - radius - 9, 2 * radius + 18, 2 * radius + 18);
  }
  const few = seen.length - ghosts.length <= MOST_LABELS;
  const worthy = (mark) => (mark.role === "ghost" ? ghosts.length <= FEW_GHOSTS : few || mark.attack);
  const labelled = [...seen.filter(notable), ...seen.reverse().filter((one) => !notable(one) && worthy(one))];
  drawLabels(pen, labelled.slice(0, MOST_LABELS + FEW_GHOSTS), radius, width);
  return seen;
}

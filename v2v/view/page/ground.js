// What lies under the vehicles: a grid, the roads, the local vehicle's zones, and the scale.

import { colour, roundStep } from "./surface.js";

const LANE_M = 3.5;
const TILE_M = 400;
const REACH_M = 60; // How far the zones are drawn. They have no far edge.
const BAR_PX = 130;

/** Roads of one width that start near each other share a path, which is skipped out of view. */
export function tile(roads) {
  const tiles = new Map();
  for (const { width, points, lanes } of roads) {
    const key = [
      width,
      lanes,
      Math.floor(points[0] / TILE_M),
      Math.floor(points[1] / TILE_M),
    ].join();
    const box = [Infinity, Infinity, -Infinity, -Infinity];
    const one = tiles.get(key) ?? {
      width,
      lanes,
      box,
      path: new Path2D(),
      lines: new Path2D(),
      middle: new Path2D(),
    };
    tiles.set(key, one);
    for (let at = 0; at < points.length; at += 2) {
      const [x, y] = [points[at], points[at + 1]];
      one.path[at ? "lineTo" : "moveTo"](x, y);
      one.box = one.box.map((edge, side) => Math[side < 2 ? "min" : "max"](edge, side % 2 ? y : x));
    }
    if (lanes) paintLanes(one, points, lanes);
  }
  return [...tiles.values()];
}

function paintLanes(one, [x, y, toX, toY], lanes) {
  for (let lane = 1 - lanes; lane < lanes; lane += 1) {
    const [dx, dy] = x === toX ? [lane * LANE_M, 0] : [0, lane * LANE_M];
    const path = lane ? one.lines : one.middle;
    path.moveTo(x + dx, y + dy);
    path.lineTo(toX + dx, toY + dy);
  }
}

export function drawGrid(pen, camera) {
  const { width, height } = camera.surface;
  pen.fillStyle = colour("ground");
  pen.fillRect(0, 0, width, height);
  const stepPx = roundStep(BAR_PX / camera.scale) * camera.scale;
  pen.fillStyle = colour("grid");
  for (let x = camera.px(0) % stepPx; x < width; x += stepPx)
    pen.fillRect(Math.round(x), 0, 1, height);
  for (let y = camera.py(0) % stepPx; y < height; y += stepPx)
    pen.fillRect(0, Math.round(y), width, 1);
}

export function drawRoads(pen, camera, tiles) {
  const { surface, scale } = camera;
  const seen = tiles.filter(({ box, width }) => {
    const slack = width * scale;
    const across = camera.px(box[2]) > -slack && camera.px(box[0]) < surface.width + slack;
    return across && camera.py(box[1]) > -slack && camera.py(box[3]) < surface.height + slack;
  });
  pen.save();
  pen.transform(scale * camera.stretch, 0, 0, -scale, camera.px(0), camera.py(0));
  pen.strokeStyle = pen.fillStyle = colour("road");
  pen.lineJoin = "bevel";
  for (const { width, path, lanes } of seen) {
    if (width) {
      pen.lineCap = lanes || scale < 1 ? "square" : "round";
      pen.lineWidth = Math.max(width, 1 / scale);
      pen.stroke(path);
    } else if (scale > 0.3) pen.fill(path);
  }
  Object.assign(pen, { strokeStyle: colour("paint"), lineCap: "butt" });
  for (const { middle, lines } of scale > 0.4 ? seen : []) {
    pen.lineWidth = Math.max(0.3, 1 / scale);
    pen.stroke(middle);
    pen.lineWidth = 0.15;
    if (scale > 2) pen.stroke(lines);
  }
  pen.restore();
}

/** `lit` maps a zone to whether its threat is authentic. */
export function drawZones(pen, camera, own, limits, lit) {
  const [lane, beside] = [limits.half_lane_m, limits.beside_m];
  const [aside, reach] = [Math.max(limits.eebl_aside_m, 2 * lane), Math.max(REACH_M, 2 * beside)];
  pen.save();
  pen.translate(camera.px(own.x), camera.py(own.y));
  pen.rotate((own.heading * Math.PI) / 180);
  pen.scale(camera.scale, -camera.scale);
  pen.lineWidth = 1 / camera.scale;
  const columns = { left: [-aside, -lane], centre: [-lane, lane], right: [lane, aside] };
  for (const [column, [left, right]] of Object.entries(columns)) {
    const edge = column === "centre" ? 0 : beside;
    const rows = { forward: [edge, reach], beside: [-edge, edge], rear: [-reach / 2, -edge] };
    for (const [row, [back, front]] of Object.entries(rows)) {
      const verified = lit.get(`${column}-${row}`);
      const hue = verified === undefined ? "accent" : verified ? "alarm" : "old";
      pen.fillStyle = pen.strokeStyle = colour(hue);
      pen.globalAlpha = verified === undefined ? 0.05 : verified ? 0.3 : 0.12;
      pen.fillRect(left, back, right - left, front - back);
      pen.globalAlpha = verified === undefined ? 0.25 : 0.9;
      pen.setLineDash(verified === false ? [4 / camera.scale, 3 / camera.scale] : []);
      if (front > back) pen.strokeRect(left, back, right - left, front - back);
    }
  }
  pen.restore();
}

export function drawScale(pen, camera) {
  const metres = roundStep(BAR_PX / camera.scale);
  const [left, y, length] = [14, camera.surface.height - 12, metres * camera.scale];
  const text = `${metres >= 1000 ? `${metres / 1000} km` : `${metres} m`}    ↑ N`;
  Object.assign(pen, { fillStyle: colour("ground"), globalAlpha: 0.85, textAlign: "left" });
  pen.fillRect(left - 6, y - 16, length + 20 + pen.measureText(text).width, 23);
  Object.assign(pen, { strokeStyle: colour("ink"), fillStyle: colour("ink"), globalAlpha: 1 });
  pen.lineWidth = 1.5;
  pen.stroke(new Path2D(`M${left} ${y - 6}v6h${length}v-6`));
  pen.fillText(text, left + length + 8, y);
}

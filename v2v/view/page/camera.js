// What part of the plane is in view. North is up, and places are metres from the fleet's origin.

const [NEAR_M, FAR_M] = [450, 5000];
const MOST_NEAR = 40;
const LEAST_SPAN_M = 50;
const MARGIN_PX = 60;
const EASING_S = 0.35;
const [LEAST_SCALE, MOST_SCALE] = [1e-4, 60];
const CALM = matchMedia("(prefers-reduced-motion: reduce)");

function bounds(places) {
  const box = { west: Infinity, east: -Infinity, south: Infinity, north: -Infinity };
  for (const { x, y } of places) {
    box.west = Math.min(box.west, x);
    box.east = Math.max(box.east, x);
    box.south = Math.min(box.south, y);
    box.north = Math.max(box.north, y);
  }
  return box;
}

export class Camera {
  x = 0;
  y = 0;
  scale = 2; // Pixels to a metre.
  stretch = 1;
  mode = "near"; // Or "whole", or "free".
  zoomed = false; // The user has chosen the scale, and it follows the local vehicle alone.
  settled = false;
  #offset = null; // From the local vehicle. Easing only that lets the view keep pace with it.

  constructor(surface, run) {
    Object.assign(this, { surface, run });
  }

  px = (x) => this.surface.width / 2 + (x - this.x) * this.scale * this.stretch;
  py = (y) => this.surface.height / 2 - (y - this.y) * this.scale;

  degrees({ x, y }) {
    const { origin, metres_per_degree: per } = this.run;
    return [origin[0] + y / per[1], ((origin[1] + x / per[0] + 540) % 360) - 180];
  }

  /** Meridians converge, so far from the origin a unit of x is not a metre. */
  stretchAt(y) {
    const cosine = (degrees) => Math.cos((Math.min(89, Math.abs(degrees)) * Math.PI) / 180);
    return cosine(this.degrees({ x: 0, y })[0]) / cosine(this.run.origin[0]);
  }

  distance = (a, b) => Math.hypot((a.x - b.x) * this.stretchAt((a.y + b.y) / 2), a.y - b.y);

  choose(mode) {
    Object.assign(this, { mode, zoomed: false });
    this.jump();
  }

  jump() {
    this.#offset = null;
  }

  pan(rightPx, downPx) {
    this.mode = "free";
    this.x += rightPx / this.scale / this.stretch;
    this.y -= downPx / this.scale;
  }

  /** About a point of the screen, given from its middle, unless the view follows a vehicle. */
  zoom(factor, rightPx = 0, downPx = 0) {
    const held = this.mode !== "near";
    if (held) this.pan(rightPx, downPx);
    this.scale = Math.min(MOST_SCALE, Math.max(LEAST_SCALE, this.scale * factor));
    this.zoomed = true;
    if (held) this.pan(-rightPx, -downPx);
  }

  #subjects(marks, own) {
    const real = marks.filter((one) => one.role !== "ghost");
    if (this.mode === "whole" || !(own || real.length)) return marks;
    if (!own) return real;
    if (this.zoomed) return [own];
    const away = (one) => Math.hypot(one.x - own.x, one.y - own.y);
    const distances = Float64Array.from(real, away).sort();
    const reach = Math.min(NEAR_M, Math.max(NEAR_M / 3, distances[MOST_NEAR] ?? Infinity));
    const near = marks.filter((one) => away(one) <= reach);
    if (near.length > 1) return near;
    // A lone local vehicle is shown with those that it hears, or they alone if they are far off.
    const heard = real.filter((one) => one.heard);
    return heard.length && heard.every((one) => away(one) > FAR_M) ? heard : [own, ...heard];
  }

  aim(marks, own, elapsedS) {
    this.settled = true;
    const subjects = this.mode === "free" ? [] : this.#subjects(marks, own);
    if (subjects.length) this.#ease(bounds(subjects), own ?? { x: 0, y: 0 }, elapsedS);
    this.stretch = this.stretchAt(this.y);
  }

  #ease(box, anchor, elapsedS) {
    const room = (px, metres) => Math.max(50, px - 2 * MARGIN_PX) / Math.max(LEAST_SPAN_M, metres);
    const fitted = Math.min(
      room(this.surface.width, (box.east - box.west) * this.stretchAt(box.north)),
      room(this.surface.height, box.north - box.south),
    );
    const scale = this.zoomed ? this.scale : Math.max(LEAST_SCALE, fitted);
    const to = {
      x: (box.west + box.east) / 2 - anchor.x,
      y: (box.south + box.north) / 2 - anchor.y,
    };
    const from = this.#offset ?? to;
    const part = this.#offset && !CALM.matches ? 1 - Math.exp(-elapsedS / EASING_S) : 1;
    // It closes in slowly, so that a ghost which comes and goes does not make it pump.
    this.scale *= (scale / this.scale) ** (scale > this.scale && part < 1 ? part / 3 : part);
    this.#offset = { x: from.x + (to.x - from.x) * part, y: from.y + (to.y - from.y) * part };
    [this.x, this.y] = [anchor.x + this.#offset.x, anchor.y + this.#offset.y];
    const awayPx = Math.hypot(to.x - this.#offset.x, to.y - this.#offset.y) * this.scale;
    this.settled = awayPx < 1 && Math.abs(scale / this.scale - 1) < 0.01;
  }
}

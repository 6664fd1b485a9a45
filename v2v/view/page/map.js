// The map: it places every mark between two moments, and takes the pointer.

import { Camera } from "./camera.js";
import { $ } from "./dom.js";
import { drawGrid, drawRoads, drawScale, drawZones, tile } from "./ground.js";
import { drawMarks } from "./marks.js";
import { Surface } from "./surface.js";

const PICK_PX = 18;
const CLICK_PX = 4;
const FASTEST_MPS = 200; // A ghost that goes faster has jumped, and is not drawn on the way.

function between(now, next, time) {
  const [sinceS, marks] = [next ? time - now.t : 0, new Map()];
  for (const [key, mark] of now.marks) {
    const [to, moved] = [next?.marks.get(key), { ...mark, px: 0, py: 0 }];
    if (to && Math.hypot(to.x - mark.x, to.y - mark.y) < FASTEST_MPS * (next.t - now.t)) {
      const part = sinceS / (next.t - now.t);
      moved.x += (to.x - mark.x) * part;
      moved.y += (to.y - mark.y) * part;
      if (mark.heading !== null && to.heading !== null) {
        moved.heading += (((to.heading - mark.heading + 540) % 360) - 180) * part;
      }
    } else if (mark.heading !== null) {
      moved.x += mark.speed * sinceS * Math.sin((mark.heading * Math.PI) / 180);
      moved.y += mark.speed * sinceS * Math.cos((mark.heading * Math.PI) / 180);
    }
    marks.set(key, moved);
  }
  return marks;
}

export class MapView {
  stale = true;
  chosen = null;
  #seen = [];
  #pointers = new Map();
  #draggedPx = 0;

  constructor(run, onPick) {
    this.surface = new Surface($("map"), () => this.touch(() => this.camera.jump()));
    this.camera = new Camera(this.surface, run);
    this.tiles = tile(run.roads);
    this.#listen($("map"), onPick);
    $("zoom-in").onclick = () => this.zoom(1.5);
    $("zoom-out").onclick = () => this.zoom(1 / 1.5);
    for (const mode of ["near", "whole"]) $(mode).onclick = () => this.choose(mode);
  }

  touch(change = () => {}) {
    change();
    this.stale = true;
    for (const mode of ["near", "whole"]) $(mode).ariaPressed = this.camera.mode === mode;
  }

  zoom = (...terms) => this.touch(() => this.camera.zoom(...terms));
  pan = (...terms) => this.touch(() => this.camera.pan(...terms));
  choose = (mode) => this.touch(() => this.camera.choose(mode));

  draw({ now, next, time, limits, lit, alerting }, elapsedS) {
    const { camera } = this;
    const marks = between(now, next, time);
    const own = marks.get(now.own?.key);
    camera.aim([...marks.values()], own, elapsedS);
    const pen = this.surface.begin();
    drawGrid(pen, camera);
    drawRoads(pen, camera, this.tiles);
    if (own && own.heading !== null && camera.scale > 0.6) drawZones(pen, camera, own, limits, lit);
    this.#seen = drawMarks(pen, camera, marks, { own, chosen: this.chosen, alerting });
    drawScale(pen, camera);
    this.stale = !camera.settled;
  }

  #listen(canvas, onPick) {
    const fromMiddle = ({ offsetX, offsetY }) => [
      offsetX - this.surface.width / 2,
      offsetY - this.surface.height / 2,
    ];
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.zoom(Math.exp(-pixels / 400), ...fromMiddle(event));
    });
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pointers.set(event.pointerId, event);
      this.#draggedPx = 0;
    };
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    canvas.onpointermove = (event) => this.#drag(event);
    canvas.onclick = ({ offsetX, offsetY }) => {
      if (this.#draggedPx > CLICK_PX) return;
      const away = (mark) => Math.hypot(mark.px - offsetX, mark.py - offsetY);
      const near = this.#seen.filter((mark) => away(mark) < PICK_PX);
      onPick(near.sort((a, b) => away(a) - away(b))[0] ?? null);
    };
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    this.#pointers.set(event.pointerId, event);
    const [right, down] = [before.clientX - event.clientX, before.clientY - event.clientY];
    this.#draggedPx += Math.hypot(right, down);
    const other = [...this.#pointers.values()].find((one) => one !== event);
    const apart = (one) =>
      Math.max(1, Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY));
    if (other) this.zoom(apart(event) / apart(before));
    else if (this.#draggedPx > CLICK_PX) this.pan(right, down);
  }
}

// Pause, seek and speed.

import { $, say } from "./dom.js";
import { SPEEDS } from "./player.js";
import { colour, Surface } from "./surface.js";

const OVERVIEW_STEPS = 200;

function clock(timeS, endS) {
  if (endS < 600) return timeS.toFixed(1);
  const [hours, minutes, seconds] = [timeS / 3600, (timeS / 60) % 60, timeS % 60].map(Math.floor);
  return `${hours}:${String(minutes).padStart(2, "0")}:${String(seconds).padStart(2, "0")}`;
}

export class Transport {
  #overview = { alerts: [], rejected: [] };
  #dragged = false;

  constructor(player, seek) {
    this.player = player;
    this.surface = new Surface($("overview"), () => this.#draw());
    for (const speed of SPEEDS) $("speed").append(new Option(`${speed}×`, speed));
    $("speed").onchange = () => this.setSpeed(Number($("speed").value));
    $("play").onclick = () => player.toggle();
    $("live").onclick = () => player.follow();
    $("seek").oninput = () => seek(Number($("seek").value));
    $("seek").onpointerdown = () => (this.#dragged = true);
    for (const end of ["pointerup", "pointercancel"])
      addEventListener(end, () => (this.#dragged = false));
    $("timeline").title = "Marks above the line are alerts, and those below are rejected messages";
  }

  setSpeed(speed) {
    this.player.speed = speed;
    this.player.seek(this.player.time);
  }

  changeSpeed(steps) {
    this.setSpeed(SPEEDS[SPEEDS.indexOf(this.player.speed) + steps] ?? this.player.speed);
  }

  tick() {
    const { time, state, playing, speed, running, following, ended } = this.player;
    // A seek may be ahead of what the server has read, and then the map shows less.
    const text = `${clock(Math.min(time, state.ready_s), state.end_s)} / ${clock(state.end_s, state.end_s)}${state.end_s < 600 ? " s" : ""}`;
    say($("play"), playing ? "Pause" : ended ? "Replay" : "Play");
    if (Number($("speed").value) !== speed) $("speed").value = speed;
    if ($("live").hidden === running) $("live").hidden = !running;
    if ($("live").ariaPressed !== String(following)) $("live").ariaPressed = following;
    if ($("clock").textContent === text) return;
    say($("clock"), text);
    Object.assign($("seek"), { max: state.end_s, ariaValueText: text });
    if (!this.#dragged) $("seek").value = time;
  }

  mark(overview) {
    this.#overview = overview;
    this.#draw();
  }

  #draw() {
    const [pen, step] = [this.surface.begin(), this.surface.width / OVERVIEW_STEPS];
    for (const [name, hue, top] of [
      ["alerts", "alarm", 3],
      ["rejected", "old", 23],
    ]) {
      pen.fillStyle = colour(hue);
      for (const at of this.#overview[name]) pen.fillRect(at * step, top, step + 0.5, 4);
    }
  }
}

// The clock. It keeps a few moments ahead of itself, and the map is drawn between two of them.

import { ask, askMoment, sleep } from "./api.js";

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 64];
const LEAST_STEP_S = 0.2; // Of real time. A slow server is asked less often.
const MOST_STEP_S = 2;
const POLL_MS = 250;
const RETRY_MS = 1500;
const MOST_BEHIND_S = 3;

export class Player {
  time = 0;
  speed = 1;
  playing = true;
  following = false; // It keeps up with a run that is going on.
  moments = [];
  #epoch = 0;
  #stepS = LEAST_STEP_S;
  #wake = () => {};

  constructor(state, terms, { onMoment, onState, onFailure }) {
    Object.assign(this, { state, terms, onMoment, onState, onFailure });
  }

  get running() {
    return this.state.status === "running";
  }

  get growing() {
    return this.running || this.state.read < 1;
  }

  get ended() {
    return !this.growing && this.time >= this.state.end_s;
  }

  seek(time) {
    this.following = false;
    this.time = Math.max(0, Math.min(time, this.running ? this.state.ready_s : this.state.end_s));
    this.refresh();
  }

  follow() {
    this.seek(Infinity);
    Object.assign(this, { following: true, playing: true, speed: 1 });
  }

  pause() {
    if (!this.playing) return;
    this.playing = false;
    this.seek(this.time); // So that the panels show this very moment.
  }

  toggle() {
    if (this.playing) return this.pause();
    this.playing = true;
    if (this.ended) this.seek(0);
    this.#wake();
  }

  /** Forgets what was fetched, since the time or the question has changed. */
  refresh() {
    this.#epoch += 1;
    this.moments = [];
    this.#wake();
  }

  advance(elapsedS) {
    const { moments } = this;
    if (!this.playing || !moments.length) return;
    this.time = Math.min(this.time + elapsedS * this.speed, moments.at(-1).t);
    const shown = moments[0];
    while (moments.length > 1 && moments[1].t <= this.time) moments.shift();
    if (moments[0] !== shown) {
      this.onMoment(moments[0]);
      this.#wake();
    }
    if (this.ended) this.pause();
    else if (this.following && this.state.ready_s - this.time > MOST_BEHIND_S) this.follow();
  }

  async fetchForever() {
    for (;;) {
      try {
        await this.#fetchNext();
        this.onFailure(null);
      } catch (failure) {
        this.onFailure(failure);
        await sleep(RETRY_MS);
      }
    }
  }

  #wanted() {
    if (!this.moments.length) return this.time;
    const last = this.moments.at(-1).t;
    const next = last + this.#stepS * this.speed;
    if (!this.playing || this.moments.length > 2 || last >= this.state.ready_s) return null;
    return this.growing && next > this.state.ready_s && this.moments.length > 1 ? null : next;
  }

  async #fetchNext() {
    const [t, epoch, first] = [this.#wanted(), this.#epoch, !this.moments.length];
    if (t === null) return this.#idle();
    const began = performance.now();
    const moment = await askMoment({ t, ...this.terms() });
    const tookS = (performance.now() - began) / 1000;
    this.#stepS = Math.min(MOST_STEP_S, Math.max(LEAST_STEP_S, (this.#stepS + 2 * tookS) / 2));
    this.#take(moment.state);
    // While a slider is dragged, each answer is out of date but better than none.
    if (first) this.onMoment(moment);
    if (epoch !== this.#epoch || (first && moment.t < t && moment.state.read < 1)) return;
    if (first) this.time = moment.t;
    if (first || moment.t > this.moments.at(-1).t) this.moments.push(moment);
  }

  async #idle() {
    const woken = new Promise((wake) => (this.#wake = () => wake(true)));
    if (!this.growing) return woken;
    if (await Promise.race([woken, sleep(this.state.read < 1 ? 0 : POLL_MS)])) return;
    this.#take(await ask("state"));
    if (!this.growing && !this.playing) this.refresh();
  }

  #take(state) {
    this.state = state;
    this.onState(state);
  }
}

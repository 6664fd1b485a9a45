// Starts the page, and joins its parts to the player.

import { ask, Refusal, sleep } from "./api.js";
import { makeCounters } from "./counters.js";
import { $, printable, say } from "./dom.js";
import { Feed } from "./feed.js";
import { openMessage } from "./inspector.js";
import { listenToKeys } from "./keys.js";
import { MapView } from "./map.js";
import { Player } from "./player.js";
import { makePlots } from "./plots.js";
import { showLegend } from "./shapes.js";
import { Status } from "./status.js";
import { setTheme } from "./surface.js";
import { makeThreats } from "./threats.js";
import { Transport } from "./transport.js";
import { makeVehicles } from "./vehicles.js";

const LIVE_FRAME_MS = 45; // The browser may share its cores with what is being measured.
const LONGEST_FRAME_S = 0.5;

const dark = matchMedia("(prefers-color-scheme: dark)");
(dark.onchange = () => setTheme(dark.matches ? "dark" : "light"))();
$("theme").onclick = () =>
  setTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark");
showLegend($("legend"));

async function awaitRun() {
  for (;;) {
    let trouble = "The server does not answer";
    const run = await ask("run").catch((failure) => {
      if (failure instanceof Refusal) trouble = failure.message;
    });
    if (run && !run.waiting) return run;
    say($("status"), run ? "Waiting for the run to start" : trouble);
    await sleep(run ? 250 : 1500);
  }
}

const run = await awaitRun();
const status = new Status(run);
const local = () => run.locals[$("local").selectedIndex];
const terms = () => ({ local: local()?.name, ...feed.terms() });
let shown = null; // The moment in the panels, and what of it the map lights.

const player = new Player(run.state, terms, {
  onMoment: show,
  onState: (state) => status.show(state),
  onFailure: (failure) => status.fail(failure),
});
const transport = new Transport(player, seek);
const map = new MapView(run, pick);
const feed = new Feed(run, {
  terms,
  onChange: () => player.refresh(),
  onMessage: inspect,
  onPage: () => player.pause(),
});
const showThreats = makeThreats({
  onMessage: inspect,
  onTime: (time) => (player.pause(), seek(time)),
});
const panels = [makeCounters(run), makePlots(), makeVehicles(map, pick)];

function show(moment) {
  shown = { now: moment, ...showThreats(moment) };
  for (const panel of panels) panel(moment, player.playing);
  feed.show(moment.feed);
  transport.mark(moment.overview);
  status.caption(moment, local());
  map.touch(() => player.playing || map.camera.jump());
  document.body.dataset.time = moment.t;
  if (!player.playing) {
    const place = new URLSearchParams({
      t: +moment.t.toFixed(3),
      ...(local() && { local: local().name }),
    });
    remember(`#${place}`);
  }
}

let remembering = 0;

/** The address of a paused page leads back to its moment. */
function remember(hash) {
  clearTimeout(remembering);
  remembering = setTimeout(() => history.replaceState(null, "", hash), 300);
}

function seek(time) {
  feed.release();
  player.seek(time);
}

function inspect(row) {
  player.pause();
  openMessage(row);
}

function pick(mark) {
  const again = !mark || mark.key === map.chosen;
  map.touch(() => (map.chosen = again ? null : mark.key));
  feed.only(again || mark.key === shown.now.own?.key ? "" : mark.name);
}

function changeLocal(steps) {
  if (!run.locals.length) return;
  $("local").selectedIndex =
    ($("local").selectedIndex + steps + run.locals.length) % run.locals.length;
  const { enters_s: enters, leaves_s: leaves } = local();
  if (player.time < enters || player.time > (leaves ?? Infinity)) player.seek(enters);
  map.choose("near");
  feed.release();
  player.refresh();
}

function goToAddress() {
  const place = new URLSearchParams(location.hash.slice(1));
  $("local").selectedIndex = Math.max(
    0,
    run.locals.findIndex(({ name }) => name === place.get("local")),
  );
  const time = parseFloat(place.get("t"));
  player.playing = Number.isNaN(time);
  if (!player.playing) seek(time);
  else if (player.running && !["sim", "replay"].includes(run.link)) player.follow();
  else player.refresh();
}

let drawnMs = performance.now();

function frame(nowMs) {
  requestAnimationFrame(frame);
  if (player.running && nowMs - drawnMs < LIVE_FRAME_MS) return;
  const [elapsedS, before] = [
    Math.min(LONGEST_FRAME_S, Math.max(0, nowMs - drawnMs) / 1000),
    player.time,
  ];
  drawnMs = nowMs;
  player.advance(elapsedS);
  transport.tick();
  if (!shown || (!map.stale && player.time === before)) return;
  const next = player.moments[0] === shown.now ? player.moments[1] : null;
  map.draw({ ...shown, next, time: player.time, limits: local() }, elapsedS);
}

for (const { name, policy } of run.locals)
  $("local").append(new Option(`${printable(name)} (${policy})`, name));
for (const id of ["choice", "danger", "alerting"]) $(id).hidden = !run.locals.length;
$("local").onchange = () => changeLocal(0);
listenToKeys({ player, transport, map, feed, seek, changeLocal });
addEventListener("hashchange", goToAddress);
goToAddress();
player.fetchForever();
requestAnimationFrame(frame);

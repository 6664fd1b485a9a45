// The running plots. A mean is a solid line, and the worst case a dotted one.

import { $, amount, millis, say } from "./dom.js";
import { colour, roundStep, Surface } from "./surface.js";

const BINS = 100;
const [LEFT_PX, RIGHT_PX, TOP_PX, BOTTOM_PX] = [38, 16, 8, 20];
const BASES = { sensed: "sensed busy", sent: "airtime sent", captured: "airtime heard" };

const KINDS = {
  latency: {
    lacking: "No honest message accepted",
    caption: (mean, worst) => `now ${millis(mean)} (max ${millis(worst)})`.replaceAll(" ms", ""),
  },
  load: {
    lacking: "Nothing yet",
    caption: (mean, _, plot) => `${BASES[plot.basis]} ${amount(mean, "", 1)}`,
  },
  snr: {
    lacking: "None reported",
    caption: (mean, worst) => `now ${amount(mean, "", 1)} (min ${amount(worst, "", 1)})`,
  },
};

const short = (number) =>
  Math.abs(number) >= 1e4 ? `${number / 1000}k` : `${+number.toPrecision(6)}`;

class Plot {
  #terms = null;

  constructor(id) {
    this.kind = KINDS[id];
    this.caption = $(id).querySelector("span");
    this.surface = new Surface(
      $(id).querySelector("canvas"),
      () => this.#terms && this.#draw(...this.#terms),
    );
  }

  show(plot, endS, faults) {
    const last = plot.mean.findLastIndex((value) => value !== null);
    const text = last < 0 ? "" : this.kind.caption(plot.mean[last], plot.worst?.[last], plot);
    // A figure from seconds ago would pass for the present one.
    say(this.caption, (plot.mean.length - 1 - last) * plot.step > 1.5 ? "" : text);
    this.surface.canvas.ariaLabel = text || this.kind.lacking;
    this.#terms = [plot, endS, faults];
    this.#draw(plot, endS, faults);
  }

  #draw(plot, endS, faults) {
    const { width, height } = this.surface;
    const pen = this.surface.begin();
    const values = [...plot.mean, ...(plot.worst ?? [])].filter((value) => value !== null);
    const [least, most] = [Math.min(0, ...values), Math.max(0.1, ...values)];
    const step = roundStep((most - least) / 1.25);
    const [low, high] = [Math.floor(least / step) * step, Math.ceil(most / step) * step];
    const spanS = Math.max(plot.step, Math.min(BINS * plot.step, endS));
    const x = (timeS) => LEFT_PX + ((timeS - plot.from) / spanS) * (width - LEFT_PX - RIGHT_PX);
    const y = (value) =>
      height - BOTTOM_PX - ((value - low) / (high - low)) * (height - BOTTOM_PX - TOP_PX);

    Object.assign(pen, { textAlign: "right", textBaseline: "middle" });
    for (let value = low; value <= (values.length ? high + step / 2 : low); value += step) {
      pen.fillStyle = colour("line");
      pen.fillRect(LEFT_PX, Math.round(y(value)), width - LEFT_PX - RIGHT_PX, 1);
      pen.fillStyle = colour("quiet");
      pen.fillText(short(value), LEFT_PX - 6, y(value));
    }
    pen.textAlign = "center";
    const tickS = roundStep(spanS / 2.2);
    for (let tick = Math.ceil(plot.from / tickS); tick * tickS <= plot.from + spanS; tick += 1) {
      pen.fillText(`${short(tick * tickS)} s`, x(tick * tickS), height - 9);
    }
    if (!values.length) pen.fillText(this.kind.lacking, (LEFT_PX + width) / 2, height / 2 - 8);

    const points = (line) =>
      line.map(
        (value, bin) => value !== null && [x(plot.from + (bin + 0.5) * plot.step), y(value)],
      );
    if (plot.worst)
      trace(pen, points(plot.worst), { strokeStyle: colour("quiet"), lineWidth: 1.3 }, [1, 3]);
    trace(pen, points(plot.mean), { strokeStyle: colour("accent"), lineWidth: 1.8 }, []);
    pen.fillStyle = colour("alarm");
    faults?.count.forEach((count, bin) => {
      const at = x(faults.from + (bin + 0.5) * faults.step);
      if (count > 0 && at >= LEFT_PX)
        pen.fill(new Path2D(`M${at} ${height - BOTTOM_PX - 8}l4 8h-8z`));
    });
  }
}

/** A bin with no value is a gap. */
function trace(pen, points, style, dashes) {
  Object.assign(pen, style, { lineCap: "round", lineJoin: "round" });
  pen.setLineDash(dashes);
  pen.beginPath();
  points.forEach((point, bin) => {
    if (!point) return;
    if (!points[bin - 1]) pen.moveTo(point[0] - (points[bin + 1] ? 0 : 2), point[1]);
    pen.lineTo(...point);
  });
  pen.stroke();
}

export function makePlots() {
  const plots = Object.keys(KINDS).map((id) => [id, new Plot(id)]);
  return (moment) => {
    for (const [id, plot] of plots) {
      plot.show(moment.plots[id], moment.state.end_s, id === "snr" ? moment.plots.faults : null);
    }
  };
}

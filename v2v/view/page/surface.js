// A canvas that is drawn in CSS pixels, and the theme's colours for it.

const colours = new Map();

export function colour(name) {
  if (!colours.has(name)) {
    colours.set(name, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`));
  }
  return colours.get(name);
}

export const FONT = `11.5px ${getComputedStyle(document.body).fontFamily}`;

const surfaces = [];

export function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  colours.clear();
  for (const surface of surfaces) surface.redraw();
}

export class Surface {
  width = 0;
  height = 0;

  constructor(canvas, redraw) {
    Object.assign(this, { canvas, redraw, pen: canvas.getContext("2d") });
    surfaces.push(this);
    new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [contentRect.width, contentRect.height];
      redraw();
    }).observe(canvas);
  }

  /** Returns the pen, with the canvas cleared. */
  begin() {
    const { canvas, pen } = this;
    const ratio = (this.ratio = Math.min(2, devicePixelRatio));
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * ratio));
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    pen.reset();
    pen.scale(ratio, ratio);
    pen.font = FONT;
    return pen;
  }
}

/** The greatest of 1, 2, 5, 10, 20 and so on that is at most `most`. */
export function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * [5, 2, 1].find((step) => step * power <= most * 1.0001);
}

// Building the page. Whatever comes from a run becomes a text node, and never markup.

export const $ = (id) => document.getElementById(id);

export function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child !== null && child !== undefined));
  return node;
}

const UNPRINTABLE = /(?![\u200c\u200d])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** Control characters, and those that reverse text, become visible escapes. */
export const printable = (text) =>
  text.replace(UNPRINTABLE, (one) => `\\u{${one.codePointAt(0).toString(16)}}`);

export const named = (text) => el("bdi", "", printable(text));
export const tag = (text) => (text ? el("span", "tag", printable(text)) : null);

export function say(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

const GROUPED = new Intl.NumberFormat("en");
export const count = (number) => GROUPED.format(number);
// Rounded inwards, so that 0% is none and 100% is all.
export function share(part, whole, digits = 1) {
  if (!whole) return "";
  const [percent, step] = [+((100 * part) / whole).toFixed(digits), 10 ** -digits];
  if (part > 0 && percent === 0) return `<${step.toFixed(digits)}%`;
  if (part < whole && percent === 100) return `>${(100 - step).toFixed(digits)}%`;
  return `${percent}%`;
}

export function amount(number, unit, digits = 0) {
  return number === null || number === undefined ? "" : `${number.toFixed(digits)}${unit}`;
}

export const millis = (ms) => amount(ms, " ms", ms < 10 ? 2 : ms < 100 ? 1 : 0);

/**
 * A table whose rows outlast its updates, so that neither focus nor a click is lost to one.
 * With `onPick`, each row has a button, and the table is one tab stop with arrow keys inside it.
 */
export class Rows {
  #rows = new Map();

  constructor(body, { key, cells, classes = [], mark = () => "", onPick = null }) {
    Object.assign(this, { body, key, cells, classes, mark, onPick });
    if (!onPick) return;
    body.addEventListener("click", (event) => {
      const row = event.target.closest("tr");
      if (row) onPick(row.item);
    });
    body.addEventListener("focusin", (event) => this.#stopAt(event.target));
    body.addEventListener("keydown", (event) => this.#move(event));
  }

  show(items) {
    const focused = this.body.contains(document.activeElement) && document.activeElement;
    const wanted = new Map(items.map((item) => [this.key(item), item]));
    for (const [key, row] of this.#rows) {
      if (wanted.has(key)) continue;
      row.remove();
      this.#rows.delete(key);
    }
    let place = this.body.firstChild;
    for (const [key, item] of wanted) {
      if (!this.#rows.has(key)) this.#rows.set(key, el("tr"));
      const row = this.#rows.get(key);
      this.#fill(row, item);
      if (row === place) place = row.nextSibling;
      else this.body.insertBefore(row, place);
    }
    const first = this.body.querySelector("button");
    if (first && !this.body.querySelector("[tabindex='0']")) this.#stopAt(first);
    if (focused && document.activeElement !== focused) {
      (focused.isConnected ? focused : first)?.focus({ preventScroll: true });
    }
  }

  focus(index = 0) {
    this.body.children[index]?.querySelector("button")?.focus();
  }

  #fill(row, item) {
    row.item = item;
    row.className = this.mark(item);
    this.cells(item).forEach((content, index) => {
      const cell = row.children[index] ?? row.appendChild(this.#cell(index));
      const holder = this.onPick && !index ? cell.firstChild : cell;
      const fresh = el("span", "", ...[content].flat());
      if (!holder.firstChild?.isEqualNode(fresh)) holder.replaceChildren(fresh);
    });
  }

  #cell(index) {
    const cell = el("td", this.classes[index]);
    if (this.onPick && !index) cell.append(Object.assign(el("button"), { tabIndex: -1 }));
    return cell;
  }

  #stopAt(button) {
    this.body.querySelector("[tabindex='0']")?.setAttribute("tabindex", "-1");
    button.tabIndex = 0;
  }

  #move(event) {
    const at = event.target.closest("tr").sectionRowIndex;
    const last = this.body.children.length - 1;
    const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: last }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    this.focus(to);
  }
}

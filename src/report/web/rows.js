// A list whose rows are selected by pointer or arrow keys, and that scrolls to what is selected elsewhere.

/** @import { Glow } from "report/compilation.js" */
import { fill, h, span } from "report/dom.js";
import { percent } from "report/format.js";

/** @typedef {{element: HTMLElement, pick?: () => void, glow?: () => Glow}} Row One without `pick` is only there to read. */

/** Rows come in groups, which the browser need not lay out until they are in view. */
const GROUP = 100;

export class Rows {
  /** @type {Row[]} */
  #rows = [];
  #current = -1;

  /** @param {string} name */
  constructor(name) {
    this.element = h("div", { class: "rows", tabindex: 0, role: "listbox", "aria-label": name });
    this.element.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      let next = this.#current + step;
      while (this.#rows[next] && !this.#rows[next].pick) next += step;
      this.#pick(next);
    });
  }

  /** @param {number} index */
  #pick(index) {
    const row = this.#rows[index];
    if (!row?.pick) return;
    this.#current = index;
    row.pick();
    row.element.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** @param {Row[]} rows */
  show(rows) {
    this.#rows = rows;
    this.#current = -1;
    rows.forEach(({ element, pick }, index) => {
      if (!pick) return;
      element.role = "option";
      element.addEventListener("click", (event) => {
        if (!(event.target instanceof HTMLButtonElement)) this.#pick(index);
      });
    });
    const groups = Array.from({ length: Math.ceil(rows.length / GROUP) }, (_, group) =>
      rows.slice(group * GROUP, (group + 1) * GROUP),
    );
    fill(
      this.element,
      groups.map((group) =>
        h(
          "div",
          { class: groups.length > 5 && "group" },
          group.map((row) => row.element),
        ),
      ),
    );
    this.element.scrollTop = 0;
  }

  /** Brings the highlights up to date. */
  refresh() {
    const glows = this.#rows.map((row) => row.glow?.() ?? "");
    this.#rows.forEach(({ element }, index) => {
      if ((element.dataset.glow ?? "") === glows[index]) return;
      element.dataset.glow = glows[index];
      element.ariaSelected = String(glows[index] === "picked");
    });
    const best = glows.includes("picked") ? "picked" : "lit";
    if (glows[this.#current] !== best && glows.includes(best)) {
      const hot = this.#rows.findIndex(
        ({ element }, index) => glows[index] === best && element.querySelector(".heat[title]"),
      );
      this.#current = best === "lit" && hot >= 0 ? hot : glows.indexOf(best);
    }
    if (glows[this.#current]) this.reveal(this.#rows[this.#current].element);
  }

  /** @param {HTMLElement} row */
  reveal(row) {
    const [view, box] = [this.element.getBoundingClientRect(), row.getBoundingClientRect()];
    if (box.bottom <= view.top + box.height / 2 || box.top >= view.bottom - box.height / 2)
      this.element.scrollTop += box.top - view.top - view.height / 3;
  }
}

/** A row's share of the compilation's samples. @type {(samples: number, total: number) => HTMLElement} */
export function heat(samples, total) {
  if (samples === 0) return span("heat");
  const title = `${samples} of this compilation's ${total} samples`;
  return h("span", { class: "heat", title, style: `--share: ${Math.sqrt(samples / total)}` }, percent(samples, total));
}

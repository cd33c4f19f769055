// A table that shows its first rows, and more on request.

import { fill, h } from "report/dom.js";
import { count } from "report/format.js";

const MORE_ROWS = 200;

/**
 * @template T
 * @param {string} name
 * @param {string[]} headings
 * @param {T[]} items
 * @param {(item: T) => HTMLElement[]} cells
 * @param {number} firstRows
 */
export function table(name, headings, items, cells, firstRows) {
  const body = h("tbody");
  const more = h("button", { class: "more", click: () => extend(MORE_ROWS) });
  /** @param {number} rows */
  function extend(rows) {
    const shown = body.childElementCount;
    body.append(...items.slice(shown, shown + rows).map((item) => h("tr", {}, cells(item))));
    more.hidden = shown + rows >= items.length;
    fill(more, `Show more (${count(items.length - body.childElementCount)} left)`);
  }
  extend(firstRows);
  const head = h("tr", {}, ...headings.map((heading) => h("th", {}, heading)));
  return h("div", {}, h("table", { class: name }, h("thead", {}, head), body), more);
}

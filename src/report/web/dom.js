// Builds elements. Strings only ever become text nodes or attribute values, never markup.

/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | (() => void)>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens to the event of that name.
 * @param {(Child | Child[])[]} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} E
 * @param {E} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) {
    if (child !== false && child != null) element.append(typeof child === "number" ? String(child) : child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @type {(name: string, ...children: (Child | Child[])[]) => HTMLElement} */
export const span = (name, ...children) => h("span", { class: name }, ...children);

/** @type {(...children: Child[]) => HTMLElement} */
export const notice = (...children) => h("p", { class: "notice" }, ...children);

/**
 * A button that its key presses too: see main.js.
 * @param {Child} label
 * @param {string} purpose
 * @param {string} key
 * @param {() => void} click
 */
export function keyButton(label, purpose, key, click) {
  return h("button", { title: `${purpose} (${key})`, "aria-label": purpose, "data-key": key, click }, label);
}

/**
 * A button that stays pressed.
 * @param {string} label
 * @param {string} purpose
 * @param {string} key
 * @param {() => void} changed
 */
export function toggle(label, purpose, key, changed, isOn = false) {
  const element = keyButton(label, purpose, key, () => {
    element.ariaPressed = String(element.ariaPressed !== "true");
    changed();
  });
  element.ariaPressed = String(isOn);
  return { element, isOn: () => element.ariaPressed === "true" };
}

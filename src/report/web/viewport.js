// A drawing that can be panned and zoomed.

/** @import { Point, Rectangle } from "report/types.js" */
import { svg } from "report/dom.js";

const [SMALLEST_SCALE, LARGEST_SCALE] = [0.01, 2.5];
/** Below the first scale text is not drawn, and from the second on it is easy to read. */
const [TEXT_SCALE, READING_SCALE] = [0.3, 0.85];
/** In pixels: the room around what is fitted, and how far the pointer may move in a click. */
const [MARGIN, SLIP] = [28, 4];

/** @type {(box: Rectangle) => Point} */
export const centreOf = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

/** @param {Rectangle[]} boxes */
function boundsOf(boxes) {
  const [x, y] = [Math.min(...boxes.map((box) => box.x)), Math.min(...boxes.map((box) => box.y))];
  return {
    x,
    y,
    width: Math.max(...boxes.map((box) => box.x + box.width)) - x,
    height: Math.max(...boxes.map((box) => box.y + box.height)) - y,
  };
}

export class Viewport {
  content = svg("g");
  /** The point of the drawing that is in the middle, so that it stays there when the pane is resized. */
  centre = { x: 0, y: 0 };
  scale = 1;

  /** @param {(target: Element) => void} click */
  constructor(click) {
    const element = svg("svg", { tabindex: 0, role: "application", "aria-label": "Graph" }, this.content);
    this.element = element;
    /** @type {{target: Element, last: Point, travel: number} | null} */
    let press = null;
    element.addEventListener("pointerdown", (event) => {
      press = { target: /** @type {Element} */ (event.target), last: event, travel: 0 };
      element.setPointerCapture(event.pointerId);
    });
    element.addEventListener("pointermove", (event) => {
      if (!press) return;
      const [x, y] = [press.last.x - event.x, press.last.y - event.y];
      press = { ...press, last: event, travel: press.travel + Math.hypot(x, y) };
      this.pan(x / this.scale, y / this.scale);
    });
    element.addEventListener("lostpointercapture", () => {
      if (press && press.travel < SLIP) click(press.target);
      press = null;
    });
    element.addEventListener("wheel", (event) => this.#roll(event), { passive: false });
    new ResizeObserver(() => this.pan(0, 0)).observe(element);
  }

  /** A pinch on a touchpad arrives as the wheel with Ctrl. @param {WheelEvent} event */
  #roll(event) {
    event.preventDefault();
    if (!event.ctrlKey && !event.metaKey) return this.pan(event.deltaX / this.scale, event.deltaY / this.scale);
    const middle = centreOf(this.element.getBoundingClientRect());
    this.zoom(2 ** (-Math.max(Math.min(event.deltaY, 40), -40) / 100), {
      x: event.x - middle.x,
      y: event.y - middle.y,
    });
  }

  /** In the drawing's units. @type {(x: number, y: number) => void} */
  pan = (x, y) => this.#look({ x: this.centre.x + x, y: this.centre.y + y }, this.scale);

  /** Keeps the pixel at `offset` from the middle in its place. @param {number} factor */
  zoom(factor, offset = { x: 0, y: 0 }) {
    const scale = Math.min(Math.max(this.scale * factor, SMALLEST_SCALE), LARGEST_SCALE);
    const drift = 1 / this.scale - 1 / scale;
    this.#look({ x: this.centre.x + offset.x * drift, y: this.centre.y + offset.y * drift }, scale);
  }

  /** @param {Rectangle[]} boxes */
  fit(boxes) {
    if (boxes.length === 0) return;
    const bounds = boundsOf(boxes);
    const [across, down] = [this.element.clientWidth, this.element.clientHeight].map((pixels) => pixels - 2 * MARGIN);
    this.#look(centreOf(bounds), Math.max(Math.min(across / bounds.width, down / bounds.height, 1.1), SMALLEST_SCALE));
  }

  /** Fits the boxes if they can then be read, and otherwise shows the one that matters most. @type {(boxes: Rectangle[], first: Rectangle) => void} */
  present = (boxes, first) => {
    this.fit(boxes);
    if (this.scale >= READING_SCALE) return;
    const bounds = boundsOf(boxes);
    const [halfWidth, halfHeight] = [this.element.clientWidth, this.element.clientHeight].map(
      (pixels) => (pixels / 2 - MARGIN) / READING_SCALE,
    );
    /** @type {(wanted: number, start: number, size: number, half: number) => number} */
    const within = (wanted, start, size, half) =>
      size < 2 * half ? start + size / 2 : Math.min(Math.max(wanted, start + half), start + size - half);
    const { x, y } = centreOf(first);
    this.#look(
      { x: within(x, bounds.x, bounds.width, halfWidth), y: within(y, bounds.y, bounds.height, halfHeight) },
      READING_SCALE,
    );
  };

  /** Moves to the first box, unless one of them can be read already. @param {Rectangle[]} boxes */
  reveal(boxes) {
    /** @param {Point} point */
    const isInView = ({ x, y }) =>
      Math.abs(x - this.centre.x) * this.scale < this.element.clientWidth / 2 - MARGIN &&
      Math.abs(y - this.centre.y) * this.scale < this.element.clientHeight / 2 - MARGIN;
    if (boxes.length === 0 || (this.scale >= TEXT_SCALE && boxes.map(centreOf).some(isInView))) return;
    this.#look(centreOf(boxes[0]), this.scale < TEXT_SCALE ? READING_SCALE : this.scale);
  }

  /** @param {Point} centre @param {number} scale */
  #look(centre, scale) {
    [this.centre, this.scale] = [centre, scale];
    const [x, y] = [this.element.clientWidth / 2 - centre.x * scale, this.element.clientHeight / 2 - centre.y * scale];
    this.content.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.element.classList.toggle("distant", scale < TEXT_SCALE);
  }
}

// Shows a drawing of the graph, and the selection in it.

/** @import { Compilation } from "report/compilation.js" */
/** @import { Drawing } from "report/drawing.js" */
/** @import { Snapshot } from "report/history.js" */
import { known } from "report/data.js";
import { fill, svg } from "report/dom.js";
import { curve, port } from "report/drawing.js";
import { centreOf, Viewport } from "report/viewport.js";

/** The nodes that are this near to the middle, in pixels, glide to their places in a new layout. */
const [GLIDE_RANGE, GLIDE_TIME] = [900, 350];

const arrowheads = () =>
  ["control", "value", "anchor", "state"].map((kind) => {
    const frame = { id: `${kind}-arrow`, viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 7, markerHeight: 7 };
    return svg(
      "marker",
      { ...frame, orient: "auto", markerUnits: "userSpaceOnUse" },
      svg("path", { class: `arrow ${kind}`, d: "M0 0L8 4L0 8z" }),
    );
  });

export class GraphCanvas {
  /** @type {Drawing} */
  drawing = { element: svg("g"), nodes: new Map(), edges: new Map(), extents: [] };
  #farEdges = svg("g", { class: "far" });

  /** @param {Compilation} compilation @param {Snapshot} snapshot */
  constructor(compilation, snapshot) {
    this.compilation = compilation;
    this.snapshot = snapshot;
    this.viewport = new Viewport((target) => {
      const id = target.getAttribute("data-input") ?? target.closest("[data-node]")?.getAttribute("data-node");
      if (id) this.pick(Number(id));
      else compilation.select({ scope: compilation.selection.scope });
    });
    this.viewport.element.append(svg("defs", {}, arrowheads()));
    this.viewport.element.addEventListener("keydown", (event) => this.#walk(event));
  }

  /** @param {number} id */
  pick(id) {
    this.compilation.selectAt(this.snapshot.node(id)?.position ?? null, { node: id });
  }

  /** Up and down follow edges, left and right go to the other users of the first input. @param {KeyboardEvent} event */
  #walk(event) {
    if (!event.key.startsWith("Arrow")) return;
    event.preventDefault();
    const id = this.compilation.selection.node ?? -1;
    /** @param {number[]} ids */
    const drawn = (ids) => [...new Set(ids)].filter((other) => this.drawing.nodes.has(other));
    /** @param {number} node */
    const usesOf = (node) => drawn(this.snapshot.edgesOutOf(node).map((edge) => edge.to));
    const [input] = drawn(this.snapshot.edgesInto(id).map((edge) => edge.from));
    const siblings = usesOf(input);
    const sideways = siblings.at((siblings.indexOf(id) + (event.key === "ArrowLeft" ? -1 : 1)) % siblings.length);
    const next = this.drawing.nodes.has(id)
      ? ({ ArrowUp: [input], ArrowDown: usesOf(id) }[event.key] ?? [sideways])[0]
      : this.#nearest([...this.drawing.nodes.keys()]);
    if (next !== undefined) this.pick(next);
  }

  /** @param {number} id */
  #distance(id) {
    const [{ x, y }, { centre }] = [centreOf(known(this.drawing.nodes, id)), this.viewport];
    return Math.hypot(x - centre.x, y - centre.y);
  }

  /** @param {number[]} ids @returns {number | undefined} */
  #nearest(ids) {
    return ids.length ? ids.reduce((a, b) => (this.#distance(b) < this.#distance(a) ? b : a)) : undefined;
  }

  /**
   * @param {Snapshot} snapshot
   * @param {Drawing} drawing
   * @param {"stay" | "follow" | "afresh"} view Whether the layout is the same, another of the same kind, or neither.
   */
  show(snapshot, drawing, view) {
    const before = this.drawing.nodes;
    const survivors = [...before.keys()].filter((id) => drawing.nodes.has(id));
    const near = survivors.filter((id) => this.#distance(id) * this.viewport.scale < GLIDE_RANGE);
    const anchor = near.find((id) => id === this.compilation.selection.node) ?? this.#nearest(survivors);
    [this.snapshot, this.drawing] = [snapshot, drawing];
    fill(this.viewport.content, drawing.element, this.#farEdges);
    const [selected] = this.highlight();

    if (view === "follow" && anchor !== undefined) {
      const [from, to] = [known(before, anchor), known(drawing.nodes, anchor)];
      this.viewport.pan(to.x - from.x, to.y - from.y);
      for (const id of matchMedia("(prefers-reduced-motion)").matches ? [] : near) {
        const [old, now] = [known(before, id), known(drawing.nodes, id)];
        const start = `${old.x - from.x + to.x - now.x}px ${old.y - from.y + to.y - now.y}px`;
        now.element.animate({ translate: [start, "0 0"] }, { duration: GLIDE_TIME, easing: "ease-in-out" });
      }
    } else if (view !== "stay" && drawing.extents.length) {
      this.viewport.present(
        drawing.extents,
        selected ?? this.#byHeat(this.compilation.selection.scope)[0] ?? drawing.extents[0],
      );
    }
  }

  /** The drawn nodes of a scope and of what was inlined there, the most sampled first. @param {number} scope */
  #byHeat(scope) {
    const { compilation, drawing, snapshot } = this;
    const sampled = (compilation.code?.listing ?? []).filter(compilation.samplesOf);
    const hot = sampled.sort((a, b) => compilation.samplesOf(b) - compilation.samplesOf(a)).map(({ node }) => node);
    return [...new Set([...hot, ...drawing.nodes.keys()])].flatMap((id) => {
      const [node, place] = [snapshot.node(id), drawing.nodes.get(id)];
      return node && place && compilation.chain(node.position).some((link) => link.scope === scope) ? place : [];
    });
  }

  /** Answers with the places of the selection, the most telling first. */
  highlight() {
    const { compilation, snapshot, drawing } = this;
    const picked = compilation.selection.node ?? -1;
    for (const [id, { element }] of drawing.nodes) {
      const glow = compilation.glow(id === picked, snapshot.node(id)?.position ?? null);
      if ((element.dataset.glow ?? "") !== glow) element.dataset.glow = glow;
    }
    const glowing = this.#byHeat(compilation.selection.scope).filter(({ element }) => element.dataset.glow);
    for (const element of drawing.element.querySelectorAll(".near")) element.classList.remove("near");
    for (const element of drawing.element.querySelectorAll(`[data-input="${picked}"]`)) element.classList.add("near");
    fill(this.#farEdges);
    for (const { from, to, kind } of [...snapshot.edgesInto(picked), ...snapshot.edgesOutOf(picked)]) {
      const [source, target, edge] = [
        drawing.nodes.get(from),
        drawing.nodes.get(to),
        drawing.edges.get(`${from}>${to}`),
      ];
      edge?.classList.add("near");
      if (kind === "value") (from === picked ? target : source)?.element.classList.add("near");
      if (edge || !source || !target || drawing.edges.size === 0) continue;
      this.#farEdges.append(
        svg("path", { class: `edge ${kind}`, d: curve([port(source, target.x, false), port(target, source.x, true)]) }),
      );
    }
    const own = drawing.nodes.get(picked);
    const users = snapshot.edgesOutOf(picked).flatMap((edge) => drawing.nodes.get(edge.to) ?? []);
    return own ? [own] : users.length ? users : glowing;
  }
}

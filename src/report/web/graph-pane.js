// The graph at every phase, and the controls that choose what is drawn.

/** @import { Compilation } from "report/compilation.js" */
/** @import { Diagram } from "report/drawing.js" */
/** @import { Node, Snapshot } from "report/history.js" */
/** @import { Layout } from "report/types.js" */
import { blockDiagram } from "report/block-diagram.js";
import { fill, h, keyButton, notice, span, toggle } from "report/dom.js";
import { count, plural, time } from "report/format.js";
import { GraphCanvas } from "report/graph-canvas.js";
import { runsOf, snapshotsOf } from "report/history.js";
import { inspect, legend } from "report/inspector.js";
import { layOut } from "report/layout.js";
import { nodeDiagram } from "report/node-diagram.js";

/** A graph with more nodes than this opens grouped by block. */
const MOST_LOOSE_NODES = 120;
const FOCUS_DISTANCE = 2;
const ZOOM_STEP = 1.3;

/**
 * A bar for each phase, as high as its graph is large.
 * @param {Compilation["decisions"]["phases"]} phases
 * @param {Snapshot[]} snapshots
 * @param {(phase: number) => void} goTo
 */
function phaseBar(phases, snapshots, goTo) {
  let current = 0;
  const largest = Math.max(...phases.map((phase) => phase.nodes));
  const bars = phases.map(({ name, nodes }, index) => {
    const attributes = {
      class: index > 0 && snapshots[index].changes.size === 0 && "idle",
      style: `--share: ${nodes / largest}`,
      tabindex: -1,
    };
    return h("button", { ...attributes, title: `${name}: ${plural(nodes, "node")}`, click: () => goTo(index) });
  });
  const options = phases.map(({ name }, index) => h("option", {}, `${index + 1}. ${name}`));
  /** @type {HTMLSelectElement} */
  const menu = h("select", { "aria-label": "Phase", change: () => goTo(menu.selectedIndex) }, options);
  const facts = span("facts");
  const [back, on] = [
    keyButton("‹", "Previous phase", "[", () => goTo(current - 1)),
    keyButton("›", "Next phase", "]", () => goTo(current + 1)),
  ];
  return {
    element: h("div", { class: "phases" }, back, menu, on, h("div", { class: "bars" }, bars), facts),
    /** @param {number} phase */
    show(phase) {
      current = menu.selectedIndex = phase;
      for (const bar of bars) bar.ariaCurrent = String(bar === bars[phase]);
      const [added, removed] = ["added", "removed"].map((change) => snapshots[phase].those(change).length);
      const size = `${plural(phases[phase].nodes, "node")}, ${time(phases[phase].time)}`;
      fill(
        facts,
        added > 0 && span("optimized", `+${count(added)} `),
        removed > 0 && span("failed", `−${count(removed)} `),
        size,
      );
    },
  };
}

/** Enter selects the next node whose id, name or stamp has the text. @param {GraphCanvas} canvas */
function searchBox(canvas) {
  const input = h("input", {
    type: "search",
    placeholder: "Find node  /",
    "aria-label": "Find a node",
    "data-key": "/",
    input: mark,
  });
  const tally = span("faint");
  /** @type {number[]} */
  let found = [];
  function mark() {
    const text = input.value.trim().toLowerCase();
    /** @param {Node | undefined} node */
    const hasText = (node) =>
      `${node?.name} ${node?.stamp} ${node?.aliases.map((alias) => alias[1])}`.toLowerCase().includes(text);
    /** @param {Node | undefined} node */
    const matches = (node) =>
      /^v\d+$/.test(text)
        ? `v${node?.id}` === text
        : `${node?.id}` === text ||
          hasText(node) ||
          node?.inputs
            .map((id) => canvas.snapshot.node(id ?? -1))
            .some((input) => input?.role === "constant" && input.name.toLowerCase().includes(text));
    found = [...canvas.drawing.nodes].flatMap(([id, { element }]) =>
      element.classList.toggle("found", text !== "" && matches(canvas.snapshot.node(id)) === true) ? [id] : [],
    );
    fill(tally, text && `${count(found.length)} found`);
  }
  input.addEventListener("keydown", (event) => {
    const next = found.at(
      (found.indexOf(canvas.compilation.selection.node ?? -1) + (event.shiftKey ? -1 : 1)) % found.length,
    );
    if (event.key === "Enter" && next !== undefined) canvas.pick(next);
  });
  return { element: h("label", { class: "search" }, input, tally), mark };
}

/** @param {Compilation} compilation */
export function graphPane(compilation) {
  if (!compilation.code)
    return {
      body: notice(
        "The graphs were left out to keep this report small and cheap. To keep them, name the method with --explain.",
      ),
    };
  const snapshots = snapshotsOf(compilation.code.graphs);
  if (snapshots.length === 0) return { body: notice("The compiler gave up before it had a graph.") };

  let phase = snapshots.length - 1;
  /** @type {number | null} */
  let centre = null;
  /** @type {Map<string, {diagram: Diagram, layout: Layout}>} */
  const layouts = new Map();
  let shown = { kind: "", key: "" };
  let requests = 0;

  const runs = runsOf(snapshots);
  const canvas = new GraphCanvas(compilation, snapshots[phase]);
  const [search, steps] = [searchBox(canvas), phaseBar(compilation.decisions.phases, snapshots, goTo)];
  const isLarge =
    [...snapshots[phase].nodes.values()].filter((node) => node.role !== "state" && node.role !== "constant").length >
    MOST_LOOSE_NODES;
  const blocks = toggle("Blocks", "Group by block and loop", "b", redraw, isLarge);
  const states = toggle("States", "Show frame states", "s", redraw);
  const changes = toggle("Changes", "Mark what the phase added, changed and removed", "c", redraw, true);
  const pin = toggle("Pin", "One layout for all phases, however much the graph grows", "p", redraw);
  const focus = toggle("Focus", "Show only the selected node's neighbourhood", "f", follow);
  const reach = h("input", {
    type: "range",
    min: 1,
    max: 6,
    value: FOCUS_DISTANCE,
    title: "How many edges away",
    input: redraw,
  });
  const [status, footer] = [h("div", { class: "status", role: "status" }), h("footer")];

  /** @param {Node} node */
  const isShown = (node) => node.role !== "state" || states.isOn();

  /** @param {Snapshot[]} run */
  function diagramOf(run) {
    const middle = centre;
    if (middle !== null)
      return nodeDiagram(
        run,
        isShown,
        new Set(run.flatMap((one) => [...one.neighbourhood(middle, reach.valueAsNumber, isShown)])),
      );
    return blocks.isOn() ? blockDiagram(run, isShown) : nodeDiagram(run, isShown, null);
  }

  async function redraw() {
    const [request, snapshot] = [++requests, snapshots[phase]];
    const run = (!pin.isOn() && runs.find((run) => run.includes(snapshot))) || snapshots;
    const kind = centre === null ? `${blocks.isOn()}` : `${centre} ${reach.value}`;
    const key = `${kind} ${states.isOn()} ${snapshots.indexOf(run[0])} ${run.length}`;
    steps.show(phase);
    let laidOut = layouts.get(key);
    if (!laidOut) {
      const diagram = diagramOf(run);
      fill(status, `Laying out ${count(diagram.plan.boxes.length)} boxes…`);
      const layout = await layOut(diagram.plan).catch(
        (error) => void fill(status, `The layout failed: ${error.message}`),
      );
      if (!layout) return;
      laidOut = { diagram, layout };
      layouts.set(key, laidOut);
    }
    if (request !== requests) return;
    canvas.show(
      snapshot,
      laidOut.diagram.draw(snapshot, laidOut.layout, changes.isOn()),
      key === shown.key ? "stay" : kind === shown.kind ? "follow" : "afresh",
    );
    shown = { kind, key };
    fill(status);
    search.mark();
    describe();
  }

  function describe() {
    const details = inspect(canvas, compilation.selection.node ?? -1, snapshots, goTo);
    fill(footer, details ?? legend(blocks.isOn() && centre === null, canvas.snapshot.flow.is_scheduled));
  }

  /** Keeps the focus on the selected node. */
  function follow() {
    const wanted = focus.isOn() ? (compilation.selection.node ?? centre ?? 0) : null;
    reach.hidden = wanted === null;
    if (wanted === centre) return;
    centre = wanted;
    redraw();
  }

  /** @param {number} wanted */
  function goTo(wanted) {
    phase = Math.min(Math.max(wanted, 0), snapshots.length - 1);
    redraw();
  }

  compilation.watch(() => {
    if (requests === 0) redraw();
    describe();
    canvas.viewport.reveal(canvas.highlight());
    follow();
  });
  const { viewport } = canvas;
  const zoom = h(
    "div",
    { class: "zoom" },
    keyButton("+", "Zoom in", "+", () => viewport.zoom(ZOOM_STEP)),
    keyButton("−", "Zoom out", "-", () => viewport.zoom(1 / ZOOM_STEP)),
    keyButton("Fit", "Show the whole graph", "0", () => viewport.fit(canvas.drawing.extents)),
  );
  return {
    tools: h(
      "div",
      { class: "tools" },
      [blocks, states, changes, pin, focus].map((control) => control.element),
      reach,
      search.element,
    ),
    body: h(
      "div",
      { class: "graph" },
      steps.element,
      h("div", { class: "canvas" }, viewport.element, status, zoom, footer),
    ),
  };
}

// Shows the run, or the compilation that the address names: #ID, or that with ?deoptimization=N, ?remark=N or
// ?inlined=METHOD.

import { compilationView } from "report/compilation-view.js";
import { run, summaries } from "report/data.js";
import { fill, h, keyButton } from "report/dom.js";
import { visible } from "report/format.js";
import { runView } from "report/run-view.js";

const KEYS = [
  ["/", "Search"],
  ["r", "Back to the run"],
  ["↑ ↓", "Select the next line; in the graph, an input or a use"],
  ["Esc", "Clear the selection"],
  ["1 … 5", "Enlarge a pane, or put it back"],
  ["[ ]", "Previous or next phase"],
  ["b", "Group the graph by block and loop"],
  ["s", "Frame states"],
  ["c", "Marks on what the phase changed"],
  ["f", "Focus on the selected node's neighbourhood"],
  ["p", "Pin one layout for all phases"],
  ["+ - 0", "Zoom in, out, or to fit; also Ctrl and the wheel"],
  ["t", "Light or dark"],
];

/** @type {HTMLDialogElement} */
const help = h(
  "dialog",
  { click: () => help.close() },
  h("h2", {}, "Keys"),
  h("dl", {}, ...KEYS.map(([key, purpose]) => [h("dt", {}, h("kbd", {}, key)), h("dd", {}, purpose)])),
);
const main = h("main");
const overview = runView();
let overviewScroll = 0;

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

async function route() {
  const { hash } = location;
  const [id, query] = hash.slice(1).split("?");
  const summary = summaries.get(Number(id));
  const view = summary ? await compilationView(summary, new URLSearchParams(query)) : overview;
  if (hash !== location.hash) return;
  if (overview.isConnected) overviewScroll = main.scrollTop;
  fill(main, view).scrollTop = view === overview ? overviewScroll : 0;
}

/** Presses the button, or goes to the field, that has the key. @param {KeyboardEvent} event */
function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target instanceof HTMLInputElement) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  const control = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!(control instanceof HTMLElement) || help.open) return;
  event.preventDefault();
  if (control instanceof HTMLInputElement) control.focus();
  else control.click();
}

document.title = `${visible(run.title)} · jitvm report`;
document.body.append(
  h(
    "header",
    { class: "top" },
    h(
      "a",
      { class: "home", href: "#", "data-key": "r", title: "The run (r)" },
      h("b", {}, "jitvm"),
      visible(run.title),
    ),
    h("code", { title: `${run.version}\n${run.command}` }, visible(run.command)),
    keyButton("◐", "Light or dark", "t", switchTheme),
    keyButton("?", "Keys", "?", () => help.showModal()),
  ),
  main,
  help,
);
addEventListener("hashchange", route);
addEventListener("keydown", press);
await route();

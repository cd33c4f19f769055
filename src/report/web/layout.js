// Lays graphs out with dagre, in a worker, so that the page answers meanwhile.

/** @import { Layout, Plan } from "report/types.js" */

const script = URL.createObjectURL(new Blob([JSON.parse(document.getElementById("worker")?.textContent ?? "")]));
/** @type {Worker | undefined} */
let worker;
/** @type {((layout: Layout | null) => void) | undefined} */
let pending;

/**
 * Answers with null if another layout is asked for first.
 * @param {Plan} plan
 * @returns {Promise<Layout | null>}
 */
export function layOut(plan) {
  if (pending) {
    pending(null);
    worker?.terminate();
    worker = undefined;
  }
  worker ??= new Worker(script);
  const busy = worker;
  return new Promise((resolve, reject) => {
    pending = resolve;
    busy.onerror = (event) => reject(new Error(event.message));
    busy.onmessage = (event) => {
      pending = undefined;
      resolve(event.data);
    };
    busy.postMessage(plan);
  });
}

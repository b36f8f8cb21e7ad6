// Has the agent think in a worker, one position at a time, so that the page never freezes.

import { byId } from "./dom.js";

const GRACE = 500; // milliseconds that an unwanted search may go on, since a new worker takes about as long to start

export const EXPORTED = JSON.parse(byId("exported").textContent);

const script = URL.createObjectURL(new Blob([byId("worker").textContent], { type: "text/javascript" }));
let worker = null;
let queue = Promise.resolve();

export function startWorker() {
  if (worker) return;
  const { board, form, layout } = EXPORTED;
  worker = new Worker(script);
  worker.onerror = () => (worker = null); // the next question tries again, and tells of the failure
  worker.postMessage({ board, form, layout, text: byId("arrays").textContent });
}

// The scores of the columns after `moves`, for a player that has a `search` and is `proven_from` some starts.
export function scoresOf({ search, proven_from }, moves, signal) {
  const scores = queue.then(() => think({ search, proven_from, moves }, signal));
  queue = scores.catch(() => {});
  return scores;
}

function think(question, signal) {
  signal.throwIfAborted();
  startWorker();
  let timer, onAbort;
  return new Promise((resolve, reject) => {
    const fail = (cause) => {
      worker?.terminate();
      worker = null;
      reject(new Error(cause));
    };
    onAbort = () => (timer = setTimeout(fail, GRACE, "It was stopped."));
    signal.addEventListener("abort", onAbort);
    worker.onmessage = ({ data }) => (data.scores ? resolve(data.scores) : fail(data.error));
    worker.onerror = (event) => fail(event.message ?? "The browser doesn't let it start.");
    worker.postMessage(question);
  }).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", onAbort);
  });
}

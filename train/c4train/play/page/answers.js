// Answers about a game. They are kept by question, so a late one can never land on another position.

import { ask } from "./source.js";

const LATE = 1000; // milliseconds

const entries = new Map(); // by question: { request, isLate }, and then { answer } or { error, refused }
let needed = new Set();
let listener = () => {};

const keyOf = (route, question) => `${route} ${JSON.stringify(question)}`;

// What is known of a question's answer, without asking.
export const known = (route, question) => entries.get(keyOf(route, question));

// The same, but if nothing is known it is asked, and the listener hears of the result.
export function need(route, question, leastMilliseconds = 0) {
  const key = keyOf(route, question);
  needed.add(key);
  if (!entries.has(key)) {
    const request = new AbortController();
    entries.set(key, { request });
    setTimeout(() => {
      if (entries.get(key)?.request !== request) return;
      entries.set(key, { request, isLate: true });
      listener();
    }, LATE);
    const pause = leastMilliseconds && new Promise((done) => setTimeout(done, leastMilliseconds));
    Promise.all([ask(route, question, request.signal), pause]).then(([result]) => {
      if (request.signal.aborted) return;
      entries.set(key, result);
      listener();
    });
  }
  return entries.get(key);
}

// Runs `work`, and then drops the requests and the failures that it had no need of.
export function needing(work) {
  needed = new Set();
  const result = work();
  for (const [key, entry] of entries) {
    if (needed.has(key) || entry.answer) continue;
    entry.request?.abort();
    entries.delete(key);
  }
  return result;
}

// The message of a question that is needed and has failed, if there is one.
export const failure = () => [...entries.values()].find((entry) => entry.error)?.error;

export function retry() {
  for (const [key, entry] of entries) if (entry.error) entries.delete(key);
  listener();
}

export function onAnswer(callback) {
  listener = callback;
}

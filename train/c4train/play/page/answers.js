// Answers about a game. They are kept by question, so a late one can never land on another position.

import { ask } from "./source.js";

const LATE = 1000; // milliseconds

const entries = new Map(); // by question: { request, isLate, soFar }, and then { answer } or { error, refused, isAway }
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
      entries.set(key, { ...entries.get(key), isLate: true });
      listener();
    }, LATE);
    const pause = leastMilliseconds && new Promise((done) => setTimeout(done, leastMilliseconds));
    keepAsking(route, question, request, pause);
  }
  return entries.get(key);
}

// The solver works a few seconds at a time, and calls its answer `unfinished` while there is more to do.
async function keepAsking(route, question, request, pause) {
  const key = keyOf(route, question);
  for (let attempt = 0; entries.get(key)?.request === request; attempt++) {
    const asked = attempt ? { ...question, attempt } : question;
    const [result] = await Promise.all([ask(route, asked, request.signal), pause]);
    if (request.signal.aborted) return;
    entries.set(key, result.answer?.unfinished ? { request, soFar: result.answer } : result);
    if (result.answer) retryUnanswered();
    else listener();
  }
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

function askAgain(test) {
  for (const [key, entry] of entries) if (test(entry)) entries.delete(key);
  listener();
}

export const retry = () => askAgain((entry) => entry.error);

// For when the server may be back.
export const retryUnanswered = () => askAgain((entry) => entry.isAway);

export function onAnswer(callback) {
  listener = callback;
}

// The server's answers. They are kept by question, so a late one can never land on another position.

const entries = new Map(); // by question: { request }, and then { answer } or { error, refused }
let needed = new Set();
let listener = () => {};

// What is known of a question's answer. If nothing is, it is asked, and the listener hears of the result.
export function need(route, question, leastMilliseconds = 0) {
  const key = `${route} ${JSON.stringify(question)}`;
  needed.add(key);
  if (!entries.has(key)) {
    const request = new AbortController();
    entries.set(key, { request });
    const pause = new Promise((done) => setTimeout(done, leastMilliseconds));
    Promise.all([ask(route, question, request.signal), pause]).then(([result]) => {
      if (request.signal.aborted) return;
      entries.set(key, result);
      listener();
    });
  }
  return entries.get(key);
}

async function ask(route, question, signal) {
  try {
    const response = await fetch(`api/${route}`, {
      signal,
      ...(question && { method: "POST", body: JSON.stringify(question) }),
    });
    if (response.ok) return { answer: await response.json() };
    const { error } = await response
      .json()
      .catch(() => ({ error: `The server failed with status ${response.status}.` }));
    return { error, refused: response.status < 500 };
  } catch {
    return { error: "The server doesn't answer. Is c4 web still running?" };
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

export function retry() {
  for (const [key, entry] of entries) if (entry.error) entries.delete(key);
  listener();
}

export function onAnswer(callback) {
  listener = callback;
}

// Where answers come from: the server. An exported page has another module in this one's place.

const PATIENCE = 15_000; // milliseconds; a server that works answers within 10 seconds, if only with an error

// Gives { answer }, or { error, refused, isAway }. `refused` says that asking again is of no use, and `isAway` that it
// will be once the server is back.
export async function ask(route, question, signal) {
  const request = new AbortController();
  const timer = setTimeout(() => request.abort(), PATIENCE);
  signal.addEventListener("abort", () => request.abort());
  try {
    const response = await fetch(`api/${route}`, {
      signal: request.signal,
      ...(question && { method: "POST", body: JSON.stringify(question) }),
    });
    if (response.ok) return { answer: await response.json() };
    const { error, is_stopping: isAway } = await response
      .json()
      .catch(() => ({ error: `The server failed with status ${response.status}.` }));
    return { error, refused: response.status < 500, isAway };
  } catch {
    return { error: "The server doesn't answer. Is c4 web still running?", isAway: true };
  } finally {
    clearTimeout(timer);
  }
}

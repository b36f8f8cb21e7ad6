// Puts the agent's scores on a scale, as the server does.

export function bars({ meaning, ends, certain }, scores) {
  const isSeen = (score) => certain !== null && Math.abs(score) > certain;
  const text = (score) => (!isSeen(score) ? short(score) : score > 0 ? "win" : "loss");
  const given = scores.filter((score) => score !== null);
  const [low, most] = ends ?? [Math.min(0, ...given), Math.max(0, ...given)];
  const high = most === low ? 1 : most;
  return {
    meaning,
    low,
    high,
    span: `${short(low)} to ${short(high)}`,
    columns: scores.map((score) =>
      score === null ? null : { value: Math.min(Math.max(score, low), high), text: text(score) },
    ),
  };
}

// About five characters, which fit over a column on a phone.
function short(score) {
  const size = Math.abs(score);
  if (size >= 1e5) return score.toExponential(0).replace("+", "");
  return String(Number(score.toFixed(size < 10 ? 2 : size < 100 ? 1 : 0)));
}

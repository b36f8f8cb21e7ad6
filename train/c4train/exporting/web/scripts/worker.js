// The worker. Its first message is the agent, and each later one asks for the scores of a position.

import { agentOf } from "./agent.js";
import { unpacked } from "./stored.js";

let agent = null;
let last = {}; // a move and the thinking on it are the same question

onmessage = async ({ data }) => {
  if (!agent) {
    agent = unpacked(data.text, data.layout).then((arrays) => agentOf(data.board, data.form, arrays));
    return agent.catch(() => {}); // it is told with the first answer
  }
  try {
    const question = JSON.stringify(data);
    if (last.question !== question) last = { question, scores: (await agent)(data) };
    postMessage({ scores: last.scores });
  } catch (error) {
    postMessage({ error: String(error?.message ?? error) });
  }
};

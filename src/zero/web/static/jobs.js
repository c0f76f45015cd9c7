// Runs one job of each name at a time, so a new job aborts the previous one.
// A job that loses its connection is tried again once the server answers.

import { byId, say } from "./dom.js";
import { Unreachable, isAnswering } from "./server.js";

const LOST = "The connection to Zero is lost. Your game is kept, and goes on when it is back.";
const RETRY_MS = 2000;
const HEARTBEAT_MS = 5000;
const jobs = {};

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const stop = (name) => jobs[name]?.abort();

export async function job(name, work, onFailure = () => {}) {
  stop(name);
  const { signal } = (jobs[name] = new AbortController());
  const again = () => recover(name, () => job(name, work, onFailure));
  const heartbeat = setInterval(async () => (await isAnswering()) || signal.aborted || again(), HEARTBEAT_MS);
  try {
    await work(signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof Unreachable) return void again();
    say(`Zero: ${error.message}`);
    onFailure();
  } finally {
    clearInterval(heartbeat);
  }
}

async function recover(name, restart) {
  stop(name);
  const { signal } = (jobs[name] = new AbortController());
  say(LOST);
  do await pause(RETRY_MS);
  while (!(await isAnswering()));
  if (byId("message").textContent === LOST) say("");
  if (!signal.aborted) restart();
}

// Requests. The server holds no game, so each one carries the moves that it is about.

export class Unreachable extends Error {}

// Not stored: a copy of this tab must have a search of its own.
export const tab = crypto.getRandomValues(new Uint32Array(2)).join("-");

const SILENCE_MS = 10_000;

// A search may be silent for long, and so may a dead tunnel. Only the first answers a second request.
export async function isAnswering() {
  return fetch("api/model", { signal: AbortSignal.timeout(SILENCE_MS) }).then(() => true, () => false);
}

async function send(path, body, signal) {
  const isFile = body instanceof ArrayBuffer;
  const post = {
    method: "POST",
    headers: { "Content-Type": isFile ? "application/octet-stream" : "application/json" },
    body: isFile ? body : JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, { signal, ...(body && post) });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new Error(error ?? `the server failed, with status ${response.status}`);
}

// A broken connection is a TypeError, whenever it breaks.
const named = (error) => (error instanceof TypeError ? new Unreachable() : error);

export async function ask(path, body, signal) {
  try {
    const answer = await (await send(path, body, signal)).json();
    signal?.throwIfAborted();
    return answer;
  } catch (error) {
    throw named(error);
  }
}

export async function* stream(path, body, signal) {
  try {
    const response = await send(path, body, signal);
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let part = await reader.read(); !part.done; part = await reader.read()) {
      const lines = (rest + part.value).split("\n");
      rest = lines.pop();
      yield lines.map((line) => JSON.parse(line));
    }
  } catch (error) {
    throw named(error);
  }
}

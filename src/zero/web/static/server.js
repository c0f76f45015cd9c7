// Requests to the server. It holds no game, so each request carries the moves that it is about.

export class Unreachable extends Error {}

// Identifies this tab's search. It isn't stored, so that a duplicated tab gets a search of its own.
export const tab = crypto.getRandomValues(new Uint32Array(2)).join("-");

const SILENCE_MS = 10_000;

// Tells a long search from a dead connection: a server that is only busy still answers this request.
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

// fetch reports a broken connection as a TypeError, both before and during a response.
const classified = (error) => (error instanceof TypeError ? new Unreachable() : error);

export async function ask(path, body, signal) {
  try {
    const answer = await (await send(path, body, signal)).json();
    signal?.throwIfAborted();
    return answer;
  } catch (error) {
    throw classified(error);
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
    throw classified(error);
  }
}

// A run's progress, its self-play games, and a position as its models saw it.

import { drawBoard } from "./board.js";
import { byId, html, percent, svg } from "./dom.js";
import { Unreachable, ask } from "./server.js";

export function drawRun({ latest, elo, games }, shown) {
  const facts = [
    `Iteration ${latest?.iteration.toLocaleString() ?? 0}`,
    latest?.games && `${latest.games.toLocaleString()} games`,
    latest && `loss ${latest.loss.toFixed(2)}`,
    elo !== null && `Elo ${elo.toFixed(0)}`,
  ];
  byId("run-status").textContent = facts.filter(Boolean).join(" · ");
  byId("run-game-name").textContent = shown ? `Game of iteration ${shown}` : "No self-play games";
  const slider = byId("run-game");
  Object.assign(slider, { max: games.length - 1, hidden: games.length < 2 });
  if (!slider.matches(":active")) slider.value = games.indexOf(shown);
}

export async function drawCheckpoints(models, position, board, signal) {
  const figures = [];
  for (const iteration of models) {
    // The latest model may have been replaced by a running trainer. The next poll finds the new one.
    const seen = await ask(`run/models/${iteration}`, position, signal).catch((error) => {
      if (signal.aborted || error instanceof Unreachable || iteration !== models.at(-1)) throw error;
    });
    if (!seen) break;
    const picture = svg("svg", { role: "img", "aria-label": `Policy at iteration ${iteration}` });
    drawBoard(picture, { board, policy: seen.policy, isSmall: true });
    const caption = seen.black_win_rate === null ? iteration : `${iteration}: Black ${percent(seen.black_win_rate)}`;
    const passing = `pass ${percent(seen.policy.at(-1))}`;
    figures.push(html("figure", {}, picture, html("figcaption", {}, caption, html("br"), passing)));
  }
  byId("checkpoints").replaceChildren(...figures);
}

// The win-rate graph and the worst moves.

import { byId, html, percent, svg } from "./dom.js";
import { stream } from "./server.js";
import { vertex } from "./table.js";

const WIDTH = 340;
const HEIGHT = 110;
const WORST = 4;
const NOISE = 0.05; // A short search can't tell a smaller loss from none.

export async function fillReview(table, signal, draw) {
  if (table.review.length === table.cursors.length - 1) return;
  const { size, komi, steps } = table.game;
  table.review = [];
  for await (const moves of stream("review", { size, komi, steps }, signal)) {
    table.review.push(...moves);
    draw();
  }
}

export function drawReview(table, shownMoves, goTo) {
  const { review, cursors, game } = table;
  const total = cursors.length - 1;
  const x = (number) => (WIDTH * number) / Math.max(1, total);
  const y = (move) => HEIGHT * (1 - move.black_win_rate);
  const worst = review.filter((move) => move.loss >= NOISE).sort((a, b) => b.loss - a.loss).slice(0, WORST);
  const curve = review.map((move) => `L${x(move.number)} ${y(move)}`).join("");
  const start = review.length ? y(review[0]) : HEIGHT;
  const at = x(shownMoves - table.variation.length);

  const graph = byId("graph");
  graph.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
  graph.replaceChildren(
    svg("rect", { class: "white", width: x(review.length), height: HEIGHT }),
    svg("path", { class: "black", d: `M0 ${HEIGHT}V${start}${curve}V${HEIGHT}Z` }),
    svg("path", { class: "even", d: `M0 ${HEIGHT / 2}H${WIDTH}` }),
    svg("path", { class: "cursor", d: `M${at} 0V${HEIGHT}` }),
    ...worst.map((move) => svg("circle", { class: "mistake", cx: x(move.number), cy: y(move), r: 3.5 })),
  );
  graph.onclick = (event) => goTo(cursors[Math.round((total * event.offsetX) / graph.clientWidth)]);

  byId("review-status").textContent = reviewStatus(table, shownMoves, total);
  const buttons = worst.map((move) => {
    const name = `${move.number}. ${"BW"[move.colour]} ${vertex(move.action, game.size)}`;
    const button = html("button", {}, `${name} −${percent(move.loss)}`);
    button.onclick = () => goTo(cursors[move.number]);
    return button;
  });
  // Replacing a button between a press and its release would lose the click.
  const text = (elements) => [...elements].map((each) => each.textContent).join();
  if (text(buttons) !== text(byId("worst").children) || byId("worst").table !== table) {
    Object.assign(byId("worst"), { table }).replaceChildren(...buttons);
  }
}

function reviewStatus({ review, variation, game }, shownMoves, total) {
  if (!total) return "Open a record, or drop one on this page. Click the board to try a move.";
  if (review.length < total) return `Reviewing: ${review.length} of ${total} moves`;
  const move = review[shownMoves - 1];
  if (!move || variation.length) return "Black's win rate, and the moves that lost the most.";
  const best = `Best was ${vertex(move.best_action, game.size)}; this lost ${percent(move.loss)}.`;
  return `Black wins ${percent(move.black_win_rate)}. ${move.action === move.best_action ? "Best move." : best}`;
}

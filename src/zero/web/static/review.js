// The graph of the win rate and the lead, and the worst moves.

import { byId, fillButtons, percent, signed, svg } from "./dom.js";
import { stream } from "./server.js";
import { vertex } from "./tree.js";

const WIDTH = 340;
const HEIGHT = 110;
const WORST = 4;
const NOISE = 0.05; // A short search can't tell a smaller loss from none.
const NO_LOSS = 0.005;

// Goes on from the moves that the table already has.
export async function fillReview(table, signal, draw) {
  const { mainMoves, review } = table;
  if (review.length >= mainMoves.length) return;
  for await (const moves of stream(`review?done=${review.length}`, table.positionAt(mainMoves.at(-1)), signal)) {
    signal.throwIfAborted();
    review.push(...moves);
    draw();
  }
}

const shownMove = (table) => table.review[table.mainMoves.indexOf(table.node)];

// The move that should have been played in the place of the one that is shown, if that was a mistake.
export const betterMove = (table) => (shownMove(table)?.loss >= NOISE ? shownMove(table).best_action : null);

export function drawReview(table, goTo) {
  const { review, mainMoves, size } = table;
  const total = mainMoves.length;
  const x = (number) => (WIDTH * number) / Math.max(1, total);
  const y = (move) => HEIGHT * (1 - move.black_win_rate);
  const worst = review.filter((move) => move.loss >= NOISE).sort((a, b) => b.loss - a.loss).slice(0, WORST);
  const curve = review.map((move) => `L${x(move.number)} ${y(move)}`).join("");
  const start = review.length ? y(review[0]) : HEIGHT;
  const at = x(table.fork.path.filter((node) => node.colour !== null).length);
  const scored = review.filter((move) => move.black_lead !== null);
  const reach = 1.1 * Math.max(10, ...scored.map((move) => Math.abs(move.black_lead)));
  const leads = scored.map((move) => `${x(move.number)},${(HEIGHT / 2) * (1 - move.black_lead / reach)}`);

  const graph = byId("graph");
  graph.setAttribute("viewBox", `0 0 ${WIDTH} ${HEIGHT}`);
  graph.replaceChildren(
    svg("rect", { class: "white", width: x(review.length), height: HEIGHT }),
    svg("path", { class: "black", d: `M0 ${HEIGHT}V${start}${curve}V${HEIGHT}Z` }),
    svg("path", { class: "even", d: `M0 ${HEIGHT / 2}H${WIDTH}` }),
    svg("polyline", { class: "lead", points: leads.join(" ") }),
    svg("path", { class: "cursor", d: `M${at} 0V${HEIGHT}` }),
    ...worst.map((move) => svg("circle", { class: "mistake", cx: x(move.number), cy: y(move), r: 3.5 })),
  );
  graph.onclick = (event) => goTo(mainMoves[Math.round((total * event.offsetX) / graph.clientWidth) - 1] ?? table.root);

  byId("review-status").textContent = reviewStatus(table, total);
  const name = (move) => `${move.number}. ${"BW"[move.colour]} ${vertex(move.action, size)} −${percent(move.loss)}`;
  fillButtons(byId("worst"), worst.map((move) => [name(move), () => goTo(mainMoves[move.number - 1])]));
}

function reviewStatus(table, total) {
  if (!total) return "Open a record, or drop one on this page. Click the board to try a move.";
  const move = shownMove(table);
  if (!move && table.review.length < total) return `Reviewing: ${table.review.length} of ${total} moves`;
  if (!move) return "Black's win rate, Black's lead in green, and the moves that lost the most.";
  const lead = move.black_lead === null ? "" : `, lead ${signed(move.black_lead)}`;
  return `Black wins ${percent(move.black_win_rate)}${lead}. ${verdict(move, table.size)}`;
}

function verdict({ action, best_action: best, loss }, size) {
  if (action === best) return "Best move.";
  if (loss < NO_LOSS) return `As good as ${vertex(best, size)}.`;
  return `Best was ${vertex(best, size)}; this lost ${percent(loss)}.`;
}

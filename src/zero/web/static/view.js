// Draws the page from its state, which this module never changes.

import { drawBoard } from "./board.js";
import { byId, html, percent } from "./dom.js";
import { COLOURS, vertex } from "./table.js";

const ROWS = 6;

export const mayPlay = ({ table, view }) =>
  !view.isStale && (table.human === null || (view.to_play === table.human && !isOver(table)));

export const isOver = (table) => table.human !== null && (Boolean(table.game.result) || table.hasTwoPasses);

export function draw(state) {
  const { table, view, score, analysis, hovered } = state;
  const candidates = byId("analyse").checked ? analysis?.candidates : undefined;
  drawBoard(byId("board"), {
    board: view.board,
    mover: view.to_play ? -1 : 1,
    last: table.steps.at(-1)?.action,
    dead: score?.dead,
    owners: score?.area ?? (byId("show-ownership").checked ? analysis?.ownership : undefined),
    policy: byId("show-policy").checked ? analysis?.policy : undefined,
    candidates,
    line: candidates?.find((each) => each.action === hovered)?.line,
    ghost: mayPlay(state) && view.legal.includes(hovered) ? hovered : null,
  });
  ["black", "white"].forEach((side, colour) => {
    byId(side).textContent = byId(side).title = table.game[side] || COLOURS[colour];
    byId(side).classList.toggle("to-play", view.to_play === colour && !isOver(table));
  });
  byId("status").textContent = status(state);
  const comment = view.moves ? table.steps.at(-1)?.comment : table.game.comment;
  Object.assign(byId("comment"), { textContent: comment ?? "", hidden: !comment });
  byId("pass").disabled = !mayPlay(state);
  byId("resign").disabled = isOver(table);
  byId("undo").disabled = view.isStale || (table.undoPoint < 0 && !table.game.result);
  byId("main-line").hidden = !table.variation.length;
  drawCandidates(state);
}

function inWords(result) {
  const [, letter, margin] = result.match(/^([BW])\+(R|[\d.]+$)/) ?? [];
  if (!letter) return result === "0" ? "A draw" : `Result: ${result}`;
  return `${COLOURS["BW".indexOf(letter)]} wins by ${margin === "R" ? "resignation" : margin}`;
}

function status({ table, view, score }) {
  const { size, komi, result, steps } = table.game;
  const last = table.steps.at(-1);
  if (score) {
    const count = `Black ${score.points[0]}, White ${score.points[1]} and ${komi} komi`;
    return `${inWords(score.result)}: ${count}. Click a group to mark it dead or alive.`;
  }
  if (table.human !== null) {
    if (isOver(table)) return table.hasTwoPasses ? "Counting…" : `${inWords(result)}.`;
    if (view.to_play !== table.human) {
      return view.is_compiled ? "Zero is thinking…" : "Zero is compiling for this board size…";
    }
    return last?.action === size * size ? "Zero passed. Pass too, and the game is scored." : "Your move.";
  }
  const move = view.moves && !last?.board && last ? `: ${vertex(last.action, size)}` : "";
  if (table.variation.length) return `Variation, move ${view.moves}${move}`;
  const ending = table.cursor === steps.length && result.length && result !== "?" ? inWords(result) : `Komi ${komi}`;
  return `Move ${view.moves} of ${table.cursors.length - 1}${move} · ${ending}`;
}

// The rows are reused, so that the row under the pointer stays hovered.
function drawCandidates({ table, view, analysis }) {
  const element = byId("candidates");
  const body = element.tBodies[0];
  element.hidden = !byId("analyse").checked;
  byId("waiting").hidden = Boolean(analysis) || !mayPlay({ table, view });
  for (let index = 0; index < ROWS; index++) {
    const row = body.rows[index] ?? body.appendChild(html("tr", {}, ...Array.from({ length: 6 }, () => html("td"))));
    const each = analysis?.candidates[index];
    const texts = each && [
      vertex(each.action, table.game.size),
      percent(each.win_rate, 1),
      each.lead?.toLocaleString("en", { signDisplay: "exceptZero", minimumFractionDigits: 1, maximumFractionDigits: 1 }),
      each.visits.toLocaleString(),
      percent(each.visits / analysis.visits),
      percent(each.prior),
    ];
    row.action = each?.action;
    [...row.cells].forEach((cell, column) => (cell.textContent = texts?.[column] ?? "\u00a0"));
  }
}

// Draws the page from its state, which this module never changes.

import { MARKS, drawBoard } from "./board.js";
import { byId, fillButtons, html, percent, signed } from "./dom.js";
import { betterMove } from "./review.js";
import { COLOURS, vertex } from "./tree.js";

const ROWS = 6;
const FACTS = ["EV", "RO", "DT", "PC"]; // the event, its round, the date and the place

export const mayPlay = ({ table, view }) =>
  !view.isStale && (table.human === null || (view.to_play === table.human && !isOver(table)));

export const isOver = (table) => table.human !== null && (Boolean(table.info("RE")) || table.hasTwoPasses);

export const refusal = (view, action, name) => (view.board[action] ? `${name} is occupied` : view.refusals[action]);

export function draw(state, goTo) {
  const { table, view } = state;
  const branches = branchesOf(table);
  drawPosition(state, branches);
  ["black", "white"].forEach((side, colour) => {
    const [name, rank] = [["PB", "BR"], ["PW", "WR"]][colour].map((property) => table.info(property));
    byId(side).textContent = byId(side).title = `${name || COLOURS[colour]} ${rank}`.trim();
    byId(side).classList.toggle("to-play", view.to_play === colour && !isOver(table));
  });
  byId("status").textContent = status(state);
  const assumed = (name) => (table.assumed.includes(name) ? " (assumed)" : "");
  const terms = [`${table.rules} rules${assumed("rules")}`, `komi ${table.komi}${assumed("komi")}`];
  byId("terms").textContent = byId("terms").title = [...terms, ...FACTS.map((name) => table.info(name))].filter(Boolean).join(" · ");
  byId("comment").textContent = comment(table);
  fillButtons(byId("branches"), branches.map(({ name, node }) => [name, () => goTo(node)]));
  byId("notes").hidden = !byId("comment").textContent && !branches.length;
  for (const button of document.querySelectorAll(".pass")) button.disabled = !mayPlay(state);
  byId("retry").hidden = !state.hasFailed || table.human === null;
  byId("resign").disabled = isOver(table);
  byId("undo").disabled = view.isStale || (!table.undone && !table.info("RE"));
  byId("main-line").disabled = table.fork === table.node;
  drawGames(state.shelf);
  drawCandidates(state);
}

// A node with no move continues the one before it, so that node's comment stays in view.
function comment({ node }) {
  const { path } = node;
  const since = path.slice(Math.max(0, path.findLastIndex((each) => each.step)));
  return since.flatMap((each) => [each.text("N"), each.text("GC"), each.text("C")]).filter(Boolean).join("\n");
}

// The ways on from a fork, each under the record's own label for its move, or else a letter.
function branchesOf({ node, size, human }) {
  if (node.children.length < 2 || human !== null) return [];
  const labels = new Map(node.labels(size));
  return node.children.map((child, index) => {
    const action = child.action(size);
    const label = labels.size ? labels.get(action) : String.fromCharCode(65 + (index % 26));
    const move = action === null ? child.text("N") || `Branch ${index + 1}` : vertex(action, size);
    return { node: child, action, label, name: label && action !== null ? `${label}: ${move}` : move };
  });
}

function drawPosition(state, branches) {
  const { table, view, analysis, hovered } = state;
  const { node, size } = table;
  const candidates = byId("analyse").checked ? analysis?.candidates : undefined;
  const own = node.labels(size);
  drawBoard(byId("board"), {
    board: view.board,
    mover: view.to_play ? -1 : 1,
    last: node.path.findLast((each) => each.step)?.action(size),
    dead: table.deadOn(view.board),
    owners: (byId("show-ownership").checked && analysis?.ownership) || table.territory,
    symbols: MARKS.flatMap((name) => node.points(name, size).map((point) => [point, name])),
    labels: own.length ? own : branches.flatMap(({ action, label }) => (action === null ? [] : [[action, label]])),
    better: betterMove(table),
    policy: byId("show-policy").checked ? analysis?.policy : undefined,
    candidates,
    line: candidates?.find((each) => each.action === hovered)?.line,
    ghost: mayPlay(state) && !refusal(view, hovered) ? hovered : null,
  });
}

function drawGames({ tables, table: shown }) {
  const names = tables.map((table, index) => {
    const players = `${table.info("PB") || "Black"} – ${table.info("PW") || "White"}`;
    return `${index + 1}. ${table.error ?? [players, table.info("RE"), table.info("DT")].filter(Boolean).join(", ")}`;
  });
  const chooser = byId("games");
  if (chooser.names !== names.join()) {
    const disabled = (value) => (tables[value].error ? { disabled: "" } : {});
    chooser.replaceChildren(...names.map((name, value) => html("option", { value, ...disabled(value) }, name)));
  }
  Object.assign(chooser, { names: names.join(), hidden: tables.length < 2 });
  if (chooser !== document.activeElement) chooser.value = tables.indexOf(shown);
}

function inWords(result) {
  const [, letter, margin] = result.match(/^([BW])\+(R|[\d.]+$)/) ?? [];
  if (!letter) return result === "0" ? "A draw" : `Result: ${result}`;
  return `${COLOURS["BW".indexOf(letter)]} wins by ${margin === "R" ? "resignation" : margin}`;
}

function status({ table, view, score, hasFailed }) {
  const { size, komi } = table;
  const [result, last] = [table.info("RE"), table.node.action(size)];
  if (score) {
    const handicap = score.compensation ? ` and ${score.compensation} for the handicap` : "";
    const count = `Black ${score.points[0]}, White ${score.points[1]} and ${komi} komi${handicap}`;
    const advice = score.all_stones_live ? "Every stone counts as alive." : "Click a group to mark it dead or alive.";
    return `${inWords(score.result)}: ${count}. ${advice}`;
  }
  if (table.human !== null) {
    if (hasFailed) return "Zero couldn't answer. Your game is kept.";
    if (isOver(table)) return table.hasTwoPasses ? "Counting…" : `${inWords(result)}.`;
    if (view.to_play !== table.human) {
      return view.is_compiled ? "Zero is thinking…" : "Zero is compiling for this board size…";
    }
    return last === size * size ? "Zero passed. Pass too, and the game is scored." : "Your move.";
  }
  const move = last === null ? "" : `: ${vertex(last, size)}`;
  if (table.fork !== table.node) return `Variation, move ${table.moves.length}${move}`;
  const ending = !table.node.children.length && result && result !== "?" ? ` · ${inWords(result)}` : "";
  return `Move ${table.moves.length} of ${table.mainMoves.length}${move}${ending}`;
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
      vertex(each.action, table.size),
      percent(each.win_rate, 1),
      each.lead === null ? null : signed(each.lead),
      each.visits.toLocaleString(),
      percent(each.visits / analysis.visits),
      percent(each.prior),
    ];
    row.action = each?.action;
    [...row.cells].forEach((cell, column) => (cell.textContent = texts?.[column] ?? "\u00a0"));
  }
}

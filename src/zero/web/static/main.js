// The state of the page, and what each control does to it.

import { pointAt } from "./board.js";
import { byId, say } from "./dom.js";
import { readRecord, saveRecord } from "./files.js";
import { form, gameAgainstZero, newGame, rulesOptions, setUpForm, storeForm } from "./form.js";
import { job, pause, stop } from "./jobs.js";
import { drawReview, fillReview } from "./review.js";
import { drawCheckpoints, drawRun } from "./run.js";
import { Unreachable, ask, tab } from "./server.js";
import { Shelf } from "./shelf.js";
import { Table } from "./table.js";
import { vertex } from "./tree.js";
import { draw, isOver, mayPlay, refusal } from "./view.js";

const POLL_MS = 5000;
const STORED = ["play", "review"]; // A run's games are read again, since it may be another run by then.
const SWITCHES = ["analyse", "show-policy", "show-ownership"].map(byId);

const state = {
  mode: "play",
  shelves: {}, // one for each mode
  clicked: [], // stones whose change between dead and alive the count has yet to take in
  get shelf() {
    return this.shelves[this.mode];
  },
  get table() {
    return this.shelf.table;
  },
};

const goTo = (node) => change((table) => table.goTo(node));

function render() {
  if (!state.view) return;
  draw(state, goTo);
  if (state.mode === "review") drawReview(state.table, goTo);
}

function store() {
  sessionStorage.setItem("mode", state.mode);
  storeForm();
  for (const mode of STORED) state.shelves[mode].store(mode);
}

function change(edit = () => {}) {
  const { table } = state;
  const before = table.node;
  edit(table);
  if (table.node !== before) Object.assign(state, { score: null, clicked: [] });
  Object.assign(state, { analysis: null, hasFailed: false });
  if (state.view) state.view.isStale = true;
  byId("undo").disabled = true; // It stays off until the board shows the new position.
  stop("checkpoints");
  job("position", follow, () => {
    state.hasFailed = true;
    // A variation may hold a move that can't be played. The board stays before it.
    if (state.view?.isStale && state.view.node?.path[0] === table.root && table.human === null) {
      table.node = state.view.node;
      state.view.isStale = false;
    }
    render();
  });
}

const isZerosTurn = () => state.table.human === 1 - state.view.to_play && !isOver(state.table);

// Shows the position, and then does what it calls for: scoring, Zero's reply or analysis.
async function follow(signal) {
  const { table } = state;
  const { position, node } = table;
  state.view = { ...(await ask("view", position, signal)), node };
  const { board } = state.view;
  render();
  if (state.mode === "run") job("checkpoints", (signal) => drawCheckpoints(state.run?.models ?? [], position, board, signal));
  if (table.human !== null && table.hasTwoPasses) {
    state.score = await ask("score", { game: position, dead: table.deadOn(board), clicked: state.clicked }, signal);
    state.clicked = [];
    table.territory = state.score.marks;
    table.setInfo("RE", state.score.result);
    render();
  } else if (isZerosTurn()) {
    const { action } = await ask(`move?tab=${tab}&${form.strength.value}`, position, signal);
    change(() => (action === null ? table.setInfo("RE", `${"BW"[table.human]}+R`) : table.play(1 - table.human, action)));
  } else {
    while (SWITCHES.some((each) => each.checked) && !state.analysis?.is_finished && !document.hidden) {
      state.analysis = await ask(`analyse?tab=${tab}&ownership=${byId("show-ownership").checked}`, position, signal);
      render();
      if (!byId("analyse").checked) break;
    }
  }
}

function play(action) {
  const { view, table } = state;
  if (!view || action === null || !mayPlay(state)) return;
  say(refusal(view, action, vertex(action, table.size)) ?? "");
  if (refusal(view, action)) return;
  const reviewed = table.mainMoves.length;
  change(() => table.play(view.to_play, action));
  if (table.mainMoves.length > reviewed) continueReview();
  // The stone shows at once. Its captures come with the server's answer.
  if (action < view.board.length) view.board[action] = view.to_play ? -1 : 1;
  view.to_play = 1 - view.to_play;
  render();
}

function continueReview() {
  const { mode, table } = state;
  job("review", (signal) => mode === "review" && fillReview(table, signal, render));
}

function show(mode, ...tables) {
  if (mode !== state.mode) job("run", (signal) => mode === "run" && watchRun(signal));
  Object.assign(state, { mode, view: null, score: null, clicked: [] });
  if (tables.length) state.shelf.add(...tables);
  document.body.dataset.mode = mode;
  for (const button of document.querySelectorAll("[data-go]")) button.ariaCurrent = button.dataset.go === mode;
  byId("review-komi").value = state.table.komi;
  byId("review-rules").value = state.table.rules;
  continueReview();
  change();
}

async function watchRun(signal) {
  for (; !signal.aborted; await pause(POLL_MS)) {
    const before = state.run;
    try {
      state.run = await ask("run", undefined, signal);
    } catch (error) {
      if (signal.aborted || error instanceof Unreachable) throw error;
      byId("run-status").textContent = `Trying again, because ${error.message}`;
      continue;
    }
    const { games, models, identity } = state.run;
    const isOutdated = state.table.identity !== identity || byId("follow").checked;
    const isShown = state.table.identity === identity && state.table.iteration === games.at(-1);
    if (games.length && isOutdated && !isShown) showRunGame(games.at(-1));
    else if (String(before?.models) !== String(models)) change();
    drawRun(state.run, state.table.iteration);
  }
}

function showRunGame(iteration) {
  job("run game", async (signal) => {
    const { games } = await ask(`run/games/${iteration}`, undefined, signal);
    const file = { name: `iteration-${iteration}.sgf`, id: 0 };
    const table = new Table({ ...games[0], file, iteration, identity: state.run.identity });
    table.step(Infinity);
    state.shelves.run = new Shelf([table]);
    drawRun(state.run, iteration);
    if (state.mode === "run") show("run");
  });
}

function openRecord(file) {
  job("load", async (signal) => {
    const { tables, warnings } = await readRecord(file, state.model.max_bytes, signal);
    say(warnings.join("; "));
    show("review", ...tables);
  });
}

// The player takes the side named "You", or else the side to move.
function playOn() {
  if (!state.view) return;
  const named = ["PB", "PW"].findIndex((name) => state.table.info(name) === "You");
  show("play", state.table.playedOn(named < 0 ? state.view.to_play : named));
}

function step(count) {
  if (state.mode === "run") byId("follow").checked = false;
  change((table) => table.step(count));
}

function hover(action) {
  if (action === state.hovered) return;
  state.hovered = action;
  render();
}

function listenToTheBoard() {
  const board = byId("board");
  const pointOf = (event) => state.view && pointAt(board, event, state.table.size);
  board.onpointermove = (event) => event.pointerType === "mouse" && hover(pointOf(event));
  board.onpointerleave = byId("candidates").onpointerleave = (event) => event.pointerType === "mouse" && hover(null);
  byId("candidates").onpointerover = (event) => hover(event.target.closest("tr")?.action ?? null);
  board.onclick = (event) => {
    const point = pointOf(event);
    state.hovered = null;
    if (state.mode === "run") byId("follow").checked = false;
    if (state.score && state.view.board[point]) change(() => state.clicked.push(point));
    else play(point);
  };

  const keys = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -10, ArrowDown: 10, Home: -Infinity, End: Infinity };
  document.onkeydown = (event) => {
    const isTyping = event.target.matches("select, [type=number]");
    if (state.mode === "play" || isTyping || event.altKey || event.metaKey) return;
    if (event.key === "Escape") byId("main-line").click();
    if (!(event.key in keys)) return;
    event.preventDefault();
    step(keys[event.key]);
  };
}

function listenToTheControls() {
  for (const button of document.querySelectorAll("[data-go]")) button.onclick = () => show(button.dataset.go);
  for (const button of document.querySelectorAll("[data-step]")) button.onclick = () => step(+button.dataset.step);
  for (const button of document.querySelectorAll(".pass")) button.onclick = () => play(state.table.size ** 2);
  for (const each of SWITCHES) each.onchange = () => change();
  byId("retry").onclick = () => (say(""), change());
  byId("undo").onclick = () => change((table) => table.undo());
  byId("resign").onclick = () => change((table) => table.setInfo("RE", `${"WB"[table.human]}+R`));
  byId("to-review").onclick = () => {
    show("review", state.table.copy({ human: null, isRecord: true, isUnsaved: false, file: { ...state.table.file, id: Math.random() } }));
  };
  byId("play-on").onclick = playOn;
  byId("main-line").onclick = () => change((table) => table.leaveVariation());
  byId("games").onchange = ({ target }) => {
    state.shelf.table = state.shelf.tables[target.value];
    target.blur();
    show(state.mode);
  };
  byId("review-komi").onchange = byId("review-rules").onchange = ({ target }) => {
    if (!byId("review-komi").reportValidity()) return;
    state.table.setTerms(+byId("review-komi").value, byId("review-rules").value);
    if (target.matches("select")) target.blur();
    show("review");
  };
  byId("message").onclick = () => say("");
  byId("run-game").onchange = ({ target }) => {
    byId("follow").checked = false;
    showRunGame(state.run.games[target.value]);
  };
  byId("follow").onchange = () => job("run", watchRun);
  form.onsubmit = (event) => {
    event.preventDefault();
    say("");
    job("load", async (signal) => show("play", await newGame(signal)));
  };
}

function listenToTheWindow() {
  byId("save").onclick = () => job("save", (signal) => saveRecord(state.shelf.file, signal));
  byId("open").onclick = () => byId("file").click();
  byId("file").onchange = ({ target }) => {
    if (target.files.length) openRecord(target.files[0]);
    target.value = "";
  };
  document.ondragover = document.ondragleave = document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.toggle("is-dropping", event.type === "dragover");
    if (event.type === "drop" && event.dataTransfer.files.length) openRecord(event.dataTransfer.files[0]);
  };
  document.onvisibilitychange = () => (document.hidden ? store() : !state.view || isZerosTurn() || change());
  // The browser's storage ends with the tab, so it asks before it leaves moves that aren't saved.
  window.onbeforeunload = (event) => {
    store();
    const tables = STORED.flatMap((mode) => state.shelves[mode].tables);
    if (tables.some((table) => table.isUnsaved)) event.preventDefault();
  };
}

job("load", async (signal) => {
  const model = (state.model = await ask("model", undefined, signal));
  byId("model").textContent = `${model.name}, iteration ${model.iteration}`;
  document.querySelector("[data-go=run]").hidden = !model.is_run;
  byId("review-rules").append(...rulesOptions(model));
  setUpForm(model);
  const terms = { size: model.size, komi: model.komi, rules: model.rules[0] };
  const first = { play: gameAgainstZero(terms, 0), review: Table.empty(terms), run: Table.empty(terms) };
  for (const mode in first) state.shelves[mode] = Shelf.restored(mode) ?? new Shelf([first[mode]]);
  listenToTheBoard();
  listenToTheControls();
  listenToTheWindow();
  const mode = sessionStorage.getItem("mode") ?? "play";
  show(mode === "run" && !model.is_run ? "play" : mode);
});

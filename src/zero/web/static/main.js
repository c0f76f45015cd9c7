// The state of the page, and what each control does to it.

import { pointAt } from "./board.js";
import { byId, say } from "./dom.js";
import { drawReview, fillReview } from "./review.js";
import { drawCheckpoints, drawRun } from "./run.js";
import { Unreachable, ask, isAnswering, tab } from "./server.js";
import { Table } from "./table.js";
import { draw, isOver, mayPlay } from "./view.js";

const LOST = "The connection to Zero is lost. Your game is kept, and goes on when it is back.";
const RETRY_MS = 2000;
const POLL_MS = 5000;
const SWITCHES = ["analyse", "show-policy", "show-ownership"].map(byId);
const form = byId("new-game");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

const state = {
  mode: "play",
  tables: {}, // one for each mode
  get table() {
    return this.tables[this.mode];
  },
};

// Runs one job of each name at a time, so a new job aborts the previous one.
// A job that loses its connection is tried again once the server answers.
const jobs = {};
async function job(name, work) {
  jobs[name]?.abort();
  const { signal } = (jobs[name] = new AbortController());
  const heartbeat = setInterval(async () => (await isAnswering()) || signal.aborted || recover(name, work), POLL_MS);
  try {
    await work(signal);
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof Unreachable) recover(name, work);
    else say(`Zero: ${error.message}`);
  } finally {
    clearInterval(heartbeat);
  }
}

async function recover(name, work) {
  jobs[name].abort();
  const { signal } = (jobs[name] = new AbortController());
  say(LOST);
  do await pause(RETRY_MS);
  while (!(await isAnswering()));
  if (byId("message").textContent === LOST) say("");
  if (!signal.aborted) job(name, work);
}

function render() {
  if (!state.view) return;
  draw(state);
  if (state.mode === "review") drawReview(state.table, state.view.moves, (cursor) => change((table) => table.goTo(cursor)));
}

function saveState() {
  sessionStorage.setItem("page", JSON.stringify({ mode: state.mode, simulations: form.simulations.value }));
  try {
    sessionStorage.setItem(state.mode, JSON.stringify(state.table));
  } catch {
    sessionStorage.removeItem(state.mode); // The record is too large to store, so a reload will lose it.
  }
}

function change(edit) {
  edit(state.table);
  saveState();
  Object.assign(state, { analysis: null, score: null });
  if (state.view) state.view.isStale = true;
  byId("undo").disabled = true; // It stays off until the board shows the new position.
  jobs.checkpoints?.abort();
  job("position", follow);
}

const isZerosTurn = () => state.table.human === 1 - state.view.to_play && !isOver(state.table);

// Shows the position, and then does what it calls for: scoring, Zero's reply or analysis.
async function follow(signal) {
  const { table } = state;
  const { position, game } = table;
  state.view = await ask("view", position, signal);
  const { board } = state.view;
  render();
  if (state.mode === "run") job("checkpoints", (signal) => drawCheckpoints(state.run?.models ?? [], position, board, signal));
  if (table.human !== null && table.hasTwoPasses) {
    state.score = await ask(`score?${table.disputed.map((point) => `disputed=${point}`).join("&")}`, position, signal);
    game.result = state.score.result;
    saveState();
    render();
  } else if (isZerosTurn()) {
    const { action } = await ask(`move?tab=${tab}&simulations=${form.simulations.value}`, position, signal);
    change(() => (action === null ? (game.result = `${"BW"[table.human]}+R`) : table.play(1 - table.human, action)));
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
  if (!view || !mayPlay(state) || !view.legal.includes(action)) return;
  change(() => table.play(view.to_play, action));
  // The stone shows at once. Its captures come with the server's answer.
  if (action < view.board.length) view.board[action] = view.to_play ? -1 : 1;
  view.to_play = 1 - view.to_play;
  render();
}

function show(mode, table = state.tables[mode]) {
  Object.assign(state, { mode, view: null }).tables[mode] = table;
  document.body.dataset.mode = mode;
  for (const button of document.querySelectorAll("[data-go]")) button.ariaCurrent = button.dataset.go === mode;
  job("review", (signal) => mode === "review" && fillReview(table, signal, render).then(saveState));
  job("run", (signal) => mode === "run" && watchRun(signal));
  change(() => {});
}

async function watchRun(signal) {
  while (!signal.aborted) {
    const before = state.run;
    state.run = await ask("run", undefined, signal);
    if (!state.table.iteration && state.run.games.length) showRunGame(state.run.games.at(-1));
    else if (String(before?.models) !== String(state.run.models)) change(() => {});
    drawRun(state.run, state.table.iteration);
    await pause(POLL_MS);
  }
}

function showRunGame(iteration) {
  job("load", async (signal) => {
    const table = new Table(await ask(`run/games/${iteration}`, undefined, signal), { iteration });
    if (state.mode === "run") show("run", table);
  });
}

function gameAgainstZero(game, human) {
  const [black, white] = human ? ["Zero", "You"] : ["You", "Zero"];
  return new Table({ ...game, black, white }, { human });
}

async function newGame(signal) {
  const settings = { size: +form.size.value, komi: +form.komi.value };
  return gameAgainstZero(await ask(`new?handicap=${+form.handicap.value}`, settings, signal), +form.colour.value);
}

function openRecord(file) {
  job("load", async (signal) => {
    const limit = state.model.max_bytes;
    if (file.size > limit) throw new Error(`${file.name} is over the limit of ${limit.toLocaleString()} bytes`);
    const bytes = await file.arrayBuffer().catch(() => Promise.reject(new Error(`${file.name} can't be read as a file`)));
    const { game, warnings } = await ask("open", bytes, signal);
    say(warnings.join("; "));
    const table = new Table(game);
    table.goTo(0);
    show("review", table);
  });
}

async function save(signal) {
  const { sgf } = await ask("save", state.table.record, signal);
  const href = URL.createObjectURL(new Blob([sgf], { type: "application/x-go-sgf" }));
  Object.assign(document.createElement("a"), { href, download: "game.sgf" }).click();
}

function hover(action) {
  if (action === state.hovered) return;
  state.hovered = action;
  render();
}

function listen() {
  const board = byId("board");
  const pointOf = (event) => state.view && pointAt(board, event, state.table.game.size);
  board.onpointermove = (event) => event.pointerType === "mouse" && hover(pointOf(event));
  board.onpointerleave = byId("candidates").onpointerleave = (event) => event.pointerType === "mouse" && hover(null);
  byId("candidates").onpointerover = (event) => hover(event.target.closest("tr")?.action ?? null);
  board.onclick = (event) => {
    const point = pointOf(event);
    state.hovered = null;
    if (state.score && state.view.board[point]) change((table) => table.disputed.push(point));
    else play(point);
  };

  byId("pass").onclick = () => play(state.table.game.size ** 2);
  byId("undo").onclick = () => change((table) => table.undo());
  byId("resign").onclick = () => change(({ game, human }) => (game.result = `${"WB"[human]}+R`));
  byId("to-review").onclick = () => show("review", new Table(structuredClone(state.table.game)));
  byId("main-line").onclick = () => change((table) => table.goTo(table.cursor));
  byId("save").onclick = () => job("save", save);
  byId("open").onclick = () => byId("file").click();
  byId("file").onchange = ({ target }) => {
    if (target.files.length) openRecord(target.files[0]);
    target.value = "";
  };
  byId("message").onclick = () => say("");
  byId("run-game").onchange = ({ target }) => showRunGame(state.run.games[target.value]);
  form.handicap.onchange = () => (form.komi.value = +form.handicap.value ? 0.5 : state.model.komi);
  form.onsubmit = (event) => {
    event.preventDefault();
    say("");
    job("load", async (signal) => show("play", await newGame(signal)));
  };
  for (const button of document.querySelectorAll("[data-go]")) button.onclick = () => show(button.dataset.go);
  for (const button of document.querySelectorAll("[data-step]")) {
    button.onclick = () => change((table) => table.step(+button.dataset.step));
  }
  for (const each of SWITCHES) each.onchange = () => change(() => {});
  document.onvisibilitychange = () => document.hidden || !state.view || isZerosTurn() || change(() => {});
  form.simulations.onchange = saveState;

  const keys = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -10, ArrowDown: 10, Home: -Infinity, End: Infinity };
  document.onkeydown = (event) => {
    if (state.mode === "play" || event.target.type === "range" || event.altKey || event.metaKey) return;
    if (event.key === "Escape") byId("main-line").click();
    if (!(event.key in keys)) return;
    event.preventDefault();
    change((table) => table.step(keys[event.key]));
  };
  document.ondragover = document.ondragleave = document.ondrop = (event) => {
    event.preventDefault();
    document.body.classList.toggle("is-dropping", event.type === "dragover");
    if (event.type === "drop" && event.dataTransfer.files.length) openRecord(event.dataTransfer.files[0]);
  };
}

job("load", async (signal) => {
  const model = (state.model = await ask("model", undefined, signal));
  byId("model").textContent = `${model.name}, iteration ${model.iteration}`;
  document.querySelector("[data-go=run]").hidden = !model.is_run;
  Object.assign(form.size, { value: model.size, readOnly: !model.fits_any_board });
  form.komi.value = model.komi;
  const empty = () => ({ size: model.size, komi: model.komi, steps: [], result: "" });
  state.tables = { play: gameAgainstZero(empty(), 0), review: new Table(empty()), run: new Table(empty()) };
  for (const mode in state.tables) {
    const kept = JSON.parse(sessionStorage.getItem(mode));
    if (kept) state.tables[mode] = new Table(kept.game, kept);
  }
  const { mode = "play", simulations = form.simulations.value } = JSON.parse(sessionStorage.getItem("page")) ?? {};
  form.simulations.value = simulations;
  listen();
  show(mode === "run" && !model.is_run ? "play" : mode);
});

// A game, the place in it that is shown, and any variation from there.

export const COLOURS = ["Black", "White"];

export function vertex(action, size) {
  if (action === size * size) return "pass";
  return "ABCDEFGHJKLMNOPQRST"[action % size] + (size - Math.floor(action / size));
}

export class Table {
  variation = [];
  review = []; // the review of each move, as far as it has arrived
  disputed = []; // points whose chains the player has marked as dead, or as alive
  human = null; // the player's colour, in a game against the model

  constructor(game, rest = {}) {
    this.game = game;
    this.cursor = game.steps.length;
    Object.assign(this, rest);
  }

  get steps() {
    return [...this.game.steps.slice(0, this.cursor), ...this.variation];
  }

  // The game to save: its main line, or the variation that is shown.
  get record() {
    return this.variation.length ? { ...this.game, steps: this.steps, result: "" } : this.game;
  }

  // The game up to the position that is shown, in the form that the server takes.
  get position() {
    const steps = this.steps.map(({ colour, action, board }) => ({ colour, action, board }));
    return { size: this.game.size, komi: this.game.komi, steps };
  }

  get hasTwoPasses() {
    const passes = this.steps.slice(-2).filter((step) => step.action === this.game.size ** 2);
    return passes.length === 2;
  }

  // The cursor after each number of moves. Steps that set up stones aren't moves.
  get cursors() {
    const moves = this.game.steps.flatMap((step, index) => (step.board ? [] : [index + 1]));
    return [(moves[0] ?? this.game.steps.length + 1) - 1, ...moves];
  }

  goTo(cursor) {
    this.variation = [];
    this.cursor = Math.max(this.cursors[0], Math.min(this.game.steps.length, cursor));
  }

  step(count) {
    if (!this.variation.length || Math.abs(count) > 1) this.goTo(this.cursor + count);
    else if (count < 0) this.variation.pop();
  }

  play(colour, action) {
    const next = this.game.steps[this.cursor];
    if (this.human !== null) this.cursor = this.game.steps.push({ colour, action });
    else if (!this.variation.length && next?.action === action) this.cursor += 1;
    else this.variation.push({ colour, action });
  }

  get undoPoint() {
    return this.game.steps.findLastIndex((step) => step.colour === this.human && !step.board);
  }

  undo() {
    if (this.undoPoint < 0 && !this.game.result) return;
    const hasResigned = this.game.result === `${"WB"[this.human]}+R`;
    if (!hasResigned) this.cursor = this.game.steps.length = this.undoPoint;
    this.game.result = "";
    this.disputed = [];
  }
}

// One game's tree, the node of it that is shown, and its review.

import { Node, pointText } from "./tree.js";

export class Table {
  human = null; // the player's colour, in a game against the model
  review = []; // of the main line's moves, as far as it has arrived
  assumed = []; // "komi" and "rules", where the record doesn't give them
  isRecord = false; // whether its main line and its terms are facts, which the page must not change
  isUnsaved = false;
  file = { name: "game.sgf", id: Math.random() }; // Games with the same id are saved together.
  #ways = new Map(); // the child by which each node was last left

  // The rest are `size`, `komi` and `rules`, or the `error` of a game that can't be shown.
  constructor({ nodes, shown = 0, ...rest }) {
    const made = Node.fromList(nodes);
    Object.assign(this, rest, { root: made[0], node: made[shown] });
  }

  static empty({ size, komi, rules }, properties = {}, rest = {}) {
    const root = { GM: ["1"], FF: ["4"], SZ: [`${size}`], KM: [`${komi}`], RU: [rules], ...properties };
    return new Table({ nodes: [{ parent: -1, properties: root }], size, komi, rules, ...rest });
  }

  toJSON() {
    const { root, node, ...rest } = this;
    return { ...rest, nodes: root.toList(), shown: root.subtree.indexOf(node) };
  }

  copy(changes) {
    return new Table({ ...structuredClone(this.toJSON()), ...changes });
  }

  // A game's names and result may stand in any node of its main line.
  info(name) {
    return this.root.mainLine.find((node) => name in node.properties)?.text(name) ?? "";
  }

  setInfo(name, value) {
    const node = this.root.mainLine.find((each) => name in each.properties) ?? this.root;
    if (value === "") delete node.properties[name];
    else node.properties[name] = [`${value}`];
  }

  setTerms(komi, rules) {
    if (!this.isRecord) Object.assign(this.root.properties, { KM: [`${komi}`], RU: [rules] });
    const assumed = this.assumed.filter((name) => this[name] === { komi, rules }[name]);
    Object.assign(this, { komi, rules, assumed, review: [] });
  }

  get isBlank() {
    return !this.root.children.length && !this.isRecord;
  }

  // A position in the form that the server takes.
  positionAt(node) {
    const { size, komi, rules } = this;
    const steps = node.path.map((each) => each.step).filter(Boolean);
    const next = node.mainLine.slice(1).find((each) => each.step);
    return { size, komi, rules, steps, next_mover: next?.colour };
  }

  get position() {
    return this.positionAt(this.node);
  }

  get moves() {
    return this.node.path.filter((node) => node.colour !== null);
  }

  get mainMoves() {
    return this.root.mainLine.filter((node) => node.colour !== null);
  }

  // The last node of the main line on the way to the one that is shown.
  get fork() {
    const main = new Set(this.root.mainLine);
    return this.node.path.findLast((node) => main.has(node));
  }

  get hasTwoPasses() {
    return this.moves.slice(-2).filter((node) => node.action(this.size) === this.size ** 2).length === 2;
  }

  goTo(node) {
    for (const each of node.path) this.#ways.set(each.parent, each);
    this.node = node;
  }

  leaveVariation() {
    this.#ways.clear();
    this.node = this.fork;
  }

  step(count) {
    const next = () => (count < 0 ? this.node.parent : (this.#ways.get(this.node) ?? this.node.children[0]));
    for (let left = Math.abs(count); left && next(); left--) this.node = next();
  }

  play(colour, action) {
    const { node } = this;
    // After a record's last move, a trial would lengthen the game. So it follows a copy of that move.
    if (this.isRecord && this.mainMoves.length && node === this.root.mainLine.at(-1) && node.parent) {
      const isCopy = (each) => each !== node && JSON.stringify(each.step) === JSON.stringify(node.step);
      this.node = node.parent.children.find(isCopy) ?? new Node({ ...node.step }, node.parent);
    }
    this.isUnsaved = true;
    this.goTo(this.node.child(colour, action, this.size));
  }

  // A new game against Zero, which begins with the moves up to the node that is shown.
  playedOn(human) {
    const names = { PB: [human ? "Zero" : "You"], PW: [human ? "You" : "Zero"] };
    const [first, ...later] = this.node.path;
    const handicap = this.info("HA") ? { HA: [this.info("HA")] } : {};
    const table = Table.empty(this, { ...names, ...handicap, ...first.step }, { human });
    for (const { step } of later) if (step) table.node = new Node(step, table.node);
    if (this.territory && this.hasTwoPasses) table.territory = this.territory;
    return table;
  }

  get hasResigned() {
    return this.info("RE") === `${"WB"[this.human]}+R`;
  }

  get undone() {
    return this.moves.findLast((node) => node.colour === this.human && node.parent);
  }

  undo() {
    const { undone } = this;
    if (!this.hasResigned && undone) {
      undone.parent.children = [];
      this.#ways.clear();
      this.node = undone.parent;
    }
    this.setInfo("RE", "");
  }

  // The owners that the node marks as territory, 1 for Black, or null if it marks none.
  get territory() {
    if (!("TB" in this.node.properties || "TW" in this.node.properties)) return null;
    const owners = Array(this.size ** 2).fill(0);
    for (const point of this.node.points("TB", this.size)) owners[point] = 1;
    for (const point of this.node.points("TW", this.size)) owners[point] = -1;
    return owners;
  }

  set territory(owners) {
    for (const [name, owner] of Object.entries({ TB: 1, TW: -1 })) {
      const points = owners.flatMap((each, point) => (each === owner ? [pointText(point, this.size)] : []));
      this.node.properties[name] = points.length ? points : [""];
    }
  }

  // A stone in the opponent's territory is dead.
  deadOn(board) {
    return this.territory?.flatMap((owner, point) => (owner * board[point] < 0 ? [point] : []));
  }
}

// A game as SGF has it: a tree of nodes with properties. It is the page's one model of a game.

export const COLOURS = ["Black", "White"];
const LETTERS = ["B", "W"];
const CHANGES_THE_BOARD = ["B", "W", "AB", "AW", "AE", "PL"];

export function vertex(action, size) {
  if (action === size * size) return "pass";
  return "ABCDEFGHJKLMNOPQRST"[action % size] + (size - Math.floor(action / size));
}

export const pointText = (action, size) =>
  action === size * size ? "" : String.fromCharCode(97 + (action % size), 97 + Math.floor(action / size));

// Anything that isn't a point of this board, such as `tt`, gives the action of a pass.
export function actionOf(text, size) {
  const [column, row, more] = [...text.trim().toLowerCase()].map((letter) => letter.charCodeAt() - 97);
  const isPoint = more === undefined && Math.min(row, column) >= 0 && Math.max(row, column) < size;
  return isPoint ? row * size + column : size * size;
}

export class Node {
  children = [];

  constructor(properties, parent = null) {
    Object.assign(this, { properties, parent });
    parent?.children.push(this);
  }

  static fromList(list) {
    const nodes = [];
    for (const { parent, properties } of list) nodes.push(new Node(properties, nodes[parent]));
    return nodes;
  }

  // This node and all beneath it, parents first.
  get subtree() {
    const nodes = [];
    for (const waiting = [this]; waiting.length; ) {
      nodes.push(waiting.pop());
      waiting.push(...nodes.at(-1).children.toReversed());
    }
    return nodes;
  }

  toList() {
    const places = new Map(this.subtree.map((node, place) => [node, place]));
    return [...places.keys()].map(({ parent, properties }) => ({ parent: places.get(parent) ?? -1, properties }));
  }

  // From the root to this node.
  get path() {
    const nodes = [];
    for (let node = this; node; node = node.parent) nodes.push(node);
    return nodes.reverse();
  }

  // From this node on, by the first child at every fork.
  get mainLine() {
    const nodes = [];
    for (let node = this; node; node = node.children[0]) nodes.push(node);
    return nodes;
  }

  text(name) {
    return this.properties[name]?.join("\n") ?? "";
  }

  // The colour that moves here, or null.
  get colour() {
    const colour = LETTERS.findIndex((letter) => letter in this.properties);
    return colour < 0 ? null : colour;
  }

  action(size) {
    return this.colour === null ? null : actionOf(this.text(LETTERS[this.colour]), size);
  }

  // What the server needs of it, or null if it leaves the board as it is.
  get step() {
    const names = CHANGES_THE_BOARD.filter((name) => name in this.properties);
    return names.length ? Object.fromEntries(names.map((name) => [name, this.properties[name]])) : null;
  }

  // The child with this move, which is made if there is none.
  child(colour, action, size) {
    const known = this.children.find((child) => child.colour === colour && child.action(size) === action);
    return known ?? new Node({ [LETTERS[colour]]: [pointText(action, size)] }, this);
  }

  // The points of a property. Two corners stand for their rectangle.
  points(name, size) {
    return (this.properties[name] ?? []).flatMap((value) => value.split(",")).flatMap((value) => {
      const corners = value.split(":").map((corner) => actionOf(corner, size));
      if (corners.includes(size * size)) return [];
      const isBetween = (at, of) => Math.min(...corners.map(of)) <= of(at) && of(at) <= Math.max(...corners.map(of));
      const all = Array.from({ length: size * size }, (_, point) => point);
      if (corners.length === 1) return corners;
      return all.filter((at) => isBetween(at, (each) => each % size) && isBetween(at, (each) => Math.floor(each / size)));
    });
  }

  // [point, text] pairs. Old records list points in `L`, which stand for A, B, C and so on.
  labels(size) {
    const lettered = this.points("L", size).map((point, index) => [point, String.fromCharCode(65 + index)]);
    const written = (this.properties.LB ?? []).map((value) => [actionOf(value.slice(0, 2), size), value.slice(3)]);
    return [...lettered, ...written];
  }
}

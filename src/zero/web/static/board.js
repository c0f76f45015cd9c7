// Draws a board. Lines are 100 units apart, and point 0 is at the origin.

import { svg } from "./dom.js";
import { vertex } from "./tree.js";

const SHADES = { black: ["#5a5a5e", "#0c0c0d"], white: ["#ffffff", "#cfd0cc"] };
const MIN_VISIT_SHARE = 0.002; // A move with a smaller share of the best move's visits isn't drawn.
const SYMBOLS = {
  TR: "M0 -30L26 15H-26Z",
  SQ: "M-22 -22H22V22H-22Z",
  CR: "M-24 0a24 24 0 1 0 48 0a24 24 0 1 0 -48 0",
  MA: "M-20 -20L20 20M20 -20L-20 20",
  SL: "M0 -28L28 0L0 28L-28 0Z",
};
export const MARKS = Object.keys(SYMBOLS);
const shade = (stone) => (stone > 0 ? "black" : "white");
const brief = (count) => (count < 1000 ? count : `${(count / 1000).toFixed(count < 1e4 ? 1 : 0)}k`);

function stars(size) {
  if (size < 7) return [];
  const near = size < 13 ? 2 : 3;
  const middle = (size - 1) / 2;
  const lines = [near, size - 1 - near, ...(size % 2 && size > 13 ? [middle] : [])];
  const points = lines.flatMap((row) => lines.map((column) => row * size + column));
  return size % 2 ? [...points, middle * (size + 1)] : points;
}

class Drawing {
  parts = [];

  constructor(size) {
    this.size = size;
  }

  add(point, tag, attributes, ...children) {
    if (point >= this.size ** 2) return;
    const transform = `translate(${100 * (point % this.size)} ${100 * Math.floor(point / this.size)})`;
    this.parts.push(svg(tag, { transform, "data-point": point, ...attributes }, ...children));
  }

  wood(margin, hasCoordinates) {
    const { size } = this;
    const far = 100 * (size - 1);
    const side = far + 2 * margin;
    const lines = Array.from({ length: size }, (_, line) => 100 * line);
    this.parts.push(
      svg("rect", { class: "wood", x: -margin, y: -margin, width: side, height: side, rx: side / 90 }),
      svg("path", { class: "grid", d: lines.map((at) => `M0 ${at}H${far}M${at} 0V${far}`).join("") }),
    );
    for (const point of stars(size)) this.add(point, "circle", { class: "star", r: 8 });
    const style = { class: "coordinate", "font-size": 12 + 1.3 * size };
    for (let line = 0; hasCoordinates && line < size; line++) {
      const name = vertex(line * (size + 1), size);
      for (const edge of [-(margin + 48) / 2, far + (margin + 48) / 2]) {
        this.add(line, "text", { ...style, y: edge }, name[0]);
        this.add(line * size, "text", { ...style, x: edge }, name.slice(1));
      }
    }
    return `${-margin} ${-margin} ${side} ${side}`;
  }

  stone(point, stone, kind = "") {
    if (!kind) this.add(point, "circle", { class: "shadow", cx: 3, cy: 4, r: 48 });
    this.add(point, "circle", { class: `stone ${shade(stone)} ${kind}`, r: 48 });
  }

  owners(owners, board) {
    owners.forEach((owner, point) => {
      const side = 36 * Math.abs(owner);
      const square = { x: -side / 2, y: -side / 2, width: side, height: side };
      if (side > 5 && owner * board[point] <= 0) {
        this.add(point, "rect", { class: `owner ${shade(owner)}`, ...square });
      }
    });
  }

  // A record's own marks, as [point, property] and [point, text] pairs.
  marks(symbols, labels, board) {
    const on = (point) => `on-${board[point] > 0 ? "black" : "white"}`;
    for (const [point, name] of symbols) this.add(point, "path", { class: `symbol ${on(point)}`, d: SYMBOLS[name] });
    for (const [point, text] of labels) {
      if (!board[point]) this.add(point, "circle", { class: "wood", r: 34 });
      const style = { class: `label ${on(point)}`, "font-size": text.length > 2 ? 32 : 56 };
      this.add(point, "text", style, text.slice(0, 5));
    }
  }

  policy(policy, hasLabels) {
    const top = Math.max(...policy);
    policy.forEach((probability, point) => {
      if (probability < 0.005) return;
      const opacity = 0.15 + 0.75 * Math.sqrt(probability / top);
      this.add(point, "circle", { class: "hint prior", r: 46, opacity });
      if (hasLabels) this.add(point, "text", { class: "rate" }, (100 * probability).toFixed(probability < 0.1 ? 1 : 0));
    });
  }

  candidates(candidates) {
    const [best] = candidates;
    for (const { action, visits, win_rate: rate } of candidates) {
      if (visits < MIN_VISIT_SHARE * best.visits) break;
      const kind = action === best.action ? "best" : rate < best.win_rate - 0.05 ? "worse" : "";
      const opacity = 0.55 + 0.45 * Math.sqrt(visits / best.visits);
      this.add(action, "circle", { class: "wood", r: 46 });
      this.add(action, "circle", { class: `hint ${kind}`, r: 46, opacity });
      this.add(action, "text", { class: "rate", y: -13 }, (100 * rate).toFixed(0));
      this.add(action, "text", { class: "visits", y: 18 }, brief(visits));
    }
  }

  line(actions, first) {
    actions.forEach((action, index) => {
      const stone = index % 2 ? -first : first;
      if (actions.indexOf(action) < index) return;
      this.stone(action, stone, "expected");
      this.add(action, "text", { class: `number on-${shade(stone)}` }, index + 1);
    });
  }
}

const gradients = () =>
  Object.entries(SHADES).map(([name, [light, dark]]) =>
    svg(
      "radialGradient",
      { id: `${name}-stone`, cx: 0.35, cy: 0.3, r: 0.75 },
      svg("stop", { offset: 0, "stop-color": light }),
      svg("stop", { offset: 1, "stop-color": dark }),
    ),
  );

// `board` has 1 for Black and -1 for White, and so does `mover`. The other fields are optional.
export function drawBoard(element, { board, mover, last, dead = [], isSmall, ...shown }) {
  const drawing = new Drawing(Math.sqrt(board.length));
  element.setAttribute("viewBox", drawing.wood(isSmall ? 60 : 66 + 2.4 * drawing.size, !isSmall));
  board.forEach((stone, point) => stone && drawing.stone(point, stone, dead.includes(point) ? "dead" : ""));
  const { symbols = [], labels = [] } = shown;
  const isMarked = [...symbols, ...labels].some(([point]) => point === last);
  if (board[last] && !isMarked) drawing.add(last, "circle", { class: `last on-${shade(board[last])}`, r: 22 });
  if (shown.owners) drawing.owners(shown.owners, board);
  if (shown.better != null) drawing.add(shown.better, "circle", { class: "better", r: 40 });
  drawing.marks(symbols, labels, board);
  if (shown.line) drawing.line(shown.line, mover);
  else if (shown.policy) drawing.policy(shown.policy, !isSmall);
  else if (shown.candidates) drawing.candidates(shown.candidates);
  if (!shown.line && shown.ghost != null) drawing.stone(shown.ghost, mover, "ghost");
  element.replaceChildren(...(isSmall ? [] : gradients()), ...drawing.parts);
}

export function pointAt(element, event, size) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM().inverse());
  const [row, column] = [Math.round(y / 100), Math.round(x / 100)];
  return Math.min(row, column) >= 0 && Math.max(row, column) < size ? row * size + column : null;
}
